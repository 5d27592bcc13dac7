#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# csp_test.sh [BOARD...]: processes on one worker and on several, and virtual channels on each board.
# shellcheck disable=SC2317 # tests are called by name

# shellcheck source=/dev/null
. "$(dirname "$0")/../lib/jobs.sh"
hosts_enter "$0" "$@"
(($#)) || set -- thread bpf
HERE=$(realpath "$(dirname "$0")")
CASES=$NICAM_BUILD/selftests/csp/suite
NODES=$NICAM_BUILD/selftests/csp/nodes
unset NICAM_WORKERS

on_workers() {
	NICAM_WORKERS=$1 timeout 120 "$CASES" "${@:2}"
}

# ends_with STATUS PATTERN CASE
ends_with() {
	ulimit -c 0 -s 8192
	fails_with "$1" "$2" on_workers 1 "$3"
	fails_with "$1" "$2" on_workers 3 "$3"
}

# pair WORKERS [CASE]
pair() {
	NICAM_WORKERS=$1 timeout 120 nicam_run --nif "$HERE/pair.nif" "$NODES" "${@:2}"
}

# apart BOARD WORKERS LOSS
apart() {
	use_boards "$1"
	hosts_up 2
	hosts_loss "$3"
	NICAM_WORKERS=$2 job 2 nicam_run --nif "$HERE/pair.nif" "$NODES"
}

with_many_stacks() {
	[[ -z ${SANITIZE-} ]] || skip "a sanitizer takes too much memory for each process"
	"$@"
}

a_deadlock_lists_who_waits() {
	ends_with 1 'deadlock: all processes wait, 2 in all' all_wait
	grep 'process main waits for a miracle' output
	grep 'process reader waits for a sender' output
}

an_overflow_is_named() {
	ends_with 1 'process diver overflowed its stack of [0-9]+ KiB' "$1"
	[[ $(<output) != *'came back'* ]]
}

a_crash_stays_one() {
	local status=0

	ulimit -c 0
	on_workers 2 plain_crash || status=$?
	((status == 128 + $(kill -l SEGV)))
}

nodes_share_input_by_whole_lines() {
	seq 1000 1400 | pair 1 each_echoes_its_input | grep -v ^passed | sort >echoed
	seq -f 'line %g' 1000 1400 | diff - echoed
}

build() {
	cc -Wall -Wextra -Wno-unused-parameter -Werror "-I$HERE/../../include" "$@" -o program \
		"-L$NICAM_BUILD/lib" -lnicam "-Wl,-rpath,$NICAM_BUILD/lib"
}

both_spellings_work() {
	build -std=c99 -pedantic "$HERE/programs/old.c"
	[[ $(./program) == 'node 1 -1 1 699 1' ]]
	build -O2 "$HERE/programs/cif.c"
	[[ $(./program) == 11 ]]
	sed 's/600/6.5/' "$HERE/programs/old.c" >real.c
	fails_with 1 INTEGER_OR_POINTER build real.c
}

a_wired_node_need_not_call_the_library() {
	printf '#include <conc.h>\nint main(void) { return 0; }\n' >idle.c
	build idle.c
	echo '1, program; 2, program; 1[2],2[2]' >idle.nif
	timeout 60 nicam_run --nif idle.nif
}

# the_star_runs FILE OPTIONS...
the_star_runs() {
	timeout 120 nicam_run --nif "$HERE/../../examples/$1" "${@:2}" "$NICAM_BUILD/examples/star" | sort >said
	printf 'node %s\n' {1,2,3,4}': heard 40' '5: the sum is 40' {6,7,8,9}': heard 40' | diff - said
}

the_semaphore_example_works() {
	[[ $(NICAM_WORKERS=3 "$NICAM_BUILD/examples/semaphore") == '100 guests served, 0 without a seat' ]]
}

tap_start
report_cases '2 workers' "$CASES" on_workers 2
tap_test suite_passes_on_1_worker on_workers 1
tap_test suite_passes_on_7_workers on_workers 7
tap_test a_hundred_thousand_processes_fit with_many_stacks on_workers 2 a_hundred_thousand_run_at_once_in_under_a_gibibyte
tap_test a_program_outlives_its_stopped_main ends_with 0 goodbye main_stops_first
tap_test a_deadlock_lists_who_waits a_deadlock_lists_who_waits
tap_test unequal_counts_are_named ends_with 1 'sender has 1 bytes and the receiver takes 4' counts_differ
tap_test overflow_into_a_guard_is_named an_overflow_is_named overflow_into_a_guard
for name in overflow_into_a_gap endless_overflow_without_a_guard; do
	tap_test "${name}_is_named" with_many_stacks an_overflow_is_named "$name"
done
tap_test a_frame_that_leaps_the_guard_is_named ends_with 1 'leaper overflowed' a_frame_leaps_the_guard
tap_test overflow_of_main_is_named ends_with 1 'main overflowed' main_overflows
tap_test a_forked_child_is_refused ends_with 1 'child of fork' a_forked_child_waits
tap_test another_crash_stays_a_crash a_crash_stays_one
tap_test a_barrier_needs_enrolling ends_with 1 'than are enrolled' barrier_without_enrolling
tap_test another_thread_cannot_wait ends_with 1 'thread that is no process' another_thread_waits
tap_test a_bad_number_of_workers_is_named fails_with 1 'NICAM_WORKERS is "0"' on_workers 0
tap_test both_spellings_work both_spellings_work
tap_test the_semaphore_example_works the_semaphore_example_works

for board; do
	report_cases "$board" "$NODES" apart "$board" 1 0
	tap_test "$board: channels_work_on_3_workers_with_loss" apart "$board" 3 3
done
tap_test channels_work_within_a_machine pair 2
tap_test unequal_counts_name_the_handle fails_with 1 \
	'node (1: handle 2, wired to node 2|2: handle 3, wired to node 1).* 1 bytes' pair 1 counts_differ
tap_test a_handle_opened_twice_is_named fails_with 1 'node 2: handle 3 is opened twice' pair 1 opened_twice
tap_test an_unwired_handle_is_named fails_with 1 'node 2: handle 2 is not wired' pair 1 not_wired
tap_test a_handle_needs_a_file fails_with 1 'handle 2 is not wired.*--nif' "$NODES"
tap_test waiting_for_an_exited_node_is_a_deadlock fails_with 1 \
	'node 2: .*has exited, on handle 3' pair 1 the_other_node_exits
tap_test an_alt_of_exited_nodes_is_a_deadlock fails_with 1 'node 2: deadlock' pair 2 the_other_node_exits_during_an_alt
tap_test main_may_return_while_processes_talk pair 3 main_returns_while_processes_talk
tap_test two_processes_may_exit pair 2 two_processes_exit
tap_test nodes_share_input_by_whole_lines nodes_share_input_by_whole_lines
tap_test a_wired_node_need_not_call_the_library a_wired_node_need_not_call_the_library
tap_test the_star_runs_on_the_mesh the_star_runs mesh.nif --wired
tap_test the_star_runs_on_the_ring the_star_runs ring.nif --wired
tap_finish
