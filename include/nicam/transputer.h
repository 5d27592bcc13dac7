/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What conc.h and cif.h spell alike. Include one of those. */
#ifndef NICAM_TRANSPUTER_H
#define NICAM_TRANSPUTER_H

#include <stdlib.h>
#include <string.h>

#include <nicam/vchan.h>

#define _node_number nicam_node_number()

typedef struct nicam_channel Channel;

#define NICAM_WORDS_MAX 12

typedef uintptr_t nicam_word;
typedef struct nicam_call Process;

struct nicam_call {
	struct nicam_task task;
	void (*function)(void);
	nicam_word words[NICAM_WORDS_MAX];
};

/* Channels */

/* A virtual channel needs neither of these, and lasts as long as the program. */
static inline void ChanInit(Channel *channel)
{
	if (!nicam_vchan_handle(channel))
		memset(channel, 0, sizeof(*channel));
}

static inline void ChanFree(Channel *channel)
{
	if (!nicam_vchan_handle(channel))
		free(channel);
}

static inline Channel *ChanAlloc(void)
{
	return calloc(1, sizeof(Channel));
}

#define VChan nicam_vchan
#define ChanIn nicam_channel_receive
#define ChanOut nicam_channel_send

static inline void ChanOutInt(Channel *channel, int value)
{
	ChanOut(channel, &value, sizeof(value));
}

static inline void ChanOutChar(Channel *channel, char value)
{
	ChanOut(channel, &value, sizeof(value));
}

/* Time, in the transputer's ticks of 64 microseconds. It wraps. */

#define NICAM_TICK 64000

static inline int Time(void)
{
	return (int)(nicam_time() / NICAM_TICK);
}

static inline uint64_t nicam_deadline_of(int time)
{
	uint64_t now = nicam_time() / NICAM_TICK;
	int ahead = (int)((unsigned int)time - (unsigned int)now);

	return ahead < 0 ? NICAM_SKIP : (now + (uint64_t)ahead + 1) * NICAM_TICK;
}

static inline void ProcAfter(int time)
{
	nicam_sleep_until(nicam_deadline_of(time));
}

static inline void ProcWait(int ticks)
{
	nicam_sleep_until(ticks > 0 ? nicam_time() + (uint64_t)ticks * NICAM_TICK : NICAM_SKIP);
}

/* Processes */

/* Both ABIs give each integer or pointer one word, and let a function ignore the last ones. */
static inline void nicam_call_run(void *argument)
{
	typedef nicam_word W;
	Process *process = argument;
	const W *w = process->words;

	((void (*)(Process *, W, W, W, W, W, W, W, W, W, W, W, W))process->function)(
		process, w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11]);
}

static inline Process *nicam_call_new(void (*function)(void), const char *name, size_t stack_bytes,
				      const nicam_word *counted)
{
	Process *process;

	if (counted[0] > NICAM_WORDS_MAX)
		nicam_fail("%s cannot take %d arguments; ProcAlloc() passes up to %d", name,
			   (int)counted[0], NICAM_WORDS_MAX);
	process = malloc(sizeof(*process));
	if (!process)
		return NULL;
	process->task = (struct nicam_task){ nicam_call_run, process, stack_bytes, name };
	process->function = function;
	memcpy(process->words, counted + 1, sizeof(process->words));
	return process;
}

/* A floating-point argument does not compile, since it would go in the wrong register. */
#define NICAM_INTEGER_OR_POINTER(x) \
	((nicam_word)(x) * sizeof(char[__builtin_classify_type(x) == 8 ? -1 : 1]))
#define NICAM_FOUR_WORDS(a, b, c, d)                                                           \
	NICAM_INTEGER_OR_POINTER(a), NICAM_INTEGER_OR_POINTER(b), NICAM_INTEGER_OR_POINTER(c), \
		NICAM_INTEGER_OR_POINTER(d)
#define NICAM_PADDED_WORDS(count, a, b, c, d, e, f, g, h, i, j, k, l, ...)                        \
	((const nicam_word[]){ count, NICAM_FOUR_WORDS(a, b, c, d), NICAM_FOUR_WORDS(e, f, g, h), \
			       NICAM_FOUR_WORDS(i, j, k, l) })
#define NICAM_WORDS(...) NICAM_PADDED_WORDS(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)

/* ProcAlloc(function, stack_bytes or 0, argument_count, ...) */
#define ProcAlloc(function, stack_bytes, ...) \
	nicam_call_new((void (*)(void))(function), #function, stack_bytes, NICAM_WORDS(__VA_ARGS__))

/* Gives a process that is not running other arguments. */
#define ProcParam(process, ...) \
	memcpy((process)->words, NICAM_WORDS(0, __VA_ARGS__) + 1, sizeof((process)->words))

#define ProcFree free
#define ProcReschedule nicam_yield
#define ProcStop nicam_stop

static inline void ProcRun(Process *process)
{
	nicam_spawn(NULL, &process->task);
}

/* A list ends with NULL. */
static inline void ProcParList(Process *const *list)
{
	struct nicam_group group = { { 0 } };

	for (; *list; list++)
		nicam_spawn(&group, &(*list)->task);
	nicam_join(&group);
}

#define ProcPar(...) ProcParList((Process *const[]){ __VA_ARGS__, NULL })

/* There is one priority. */
#define ProcRunHigh ProcRun
#define ProcRunLow ProcRun
#define ProcPriPar ProcPar

/* The index of the first channel that is ready. The Skip and Timer forms give -1 if none is. */

static inline int nicam_alt_list(Channel *const *list, uint64_t deadline)
{
	int count = 0;

	while (list[count])
		count++;
	return nicam_alt(list, count, NULL, deadline);
}

#define ProcAltList(list) nicam_alt_list(list, NICAM_FOREVER)
#define ProcSkipAltList(list) nicam_alt_list(list, NICAM_SKIP)
#define ProcTimerAltList(time, list) nicam_alt_list(list, nicam_deadline_of(time))

#define NICAM_CHANNELS(...) ((Channel *const[]){ __VA_ARGS__, NULL })
#define ProcAlt(...) ProcAltList(NICAM_CHANNELS(__VA_ARGS__))
#define ProcSkipAlt(...) ProcSkipAltList(NICAM_CHANNELS(__VA_ARGS__))
#define ProcTimerAlt(time, ...) ProcTimerAltList(time, NICAM_CHANNELS(__VA_ARGS__))

/* Every call takes both kinds of channel. */
#define VChanIn ChanIn
#define VChanInInt ChanInInt
#define VChanInChar ChanInChar
#define VChanOut ChanOut
#define VChanOutInt ChanOutInt
#define VChanOutChar ChanOutChar
#define VProcAlt ProcAlt
#define VProcAltList ProcAltList
#define VProcSkipAlt ProcSkipAlt
#define VProcSkipAltList ProcSkipAltList
#define VProcTimerAlt ProcTimerAlt
#define VProcTimerAltList ProcTimerAltList

#endif
