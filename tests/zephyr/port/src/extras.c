/* SPDX-License-Identifier: Apache-2.0 */

/* The features that are off by default: each option reaches the library, with memory for it. */

#include "client.h"

#define STATELESS                                                                                  \
	"'_meta':{'io.modelcontextprotocol/protocolVersion':'2026-07-28',"                         \
	"'io.modelcontextprotocol/clientCapabilities':{'elicitation':{}}}"

ZTEST_SUITE(extras, NULL, NULL, NULL, NULL, NULL);

ZTEST(extras, test_discovery)
{
	client_send(first,
		    "{'jsonrpc':'2.0','id':1,'method':'server/discover','params':{" STATELESS "}}");
	client_expect(first, OR_UNKNOWN(STATELESS, "supportedVersions"));
}

ZTEST(extras, test_subscriptions)
{
	client_send(first, "{'jsonrpc':'2.0','id':1,'method':'resources/subscribe',"
			   "'params':{'uri':'agentgatt:///colour'}}");
	client_expect(first, OR_UNKNOWN(SUBSCRIPTIONS, "'result':{}"));
#ifdef CONFIG_AGENTGATT_SUBSCRIPTIONS
	zassert_ok(agentgatt_resource_updated("agentgatt:///colour"));
	client_expect(first, "notifications/resources/updated");
	client_ping(second);
#endif
}

#ifdef CONFIG_AGENTGATT_RICH
static agentgatt_status snap(agentgatt_call *call, const void *args)
{
	const agentgatt_block image = {.type = AGENTGATT_IMAGE,
				       .mime_type = "image/png",
				       .data = "\x00\xff\x10",
				       .size = 3};

	return agentgatt_add(call, &image);
}

AGENTGATT_TOOL_DEFINE(snap, "snap", "A picture", AGENTGATT_READS, agentgatt_no_args);

ZTEST(extras, test_an_image_is_sent_as_base64)
{
	client_call(first, 1, "snap", "{}");
	client_expect(first, "'data':'AP8Q'");
}
#endif

#ifdef CONFIG_AGENTGATT_TEMPLATES
AGENTGATT_ARGS(side_args, (ENUM, side, "Which one", .choices = "left|right"));

static agentgatt_status wheel(agentgatt_call *call, const struct side_args *args)
{
	volatile char scratch[1024];

	ARRAY_FOR_EACH(scratch, i) {
		scratch[i] = args->side;
	}
	return agentgatt_text(call, scratch[0] == 1 ? "starboard" : "port");
}

AGENTGATT_TEMPLATE_DEFINE(wheel, "agentgatt:///wheel/{side}", "wheel", "A wheel", "text/plain",
			  side_args);

/* The deepest way to a handler. The service suite, which runs later, checks the stack. */
ZTEST(extras, test_a_template_is_read_and_completed)
{
	client_send(first, "{'jsonrpc':'2.0','id':1,'method':'resources/read',"
			   "'params':{'uri':'agentgatt:///wheel/right'," STATELESS "}}");
	client_expect(first, "starboard");
	client_send(first, "{'jsonrpc':'2.0','id':2,'method':'completion/complete','params':{"
			   "'ref':{'type':'ref/resource','uri':'agentgatt:///wheel/{side}'},"
			   "'argument':{'name':'side','value':'l'}}}");
	client_expect(first, OR_UNKNOWN(COMPLETION, "['left']"));
}
#endif

#ifdef CONFIG_AGENTGATT_DYNAMIC
static agentgatt_status guest(agentgatt_call *call, const void *args)
{
	return agentgatt_text(call, "present");
}

AGENTGATT_TOOL_DEFINE(guest, "guest", "Comes late", AGENTGATT_READS, agentgatt_no_args,
		      .hidden = true);

ZTEST(extras, test_a_hidden_tool_is_served_once_offered)
{
	client_call(first, 1, "guest", "{}");
	client_expect(first, "-32602");
	zassert_ok(agentgatt_offer(AGENTGATT_DEF(guest), true));
	zassert_ok(client_open(first));
	client_call(first, 2, "guest", "{}");
	client_expect(first, "present");
}
#endif

#if defined(CONFIG_AGENTGATT_ASKING) && defined(CONFIG_AGENTGATT_STATELESS)
static agentgatt_status valve(agentgatt_call *call, const void *args)
{
	return agentgatt_ask(call, AGENTGATT_ELICIT, "sure", "Open it?", NULL);
}

static agentgatt_status valve_resume(agentgatt_call *call)
{
	agentgatt_status refused = agentgatt_answer(call, "sure");

	return refused != 0 ? refused : agentgatt_text(call, "opened");
}

AGENTGATT_TOOL_DEFINE(valve, "valve", "Asks first", AGENTGATT_ACTS, agentgatt_no_args,
		      .async = true, .resume = valve_resume);

ZTEST(extras, test_a_tool_asks_the_client)
{
	client_send(first, "{'jsonrpc':'2.0','id':1,'method':'tools/call',"
			   "'params':{'name':'valve'," STATELESS "}}");
	client_expect(first, "Open it?");
}
#endif
