/* SPDX-License-Identifier: Apache-2.0 */

/* The links that Bluetooth carries: which connection has one, and how its output leaves. */

#ifndef AGENTGATT_BT_LINK_H
#define AGENTGATT_BT_LINK_H

#include <agentgatt/zephyr.h>
#include <zephyr/bluetooth/gatt.h>

/* The value of Response, on which output is sent. */
extern const struct bt_gatt_attr *const agentgatt_bt_response;

/*
 * Gives the connection a fresh link, in place of any that it had.
 * -ENOMEM if all are taken, -ESHUTDOWN if the service is stopped or the connection is being ended.
 */
int agentgatt_bt_open(struct bt_conn *conn, bool indicate);
void agentgatt_bt_close(struct bt_conn *conn);
/* Closes the connection's link, if it has one, and then disconnects it. */
void agentgatt_bt_drop(struct bt_conn *conn);
/* The connection's link, or 0. */
agentgatt_link agentgatt_bt_link(struct bt_conn *conn);

#endif
