/*
 * Takes each step in the host's file `orders`, and writes what it cost and the device's output to
 * the file `reports`.
 * rust/xtask/src/bench/guest.rs is the other side.
 */

#include <semihost.h>
#include <unistd.h>

#include "bench.h"
#include "counter.h"

#define STACK_WORDS 2048
#define STACK_PAINT 0xA5C3E187u

/* In the order of the host's `Action`. */
static bench_step *const steps[] = {
	bench_serve,    bench_restart, bench_serve_each, bench_serial_restart, bench_serial_serve,
	bench_progress, bench_arrive,  bench_event,      bench_update,
};

struct order {
	uint32_t action;
	uint32_t size;
	uint32_t fragment;
};

struct report {
	uint32_t instructions;
	uint32_t stack;
	uint32_t heap;
	uint32_t receive_buffer;
	int32_t effect;
	uint32_t reply_size;
};

extern char __heap_start[];

uint8_t bench_reply[BENCH_REPLY_MAX];
size_t bench_reply_size;
int32_t bench_effect;

static _Alignas(uint32_t) uint8_t frame[16384];

void bench_fail(const char *why)
{
	sys_semihost_write0(why);
	sys_semihost_write0("\n");
	_exit(1);
}

static void check_counter(void)
{
	uint32_t turns = 50000;
	uint32_t start = counter_read();

	SPIN(turns);

	/* Two instructions a turn, and a few that the compiler may move between the readings. */
	if (counter_between(start, counter_read()) - 100000 > 3) {
		bench_fail("the counter is wrong: QEMU needs -icount shift=7");
	}
}

static __attribute__((noipa)) void measure(bench_step *step, struct report *report, size_t size,
					   size_t fragment)
{
	volatile uint32_t *top;
	uint32_t start, end;
	int unused = 0;

	bench_reply_size = 0;
	bench_effect = 0;
	READ_STACK_POINTER(top);
	for (int i = 1; i <= STACK_WORDS; i++) {
		top[-i] = STACK_PAINT;
	}

	start = counter_read();
	step(frame, size, fragment);
	end = counter_read();

	while (unused < STACK_WORDS && top[unused - STACK_WORDS] == STACK_PAINT) {
		unused++;
	}
	if (unused == 0) {
		bench_fail("the stack grew past the painted area");
	}
	report->instructions = counter_between(start, end);
	report->stack = (STACK_WORDS - unused) * sizeof(*top);
	report->heap = (char *)sbrk(0) - __heap_start;
	report->effect = bench_effect;
	report->reply_size = bench_reply_size;
}

int main(void)
{
	int orders = sys_semihost_open("orders", SH_OPEN_R_B);
	int reports = sys_semihost_open("reports", SH_OPEN_W_B);
	struct report report = {.receive_buffer = bench_start()};
	struct order order;

	counter_start();
	check_counter();

	/* Semihosting returns the number of bytes that it did not read. */
	while (sys_semihost_read(orders, &order, sizeof(order)) == 0) {
		if (order.size > sizeof(frame) || sys_semihost_read(orders, frame, order.size)) {
			bench_fail("an order is cut short or too long for the benchmark");
		}
		measure(steps[order.action], &report, order.size, order.fragment);
		sys_semihost_write(reports, &report, sizeof(report));
		sys_semihost_write(reports, bench_reply, bench_reply_size);
	}
	return 0;
}
