/* The device on a serial line. */

#include <string.h>

#include "bench.h"
#include "port.h"

static agentgatt_link line_open(void)
{
	bench_host = agentgatt_link_open(0, 1);
	return bench_host;
}

static void line_close(void)
{
	agentgatt_link_close(bench_host);
}

static void line_write(const uint8_t *data, size_t size)
{
	if (bench_reply_size + size > sizeof(bench_reply)) {
		bench_fail("a reply is too long for the benchmark");
	}
	memcpy(&bench_reply[bench_reply_size], data, size);
	bench_reply_size += size;
}

static int32_t send(agentgatt_link link, agentgatt_output *output)
{
	agentgatt_serial_send(output);
	agentgatt_on_sent(link);
	return 0;
}

void bench_serial_restart(const uint8_t *data, size_t size, size_t fragment)
{
	static uint8_t buffer[AGENTGATT_DEFAULT_MAX_MESSAGE + AGENTGATT_SERIAL_HEADER];
	static const agentgatt_serial_config line = {
		.open = line_open,
		.close = line_close,
		.write = line_write,
		.buffer = buffer,
		.buffer_size = sizeof(buffer),
		.host_timeout_ms = 3000,
	};
	static agentgatt_config config;
	char why[128];

	config = bench_config;
	config.send = send;
	if (agentgatt_init(&config, why, sizeof(why)) != 0) {
		bench_fail(why);
	}
	agentgatt_serial_init(&line);
	bench_serial_serve(data, size, fragment);
}

void bench_serial_serve(const uint8_t *data, size_t size, size_t fragment)
{
	for (size_t at = 0; at < size; at += fragment) {
		agentgatt_serial_receive(&data[at], size - at < fragment ? size - at : fragment, 0);
		bench_settle();
	}
}
