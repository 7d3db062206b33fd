/* SPDX-License-Identifier: Apache-2.0 */

/* Both devices agree to any numeric comparison, which gives them an authenticated bond. */

#include <zephyr/bluetooth/conn.h>
#include <zephyr/init.h>

static void show(struct bt_conn *conn, unsigned int passkey)
{
}

static void confirm(struct bt_conn *conn, unsigned int passkey)
{
	bt_conn_auth_passkey_confirm(conn);
}

static void cancel(struct bt_conn *conn)
{
}

static int register_callbacks(void)
{
	static const struct bt_conn_auth_cb callbacks = {
		.passkey_display = show,
		.passkey_confirm = confirm,
		.cancel = cancel,
	};

	return bt_conn_auth_cb_register(&callbacks);
}

SYS_INIT(register_callbacks, APPLICATION, CONFIG_APPLICATION_INIT_PRIORITY);
