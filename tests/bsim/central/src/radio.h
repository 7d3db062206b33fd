/* SPDX-License-Identifier: Apache-2.0 */

/* One connection to the peripheral. Each function waits, and ends the run if it fails. */

#ifndef RADIO_H
#define RADIO_H

#include <zephyr/bluetooth/uuid.h>

#define INTERVAL_MS 30

struct radio_settings {
	uint16_t mtu;
	/* In Mbit/s: 1 or 2. */
	uint8_t phy;
};

FUNC_NORETURN void fail(const char *format, ...);

#define CHECK(condition)                                                                           \
	((condition) ? (void)0 : fail("%s:%d: %s is false", __FILE__, __LINE__, #condition))

/* The simulation's clock. */
uint32_t now_us(void);

/* Connects, encrypts and agrees on the MTU. Returns the time at which the link came up. */
uint32_t radio_connect(struct radio_settings settings);
/* Checks that the link is still as it was asked for, and ends it. */
void radio_disconnect(void);

/* The handle of a characteristic's value. */
uint16_t radio_discover(const struct bt_uuid *uuid);
size_t radio_read(uint16_t handle, void *value, size_t size);
/* In as many writes as the MTU needs. */
void radio_write(uint16_t handle, const void *data, size_t size, bool acknowledged);
/* Once for each connection, to a characteristic whose CCC follows its value. */
void radio_subscribe(uint16_t handle);
/* The next bytes that were notified. */
void radio_receive(void *data, size_t size);

#endif
