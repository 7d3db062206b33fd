/* SPDX-License-Identifier: Apache-2.0 */

/* The same definitions as C++, under other symbols. */

#define count    cpp_count
#define wait     cpp_wait
#define block    cpp_block
#define kinds    cpp_kinds
#define raw      cpp_raw
#define measure  cpp_measure
#define document cpp_document
#define advice   cpp_advice

#define testbed_tools testbed_cpp_tools

#include "tools.c"
