// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* OpenSHMEM's cases. With NICAM_TEST_ONE_THREAD, it starts through plain shmem_init(). */
#include "suite.h"

int main(int argc, char **argv)
{
	int provided = -1;

	suite_list_if_asked(argc, argv);
	if (getenv("NICAM_TEST_ONE_THREAD")) {
		shmem_init();
	} else {
		OK(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided));
		EQUAL(provided, SHMEM_THREAD_MULTIPLE);
	}
	suite_run(argc, argv, shmem_my_pe(), shmem_n_pes(), shmem_barrier_all);
	shmem_finalize();
	return EXIT_SUCCESS;
}
