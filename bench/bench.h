#ifndef BENCH_H_
#define BENCH_H_

#include <stddef.h>
#include <stdint.h>

/* Stands for the radio's buffers, which are not the library's to account for. */
#define BENCH_REPLY_MAX 8192
extern uint8_t bench_reply[BENCH_REPLY_MAX];
extern size_t bench_reply_size;

/* What the last handler did, for the host to check. */
extern int32_t bench_effect;

/* Starts the device and opens a link. Returns the size of the receive buffer. */
size_t bench_start(void);

/* Hands in one frame, and returns when the reply is in bench_reply. This is what is counted. */
void bench_serve(const uint8_t *frame, size_t size, size_t fragment);

/* Stops QEMU with a failure. */
_Noreturn void bench_fail(const char *why);

#endif
