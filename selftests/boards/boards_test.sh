#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# boards_test.sh [BOARD...]: the one suite, on each board and on all of them mixed.
# shellcheck disable=SC2317 # tests are called by name

# shellcheck source=/dev/null
. "$(dirname "$0")/../lib/jobs.sh"
hosts_enter "$0" "$@"
(($#)) || set -- thread bpf
BOARD_REPORT=$(nicam_info)
export BOARD_REPORT

# Some ranks share a node and one is alone, so every case meets both memory and the network.
across_nodes() {
	use_boards "$1"
	hosts_up 3
	job 5 "$SUITE"
}

on_one_node() {
	use_boards "$1"
	hosts_up 1
	job 3 "$SUITE"
}

over_ipv6() {
	use_boards "$1"
	hosts_up 2 ipv6
	job 3 "$SUITE"
}

# Without offloads, the bridge sees and drops single frames, and receivers check real checksums.
lose_frames() {
	hosts_up "$1"
	hosts_offload off
	hosts_loss 5
}

with_loss() {
	use_boards "${@:2}"
	lose_frames 3
	job "$1" "$SUITE"
	(($(hosts_dropped) > 100))
}

stopped_target() {
	use_boards "$1"
	lose_frames 2
	job 2 "$SUITE" a_stopped_rank_serves_puts_gets_and_atomics a_stopped_rank_serves_its_hash_table
}

stopped_first() {
	use_boards "$1"
	lose_frames 8
	job 8 "$SUITE" a_barrier_completes_although_its_first_rank_is_stopped
	(($(hosts_dropped) > 20))
}

verifier_names_the_line() {
	use_boards "$1"
	hosts_up 2
	job 2 "$SUITE" the_verifier_rejects_a_reckless_handler 2>said
	cat said
	grep -F 'rejects NIC handler reckless at "state->from[(uint16_t)message->data[0]] = 1;' said |
		grep 'invalid access to map value'
}

# The module needs no capability, but loading BPF does.
without_the_right_to_load_bpf() {
	use_boards module
	hosts_up 2
	NICAM_TEST_NO_BPF=1 job 3 setpriv --bounding-set -bpf,-perfmon,-sys_admin "$SUITE" \
		a_nic_handler_runs_once_for_each_message_and_alone \
		nic_messages_and_replies_of_any_size_are_exact \
		a_nic_handler_passes_messages_up_and_still_runs_once \
		after_a_barrier_everybody_finds_one_way_messages_handled
}

# Both ranks wait to be killed, so that neither's end can hide what the other has to say.
is_refused() {
	use_boards "$1"
	hosts_up "$2"
	mkfifo said
	nicam_run -n 2 "$LIB/on-node" "$2" "$SUITE" "$3" >said &
	timeout 120 head -n 2 said | sort >lines
	kill "$!"
	[[ $(<lines) == $'refused\nuntouched' ]]
}

stale_address_is_refused() {
	is_refused "$@" a_put_to_unregistered_memory_is_refused_and_raises_no_flag
}

# alone BOARD NODES CASE
alone() {
	use_boards "$1"
	hosts_up "$2"
	job 2 "$SUITE" "$3"
}

weighed() {
	[[ ${SANITIZE-} != thread ]] || skip "TSan's own memory would count"
	alone "$@"
}

without_ptrace() {
	use_boards thread
	hosts_up 1
	job 2 setpriv --bounding-set -sys_ptrace "$SUITE" "$1"
}

failed_send_is_not_read() {
	NICAM_TIMEOUT=1 fails_with 42 'could not send' alone thread 1 a_send_that_has_failed_is_not_read_afterwards
}

stopped_for_long() {
	NICAM_TIMEOUT=2 alone "$1" 2 a_stopped_rank_is_not_lost_to_a_put_on_its_registered_memory
}

a_closed_port_is_missed() {
	NICAM_TIMEOUT=2 alone "$@" a_receive_from_a_port_that_has_closed_fails
}

# with_memlock BYTES [CASE...]. 1 MiB pins the teams' schedules and nothing else.
with_memlock() {
	local limited=(prlimit --memlock="$1" setpriv --bounding-set -ipc_lock)

	use_boards module
	hosts_up 2
	NICAM_TEST_UNPINNED=1 job 3 "${limited[@]}" "$SUITE" "${@:2}" 2>said || { cat said && false; }
	grep 'rank 0 .*raise ulimit -l' said
}

same_bits() {
	hosts_up 3
	for board; do
		use_boards "$board"
		job 5 "$SUITE" floating_point_results_have_the_same_bits_everywhere | grep digest >>digests
	done
	[[ $(wc -l <digests) == "$#" && $(sort -u digests | wc -l) == 1 ]]
}

tools_name_the_board() {
	use_boards "$1"
	hosts_up 2
	job 2 nicam_pingpong --iterations 50 --size 8,3000 --json >lines
	job 2 nicam_pingpong --iterations 20 --busy-target --json >>lines
	job 2 nicam_barrier --iterations 50 --overlap 20 --json >>lines
	jq -se --arg board "$1" \
		'length == 12 and all(.board == $board and .median_us > 0 and .p99_us >= .median_us)' lines
	job 3 "$NICAM_BUILD/examples/jacobi" 50 20 >result
	grep "board $1:" result
	grep 'equal to the serial result' result
}

tap_start
for board; do
	report_cases "$board" "$SUITE" across_nodes "$board"
	[[ $board == thread ]] || tap_test "$board: verifier_names_line_and_reason" verifier_names_the_line "$board"
	[[ $board != "${NICAM_TEST_BRIEF-}" ]] || continue
	tap_test "$board: suite_passes_on_one_node" on_one_node "$board"
	tap_test "$board: suite_passes_over_ipv6" over_ipv6 "$board"
	tap_test "$board: suite_passes_with_5_percent_loss" with_loss 3 "$board"
	tap_test "$board: tools_run_and_name_it" tools_name_the_board "$board"
	tap_test "$board: unregistered_memory_is_refused_across_nodes" stale_address_is_refused "$board" 2
	tap_test "$board: unregistered_memory_is_refused_on_one_node" stale_address_is_refused "$board" 1
	for name in large_put_stops_at_the_end_of_{registered_memory,a_segment}; do
		tap_test "$board: $name" is_refused "$board" 2 "a_$name"
	done
	if [[ $board != module ]]; then
		tap_test "$board: idle_peer_costs_under_a_kibibyte" weighed "$board" 2 an_idle_peer_costs_under_a_kibibyte
		tap_test "$board: unexpected_messages_take_bounded_memory" weighed "$board" 2 unexpected_messages_take_bounded_memory
		tap_test "$board: only_a_delivered_send_waits_for_its_receiver" alone "$board" 2 only_a_delivered_send_waits_for_its_receivers_word
		tap_test "$board: closed_port_is_missed_across_nodes" a_closed_port_is_missed "$board" 2
		tap_test "$board: closed_port_is_missed_on_one_node" a_closed_port_is_missed "$board" 1
	fi
	[[ $board == thread ]] && continue
	tap_test "$board: stopped_rank_serves_memory_and_nic_handlers" stopped_target "$board"
	tap_test "$board: stopped_rank_with_registered_memory_is_not_lost" stopped_for_long "$board"
	tap_test "$board: barrier_completes_although_its_first_rank_is_stopped" stopped_first "$board"
	[[ $board == module ]] || continue
	tap_test "$board: nic_handlers_run_in_the_library_without_privilege" without_the_right_to_load_bpf
	tap_test "$board: registered_memory_needs_no_system_message" alone module 2 the_driver_serves_registered_memory_by_itself
	tap_test "$board: suite_passes_with_no_memory_pinned_but_the_schedules" with_memlock 1048576
	tap_test "$board: job_runs_with_a_memlock_limit_of_0" with_memlock 0 the_library_has_served_system_messages
done
[[ $1 != "${NICAM_TEST_BRIEF-}" ]] || tap_finish
if [[ $1 == thread ]]; then
	tap_test neighbours_do_without_process_vm_writev without_ptrace \
		a_neighbour_that_the_kernel_closes_to_us_is_served_by_its_library
	tap_test large_messages_do_without_process_vm_readv without_ptrace \
		large_messages_go_on_when_the_kernel_closes_a_neighbour
	tap_test failed_send_is_not_read_afterwards failed_send_is_not_read
	tap_test copied_messages_do_not_hold_up_system_messages alone thread 1 \
		copied_messages_that_wait_behind_a_system_message_do_not_hold_it_up
fi
mapfile -t mixed < <(printf '%s\n' "$@" thread | sort -u)
tap_test floating_point_bits_are_the_same_on_every_board same_bits "${mixed[@]}" thread
# Five ranks give the nodes different leaders, and neighbours on different boards.
tap_test mixed_boards_pass_with_5_percent_loss with_loss 5 "${mixed[@]}"
tap_finish
