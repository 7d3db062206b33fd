/* SPDX-License-Identifier: Apache-2.0 */

/* The same requests to either service. Every reply is compared with the one that is due. */

#ifndef CLIENT_H
#define CLIENT_H

#include <stdbool.h>
#include <stdint.h>

/* As many calls as the bridge would fit into the default window. */
#define IN_FLIGHT 8

enum service {
	RAW,
	/* The raw service, with no length before a call or its reply. */
	BARE,
	OURS,
};

/* Finds the handles of both services, which a bonded host then remembers. */
void client_discover(void);
/* Subscribes. With ours it does all that the bridge does before a first call. */
void client_open(enum service service, bool knows_catalog);

/* Each reply must be awaited in the order of the requests. */
void client_call(bool acknowledged);
void client_await_call(void);
void client_dump(void);
void client_await_dump(void);

/* Starts something that runs until it is stopped. Its answer may come between any two replies. */
void client_spin(void);
void client_stop(void);
/* Returns the time at which the device stopped. */
uint32_t client_await_stop(void);

#endif
