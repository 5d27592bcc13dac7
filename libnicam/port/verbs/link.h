/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A link's life, and the frames and wake-ups that cross it. */
#ifndef NICAM_VERBS_LINK_H
#define NICAM_VERBS_LINK_H

#include "verbs.h"

/* For struct nicam_board. */
int nicam_link_introduce(struct nicam_port *port, struct nicam_conn *conn, void *note);
int nicam_link_accept(struct nicam_port *port, struct nicam_conn *conn, const void *note);
int nicam_link_start(struct nicam_port *port, struct nicam_conn *conn);
bool nicam_link_lose(struct nicam_port *port, struct nicam_conn *conn, int error);
void nicam_link_send(struct nicam_port *port, struct nicam_conn *conn, struct iovec *frames,
		     u32 count, bool cautious);

/* Sends the frames that have waited for room, or drops those of a broken link. */
void nicam_links_unpark(struct nicam_verbs *verbs);

/* Has every peer's next put wake this rank. */
void nicam_links_warn(struct nicam_verbs *verbs);
void nicam_link_unwarn(struct nicam_verbs *verbs, struct nicam_link *link);

void nicam_links_stop(struct nicam_verbs *verbs);

#endif
