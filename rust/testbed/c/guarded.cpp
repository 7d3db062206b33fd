/* SPDX-License-Identifier: Apache-2.0 */

/* The same definitions as C++, under other symbols. */

#define dose  cpp_dose
#define flush cpp_flush
#define level cpp_level

#define testbed_guarded testbed_cpp_guarded

#include "guarded.c"
