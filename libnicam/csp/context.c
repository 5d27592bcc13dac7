// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <string.h>
#include <ucontext.h>

#include "context.h"

__thread void *nicam_local;

#define FUNCTION(name, body)                                                                   \
	__asm__(".pushsection .text; .p2align 4; .globl " #name "; .hidden " #name "; "        \
		".type " #name ", %function; " #name ": " body "; .size " #name ", . - " #name \
		"; .popsection")

#if defined(__x86_64__)

/* Six registers, where to go on, and a null return address that ends a backtrace. */
#define FRAME_WORDS 8
#define ENTRY_WORD 6
#define ENTRY(entry) (entry)
#define ARGUMENT_WORD 0
#define STACK_POINTER(machine) ((machine).gregs[REG_RSP])

FUNCTION(nicam_context_switch, "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15;"
			       "mov %rsp, %rax; mov %rsi, %rsp; mov %rax, (%rdi);"
			       "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret");

#elif defined(__aarch64__)

#define FRAME_WORDS 20
#define ENTRY_WORD 11
#define ENTRY(entry) nicam_context_enter
#define ARGUMENT_WORD 0
#define STACK_POINTER(machine) ((machine).sp)

FUNCTION(nicam_context_switch,
	 "sub sp, sp, #160; stp x19, x20, [sp]; stp x21, x22, [sp, #16]; stp x23, x24, [sp, #32];"
	 "stp x25, x26, [sp, #48]; stp x27, x28, [sp, #64]; stp x29, x30, [sp, #80];"
	 "stp d8, d9, [sp, #96]; stp d10, d11, [sp, #112]; stp d12, d13, [sp, #128];"
	 "stp d14, d15, [sp, #144]; mov x2, sp; mov sp, x1; stlr x2, [x0];"
	 "ldp x19, x20, [sp]; ldp x21, x22, [sp, #16]; ldp x23, x24, [sp, #32];"
	 "ldp x25, x26, [sp, #48]; ldp x27, x28, [sp, #64]; ldp x29, x30, [sp, #80];"
	 "ldp d8, d9, [sp, #96]; ldp d10, d11, [sp, #112]; ldp d12, d13, [sp, #128];"
	 "ldp d14, d15, [sp, #144]; add sp, sp, #160; ret");

/* Clears the link register, which ends a backtrace. */
void nicam_context_enter(void) __attribute__((visibility("hidden")));
FUNCTION(nicam_context_enter, "mov x30, xzr; mov x16, x19; br x16");

#else
#error "processes need x86-64 or arm64"
#endif

void *nicam_context_make(void *top, void (*entry)(void))
{
	void (**frame)(void) = (void (**)(void))top - FRAME_WORDS;

	memset(frame, 0, FRAME_WORDS * sizeof(*frame));
	frame[ARGUMENT_WORD] = entry;
	frame[ENTRY_WORD] = ENTRY(entry);
	return frame;
}

char *nicam_context_interrupted(const void *ucontext)
{
	return (char *)STACK_POINTER(((const ucontext_t *)ucontext)->uc_mcontext);
}
