/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Puts and gets as RDMA writes and reads. Both functions are for struct nicam_board. */
#ifndef NICAM_VERBS_RDMA_H
#define NICAM_VERBS_RDMA_H

#include "verbs.h"

int nicam_rdma_move(struct nicam_port *port, struct nicam_queue *queue,
		    struct nicam_transfer *transfer, struct nicam_pending *owner);
bool nicam_rdma_put_inline(struct nicam_port *port, struct nicam_conn *conn, u64 address,
			   const void *from, size_t length);

#endif
