/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_SHMEM_ENVIRONMENT_H
#define NICAM_SHMEM_ENVIRONMENT_H

/* Checks the SHMEM_* variables, before the job is joined. Returns 0 or -EINVAL. */
int nicam_shmem_environment_check(void);

/* Prints what they ask for, once it has been. */
void nicam_shmem_environment_print(void);

#endif
