/* Arm's MPS2 AN505, a Cortex-M33 board that QEMU emulates. Its first LED stands for the pump. */

#include "board.h"

#include <stdlib.h>

struct uart {
	uint32_t data, state, control, clear, divisor;
};

struct systick {
	uint32_t control, reload;
};

#define CLOCK_HZ 20000000
#define UART     ((volatile struct uart *)0x50200000)
#define SYSTICK  ((volatile struct systick *)0xE000E010)
#define NVIC_SET ((volatile uint32_t *)0xE000E100)
#define LEDS     (*(volatile uint32_t *)0x50302000)

#define UART_RX_IRQ 32
#define UART_TX     0x1
#define UART_RX     0x2
#define UART_RX_INT 0x8

static volatile uint32_t uptime_ms;

static void systick_isr(void)
{
	uptime_ms++;
	on_tick();
}

static void uart_isr(void)
{
	UART->clear = UART_RX;
	on_byte(UART->data);
}

/* From picolibc, whose linker script puts this section first. */
extern char __stack[];
void _start(void);

__attribute__((section(".data.init.enter"))) const void *const __interrupt_vector[] = {
	[0] = __stack,      [1] = _start,
	[3] = abort, /* HardFault */
	[15] = systick_isr, [16 + UART_RX_IRQ] = uart_isr,
};

void board_start(void)
{
	UART->divisor = CLOCK_HZ / 115200;
	UART->control = UART_TX | UART_RX | UART_RX_INT;
	NVIC_SET[UART_RX_IRQ / 32] = 1u << UART_RX_IRQ % 32;
	SYSTICK->reload = CLOCK_HZ / 1000 - 1;
	SYSTICK->control = 0x7; /* Enabled, interrupting, on the processor's clock. */
}

uint32_t board_uptime_ms(void)
{
	return uptime_ms;
}

void board_write(const uint8_t *data, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		while (UART->state & UART_TX) {
		}
		UART->data = data[i];
	}
}

void board_set_pump(bool on)
{
	LEDS = on;
}

bool board_pump_is_on(void)
{
	return LEDS & 1;
}

uint32_t board_mask(void)
{
	uint32_t key;

	__asm__ volatile("mrs %0, primask\n cpsid i" : "=r"(key)::"memory");
	return key;
}

void board_unmask(uint32_t key)
{
	__asm__ volatile("msr primask, %0" ::"r"(key) : "memory");
}

void board_sleep(void)
{
	__asm__ volatile("wfi");
}
