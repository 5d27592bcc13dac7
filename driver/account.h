/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_DRIVER_ACCOUNT_H
#define NICAM_DRIVER_ACCOUNT_H

#include <linux/types.h>

/* What one port has taken from its opener's share. The accounts' mutex guards it. */
struct nicam_charge {
	struct nicam_account *account;
	size_t bytes;
};

void nicam_account_init(void);

/* These two return -EDQUOT past the share. */
int nicam_charge_open(struct nicam_charge *charge, size_t bytes);
int nicam_charge_add(struct nicam_charge *charge, size_t bytes);
void nicam_charge_drop(struct nicam_charge *charge, size_t bytes);
/* Gives back all that is left. */
void nicam_charge_close(struct nicam_charge *charge);

#endif
