/* SPDX-License-Identifier: Apache-2.0 */

/* Where the passkey comes from, and what to say when there is none. */

#include <agentgatt/zephyr.h>
#include <zephyr/bluetooth/conn.h>
#include <zephyr/init.h>
#include <zephyr/logging/log.h>

LOG_MODULE_DECLARE(agentgatt, CONFIG_AGENTGATT_LOG_LEVEL);

#if defined(CONFIG_AGENTGATT_BT_PAIRING_CONSOLE)

/* In Kconfig this would close a loop of dependencies, through BT_SMP_SC_ONLY. */
BUILD_ASSERT(IS_ENABLED(CONFIG_PRINTK), "CONFIG_AGENTGATT_BT_PAIRING_CONSOLE needs CONFIG_PRINTK");

static void show_passkey(struct bt_conn *conn, unsigned int passkey)
{
	printk("AgentGATT passkey: %06u\n", passkey);
}

#elif defined(CONFIG_AGENTGATT_BT_PAIRING_PROVISIONED)

/* The host then picks a random passkey for each attempt, which nobody sees. */
static void withdraw(struct k_work *work)
{
	bt_passkey_set(BT_PASSKEY_INVALID);
}

static K_WORK_DELAYABLE_DEFINE(expiry, withdraw);

int agentgatt_bt_allow_pairing(uint32_t passkey, k_timeout_t duration)
{
	if (passkey > 999999) {
		return -EINVAL;
	}

	struct k_work_sync sync;

	k_work_cancel_delayable_sync(&expiry, &sync);
	bt_passkey_set(passkey);
	k_work_schedule(&expiry, duration);
	return 0;
}

/* The host has just taken its copy for this attempt. */
static void show_passkey(struct bt_conn *conn, unsigned int passkey)
{
	withdraw(NULL);
	LOG_INF("A central is pairing; another attempt needs agentgatt_bt_allow_pairing()");
}

#endif

#if !defined(CONFIG_AGENTGATT_BT_PAIRING_APPLICATION)

static void cancel(struct bt_conn *conn)
{
	LOG_INF("Pairing was cancelled");
}

static int register_callbacks(void)
{
	static const struct bt_conn_auth_cb callbacks = {
		.passkey_display = show_passkey,
		.cancel = cancel,
	};
	int err = bt_conn_auth_cb_register(&callbacks);

	if (err != 0) {
		LOG_ERR("Pairing callbacks exist: set CONFIG_AGENTGATT_BT_PAIRING_APPLICATION");
	}
	return err;
}

SYS_INIT(register_callbacks, APPLICATION, CONFIG_APPLICATION_INIT_PRIORITY);

#elif defined(CONFIG_AGENTGATT_BT_SECURITY_AUTHENTICATED) && CONFIG_AGENTGATT_LOG_LEVEL >= 2

/* The host tells whether it has pairing callbacks only by refusing more. */
static void check_callbacks(struct k_work *work)
{
	static const struct bt_conn_auth_cb none;

	if (bt_conn_auth_cb_register(&none) == 0) {
		bt_conn_auth_cb_register(NULL);
		LOG_WRN("No central can authenticate: register pairing callbacks, or set "
			"CONFIG_AGENTGATT_BT_PAIRING_CONSOLE or _PROVISIONED");
	}
}

/* Applications register theirs early in main(). */
static int check_soon(void)
{
	static K_WORK_DELAYABLE_DEFINE(check, check_callbacks);

	k_work_schedule(&check, K_SECONDS(2));
	return 0;
}

SYS_INIT(check_soon, APPLICATION, CONFIG_APPLICATION_INIT_PRIORITY);

#endif
