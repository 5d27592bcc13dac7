#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# shmem_test.sh [BOARD...]: OpenSHMEM on each board, and its compiler.
# shellcheck disable=SC2317 # tests are called by name

# shellcheck source=/dev/null
. "$(dirname "$0")/../lib/jobs.sh"
hosts_enter "$0" "$@"
(($#)) || set -- thread bpf
CASES=$NICAM_BUILD/selftests/shmem/suite
PROGRAMS=$(realpath "$(dirname "$0")/programs")
PATH=$NICAM_BUILD/lib/nicam/bin:$PATH

# suite_on BOARD NODES PES [CASE]
suite_on() {
	use_boards "$1"
	hosts_up "$2"
	job "$3" "$CASES" "${@:4}"
}

with_one_thread_and_loss() {
	use_boards "$1"
	hosts_up 2
	hosts_offload off
	hosts_loss 2
	NICAM_TEST_ONE_THREAD=1 job 3 "$CASES"
}

large_globals() {
	[[ -z ${SANITIZE-} ]] || skip "a sanitizer takes memory for all globals"
	use_boards "$1"
	hosts_up 2
	oshcc -O2 "$PROGRAMS/large.c" -o large
	job 3 ./large
}

# ends_with STATUS PATTERN CASE
ends_with() {
	local status=0

	timeout 20 oshrun -np 3 --nodes 2 "$CASES" "$3" &>said || status=$?
	cat said
	((status == $1))
	grep -E "$2" said
}

global_exit_loses_no_output() {
	ends_with 7 'tidied up on 0' one_pe_ends_the_job_while_the_others_compute
	[[ $(grep -c '^last words' said) == 3 ]]
}

# builds_and_runs COMPILER FLAGS...
builds_and_runs() {
	"$@" -Wall -Wextra -Werror -c "$PROGRAMS/old.c" -o old.o
	"$1" "${@:2:1}" old.o -o old
	[[ $(oshrun -np 2 ./old) == $'flag 1\nflag 1' ]]
}

a_profiler_sees_the_calls() {
	oshcc "$PROGRAMS"/{old,profiler}.c -o old
	[[ $(oshrun -np 2 ./old | grep -c profiled) == 2 ]]
}

every_declared_call_has_both_names() {
	oshcc -E -P -std=c99 -include pshmem.h -x c /dev/null | grep -oP 'extern [^(;]*?\K\w+(?= \()' |
		sort >declared
	nm -D --defined-only "$NICAM_BUILD/lib/libnicam.so" | awk '{ sub(/@.*/, "", $3); print $3 }' |
		grep -iv '^nicam_' | sort >defined
	(($(wc -l <declared) > 3000))
	diff declared defined
}

different_programs_share_only_the_heap() {
	oshcc "$PROGRAMS/old.c" -o first
	oshcc "$PROGRAMS"/{old,profiler}.c -o second
	# shellcheck disable=SC2016
	if oshrun -np 2 sh -c '[ "$PMI_RANK" = 0 ] && exec ./first; exec ./second' 2>said; then
		return 1
	fi
	grep 'different programs' said
}

a_failed_start_fails_again() {
	# Closing a port takes every rank, so a failed start leaves its own to the exit.
	export ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0
	oshcc "$PROGRAMS/false_start.c" -o false_start
	# shellcheck disable=SC2016
	fails_with 3 'cannot start again' timeout 20 \
		oshrun -np 2 sh -c '[ "$PMI_RANK" = 0 ] && exec ./false_start; exec ./false_start barrier'
	[[ $(grep -cx failed output) == 2 ]]
}

variables_are_obeyed() {
	local size

	SMA_VERSION=1 oshrun -np 2 "$CASES" all_exit_without_finalizing >said
	[[ $(<said) == 'nicam '*', OpenSHMEM 1.5' ]]
	SHMEM_INFO='' oshrun -np 1 "$CASES" all_exit_without_finalizing | grep SHMEM_DEBUG
	SHMEM_DEBUG=1 oshrun -np 1 "$CASES" all_exit_without_finalizing 2>&1 | grep 'with board'
	for size in 3.1M .5m 20kk ' 1 GB' 1e9 $'4096\r'; do
		SHMEM_SYMMETRIC_SIZE=$size SMA_SYMMETRIC_SIZE=x "$CASES" all_exit_without_finalizing
	done
	for size in -1 lots 1,5G; do
		SHMEM_SYMMETRIC_SIZE=$size ends_with 1 'SHMEM_SYMMETRIC_SIZE is' all_exit_without_finalizing
	done
}

pes_per_node_multiply() {
	[[ $(oshrun --nodes 2 -N 3 echo | wc -l) == 6 ]]
}

oshcc_shows_its_flags() {
	[[ $(oshcc -show -c 'a b.c') == 'cc -I'*' -c a\ b.c' ]]
	[[ $(NICAM_CXX=clang++ oshc++ --showme x.cc) == 'clang++ '*' x.cc '*' -lnicam '* ]]
	oshcc -v
}

tap_start
for board; do
	report_cases "$board" "$CASES" suite_on "$board" 3 5
	tap_test "$board: suite_passes_on_one_node" suite_on "$board" 1 3
	tap_test "$board: suite_passes_with_one_thread_and_loss" with_one_thread_and_loss "$board"
	tap_test "$board: large_globals_work_and_stay_sparse" large_globals "$board"
	[[ $board == thread ]] ||
		tap_test "$board: stopped_pe_serves_its_globals" suite_on "$board" 2 2 a_stopped_pe_serves_its_globals
done
tap_test put_to_the_stack_is_named ends_with 1 'PE .*is not symmetric' a_put_to_the_stack
tap_test bad_pe_is_named ends_with 1 'there is no rank 3' a_put_to_a_pe_too_many
tap_test second_free_is_named ends_with 1 'freed before' a_second_free
tap_test early_exit_ends_the_job ends_with 1 'PE 0: exited without' one_exits_while_the_others_wait
tap_test finalizing_in_a_handler_works ends_with 0 'tidied up on 2' all_finalize_in_a_handler_of_exit
tap_test global_exit_loses_no_output global_exit_loses_no_output
tap_test old_program_builds_as_c11 builds_and_runs oshcc -O2 -std=c11 -pedantic
tap_test old_program_builds_as_c89_at_a_fixed_address builds_and_runs oshcc -no-pie -fno-pie -std=gnu89
tap_test old_program_builds_without_relro builds_and_runs oshcc -Wl,-z,norelro
tap_test old_program_builds_as_cxx builds_and_runs oshc++ -O2 -x c++ -pedantic
tap_test a_profiler_sees_the_calls a_profiler_sees_the_calls
tap_test every_declared_call_has_both_names every_declared_call_has_both_names
tap_test different_programs_share_only_the_heap different_programs_share_only_the_heap
tap_test a_failed_start_fails_again a_failed_start_fails_again
tap_test variables_are_obeyed variables_are_obeyed
tap_test exit_with_256_is_a_success oshrun -np 2 "$CASES" all_exit_with_256
tap_test pes_per_node_multiply pes_per_node_multiply
tap_test oshcc_shows_its_flags oshcc_shows_its_flags
tap_finish
