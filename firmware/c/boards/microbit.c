/* UART0 of the nRF51822 (Cortex-M0), on the pins of the BBC micro:bit v1. */
#include "uart.h"

#define START_RECEIVER REGISTER(0x40002000)
#define START_TRANSMITTER REGISTER(0x40002008)
#define RECEIVED REGISTER(0x40002108)
#define SENT REGISTER(0x4000211C)
#define ENABLE_INTERRUPTS REGISTER(0x40002304)
#define ENABLE REGISTER(0x40002500)
#define TRANSMIT_PIN REGISTER(0x4000250C)
#define RECEIVE_PIN REGISTER(0x40002514)
#define RECEIVE_DATA REGISTER(0x40002518)
#define TRANSMIT_DATA REGISTER(0x4000251C)
#define BAUD_RATE REGISTER(0x40002524)
#define START_CRYSTAL REGISTER(0x40000000)

int uart_open(void)
{
    START_CRYSTAL = 1; /* the RC oscillator is too coarse for a UART */
    TRANSMIT_PIN = 24;
    RECEIVE_PIN = 25;
    BAUD_RATE = 0x01D7E000;
    ENABLE = 4;
    ENABLE_INTERRUPTS = 1 << 2; /* on RECEIVED */
    START_RECEIVER = 1;
    START_TRANSMITTER = 1;
    return 2;
}

bool uart_take(uint8_t *byte)
{
    if (!RECEIVED) {
        return false;
    }
    RECEIVED = 0; /* first, since the read raises it again if more bytes wait */
    *byte = (uint8_t)RECEIVE_DATA;
    return true;
}

void uart_send(uint8_t byte)
{
    SENT = 0;
    TRANSMIT_DATA = byte;
    while (!SENT) {
    }
}
