#ifndef BENCH_H_
#define BENCH_H_

#include <stddef.h>
#include <stdint.h>

/* Stands for the radio's buffers, which are not the library's to account for. */
#define BENCH_REPLY_MAX 66048
extern uint8_t bench_reply[BENCH_REPLY_MAX];
extern size_t bench_reply_size;

/* What the last handler did, for the host to check. */
extern int32_t bench_effect;

/* Starts the device and opens a link. Returns the size of the receive buffer. */
size_t bench_start(void);

/* What is counted. It returns when all that the device has to send is in bench_reply. */
typedef void bench_step(const uint8_t *data, size_t size, size_t fragment);

/* Hands in one frame. */
bench_step bench_serve;

/* The steps of restart.c, serial.c and rover.c. They are NULL in an image without that file. */
__attribute__((weak)) bench_step bench_restart, bench_serve_each, bench_serial_restart,
	bench_serial_serve, bench_progress, bench_arrive, bench_event, bench_update;

/* Stops QEMU with a failure. */
_Noreturn void bench_fail(const char *why);

#endif
