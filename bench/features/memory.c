/* Each array is as large as what the feature of its name adds to one link, at the default limits.
 */

#include <agentgatt/agentgatt.h>

#define LINK(pending, event_size)                                                                  \
	AGENTGATT_MEMORY_SIZE(1, 0, 0, pending, AGENTGATT_DEFAULT_PENDING_REPLY_SIZE, event_size)
#define EXTRA(subscriptions)                                                                       \
	AGENTGATT_EXTRA_MEMORY_SIZE(1, AGENTGATT_DEFAULT_PENDING, subscriptions)

char pending[LINK(AGENTGATT_DEFAULT_PENDING, 0) - LINK(0, 0)];
char events[LINK(0, AGENTGATT_DEFAULT_EVENT_SIZE) - LINK(0, 0)];
char asking[EXTRA(0)];
char dynamic[EXTRA(0)];
char subscriptions[EXTRA(AGENTGATT_DEFAULT_SUBSCRIPTIONS)];
