/* SPDX-License-Identifier: Apache-2.0 */

#include "fail.h"

#include <string.h>

#ifdef CONFIG_AGENTGATT_PENDING
#define ROOM MIN(CONFIG_AGENTGATT_REPLY_SIZE, CONFIG_AGENTGATT_PENDING_REPLY_SIZE)
#else
#define ROOM CONFIG_AGENTGATT_REPLY_SIZE
#endif

agentgatt_status agentgatt_adapter_fail(agentgatt_call *call, const char *format, ...)
{
	char text[MIN(ROOM, 256)];
	va_list values;

	va_start(values, format);
	if (vsnprintk(text, sizeof(text), format, values) >= sizeof(text)) {
		strcpy(&text[sizeof(text) - sizeof("...")], "...");
	}
	va_end(values);
	return agentgatt_fail(call, text);
}
