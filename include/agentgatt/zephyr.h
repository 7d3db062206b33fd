/* SPDX-License-Identifier: Apache-2.0 */

/* What AgentGATT adds on Zephyr: starting and stopping, callbacks, and Bluetooth. */

#ifndef AGENTGATT_ZEPHYR_H
#define AGENTGATT_ZEPHYR_H

#include <agentgatt/agentgatt.h>
#include <zephyr/kernel.h>
#include <zephyr/sys/iterable_sections.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Begins to accept links. CONFIG_AGENTGATT_AUTOSTART does this at boot. Call it from a thread.
 *
 * @retval 0 Started.
 * @retval -EALREADY It was running.
 * @retval -EINVAL A definition was refused at boot, and the console said why.
 */
int agentgatt_start(void);

/**
 * Drops every link and refuses new ones. Centrals that were being served are disconnected, and
 * their pending calls are cancelled. It does not wait for either. Call it from a thread.
 *
 * @retval 0 Stopped.
 * @retval -EALREADY It was not running.
 */
int agentgatt_stop(void);

/** Callbacks, each of which may be NULL. They run on the handlers' thread, and must not block. */
struct agentgatt_cb {
	/** A link came up or went down. */
	void (*link_changed)(agentgatt_link link, bool up);
	/** Whether `link` may use a tool, resource or prompt. One refusal is enough. */
	bool (*authorize)(agentgatt_link link, const agentgatt_def *def);
};

/** Defines a set of callbacks. Any number of files may have one. */
#define AGENTGATT_CB_DEFINE(name) static const STRUCT_SECTION_ITERABLE(agentgatt_cb, name)

/** The service's UUID, for advertising data. Needs <zephyr/bluetooth/uuid.h>. */
#define AGENTGATT_BT_UUID_VAL AGENTGATT_BT_UUID_ENCODE(0)

/** The UUID that is `n` after the service's: 1 is Meta, 2 Request and 3 Response. */
#define AGENTGATT_BT_UUID_ENCODE(n)                                                                \
	BT_UUID_128_ENCODE(0xe2c56db5, 0xdffb, 0x48d2, 0xb060, (0xd0f5a71096e0ULL + (n)))

struct bt_conn;

/**
 * The connection behind a link. Call it from a thread.
 *
 * @return A new reference, to be released with bt_conn_unref(). NULL if the link has gone or is not
 * a Bluetooth one.
 */
struct bt_conn *agentgatt_bt_conn(agentgatt_link link);

/**
 * Allows one attempt to pair with this device's own passkey. Call it from a thread, on a sign that
 * the owner is there, such as a button. Needs CONFIG_AGENTGATT_BT_PAIRING_PROVISIONED.
 *
 * Each failed attempt tells the central some bits of the passkey, so twenty would give it away.
 * That is why an attempt, good or bad, uses the permission up. Nothing is counted across restarts:
 * if you must call this at boot, do so only while the device has no bond.
 *
 * @param passkey Six digits that differ from one device to the next.
 * @param duration How long the permission stands if nobody uses it.
 *
 * @retval 0 Allowed.
 * @retval -EINVAL The passkey is over 999999, as that of erased flash is.
 */
int agentgatt_bt_allow_pairing(uint32_t passkey, k_timeout_t duration);

#ifdef __cplusplus
}
#endif

#endif
