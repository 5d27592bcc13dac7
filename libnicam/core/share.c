// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Private pages that move into a segment, and keep their address. */
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "core.h"

/* It outlasts its port, as the mapping does. */
struct share {
	struct share *next;
	struct nicam_port *port; /* Only while it is being made. */
	u64 *base;
	size_t size;
	u64 *copy; /* For the child, during a fork(). */
};

static pthread_mutex_t shares_lock = PTHREAD_MUTEX_INITIALIZER;
static struct share *shares;

static bool moving;

/* to is zeroed, and pages that hold nothing stay untouched. A sanitizer's red zones come along. */
static __attribute__((no_sanitize("address", "thread"))) void copy_words(u64 *to, const u64 *from,
									 size_t size)
{
	for (size_t i = 0; i < size / sizeof(*from); i++) {
		if (from[i])
			to[i] = from[i];
	}
}

static void copy_for_child(void)
{
	pthread_mutex_lock(&shares_lock);
	for (struct share *share = shares; share; share = share->next) {
		share->copy = mmap(NULL, share->size, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		if (share->copy != MAP_FAILED)
			copy_words(share->copy, share->base, share->size);
	}
}

static void drop_copies(void)
{
	for (struct share *share = shares; share; share = share->next) {
		if (share->copy != MAP_FAILED)
			munmap(share->copy, share->size);
	}
	pthread_mutex_unlock(&shares_lock);
}

static void take_copies(void)
{
	for (; shares; shares = shares->next) {
		if (shares->copy == MAP_FAILED ||
		    mremap(shares->copy, shares->size, shares->size, MREMAP_MAYMOVE | MREMAP_FIXED,
			   shares->base) == MAP_FAILED) {
			nicam_say(NULL, "no memory for a child's copy of %zu shared bytes",
				  shares->size);
			_exit(EXIT_FAILURE);
		}
	}
	pthread_mutex_unlock(&shares_lock);
}

/* Before the program's own handlers, so that ours run last before a fork and first after. */
static __attribute__((constructor)) void watch_forks(void)
{
	pthread_atfork(copy_for_child, drop_copies, take_copies);
}

/* The instruction then runs again. If it faults again, that is for the program's own action. */
static void wait_for_move(int number)
{
	while (nicam_acquire(&moving))
		sched_yield();
}

static int move_pages(struct nicam_segment *segment, struct share *share)
{
	if (mprotect(share->base, share->size, PROT_READ))
		return -errno;
	copy_words((u64 *)segment->base, share->base, share->size);
	if (mmap(share->base, share->size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
		 segment->fd, 0) != MAP_FAILED)
		return 0;
	mprotect(share->base, share->size, PROT_READ | PROT_WRITE);
	return -ENOMEM;
}

/* A store between the copy and the new mapping would be lost, so it faults, and waits. */
static int move_in(struct nicam_segment *segment, void *context)
{
	struct share *share = context;
	sigset_t before = nicam_signals_block();
	int error;

	pthread_mutex_lock(&shares_lock);
	nicam_store(&moving, true);
	error = move_pages(segment, share);
	nicam_release(&moving, false);
	if (!error) {
		share->next = shares;
		shares = share;
	}
	pthread_mutex_unlock(&shares_lock);
	nicam_signals_restore(&before);

	if (error)
		return nicam_report(share->port, error, "cannot share the %zu bytes at %p: %s",
				    share->size, (void *)share->base, strerror(-error));
	share->port = NULL;
	return 0;
}

int nicam_share(struct nicam_port *port, void *base, size_t size, struct nicam_mem *mem)
{
	struct nicam_core *core = nicam_core_of(port);
	struct sigaction waiting = { .sa_handler = wait_for_move, .sa_flags = SA_ONSTACK },
			 users_action;
	struct share *share = malloc(sizeof(*share));
	int status = share ? 0 : nicam_report(port, -ENOMEM, "no memory for a segment"), id;

	*mem = (struct nicam_mem){ .address = NICAM_NOWHERE };
	if (!base || !size || ((uintptr_t)base | size) % getpagesize())
		status = nicam_report(port, -EINVAL, "only whole pages can be shared");
	id = nicam_team_agree(nicam_world(port), __func__, size, status) ?: status;
	if (id) {
		free(share);
		return id;
	}
	*share = (struct share){ .port = port, .base = base, .size = size };
	pthread_mutex_lock(&core->heap.lock);
	sigaction(SIGSEGV, &waiting, &users_action);
	id = nicam_heap_add_segment(core, size, 1, move_in, share);
	sigaction(SIGSEGV, &users_action, NULL);
	pthread_mutex_unlock(&core->heap.lock);
	if (share->port)
		free(share);
	if (id < 0)
		return id;
	*mem = (struct nicam_mem){ base, size, port->segments[id].address };
	return 0;
}
