/* SPDX-License-Identifier: Apache-2.0 */

#include "client.h"
#include "radio.h"
#include "raw.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zephyr/sys/byteorder.h>

#define UUID(n)                                                                                    \
	BT_UUID_DECLARE_128(                                                                       \
		BT_UUID_128_ENCODE(0xE2C56DB5, 0xDFFB, 0x48D2, 0xB060, 0xD0F5A71096E0 + (n)))
/* What the bridge keeps of the window for a cancellation and a ping. */
#define RESERVE 254
#define TOOLS   10

#define INITIALIZE                                                                                 \
	HEAD "000,\"method\":\"initialize\",\"params\":{\"protocolVersion\":\"2025-11-25\","       \
	     "\"capabilities\":{\"elicitation\":{},\"sampling\":{},\"roots\":{}},"                 \
	     "\"clientInfo\":{\"name\":\"agentgatt\",\"version\":\"0.1.0\"}}}"
#define INITIALIZED  "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}"
#define LIST(method) HEAD "000,\"method\":\"" method "\",\"params\":{}}"
#define LIST_TOOLS                                                                                 \
	HEAD "000,\"method\":\"tools/list\",\"params\":{\"_meta\":{"                               \
	     "\"io.modelcontextprotocol/protocolVersion\":\"2026-07-28\","                         \
	     "\"io.modelcontextprotocol/clientCapabilities\":{}}}}"
#define RESULT HEAD "000,\"result\":{"
/* Its id is outside the others' range. */
#define SPIN   HEAD "1,\"method\":\"tools/call\",\"params\":{\"name\":\"spin\"}}"
#define CANCEL                                                                                     \
	"{\"jsonrpc\":\"2.0\",\"method\":\"notifications/"                                         \
	"cancelled\",\"params\":{\"requestId\":1}}"
#define CANCELLED HEAD "1,\"error\":{\"code\":-32800,"

static struct {
	uint16_t request;
	uint16_t response;
} handles[OURS + 1];
static uint16_t meta_handle;
static uint16_t stopped_at_handle;

static enum service service;
static unsigned int asked;
static unsigned int answered;
static bool cancelling;
static char reply[UINT16_MAX + 1];

/* A copy of `text` with the id of request `number`, valid until the next. */
static const char *with_id(const char *text, unsigned int number)
{
	static char copy[256];
	char id[ID_SIZE + 1];

	CHECK(strlen(text) < sizeof(copy));
	snprintf(id, sizeof(id), "%u", 100 + number % 900);
	strcpy(copy, text);
	memcpy(copy + ID_AT, id, ID_SIZE);
	return copy;
}

static bool starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

static void send(const char *message, bool acknowledged)
{
	uint8_t frame[PREFIX + 256];
	size_t size = strlen(message);
	size_t start = service == BARE || size == 1 ? PREFIX : 0;

	sys_put_le16(size, frame);
	memcpy(frame + PREFIX, message, size);
	radio_write(handles[service].request, frame + start, PREFIX + size - start, acknowledged);
}

/*
 * Into `reply`: a frame, or with `bare_size` so many bytes. Gives false if that was the answer to
 * the cancelled call.
 */
static bool receive(size_t bare_size)
{
	uint8_t prefix[PREFIX];
	size_t size = bare_size;

	if (size == 0) {
		radio_receive(prefix, PREFIX);
		size = sys_get_le16(prefix);
	}
	radio_receive(reply, size);
	reply[size] = '\0';
	if (cancelling && starts_with(reply, CANCELLED)) {
		cancelling = false;
		return false;
	}
	return true;
}

/* Waits for the next reply, which begins with `start`. Returns the rest of it. */
static const char *await(const char *start, size_t bare_size)
{
	while (!receive(bare_size)) {
	}
	start = *start != '\0' ? with_id(start, answered++) : start;
	if (!starts_with(reply, start)) {
		fail("Expected %s, and got %.200s", start, reply);
	}
	return reply + strlen(start);
}

void client_discover(void)
{
	handles[RAW].request = radio_discover(RAW_UUID(RAW_REQUEST));
	handles[RAW].response = radio_discover(RAW_UUID(RAW_RESPONSE));
	handles[BARE] = handles[RAW];
	stopped_at_handle = radio_discover(RAW_UUID(RAW_STOPPED_AT));
	meta_handle = radio_discover(UUID(1));
	handles[OURS].request = radio_discover(UUID(2));
	handles[OURS].response = radio_discover(UUID(3));
}

static void read_meta(void)
{
	char meta[256] = "";

	radio_read(meta_handle, meta, sizeof(meta) - 1);

	const char *window = strstr(meta, "\"window\":");

	CHECK(window != NULL && strstr(meta, "\"catalog\":") != NULL);
	CHECK(atoi(strchr(window, ':') + 1) >= IN_FLIGHT * (PREFIX + strlen(CALL)) + RESERVE);
}

static void list(void)
{
	static const struct {
		const char *request;
		const char *reply;
	} empty[] = {
		{LIST("resources/list"), RESULT "\"resources\":[]}}"},
		{LIST("resources/templates/list"), RESULT "\"resourceTemplates\":[]}}"},
		{LIST("prompts/list"), RESULT "\"prompts\":[]}}"},
	};
	size_t tools = 0;

	send(with_id(LIST_TOOLS, asked++), false);
	for (const char *at = await(RESULT, 0); (at = strstr(at, "\"inputSchema\"")); at++) {
		tools++;
	}
	CHECK(tools == TOOLS);
	ARRAY_FOR_EACH_PTR(empty, list) {
		send(with_id(list->request, asked++), false);
		await(list->reply, 0);
	}
}

void client_open(enum service which, bool knows_catalog)
{
	service = which;
	if (service != OURS) {
		radio_subscribe(handles[RAW].response);
		return;
	}
	read_meta();
	radio_subscribe(handles[OURS].response);
	send(with_id(INITIALIZE, asked++), false);
	CHECK(strstr(await(RESULT, 0), "\"protocolVersion\":\"2025-11-25\"") != NULL);
	send(INITIALIZED, false);
	if (!knows_catalog) {
		list();
	}
}

void client_call(bool acknowledged)
{
	send(with_id(CALL, asked++), acknowledged);
}

void client_await_call(void)
{
	CHECK(*await(CALLED, service == BARE ? strlen(CALLED) : 0) == '\0');
}

void client_dump(void)
{
	send(service == OURS ? with_id(TOOL("dump", "{}"), asked++) : (char[]){RAW_DUMP, 0}, false);
}

void client_await_dump(void)
{
	const char *text = service == OURS ? await(TEXT_START, 0) : await("", DUMP_SIZE);

	for (size_t i = 0; i < DUMP_SIZE; i++) {
		CHECK(text[i] == dump_letter(i));
	}
	CHECK(strcmp(text + DUMP_SIZE, service == OURS ? TEXT_END : "") == 0);
}

void client_spin(void)
{
	if (service == OURS) {
		send(SPIN, false);
	}
	/* Its reply confirms the request before it, which gives the window back. */
	client_call(false);
	client_await_call();
}

void client_stop(void)
{
	cancelling = service == OURS;
	send(service == OURS ? CANCEL : (char[]){RAW_STOP, 0}, false);
}

uint32_t client_await_stop(void)
{
	uint32_t at;

	CHECK(!cancelling || !receive(0));
	CHECK(radio_read(stopped_at_handle, &at, sizeof(at)) == sizeof(at));
	return at;
}
