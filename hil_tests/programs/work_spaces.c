/* Writes the sizes of a state and of the work space that channels share in turns. */
#include "board.h"
#include "bw.h"

int main(void)
{
    const uint32_t sizes[2] = {sizeof(bw_state), sizeof(bw_turns)};

    board_write((const uint8_t *)sizes, sizeof sizes);
    return 0;
}
