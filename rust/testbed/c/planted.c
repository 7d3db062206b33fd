/* SPDX-License-Identifier: Apache-2.0 */

/* Accesses that examples/planted.rs turns into faults. */

void testbed_increment(int *counter);

void testbed_increment(int *counter)
{
	++*counter;
}
