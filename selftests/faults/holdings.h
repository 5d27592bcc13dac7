/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_HOLDINGS_H
#define NICAM_HOLDINGS_H

/*
 * Prints "holds map_id 7" or the like for each BPF object that the process has open, and then
 * "rank 0 has 12 descriptors on bpf". The board is what the kernel shows, whatever was asked for.
 */
void holdings_print(void);

#endif
