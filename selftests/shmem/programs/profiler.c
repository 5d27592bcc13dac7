// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Counts the calls of shmem_long_p() in the program that it is linked with. */
#include <pshmem.h>
#include <stdio.h>

void shmem_long_p(long *to, long value, int pe)
{
	puts("profiled");
	pshmem_long_p(to, value, pe);
}
