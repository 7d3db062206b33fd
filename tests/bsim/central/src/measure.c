/* SPDX-License-Identifier: Apache-2.0 */

#include "measure.h"
#include "raw.h"

#include <zephyr/kernel.h>

#define SINGLE_CALLS    20
#define CALLS_IN_FLIGHT 2000
#define DUMPS           4
/* Spread evenly over a connection interval. */
#define CANCELLATIONS   10

static void call(bool acknowledged)
{
	client_call(acknowledged);
	client_await_call();
}

/* Lets the link layer finish its procedures, and returns just as a reply has come. */
static void begin(struct radio_settings settings, enum service service)
{
	radio_connect(settings);
	client_open(service, true);
	k_sleep(K_SECONDS(1));
	call(false);
}

static double ms_since(uint32_t start_us)
{
	return (now_us() - start_us) / 1e3;
}

static double end(double figure)
{
	radio_disconnect();
	return figure;
}

static double slowest_call(struct radio_settings settings, enum service service, bool acknowledged)
{
	double slowest = 0;

	begin(settings, service);
	call(acknowledged);
	for (int i = 0; i < SINGLE_CALLS; i++) {
		uint32_t start = now_us();

		call(acknowledged);
		slowest = MAX(slowest, ms_since(start));
	}
	return end(slowest);
}

double one_at_a_time(struct radio_settings settings, enum service service)
{
	return slowest_call(settings, service, false);
}

double one_at_a_time_acknowledged(struct radio_settings settings, enum service service)
{
	return slowest_call(settings, service, true);
}

static void fill_window(void)
{
	for (int i = 0; i < IN_FLIGHT; i++) {
		client_call(false);
	}
}

static void replace_a_call(void)
{
	client_await_call();
	client_call(false);
}

static void drain_window(void)
{
	for (int i = 0; i < IN_FLIGHT; i++) {
		client_await_call();
	}
}

double in_flight(struct radio_settings settings, enum service service)
{
	begin(settings, service);

	uint32_t start = now_us();

	fill_window();
	for (int i = IN_FLIGHT; i < CALLS_IN_FLIGHT; i++) {
		replace_a_call();
	}
	drain_window();
	return end(CALLS_IN_FLIGHT * 1e3 / ms_since(start));
}

double bulk(struct radio_settings settings, enum service service)
{
	begin(settings, service);

	uint32_t start = now_us();

	for (int i = 0; i < DUMPS; i++) {
		client_dump();
		client_await_dump();
	}
	return end(DUMPS * DUMP_SIZE / ms_since(start));
}

/* Each stops the device `after_us` into its load, and returns the time at which it asked. */
static uint32_t stop_among_calls(uint32_t after_us)
{
	uint32_t start = now_us();

	fill_window();
	while (now_us() - start < after_us) {
		replace_a_call();
	}

	uint32_t asked_at = now_us();

	client_stop();
	drain_window();
	return asked_at;
}

static uint32_t stop_in_bulk(uint32_t after_us)
{
	client_dump();
	k_usleep(after_us);

	uint32_t asked_at = now_us();

	client_stop();
	client_await_dump();
	return asked_at;
}

static double slowest_stop(struct radio_settings settings, enum service service,
			   uint32_t (*stop_under_load)(uint32_t after_us))
{
	double slowest = 0;

	begin(settings, service);
	for (int i = 0; i < CANCELLATIONS; i++) {
		client_spin();

		uint32_t asked_at =
			stop_under_load(INTERVAL_MS * (4000 + 1000 * i / CANCELLATIONS));
		uint32_t stopped_at = client_await_stop();

		CHECK(stopped_at > asked_at);
		slowest = MAX(slowest, (stopped_at - asked_at) / 1e3);
	}
	return end(slowest);
}

double cancel_among_calls(struct radio_settings settings, enum service service)
{
	return slowest_stop(settings, service, stop_among_calls);
}

double cancel_in_bulk(struct radio_settings settings, enum service service)
{
	return slowest_stop(settings, service, stop_in_bulk);
}

static double first_result(struct radio_settings settings, enum service service, bool warm)
{
	uint32_t start = radio_connect(settings);

	client_open(service, warm);
	call(false);
	return end(ms_since(start));
}

double first_result_cold(struct radio_settings settings, enum service service)
{
	return first_result(settings, service, false);
}

double first_result_warm(struct radio_settings settings, enum service service)
{
	return first_result(settings, service, true);
}
