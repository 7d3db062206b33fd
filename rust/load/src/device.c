/* SPDX-License-Identifier: Apache-2.0 */

/* Two tools to put under load, and up to 800 more to fill a catalogue. */

#include <stdio.h>
#include <string.h>

#include <agentgatt/sim.h>

#define MAX_TEXT  800
#define MAX_TIMES 36
#define PENDING   16

/* In device.rs. */
const char *load_name(void);
size_t load_tools(void);
void load_record(uint32_t serial);

AGENTGATT_ARGS(repeat_args, (STRING, text, "What to say", .max = MAX_TEXT),
	       (UINT, times, "How often", .min = 1, .max = MAX_TIMES));

static agentgatt_status repeat(agentgatt_call *call, const struct repeat_args *args)
{
	static char reply[64 + MAX_TEXT * MAX_TIMES];
	size_t size = strlen(args->text);
	char *end = reply + snprintf(reply, 64, "%.60s:", load_name());

	for (uint32_t i = 0; i < args->times; i++, end += size) {
		memcpy(end, args->text, size + 1);
	}
	return agentgatt_text(call, reply);
}

AGENTGATT_TOOL_DEFINE(repeat, "text.repeat", "Give the device's name, and then a text many times",
		      AGENTGATT_READS, repeat_args);

static struct {
	agentgatt_request request;
	uint32_t serial;
} pulses[PENDING];
static size_t pulse_count;

AGENTGATT_ARGS(pulse_args, (UINT, serial, "Tells this call from all others"));

static agentgatt_status pulse(agentgatt_call *call, const struct pulse_args *args)
{
	load_record(args->serial);
	if (pulse_count == PENDING) {
		char text[16];

		snprintf(text, sizeof(text), "%u", (unsigned int)args->serial);
		return agentgatt_text(call, text);
	}
	pulses[pulse_count].request = agentgatt_call_request(call);
	pulses[pulse_count++].serial = args->serial;
	agentgatt_sim_ticker(true);
	return AGENTGATT_TOOL_PENDING;
}

AGENTGATT_TOOL_DEFINE(pulse, "motor.pulse", "Write a number down, and give it back a tick later",
		      AGENTGATT_ACTS, pulse_args, .async = true);

static void end_pulses(void)
{
	while (pulse_count > 0) {
		char text[16];

		pulse_count--;
		snprintf(text, sizeof(text), "%u", (unsigned int)pulses[pulse_count].serial);
		agentgatt_progress(pulses[pulse_count].request, 1, 1);
		agentgatt_notify(AGENTGATT_LEVEL_INFO, "motor", text);
		agentgatt_respond(pulses[pulse_count].request, text, false);
	}
	agentgatt_sim_ticker(false);
}

AGENTGATT_ARGS(lamp_args, (INT, level, "Brightness", .min = 0, .max = 100, .unit = "%"),
	       (INT, fade, "Fade time", .min = 0, .max = 10000, .unit = "ms", .optional = true));

/* clang-format off */
#define TEN(each, n) \
	each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) \
	each(n##5) each(n##6) each(n##7) each(n##8) each(n##9)
#define HUNDRED(each, n) \
	TEN(each, n##0) TEN(each, n##1) TEN(each, n##2) TEN(each, n##3) TEN(each, n##4) \
	TEN(each, n##5) TEN(each, n##6) TEN(each, n##7) TEN(each, n##8) TEN(each, n##9)
#define LAMPS(each) \
	HUNDRED(each, lamp0) HUNDRED(each, lamp1) HUNDRED(each, lamp2) HUNDRED(each, lamp3) \
	HUNDRED(each, lamp4) HUNDRED(each, lamp5) HUNDRED(each, lamp6) HUNDRED(each, lamp7)

#define LAMP(name) \
	static agentgatt_status name(agentgatt_call *call, const struct lamp_args *args) \
	{ \
		return agentgatt_text(call, args->level > 0 ? "on" : "off"); \
	} \
	AGENTGATT_TOOL_DEFINE(name, #name ".set", "Set the brightness of " #name, AGENTGATT_ACTS, \
			      lamp_args, .idempotent = true);
#define ELEMENT(name) AGENTGATT_DEF(name),

LAMPS(LAMP)

static const agentgatt_def *const defs[] = {ELEMENT(repeat) ELEMENT(pulse) LAMPS(ELEMENT)};
/* clang-format on */

static void configure(agentgatt_config *config)
{
	config->name = load_name();
	config->def_count = load_tools();
	config->limits.links = 4;
	config->limits.pending = PENDING;
	config->limits.reply_size = 32768;
}

const struct agentgatt_sim_firmware load_firmware = {
	.defs = defs,
	.configure = configure,
	.tick = end_pulses,
	.tick_ms = 50,
};
