/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_SHMEM_HEAP_H
#define NICAM_SHMEM_HEAP_H

void nicam_shmem_heap_stop(void);

#endif
