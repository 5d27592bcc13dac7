/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_DRIVER_FDINFO_H
#define NICAM_DRIVER_FDINFO_H

struct file;
struct seq_file;

void nicam_fdinfo_show(struct seq_file *out, struct file *file);

#endif
