/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the card reports: ended runs, arrived frames and broken links. For struct nicam_board. */
#ifndef NICAM_VERBS_COMPLETION_H
#define NICAM_VERBS_COMPLETION_H

#include "verbs.h"

bool nicam_completions_take(struct nicam_port *port, u64 now);
void nicam_completions_watch(struct nicam_port *port);
void nicam_completions_woken(struct nicam_port *port);

#endif
