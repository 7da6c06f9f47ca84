# The compiler and flags are those of this entry in targets.json.
set(BEARINGWATCH_TARGET cortex-r5f)
include("${CMAKE_CURRENT_LIST_DIR}/from_table.cmake")
