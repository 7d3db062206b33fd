/* SPDX-License-Identifier: Apache-2.0 */

/* Sensors as tools. */

#ifndef AGENTGATT_ADAPTERS_SENSOR_H_
#define AGENTGATT_ADAPTERS_SENSOR_H_

#include <agentgatt/zephyr.h>
#include <zephyr/drivers/sensor.h>

/* clang-format off */

/** Offers the tool `id.read`, which samples the sensor at `node` and gives the listed channels. */
#define AGENTGATT_SENSOR_DEFINE(id, node, description, ...) \
	AGENTGATT_SENSOR_GUARDED_DEFINE(id, node, description, (), __VA_ARGS__)

/** The same with `guards`, which are options such as `.scope` and `.rate`, in parentheses. */
#define AGENTGATT_SENSOR_GUARDED_DEFINE(id, node, description, guards, ...) \
	AGENTGATT_RESULT(agentgatt_reading_##id, \
			 FOR_EACH(Z_AGENTGATT_SENSOR_FIELD, (,), __VA_ARGS__)); \
	static agentgatt_status id##_read_sensor(agentgatt_call *call, const void *args) \
	{ \
		const struct device *sensor = DEVICE_DT_GET(node); \
		struct agentgatt_reading_##id reading = {0}; \
		\
		if (z_agentgatt_sensor_fetch(call, sensor) && \
		    FOR_EACH(Z_AGENTGATT_SENSOR_GET, (&&), __VA_ARGS__)) { \
			return agentgatt_result(call, agentgatt_reading_##id, &reading); \
		} \
		return 0; \
	} \
	Z_AGENTGATT_TOOL(id##_read_sensor, #id ".read", description, AGENTGATT_READS, \
			 agentgatt_no_args, .result = &agentgatt_reading_##id, \
			 .blocking = true, Z_AGENTGATT_OPEN guards)

/*
 * Each channel's field, description and unit. An application may define more. The unit is in the
 * field's name too, since many clients show the model no schema for results.
 */
#define AGENTGATT_SENSOR_CHAN_ACCEL_X      accel_x_m_s2, "Acceleration along X", "m/s^2"
#define AGENTGATT_SENSOR_CHAN_ACCEL_Y      accel_y_m_s2, "Acceleration along Y", "m/s^2"
#define AGENTGATT_SENSOR_CHAN_ACCEL_Z      accel_z_m_s2, "Acceleration along Z", "m/s^2"
#define AGENTGATT_SENSOR_CHAN_GYRO_X       gyro_x_rad_s, "Angular velocity about X", "rad/s"
#define AGENTGATT_SENSOR_CHAN_GYRO_Y       gyro_y_rad_s, "Angular velocity about Y", "rad/s"
#define AGENTGATT_SENSOR_CHAN_GYRO_Z       gyro_z_rad_s, "Angular velocity about Z", "rad/s"
#define AGENTGATT_SENSOR_CHAN_MAGN_X       magn_x_gauss, "Magnetic field along X", "G"
#define AGENTGATT_SENSOR_CHAN_MAGN_Y       magn_y_gauss, "Magnetic field along Y", "G"
#define AGENTGATT_SENSOR_CHAN_MAGN_Z       magn_z_gauss, "Magnetic field along Z", "G"
#define AGENTGATT_SENSOR_CHAN_DIE_TEMP     die_celsius, "Temperature of the die", "°C"
#define AGENTGATT_SENSOR_CHAN_AMBIENT_TEMP ambient_celsius, "Ambient temperature", "°C"
#define AGENTGATT_SENSOR_CHAN_PRESS        pressure_kpa, "Pressure", "kPa"
#define AGENTGATT_SENSOR_CHAN_HUMIDITY     humidity_percent, "Relative humidity", "%"
#define AGENTGATT_SENSOR_CHAN_LIGHT        light_lux, "Illuminance", "lx"
#define AGENTGATT_SENSOR_CHAN_ALTITUDE     altitude_m, "Altitude", "m"
#define AGENTGATT_SENSOR_CHAN_DISTANCE     distance_m, "Distance", "m"
#define AGENTGATT_SENSOR_CHAN_PM_2_5       pm2_5_ug_m3, "Particles up to 2.5 µm", "µg/m^3"
#define AGENTGATT_SENSOR_CHAN_PM_10        pm10_ug_m3, "Particles up to 10 µm", "µg/m^3"
#define AGENTGATT_SENSOR_CHAN_CO2          co2_ppm, "Carbon dioxide", "ppm"
#define AGENTGATT_SENSOR_CHAN_VOC          voc_ppb, "Volatile organic compounds", "ppb"
#define AGENTGATT_SENSOR_CHAN_VOLTAGE      volts, "Voltage", "V"
#define AGENTGATT_SENSOR_CHAN_CURRENT      amperes, "Current", "A"
#define AGENTGATT_SENSOR_CHAN_POWER        watts, "Power", "W"
#define AGENTGATT_SENSOR_CHAN_RESISTANCE   ohms, "Resistance", "ohm"
#define AGENTGATT_SENSOR_CHAN_ROTATION     rotation_degrees, "Angle", "°"
#define AGENTGATT_SENSOR_CHAN_RPM          rpm, "Speed of rotation", "rpm"

#define Z_AGENTGATT_SENSOR_FIELD(channel)   Z_AGENTGATT_SENSOR_FIELD_(AGENTGATT_##channel)
#define Z_AGENTGATT_SENSOR_FIELD_(...)      Z_AGENTGATT_SENSOR_FIELD__(__VA_ARGS__)
#define Z_AGENTGATT_SENSOR_FIELD__(name, description, unit_) \
	(NUMBER, name, description, .unit = unit_)
#define Z_AGENTGATT_SENSOR_GET(channel) \
	z_agentgatt_sensor_get(call, sensor, channel, \
			       &reading.Z_AGENTGATT_SENSOR_NAME(AGENTGATT_##channel))
#define Z_AGENTGATT_SENSOR_NAME(...)        GET_ARG_N(1, __VA_ARGS__)
/* clang-format on */

/* These return false once they have failed the call. */
bool z_agentgatt_sensor_fetch(agentgatt_call *call, const struct device *sensor);
bool z_agentgatt_sensor_get(agentgatt_call *call, const struct device *sensor, int channel,
			    float *value);

#endif /* AGENTGATT_ADAPTERS_SENSOR_H_ */
