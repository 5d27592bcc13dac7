// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The public collectives: their checks, and the choice between the firmware and a
 * schedule of messages.
 */
#include <stdlib.h>
#include <string.h>

#include "issue.h"
#include "plan.h"

#define OPERAND_BYTES (NICAM_OPERAND_WORDS * sizeof(u64))

/* Above these, moving fewer bytes is worth taking more steps. */
#define DOUBLING_BYTES_MAX 61440
#define SCATTER_BLOCK_MIN 16384

/* A recipe's tag, with what else the members must agree on above it. */
enum kind {
	BARRIER,
	AGREEMENT,
	BROADCAST,
	ALLREDUCE
};
#define TAG(kind, detail) ((kind) | (u32)(detail) % (1U << 17) << 2)

/* A blocking call has a request of its own, and waits for it. */
struct call {
	struct nicam_team *team;
	struct nicam_port *port;
	struct nicam_request *request;
	bool background;
	struct nicam_request own;
};

static int begin(struct call *call, struct nicam_team *team, struct nicam_request *request,
		 bool background)
{
	*call = (struct call){
		team, team ? &team->core->port : NULL, request ?: &call->own, background, {}
	};
	*call->request = (struct nicam_request){};
	if (!team || (background && !request))
		return nicam_report(call->port, -EINVAL,
				    "a collective needs a team, and in the background a request");
	return nicam_check_caller(call->port);
}

static int end(struct call *call, int error)
{
	if (error)
		call->request->status = error;
	return error || call->background ? error : nicam_wait(call->port, call->request);
}

/* Defines a collective's blocking and background forms, from a function that starts it. */
#define UNWRAP(...) __VA_ARGS__
#define BOTH_FORMS(name, parameters, arguments)                                                 \
	int nicam_##name(struct nicam_team *team, UNWRAP parameters)                            \
	{                                                                                       \
		struct call call;                                                               \
                                                                                                \
		return end(&call,                                                               \
			   begin(&call, team, NULL, false) ?: name(&call, UNWRAP arguments));   \
	}                                                                                       \
                                                                                                \
	int nicam_##name##_start(struct nicam_team *team, UNWRAP parameters,                    \
				 struct nicam_request *request)                                 \
	{                                                                                       \
		struct call call;                                                               \
                                                                                                \
		return end(&call,                                                               \
			   begin(&call, team, request, true) ?: name(&call, UNWRAP arguments)); \
	}

static int start_round(struct call *call, struct nicam_collective *plan)
{
	plan->request = call->request;
	return nicam_round_start(call->team, plan, call->background);
}

static int barrier(struct nicam_team *team, struct nicam_request *request, bool background,
		   bool quiet)
{
	struct call call;
	int error = begin(&call, team, request, background);

	call.request->is_barrier = quiet;
	return end(&call,
		   error ?: start_round(&call, &(struct nicam_collective){ .quiet = quiet }));
}

int nicam_barrier(struct nicam_team *team)
{
	return barrier(team, NULL, false, true);
}

int nicam_barrier_start(struct nicam_team *team, struct nicam_request *request)
{
	return barrier(team, request, true, true);
}

int nicam_sync(struct nicam_team *team)
{
	return barrier(team, NULL, false, false);
}

int nicam_sync_start(struct nicam_team *team, struct nicam_request *request)
{
	return barrier(team, request, true, false);
}

int nicam_team_agree(struct nicam_team *team, const char *name, u64 value, int status)
{
	struct nicam_port *port = &team->core->port;
	u64 most[4] = { value, ~value, -(s64)status, status ? port->rank + 1 : 0 };
	struct nicam_collective plan = {
		.operand.recipe = NICAM_RECIPE(ARRAY_SIZE(most), NICAM_COMBINE_MAX,
					       NICAM_COMBINE_UNSIGNED, AGREEMENT),
		.result = (u8 *)most,
		.width = sizeof(u64),
		.length = sizeof(most),
	};
	struct call call;
	int error;

	memcpy(plan.operand.words, most, sizeof(most));
	error = end(&call, begin(&call, team, NULL, false) ?: start_round(&call, &plan));
	if (error || status)
		return error ?: status;
	if (most[2])
		return nicam_report(port, -(int)most[2], "%s() failed on rank %llu", name,
				    most[3] - 1);
	if (most[0] != ~most[1])
		return nicam_report(port, -EINVAL, "the ranks gave %s() different arguments", name);
	return 0;
}

static int check_buffers(struct call *call, const void *from, const void *to, size_t count,
			 size_t size)
{
	if (size && count > PTRDIFF_MAX / size)
		return nicam_report(call->port, -EOVERFLOW, "no buffer has %zu times %zu bytes",
				    count, size);
	if (count && size && (!from || !to))
		return nicam_report(call->port, -EINVAL, "a collective's buffer is NULL");
	return 0;
}

static struct nicam_bulk *new_bulk(struct call *call, bool (*plan)(struct nicam_bulk *), void *to,
				   size_t length, size_t scratch)
{
	struct nicam_bulk *bulk = malloc(sizeof(*bulk) + scratch);

	if (!bulk) {
		nicam_say(call->port, "no memory for a collective");
		return NULL;
	}
	memset(bulk, 0, offsetof(struct nicam_bulk, legs));
	bulk->has_edges = false;
	bulk->team = call->team;
	bulk->request = call->request;
	bulk->plan = plan;
	bulk->to = to;
	bulk->length = length;
	bulk->unit = 1;
	return bulk;
}

/* What is not the root's is zero, so or gives every member the root's bytes. */
static int broadcast_small(struct call *call, u32 root, void *data, size_t length)
{
	struct nicam_collective plan = {
		.operand.recipe = NICAM_RECIPE(
			nicam_pad(length) / sizeof(u64), NICAM_COMBINE_OR, NICAM_COMBINE_UNSIGNED,
			TAG(BROADCAST, root * sizeof(u64) + length % sizeof(u64))),
		.result = data,
		.width = sizeof(u64),
		.length = root == call->team->rank ? 0 : length,
	};

	if (root == call->team->rank && length)
		memcpy(plan.operand.words, data, length);
	return start_round(call, &plan);
}

static int broadcast(struct call *call, int root, void *data, size_t length)
{
	u32 size = call->team->size;
	bool scatters = size > 2 && length / size >= SCATTER_BLOCK_MIN;
	int error = nicam_team_member(call->team, root);
	struct nicam_bulk *bulk;

	error = error < 0 ? error : check_buffers(call, data, data, length, 1);
	if (error || length <= OPERAND_BYTES)
		return error ?: broadcast_small(call, root, data, length);
	bulk = new_bulk(call, scatters ? nicam_plan_broadcast_scatter : nicam_plan_broadcast_tree,
			data, length, 0);
	if (!bulk)
		return -ENOMEM;
	bulk->root = root;
	nicam_bulk_start(bulk, call->background);
	return 0;
}

BOTH_FORMS(broadcast, (int root, void *data, size_t length), (root, data, length))

static u64 widen(const struct nicam_element *element, const void *value)
{
	u64 sign = element->type == NICAM_COMBINE_SIGNED ? 1ULL << (8 * element->size - 1) % 64 : 0;
	u64 word = 0;

	memcpy(&word, value, element->size);
	return (word ^ sign) - sign;
}

static int allreduce_small(struct call *call, const u8 *from, void *to, size_t count,
			   const struct nicam_element *element, enum nicam_reduction op)
{
	struct nicam_collective plan = {
		.operand.recipe =
			NICAM_RECIPE(count, op, element->type, TAG(ALLREDUCE, element->size)),
		.result = to,
		.width = element->size,
		.length = count * element->size,
	};

	for (size_t i = 0; i < count; i++)
		plan.operand.words[i] = widen(element, from + i * element->size);
	return start_round(call, &plan);
}

static bool are_apart(const void *one, const void *other, size_t length)
{
	return (uintptr_t)one - (uintptr_t)other >= length &&
	       (uintptr_t)other - (uintptr_t)one >= length;
}

static int allreduce(struct call *call, const void *from, void *to, size_t count,
		     enum nicam_type type, enum nicam_reduction op)
{
	const struct nicam_element *element = nicam_element(type);
	struct nicam_bulk *bulk;
	size_t length;
	bool doubles;
	int error;

	if (!element || (u32)op > NICAM_XOR || !element->reducers[op])
		return nicam_report(call->port, -EINVAL, "there is no reduction %d on type %d", op,
				    type);
	error = check_buffers(call, from, to, count, element->size);
	if (error || count <= (element->in_firmware ? NICAM_OPERAND_WORDS : 0))
		return error ?: allreduce_small(call, from, to, count, element, op);

	length = count * element->size;
	doubles = length <= nicam_min(DOUBLING_BYTES_MAX, nicam_bulk_eager_bytes(call->team));
	bulk = doubles ? new_bulk(call, nicam_plan_allreduce_doubling, to, length, length) :
			 new_bulk(call, nicam_plan_allreduce_scatter, to, length, 0);
	if (!bulk)
		return -ENOMEM;
	bulk->unit = element->size;
	bulk->reducer = element->reducers[op];
	if (!doubles && call->team->size > 1 && are_apart(from, to, length))
		bulk->from = from;
	else if (from != to)
		memmove(to, from, length);
	nicam_bulk_start(bulk, call->background);
	return 0;
}

BOTH_FORMS(allreduce,
	   (const void *from, void *to, size_t count, enum nicam_type type,
	    enum nicam_reduction op),
	   (from, to, count, type, op))

static int allgather(struct call *call, const void *from, void *to, size_t length)
{
	int error = check_buffers(call, from, to, call->team->size, length);
	struct nicam_bulk *bulk;

	if (error || !length)
		return error;
	bulk = new_bulk(call, nicam_plan_allgather, to, call->team->size * length, 0);
	if (!bulk)
		return -ENOMEM;
	memmove(bulk->to + call->team->rank * length, from, length);
	nicam_bulk_start(bulk, call->background);
	return 0;
}

BOTH_FORMS(allgather, (const void *from, void *to, size_t length), (from, to, length))

static int allgatherv(struct call *call, const void *from, void *to, const size_t *lengths)
{
	u32 size = call->team->size, own = call->team->rank;
	struct nicam_bulk *bulk;
	size_t total = 0;

	for (u32 i = 0; lengths && i < size && total <= PTRDIFF_MAX; i++)
		total += nicam_min(lengths[i], (size_t)PTRDIFF_MAX + 1);
	if (!lengths || total > PTRDIFF_MAX || (total && !to) || (lengths[own] && !from))
		return nicam_report(call->port, -EINVAL,
				    "an allgather needs lengths, and buffers for them");
	bulk = new_bulk(call, nicam_plan_allgather, to, total, (size + 1) * sizeof(size_t));
	if (!bulk)
		return -ENOMEM;
	bulk->has_edges = true;
	bulk->scratch[0] = 0;
	for (u32 i = 0; i < size; i++)
		bulk->scratch[i + 1] = bulk->scratch[i] + lengths[i];
	if (lengths[own])
		memmove(bulk->to + bulk->scratch[own], from, lengths[own]);
	nicam_bulk_start(bulk, call->background);
	return 0;
}

BOTH_FORMS(allgatherv, (const void *from, void *to, const size_t *lengths), (from, to, lengths))

static int start_alltoall(struct call *call, struct nicam_bulk *bulk, const void *from,
			  struct nicam_span out, struct nicam_span in)
{
	if (!bulk)
		return -ENOMEM;
	bulk->from = from;
	if (in.length)
		memcpy(bulk->to + in.offset, bulk->from + out.offset, in.length);
	nicam_bulk_start(bulk, call->background);
	return 0;
}

static int alltoall(struct call *call, const void *from, void *to, size_t length)
{
	struct nicam_span own = { call->team->rank * length, length };
	int error = check_buffers(call, from, to, call->team->size, length);

	if (error || !length)
		return error;
	if (from == to)
		return nicam_report(call->port, -EINVAL, "an all-to-all cannot work in place");
	return start_alltoall(call, new_bulk(call, nicam_plan_alltoall, to, length, 0), from, own,
			      own);
}

BOTH_FORMS(alltoall, (const void *from, void *to, size_t length), (from, to, length))

static int alltoallv(struct call *call, const void *from, const struct nicam_span *sends, void *to,
		     const struct nicam_span *receives)
{
	u32 size = call->team->size, own = call->team->rank;
	size_t bytes = size * sizeof(*sends);
	struct nicam_bulk *bulk;

	if (!sends || !receives || sends[own].length != receives[own].length)
		return nicam_report(
			call->port, -EINVAL,
			"an all-to-all needs spans, of one length for the member itself");
	for (u32 i = 0; i < size; i++) {
		if ((sends[i].length && !from) || (receives[i].length && !to))
			return nicam_report(call->port, -EINVAL, "a collective's buffer is NULL");
	}
	bulk = new_bulk(call, nicam_plan_alltoall, to, 0, 2 * bytes);
	if (bulk) {
		bulk->sends = memcpy(bulk->scratch, sends, bytes);
		bulk->receives = memcpy((u8 *)bulk->scratch + bytes, receives, bytes);
	}
	return start_alltoall(call, bulk, from, sends[own], receives[own]);
}

BOTH_FORMS(alltoallv,
	   (const void *from, const struct nicam_span *sends, void *to,
	    const struct nicam_span *receives),
	   (from, sends, to, receives))
