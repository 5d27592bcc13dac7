#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Searches every state of each model, and shows that the search finds a planted fault.
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=selftests/lib/tap.sh
. "$here/../lib/tap.sh"

# search OPTIMIZATION MODEL [-DNAME...]: leaves the verifier's report in the file report.
search() {
	command -v spin >/dev/null || skip "spin is not installed"
	spin "${@:3}" -a "$here/$2.pml"
	gcc "$1" -w -DSAFETY -DNOFAIR -DMEMLIM=1024 -o pan pan.c
	./pan -n -w22 | tee report
}

# The verifier also counts no errors when it has run out of memory or depth.
holds() {
	search -O1 "$@"
	grep -q 'errors: 0$' report
	fails_with 1 '^0$' grep -cE 'not completed|too small|MEMLIM' report
}

# breaks ASSERTION MODEL [-DNAME...]
breaks() {
	search -O0 "${@:2}"
	grep 'assertion violated' report | grep -F "$1"
}

test_no_wake_up_is_lost_on_a_kernel_board() {
	holds wake
}

test_no_wake_up_is_lost_on_the_thread_board() {
	holds wake -DTHREAD_BOARD
}

test_arming_the_board_before_listening_is_caught() {
	breaks 'done[first]' wake -DBREAK_BOARD_ARMED_FIRST -DFIRST=PUT -DSECOND=MAIL
}

test_reading_the_doorbell_late_is_caught() {
	breaks 'done[first]' wake -DBREAK_DOORBELL_READ_LATE
}

test_waking_without_a_fence_is_caught() {
	breaks 'done[first]' wake -DBREAK_NO_FENCE -DFIRST=ATOMIC -DSECOND=MAIL
}

test_barrier_ends_for_all_and_never_early_in_a_deep_tree() {
	holds barrier
}

test_barrier_ends_for_all_and_never_early_when_ranks_run_ahead() {
	holds barrier -DNODES=2 -DRADIX=1 -DAHEAD=2
}

test_entering_without_meeting_is_caught() {
	breaks 'entered[j]>=finished' barrier -DBREAK_NO_MEETING
}

test_reusing_a_round_too_soon_is_caught() {
	breaks 'finished[slowest]' barrier -DBREAK_TOO_FEW_ROUNDS
}

test_not_passing_a_question_on_is_caught() {
	breaks 'finished[slowest]' barrier -DBREAK_QUESTION_NOT_PASSED_ON
}

tap_main "$@"
