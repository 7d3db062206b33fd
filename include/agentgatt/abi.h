/* SPDX-License-Identifier: Apache-2.0 */

/* Generated from rust/ffi by `cargo xtask header`. Include <agentgatt/agentgatt.h>. */

#ifndef AGENTGATT_ABI_H_
#define AGENTGATT_ABI_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/**
 * Shows `text` to the user, with a form whose schema is `json`. NULL asks only for a yes or no.
 */
#define AGENTGATT_ELICIT 0

/**
 * Gives `text` to the client's model. `json` is NULL, or the other parameters with `maxTokens`.
 */
#define AGENTGATT_SAMPLE 1

/**
 * Asks for the client's roots.
 */
#define AGENTGATT_ROOTS 2

/**
 * Half a frame was followed by silence.
 */
#define AGENTGATT_DROP_HALF_FRAME 1

/**
 * The host wrote past the window.
 */
#define AGENTGATT_DROP_OVERRUN 2

/**
 * Output did not move.
 */
#define AGENTGATT_DROP_STALLED 3

/**
 * `send` failed with something other than `-EAGAIN`.
 */
#define AGENTGATT_DROP_SEND_FAILED 4

/**
 * A block of text.
 */
#define AGENTGATT_TEXT 0

/**
 * An image. It needs `mime_type`.
 */
#define AGENTGATT_IMAGE 1

/**
 * A sound. It needs `mime_type`.
 */
#define AGENTGATT_AUDIO 2

/**
 * An embedded resource of text. It needs `uri`.
 */
#define AGENTGATT_RESOURCE 3

/**
 * An embedded resource of bytes. It needs `uri`.
 */
#define AGENTGATT_BLOB 4

/**
 * A link to the resource at `uri`. Its text is the resource's name.
 */
#define AGENTGATT_LINK 5

/**
 * The kind of a tool's definition.
 */
#define AGENTGATT_KIND_TOOL 0

/**
 * The kind of a resource's definition.
 */
#define AGENTGATT_KIND_RESOURCE 1

/**
 * The kind of a prompt's definition.
 */
#define AGENTGATT_KIND_PROMPT 2

/**
 * The kind of a resource template's definition.
 */
#define AGENTGATT_KIND_TEMPLATE 3

/**
 * The tool changes nothing.
 */
#define AGENTGATT_READS 1

/**
 * The tool changes something, and loses nothing.
 */
#define AGENTGATT_ACTS 2

/**
 * The tool may do what cannot be undone.
 */
#define AGENTGATT_DESTROYS 3

/**
 * The client cancelled the call, or initialized again.
 */
#define AGENTGATT_CANCEL_CLIENT 1

/**
 * The call's time ran out.
 */
#define AGENTGATT_CANCEL_TIMEOUT 2

/**
 * The link is gone, and the call needs no answer.
 */
#define AGENTGATT_CANCEL_LINK_LOST 3

/**
 * The least severe of MCP's eight levels. A client must ask for it.
 */
#define AGENTGATT_LEVEL_DEBUG 0

#define AGENTGATT_LEVEL_INFO 1

#define AGENTGATT_LEVEL_NOTICE 2

#define AGENTGATT_LEVEL_WARNING 3

#define AGENTGATT_LEVEL_ERROR 4

#define AGENTGATT_LEVEL_CRITICAL 5

#define AGENTGATT_LEVEL_ALERT 6

#define AGENTGATT_LEVEL_EMERGENCY 7

/**
 * What the window holds beyond one largest frame: room for a cancellation and a `ping`.
 */
#define AGENTGATT_WINDOW_SPARE 254

/**
 * For `AGENTGATT_MEMORY_SIZE`: the state of a link, in pointers.
 */
#define AGENTGATT_LINK_WORDS 67

/**
 * For `AGENTGATT_MEMORY_SIZE`: the state of a pending slot, in pointers.
 */
#define AGENTGATT_SLOT_WORDS 32

/**
 * For `AGENTGATT_EXTRA_MEMORY_SIZE`: more state for a link, in pointers.
 */
#define AGENTGATT_EXTRA_LINK_WORDS 10

/**
 * For `AGENTGATT_EXTRA_MEMORY_SIZE`: more state for a pending slot, in pointers.
 */
#define AGENTGATT_EXTRA_SLOT_WORDS 9

/**
 * For `AGENTGATT_EXTRA_MEMORY_SIZE`: the state of a subscription, in bytes.
 */
#define AGENTGATT_SUBSCRIPTION_SIZE 80

/**
 * For `AGENTGATT_MEMORY_SIZE`: what a reply or event buffer holds beside its text.
 */
#define AGENTGATT_BUFFER_HEADER 4

/**
 * A field of type `int32_t`.
 */
#define AGENTGATT_TYPE_INT 0

/**
 * A field of type `uint32_t`.
 */
#define AGENTGATT_TYPE_UINT 1

/**
 * A field of type `float`.
 */
#define AGENTGATT_TYPE_NUMBER 2

/**
 * A field of type `bool`.
 */
#define AGENTGATT_TYPE_BOOL 3

/**
 * A field of type `const char *`.
 */
#define AGENTGATT_TYPE_STRING 4

/**
 * A field of type `uint32_t` that is an index into its choices.
 */
#define AGENTGATT_TYPE_ENUM 5

/**
 * A field of type `agentgatt_bytes`.
 */
#define AGENTGATT_TYPE_BYTES 6

/**
 * How much longer than the largest request a serial line's buffer is.
 */
#define AGENTGATT_SERIAL_HEADER 5

/**
 * Room for all that one `agentgatt_serial_send` may write.
 */
#define AGENTGATT_SERIAL_BURST 576

/**
 * From `agentgatt_poll`: nothing is due until `wake` is called.
 */
#define AGENTGATT_FOREVER 4294967295u

/**
 * One call. It lives until its handler returns.
 */
typedef struct agentgatt_call agentgatt_call;

/**
 * The next fragment of a link, during `send`.
 */
typedef struct agentgatt_output agentgatt_output;

/**
 * What a handler returns: 0, `AGENTGATT_TOOL_PENDING`, or a negative `errno` value. From a
 * resource or a template, `-ENOENT` tells the client that there is no such resource.
 */
typedef int32_t agentgatt_status;

/**
 * A pending call. It is never 0, and once the call has ended it matches no other.
 */
typedef uint32_t agentgatt_request;

/**
 * Called with the `context` that was given beside it.
 */
typedef void (*agentgatt_hook)(void *context);

/**
 * A constant string and its length. It ends in a NUL, which is not counted.
 */
typedef struct agentgatt_str {
    const char *data;
    size_t size;
} agentgatt_str;

/**
 * A field's options.
 */
typedef struct agentgatt_rules_u32 {
    /**
     * The least value; for a string or bytes, the least length in bytes.
     */
    uint32_t min;
    /**
     * The greatest value, or length.
     */
    uint32_t max;
    /**
     * Shown after the description. May be NULL.
     */
    const char *unit;
    /**
     * An enum's choices, such as `"off|low|high"`.
     */
    const char *choices;
    /**
     * Whether it may be left out.
     */
    bool optional;
} agentgatt_rules_u32;

/**
 * A field's options.
 */
typedef struct agentgatt_rules_i32 {
    /**
     * The least value; for a string or bytes, the least length in bytes.
     */
    int32_t min;
    /**
     * The greatest value, or length.
     */
    int32_t max;
    /**
     * Shown after the description. May be NULL.
     */
    const char *unit;
    /**
     * An enum's choices, such as `"off|low|high"`.
     */
    const char *choices;
    /**
     * Whether it may be left out.
     */
    bool optional;
} agentgatt_rules_i32;

/**
 * A field's options.
 */
typedef struct agentgatt_rules_f32 {
    /**
     * The least value; for a string or bytes, the least length in bytes.
     */
    float min;
    /**
     * The greatest value, or length.
     */
    float max;
    /**
     * Shown after the description. May be NULL.
     */
    const char *unit;
    /**
     * An enum's choices, such as `"off|low|high"`.
     */
    const char *choices;
    /**
     * Whether it may be left out.
     */
    bool optional;
} agentgatt_rules_f32;

/**
 * A field's options, with bounds of the type that suits it.
 */
typedef union agentgatt_any_rules {
    struct agentgatt_rules_u32 natural;
    struct agentgatt_rules_i32 whole;
    struct agentgatt_rules_f32 real;
} agentgatt_any_rules;

/**
 * One member of a structure.
 */
typedef struct agentgatt_field {
    struct agentgatt_str name;
    struct agentgatt_str description;
    union agentgatt_any_rules rules;
    /**
     * Where the value is.
     */
    uint16_t offset;
    /**
     * Where its `has_` member is.
     */
    uint16_t presence_offset;
    /**
     * An array's most elements, or 0 for a single value.
     */
    uint16_t capacity;
    /**
     * An `AGENTGATT_TYPE_` value.
     */
    uint8_t type;
} agentgatt_field;

/**
 * The shape of arguments or of a result: fields, or a JSON Schema as text.
 */
typedef struct agentgatt_schema {
    const struct agentgatt_field *fields;
    /**
     * The number of fields, or the length of the text.
     */
    size_t count;
    const char *text;
} agentgatt_schema;

/**
 * One connection. It is never 0, and once the connection has closed it matches no other.
 */
typedef uint32_t agentgatt_link;

/**
 * The RAM that a definition brings for the library's index.
 */
typedef struct agentgatt_cell {
    uint16_t opaque[4];
} agentgatt_cell;

/**
 * A rate limit, as `AGENTGATT_RATE_DEFINE` writes it.
 */
typedef struct agentgatt_rate {
    /**
     * The most calls in a period.
     */
    uint32_t calls;
    /**
     * The period.
     */
    uint32_t ms;
    /**
     * `calls + 1` words, for the library.
     */
    uint32_t *history;
} agentgatt_rate;

/**
 * A preview, as `AGENTGATT_PREVIEW_DEFINE` writes it.
 */
typedef struct agentgatt_preview {
    /**
     * Checks the arguments and calls the preview.
     */
    agentgatt_status (*run)(struct agentgatt_call *call);
    const struct agentgatt_schema *arguments;
} agentgatt_preview;

/**
 * A tool, a resource or a prompt. The members from `idempotent` on are its options.
 */
typedef struct agentgatt_def {
    /**
     * The name that calls it; for a resource, the URI.
     */
    struct agentgatt_str key;
    struct agentgatt_str description;
    /**
     * Checks the arguments and calls the handler.
     */
    agentgatt_status (*run)(struct agentgatt_call *call);
    const struct agentgatt_schema *arguments;
    struct agentgatt_cell *cell;
    /**
     * A resource's name.
     */
    const char *name;
    /**
     * A resource's media type.
     */
    const char *mime_type;
    /**
     * An `AGENTGATT_KIND_` value.
     */
    uint8_t kind;
    /**
     * `AGENTGATT_READS`, `AGENTGATT_ACTS` or `AGENTGATT_DESTROYS`.
     */
    uint8_t effect;
    /**
     * A second call with the same arguments changes nothing more.
     */
    bool idempotent;
    /**
     * The handler may return `AGENTGATT_TOOL_PENDING`.
     */
    bool async;
    /**
     * The handler may block, and runs on another thread.
     */
    bool blocking;
    /**
     * It starts out withdrawn, until `agentgatt_offer`.
     */
    bool hidden;
    /**
     * The time limit of a pending or blocking call, if not the device's.
     */
    uint32_t timeout_ms;
    /**
     * Asks a pending or blocking call to stop. `reason` is an `AGENTGATT_CANCEL_` value.
     */
    void (*cancel)(agentgatt_request request, uint32_t reason);
    /**
     * Goes on with a call once the client has answered `agentgatt_ask`. It is like a handler.
     */
    agentgatt_status (*resume)(struct agentgatt_call *call);
    /**
     * Offers values for an argument of a prompt or a template, by `agentgatt_suggest`.
     */
    void (*complete)(struct agentgatt_call *call, const char *argument, const char *typed);
    /**
     * The structured result that a tool gives.
     */
    const struct agentgatt_schema *result;
    /**
     * A name for people.
     */
    const char *title;
    /**
     * A tool's group, if not the first part of its dotted name.
     */
    const char *group;
    /**
     * What a token must allow for a bridge to offer it, such as `"motor.write"`.
     */
    const char *scope;
    /**
     * How often it may be called.
     */
    const struct agentgatt_rate *rate;
    /**
     * Says what a tool would do, in a dry run: an `AGENTGATT_PREVIEW`.
     */
    const struct agentgatt_preview *preview;
} agentgatt_def;

/**
 * One block of an answer. In a resource's own answer, `uri` and `mime_type` may be left out.
 */
typedef struct agentgatt_block {
    /**
     * `AGENTGATT_TEXT`, `_IMAGE`, `_AUDIO`, `_RESOURCE`, `_BLOB` or `_LINK`.
     */
    uint8_t type;
    /**
     * In a prompt: the message is the assistant's, not the user's.
     */
    bool assistant;
    /**
     * The content is not copied, and stays unchanged until `release`.
     */
    bool lent;
    const char *uri;
    const char *mime_type;
    /**
     * The content as a string, or NULL if it is `data`.
     */
    const char *text;
    /**
     * The content as bytes. Binary ones become base64 as they are sent.
     */
    const void *data;
    size_t size;
    /**
     * May be NULL. It runs exactly once, when the content is no longer needed.
     */
    agentgatt_hook release;
    void *context;
} agentgatt_block;

/**
 * Binary data, which is base64 in JSON.
 */
typedef struct agentgatt_bytes {
    const uint8_t *data;
    size_t size;
} agentgatt_bytes;

/**
 * What the library needs of a serial line. No member may be NULL.
 */
typedef struct agentgatt_serial_config {
    /**
     * Opens a link with one credit, for a host that has come. Returns it, or 0 to refuse.
     */
    agentgatt_link (*open)(void);
    /**
     * Closes that link.
     */
    void (*close)(void);
    /**
     * Queues bytes for the line, without waiting. It may drop those that do not fit.
     */
    void (*write)(const uint8_t *data, size_t size);
    /**
     * Holds a request until its CRC has been checked.
     */
    uint8_t *buffer;
    /**
     * At least `max_message + AGENTGATT_SERIAL_HEADER`.
     */
    size_t buffer_size;
    /**
     * The link is closed after this long with no word from the host.
     */
    uint32_t host_timeout_ms;
} agentgatt_serial_config;

/**
 * Sizes are in bytes. `AGENTGATT_DEFAULT_LIMITS` is an initializer.
 */
typedef struct agentgatt_limits {
    /**
     * Connections at one time: 1 to 32.
     */
    uint32_t links;
    /**
     * The longest request: 256 to 16,384.
     */
    uint32_t max_message;
    /**
     * Each link's receive buffer: from `max_message + 2 + AGENTGATT_WINDOW_SPARE` to 32,768.
     */
    uint32_t window;
    /**
     * The longest answer that a handler can have copied: 64 to 32,768.
     */
    uint32_t reply_size;
    /**
     * Pending calls on each link: 0 to 32.
     */
    uint32_t pending;
    /**
     * The longest answer that a pending or blocking call can have copied: 64 to 32,768.
     */
    uint32_t pending_reply_size;
    /**
     * The longest event, topic and text together: 0 to 32,768. A link has room for two.
     */
    uint32_t event_size;
    /**
     * How long a pending call may take, unless its definition says.
     */
    uint32_t call_timeout_ms;
    /**
     * How long a cancelled call keeps its slot.
     */
    uint32_t grace_ms;
    /**
     * The silence after half a frame that drops the link.
     */
    uint32_t frame_timeout_ms;
    /**
     * How long output may stand still before the link is dropped.
     */
    uint32_t stall_timeout_ms;
    /**
     * Resources and `subscriptions/listen` requests that a link may follow, together: 0 to 31.
     */
    uint32_t subscriptions;
} agentgatt_limits;

/**
 * The `errno` values on which C libraries differ. `AGENTGATT_ERRNOS` is an initializer.
 */
typedef struct agentgatt_errnos {
    uint16_t again;
    uint16_t canceled;
    uint16_t msgsize;
    uint16_t nobufs;
    uint16_t stale;
    uint16_t notsup;
} agentgatt_errnos;

/**
 * It and all that it points to must stay, unchanged, for as long as the library is used.
 * The callbacks run inside `agentgatt_poll`, except `wake`. Only `send` and `drop` are needed.
 */
typedef struct agentgatt_config {
    /**
     * The name in Meta and `serverInfo`.
     */
    const char *name;
    /**
     * The firmware's version.
     */
    const char *version;
    /**
     * Advice to the agent, or NULL.
     */
    const char *instructions;
    /**
     * The tools, resources and prompts.
     */
    const struct agentgatt_def *const *defs;
    size_t def_count;
    /**
     * `AGENTGATT_MEMORY_SIZE` bytes, aligned like a pointer.
     */
    void *memory;
    size_t memory_size;
    struct agentgatt_limits limits;
    struct agentgatt_errnos errnos;
    /**
     * Gets one fragment from `agentgatt_fragment` and sends it, without blocking. Returns 0,
     * which uses a credit, or `-EAGAIN` to be offered it again. Any other error drops the link.
     */
    int32_t (*send)(agentgatt_link link, struct agentgatt_output *output);
    /**
     * The library has closed the link: disconnect it. `reason` is an `AGENTGATT_DROP_` value.
     */
    void (*drop)(agentgatt_link link, uint32_t reason);
    /**
     * Has `agentgatt_poll` called soon. It is called from any thread or interrupt.
     */
    void (*wake)(void);
    /**
     * A link came or went.
     */
    void (*link_changed)(agentgatt_link link, bool up);
    /**
     * Asked before each call, read or prompt. Returns 0 to allow it, anything else to refuse.
     */
    int32_t (*authorize)(agentgatt_link link, const struct agentgatt_def *def);
    /**
     * Copies `args`, and has another thread pass them to `agentgatt_run`. Returns 0, or an error
     * if there is no room. Needed for `.blocking` tools.
     */
    int32_t (*defer)(agentgatt_request request,
                     const struct agentgatt_def *def,
                     const uint8_t *args,
                     size_t size);
} agentgatt_config;

/**
 * Counts since the start. They wrap.
 */
typedef struct agentgatt_counters {
    /**
     * Requests that were read, good or bad.
     */
    uint32_t requests;
    /**
     * Those of them that were refused before a handler ran.
     */
    uint32_t refused;
    /**
     * Events that a link had no room for.
     */
    uint32_t events_dropped;
    /**
     * Links that the library gave up on.
     */
    uint32_t links_dropped;
} agentgatt_counters;

/**
 * One link at one moment.
 */
typedef struct agentgatt_link_status {
    /**
     * 0 if it is closed.
     */
    agentgatt_link link;
    /**
     * Bytes in its receive buffer.
     */
    uint32_t queued_bytes;
    /**
     * Fragments that have not left yet.
     */
    uint32_t in_flight;
    /**
     * Its slots that are taken.
     */
    uint32_t pending;
} agentgatt_link_status;

/**
 * One pending call at one moment.
 */
typedef struct agentgatt_pending_status {
    agentgatt_request request;
    const struct agentgatt_def *def;
    /**
     * 0, or an `AGENTGATT_CANCEL_` value.
     */
    uint32_t cancelled;
    uint32_t progress;
    uint32_t total;
} agentgatt_pending_status;

/**
 * From the handler of an `.async` definition: `agentgatt_respond` will answer.
 */
#define AGENTGATT_TOOL_PENDING 1

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * What a `_DEFINE` macro calls before the handler. Returns 0 once `args` is filled, or `-EINVAL`
 * once the call has been refused.
 */
int32_t agentgatt_decode(struct agentgatt_call *call, void *args, size_t size);

/**
 * For an `AGENTGATT_SCHEMA` or an answer: reads the integer at a path such as `"pose/joints/2"`.
 * Returns 0, `-ENOENT` if it is absent or null, or `-EINVAL` if it is repeated or no integer.
 */
int32_t agentgatt_arg_int(const struct agentgatt_call *call, const char *path, int32_t *value);

/**
 * Like `agentgatt_arg_int`, for a number.
 */
int32_t agentgatt_arg_number(const struct agentgatt_call *call, const char *path, float *value);

/**
 * Like `agentgatt_arg_int`, for a boolean.
 */
int32_t agentgatt_arg_bool(const struct agentgatt_call *call, const char *path, bool *value);

/**
 * Like `agentgatt_arg_int`, but returns the number of elements of an array.
 */
int32_t agentgatt_arg_count(const struct agentgatt_call *call, const char *path);

/**
 * Like `agentgatt_arg_int`, but copies a string and its NUL, and returns its length. Returns
 * `-EMSGSIZE` if they do not fit, and `-EINVAL` if the string holds a NUL.
 */
int32_t agentgatt_arg_string(const struct agentgatt_call *call,
                             const char *path,
                             char *buffer,
                             size_t size);

/**
 * Asks the client a question, in place of an answer; call it again to ask several. `key` names it
 * for `agentgatt_answer`. `text` is copied, and `json` must be a constant.
 *
 * Returns `AGENTGATT_TOOL_PENDING`; `-ENOTSUP` if the client cannot answer that, which is then the
 * call's failure unless it has other questions or gets another answer; `-EMSGSIZE`; or `-EINVAL`,
 * as for a key that is used twice, or a fifth question at once that is not a form.
 */
agentgatt_status agentgatt_ask(struct agentgatt_call *call,
                               uint32_t question,
                               const char *key,
                               const char *text,
                               const char *json);

/**
 * In a `.resume` hook: turns the `agentgatt_arg_` functions to the answer to one question, such as
 * `"content/name"` of a form.
 *
 * Returns 0; `-ENOENT` if it has not been answered, so ask again; or `-EACCES` if the client or
 * its user refused, which is then the call's failure.
 */
agentgatt_status agentgatt_answer(struct agentgatt_call *call, const char *key);

/**
 * Keeps a pointer or a small integer with a pending call, for its hooks. Returns 0 or `-ESTALE`.
 */
int32_t agentgatt_set_context(agentgatt_request request, void *context);

/**
 * What `agentgatt_set_context` kept, or NULL.
 */
void *agentgatt_context(agentgatt_request request);

/**
 * Answers with a copy of `text`. Returns 0, or `-EMSGSIZE` if it does not fit: answer again, or
 * the client gets an error.
 */
agentgatt_status agentgatt_text(struct agentgatt_call *call, const char *text);

/**
 * Like `agentgatt_text`, for a failure: `text` says why.
 */
agentgatt_status agentgatt_fail(struct agentgatt_call *call, const char *text);

/**
 * Answers with text that is not copied. It must stay unchanged until `release`, which may be
 * NULL, and otherwise runs exactly once, even if this fails. Returns 0 or `-EMSGSIZE`.
 */
agentgatt_status agentgatt_lend(struct agentgatt_call *call,
                                const char *text,
                                size_t size,
                                agentgatt_hook release,
                                void *context);

/**
 * What the `agentgatt_result` macro calls. Returns 0, `-EMSGSIZE`, or `-EINVAL` if a member is
 * outside its declaration, in which case the answer is a failure that names it.
 */
agentgatt_status agentgatt_write_result(struct agentgatt_call *call,
                                        const struct agentgatt_schema *schema,
                                        const void *value,
                                        size_t size);

/**
 * Has `then` run on the polling thread once this answer has left, or its link is gone. The link
 * serves nothing else meanwhile. Call it where the answer is given. Returns 0.
 */
agentgatt_status agentgatt_after_reply(struct agentgatt_call *call,
                                       agentgatt_hook then,
                                       void *context);

/**
 * The handle by which to answer later, or 0 if the definition is neither `.async` nor `.blocking`.
 */
agentgatt_request agentgatt_call_request(const struct agentgatt_call *call);

/**
 * The link that the call came on.
 */
agentgatt_link agentgatt_call_link(const struct agentgatt_call *call);

/**
 * What was called.
 */
const struct agentgatt_def *agentgatt_call_def(const struct agentgatt_call *call);

/**
 * In a `.complete` hook: offers a copy of `value` if it begins with what was typed. Returns 0, or
 * `-EMSGSIZE` once there is no room for more, in which case the client is told that there are.
 */
int32_t agentgatt_suggest(struct agentgatt_call *call, const char *value);

/**
 * Tells each link that has subscribed to `uri` to read it again. While a link is slow, its
 * updates of one URI merge into one.
 */
int32_t agentgatt_resource_updated(const char *uri);

/**
 * Offers or withdraws a definition, such as `AGENTGATT_DEF(handler)`. A withdrawn one is not
 * listed and cannot be called; its pending calls go on.
 */
int32_t agentgatt_offer(const struct agentgatt_def *def, bool offered);

/**
 * Adds a block to the answer.
 *
 * Returns 0; `-EINVAL` if it lacks what its type needs; or `-EMSGSIZE`, after which the client
 * gets an error unless `agentgatt_text` or `agentgatt_fail` replaces the whole answer.
 */
agentgatt_status agentgatt_add(struct agentgatt_call *call, const struct agentgatt_block *block);

/**
 * Sends a copy of an event to every link that wants its level. `topic` may be NULL. It may be
 * called from any thread or interrupt.
 *
 * Returns 0; or, if a link misses it, `-ENOBUFS` for a full queue or `-EMSGSIZE` for an event that
 * can never fit.
 */
int32_t agentgatt_notify(uint32_t level, const char *topic, const char *text);

/**
 * Like `agentgatt_arg_int`, but points `json` at the value's text, which lasts until the handler
 * returns. The empty path gives all of the arguments.
 */
int32_t agentgatt_arg_json(const struct agentgatt_call *call,
                           const char *path,
                           struct agentgatt_bytes *json);

/**
 * Answers with a copy of a JSON object, as the structured result. Returns 0, `-EMSGSIZE`, or
 * `-EINVAL` if it is no JSON object, which changes nothing.
 */
agentgatt_status agentgatt_json(struct agentgatt_call *call, const uint8_t *json, size_t size);

/**
 * Starts a connection in place `index`, and closes any that was there. It may have `credits`
 * fragments in flight. Returns 0 if there is no such place.
 */
agentgatt_link agentgatt_link_open(uint32_t index, uint32_t credits);

/**
 * Ends a connection. Its waiting requests never run, and its pending calls are cancelled.
 */
void agentgatt_link_close(agentgatt_link link);

/**
 * Takes a link's bytes as they arrive, cut in any way: all of them, or none.
 *
 * Returns 0, `-EAGAIN` if the window is full, or `-ESTALE` if the link is closed or closing.
 */
int32_t agentgatt_on_request(agentgatt_link link, const uint8_t *data, size_t size);

/**
 * Says that bytes refused with `-EAGAIN` are lost, as after a write without response. Call it
 * before passing any more. The host gets an error, and the link is dropped.
 */
void agentgatt_on_overrun(agentgatt_link link);

/**
 * Says that a fragment has left, which returns its credit. It may be called inside `send`.
 */
void agentgatt_on_sent(agentgatt_link link);

/**
 * Inside `send`: writes the next fragment into `buffer`, which holds at least 2 bytes. Returns
 * its length, at most 512. A fragment never holds parts of two frames.
 */
size_t agentgatt_fragment(struct agentgatt_output *output, uint8_t *buffer, size_t size);

/**
 * Answers a pending call with a copy of `text`.
 *
 * Returns 0; `-ESTALE` if the call has ended or its link is gone; `-EMSGSIZE` if the text does not
 * fit, and the call is still pending; or `-EBUSY` while another thread is answering it.
 */
int32_t agentgatt_respond(agentgatt_request request, const char *text, bool is_error);

/**
 * Like `agentgatt_respond`, but `write` gives the answer at once, as a handler would.
 */
int32_t agentgatt_respond_with(agentgatt_request request,
                               agentgatt_status (*write)(struct agentgatt_call *call, void *context),
                               void *context);

/**
 * Like `agentgatt_respond`, for a call that was cancelled and has now stopped.
 */
int32_t agentgatt_respond_cancelled(agentgatt_request request);

/**
 * Reports progress; `total` is 0 if unknown. Only the latest value waits for the link, so call it
 * as often as you like. Returns 0 or `-ESTALE`.
 */
int32_t agentgatt_progress(agentgatt_request request, uint32_t done, uint32_t total);

/**
 * Returns 0 while the call's answer is wanted, and otherwise an `AGENTGATT_CANCEL_` value.
 */
uint32_t agentgatt_cancelled(agentgatt_request request);

/**
 * For the port's worker thread: runs a call that `defer` was given, unless it has been cancelled.
 * `args` is the port's copy, and is changed.
 */
void agentgatt_run(agentgatt_request request, uint8_t *args, size_t size);

/**
 * Starts the serial line, before any other `agentgatt_serial_` call. `config` lives for ever.
 */
void agentgatt_serial_init(const struct agentgatt_serial_config *config);

/**
 * Takes the line's bytes, if any have come, and closes the link of a host that has gone.
 *
 * Returns the milliseconds until it is due again even with no bytes, or `AGENTGATT_FOREVER`.
 */
uint32_t agentgatt_serial_receive(const uint8_t *data, size_t size, uint32_t now_ms);

/**
 * Inside `send`, for the serial link: passes the next fragment on. Call `agentgatt_on_sent` once
 * there is room for another `AGENTGATT_SERIAL_BURST` bytes.
 */
void agentgatt_serial_send(struct agentgatt_output *output);

/**
 * Ends the session from the device's side, as `drop` must, and tells the host.
 */
void agentgatt_serial_drop(void);

/**
 * Starts the device. Until it has, the other functions do nothing or return `-ENODEV`. Call it
 * once; a second call forgets everything, and no other call may be under way.
 *
 * Returns 0, or `-EINVAL` with a string in `why` that names the bad limit or definition.
 */
int32_t agentgatt_init(const struct agentgatt_config *config, char *why, size_t why_size);

/**
 * Does a share of each link's work: cancel hooks, one request and its handler, time limits and
 * output. Call it from one thread, with a clock that may wrap.
 *
 * Returns the milliseconds until it is due again, unless `wake` comes first: 0 if work is left,
 * or `AGENTGATT_FOREVER`.
 */
uint32_t agentgatt_poll(uint32_t now_ms);

/**
 * Copies Meta, from `offset` on, into `buffer`. Returns Meta's whole length, at most 512.
 */
size_t agentgatt_meta(uint8_t *buffer, size_t size, size_t offset);

/**
 * Reads the counters. Returns 0.
 */
int32_t agentgatt_get_counters(struct agentgatt_counters *out);

/**
 * Describes the link in place `index`. Returns 0, or `-ENOENT` if there is no such place.
 */
int32_t agentgatt_get_link(uint32_t index, struct agentgatt_link_status *out);

/**
 * Describes the call in a link's `slot`. Returns 0, or `-ENOENT` if there is none.
 */
int32_t agentgatt_get_pending(uint32_t index, uint32_t slot, struct agentgatt_pending_status *out);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* AGENTGATT_ABI_H_ */
