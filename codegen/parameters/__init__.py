"""C's parameter table."""

from bearingwatch.codegen.parameters.table import image_of, parameter_members, parameter_table

__all__ = ["image_of", "parameter_members", "parameter_table"]
