/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* OpenSHMEM requires this header for extensions. There are none. */
#include "shmem.h"
