/* SPDX-License-Identifier: Apache-2.0 */

#include "fail.h"

#include <agentgatt/adapters/gpio.h>

int z_agentgatt_gpio_start(const struct gpio_dt_spec *pin, gpio_flags_t flags)
{
	return gpio_is_ready_dt(pin) ? gpio_pin_configure_dt(pin, flags) : -ENODEV;
}

static agentgatt_status fail(agentgatt_call *call, const struct gpio_dt_spec *pin, int err)
{
	return agentgatt_adapter_fail(call, "Pin %u of %s cannot be used: error %d", pin->pin,
				      pin->port->name, err);
}

agentgatt_status z_agentgatt_gpio_set(agentgatt_call *call, const struct gpio_dt_spec *pin, int err,
				      bool active)
{
	if (err == 0) {
		err = gpio_pin_set_dt(pin, active);
	}
	return err < 0 ? fail(call, pin, err)
		       : agentgatt_text(call, active ? "active" : "inactive");
}

agentgatt_status z_agentgatt_gpio_read(agentgatt_call *call, const struct gpio_dt_spec *pin,
				       int err)
{
	int level = err < 0 ? err : gpio_pin_get_dt(pin);
	struct agentgatt_level result = {.active = level > 0};

	return level < 0 ? fail(call, pin, level)
			 : agentgatt_result(call, agentgatt_level, &result);
}

static void report(struct k_work *work)
{
	struct z_agentgatt_edges *edges =
		CONTAINER_OF(k_work_delayable_from_work(work), struct z_agentgatt_edges, report);
	int level = gpio_pin_get_dt(edges->pin);
	const char *text = level == edges->level ? "pulse" : level > 0 ? "active" : "inactive";

	if (level < 0) {
		agentgatt_notify(AGENTGATT_LEVEL_ERROR, edges->topic, "unreadable");
		return;
	}
	edges->level = level;
	agentgatt_notify(AGENTGATT_LEVEL_INFO, edges->topic, text);
}

/* Edges that come while a report is due join it, which hides bounce and bounds the rate. */
static void on_edge(const struct device *port, struct gpio_callback *callback, uint32_t pins)
{
	k_work_schedule(&CONTAINER_OF(callback, struct z_agentgatt_edges, callback)->report,
			K_MSEC(CONFIG_AGENTGATT_ADAPTER_GPIO_SETTLE_MS));
}

int z_agentgatt_gpio_watch(struct z_agentgatt_edges *edges, const struct gpio_dt_spec *pin,
			   const char *topic)
{
	int err = z_agentgatt_gpio_start(pin, GPIO_INPUT);

	if (err < 0) {
		return err;
	}
	edges->pin = pin;
	edges->topic = topic;
	edges->level = gpio_pin_get_dt(pin);
	k_work_init_delayable(&edges->report, report);
	gpio_init_callback(&edges->callback, on_edge, BIT(pin->pin));
	err = gpio_add_callback_dt(pin, &edges->callback);
	return err < 0 ? err : gpio_pin_interrupt_configure_dt(pin, GPIO_INT_EDGE_BOTH);
}
