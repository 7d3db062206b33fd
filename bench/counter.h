/*
 * Counts instructions. QEMU runs with -icount shift=7, so that its clock advances by exactly 128 ns
 * for each instruction.
 */
#ifndef BENCH_COUNTER_H_
#define BENCH_COUNTER_H_

#include <stdint.h>

#define NS_PER_INSTRUCTION 128

#if defined(__arm__)

/* The board's first timer counts down at 20 MHz. */
#define TIMER       ((volatile uint32_t *)0x50000000)
#define NS_PER_TICK 50

#define READ_STACK_POINTER(sp) __asm__ volatile("mov %0, sp" : "=r"(sp))
#define SPIN(turns)            __asm__ volatile("1: subs %0, #1\n bne 1b" : "+l"(turns)::"cc")

static inline void counter_start(void)
{
	TIMER[2] = UINT32_MAX; /* Where it starts. */
	TIMER[0] = 1;          /* Enabled. */
}

static inline __attribute__((always_inline)) uint32_t counter_read(void)
{
	return -TIMER[1];
}

#elif defined(__riscv)

/* Under -icount, QEMU's instret register holds its clock. */
#define NS_PER_TICK 1

#define READ_STACK_POINTER(sp) __asm__ volatile("mv %0, sp" : "=r"(sp))
#define SPIN(turns)            __asm__ volatile("1: addi %0, %0, -1\n bnez %0, 1b" : "+r"(turns))

static inline void counter_start(void)
{
}

static inline __attribute__((always_inline)) uint32_t counter_read(void)
{
	uint32_t ticks;

	__asm__ volatile("rdinstret %0" : "=r"(ticks)::"memory");
	return ticks;
}

#endif

/* The instructions between two readings, without the one that made the second: 33 million at most.
 */
static inline uint32_t counter_between(uint32_t first, uint32_t second)
{
	uint32_t ns = (second - first) * NS_PER_TICK;

	return (ns + NS_PER_INSTRUCTION / 2) / NS_PER_INSTRUCTION - 1;
}

#endif
