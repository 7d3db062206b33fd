/* SPDX-License-Identifier: Apache-2.0 */

/* A shell that can be reached from afar calls no tool by default. ../port has a local one. */

#include <zephyr/sys/util.h>

BUILD_ASSERT(IS_ENABLED(CONFIG_AGENTGATT_SHELL) && !IS_ENABLED(CONFIG_AGENTGATT_SHELL_CALL));
