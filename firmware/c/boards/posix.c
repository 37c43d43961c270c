/* The host as a board: its serial port is standard input and output. */
#include <stdio.h>
#include <unistd.h>

#include "board.h"

#define WINDOW_BYTES 2048 /* a pseudo-terminal holds back the writer, so nothing is lost */

uint16_t board_open(void)
{
    setvbuf(stdout, NULL, _IOFBF, BUFSIZ);
    return WINDOW_BYTES;
}

size_t board_read(const uint8_t **received)
{
    static uint8_t buffer[WINDOW_BYTES];
    fflush(stdout);
    const ssize_t length = read(STDIN_FILENO, buffer, sizeof buffer);
    *received = buffer;
    return length > 0 ? (size_t)length : 0;
}

void board_write(void *context, const char *text, size_t length)
{
    (void)context;
    fwrite(text, 1, length, stdout);
}
