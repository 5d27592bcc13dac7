// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <pthread.h>
#include <string.h>

#include "active_set.h"

/* The rest of a rank's teams are the program's. Further sets are formed for each call. */
#define KEPT_MAX 24

#define RADIX 8

/* The words of pSync, while a team is formed. */
enum {
	ARRIVED,
	RELEASED,
	OFFERED
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct active_set kept[KEPT_MAX];
static int kept_count, promised; /* The second counts those that are being formed too. */

static int pe_at(const struct active_set *set, int index)
{
	return set->start + (index << set->log_stride);
}

static int own_index(const struct active_set *set)
{
	return (pshmem_my_pe() - set->start) >> set->log_stride;
}

static void take(long *word, long count)
{
	pshmem_long_wait_until(word, SHMEM_CMP_GE, count);
	__atomic_fetch_sub(word, count, __ATOMIC_ACQ_REL);
}

/* A barrier over a tree, which leaves pSync as it found it. */
static void meet(const struct active_set *set)
{
	int own = own_index(set), first = own * RADIX + 1, children = 0;

	while (children < RADIX && first + children < set->size)
		children++;
	take(&set->sync[ARRIVED], children);
	if (own) {
		pshmem_long_atomic_inc(&set->sync[ARRIVED], pe_at(set, (own - 1) / RADIX));
		take(&set->sync[RELEASED], 1);
	}
	for (int i = 0; i < children; i++)
		pshmem_long_atomic_inc(&set->sync[RELEASED], pe_at(set, first + i));
	pshmem_quiet();
}

static int gather(void *context, const void *mine, void *all, size_t length)
{
	const struct active_set *set = context;
	long *offer = &set->sync[OFFERED];

	if (length > (SHMEM_SYNC_SIZE - OFFERED) * sizeof(long))
		return -1;
	memcpy(offer, mine, length);
	meet(set);
	for (int i = 0; i < set->size; i++)
		pshmem_getmem_nbi((char *)all + i * length, offer, length, pe_at(set, i));
	pshmem_quiet();
	meet(set);
	memset(offer, 0, length);
	return 0;
}

static void check(const struct active_set *set)
{
	long pe = pshmem_my_pe() - (long)set->start;

	if (set->start < 0 || set->size < 1 || set->log_stride < 0 || set->log_stride > 30 ||
	    set->start + ((set->size - 1L) << set->log_stride) >= pshmem_n_pes() || pe < 0 ||
	    pe % (1L << set->log_stride) || pe >> set->log_stride >= set->size)
		nicam_shmem_fatal(
			"the active set with start %d, log stride %d and size %d leaves the job, or leaves this PE out",
			set->start, set->log_stride, set->size);
}

/* Threads may use one set at once, each with its own pSync. */
static struct nicam_team *find(const struct active_set *set)
{
	int count = __atomic_load_n(&kept_count, __ATOMIC_ACQUIRE);

	if (set->size == pshmem_n_pes() && !nicam_shmem_is_threaded)
		return nicam_world(the_port());
	for (const struct active_set *old = kept; old < &kept[count]; old++) {
		if (old->start == set->start && old->log_stride == set->log_stride &&
		    old->size == set->size && (old->sync == set->sync || !nicam_shmem_is_threaded))
			return old->team;
	}
	return NULL;
}

/* Only if all members have room, since they must agree next time on whether it is there. */
static bool try_to_keep(const struct active_set *set)
{
	int room = __atomic_add_fetch(&promised, 1, __ATOMIC_RELAXED) <= KEPT_MAX;

	must(nicam_allreduce(set->team, &room, &room, 1, NICAM_INT32, NICAM_AND));
	if (!room) {
		__atomic_sub_fetch(&promised, 1, __ATOMIC_RELAXED);
		return false;
	}
	pthread_mutex_lock(&lock);
	kept[kept_count] = *set;
	__atomic_store_n(&kept_count, kept_count + 1, __ATOMIC_RELEASE);
	pthread_mutex_unlock(&lock);
	return true;
}

void nicam_shmem_active_set_enter(struct active_set *set)
{
	check(set);
	set->team = find(set);
	set->kept = set->team;
	if (set->team)
		return;
	must(nicam_team_form(the_port(),
			     &(struct nicam_bootstrap){ own_index(set), set->size, gather, set },
			     &set->team));
	set->kept = try_to_keep(set);
}

void nicam_shmem_active_set_leave(struct active_set *set)
{
	if (!set->kept)
		must(nicam_team_free(set->team));
}
