/* SPDX-License-Identifier: Apache-2.0 */

/* What both services act on. */

#ifndef DEVICE_H
#define DEVICE_H

#include <stdint.h>

#include "raw.h"

extern char dump_text[DUMP_SIZE];
/* By the simulation's clock, which both devices share. */
extern uint32_t stopped_at_us;

void stop(void);

#endif
