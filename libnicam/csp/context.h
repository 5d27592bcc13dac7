/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* All that depends on the instruction set. A context is a stack pointer. */
#ifndef NICAM_CONTEXT_H
#define NICAM_CONTEXT_H

/*
 * Goes on in to, and releases the caller's context into *from. It leaves the stack first, or a
 * signal's handler could use that while another worker does.
 */
void nicam_context_switch(void **from, void *to) __attribute__((visibility("hidden")));

/* entry never returns. top is aligned to 16 bytes. */
void *nicam_context_make(void *top, void (*entry)(void));

/* Takes a signal handler's third argument. */
char *nicam_context_interrupted(const void *ucontext);

/* Read it with nicam_context_local(). The compiler might keep its address across a switch. */
extern __thread void *nicam_local __attribute__((visibility("hidden"), tls_model("initial-exec")));

static inline void *nicam_context_local(void)
{
	void *value;

#if defined(__x86_64__)
	__asm__ volatile("mov nicam_local@gottpoff(%%rip), %0; mov %%fs:(%0), %0"
			 : "=r"(value)
			 :
			 : "memory");
#else
	void *thread;

	__asm__ volatile("mrs %1, tpidr_el0; adrp %0, :gottprel:nicam_local;"
			 "ldr %0, [%0, #:gottprel_lo12:nicam_local]; ldr %0, [%1, %0]"
			 : "=&r"(value), "=&r"(thread)
			 :
			 : "memory");
#endif
	return value;
}

#endif
