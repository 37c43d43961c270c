/* A node that answers `pierwatch replay`. Compile it with -DNODE_MODEL=<prefix>_model and one board. */
#include "board.h"
#include "pierwatch/link.h"

extern const pw_model NODE_MODEL;

int main(void)
{
    static pw_link link;
    const uint8_t *received;
    size_t length;
    pw_link_init(&link, &NODE_MODEL, board_open(), board_write, NULL);
    while ((length = board_read(&received)) > 0) {
        pw_link_receive(&link, received, length);
    }
    return 0;
}
