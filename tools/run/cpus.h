/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef RUN_CPUS_H
#define RUN_CPUS_H

/* Divides our CPUs among @ranks ranks, unless there are too few. */
void cpus_divide(int ranks);

/* Binds the calling process to @rank's share, if cpus_divide() made one. */
void cpus_bind(int rank);

#endif
