/* SPDX-License-Identifier: Apache-2.0 */

/* The same definitions as C++, under other symbols. */

#define agentgatt_def_dose  agentgatt_def_cpp_dose
#define agentgatt_def_flush agentgatt_def_cpp_flush
#define agentgatt_def_level agentgatt_def_cpp_level

#define testbed_guarded testbed_cpp_guarded

#include "guarded.c"
