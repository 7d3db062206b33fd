/* SPDX-License-Identifier: Apache-2.0 */

/* Prints the table of docs/performance.md. Exits with 1 if a reply is wrong or a target missed. */

#include "measure.h"

#include <posix_board_if.h>
#include <zephyr/bluetooth/bluetooth.h>

static const struct radio_settings links[] = {
	{.mtu = 23, .phy = 1},
	{.mtu = 23, .phy = 2},
	{.mtu = 247, .phy = 1},
	{.mtu = 247, .phy = 2},
};

/* With a millisecond for where in its connection event a reply ends. */
static bool takes_two_intervals(double ours, double raw)
{
	return ours < 2 * INTERVAL_MS + 1;
}

static bool is_nine_tenths_of_raw(double ours, double raw)
{
	return ours >= 0.9 * raw;
}

static const struct row {
	const char *name;
	measure *measure;
	bool (*meets_target)(double ours, double raw);
	enum service baseline;
} rows[] = {
	{"One call at a time, ms", one_at_a_time, takes_two_intervals},
	{"The same with acknowledged writes, ms", one_at_a_time_acknowledged},
	{"Eight in flight, calls/s", in_flight, is_nine_tenths_of_raw},
	{"The same against raw GATT with no length prefixes", in_flight, NULL, BARE},
	{"Bulk replies, kB/s", bulk, is_nine_tenths_of_raw},
	{"Cancelling among calls in flight, ms", cancel_among_calls},
	{"Cancelling during a bulk reply, ms", cancel_in_bulk},
	{"First result, cold catalogue, ms", first_result_cold},
	{"First result, warm catalogue, ms", first_result_warm},
};

int main(void)
{
	int missed = 0;

	CHECK(bt_enable(NULL) == 0);
	/* The first connection pairs. */
	radio_connect(links[0]);
	client_discover();
	radio_disconnect();

	printk("| AgentGATT (raw GATT) |");
	ARRAY_FOR_EACH_PTR(links, link) {
		printk(" MTU %u, %uM PHY |", link->mtu, link->phy);
	}
	printk("\n");
	ARRAY_FOR_EACH_PTR(rows, row) {
		printk("| %s |", row->name);
		ARRAY_FOR_EACH_PTR(links, link) {
			double raw = row->measure(*link, row->baseline);
			double ours = row->measure(*link, OURS);
			bool met = row->meets_target == NULL || row->meets_target(ours, raw);

			printk(" %.1f (%.1f)%s |", ours, raw, met ? "" : " MISSED");
			missed += !met;
		}
		printk("\n");
	}
	printk("%d targets missed\n", missed);
	posix_exit(missed != 0);
	return 0;
}
