/* UART0 of Arm's MPS2 board with the AN386 image (Cortex-M4F). */
#include "uart.h"

#define DATA REGISTER(0x40004000)
#define STATE REGISTER(0x40004004)
#define CONTROL REGISTER(0x40004008)
#define CLEAR_INTERRUPTS REGISTER(0x4000400C)
#define BAUD_DIVIDER REGISTER(0x40004010)

#define TRANSMIT 1u /* the same bit in each register */
#define RECEIVE 2u
#define INTERRUPT_ON_RECEIVE 8u

int uart_open(void)
{
    BAUD_DIVIDER = 25000000 / 115200;
    CONTROL = TRANSMIT | RECEIVE | INTERRUPT_ON_RECEIVE;
    return 0;
}

bool uart_take(uint8_t *byte)
{
    CLEAR_INTERRUPTS = RECEIVE;
    if (!(STATE & RECEIVE)) {
        return false;
    }
    *byte = (uint8_t)DATA;
    return true;
}

void uart_send(uint8_t byte)
{
    while (STATE & TRANSMIT) {
    }
    DATA = byte;
}
