/* SPDX-License-Identifier: Apache-2.0 */

/* The work queue on which tools marked .blocking run. */

#ifndef AGENTGATT_BLOCKING_H
#define AGENTGATT_BLOCKING_H

#include <agentgatt/agentgatt.h>

/* For agentgatt_config. */
int32_t agentgatt_blocking_defer(agentgatt_request request, const agentgatt_def *def,
				 const uint8_t *args, size_t size);

#endif
