/* SPDX-License-Identifier: Apache-2.0 */

/* Private: applies a macro to each of 1 to 32 arguments. */

#ifndef AGENTGATT_EACH_H_
#define AGENTGATT_EACH_H_

/* clang-format off */
#define Z_AGENTGATT_EACH(f, tag, ...) Z_AGENTGATT_PICK(__VA_ARGS__, \
	32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, \
	10, 9, 8, 7, 6, 5, 4, 3, 2, 1, ~)(f, tag, __VA_ARGS__)

#define Z_AGENTGATT_PICK( \
	a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, a18, a19, \
	a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, count, ...) \
	Z_AGENTGATT_EACH_##count

#define Z_AGENTGATT_EACH_1(f, tag, x) f(tag, x)
#define Z_AGENTGATT_EACH_2(f, tag, x, ...) f(tag, x) Z_AGENTGATT_EACH_1(f, tag, __VA_ARGS__)
#define Z_AGENTGATT_EACH_3(f, tag, x, ...) f(tag, x) Z_AGENTGATT_EACH_2(f, tag, __VA_ARGS__)
#define Z_AGENTGATT_EACH_4(f, tag, x, ...) f(tag, x) Z_AGENTGATT_EACH_3(f, tag, __VA_ARGS__)
#define Z_AGENTGATT_EACH_5(f, tag, x, ...) f(tag, x) Z_AGENTGATT_EACH_4(f, tag, __VA_ARGS__)
#define Z_AGENTGATT_EACH_6(f, tag, x, ...) f(tag, x) Z_AGENTGATT_EACH_5(f, tag, __VA_ARGS__)
#define Z_AGENTGATT_EACH_7(f, tag, x, ...) f(tag, x) Z_AGENTGATT_EACH_6(f, tag, __VA_ARGS__)
#define Z_AGENTGATT_EACH_8(f, tag, x, ...) f(tag, x) Z_AGENTGATT_EACH_7(f, tag, __VA_ARGS__)
#define Z_AGENTGATT_EACH_9(f, tag, x, ...) f(tag, x) Z_AGENTGATT_EACH_8(f, tag, __VA_ARGS__)
#define Z_AGENTGATT_EACH_10(f, tag, x, ...) f(tag, x) Z_AGENTGATT_EACH_9(f, tag, __VA_ARGS__)
#define Z_AGENTGATT_EACH_11(f, tag, x, ...) f(tag, x) Z_AGENTGATT_EACH_10(f, tag, __VA_ARGS__)
#define Z_AGENTGATT_EACH_12(f, tag, x, ...) f(tag, x) Z_AGENTGATT_EACH_11(f, tag, __VA_ARGS__)
#define Z_AGENTGATT_EACH_13(f, tag, x, ...) f(tag, x) Z_AGENTGATT_EACH_12(f, tag, __VA_ARGS__)
#define Z_AGENTGATT_EACH_14(f, tag, x, ...) f(tag, x) Z_AGENTGATT_EACH_13(f, tag, __VA_ARGS__)
#define Z_AGENTGATT_EACH_15(f, tag, x, ...) f(tag, x) Z_AGENTGATT_EACH_14(f, tag, __VA_ARGS__)
#define Z_AGENTGATT_EACH_16(f, tag, x, ...) f(tag, x) Z_AGENTGATT_EACH_15(f, tag, __VA_ARGS__)
#define Z_AGENTGATT_EACH_17(f, tag, x, ...) f(tag, x) Z_AGENTGATT_EACH_16(f, tag, __VA_ARGS__)
#define Z_AGENTGATT_EACH_18(f, tag, x, ...) f(tag, x) Z_AGENTGATT_EACH_17(f, tag, __VA_ARGS__)
#define Z_AGENTGATT_EACH_19(f, tag, x, ...) f(tag, x) Z_AGENTGATT_EACH_18(f, tag, __VA_ARGS__)
#define Z_AGENTGATT_EACH_20(f, tag, x, ...) f(tag, x) Z_AGENTGATT_EACH_19(f, tag, __VA_ARGS__)
#define Z_AGENTGATT_EACH_21(f, tag, x, ...) f(tag, x) Z_AGENTGATT_EACH_20(f, tag, __VA_ARGS__)
#define Z_AGENTGATT_EACH_22(f, tag, x, ...) f(tag, x) Z_AGENTGATT_EACH_21(f, tag, __VA_ARGS__)
#define Z_AGENTGATT_EACH_23(f, tag, x, ...) f(tag, x) Z_AGENTGATT_EACH_22(f, tag, __VA_ARGS__)
#define Z_AGENTGATT_EACH_24(f, tag, x, ...) f(tag, x) Z_AGENTGATT_EACH_23(f, tag, __VA_ARGS__)
#define Z_AGENTGATT_EACH_25(f, tag, x, ...) f(tag, x) Z_AGENTGATT_EACH_24(f, tag, __VA_ARGS__)
#define Z_AGENTGATT_EACH_26(f, tag, x, ...) f(tag, x) Z_AGENTGATT_EACH_25(f, tag, __VA_ARGS__)
#define Z_AGENTGATT_EACH_27(f, tag, x, ...) f(tag, x) Z_AGENTGATT_EACH_26(f, tag, __VA_ARGS__)
#define Z_AGENTGATT_EACH_28(f, tag, x, ...) f(tag, x) Z_AGENTGATT_EACH_27(f, tag, __VA_ARGS__)
#define Z_AGENTGATT_EACH_29(f, tag, x, ...) f(tag, x) Z_AGENTGATT_EACH_28(f, tag, __VA_ARGS__)
#define Z_AGENTGATT_EACH_30(f, tag, x, ...) f(tag, x) Z_AGENTGATT_EACH_29(f, tag, __VA_ARGS__)
#define Z_AGENTGATT_EACH_31(f, tag, x, ...) f(tag, x) Z_AGENTGATT_EACH_30(f, tag, __VA_ARGS__)
#define Z_AGENTGATT_EACH_32(f, tag, x, ...) f(tag, x) Z_AGENTGATT_EACH_31(f, tag, __VA_ARGS__)
/* clang-format on */

#endif /* AGENTGATT_EACH_H_ */
