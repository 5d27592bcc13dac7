/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The sleep and wake handshake: no wake-up is lost.
 *
 * Two of the jobs below run at once: MAIL with each of the others, or else
 * -DFIRST and -DSECOND. The board is a kernel's or, with -DTHREAD_BOARD, the
 * socket. The names are those of the C functions.
 *
 * Sleeps have no time limit here, and the only timer is the tick of a thread
 * that has stopped listening. So a lost wake-up, which the library would often
 * survive as a delay, leaves a job undone.
 *
 * Each access to a word that the lock does not guard is one step. Steps are
 * sequentially consistent: a missing fence shows as the reordering that it allows.
 */
#define PUT 0 /* A caller waits for a put from the network, */
#define ATOMIC 1 /* for a neighbour's atomic, */
#define REQUEST 2 /* for an acknowledgement, */
#define BARRIER 3 /* or for a round in this port's schedule. */
#define MEMBER 4 /* A neighbour waits for such a round. */
#define MAIL 5 /* Nobody waits, and a background handler must run. */
#define JOBS 6

#define EVENT_MESSAGE 1
#define EVENT_MEMORY 2
#define EVENT_SENT 4
#define EVENT_ROUND 8
#define EVENTS_ALL 15

#define OWN 0
#define NEIGHBOUR 1

bit wanted[JOBS], landed[JOBS], done[JOBS];

/* struct nicam_station. Only this rank has a progress thread. */
byte armed[2], listening;
bit prodded;

/* The jobs whose waiter has read the doorbell, which has not changed since. */
byte unrung[2];
#define read_doorbell(station, job) unrung[station] = unrung[station] | 1 << job
#define sleep(station, job) !(unrung[station] >> job & 1)

/* The mapped port, and the schedule. */
byte mapped_armed;
bit woken, sleepers;

/* The port, and its progress thread. */
bit locked, ticking;
byte port_events, waiters;

chan socket = [2] of { byte };
bit watching = 1, epoll_watches = 1;

#define outstanding(job) (wanted[job] && !done[job])

inline lock()
{
	atomic { !locked -> locked = 1 }
}

inline node_wake(station, events)
{
	if
	:: armed[station] & (events) ->
		if
		:: atomic { armed[station] -> armed[station] = 0 }
			unrung[station] = 0
		:: else
		fi
	:: else
	fi;
	if
	:: station == OWN && (listening & (events)) ->
		if
		:: atomic { listening -> listening = 0 }
			prodded = 1
		:: else
		fi
	:: else
	fi
}

inline unlock()
{
	news = port_events;
	port_events = 0;
	locked = 0
}

/* nicam_step_aside(), up to the mutex's release unless nicam_rounds_wake() has work. */
inline begin_step_aside()
{
	wakes_members = (port_events & EVENT_ROUND) && sleepers;
	if
	:: !wakes_members -> unlock()
	:: else
	fi;
	skip
}

inline end_step_aside()
{
	if
	:: wakes_members ->
		d_step { wakes_members = 0; sleepers = 0 }
		node_wake(OWN, EVENT_ROUND);
		node_wake(NEIGHBOUR, EVENT_ROUND);
		atomic { unlock() }
	:: else
	fi;
	if
	:: news ->
		node_wake(OWN, news);
		news = 0
	:: else
	fi
}

/* What a frame does, up to nicam_disarm(). It leaves its events in news. */
inline receive(what, wake_up)
{
	landed[what] = 1;
	d_step {
		if
		:: what == PUT -> news = EVENT_MEMORY
		:: what == REQUEST -> news = EVENT_SENT
		:: what == MAIL -> news = EVENT_MESSAGE
		:: else -> news = (sleepers -> EVENT_ROUND : 0)
		fi
	}
	if
	:: news & (mapped_armed | EVENT_ROUND) ->
		d_step {
			wake_up = (mapped_armed || (news & EVENT_ROUND) -> EVENTS_ALL : wake_up);
			mapped_armed = 0
		}
	:: else
	fi
}

inline finish(job)
{
	if
	:: landed[job] && !done[job] ->
		done[job] = 1;
		port_events = port_events | EVENT_SENT
	:: else
	fi
}

/* nicam_progress_advance() is these two, under the lock. */
inline poll_board()
{
#ifdef THREAD_BOARD
	if
	:: socket ? frame ->
		receive(frame, port_events);
		d_step { port_events = port_events | news | EVENT_SENT; news = 0; frame = 0 }
	:: empty(socket)
	fi
#else
	d_step { port_events = (woken -> EVENTS_ALL : port_events); woken = 0 }
#endif
}

inline advance()
{
	finish(REQUEST);
	finish(BARRIER)
}

inline watch_socket()
{
	epoll_watches = epoll_watches || !watching;
	watching = 1
}

/* Sets more if it ran a handler. */
inline mail_run()
{
	if
	:: atomic { landed[MAIL] && !done[MAIL] -> done[MAIL] = 1; more = 1 }
		node_wake(OWN, EVENT_MEMORY)
	:: else
	fi
}

#define is_done(job) (job <= ATOMIC -> landed[job] : done[job])
#define events_of(job) (job <= ATOMIC -> EVENTS_ALL : EVENTS_ALL & ~EVENT_MEMORY)

/* await() and doze(). */
proctype caller(byte job)
{
	byte news, frame;
	bit more, wakes_members;

	waiters++;
	do
	:: is_done(job) -> break
	:: lock();
		poll_board();
		d_step { advance(); begin_step_aside() }
		end_step_aside()
	:: !is_done(job) ->
		waiters--;
#ifndef BREAK_DOORBELL_READ_LATE
		read_doorbell(OWN, job);
#endif
		armed[OWN] = armed[OWN] | events_of(job);
		mapped_armed = mapped_armed | events_of(job);
		atomic { lock(); sleepers = sleepers || outstanding(BARRIER) }
		poll_board();
		d_step { advance(); watch_socket(); begin_step_aside() }
		end_step_aside();
		mail_run();
		if
		:: more || is_done(job)
		:: else ->
#ifdef BREAK_DOORBELL_READ_LATE
			read_doorbell(OWN, job);
#endif
			sleep(OWN, job)
		fi;
		d_step { waiters++; unrung[OWN] = unrung[OWN] & ~(1 << job); more = 0 }
	od;
	atomic { waiters--; done[job] = 1 }
}

/* doze() in another rank of the node, whose own board hears nothing of the round. */
proctype member()
{
	do
	:: read_doorbell(NEIGHBOUR, MEMBER);
		armed[NEIGHBOUR] = EVENTS_ALL & ~EVENT_MEMORY;
		sleepers = 1;
		if
		:: landed[MEMBER] -> break
		:: else -> sleep(NEIGHBOUR, MEMBER)
		fi
	od;
	done[MEMBER] = 1
}

inline arm()
{
#ifdef BREAK_BOARD_ARMED_FIRST
	mapped_armed = mapped_armed | events;
	listening = listening | events
#else
	listening = listening | events;
	mapped_armed = mapped_armed | events
#endif
}

/* run_thread() and make_pass(). Its first pass is the one that setting a handler brings. */
proctype progress_thread()
{
	bit more = 1, attended, socket_ready, wakes_members;
	byte events, news, frame;

end:
	do
	:: d_step {
		more || woken || prodded || ticking || (epoll_watches && len(socket)) ->
		socket_ready = epoll_watches && len(socket);
		epoll_watches = epoll_watches && !socket_ready;
		ticking = 0;
		more = 0
	}
		listening = 0;
		prodded = 0;
		atomic {
			lock();
			/* Callers that have only just gone still count. */
			if
			:: attended = waiters > 0
			:: attended = 1
			fi;
			watching = watching && !socket_ready;
			socket_ready = 0
		}
		poll_board();
		d_step {
			advance();
			events = (wanted[MAIL] -> EVENT_MESSAGE : 0) |
				 (outstanding(REQUEST) -> EVENT_SENT : 0);
			ticking = attended && ((events & ~EVENT_SENT) || !watching);
			if
			:: attended -> events = 0
			:: else -> watch_socket()
			fi;
			begin_step_aside()
		}
		end_step_aside();
		if
		:: events ->
			arm();
			more = woken || (landed[REQUEST] && !done[REQUEST])
		:: else
		fi;
		mail_run();
		d_step { more = more && !attended; attended = 0; events = 0 }
	od
}

proctype network(byte job)
{
#ifdef THREAD_BOARD
	socket ! job
#else
	byte news, wakes;

	receive(job, wakes);
	woken = woken || wakes
#endif
}

proctype neighbour()
{
#ifdef BREAK_NO_FENCE
	/* A neighbour's plain put does just this, and relies on the sleep's time limit. */
	node_wake(OWN, EVENT_MEMORY);
	landed[ATOMIC] = 1
#else
	landed[ATOMIC] = 1;
	node_wake(OWN, EVENT_MEMORY)
#endif
}

inline start(job)
{
	wanted[job] = 1;
	if
	:: job == ATOMIC -> run neighbour()
	:: else -> run network(job)
	fi;
	if
	:: job == MAIL
	:: job == MEMBER -> run member()
	:: else -> run caller(job)
	fi
}

init
{
	byte first, second;

	atomic {
#ifdef FIRST
		first = FIRST;
		second = SECOND;
#else
		select(first : PUT .. MEMBER);
		second = MAIL;
#endif
		run progress_thread();
		start(first);
		start(second)
	}
	timeout;
	assert(done[first] && done[second])
}
