/* SPDX-License-Identifier: Apache-2.0 */

/* The GATT service: who may use it, and what they write. */

#include "link.h"

#include <zephyr/bluetooth/conn.h>
#include <zephyr/bluetooth/uuid.h>
#include <zephyr/logging/log.h>

LOG_MODULE_DECLARE(agentgatt, CONFIG_AGENTGATT_LOG_LEVEL);

#if defined(CONFIG_AGENTGATT_BT_SECURITY_AUTHENTICATED)
/* The LESC permission alone would admit Just Works. */
#define LEVEL BT_SECURITY_L4
#define READ  (BT_GATT_PERM_READ_AUTHEN | BT_GATT_PERM_READ_LESC)
#define WRITE (BT_GATT_PERM_WRITE_AUTHEN | BT_GATT_PERM_WRITE_LESC)
#elif defined(CONFIG_AGENTGATT_BT_SECURITY_ENCRYPTED)
#define LEVEL BT_SECURITY_L2
#define READ  BT_GATT_PERM_READ_ENCRYPT
#define WRITE BT_GATT_PERM_WRITE_ENCRYPT
#else
#define LEVEL BT_SECURITY_L1
#define READ  BT_GATT_PERM_READ
#define WRITE BT_GATT_PERM_WRITE
#endif

#define UUID(n) BT_UUID_DECLARE_128(AGENTGATT_BT_UUID_ENCODE(n))

/* Connections that have subscribed or written. */
static ATOMIC_DEFINE(begun, CONFIG_BT_MAX_CONN);

/* Returns an ATT error, or 0. Permissions cannot ask for a full-length key, and the level does. */
static uint8_t open_link(struct bt_conn *conn, bool indicate)
{
	if (bt_conn_get_security(conn) < LEVEL) {
		return BT_ATT_ERR_AUTHENTICATION;
	}

	switch (agentgatt_bt_open(conn, indicate)) {
	case 0:
		return 0;
	case -ESHUTDOWN:
		return BT_ATT_ERR_WRITE_REQ_REJECTED;
	default:
		LOG_WRN("Refused a central: all of CONFIG_AGENTGATT_BT_LINKS are in use");
		return BT_ATT_ERR_INSUFFICIENT_RESOURCES;
	}
}

/* The host claims an entry before it asks us, and would keep it for ever after a refusal. */
static void free_empty_subscriptions(struct bt_gatt_ccc_managed_user_data *ccc)
{
	ARRAY_FOR_EACH_PTR(ccc->cfg, entry) {
		if (entry->value == 0) {
			*entry = (struct bt_gatt_ccc_cfg){0};
		}
	}
}

static ssize_t subscribe(struct bt_conn *conn, const struct bt_gatt_attr *attr, uint16_t value)
{
	uint8_t err = 0;

	atomic_set_bit(begun, bt_conn_index(conn));
	if ((value & (BT_GATT_CCC_NOTIFY | BT_GATT_CCC_INDICATE)) != 0) {
		err = open_link(conn, (value & BT_GATT_CCC_NOTIFY) == 0);
	} else {
		agentgatt_bt_close(conn);
	}
	if (err != 0) {
		free_empty_subscriptions(attr->user_data);
		return BT_GATT_ERR(err);
	}
	return sizeof(value);
}

/*
 * A bonded central may rely on the subscription that the host restored. It gets its link with its
 * first write, so one that came for another service takes none. Never with a later write: earlier
 * bytes were lost, and what is left of a frame must not be read as a request.
 */
static uint8_t resume(struct bt_conn *conn)
{
	bool notify = bt_gatt_is_subscribed(conn, agentgatt_bt_response, BT_GATT_CCC_NOTIFY);
	bool indicate = bt_gatt_is_subscribed(conn, agentgatt_bt_response, BT_GATT_CCC_INDICATE);

	if (atomic_test_and_set_bit(begun, bt_conn_index(conn)) || !(notify || indicate)) {
		return BT_ATT_ERR_CCC_IMPROPER_CONF;
	}
	return open_link(conn, !notify);
}

/* Request has no BT_GATT_PERM_PREPARE_WRITE, so a long write comes here once, whole. */
static ssize_t write_request(struct bt_conn *conn, const struct bt_gatt_attr *attr,
			     const void *data, uint16_t size, uint16_t offset, uint8_t flags)
{
	if (offset != 0) {
		return BT_GATT_ERR(BT_ATT_ERR_INVALID_OFFSET);
	}

	uint8_t err = agentgatt_bt_link(conn) == 0 ? resume(conn) : 0;

	if (err != 0) {
		return BT_GATT_ERR(err);
	}

	agentgatt_link link = agentgatt_bt_link(conn);

	switch (agentgatt_on_request(link, data, size)) {
	case 0:
		return size;
	case -EAGAIN:
		if ((flags & BT_GATT_WRITE_FLAG_CMD) != 0) {
			agentgatt_on_overrun(link);
		}
		return BT_GATT_ERR(BT_ATT_ERR_INSUFFICIENT_RESOURCES);
	default:
		return BT_GATT_ERR(BT_ATT_ERR_WRITE_REQ_REJECTED);
	}
}

static ssize_t read_meta(struct bt_conn *conn, const struct bt_gatt_attr *attr, void *buffer,
			 uint16_t size, uint16_t offset)
{
	size_t whole = agentgatt_meta(buffer, size, offset);

	return offset > whole ? BT_GATT_ERR(BT_ATT_ERR_INVALID_OFFSET)
			      : (ssize_t)MIN(size, whole - offset);
}

static ssize_t read_nothing(struct bt_conn *conn, const struct bt_gatt_attr *attr, void *buffer,
			    uint16_t size, uint16_t offset)
{
	return offset > 0 ? BT_GATT_ERR(BT_ATT_ERR_INVALID_OFFSET) : 0;
}

static const struct bt_gatt_attr attributes[] = {
	BT_GATT_PRIMARY_SERVICE(UUID(0)),
	BT_GATT_CHARACTERISTIC(UUID(1), BT_GATT_CHRC_READ | BT_GATT_CHRC_NOTIFY, BT_GATT_PERM_READ,
			       read_meta, NULL, NULL),
	BT_GATT_CCC(NULL, BT_GATT_PERM_READ | BT_GATT_PERM_WRITE),
	BT_GATT_CHARACTERISTIC(UUID(2), BT_GATT_CHRC_WRITE | BT_GATT_CHRC_WRITE_WITHOUT_RESP, WRITE,
			       NULL, write_request, NULL),
	BT_GATT_CHARACTERISTIC(UUID(3),
			       BT_GATT_CHRC_READ | BT_GATT_CHRC_NOTIFY | BT_GATT_CHRC_INDICATE,
			       READ, read_nothing, NULL, NULL),
	BT_GATT_CCC_WITH_WRITE_CB(NULL, subscribe, READ | WRITE),
};

const struct bt_gatt_attr *const agentgatt_bt_response = &attributes[ARRAY_SIZE(attributes) - 2];

/* Services get their handles in order of name. Coming last, we move none that centrals cached. */
static const STRUCT_SECTION_ITERABLE(bt_gatt_service_static,
				     zz_agentgatt) = BT_GATT_SERVICE(attributes);

static void connected(struct bt_conn *conn, uint8_t err)
{
	if (bt_conn_is_type(conn, BT_CONN_TYPE_LE)) {
		atomic_clear_bit(begun, bt_conn_index(conn));
	}
}

/* The host refuses to lower the level of a live connection, but its API does not promise to. */
static __maybe_unused void security_changed(struct bt_conn *conn, bt_security_t level,
					    enum bt_security_err err)
{
	if (level >= LEVEL) {
		return;
	}
	if (agentgatt_bt_link(conn) != 0) {
		agentgatt_bt_drop(conn);
	}
	if (err == BT_SECURITY_ERR_SUCCESS) {
		LOG_WRN("Security level %d is too low for tools: pair with a passkey", level);
	}
}

BT_CONN_CB_DEFINE(agentgatt_service) = {
	.connected = connected,
#ifdef CONFIG_BT_SMP
	.security_changed = security_changed,
#endif
};
