/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_STACK_H
#define NICAM_STACK_H

#include "process.h"

/* It lies at the top of the stack that it describes. */
struct nicam_stack {
	char *limit; /* The lowest address that may be used. A gap lies below. */
	struct nicam_process *process; /* NULL while it is free. */
	struct nicam_stack *next_free, *older;
	void *fiber;
	int order; /* With the gap, it has 2 to the power of this many bytes, and a page. */
	bool is_guarded;
} __attribute__((aligned(16)));

/* A worker's own free stacks, all of the smallest size. */
struct nicam_stack_cache {
	struct nicam_stack *first;
	int count;
};

int nicam_stack_order(size_t bytes);
NICAM_ASIDE struct nicam_stack *nicam_stack_get(struct nicam_stack_cache *cache, size_t bytes);
void nicam_stack_put(struct nicam_stack_cache *cache, struct nicam_stack *stack);

static inline void nicam_stack_lend(struct nicam_stack *stack, struct nicam_process *process)
{
	stack->process = process;
	process->stack = stack;
	process->checked_below = stack->is_guarded ? stack->limit : (char *)stack;
}

/* Every stack that was ever made, through older. */
struct nicam_stack *nicam_stack_newest(void);

/* position is the stack pointer, or NULL if that is not known. */
bool nicam_stack_has_overflowed(const struct nicam_stack *stack, const char *position);
bool nicam_stack_gap_holds(const struct nicam_stack *stack, const char *address);

#endif
