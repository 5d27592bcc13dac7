// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * For LD_AUDIT: makes Soft-RoCE look like another card, as the words in NICAM_TEST_CARD say.
 *   hardware  it has a real vendor
 *   small     it has low limits and no inline data, and aborts whoever passes one
 *   astray    its packets go to a queue pair that is not there
 */
#include <infiniband/verbs.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#undef ibv_query_port

#define QUEUE 20
#define COMPLETIONS 256
#define MESSAGE 20000

static bool hardware, small, astray;
static typeof(&ibv_query_device) real_query_device;
static typeof(&ibv_query_port) real_query_port;
static typeof(&ibv_create_qp) real_create_qp;
static typeof(&ibv_create_cq) real_create_cq;
static typeof(&ibv_create_srq) real_create_srq;
static typeof(&ibv_modify_qp) real_modify_qp;
static typeof(&ibv_post_send) real_post_send;

static void within(uint64_t value, uint64_t limit)
{
	if (small && value > limit)
		abort();
}

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *list, struct ibv_send_wr **refused)
{
	for (const struct ibv_send_wr *request = list; request; request = request->next) {
		if (request->num_sge)
			within(request->sg_list->length,
			       request->send_flags & IBV_SEND_INLINE ? 0 : MESSAGE);
	}
	return real_post_send(qp, list, refused);
}

static int query_device(struct ibv_context *context, struct ibv_device_attr *limits)
{
	int error = real_query_device(context, limits);

	if (hardware)
		limits->vendor_id = 1;
	if (small) {
		limits->max_qp_wr = limits->max_srq_wr = QUEUE;
		limits->max_cqe = COMPLETIONS;
		limits->max_qp_rd_atom = limits->max_qp_init_rd_atom = 1;
	}
	if (context->ops.post_send != post_send)
		real_post_send = context->ops.post_send;
	context->ops.post_send = post_send;
	return error;
}

static int query_port(struct ibv_context *context, uint8_t number,
		      struct _compat_ibv_port_attr *port)
{
	int error = real_query_port(context, number, port);

	if (small)
		((struct ibv_port_attr *)port)->max_msg_sz = MESSAGE;
	return error;
}

static struct ibv_qp *create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *wanted)
{
	within(wanted->cap.max_send_wr, QUEUE);
	if (!small || !wanted->cap.max_inline_data)
		return real_create_qp(pd, wanted);
	return NULL;
}

static struct ibv_cq *create_cq(struct ibv_context *context, int entries, void *own,
				struct ibv_comp_channel *channel, int vector)
{
	within(entries, COMPLETIONS);
	return real_create_cq(context, entries, own, channel, vector);
}

static struct ibv_srq *create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *wanted)
{
	within(wanted->attr.max_wr, QUEUE);
	return real_create_srq(pd, wanted);
}

static int modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *change, int fields)
{
	within(change->max_rd_atomic, 1);
	within(change->max_dest_rd_atomic, 1);
	change->dest_qp_num += astray ? 1000 : 0;
	return real_modify_qp(qp, change, fields);
}

unsigned int la_version(unsigned int version)
{
	const char *words = getenv("NICAM_TEST_CARD") ?: "";

	hardware = strstr(words, "hardware");
	small = strstr(words, "small");
	astray = strstr(words, "astray");
	return LAV_CURRENT;
}

unsigned int la_objopen(struct link_map *map, Lmid_t namespace, uintptr_t *cookie)
{
	if (strstr(map->l_name, "libnicam"))
		return LA_FLG_BINDFROM;
	return strstr(map->l_name, "libibverbs.so") ? LA_FLG_BINDTO : 0;
}

#define STAND_IN(call)                                               \
	if (!strcmp(name, "ibv_" #call)) {                           \
		real_##call = (typeof(real_##call))symbol->st_value; \
		return (uintptr_t)(call);                            \
	}

uintptr_t la_symbind64(Elf64_Sym *symbol, unsigned int index, uintptr_t *from, uintptr_t *to,
		       unsigned int *flags, const char *name)
{
	STAND_IN(query_device)
	STAND_IN(query_port)
	STAND_IN(create_qp)
	STAND_IN(create_cq)
	STAND_IN(create_srq)
	STAND_IN(modify_qp)
	return symbol->st_value;
}
