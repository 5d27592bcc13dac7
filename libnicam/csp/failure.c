// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Mistakes, overflows and deadlocks: explaining them, and ending the program. */
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "context.h"
#include "failure.h"
#include "worker.h"

#define SIGNAL_STACK_BYTES ((size_t)128 * 1024)
/* What the kernel keeps free below a thread's own stack. */
#define FIRST_GAP_BYTES ((size_t)1024 * 1024)
#define LISTED_MAX 10

static char speaker[32] = "nicam";
static struct sigaction earlier_action;
static char *first_limit, *first_top;

struct name {
	char text[96];
};

static struct name name_of(const struct nicam_process *process)
{
	struct name name;

	if (process->task.name)
		snprintf(name.text, sizeof(name.text), "%s", process->task.name);
	else
		snprintf(name.text, sizeof(name.text), "at %p", (void *)process->task.function);
	return name;
}

void nicam_failure_name_node(int node)
{
	snprintf(speaker, sizeof(speaker), "nicam: node %d", node);
}

/* Another thread may hold a stream for ever, as one that reads the terminal does. */
__attribute__((noreturn)) static void end_program(void)
{
	/* Unlike fflush(NULL), glibc's does not wait for that. It is what exit() calls. */
	fcloseall();
	_exit(EXIT_FAILURE);
}

void nicam_fail(const char *format, ...)
{
	va_list arguments;
	char text[512];

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	dprintf(STDERR_FILENO, "%s: %s\n", speaker, text);
	end_program();
}

/* The overflow may have struck inside malloc() or stdio, so this uses neither's locks. */
__attribute__((noreturn)) static void report_overflow(const struct nicam_process *process)
{
	char text[256];
	int length =
		snprintf(text, sizeof(text),
			 "%s: process %s overflowed its stack of %td KiB; ask for more bytes\n",
			 speaker, name_of(process).text,
			 (process->stack ? (char *)process->stack - process->stack->limit :
					   first_top - first_limit) /
				 1024);

	if (write(STDERR_FILENO, text, length) == length && !ftrylockfile(stdout))
		fflush_unlocked(stdout);
	_exit(EXIT_FAILURE);
}

void nicam_failure_check_stack(const struct nicam_process *process)
{
	if (nicam_stack_has_overflowed(process->stack, __builtin_frame_address(0)))
		report_overflow(process);
}

static void take_fault(int signal, siginfo_t *info, void *ucontext)
{
	const struct nicam_worker *own = nicam_worker_if_any();
	const struct nicam_process *process = own ? own->running : NULL;

	if (process && process->stack &&
	    (nicam_stack_gap_holds(process->stack, info->si_addr) ||
	     nicam_stack_has_overflowed(process->stack, nicam_context_interrupted(ucontext))))
		report_overflow(process);
	if (process && process->is_first &&
	    (size_t)(first_limit + getpagesize() - nicam_context_interrupted(ucontext)) <
		    FIRST_GAP_BYTES)
		report_overflow(process);
	/* A process without a guard may have run over this one. */
	for (const struct nicam_stack *stack = nicam_stack_newest(); stack; stack = stack->older) {
		if (stack->process && nicam_stack_has_overflowed(stack, NULL))
			report_overflow(stack->process);
	}
	if (earlier_action.sa_flags & SA_SIGINFO) {
		earlier_action.sa_sigaction(signal, info, ucontext);
		return;
	}
	sigaction(signal, &earlier_action, NULL);
	raise(signal);
}

void nicam_failure_watch_thread(void)
{
	stack_t stack;

	if (sigaltstack(NULL, &stack) || !(stack.ss_flags & SS_DISABLE))
		return;
	stack = (stack_t){ .ss_sp = nicam_map(-1, 0, SIGNAL_STACK_BYTES),
			   .ss_size = SIGNAL_STACK_BYTES };
	if (!stack.ss_sp || sigaltstack(&stack, NULL))
		nicam_fail("no stack for signals: %m");
}

void nicam_failure_watch(void)
{
	struct sigaction action = { .sa_sigaction = take_fault,
				    .sa_flags = SA_SIGINFO | SA_ONSTACK };
	pthread_attr_t attributes;
	size_t size;

	if (!pthread_getattr_np(pthread_self(), &attributes)) {
		pthread_attr_getstack(&attributes, (void **)&first_limit, &size);
		pthread_attr_destroy(&attributes);
		first_top = first_limit + size;
	}
	nicam_failure_watch_thread();
	sigaction(SIGSEGV, &action, &earlier_action);
}

static void list(FILE *report, const struct nicam_process *process, long *count)
{
	if (++*count <= LISTED_MAX)
		fprintf(report, "%s:   process %s waits for %s\n", speaker, name_of(process).text,
			process->waits_for);
}

void nicam_failure_deadlock(void)
{
	char text[4096] = "";
	FILE *report = fmemopen(text, sizeof(text) - 1, "w") ?: stderr;
	long count = 0;

	if (!nicam_runtime.first_has_stopped)
		list(report, &nicam_runtime.first, &count);
	for (const struct nicam_stack *stack = nicam_stack_newest(); stack; stack = stack->older) {
		if (stack->process)
			list(report, stack->process, &count);
	}
	if (!count)
		exit(EXIT_SUCCESS);
	fflush(report);
	dprintf(STDERR_FILENO, "%s: deadlock: all processes wait, %ld in all\n%s", speaker, count,
		text);
	end_program();
}
