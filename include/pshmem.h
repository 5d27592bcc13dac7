/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* OpenSHMEM's profiling interface: each call again, with a p before its name. */
#ifndef NICAM_PSHMEM_H
#define NICAM_PSHMEM_H

#include "shmem.h"

#define NICAM_SHMEM_CALL(result, name, parameters) __extension__ extern result p##name parameters;
#include "nicam/shmem_calls.h"

#endif
