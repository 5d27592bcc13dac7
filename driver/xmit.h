/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_DRIVER_XMIT_H
#define NICAM_DRIVER_XMIT_H

#include <linux/types.h>

/* True if this CPU is inside one of our sends. Softirqs must be off. */
bool nicam_xmit_is_active(void);
void nicam_xmit_exit(void);

#endif
