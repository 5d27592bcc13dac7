// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Collectives, on teams and on active sets. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "active_set.h"
#include "team.h"

static void broadcast(struct nicam_team *team, void *to, const void *from, size_t length, int root)
{
	must(nicam_broadcast(team, root, nicam_team_rank(team) == root ? (void *)from : to,
			     length));
}

/* Unlike an active set's, a team's root gets the data too. */
static void broadcast_to_all(struct nicam_team *team, void *to, const void *from, size_t length,
			     int root)
{
	broadcast(team, to, from, length, root);
	if (nicam_team_rank(team) == root && to != from && length)
		memmove(to, from, length);
}

static void collect(struct nicam_team *team, void *to, const void *from, size_t length)
{
	size_t *lengths = nicam_shmem_scratch(nicam_team_size(team), sizeof(*lengths));

	must(nicam_allgather(team, &length, lengths, sizeof(length)));
	must(nicam_allgatherv(team, from, to, lengths));
	free(lengths);
}

static void copy_strided(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride,
			 size_t count, size_t size)
{
	for (size_t i = 0; i < count; i++)
		memcpy(to + i * to_stride * size, from + i * from_stride * size, size);
}

static void alltoalls(struct nicam_team *team, void *to, const void *from, ptrdiff_t to_stride,
		      ptrdiff_t from_stride, size_t count, size_t size)
{
	size_t total = bytes_of(count, nicam_team_size(team));
	char *out, *in;

	if (to_stride < 1 || from_stride < 1)
		nicam_shmem_fatal("an all-to-all's strides must be 1 or more, and are %td and %td",
				  to_stride, from_stride);
	out = nicam_shmem_scratch(total, 2 * size);
	in = out + total * size;
	copy_strided(out, 1, from, from_stride, total, size);
	must(nicam_alltoall(team, out, in, count * size));
	copy_strided(to, to_stride, in, 1, total, size);
	free(out);
}

/* Both define a call from a statement, which sees the core's team. */
#define ON_TEAM(name, parameters, statement)                              \
	CALL(int, name, shmem_team_t handle, NICAM_SHMEM_LIST parameters) \
	{                                                                 \
		struct nicam_team *team = nicam_shmem_core_team(handle);  \
                                                                          \
		statement;                                                \
		return 0;                                                 \
	}
#define ON_SET(name, parameters, statement)                                                  \
	CALL(void, name, NICAM_SHMEM_LIST parameters)                                        \
	{                                                                                    \
		struct active_set set = {                                                    \
			.start = start, .log_stride = log_stride, .size = size, .sync = sync \
		};                                                                           \
		struct nicam_team *team;                                                     \
                                                                                             \
		nicam_shmem_active_set_enter(&set);                                          \
		team = set.team;                                                             \
		statement;                                                                   \
		nicam_shmem_active_set_leave(&set);                                          \
	}
#define SET int start, int log_stride, int size

CALL(void, shmem_barrier_all, void)
{
	must(nicam_barrier(nicam_world(the_port())));
}

CALL(void, shmem_sync_all, void)
{
	must(nicam_sync(nicam_world(the_port())));
}

CALL(int, shmem_team_sync, shmem_team_t team)
{
	must(nicam_sync(nicam_shmem_core_team(team)));
	return 0;
}

ON_SET(shmem_barrier, (SET, long *sync), must(nicam_barrier(team)))
ON_SET(shmem_sync, (SET, long *sync), must(nicam_sync(team)))

/* Those that are the same on both. more has the last parameters. */
#define MOVES(ON, T, before, after, unit, more)                                \
	ON(shmem##before##_collect##after,                                     \
	   (T * to, const T *from, size_t count NICAM_SHMEM_LIST more),        \
	   collect(team, to, from, bytes_of(count, unit)))                     \
	ON(shmem##before##_fcollect##after,                                    \
	   (T * to, const T *from, size_t count NICAM_SHMEM_LIST more),        \
	   must(nicam_allgather(team, from, to, bytes_of(count, unit))))       \
	ON(shmem##before##_alltoall##after,                                    \
	   (T * to, const T *from, size_t count NICAM_SHMEM_LIST more),        \
	   must(nicam_alltoall(team, from, to, bytes_of(count, unit))))        \
	ON(shmem##before##_alltoalls##after,                                   \
	   (T * to, const T *from, ptrdiff_t to_stride, ptrdiff_t from_stride, \
	    size_t count NICAM_SHMEM_LIST more),                               \
	   alltoalls(team, to, from, to_stride, from_stride, count, unit))
#define TEAM_MOVES(T, before, after, unit)                                                         \
	MOVES(ON_TEAM, T, before, after, unit, ())                                                 \
	ON_TEAM(shmem##before##_broadcast##after, (T * to, const T *from, size_t count, int root), \
		broadcast_to_all(team, to, from, bytes_of(count, unit), root))
#define SET_MOVES(bits)                                                               \
	MOVES(ON_SET, void, , bits, (bits) / 8, (, SET, long *sync))                  \
	ON_SET(shmem_broadcast##bits,                                                 \
	       (void *to, const void *from, size_t count, int root, SET, long *sync), \
	       broadcast(team, to, from, bytes_of(count, (bits) / 8), root))
#define TYPED_MOVES(T, name, unused) TEAM_MOVES(T, name, , sizeof(T))

NICAM_SHMEM_RMA(TYPED_MOVES, )
TEAM_MOVES(void, , mem, 1)
SET_MOVES(32)
SET_MOVES(64)

/* clang-format off */
#define INTEGER(T, narrowest) ((narrowest) + __builtin_ctz(sizeof(T)))
#define TYPE_OF(T) _Generic((T)0, \
	float: NICAM_FLOAT, double: NICAM_DOUBLE, long double: NICAM_LONG_DOUBLE, \
	float _Complex: NICAM_COMPLEX_FLOAT, double _Complex: NICAM_COMPLEX_DOUBLE, \
	char: CHAR_MIN ? NICAM_INT8 : NICAM_UINT8, \
	signed char: NICAM_INT8, short: NICAM_INT16, int: NICAM_INT32, \
	long: INTEGER(T, NICAM_INT8), long long: NICAM_INT64, default: INTEGER(T, NICAM_UINT8))
/* clang-format on */

#define REDUCE(T, name, call)                                             \
	ON_TEAM(shmem##name##call, (T * to, const T *from, size_t count), \
		must(nicam_allreduce(team, from, to, count, TYPE_OF(T),   \
				     (enum nicam_reduction)code##call)))
#define TO_ALL(T, name, call)                                                                   \
	ON_SET(shmem##name##call, (T * to, const T *from, int count, SET, T *work, long *sync), \
	       must(nicam_allreduce(team, from, to, count, TYPE_OF(T),                          \
				    (enum nicam_reduction)code##call)))
#define REDUCTION(types, old_types, reduce, to_all, op) \
	enum {                                          \
		code##reduce = (op),                    \
		code##to_all = (op)                     \
	};                                              \
	types(REDUCE, reduce) old_types(TO_ALL, to_all)

NICAM_SHMEM_REDUCTIONS(REDUCTION)
