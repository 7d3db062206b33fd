/* SPDX-License-Identifier: Apache-2.0 */

/* What the demo's tools need from the platform: Zephyr, or the simulator. */

#ifndef DEMO_BOARD_H_
#define DEMO_BOARD_H_

#include <stdbool.h>
#include <stdint.h>

#define MOTOR_TICK_MS 20

const char *board_name(void);
uint32_t board_uptime_ms(void);

/* Keeps out motor_tick(). */
uint32_t board_lock(void);
void board_unlock(uint32_t key);

/* While on, has motor_tick() called every MOTOR_TICK_MS. It is switched under the lock. */
void board_ticker(bool on);

/* Restarts the device, or at least drops every link. */
void board_reboot(void);

/* Given by the demo. It may be called from any thread or interrupt. */
void motor_tick(void);

#endif /* DEMO_BOARD_H_ */
