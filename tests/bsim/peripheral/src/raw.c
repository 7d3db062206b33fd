/* SPDX-License-Identifier: Apache-2.0 */

#include "device.h"

#include <string.h>
#include <zephyr/bluetooth/conn.h>
#include <zephyr/bluetooth/gatt.h>
#include <zephyr/kernel.h>
#include <zephyr/sys/byteorder.h>

#define READ  (BT_GATT_PERM_READ_AUTHEN | BT_GATT_PERM_READ_LESC)
#define WRITE (BT_GATT_PERM_WRITE_AUTHEN | BT_GATT_PERM_WRITE_LESC)

struct job {
	struct bt_conn *conn;
	bool dump;
	uint8_t prefix_size;
	char id[ID_SIZE];
};

K_MSGQ_DEFINE(jobs, sizeof(struct job), 64, sizeof(void *));

static ssize_t write_request(struct bt_conn *conn, const struct bt_gatt_attr *attr,
			     const void *data, uint16_t size, uint16_t offset, uint8_t flags)
{
	static char call[PREFIX + sizeof(CALL) - 1];
	static size_t have;
	struct job job = {.conn = conn};

	if (have == 0 && size == 1) {
		job.dump = *(const char *)data == RAW_DUMP;
		if (!job.dump) {
			stop();
			return size;
		}
	} else if (have + size > sizeof(call)) {
		return BT_GATT_ERR(BT_ATT_ERR_INVALID_ATTRIBUTE_LEN);
	} else {
		memcpy(call + have, data, size);
		job.prefix_size = call[0] == '{' ? 0 : PREFIX;
		have = (have + size) % (job.prefix_size + strlen(CALL));
		if (have != 0) {
			return size;
		}
		memcpy(job.id, call + job.prefix_size + ID_AT, ID_SIZE);
	}
	k_msgq_put(&jobs, &job, K_NO_WAIT);
	return size;
}

static ssize_t read_stopped_at(struct bt_conn *conn, const struct bt_gatt_attr *attr, void *buffer,
			       uint16_t size, uint16_t offset)
{
	return bt_gatt_attr_read(conn, attr, buffer, size, offset, &stopped_at_us,
				 sizeof(stopped_at_us));
}

BT_GATT_SERVICE_DEFINE(raw, BT_GATT_PRIMARY_SERVICE(RAW_UUID(0)),
		       BT_GATT_CHARACTERISTIC(RAW_UUID(RAW_RESPONSE), BT_GATT_CHRC_NOTIFY,
					      BT_GATT_PERM_NONE, NULL, NULL, NULL),
		       BT_GATT_CCC(NULL, READ | WRITE),
		       BT_GATT_CHARACTERISTIC(RAW_UUID(RAW_REQUEST),
					      BT_GATT_CHRC_WRITE | BT_GATT_CHRC_WRITE_WITHOUT_RESP,
					      WRITE, NULL, write_request, NULL),
		       BT_GATT_CHARACTERISTIC(RAW_UUID(RAW_STOPPED_AT), BT_GATT_CHRC_READ, READ,
					      read_stopped_at, NULL, NULL));

/* Each notification waits for a buffer, so that every buffer of the stack stays full. */
static void notify(struct bt_conn *conn, const char *data, size_t size)
{
	size_t most = bt_gatt_get_mtu(conn) - 3;

	for (size_t at = 0; at < size; at += most) {
		bt_gatt_notify(conn, &raw.attrs[2], data + at, MIN(most, size - at));
	}
}

static void answer(void *unused1, void *unused2, void *unused3)
{
	char frame[] = "  " CALLED;
	char *reply = frame + PREFIX;
	struct job job;

	sys_put_le16(strlen(CALLED), (uint8_t *)frame);
	while (k_msgq_get(&jobs, &job, K_FOREVER) == 0) {
		if (job.dump) {
			notify(job.conn, dump_text, sizeof(dump_text));
		} else {
			memcpy(reply + ID_AT, job.id, ID_SIZE);
			notify(job.conn, reply - job.prefix_size, job.prefix_size + strlen(CALLED));
		}
	}
}

K_THREAD_DEFINE(answering, 2048, answer, NULL, NULL, NULL, K_HIGHEST_APPLICATION_THREAD_PRIO, 0, 0);
