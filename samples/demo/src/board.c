/* SPDX-License-Identifier: Apache-2.0 */

/* What the demo device asks of its platform, on Zephyr. */

#include "device/board.h"

#include <agentgatt/zephyr.h>
#include <zephyr/sys/reboot.h>

static void tick(struct k_timer *timer)
{
	motor_tick();
}

static K_TIMER_DEFINE(ticker, tick, NULL);

void board_ticker(bool on)
{
	if (on) {
		k_timer_start(&ticker, K_MSEC(MOTOR_TICK_MS), K_MSEC(MOTOR_TICK_MS));
	} else {
		k_timer_stop(&ticker);
	}
}

static void restart(struct k_work *work)
{
	/* On native_sim a reboot would end the program. */
	if (IS_ENABLED(CONFIG_ARCH_POSIX)) {
		agentgatt_start();
	} else {
		sys_reboot(SYS_REBOOT_COLD);
	}
}

static K_WORK_DELAYABLE_DEFINE(restarting, restart);

/* Disconnecting first spares the centrals their supervision timeout. */
void board_reboot(void)
{
	agentgatt_stop();
	k_work_schedule(&restarting, K_MSEC(500));
}

uint32_t board_uptime_ms(void)
{
	return k_uptime_get_32();
}

uint32_t board_lock(void)
{
	return irq_lock();
}

void board_unlock(uint32_t key)
{
	irq_unlock(key);
}

const char *board_name(void)
{
	return CONFIG_BOARD_TARGET;
}
