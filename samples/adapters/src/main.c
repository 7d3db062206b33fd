/* SPDX-License-Identifier: Apache-2.0 */

/* A thermostat that knows nothing of agents. */

#include <zephyr/drivers/emul_sensor.h>
#include <zephyr/settings/settings.h>
#include <zephyr/shell/shell.h>

static uint8_t target = 20;

static int heat_get(const char *key, char *value, int room)
{
	*value = target;
	return sizeof(target);
}

static int heat_set(const char *key, size_t size, settings_read_cb read, void *source)
{
	return read(source, &target, sizeof(target)) == size ? 0 : -EINVAL;
}

SETTINGS_STATIC_HANDLER_DEFINE(heat, "heat/target", heat_get, heat_set, NULL, NULL);

static int status(const struct shell *sh, size_t argc, char **argv)
{
	shell_print(sh, "Heating to %u degrees", target);
	return 0;
}

SHELL_CMD_REGISTER(status, NULL, "Show what the thermostat is doing", status);

int main(void)
{
	const struct sensor_chan_spec ambient = {SENSOR_CHAN_AMBIENT_TEMP};
	const int8_t shift = 8;
	const q31_t celsius = 21.5 * BIT(31 - shift);

	emul_sensor_backend_set_channel(EMUL_DT_GET(DT_NODELABEL(thermometer)), ambient, &celsius,
					shift);
	settings_subsys_init();
	return settings_load();
}
