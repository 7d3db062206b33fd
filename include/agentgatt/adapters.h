/* SPDX-License-Identifier: Apache-2.0 */

/* Offers what a Zephyr application already has, one line for each thing: see docs/adapters.md. */

#ifndef AGENTGATT_ADAPTERS_H_
#define AGENTGATT_ADAPTERS_H_

#ifdef CONFIG_AGENTGATT_ADAPTER_GPIO
#include <agentgatt/adapters/gpio.h>
#endif
#ifdef CONFIG_AGENTGATT_ADAPTER_LOG
#include <agentgatt/adapters/log.h>
#endif
#ifdef CONFIG_AGENTGATT_ADAPTER_SENSOR
#include <agentgatt/adapters/sensor.h>
#endif
#ifdef CONFIG_AGENTGATT_ADAPTER_SETTINGS
#include <agentgatt/adapters/settings.h>
#endif
#ifdef CONFIG_AGENTGATT_ADAPTER_SHELL
#include <agentgatt/adapters/shell.h>
#endif
#ifdef CONFIG_AGENTGATT_ADAPTER_ZBUS
#include <agentgatt/adapters/zbus.h>
#endif

#endif /* AGENTGATT_ADAPTERS_H_ */
