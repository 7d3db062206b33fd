/* SPDX-License-Identifier: Apache-2.0 */

/* Pins as tools, and their edges as events. */

#ifndef AGENTGATT_ADAPTERS_GPIO_H_
#define AGENTGATT_ADAPTERS_GPIO_H_

#include <agentgatt/zephyr.h>
#include <zephyr/drivers/gpio.h>
#include <zephyr/init.h>

AGENTGATT_ARGS(agentgatt_level, (BOOL, active, "The logical level: true is on, lit or pressed"));

/* clang-format off */

/**
 * Offers the tool `id.set` for the pin in `node`'s `gpios`, which is made inactive at boot.
 * Options such as `.scope` and `.rate` may follow. With any, it also offers `id.off`, which no
 * rate holds up.
 */
#define AGENTGATT_GPIO_OUTPUT_DEFINE(id, node, description, effect, ...) \
	Z_AGENTGATT_PIN(id, node, z_agentgatt_gpio_start(&id##_gpio_spec, GPIO_OUTPUT_INACTIVE)); \
	static agentgatt_status id##_set_pin(agentgatt_call *call, \
					     const struct agentgatt_level *args) \
	{ \
		return z_agentgatt_gpio_set(call, &id##_gpio_spec, id##_gpio_error, args->active); \
	} \
	Z_AGENTGATT_QUIET \
	COND_CODE_1(IS_EMPTY(__VA_ARGS__), (), \
		    (Z_AGENTGATT_PIN_OFF(id, node, description, effect, __VA_ARGS__);)) \
	Z_AGENTGATT_LOUD \
	Z_AGENTGATT_TOOL(id##_set_pin, #id ".set", description, effect, agentgatt_level, \
			 .idempotent = true, .blocking = Z_AGENTGATT_PIN_WAITS(node), \
			 __VA_ARGS__)

/**
 * Offers the tool `id.read` for the pin in `node`'s `gpios`, which is made an input at boot.
 * Options such as `.scope` and `.rate` may follow.
 */
#define AGENTGATT_GPIO_INPUT_DEFINE(id, node, description, ...) \
	Z_AGENTGATT_INPUT(id, node, description, \
			  z_agentgatt_gpio_start(&id##_gpio_spec, GPIO_INPUT), __VA_ARGS__)

/** Like AGENTGATT_GPIO_INPUT_DEFINE, and the pin's edges become events with the topic `id`. */
#define AGENTGATT_GPIO_EDGES_DEFINE(id, node, description, ...) \
	static struct z_agentgatt_edges id##_gpio_edges; \
	Z_AGENTGATT_INPUT(id, node, description, \
			  z_agentgatt_gpio_watch(&id##_gpio_edges, &id##_gpio_spec, #id), \
			  __VA_ARGS__)

#define Z_AGENTGATT_PIN_OFF(id, node, description, effect, ...) \
	static agentgatt_status id##_clear_pin(agentgatt_call *call, const void *args) \
	{ \
		return z_agentgatt_gpio_set(call, &id##_gpio_spec, id##_gpio_error, false); \
	} \
	Z_AGENTGATT_TOOL(id##_clear_pin, #id ".off", "Make inactive, at any time: " description, \
			 effect, agentgatt_no_args, .idempotent = true, \
			 .blocking = Z_AGENTGATT_PIN_WAITS(node), __VA_ARGS__, .rate = NULL)

#define Z_AGENTGATT_INPUT(id, node, description, start, ...) \
	Z_AGENTGATT_PIN(id, node, start); \
	static agentgatt_status id##_read_pin(agentgatt_call *call, const void *args) \
	{ \
		return z_agentgatt_gpio_read(call, &id##_gpio_spec, id##_gpio_error); \
	} \
	Z_AGENTGATT_TOOL(id##_read_pin, #id ".read", description, AGENTGATT_READS, \
			 agentgatt_no_args, .result = &agentgatt_level, \
			 .blocking = Z_AGENTGATT_PIN_WAITS(node), __VA_ARGS__)

/* Only an expander's pin can wait. The others never queue behind a slow blocking call. */
#define Z_AGENTGATT_PIN_WAITS(node) DT_NODE_EXISTS(DT_BUS(DT_GPIO_CTLR(node, gpios)))

#define Z_AGENTGATT_PIN(id, node, start) \
	BUILD_ASSERT(IS_ENABLED(CONFIG_AGENTGATT_BLOCKING) || !Z_AGENTGATT_PIN_WAITS(node), \
		     #id " is behind a bus: set CONFIG_AGENTGATT_BLOCKING=y"); \
	static const struct gpio_dt_spec id##_gpio_spec = GPIO_DT_SPEC_GET(node, gpios); \
	static int id##_gpio_error = -EAGAIN; \
	static int id##_gpio_start(void) \
	{ \
		id##_gpio_error = start; \
		return id##_gpio_error; \
	} \
	SYS_INIT(id##_gpio_start, APPLICATION, 0)
/* clang-format on */

struct z_agentgatt_edges {
	struct gpio_callback callback;
	struct k_work_delayable report;
	const struct gpio_dt_spec *pin;
	const char *topic;
	int level; /* as last reported */
};

int z_agentgatt_gpio_start(const struct gpio_dt_spec *pin, gpio_flags_t flags);
int z_agentgatt_gpio_watch(struct z_agentgatt_edges *edges, const struct gpio_dt_spec *pin,
			   const char *topic);
/* `err` is how the pin's start went. */
agentgatt_status z_agentgatt_gpio_set(agentgatt_call *call, const struct gpio_dt_spec *pin, int err,
				      bool active);
agentgatt_status z_agentgatt_gpio_read(agentgatt_call *call, const struct gpio_dt_spec *pin,
				       int err);

#endif /* AGENTGATT_ADAPTERS_GPIO_H_ */
