/* SPDX-License-Identifier: Apache-2.0 */

#include "client.h"

#include <agentgatt/adapters.h>
#include <zephyr/settings/settings.h>

static uint8_t level = 40, applied;

static int fan_get(const char *key, char *value, int room)
{
	*value = level;
	return sizeof(level);
}

static int fan_set(const char *key, size_t size, settings_read_cb read, void *source)
{
	uint8_t wanted;

	if (read(source, &wanted, sizeof(wanted)) != size || wanted == 13) {
		return -EINVAL;
	}
	level = wanted;
	return 0;
}

static int fan_commit(void)
{
	applied = level;
	return 0;
}

SETTINGS_STATIC_HANDLER_DEFINE(fan, "fan", fan_get, fan_set, fan_commit, NULL);

AGENTGATT_SETTING_DEFINE(level, "fan/level", "Speed", uint8_t, UINT, .max = 100, .unit = "%");
AGENTGATT_SETTING_DEFINE(trim, "app/trim", "Has no range", int8_t, INT);
AGENTGATT_SETTING_DEFINE(span, "app/span", "Has half a range", uint16_t, UINT, .min = 5);
AGENTGATT_SETTING_DEFINE(loose, "app/loose", "Has too wide a range", uint8_t, UINT, .max = 300);
AGENTGATT_SETTING_DEFINE(gain, "app/gain", "A float", float, NUMBER, .min = 0, .max = 2);
AGENTGATT_SETTING_DEFINE(mode, "btn/mode", "Not Bluetooth's", uint8_t, ENUM, .choices = "tap|hold");
AGENTGATT_SETTING_STRING_DEFINE(room, "app/room", "Where it is", 8);

/* This line does not build. Here the assertion's verdict is kept, to try what lies behind it. */
#pragma push_macro("BUILD_ASSERT")
#undef BUILD_ASSERT
#define BUILD_ASSERT(holds, why) static const bool bond_builds = holds
AGENTGATT_SETTING_STRING_DEFINE(bond, "bt/keys/c0ffee", "A bond", 16);
#pragma pop_macro("BUILD_ASSERT")

BUILD_ASSERT(Z_AGENTGATT_IS_SECRET("bt") && Z_AGENTGATT_IS_SECRET("bt/irk") &&
	     Z_AGENTGATT_IS_SECRET("bt=") && Z_AGENTGATT_IS_SECRET("its/2/20000"));

static void set(const char *tool, const char *arguments, const char *expected)
{
	client_call(first, 1, tool, arguments);
	client_expect(first, "%s", expected);
}

static void get(const char *tool, const char *expected)
{
	set(tool, "{}", expected);
}

static void *start(void)
{
	zassert_ok(settings_subsys_init());
	return NULL;
}

ZTEST_SUITE(settings, NULL, start, NULL, NULL, NULL);

ZTEST(settings, test_a_value_is_applied_and_saved_unless_its_range_or_its_handler_refuses)
{
	uint8_t saved;

	get("level.get", "{'value':40}");
	set("level.set", "{'value':70}", "Saved");
	set("level.set", "{'value':101}", "from 0 to 100");
	set("level.set", "{'value':13}", "fan/level was refused");
	get("level.get", "{'value':70}");
	zassert_equal(applied, 70);
	zassert_equal(settings_load_one("fan/level", &saved, sizeof(saved)), sizeof(saved));
	zassert_equal(saved, 70);
}

ZTEST(settings, test_no_value_is_narrowed_or_misread)
{
	get("trim.get", "not been saved");
	set("trim.set", "{'value':-128}", "Saved");
	set("trim.set", "{'value':128}", "from -128 to 127");
	set("span.set", "{'value':65536}", "from 5 to 65535");
	set("loose.set", "{'value':256}", "does not fit");
	get("trim.get", "{'value':-128}");
	zassert_ok(settings_save_one("app/trim", "wide", 4));
	get("trim.get", "has 4 bytes");
}

ZTEST(settings, test_numbers_choices_and_strings_come_back_as_they_were_set)
{
	set("gain.set", "{'value':0.1}", "Saved");
	get("gain.get", "{'value':0.1}");
	set("mode.set", "{'value':'hold'}", "Saved");
	get("mode.get", "{'value':'hold'}");
	set("room.set", "{'value':'basement'}", "Saved");
	set("room.set", "{'value':'basement2'}", "'isError':true");
	get("room.get", "{'value':'basement'}");
	set("room.set", "{'value':''}", "Saved");
	get("room.get", "{'value':''}");
}

ZTEST(settings, test_a_client_cannot_name_a_key)
{
	set("room.get", "{'key':'app/other'}", "'isError':true");
	get("other.get", "'error'");
}

ZTEST(settings, test_bluetooth_keys_can_never_be_listed)
{
	char key[8];

	zassert_false(bond_builds);
	zassert_ok(settings_save_one("bt/keys/c0ffee", "secret", 7));
	get("bond.get", "cannot be read: error -13");
	set("bond.set", "{'value':'mine'}", "was refused: error -13");
	zassert_equal(settings_load_one("bt/keys/c0ffee", key, sizeof(key)), 7);
	zassert_str_equal(key, "secret");
}
