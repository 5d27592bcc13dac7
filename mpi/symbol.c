// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdlib.h>

#include "report.h"
#include "symbol.h"

/* An interpreter's extension keeps its MPI out of the global scope. */
static void *find_in_private_library(const char *name)
{
	static const char *const libraries[] = { "libmpi.so.40",       "libmpich.so.12",
						 "libmpi.so.12",       "libmpi.so",
						 "libmpi_mpifh.so.40", "libmpi_usempif08.so.40",
						 "libmpichfort.so.12", NULL };
	void *found = NULL;

	for (int i = 0; !found && libraries[i]; i++) {
		/* It stays open, as the address stays cached. */
		void *library = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);

		found = library ? dlsym(library, name) : NULL;
	}
	return found;
}

void *nicam_mpi_find(void *scope, const char *name, void **cache)
{
	void *found = dlsym(scope, name) ?: find_in_private_library(name);

	if (!found) {
		nicam_mpi_say("the program's MPI has no %s; run it without libnicam-mpi.so", name);
		exit(EXIT_FAILURE);
	}
	__atomic_store_n(cache, found, __ATOMIC_RELAXED);
	return found;
}
