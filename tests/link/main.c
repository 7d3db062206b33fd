/* All that the library asks of a program at link time. */

#include <agentgatt/agentgatt.h>

uint32_t agentgatt_port_lock(void)
{
	return 0;
}

void agentgatt_port_unlock(uint32_t key)
{
	(void)key;
}

int main(void)
{
	return 0;
}
