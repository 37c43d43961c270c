/* What the replay node needs from a board. */
#ifndef BOARD_H
#define BOARD_H

#include <stddef.h>
#include <stdint.h>

/* Set up the serial port. Returns how many bytes of input can wait unread. */
uint16_t board_open(void);
/* Wait for input. Returns how many bytes are at *received until the next call, or 0 if the port has closed.
 */
size_t board_read(const uint8_t **received);
void board_write(void *context, const char *text, size_t length);

#endif
