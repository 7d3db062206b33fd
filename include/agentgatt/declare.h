/* SPDX-License-Identifier: Apache-2.0 */

/* Private: how the macros of agentgatt.h expand, in C11 and in C++17. */

#ifndef AGENTGATT_DECLARE_H_
#define AGENTGATT_DECLARE_H_

#include <float.h>

#include <agentgatt/abi.h>
#include <agentgatt/each.h>

/* clang-format off */
#define Z_AGENTGATT_OPEN(...)     __VA_ARGS__
#define Z_AGENTGATT_APPLY(f, ...) f(__VA_ARGS__)
#define Z_AGENTGATT_STR(literal)  {"" literal, sizeof(literal) - 1}
#define Z_AGENTGATT_CONST         static const __attribute__((unused))

/*
 * Z_AGENTGATT_INIT(type, designators...) initializes a struct. Designators may come in any order,
 * and a later one replaces an earlier one. C++ has no such initializer, so there they become
 * assignments in a constant expression.
 */
#ifdef __cplusplus
#define Z_AGENTGATT_EXTERN extern "C"
#define Z_AGENTGATT_ASSERT static_assert
#define Z_AGENTGATT_QUIET
#define Z_AGENTGATT_LOUD
#define Z_AGENTGATT_INIT(type, ...) \
	[] { \
		type z_agentgatt{}; \
		Z_AGENTGATT_ASSIGN(__VA_ARGS__, , , , , , , , , , , , , , , , , , , , , , , , ) \
		return z_agentgatt; \
	}()
#define Z_AGENTGATT_ASSIGN(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, ...) \
	Z_AGENTGATT_SET(a, b, c, d, e, f) Z_AGENTGATT_SET(g, h, i, j, k, l) \
	Z_AGENTGATT_SET(m, n, o, p, q, r) Z_AGENTGATT_SET(s, t, u, v, w, )
#define Z_AGENTGATT_SET(a, b, c, d, e, f) \
	(void)(z_agentgatt a); (void)(z_agentgatt b); (void)(z_agentgatt c); \
	(void)(z_agentgatt d); (void)(z_agentgatt e); (void)(z_agentgatt f);
#else
#define Z_AGENTGATT_EXTERN extern
#define Z_AGENTGATT_ASSERT __extension__ _Static_assert
#define Z_AGENTGATT_QUIET \
	_Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Woverride-init\"")
#define Z_AGENTGATT_LOUD _Pragma("GCC diagnostic pop")
#define Z_AGENTGATT_INIT(type, ...) {__VA_ARGS__}
#endif

/* Each kind gives its shape, its capacity, its C type, its code, and its rules' member and range. */
#define Z_AGENTGATT_NATURAL     natural, agentgatt_rules_u32, 0, UINT32_MAX
#define Z_AGENTGATT_KIND_INT    ONE, 0, int32_t, AGENTGATT_TYPE_INT, \
				whole, agentgatt_rules_i32, INT32_MIN, INT32_MAX
#define Z_AGENTGATT_KIND_NUMBER ONE, 0, float, AGENTGATT_TYPE_NUMBER, \
				real, agentgatt_rules_f32, -FLT_MAX, FLT_MAX
#define Z_AGENTGATT_KIND_UINT   ONE, 0, uint32_t, AGENTGATT_TYPE_UINT, Z_AGENTGATT_NATURAL
#define Z_AGENTGATT_KIND_BOOL   ONE, 0, bool, AGENTGATT_TYPE_BOOL, Z_AGENTGATT_NATURAL
#define Z_AGENTGATT_KIND_STRING ONE, 0, const char *, AGENTGATT_TYPE_STRING, Z_AGENTGATT_NATURAL
#define Z_AGENTGATT_KIND_ENUM   ONE, 0, uint32_t, AGENTGATT_TYPE_ENUM, Z_AGENTGATT_NATURAL
#define Z_AGENTGATT_KIND_BYTES  ONE, 0, agentgatt_bytes, AGENTGATT_TYPE_BYTES, Z_AGENTGATT_NATURAL
#define Z_AGENTGATT_KIND_ARRAY(kind, capacity) \
	MANY, capacity, Z_AGENTGATT_ELEMENT(Z_AGENTGATT_KIND_##kind)
#define Z_AGENTGATT_ELEMENT(...)                   Z_AGENTGATT_ELEMENT_(__VA_ARGS__)
#define Z_AGENTGATT_ELEMENT_(shape, capacity, ...) __VA_ARGS__

/* Calls f(tag, name, the kind's eight values, description, options...) for one field's tuple. */
#define Z_AGENTGATT_WITH(f, tag, field) Z_AGENTGATT_WITH_(f, tag, Z_AGENTGATT_OPEN field, )
#define Z_AGENTGATT_WITH_(...)          Z_AGENTGATT_WITH__(__VA_ARGS__)
#define Z_AGENTGATT_WITH__(f, tag, kind, name, ...) \
	Z_AGENTGATT_APPLY(f, tag, name, Z_AGENTGATT_KIND_##kind, __VA_ARGS__)

#define Z_AGENTGATT_MEMBER(tag, field) Z_AGENTGATT_WITH(Z_AGENTGATT_MEMBER_, tag, field)
#define Z_AGENTGATT_MEMBER_(tag, name, shape, capacity, type, ...) \
	Z_AGENTGATT_MEMBER_##shape(type, name, capacity)
#define Z_AGENTGATT_MEMBER_ONE(type, name, capacity) type name;
#define Z_AGENTGATT_MEMBER_MANY(type, name, capacity) \
	Z_AGENTGATT_ASSERT((capacity) > 0, #name ": an array needs a capacity"); \
	type name[capacity]; \
	uint32_t name##_count;

#define Z_AGENTGATT_PRESENCE(tag, field)      Z_AGENTGATT_WITH(Z_AGENTGATT_PRESENCE_, tag, field)
#define Z_AGENTGATT_PRESENCE_(tag, name, ...) bool has_##name;

#define Z_AGENTGATT_FIELD(tag, field) Z_AGENTGATT_WITH(Z_AGENTGATT_FIELD_, tag, field)
#define Z_AGENTGATT_FIELD_(tag, name, shape, capacity, type, code, member, rules, least, most, \
			   description, ...) \
	{Z_AGENTGATT_STR(#name), Z_AGENTGATT_STR(description), \
	 {.member = Z_AGENTGATT_INIT(rules, .min = least, .max = most, __VA_ARGS__)}, \
	 offsetof(struct tag, name), offsetof(struct tag, has_##name), capacity, code},

#ifdef __ZEPHYR__
#include <zephyr/sys/iterable_sections.h>

/* What the linker collects: an array of these is an array of pointers to definitions. */
struct agentgatt_entry {
	const agentgatt_def *def;
};

#define Z_AGENTGATT_COLLECT(handler) \
	static const STRUCT_SECTION_ITERABLE(agentgatt_entry, agentgatt_entry_##handler) = { \
		&agentgatt_def_##handler}
#else
#define Z_AGENTGATT_COLLECT(handler) Z_AGENTGATT_ASSERT(1, "")
#endif

/* The handler is reached only through this, so it never sees arguments that were refused. */
#define Z_AGENTGATT_CHECKED(handler, tag) \
	static agentgatt_status agentgatt_run_##handler(agentgatt_call *z_agentgatt_call) \
	{ \
		struct tag z_agentgatt; \
		\
		return agentgatt_decode(z_agentgatt_call, &z_agentgatt, sizeof(z_agentgatt)) == 0 \
			       ? handler(z_agentgatt_call, &z_agentgatt) : 0; \
	}

#define Z_AGENTGATT_DEFINE(handler, key_, description_, tag, ...) \
	static agentgatt_cell agentgatt_cell_##handler; \
	Z_AGENTGATT_EXTERN const agentgatt_def agentgatt_def_##handler; \
	const agentgatt_def agentgatt_def_##handler = Z_AGENTGATT_INIT( \
		agentgatt_def, .key.data = "" key_, .key.size = sizeof(key_) - 1, \
		.description.data = "" description_, .description.size = sizeof(description_) - 1, \
		.arguments = &tag, .cell = &agentgatt_cell_##handler, __VA_ARGS__); \
	Z_AGENTGATT_COLLECT(handler)

#define Z_AGENTGATT_TOOL(handler, name, description, effect_, tag, ...) \
	Z_AGENTGATT_CHECKED(handler, tag) \
	Z_AGENTGATT_DEFINE(handler, name, description, tag, .run = agentgatt_run_##handler, \
			   .kind = AGENTGATT_KIND_TOOL, .effect = effect_, __VA_ARGS__)

#define Z_AGENTGATT_RESOURCE(handler, uri, name_, description, mime_type_, ...) \
	Z_AGENTGATT_DEFINE(handler, uri, description, agentgatt_no_args, .run = handler, \
			   .kind = AGENTGATT_KIND_RESOURCE, .effect = AGENTGATT_READS, \
			   .name = name_, .mime_type = mime_type_, __VA_ARGS__)

#define Z_AGENTGATT_TEMPLATE(handler, uri, name_, description, mime_type_, tag, ...) \
	Z_AGENTGATT_CHECKED(handler, tag) \
	Z_AGENTGATT_DEFINE(handler, uri, description, tag, .run = agentgatt_run_##handler, \
			   .kind = AGENTGATT_KIND_TEMPLATE, .effect = AGENTGATT_READS, \
			   .name = name_, .mime_type = mime_type_, __VA_ARGS__)

#define Z_AGENTGATT_PROMPT(handler, name, description, tag, ...) \
	Z_AGENTGATT_CHECKED(handler, tag) \
	Z_AGENTGATT_DEFINE(handler, name, description, tag, .run = agentgatt_run_##handler, \
			   .kind = AGENTGATT_KIND_PROMPT, .effect = AGENTGATT_READS, __VA_ARGS__)
/* clang-format on */

#endif /* AGENTGATT_DECLARE_H_ */
