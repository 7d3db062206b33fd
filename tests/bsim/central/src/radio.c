/* SPDX-License-Identifier: Apache-2.0 */

#include "radio.h"

#include <posix_board_if.h>
#include <string.h>
#include <zephyr/bluetooth/bluetooth.h>
#include <zephyr/bluetooth/conn.h>
#include <zephyr/bluetooth/gatt.h>
#include <zephyr/kernel.h>

#define PATIENCE K_SECONDS(20)
#define INTERVAL BT_GAP_MS_TO_CONN_INTERVAL(INTERVAL_MS)

static struct bt_conn *conn;
static struct radio_settings wanted;
static K_SEM_DEFINE(done, 0, 1);
K_PIPE_DEFINE(notified, RING_BUFFER_MAX_SIZE, 1);

void fail(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vprintk(format, arguments);
	va_end(arguments);
	printk("\n");
	posix_exit(1);
	CODE_UNREACHABLE;
}

uint32_t now_us(void)
{
	return k_ticks_to_us_near32(k_uptime_ticks());
}

/* For a procedure that began with `err`, and ends in `finish`. */
#define AWAIT(err) CHECK((err) == 0 && k_sem_take(&done, PATIENCE) == 0)

static void finish(int err)
{
	if (err != 0) {
		fail("A Bluetooth procedure failed with 0x%02x", err);
	}
	k_sem_give(&done);
}

static void found(const bt_addr_le_t *address, int8_t rssi, uint8_t type, struct net_buf_simple *ad)
{
	CHECK(bt_le_scan_stop() == 0);
	CHECK(bt_conn_le_create(address, BT_CONN_LE_CREATE_CONN,
				BT_LE_CONN_PARAM(INTERVAL, INTERVAL, 0, 400), &conn) == 0);
}

static void connected(struct bt_conn *unused, uint8_t err)
{
	finish(err);
}

static void disconnected(struct bt_conn *unused, uint8_t reason)
{
	finish(reason == BT_HCI_ERR_LOCALHOST_TERM_CONN ? 0 : reason);
}

static void secured(struct bt_conn *unused, bt_security_t level, enum bt_security_err err)
{
	finish(err);
}

/* After five seconds Zephyr's peripherals ask for an interval of up to 50 ms. */
static bool keep_interval(struct bt_conn *unused, struct bt_le_conn_param *param)
{
	return false;
}

BT_CONN_CB_DEFINE(callbacks) = {
	.connected = connected,
	.disconnected = disconnected,
	.security_changed = secured,
	.le_param_req = keep_interval,
};

static void exchanged(struct bt_conn *unused, uint8_t err, struct bt_gatt_exchange_params *params)
{
	finish(err);
}

uint32_t radio_connect(struct radio_settings settings)
{
	struct bt_gatt_exchange_params exchange = {.func = exchanged};

	wanted = settings;
	AWAIT(bt_le_scan_start(BT_LE_SCAN_PASSIVE_CONTINUOUS, found));

	uint32_t connected_at = now_us();

	AWAIT(bt_conn_set_security(conn, BT_SECURITY_L4));
	if (settings.phy == 2) {
		CHECK(bt_conn_le_phy_update(conn, BT_CONN_LE_PHY_PARAM_2M) == 0);
	}
	if (settings.mtu > bt_gatt_get_mtu(conn)) {
		AWAIT(bt_gatt_exchange_mtu(conn, &exchange));
	}
	return connected_at;
}

void radio_disconnect(void)
{
	struct bt_conn_info info;
	uint8_t extra;

	/* Long enough for a PHY update, and for a reply that should not come. */
	CHECK(k_pipe_read(&notified, &extra, 1, K_SECONDS(1)) == -EAGAIN);
	CHECK(bt_conn_get_info(conn, &info) == 0);
	CHECK(info.le.interval == INTERVAL && info.security.level == BT_SECURITY_L4);
	CHECK(info.le.phy->rx_phy == wanted.phy && bt_gatt_get_mtu(conn) == wanted.mtu);
	AWAIT(bt_conn_disconnect(conn, BT_HCI_ERR_REMOTE_USER_TERM_CONN));
	bt_conn_unref(conn);
	conn = NULL;
	k_sleep(K_MSEC(100));
}

static uint16_t discovered;

static uint8_t discover(struct bt_conn *unused, const struct bt_gatt_attr *attr,
			struct bt_gatt_discover_params *params)
{
	CHECK(attr != NULL);
	discovered = bt_gatt_attr_value_handle(attr);
	finish(0);
	return BT_GATT_ITER_STOP;
}

uint16_t radio_discover(const struct bt_uuid *uuid)
{
	struct bt_gatt_discover_params params = {
		.uuid = uuid,
		.func = discover,
		.start_handle = BT_ATT_FIRST_ATTRIBUTE_HANDLE,
		.end_handle = BT_ATT_LAST_ATTRIBUTE_HANDLE,
		.type = BT_GATT_DISCOVER_CHARACTERISTIC,
	};

	AWAIT(bt_gatt_discover(conn, &params));
	return discovered;
}

static struct net_buf_simple reading;

static uint8_t read_part(struct bt_conn *unused, uint8_t err, struct bt_gatt_read_params *params,
			 const void *data, uint16_t size)
{
	if (data == NULL) {
		finish(err);
		return BT_GATT_ITER_STOP;
	}
	CHECK(size <= net_buf_simple_tailroom(&reading));
	net_buf_simple_add_mem(&reading, data, size);
	return BT_GATT_ITER_CONTINUE;
}

size_t radio_read(uint16_t handle, void *value, size_t size)
{
	struct bt_gatt_read_params params = {
		.func = read_part,
		.handle_count = 1,
		.single.handle = handle,
	};

	net_buf_simple_init_with_data(&reading, value, size);
	net_buf_simple_reset(&reading);
	AWAIT(bt_gatt_read(conn, &params));
	return reading.len;
}

static void written(struct bt_conn *unused, uint8_t err, struct bt_gatt_write_params *params)
{
	finish(err);
}

void radio_write(uint16_t handle, const void *data, size_t size, bool acknowledged)
{
	size_t most = bt_gatt_get_mtu(conn) - 3;

	for (size_t at = 0; at < size; at += most) {
		struct bt_gatt_write_params params = {
			.func = written,
			.handle = handle,
			.data = (const uint8_t *)data + at,
			.length = MIN(most, size - at),
		};

		if (acknowledged) {
			AWAIT(bt_gatt_write(conn, &params));
		} else {
			CHECK(bt_gatt_write_without_response(conn, handle, params.data,
							     params.length, false) == 0);
		}
	}
}

static uint8_t notify(struct bt_conn *unused, struct bt_gatt_subscribe_params *params,
		      const void *data, uint16_t size)
{
	CHECK(data == NULL || k_pipe_write(&notified, data, size, K_NO_WAIT) == size);
	return BT_GATT_ITER_CONTINUE;
}

static void subscribed(struct bt_conn *unused, uint8_t err, struct bt_gatt_subscribe_params *params)
{
	finish(err);
}

void radio_subscribe(uint16_t handle)
{
	static struct bt_gatt_subscribe_params params;

	params = (struct bt_gatt_subscribe_params){
		.notify = notify,
		.subscribe = subscribed,
		.value_handle = handle,
		.ccc_handle = handle + 1,
		.value = BT_GATT_CCC_NOTIFY,
		.flags = {BIT(BT_GATT_SUBSCRIBE_FLAG_VOLATILE)},
	};
	AWAIT(bt_gatt_subscribe(conn, &params));
}

void radio_receive(void *data, size_t size)
{
	CHECK(k_pipe_read(&notified, data, size, PATIENCE) == size);
}
