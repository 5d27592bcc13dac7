// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Waiting: spin briefly, then yield, then sleep. */
#include <sched.h>

#include "roll_call.h"
#include "wait.h"

#define SPIN (30 * NICAM_MICROSECOND)
#define YIELD NICAM_MILLISECOND

/* A sleep ends now and then, since a plain store through nicam_pointer() wakes nobody. */
#define SLEEP_MIN NICAM_MILLISECOND
#define SLEEP_MAX (100 * NICAM_MILLISECOND)

/* Reading the clock takes longer than a word takes to cross between cores. */
#define LOOKS_PER_PASS 16
#define POLLS_PER_CLOCK 8

/* A wait looks at its condition after each datagram. A test or a poll has only this one chance. */
#define DATAGRAMS_PER_LOOK 64

struct waiter {
	struct nicam_core *core;
	bool (*done)(struct nicam_core *core, void *argument);
	void *argument;
	u32 events;
	bool has_slept;
	LIST_ENTRY(waiter) link;
};

/* now may be old, which only puts off a timer. */
static bool has_work(struct nicam_core *core, u64 now)
{
	return nicam_port_has_work(&core->port, now) || nicam_load(&core->teams.rounds) ||
	       nicam_load(&core->teams.bulks) || nicam_load(&core->whens.count) ||
	       nicam_load(&core->mail.call_count);
}

static void attend(struct nicam_core *core, u64 now)
{
	nicam_store(&core->progress.looked_at, now);
	nicam_store(&core->progress.attended_at, now);
}

/* A caller that is kept busy is still about, however long ago it came. */
static void make_pass(struct nicam_core *core, u64 now, int datagrams)
{
	if (!nicam_try_lock(&core->port))
		return;
	while (nicam_progress_advance(core, now) && --datagrams) {
		now = nicam_now();
		attend(core, now);
	}
	if (core->port.outbox.batched_at > now)
		attend(core, core->port.outbox.batched_at);
	nicam_step_aside(core);
}

/* Arms first and looks after, so that nothing can arrive unnoticed in between. */
static bool doze(struct waiter *waiter, u64 timeout)
{
	struct nicam_core *core = waiter->core;
	struct nicam_port *port = &core->port;
	struct nicam_station *own = port->node.own;
	u32 doorbell = nicam_acquire(&own->doorbell);

	nicam_fetch_or(&own->armed, waiter->events);
	nicam_fetch_or(&port->mapped->armed, waiter->events);
	nicam_lock(port);
	if (!waiter->has_slept)
		LIST_INSERT_HEAD(&core->sleepers, waiter, link);
	waiter->has_slept = true;
	nicam_rounds_listen(core);
	nicam_progress_advance(core, nicam_now());
	nicam_progress_hand_over(core);
	nicam_leave(core);
	if (nicam_mail_run(core, true) || waiter->done(core, waiter->argument))
		return true;
	nicam_node_sleep(own, doorbell, timeout);
	return nicam_load(&own->doorbell) != doorbell;
}

/* Mail comes first: the acknowledgements that came with it can wait until its answer has left. */
static bool spin(struct waiter *waiter, u64 now, bool *took_mail)
{
	struct nicam_core *core = waiter->core;

	for (int i = core->crowded ? 1 : LOOKS_PER_PASS; i > 0; i--) {
		*took_mail = nicam_mail_has_arrived(core) && nicam_mail_run(core, true);
		if (waiter->done(core, waiter->argument))
			return true;
		if (*took_mail || (core->port.networked && has_work(core, now)))
			break;
		nicam_relax();
	}
	return false;
}

static void await(struct waiter *waiter)
{
	struct nicam_core *core = waiter->core;
	u32 activity = nicam_load(&core->port.activity);
	u64 now, busy_at, awake_until;
	bool took_mail;

	nicam_end_burst(core);
	busy_at = now = nicam_now();
	awake_until = now + YIELD;
	for (;; now = nicam_now()) {
		nicam_store(&core->progress.attended_at, now);
		if (waiter->events & NICAM_EVENT_MEMORY)
			nicam_roll_call_if_due(core, now);
		if (has_work(core, now))
			make_pass(core, now, 1);
		if (spin(waiter, now, &took_mail))
			return;
		if (took_mail || nicam_load(&core->port.activity) != activity) {
			activity = nicam_load(&core->port.activity);
			busy_at = now;
			awake_until = now + YIELD;
		}
		if (now >= awake_until) {
			u64 timeout = nicam_max((now - busy_at) / 4, SLEEP_MIN);

			/* Events come in runs, and each wake-up costs whoever sends it. */
			nicam_fetch_add(&core->progress.waiters, -1);
			if (doze(waiter, nicam_min(timeout, SLEEP_MAX)))
				awake_until = nicam_now() + SPIN;
			nicam_fetch_add(&core->progress.waiters, 1);
		} else if (core->crowded ? busy_at != now : now - busy_at >= SPIN) {
			sched_yield();
		}
	}
}

void nicam_await(struct nicam_core *core, bool (*done)(struct nicam_core *, void *), void *argument,
		 bool memory)
{
	u32 events = NICAM_EVENTS_ALL & ~(memory ? 0 : NICAM_EVENT_MEMORY);
	struct waiter waiter = {
		.core = core, .done = done, .argument = argument, .events = events
	};

	nicam_fetch_add(&core->progress.waiters, 1);
	await(&waiter);
	if (unlikely(waiter.has_slept)) {
		nicam_lock(&core->port);
		LIST_REMOVE(&waiter, link);
		nicam_step_aside(core);
	}
	nicam_fetch_add(&core->progress.waiters, -1);
	nicam_depart(core);
}

static bool request_is_done(struct nicam_core *core, void *argument)
{
	struct nicam_request *request = argument;

	return !nicam_acquire(&request->pending);
}

int nicam_await_pending(struct nicam_core *core, struct nicam_request *request)
{
	nicam_await(core, request_is_done, request, false);
	return request->status;
}

/* The loss of a peer. A job cannot get over it; a port without one reports each loss once. */
static int take_failure(struct nicam_core *core)
{
	struct nicam_port *port = &core->port;
	int failure = nicam_load(&port->failure);

	if (unlikely(failure) && !port->in_job) {
		nicam_lock(port);
		nicam_store(&port->failure, 0);
		nicam_unlock(port);
	}
	return failure;
}

/* Messages that a barrier has waited for are in the rings, and their handlers are due. */
static int conclude(struct nicam_core *core, struct nicam_request *request)
{
	if (request->is_barrier && !request->status)
		nicam_mail_drain(core);
	request->is_barrier = false;
	return request->status;
}

int nicam_wait(struct nicam_port *port, struct nicam_request *request)
{
	struct nicam_core *core = nicam_core_of(port);
	int error = nicam_check_caller(port);

	if (error)
		return error;
	if (nicam_acquire(&request->pending)) {
		nicam_await_pending(core, request);
	} else {
		nicam_end_burst(core);
		nicam_depart(core);
	}
	return conclude(core, request);
}

/* One look does not count as attendance: the caller may be away for long before the next. */
static void look_once(struct nicam_core *core)
{
	struct nicam_progress *progress = &core->progress;
	u64 now = nicam_load(&progress->looked_at);
	u32 polls = nicam_load(&progress->polls) + 1;
	bool busy = has_work(core, now), spinning = false;

	nicam_store(&progress->polls, polls);
	nicam_end_burst(core);
	if (busy || core->crowded || !(polls % POLLS_PER_CLOCK)) {
		u64 before = now;

		now = nicam_now();
		spinning = now < before + SPIN;
		if (spinning)
			nicam_store(&progress->attended_at, now);
		nicam_store(&progress->looked_at, now);
	}
	if (busy)
		make_pass(core, now, DATAGRAMS_PER_LOOK);
	if (!(nicam_mail_has_arrived(core) && nicam_mail_run(core, true)) && spinning &&
	    core->crowded)
		sched_yield();
	nicam_depart(core);
}

int nicam_test(struct nicam_port *port, struct nicam_request *request)
{
	int error = nicam_check_caller(port);

	if (error)
		return error;
	if (nicam_acquire(&request->pending))
		look_once(nicam_core_of(port));
	else
		nicam_end_burst(nicam_core_of(port));
	return nicam_acquire(&request->pending) ? 0 : conclude(nicam_core_of(port), request) ?: 1;
}

int nicam_poll(struct nicam_port *port)
{
	int error = nicam_check_caller(port);

	if (error)
		return error;
	look_once(nicam_core_of(port));
	nicam_roll_call_if_due(nicam_core_of(port),
			       nicam_load(&nicam_core_of(port)->progress.looked_at));
	return take_failure(nicam_core_of(port));
}

int nicam_check_wait(struct nicam_port *port)
{
	return nicam_check_caller(port);
}

int nicam_forbid_waits(int on)
{
	bool was_on = nicam_in_handler;

	nicam_in_handler = on;
	return was_on;
}

struct condition {
	int (*holds)(void *context);
	void *context;
	bool met;
};

static bool condition_is_settled(struct nicam_core *core, void *argument)
{
	struct condition *condition = argument;

	condition->met = condition->met || condition->holds(condition->context);
	return condition->met || nicam_load(&core->port.failure);
}

int nicam_wait_for(struct nicam_port *port, int (*done)(void *context), void *context)
{
	struct condition condition = { done, context, false };
	struct nicam_core *core = nicam_core_of(port);
	int error = nicam_check_caller(port);

	if (error)
		return error;
	nicam_end_burst(core);
	condition.met = done(context);
	while (!condition.met && !error) {
		nicam_await(core, condition_is_settled, &condition, true);
		error = condition.met ? 0 : take_failure(core);
	}
	return error;
}

struct comparison {
	const u64 *word;
	enum nicam_compare compare;
	u64 value;
};

static int compares(void *context)
{
	const struct comparison *comparison = context;
	u64 word = nicam_acquire(comparison->word), value = comparison->value;

	switch (comparison->compare) {
	case NICAM_EQ:
		return word == value;
	case NICAM_NE:
		return word != value;
	case NICAM_GT:
		return word > value;
	case NICAM_GE:
		return word >= value;
	case NICAM_LT:
		return word < value;
	default:
		return word <= value;
	}
}

int nicam_wait_until(struct nicam_port *port, const uint64_t *word, enum nicam_compare compare,
		     uint64_t value)
{
	struct comparison comparison = { (const u64 *)word, compare, value };

	if (!word || (uintptr_t)word % sizeof(*word) || (u32)compare > NICAM_LE)
		return nicam_report(port, -EINVAL,
				    "nicam_wait_until() needs an aligned word and a comparison");
	return nicam_wait_for(port, compares, &comparison);
}

static bool has_settled(struct nicam_core *core, void *argument)
{
	return nicam_acquire(&core->port.outbox.settled) >= *(u64 *)argument;
}

int nicam_quiet(struct nicam_port *port)
{
	struct nicam_core *core = nicam_core_of(port);
	int error = nicam_check_caller(port);
	u64 order;

	if (error)
		return error;
	nicam_lock(port);
	order = nicam_outbox_hurry(port);
	nicam_leave(core);
	nicam_fence_all();
	if (!has_settled(core, &order))
		nicam_await(core, has_settled, &order, false);
	return take_failure(core);
}

static void describe_waiter(const struct waiter *waiter, struct nicam_inquiry *inquiry)
{
	static const char *const signs[] = { "==", "!=", ">", ">=", "<", "<=" };
	const struct condition *condition = waiter->argument;
	const struct comparison *comparison;

	if (waiter->done != condition_is_settled || condition->holds != compares) {
		nicam_inquiry_add(inquiry, "sleeps until %s",
				  waiter->done == request_is_done ? "an operation is complete" :
				  waiter->done == has_settled ? "all its operations are complete" :
				  waiter->done == condition_is_settled ?
								"a put or a message arrives" :
								"queued messages have moved");
		return;
	}
	comparison = condition->context;
	nicam_inquiry_add(inquiry,
			  "sleeps until some rank makes the word at %p %s %llu; it is %llu",
			  (void *)comparison->word, signs[comparison->compare], comparison->value,
			  nicam_load(comparison->word));
}

void nicam_waits_describe(struct nicam_core *core, struct nicam_inquiry *inquiry)
{
	u64 seen = nicam_max(nicam_load(&core->progress.attended_at),
			     nicam_load(&core->progress.looked_at));
	struct waiter *waiter;

	LIST_FOREACH(waiter, &core->sleepers, link)
		describe_waiter(waiter, inquiry);
	if (LIST_EMPTY(&core->sleepers))
		nicam_inquiry_add(inquiry, nicam_now() < seen + SLEEP_MAX ?
						   "is busy in nicam, or polls it" :
						   "is outside nicam");
}

/* Each lane is in order already, which leaves only the stores that go straight to a neighbour. */
int nicam_fence(struct nicam_port *port)
{
	__atomic_thread_fence(__ATOMIC_RELEASE);
	return 0;
}
