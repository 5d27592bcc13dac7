// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <dlfcn.h>

#include "../port/system.h"
#include "hybrid.h"

/* MPI allows both at any time, from any thread. A weak reference finds a static library too. */
typedef int mpi_query_fn(int *flag);
extern mpi_query_fn MPI_Initialized __attribute__((weak));
extern mpi_query_fn MPI_Finalized __attribute__((weak));

static enum nicam_mpi_state query(mpi_query_fn *initialized, mpi_query_fn *finalized)
{
	int began = 0, ended = 0;

	if (!initialized || !finalized)
		return NICAM_MPI_ABSENT;
	initialized(&began);
	finalized(&ended);
	return ended ? NICAM_MPI_FINALIZED : began ? NICAM_MPI_RUNNING : NICAM_MPI_LOADED;
}

enum nicam_mpi_state nicam_mpi_state(void)
{
	/* An interpreter loads MPI late, and keeps its symbols out of sight. */
	static const char *const names[] = { "libmpich.so.12", "libmpi.so.12", "libmpi.so.40" };
	enum nicam_mpi_state state = query(MPI_Initialized, MPI_Finalized);

	for (size_t i = 0; state == NICAM_MPI_ABSENT && i < ARRAY_SIZE(names); i++) {
		void *library = dlopen(names[i], RTLD_LAZY | RTLD_NOLOAD);

		if (!library)
			continue;
		state = query(dlsym(library, "MPI_Initialized"), dlsym(library, "MPI_Finalized"));
		dlclose(library);
	}
	return state;
}
