/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* libibverbs, loaded on first use. Its calls for the data path are inline, and need no entry. */
#ifndef NICAM_IBVERBS_H
#define NICAM_IBVERBS_H

#include <infiniband/verbs.h>
#include <stdbool.h>

/* The header puts a macro in front of this one. */
#undef ibv_query_port

#define NICAM_IBVERBS_CALLS(X)      \
	X(_ibv_query_gid_ex)        \
	X(ibv_ack_cq_events)        \
	X(ibv_alloc_pd)             \
	X(ibv_close_device)         \
	X(ibv_create_comp_channel)  \
	X(ibv_create_cq)            \
	X(ibv_create_qp)            \
	X(ibv_create_srq)           \
	X(ibv_dealloc_pd)           \
	X(ibv_dereg_mr)             \
	X(ibv_destroy_comp_channel) \
	X(ibv_destroy_cq)           \
	X(ibv_destroy_qp)           \
	X(ibv_destroy_srq)          \
	X(ibv_free_device_list)     \
	X(ibv_get_cq_event)         \
	X(ibv_get_device_list)      \
	X(ibv_is_fork_initialized)  \
	X(ibv_modify_qp)            \
	X(ibv_open_device)          \
	X(ibv_query_device)         \
	X(ibv_query_port)           \
	X(ibv_reg_mr_iova2)         \
	X(ibv_wc_status_str)

struct nicam_ibverbs {
#define NICAM_IBVERBS_FIELD(name) typeof(&name) name;
	NICAM_IBVERBS_CALLS(NICAM_IBVERBS_FIELD)
#undef NICAM_IBVERBS_FIELD
};

/* Filled in once nicam_ibverbs_load() has returned true. */
extern struct nicam_ibverbs nicam_ib;

/* False if it is absent or too old. */
bool nicam_ibverbs_load(void);

#endif
