/* SPDX-License-Identifier: Apache-2.0 */

#ifndef DEMO_SENSOR_H_
#define DEMO_SENSOR_H_

/* Tells the simulated thermometer how bright the lamp beside it is, in percent. */
void sensor_feel_lamp(int level);

#endif /* DEMO_SENSOR_H_ */
