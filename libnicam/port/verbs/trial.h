/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Whether the ranks' cards reach each other, which no address can tell. */
#ifndef NICAM_VERBS_TRIAL_H
#define NICAM_VERBS_TRIAL_H

#include <nicam.h>

#include "../settings.h"

/* Every rank calls it, and gets the same answer: 1, 0, or the allgather's error. */
int nicam_verbs_try(const struct nicam_settings *settings, const struct nicam_bootstrap *job);

#endif
