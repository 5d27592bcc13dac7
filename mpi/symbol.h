/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The program's MPI, found by name when it is first needed.
 *
 * This library links to no MPI. If it did, preloading would bring Open MPI into every shell, and
 * put it in front of any other MPI that a program loads indirectly.
 */
#ifndef NICAM_MPI_SYMBOL_H
#define NICAM_MPI_SYMBOL_H

#include <dlfcn.h>
#include <mpi.h>

/* scope is one of dlsym()'s. Ends the process if there is no such symbol. */
void *nicam_mpi_find(void *scope, const char *name, void **cache);

#define SYMBOL_IN(scope, name)                                \
	({                                                    \
		static void *cache_;                          \
		__atomic_load_n(&cache_, __ATOMIC_RELAXED) ?: \
							     nicam_mpi_find(scope, name, &cache_); \
	})
#define SYMBOL(name) SYMBOL_IN(RTLD_DEFAULT, name)

#define PMPI(name) ((typeof(&PMPI_##name))SYMBOL("PMPI_" #name))

/* mpi.h defines MPI_COMM_WORLD, MPI_INT and the other handles through this. */
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) ((type)SYMBOL(#global))

/* The standard has no way to join its progress loop. These two are Open MPI's own. */
static inline void nicam_mpi_progress(void)
{
	((void (*)(void))SYMBOL("opal_progress"))();
}

/* The callback returns how many things it has completed. */
static inline int nicam_mpi_join_progress(int (*callback)(void))
{
	return ((int (*)(int (*)(void)))SYMBOL("opal_progress_register"))(callback);
}

#endif
