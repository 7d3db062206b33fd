/* SPDX-License-Identifier: Apache-2.0 */

/* Advertising, for firmware with no Bluetooth code of its own. */

#ifndef AGENTGATT_BT_ADVERTISE_H
#define AGENTGATT_BT_ADVERTISE_H

/* Soon starts or stops advertising, according to whether the service is running. */
void agentgatt_bt_update_advertising(void);

#endif
