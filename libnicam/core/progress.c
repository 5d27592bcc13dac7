// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * While callers attend to the port, a frame that woke the thread would only
 * take their CPU. So the thread then listens to nothing, and looks in once a
 * tick. When it finds them gone, it listens again.
 */
#include <string.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>

#include "../port/meet.h"
#include "core.h"

/* Where ranks share CPUs, each tick comes out of another rank's time. */
#define TICK NICAM_MILLISECOND
#define CROWDED_TICK (4 * NICAM_MILLISECOND)

/* How soon the tail of a burst leaves. It grows towards a tick while callers get there first. */
#define SHORT_SPAN (100 * NICAM_MICROSECOND)

/* Callers who looked this recently are still about. */
#define ATTENTION (50 * NICAM_MICROSECOND)

/* After so many wake-ups for signals alone, callers of the last tick count too. */
#define IDLE_WAKES 4

/* For what raises no event, such as room in a neighbour's ring, or a store to a counter. */
#define RETRY_MIN (50 * NICAM_MICROSECOND)
#define RETRY_MAX (20 * NICAM_MILLISECOND)

/* So many slots out means that a window may be waiting for acknowledgements. */
#define BULK_SLOTS 16

/* Datagrams served before the lock is let go. */
#define PASS_DATAGRAMS 16

enum source {
	TIMER,
	WAKE_SOCKET,
	SOCKET,
	BOARD,
	NODE,
	DESK,
	SOURCES
};

bool nicam_progress_advance(struct nicam_core *core, u64 now)
{
	bool more = nicam_port_poll(&core->port, now);

	if (core->teams.rounds || core->port.failure)
		nicam_rounds_advance(core, now);
	if (core->teams.bulks)
		nicam_bulks_advance(core, now);
	if (core->whens.count)
		nicam_whens_fire(core);
	if (core->mail.call_count)
		nicam_calls_watch(core, now);
	return more;
}

static void count_waits_anew(struct nicam_core *core)
{
	nicam_store(&core->progress.waits_seen, nicam_load(&core->port.outbox.waits));
}

static void set_alarm(struct nicam_core *core, u64 span)
{
	struct nicam_progress *progress = &core->progress;
	struct itimerspec when = {};

	if (span != NICAM_NEVER)
		when.it_value = nicam_timespec(span ?: 1);
	if (span != NICAM_NEVER || progress->alarm_span != NICAM_NEVER)
		timerfd_settime(progress->timer, 0, &when, NULL);
	nicam_store(&progress->alarm_span, span);
	count_waits_anew(core);
}

/* The latest that the thread may look in, supposing that the callers never come back. */
static u64 needed_span(struct nicam_core *core)
{
	struct nicam_port *port = &core->port;
	struct nicam_outbox *outbox = &port->outbox;

	if (nicam_load(&outbox->holding) || nicam_load(&outbox->backlog) ||
	    nicam_load(&core->teams.waiting) || nicam_load(&core->teams.bulks) ||
	    port->slot_count - nicam_load(&outbox->free_count) > BULK_SLOTS)
		return nicam_load(&core->progress.short_span);
	if (nicam_load(&outbox->settled) != nicam_load(&outbox->issued) ||
	    nicam_load(&core->mail.call_count) || nicam_load(&core->whens.count) ||
	    nicam_load(&port->failure) || nicam_load(&port->contact_deadline) != NICAM_NEVER ||
	    (nicam_load(&core->teams.rounds) && port->networked))
		return core->progress.tick;
	return NICAM_NEVER;
}

void nicam_step_aside(struct nicam_core *core)
{
	if (unlikely(core->port.events & NICAM_EVENT_ROUND))
		nicam_rounds_wake(core);
	nicam_unlock(&core->port);
}

void nicam_leave(struct nicam_core *core)
{
	u64 span = needed_span(core);

	if (unlikely(span < core->progress.alarm_span))
		set_alarm(core, span);
	nicam_step_aside(core);
}

void nicam_depart(struct nicam_core *core)
{
	if (likely(needed_span(core) >= nicam_load(&core->progress.alarm_span)))
		return;
	nicam_lock(&core->port);
	nicam_leave(core);
}

void nicam_end_burst(struct nicam_core *core)
{
	struct nicam_outbox *outbox = &core->port.outbox;

	nicam_store(&outbox->waits, nicam_load(&outbox->waits) + 1);
	if (!nicam_load(&outbox->holding))
		return;
	nicam_lock(&core->port);
	nicam_outbox_flush(&core->port);
	nicam_leave(core);
}

static void watch_socket(struct nicam_core *core)
{
	struct epoll_event event = { EPOLLIN | EPOLLONESHOT, { .u32 = SOCKET } };

	if (!core->progress.watching)
		epoll_ctl(core->progress.epoll, EPOLL_CTL_MOD, core->port.socket.fd, &event);
	core->progress.watching = true;
}

static void watch_board(struct nicam_port *port)
{
	if (port->board_unwatched)
		port->board->watch(port);
}

void nicam_progress_hand_over(struct nicam_core *core)
{
	nicam_store(&core->progress.attended_at, 0);
	watch_socket(core);
	watch_board(&core->port);
}

static u32 wanted_events(struct nicam_core *core)
{
	u32 events = 0;

	if (nicam_load(&core->mail.has_background))
		events |= NICAM_EVENT_MESSAGE(NICAM_RING_BACKGROUND);
	if (core->mail.call_count || core->teams.bulks || core->port.failure ||
	    !TAILQ_EMPTY(&core->port.outbox.unanswered))
		events |= NICAM_EVENT_MESSAGE(NICAM_RING_REPLY);
	if (core->whens.count)
		events |= NICAM_EVENT_MEMORY | NICAM_EVENT_ROUND;
	if (core->port.outbox.settled != core->port.outbox.issued)
		events |= NICAM_EVENT_SENT;
	return events;
}

/* The board last: a caller may take its wake-up, which disarms it, and tells only who listens. */
static void arm(struct nicam_core *core, u32 events)
{
	nicam_fetch_or(&core->port.node.own->listening, events);
	nicam_fetch_or(&core->port.mapped->armed, events);
}

void nicam_progress_listen(struct nicam_core *core)
{
	arm(core, wanted_events(core));
	nicam_rounds_listen(core);
	nicam_progress_advance(core, nicam_now());
	nicam_progress_hand_over(core);
}

static u64 unattended_span(struct nicam_core *core, u64 now)
{
	struct nicam_progress *progress = &core->progress;
	struct nicam_port *port = &core->port;
	u64 deadline = nicam_min(nicam_port_deadline(port), nicam_min(nicam_rounds_deadline(core),
								      nicam_calls_deadline(core)));

	deadline = nicam_min(deadline, nicam_bulks_deadline(core));

	if (port->activity != progress->activity_seen)
		progress->active_at = now;
	progress->activity_seen = port->activity;
	if (port->outbox.backlog || core->teams.waiting || core->whens.count ||
	    nicam_mail_is_waiting(core)) {
		u64 retry = nicam_max((now - progress->active_at) / 4, RETRY_MIN);

		deadline = nicam_min(deadline, now + nicam_min(retry, RETRY_MAX));
	}
	if (deadline == NICAM_NEVER)
		return NICAM_NEVER;
	return deadline > now ? deadline - now : 0;
}

/* Sets the timer and the socket's watch. Returns the events to listen for. */
static u32 plan_next_pass(struct nicam_core *core, bool attended, bool streaming, bool timed_out)
{
	struct nicam_progress *progress = &core->progress;
	u32 events = wanted_events(core);
	u64 span;

	if (timed_out) {
		nicam_store(&progress->alarm_span, NICAM_NEVER);
		nicam_store(&progress->short_span,
			    attended ? nicam_min(2 * progress->short_span, TICK) : SHORT_SPAN);
	}
	/* Data that has come through the socket will likely do so again, and callers read it. */
	if (!attended || !(core->port.reading || streaming))
		watch_socket(core);
	if (!attended) {
		watch_board(&core->port);
		set_alarm(core, unattended_span(core, nicam_now()));
		return events;
	}
	/*
	 * A waiter sets the timer as it departs, if it finds none. Pairs with its
	 * count's decrement.
	 */
	nicam_fence_all();
	span = nicam_load(&progress->waiters) ? NICAM_NEVER : needed_span(core);
	if (events & ~NICAM_EVENT_SENT || !progress->watching || core->port.board_unwatched)
		span = nicam_min(span, progress->tick);
	if (span < progress->alarm_span)
		set_alarm(core, span);
	return 0;
}

static bool serve_port(struct nicam_core *core, const bool *ready, u64 now)
{
	struct nicam_port *port = &core->port;
	bool more = true;

	if (ready[SOCKET])
		core->progress.watching = false;
	for (int i = 0; i < PASS_DATAGRAMS && ready[SOCKET] && !port->reading; i++) {
		if (!port->board->receive(port, now))
			break;
	}
	if (ready[BOARD] && port->board->woken)
		port->board->woken(port);
	if (ready[NODE])
		nicam_meet_receive(port);
	if (port->outbox.holding)
		nicam_outbox_flush(port);
	for (int i = 0; i < PASS_DATAGRAMS && more; i++)
		more = nicam_progress_advance(core, i ? nicam_now() : now);
	return more;
}

/* For triggers, and for mail that a caller was in the middle of. */
static void look_again(struct nicam_core *core)
{
	u64 span;

	nicam_lock(&core->port);
	nicam_rounds_listen(core);
	nicam_progress_advance(core, nicam_now());
	span = unattended_span(core, nicam_now());
	if (span < core->progress.alarm_span)
		set_alarm(core, span);
	nicam_step_aside(core);
}

/* A signal that nobody else waits for can lie in the socket until its collective is waited for. */
static u64 attention(struct nicam_core *core, bool woken_by_frame)
{
	struct nicam_progress *progress = &core->progress;

	if (progress->data_frames_seen != core->port.data_frames)
		progress->idle_wakes = 0;
	else if (woken_by_frame && core->port.polled && progress->idle_wakes < IDLE_WAKES)
		progress->idle_wakes++;
	progress->data_frames_seen = core->port.data_frames;
	return progress->idle_wakes == IDLE_WAKES ? progress->tick : ATTENTION;
}

/* Those that go from burst to wait to burst are seldom caught waiting, yet need no help. */
static bool callers_loop(struct nicam_core *core)
{
	u32 waits = nicam_load(&core->port.outbox.waits) - nicam_load(&core->progress.waits_seen);

	return waits && waits * SHORT_SPAN >= core->progress.alarm_span;
}

/* Returns whether to make another pass at once. */
static bool make_pass(struct nicam_core *core, const bool *ready)
{
	struct nicam_port *port = &core->port;
	u64 now = nicam_now();
	bool attended, streaming, more;
	u32 events;

	nicam_store(&port->node.own->listening, 0);
	while (ready[WAKE_SOCKET] && recv(port->node.wake_socket, NULL, 0, 0) >= 0)
		;
	nicam_lock(port);
	streaming = core->progress.data_frames_seen != port->data_frames;
	/* The caller may have come, or handed over, while we waited for the lock. */
	attended = now < nicam_load(&core->progress.attended_at) +
				   attention(core, ready[SOCKET] || ready[BOARD]) ||
		   nicam_load(&core->progress.waiters) || (ready[TIMER] && callers_loop(core));
	more = serve_port(core, ready, nicam_now());
	events = plan_next_pass(core, attended, streaming, ready[TIMER]);
	nicam_step_aside(core);

	/* Arms first and looks after, so that nothing can arrive unnoticed in between. */
	if (events) {
		arm(core, events);
		more |= !nicam_load(&port->reading) && nicam_port_has_news(port);
	}
	/* Running mail counts as a wait, but shows no caller. */
	if (nicam_mail_run(core, false)) {
		count_waits_anew(core);
		more = true;
	}
	if (!more && events && ((events & NICAM_EVENT_MEMORY) || nicam_mail_is_waiting(core)))
		look_again(core);
	return more && !attended;
}

static void *run_thread(void *argument)
{
	struct nicam_core *core = argument;
	bool more = false;

	while (!nicam_acquire(&core->progress.stopping)) {
		struct epoll_event events[SOURCES];
		int count = epoll_wait(core->progress.epoll, events, SOURCES, more ? 0 : -1);
		bool ready[SOURCES] = {};

		for (int i = 0; i < count; i++)
			ready[events[i].data.u32] = true;
		more = make_pass(core, ready);
		if (ready[DESK])
			nicam_desk_answer(core);
	}
	return NULL;
}

static int add_source(struct nicam_core *core, int fd, enum source source, u32 flags)
{
	struct epoll_event event = { EPOLLIN | flags, { .u32 = source } };

	return fd < 0 ? 0 : epoll_ctl(core->progress.epoll, EPOLL_CTL_ADD, fd, &event);
}

int nicam_progress_start(struct nicam_core *core)
{
	struct nicam_progress *progress = &core->progress;
	struct nicam_port *port = &core->port;
	int error;

	progress->alarm_span = NICAM_NEVER;
	progress->tick = core->crowded ? CROWDED_TICK : TICK;
	progress->short_span = SHORT_SPAN;
	progress->watching = true;
	progress->epoll = epoll_create1(EPOLL_CLOEXEC);
	progress->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (progress->epoll < 0 || progress->timer < 0 ||
	    add_source(core, progress->timer, TIMER, EPOLLET) ||
	    add_source(core, port->node.wake_socket, WAKE_SOCKET, 0) ||
	    add_source(core, port->socket.fd, SOCKET, EPOLLONESHOT) ||
	    add_source(core, core->desk.pipe[0], DESK, 0) ||
	    add_source(core, port->board_fd, BOARD, 0))
		return nicam_report(port, -errno, "cannot set up the progress thread: %m");

	error = nicam_thread_start(&progress->thread, "nicam_progress", run_thread, core);
	if (error)
		return nicam_report(port, error, "cannot start the progress thread: %s",
				    strerror(-error));
	progress->running = true;
	return 0;
}

int nicam_progress_watch_node(struct nicam_core *core)
{
	if (!add_source(core, core->port.node.descriptor_socket, NODE, 0))
		return 0;
	return nicam_report(&core->port, -errno, "cannot listen for neighbours: %m");
}

void nicam_progress_stop(struct nicam_core *core)
{
	struct nicam_progress *progress = &core->progress;

	if (progress->running) {
		nicam_release(&progress->stopping, true);
		nicam_node_prod(&core->port, core->port.node.index);
		pthread_join(progress->thread, NULL);
	}
	nicam_close(progress->epoll);
	nicam_close(progress->timer);
}
