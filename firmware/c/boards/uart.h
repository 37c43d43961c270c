/* What cortex_m.c needs from a chip's UART, at 115,200 baud. */
#ifndef UART_H
#define UART_H

#include <stdbool.h>
#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))

/* Returns the number of the receive interrupt, which is at most 2. */
int uart_open(void);
/* Take a byte if one waits, and clear its interrupt. */
bool uart_take(uint8_t *byte);
void uart_send(uint8_t byte);

#endif
