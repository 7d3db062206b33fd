/* SPDX-License-Identifier: Apache-2.0 */

/* Offers what a Zephyr application already has, one line for each thing: see docs/adapters.md. */

#ifndef AGENTGATT_ADAPTERS_H_
#define AGENTGATT_ADAPTERS_H_

#include <zephyr/toolchain.h>

#define Z_AGENTGATT_NEEDS(adapter) BUILD_ASSERT(0, "set CONFIG_AGENTGATT_ADAPTER_" #adapter "=y")

#ifdef CONFIG_AGENTGATT_ADAPTER_GPIO
#include <agentgatt/adapters/gpio.h>
#else
#define AGENTGATT_GPIO_OUTPUT_DEFINE(...) Z_AGENTGATT_NEEDS(GPIO)
#define AGENTGATT_GPIO_INPUT_DEFINE(...)  Z_AGENTGATT_NEEDS(GPIO)
#define AGENTGATT_GPIO_EDGES_DEFINE(...)  Z_AGENTGATT_NEEDS(GPIO)
#endif
#ifdef CONFIG_AGENTGATT_ADAPTER_LOG
#include <agentgatt/adapters/log.h>
#else
#define AGENTGATT_LOG_DEFINE(...) Z_AGENTGATT_NEEDS(LOG)
#endif
#ifdef CONFIG_AGENTGATT_ADAPTER_SENSOR
#include <agentgatt/adapters/sensor.h>
#else
#define AGENTGATT_SENSOR_DEFINE(...)         Z_AGENTGATT_NEEDS(SENSOR)
#define AGENTGATT_SENSOR_GUARDED_DEFINE(...) Z_AGENTGATT_NEEDS(SENSOR)
#endif
#ifdef CONFIG_AGENTGATT_ADAPTER_SETTINGS
#include <agentgatt/adapters/settings.h>
#else
#define AGENTGATT_SETTING_DEFINE(...)                Z_AGENTGATT_NEEDS(SETTINGS)
#define AGENTGATT_SETTING_STRING_DEFINE(...)         Z_AGENTGATT_NEEDS(SETTINGS)
#define AGENTGATT_SETTING_GUARDED_DEFINE(...)        Z_AGENTGATT_NEEDS(SETTINGS)
#define AGENTGATT_SETTING_STRING_GUARDED_DEFINE(...) Z_AGENTGATT_NEEDS(SETTINGS)
#endif
#ifdef CONFIG_AGENTGATT_ADAPTER_SHELL
#include <agentgatt/adapters/shell.h>
#else
#define AGENTGATT_SHELL_DEFINE(...)      Z_AGENTGATT_NEEDS(SHELL)
#define AGENTGATT_SHELL_ARGS_DEFINE(...) Z_AGENTGATT_NEEDS(SHELL)
#endif
#ifdef CONFIG_AGENTGATT_ADAPTER_ZBUS
#include <agentgatt/adapters/zbus.h>
#else
#define AGENTGATT_ZBUS_DEFINE(...)         Z_AGENTGATT_NEEDS(ZBUS)
#define AGENTGATT_ZBUS_GUARDED_DEFINE(...) Z_AGENTGATT_NEEDS(ZBUS)
#endif

#endif /* AGENTGATT_ADAPTERS_H_ */
