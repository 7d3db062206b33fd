/* SPDX-License-Identifier: Apache-2.0 */

/*
 * The baseline: a GATT service that moves the same bytes as ours under the same security, with no
 * JSON parser, no window and no limit but the stack's own buffers.
 */

#ifndef RAW_H
#define RAW_H

#include <zephyr/bluetooth/uuid.h>

#define RAW_UUID(n)                                                                                \
	BT_UUID_DECLARE_128(                                                                       \
		BT_UUID_128_ENCODE(0x7a1c0000 + (n), 0x52b4, 0x4e0d, 0x9c35, 0x0b6f41d8e2a7))

enum raw_characteristic {
	/* Written with CALL, which is answered with CALLED, or with one of the commands below. */
	RAW_REQUEST = 1,
	RAW_RESPONSE,
	/* Reads as the time, in microseconds, at which either service last stopped the device. */
	RAW_STOPPED_AT,
};

/* A call that comes behind its length is answered behind one. */
#define PREFIX sizeof(uint16_t)

/* One byte each, between calls. */
#define RAW_DUMP 'D'
#define RAW_STOP 'S'

/* Every id has three digits, so these have one length and their ids one place. */
#define HEAD    "{\"jsonrpc\":\"2.0\",\"id\":"
#define ID_AT   (sizeof(HEAD) - 1)
#define ID_SIZE 3
#define TOOL(name, arguments)                                                                      \
	HEAD "000,\"method\":\"tools/call\",\"params\":{\"name\":\"" name                          \
	     "\",\"arguments\":" arguments "}}"
#define TEXT_START HEAD "000,\"result\":{\"content\":[{\"type\":\"text\",\"text\":\""
#define TEXT_END   "\"}],\"isError\":false}}"
#define CALL       TOOL("set_brightness", "{\"level\":50,\"fade\":200}")
#define CALLED     TEXT_START "ok" TEXT_END

#define DUMP_SIZE 60000

static inline char dump_letter(size_t index)
{
	return 'a' + index % 26;
}

#endif
