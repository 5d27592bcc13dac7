/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_INPUT_H
#define NICAM_INPUT_H

/* Replaces stdin. The node that holds the lock on this descriptor may read. */
void nicam_input_share(int lock);

#endif
