/* Start-up and a buffered serial port for any Cortex-M. */
#include <string.h>

#include "board.h"
#include "uart.h"

#define ENABLE_INTERRUPTS REGISTER(0xE000E100)
#define RESET_CONTROL REGISTER(0xE000ED0C)
#define COPROCESSOR_ACCESS REGISTER(0xE000ED88)
#define RING_BYTES 256

extern uint32_t bss_start[], bss_end[], stack_top[];
int main(void);

static volatile uint8_t ring[RING_BYTES];
static volatile uint32_t bytes_in, bytes_out;

void reset(void)
{
#if defined(__ARM_FP)
    COPROCESSOR_ACCESS |= 0xFu << 20; /* the compiler may park integers in the FPU's registers */
    __asm volatile("dsb\n isb");
#endif
    memset(bss_start, 0, (uintptr_t)bss_end - (uintptr_t)bss_start);
    main();
}

static void restart(void)
{
    RESET_CONTROL = 0x05FA0004;
    for (;;) {
    }
}

static void on_receive(void)
{
    uint8_t byte;
    while (uart_take(&byte)) {
        if (bytes_in - bytes_out < RING_BYTES) {
            ring[bytes_in % RING_BYTES] = byte;
            bytes_in++;
        }
    }
}

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*exceptions[15])(void);
    void (*interrupts[3])(void);
} VECTORS = {stack_top, {reset, restart, restart}, {on_receive, on_receive, on_receive}};

uint16_t board_open(void)
{
    ENABLE_INTERRUPTS = 1u << uart_open();
    return RING_BYTES;
}

size_t board_read(const uint8_t **received)
{
    static uint8_t byte;
    while (bytes_in == bytes_out) {
        /* Masked, so that a byte cannot slip in between the test and the sleep; it still wakes the core. */
        __asm volatile("cpsid i" ::: "memory");
        if (bytes_in == bytes_out) {
            __asm volatile("wfi");
        }
        __asm volatile("cpsie i" ::: "memory");
    }
    byte = ring[bytes_out % RING_BYTES];
    bytes_out++;
    *received = &byte;
    return 1;
}

void board_write(void *context, const char *text, size_t length)
{
    (void)context;
    for (size_t at = 0; at < length; at++) {
        uart_send((uint8_t)text[at]);
    }
}
