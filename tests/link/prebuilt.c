/* SPDX-License-Identifier: Apache-2.0 */

/* Linked and never run: `cargo xtask test dist` tries it with right and wrong libraries. */

#include <agentgatt/agentgatt.h>

uint32_t agentgatt_port_lock(void)
{
	return 0;
}

void agentgatt_port_unlock(uint32_t key)
{
}

int main(void)
{
	static const agentgatt_config config;

	return agentgatt_init(&config, NULL, 0);
}
