/* Flash at 0 and RAM at 0x20000000, as on both boards. The link line defines flash_bytes and ram_bytes. */
MEMORY
{
    FLASH (rx) : ORIGIN = 0, LENGTH = flash_bytes
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = ram_bytes
}

ENTRY(reset)

SECTIONS
{
    .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > FLASH
    .data : { *(.data*) } > RAM AT > FLASH
    .bss (NOLOAD) : ALIGN(4) { bss_start = .; *(.bss*) *(COMMON) bss_end = .; } > RAM
    stack_top = ORIGIN(RAM) + LENGTH(RAM);
    /DISCARD/ : { *(.ARM.exidx*) }
}

ASSERT(SIZEOF(.data) == 0, "reset() copies no initialised variables")
