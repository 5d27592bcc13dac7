/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The barrier: nobody leaves before all have entered, and all can leave.
 *
 * It follows firmware/trigger.c, libnicam/core/round.c and tree.c, with a
 * smaller radix and fewer rounds, so that a few nodes make a deep tree and a
 * few epochs reuse a round. The last node has two ranks, which meet.
 *
 * A VALUE that has once been sent may arrive at any later time, any number of
 * times or never, and any ASK may arrive at any time. That covers all loss,
 * duplication and reordering. An arrival's claim and its mark are two steps,
 * between which other CPUs do as they like.
 *
 * From every state, recover() loses all that is on its way and then runs a
 * sound network, with the timer of just one rank. Every rank must get through.
 */
#ifndef NODES
#define NODES 5
#define RADIX 1
#define AHEAD 1
#endif

#ifdef BREAK_TOO_FEW_ROUNDS
#define ROUNDS (2 * AHEAD - 1)
#else
#define ROUNDS (2 * AHEAD)
#endif
#define EPOCHS (2 * AHEAD + 1) /* They count from 1. */
#define RANKS (NODES + 1)
#define INPUTS (RADIX + 2)
#define TICKS_MAX (2 * NODES * RANKS * EPOCHS)

#define VALUE 0
#define ASK 1

#define node_of(rank) ((rank) - (rank) / NODES)
#define local_count(node) ((node) == NODES - 1 -> 2 : 1)
#define round_of(node, e) ((node) * ROUNDS + (e) % ROUNDS)
#define link(node, input) ((node) * INPUTS + (input))
#define has_all(set, needs) (((set) & (needs)) == (needs))

/* The plan, which never changes. The first trigger needs below, and the second needs all. */
hidden byte up[NODES], far_end[NODES * INPUTS];
#define above(node) (1 << up[node])
#define below(node) (above(node) - 1)
#define all(node) (below(node) | above(node))

/* struct nicam_round */
byte epoch[NODES * ROUNDS], claimed[NODES * ROUNDS], arrived[NODES * ROUNDS], met[NODES * ROUNDS];
#define arrived_for(node, e) (epoch[round_of(node, e)] == (e) -> arrived[round_of(node, e)] : 0)

/* struct nicam_rounds. A rank that is last at the meeting has yet to arrive for its node. */
byte entered[RANKS], finished[RANKS];
bit is_last[RANKS];

/* For the link at which they arrive, a bit for each epoch. Only recover() keeps questions. */
byte values[NODES * INPUTS];
hidden byte asks[NODES * INPUTS], asked[NODES * ROUNDS];

/* These live within one step. */
hidden byte r, far, i, j, k, n, e, before, set, slowest, busy;
hidden short tick;

inline plan()
{
	for (n : 0 .. NODES - 1) {
		up[n] = 1;
		if
		:: n >= 2 -> up[(n - 2) / RADIX]++
		:: else
		fi
	}
	for (n : 0 .. NODES - 1) {
		if
		:: n < 2 -> k = link(1 - n, up[1 - n])
		:: else -> k = link((n - 2) / RADIX, 1 + (n - 2) % RADIX)
		fi;
		far_end[link(n, up[n])] = k;
		far_end[k] = link(n, up[n])
	}
}

inline spread(is_question, from, when, targets)
{
	for (j : 1 .. INPUTS - 1) {
		if
		:: (targets) >> j & 1 ->
			far = far_end[link(from, j)];
			asks[far] = asks[far] | is_question << when;
			values[far] = values[far] | (!is_question) << when
		:: else
		fi
	}
}

inline claim(at, when, input)
{
	r = round_of(at, when);
	if
	:: when > epoch[r] ->
		/* The mark of an arrival that is under way would land in the new epoch. */
		assert(claimed[r] == arrived[r]);
		epoch[r] = when;
		claimed[r] = 1 << input;
		arrived[r] = 0
	:: when == epoch[r] -> claimed[r] = claimed[r] | 1 << input
	:: else
	fi
}

#define is_unmarked(round, input) ((claimed[round] & ~arrived[round]) >> (input) & 1)

/* The rest of nicam_trigger_arrive(). */
inline mark(round, input)
{
	n = round / ROUNDS;
	before = arrived[round];
	arrived[round] = before + (1 << input);
	if
	:: !has_all(before, below(n)) && has_all(arrived[round], below(n)) ->
		spread(VALUE, n, epoch[round], above(n))
	:: else
	fi;
	if
	:: has_all(arrived[round], all(n)) -> spread(VALUE, n, epoch[round], below(n))
	:: else
	fi
}

/* nicam_trigger_ask(), at most once a tick. */
inline ask(asker, about)
{
	if
	:: !asked[round_of(asker, about)] ->
		asked[round_of(asker, about)] = 1;
		set = below(asker) & ~arrived_for(asker, about);
		set = (set -> set : all(asker) & ~arrived_for(asker, about));
		spread(ASK, asker, about, set)
	:: else
	fi
}

inline answer(on, what)
{
	n = on / INPUTS;
	set = (on % INPUTS == up[n] -> below(n) : all(n));
	if
	:: what < epoch[round_of(n, what)]
	:: has_all(arrived_for(n, what), set) -> spread(VALUE, n, what, 1 << on % INPUTS)
	:: else ->
#ifndef BREAK_QUESTION_NOT_PASSED_ON
		ask(n, what);
#endif
		skip
	fi
}

#define may_enter(rank) \
	(!is_last[rank] && entered[rank] < EPOCHS && entered[rank] - finished[rank] < AHEAD)

inline meet(rank)
{
	entered[rank]++;
	r = round_of(node_of(rank), entered[rank]);
	met[r]++;
#ifdef BREAK_NO_MEETING
	is_last[rank] = 1
#else
	is_last[rank] = met[r] >= local_count(node_of(rank))
#endif
}

inline enter(rank)
{
	met[round_of(node_of(rank), entered[rank])] = 0;
	claim(node_of(rank), entered[rank], 0);
	is_last[rank] = 0
}

#define may_leave(rank) \
	(!is_last[rank] && finished[rank] < entered[rank] && \
	 arrived_for(node_of(rank), finished[rank] + 1) == all(node_of(rank)))

inline leave(rank)
{
	finished[rank]++;
	for (j : 0 .. RANKS - 1) {
		assert(entered[j] >= finished[rank])
	}
}

/* Everything but a timer happens, until nothing is left to. */
inline settle()
{
	busy = 1;
	do
	:: !busy -> break
	:: else ->
		busy = 0;
		for (i : 0 .. RANKS - 1) {
			do
			:: is_last[i] -> enter(i); busy = 1
			:: may_enter(i) -> meet(i)
			:: may_leave(i) -> leave(i)
			:: else -> break
			od
		}
		for (i : 0 .. NODES * INPUTS - 1) {
			e = 0;
			do
			:: !((values[i] | asks[i]) >> e) -> break
			:: else ->
				if
				:: values[i] >> e & 1 -> claim(i / INPUTS, e, i % INPUTS)
				:: else
				fi;
				if
				:: asks[i] >> e & 1 -> answer(i, e)
				:: else
				fi;
				busy = 1;
				e++
			od;
			values[i] = 0;
			asks[i] = 0
		}
		for (i : 0 .. NODES * ROUNDS - 1) {
			k = 0;
			do
			:: claimed[i] == arrived[i] -> break
			:: is_unmarked(i, k) -> mark(i, k); busy = 1
			:: else -> k++
			od
		}
	od
}

inline recover()
{
	for (i : 0 .. NODES * INPUTS - 1) {
		values[i] = 0;
		asks[i] = 0
	}
	for (tick : 0 .. TICKS_MAX) {
		settle();
		slowest = 0;
		for (i : 0 .. RANKS - 1) {
			slowest = (finished[i] <= finished[slowest] -> i : slowest)
		}
		if
		:: finished[slowest] == EPOCHS -> break
		:: else
		fi;
		for (i : 0 .. NODES * ROUNDS - 1) {
			asked[i] = 0
		}
		n = node_of(slowest);
		e = finished[slowest] + 1;
		ask(n, e)
	}
	assert(finished[slowest] == EPOCHS)
}

proctype member(byte self)
{
end:
	do
	:: d_step { may_enter(self) -> meet(self) }
	:: d_step { is_last[self] -> enter(self) }
	:: d_step { may_leave(self) -> leave(self); skip }
	od
}

/* The receive half, for one input of a node and any epoch. */
proctype receiver(byte place)
{
	byte which;

end:
	do
	:: atomic {
		do
		:: which < EPOCHS -> which++
		:: which -> break
		od;
		if
		:: d_step { values[place] >> which & 1 -> claim(place / INPUTS, which, place % INPUTS) }
		:: d_step { place % INPUTS -> answer(place, which); skip }
		:: d_step {
			is_unmarked(round_of(place / INPUTS, which), place % INPUTS) ->
			k = round_of(place / INPUTS, which);
			mark(k, place % INPUTS);
			skip
		}
		:: else
		fi;
		which = 0
	}
	od
}

init
{
	byte each;

	atomic {
		d_step { plan(); skip }
		for (each : 0 .. RANKS - 1) {
			run member(each)
		}
		for (each : 0 .. NODES * INPUTS - 1) {
			if
			:: each % INPUTS <= up[each / INPUTS] -> run receiver(each)
			:: else
			fi
		}
	}
	d_step { recover() }
}
