/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef RUN_PROCFS_H
#define RUN_PROCFS_H

/* Writes one setting under /proc. Returns 0 or a negative errno. */
int procfs_write(const char *path, const char *text);

#endif
