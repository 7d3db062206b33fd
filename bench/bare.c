/* Takes the place of the library, its port and the tools, so that their size can be subtracted. */

#include "bench.h"

size_t bench_start(void)
{
	return 0;
}

void bench_serve(const uint8_t *frame, size_t size, size_t fragment)
{
	(void)frame;
	(void)size;
	(void)fragment;
}
