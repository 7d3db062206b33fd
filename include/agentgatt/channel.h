/* SPDX-License-Identifier: Apache-2.0 */

/*
 * The application's own channel: whole JSON messages in and out, over whatever it has. It needs
 * CONFIG_AGENTGATT_OWN_CHANNEL. Call these from threads, and never from a handler.
 */

#ifndef AGENTGATT_OWN_CHANNEL_H
#define AGENTGATT_OWN_CHANNEL_H

#include <agentgatt/zephyr.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Opens the channel for a client that the application vouches for. If it was open, it is closed
 * first.
 *
 * @retval 0 Open.
 * @retval -ESHUTDOWN The service is stopped.
 */
int agentgatt_own_open(void);

/** Closes the channel. Its waiting requests never run, and its pending calls are cancelled. */
void agentgatt_own_close(void);

/** The channel's link, as callbacks are given it, or 0 while it is closed. */
agentgatt_link agentgatt_own_link(void);

/**
 * Copies one message from the client, without waiting. After an error, nothing of it runs.
 *
 * @retval 0 Taken.
 * @retval -EAGAIN Earlier requests fill CONFIG_AGENTGATT_WINDOW. It may be offered again.
 * @retval -EMSGSIZE It is longer than CONFIG_AGENTGATT_MAX_MESSAGE.
 * @retval -ENOTCONN The channel is closed.
 */
int agentgatt_own_put(const void *message, size_t size);

/**
 * Waits for one message for the client, and stores it as a string. One thread at a time may call
 * this. A message counts as sent at the next call, so call it again once that is so.
 *
 * A reply that does not fit is replaced by the error -32002, with the same id.
 *
 * @param timeout How long to wait for a message to begin.
 *
 * @return The message's length.
 * @retval -EAGAIN None came in time.
 * @retval -EMSGSIZE One was dropped: it did not fit, and no error could take its place.
 * @retval -ENOTCONN The channel is closed, or was closed during the wait.
 */
int agentgatt_own_get(char *message, size_t size, k_timeout_t timeout);

#ifdef __cplusplus
}
#endif

#endif
