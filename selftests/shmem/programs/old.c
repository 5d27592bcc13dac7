// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A program of OpenSHMEM 1.0, with macros that a header could trip over. Also valid C89 and C++. */
#define g 9.81
#define size 2
#define put(x) x
#include <mpp/shmem.h>
#include <shmemx.h>
#include <stdio.h>

static long flag;

int main(void)
{
	long *block;

	start_pes(0);
	block = (long *)shmalloc(size * sizeof(long));
	*block = _my_pe();
	shmem_barrier_all();
#if defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L
	shmem_long_p(&flag, shmem_g(block, 0) + 1, (_my_pe() + 1) % _num_pes());
#else
	shmem_long_p(&flag, shmem_long_g(block, 0) + 1, (_my_pe() + 1) % _num_pes());
#endif
	shmem_wait(&flag, 0);
#ifdef __cplusplus
	shmem_long_wait((volatile long *)&flag, 0);
#endif
	printf("flag %ld\n", flag);
	return 0;
}
