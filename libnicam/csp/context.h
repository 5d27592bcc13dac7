/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* All that depends on the instruction set. A context is a stack pointer. */
#ifndef NICAM_CONTEXT_H
#define NICAM_CONTEXT_H

/* Stores the caller's context in *from, as a release, and goes on in to. */
void nicam_context_switch(void **from, void *to) __attribute__((visibility("hidden")));

/* entry never returns. top is aligned to 16 bytes. */
void *nicam_context_make(void *top, void (*entry)(void));

/* Takes a signal handler's third argument. */
char *nicam_context_interrupted(const void *ucontext);

#endif
