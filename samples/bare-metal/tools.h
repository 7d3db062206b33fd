#ifndef TOOLS_H_
#define TOOLS_H_

#include <agentgatt/agentgatt.h>

AGENTGATT_DECLARE(pump_run);
AGENTGATT_DECLARE(pump_state);

#endif
