/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Sending on any other thread waits for ever when the host has no buffer, which would hold up every
 * link and every cancellation. So the core's thread only leaves a fragment in its link, and the
 * system work queue, where the host never waits, hands it over.
 */

#include "link.h"
#include "channel.h"

#include <zephyr/bluetooth/conn.h>
#include <zephyr/logging/log.h>

LOG_MODULE_DECLARE(agentgatt, CONFIG_AGENTGATT_LOG_LEVEL);

BUILD_ASSERT(CONFIG_AGENTGATT_BT_LINKS <= CONFIG_BT_MAX_CONN,
	     "Raise CONFIG_BT_MAX_CONN to CONFIG_AGENTGATT_BT_LINKS");
BUILD_ASSERT(CONFIG_AGENTGATT_BT_LINKS *CONFIG_AGENTGATT_BT_CREDITS < CONFIG_BT_ATT_TX_COUNT,
	     "Raise CONFIG_BT_ATT_TX_COUNT above CONFIG_AGENTGATT_BT_LINKS times "
	     "CONFIG_AGENTGATT_BT_CREDITS");

/* Opcode and handle, and a length if the host may gather notifications. */
#define ATT_HEADER (IS_ENABLED(CONFIG_BT_GATT_NOTIFY_MULTIPLE) ? 5 : 3)
/* The host does not say when a buffer comes free. */
#define RETRY      K_MSEC(2)
/* A few connection events, in which the controller can send the last reply. */
#define LINGER     K_MSEC(200)

struct link {
	struct agentgatt_channel channel;
	struct bt_conn *conn; /* a reference; NULL while the link is free */
	bool indicate;
	uint16_t size; /* of the fragment that waits for the host; 0 if none does */
	uint8_t fragment[MIN(CONFIG_BT_L2CAP_TX_MTU - ATT_HEADER, BT_ATT_MAX_ATTRIBUTE_LEN)];
};

/* The host keeps an indication until it is confirmed, which may be after its link has gone. */
struct indication {
	struct bt_gatt_indicate_params params;
	agentgatt_link link; /* 0 while the host does not have it */
};

static void hand_over(struct k_work *work);
static void disconnect_leaving(struct k_work *work);

static struct link links[CONFIG_AGENTGATT_BT_LINKS];
static struct indication indications[CONFIG_BT_MAX_CONN];
static ATOMIC_DEFINE(leaving, CONFIG_BT_MAX_CONN);
static K_WORK_DELAYABLE_DEFINE(handing_over, hand_over);
static K_WORK_DELAYABLE_DEFINE(disconnecting, disconnect_leaving);

/* With NULL, a free one. */
static struct link *find(const struct bt_conn *conn)
{
	ARRAY_FOR_EACH_PTR(links, link) {
		if (link->conn == conn) {
			return link;
		}
	}
	return NULL;
}

static void release(struct link *link)
{
	agentgatt_channel_close(&link->channel);
	bt_conn_unref(link->conn);
	link->conn = NULL;
	link->size = 0;
}

static void notified(struct bt_conn *conn, void *link)
{
	agentgatt_on_sent(POINTER_TO_UINT(link));
}

static int notify(struct link *link)
{
	struct bt_gatt_notify_params params = {
		.attr = agentgatt_bt_response,
		.data = link->fragment,
		.len = link->size,
		.func = notified,
		.user_data = UINT_TO_POINTER(link->channel.link),
	};

	/* Fragments could overtake each other on several bearers. */
	IF_ENABLED(CONFIG_BT_EATT, (params.chan_opt = BT_ATT_CHAN_OPT_UNENHANCED_ONLY;))
	return bt_gatt_notify_cb(link->conn, &params);
}

static void indicated(struct bt_gatt_indicate_params *params)
{
	struct indication *indication = CONTAINER_OF(params, struct indication, params);
	agentgatt_link link = indication->link;

	indication->link = 0;
	agentgatt_on_sent(link);
}

static int indicate(struct link *link)
{
	struct indication *indication = &indications[bt_conn_index(link->conn)];

	if (indication->link != 0) {
		return -EAGAIN;
	}
	*indication = (struct indication){
		.params.attr = agentgatt_bt_response,
		.params.data = link->fragment,
		.params.len = link->size,
		.params.destroy = indicated,
		.link = link->channel.link,
	};
	IF_ENABLED(CONFIG_BT_EATT, (indication->params.chan_opt = BT_ATT_CHAN_OPT_UNENHANCED_ONLY;))

	int err = bt_gatt_indicate(link->conn, &indication->params);

	if (err != 0) {
		indication->link = 0;
	}
	return err;
}

static void hand_over(struct k_work *work)
{
	agentgatt_channels_lock();
	ARRAY_FOR_EACH_PTR(links, link) {
		if (link->size == 0) {
			continue;
		}

		int err = link->indicate ? indicate(link) : notify(link);

		if (err == 0) {
			link->size = 0;
		} else if (err == -ENOMEM || err == -EAGAIN) {
			k_work_schedule(&handing_over, RETRY);
		} else {
			LOG_DBG("Cannot send (%d)", err);
			agentgatt_channel_drop(&link->channel);
		}
	}
	agentgatt_channels_unlock();
}

static int32_t send(struct agentgatt_channel *channel, agentgatt_output *output)
{
	struct link *link = CONTAINER_OF(channel, struct link, channel);

	if (link->size != 0) {
		return -EAGAIN;
	}

	/* It can rise at any time, and is 0 once the connection has ended. */
	uint16_t mtu = bt_gatt_get_uatt_mtu(link->conn);

	if (mtu <= ATT_HEADER) {
		return -ENOTCONN;
	}
	link->size = agentgatt_fragment(output, link->fragment,
					MIN(mtu - ATT_HEADER, sizeof(link->fragment)));
	k_work_reschedule(&handing_over, K_NO_WAIT);
	return 0;
}

static void disconnect_if_leaving(struct bt_conn *conn, void *unused)
{
	if (atomic_test_bit(leaving, bt_conn_index(conn)) &&
	    bt_conn_disconnect(conn, BT_HCI_ERR_REMOTE_USER_TERM_CONN) == -ENOBUFS) {
		k_work_schedule(&disconnecting, LINGER);
	}
}

static void disconnect_leaving(struct k_work *work)
{
	bt_conn_foreach(BT_CONN_TYPE_LE, disconnect_if_leaving, NULL);
}

static void dropped(struct agentgatt_channel *channel)
{
	agentgatt_bt_drop(CONTAINER_OF(channel, struct link, channel)->conn);
}

static const struct agentgatt_transport transport = {"bluetooth", send, dropped};

int agentgatt_bt_open(struct bt_conn *conn, bool indicate)
{
	int err = -ENOMEM;

	agentgatt_channels_lock();
	agentgatt_bt_close(conn);

	struct link *link = find(NULL);

	if (atomic_test_bit(leaving, bt_conn_index(conn))) {
		err = -ESHUTDOWN;
	} else if (link != NULL) {
		err = agentgatt_channel_open(&link->channel, &transport,
					     indicate ? 1 : CONFIG_AGENTGATT_BT_CREDITS);
	}
	if (err == 0) {
		link->conn = bt_conn_ref(conn);
		link->indicate = indicate;
	}
	agentgatt_channels_unlock();
	return err;
}

void agentgatt_bt_close(struct bt_conn *conn)
{
	agentgatt_channels_lock();

	struct link *link = find(conn);

	if (link != NULL) {
		release(link);
	}
	agentgatt_channels_unlock();
}

void agentgatt_bt_drop(struct bt_conn *conn)
{
	agentgatt_channels_lock();
	atomic_set_bit(leaving, bt_conn_index(conn));
	agentgatt_bt_close(conn);
	agentgatt_channels_unlock();
	k_work_schedule(&disconnecting, LINGER);
}

agentgatt_link agentgatt_bt_link(struct bt_conn *conn)
{
	agentgatt_channels_lock();

	struct link *link = find(conn);
	agentgatt_link handle = link != NULL ? link->channel.link : 0;

	agentgatt_channels_unlock();
	return handle;
}

struct bt_conn *agentgatt_bt_conn(agentgatt_link handle)
{
	struct bt_conn *conn = NULL;

	agentgatt_channels_lock();
	ARRAY_FOR_EACH_PTR(links, link) {
		if (link->conn != NULL && link->channel.link == handle) {
			conn = bt_conn_ref(link->conn);
		}
	}
	agentgatt_channels_unlock();
	return conn;
}

static void disconnected(struct bt_conn *conn, uint8_t reason)
{
	if (bt_conn_is_type(conn, BT_CONN_TYPE_LE)) {
		agentgatt_bt_close(conn);
		atomic_clear_bit(leaving, bt_conn_index(conn));
	}
}

BT_CONN_CB_DEFINE(agentgatt_link) = {
	.disconnected = disconnected,
};
