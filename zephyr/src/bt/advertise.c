/* SPDX-License-Identifier: Apache-2.0 */

#include "advertise.h"
#include "channel.h"

#include <zephyr/bluetooth/bluetooth.h>
#include <zephyr/bluetooth/conn.h>
#include <zephyr/bluetooth/uuid.h>
#include <zephyr/init.h>
#include <zephyr/logging/log.h>
#include <zephyr/settings/settings.h>

LOG_MODULE_DECLARE(agentgatt, CONFIG_AGENTGATT_LOG_LEVEL);

#define NAME_ROOM (BT_GAP_ADV_MAX_ADV_DATA_LEN - 2)

static const struct bt_data advertisement[] = {
	BT_DATA_BYTES(BT_DATA_FLAGS, BT_LE_AD_GENERAL | BT_LE_AD_NO_BREDR),
	BT_DATA_BYTES(BT_DATA_UUID128_ALL, AGENTGATT_BT_UUID_VAL),
};

static void update(struct k_work *work)
{
	if (!bt_is_ready()) {
		return;
	}
	if (!agentgatt_channels_accepting()) {
		bt_le_adv_stop();
		return;
	}

	/* The UUID leaves the name only 8 bytes, so it goes in the scan response. */
	const char *name = bt_get_name();
	size_t size = strlen(name);
	const struct bt_data response =
		BT_DATA(size > NAME_ROOM ? BT_DATA_NAME_SHORTENED : BT_DATA_NAME_COMPLETE, name,
			MIN(size, NAME_ROOM));
	int err = bt_le_adv_start(BT_LE_ADV_CONN_FAST_2, advertisement, ARRAY_SIZE(advertisement),
				  &response, 1);

	/* -ENOMEM: every connection is in use, and `recycled` will bring us back. */
	if (err == 0) {
		LOG_INF("Advertising as %s", name);
	} else if (err != -EALREADY && err != -ENOMEM) {
		LOG_ERR("Cannot advertise (%d)", err);
	}
}

static K_WORK_DEFINE(updating, update);

void agentgatt_bt_update_advertising(void)
{
	k_work_submit(&updating);
}

static void connected(struct bt_conn *conn, uint8_t err)
{
	agentgatt_bt_update_advertising();
}

BT_CONN_CB_DEFINE(agentgatt_advertise) = {
	.connected = connected,
	.recycled = agentgatt_bt_update_advertising,
};

static void enabled(int err)
{
	if (err == 0 && IS_ENABLED(CONFIG_BT_SETTINGS)) {
		err = settings_load_subtree("bt");
	}
	if (err != 0) {
		LOG_ERR("Bluetooth did not start (%d)", err);
	}
	agentgatt_bt_update_advertising();
}

static int enable(void)
{
	int err = bt_enable(enabled);

	if (err != 0) {
		enabled(err);
	}
	return err;
}

SYS_INIT(enable, APPLICATION, CONFIG_APPLICATION_INIT_PRIORITY);
