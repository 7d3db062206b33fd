/* SPDX-License-Identifier: Apache-2.0 */

/* Each of these makes a connection of its own, and gives one figure. */

#ifndef MEASURE_H
#define MEASURE_H

#include "client.h"
#include "radio.h"

typedef double measure(struct radio_settings settings, enum service service);

/* The slowest call, in ms, when each is sent on the reply to the last. */
measure one_at_a_time;
measure one_at_a_time_acknowledged;
/* Calls a second. */
measure in_flight;
/* Thousands of bytes of text a second, requests and waits included. */
measure bulk;
/* The longest time, in ms, from sending a cancellation until the device has acted on it. */
measure cancel_among_calls;
measure cancel_in_bulk;
/* From the link coming up, in ms. */
measure first_result_cold;
measure first_result_warm;

#endif
