/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_REMOTE_H
#define NICAM_REMOTE_H

#include "end.h"

extern const struct nicam_channel_kind nicam_remote_kind;

/* Joins the job, and leaves it when the program exits with status 0. */
void nicam_remote_join(const struct nicam_ends *ends);

#endif
