#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# faults_test.sh [PATTERN]: what goes wrong on clusters, crossed with interfaces and boards. The
# pattern picks tests by name, as in 'bpf, vchan: silent'. NICAM_TEST_LONG=1 adds the slow ones.
# shellcheck disable=SC2317 # tests are called by name

# shellcheck source=/dev/null
. "$(dirname "$0")/../lib/jobs.sh"
SITUATION=$(realpath "$(dirname "$0")/situation")
PATTERN=${1-}
BOARD_REPORT=$(nicam_info)
export BOARD_REPORT
OURS='native shmem vchan'
ALL="$OURS mpi"
started=()

# Tests end in any order, so each leaves its name, log and status beside its directory.
run() {
	echo "$1" >"$2.name"
	env -C "$2" "$SITUATION" "${@:3}" &>"$2.log"
	echo $? >"$2.ending" && mv "$2.ending" "$2.status"
}

# report_until COUNT: reports tests as they end, until no more than so many are running.
report_until() {
	local i

	while ((${#started[@]} > $1)); do
		sleep 0.05
		for i in "${!started[@]}"; do
			[[ -e ${started[i]}.status ]] || continue
			TAP_LOG=${started[i]}.log tap_report "$(<"${started[i]}.name")" "$(<"${started[i]}.status")"
			unset 'started[i]'
		done
	done
}

# cross SITUATION INTERFACES [BOARDS]: starts those tests. Most only wait, so several run at once.
cross() {
	local board interface name

	for board in ${3:-thread bpf}; do
		for interface in $2; do
			name="$board, $interface: $1"
			[[ $name =~ $PATTERN ]] || continue
			report_until $((AT_ONCE - 1))
			started+=("$(mktemp -d -p "$TAP_SCRATCH")")
			run "$name" "${started[-1]}" "$1" "$interface" "$board" &
		done
	done
}

tap_start
AT_ONCE=16
# Open MPI polls while it waits.
cross sixteen_ranks_on_two_cores_work_and_then_wait_for_10_s_asleep "$OURS"
cross blocked_udp_is_named_with_both_ends "$ALL provider"
cross blocked_udp_is_not_blamed_on_a_missing_preload mpi thread
cross sleeping_rank_is_not_taken_for_dead "$ALL"
cross silent_node_is_named_by_a_receive "$ALL provider"
cross silent_node_is_named_by_a_wait_for_anybody "$ALL"
cross silent_node_is_named_by_a_polling_loop "$ALL provider"
cross silent_node_is_named_by_a_collective "$ALL"
cross job_outlasts_a_link_that_is_down_and_a_stopped_rank "$ALL"
AT_ONCE=6
cross receiver_that_stops_reading_keeps_bounded_memory 'native mpi'
cross dead_rank_ends_the_job_with_its_name_and_status "$ALL"
cross jobs_in_a_row_leave_nothing_behind "$ALL"
cross working_path_is_found_past_bad_names_addresses_and_frame_sizes "$ALL"
cross ipv6_alone_is_enough "$ALL"
cross merged_frames_give_right_results "$ALL"
cross vlan_tags_give_right_results "$ALL"
cross device_without_an_ethernet_header_gives_right_results "$ALL"
cross frames_of_other_jobs_and_versions_are_dropped_unanswered "$ALL"
cross another_version_in_the_job_is_named native
cross killed_launcher_leaves_no_rank "$OURS"
cross forks_and_a_timer_signal_harm_nothing "$ALL"
cross launcher_without_a_protocol_is_an_error "$OURS" thread
cross container_gets_the_board_that_is_possible "$ALL" thread
AT_ONCE=3
cross fifteen_senders_survive_loss_duplicates_and_reordering "$ALL"
cross descriptors_do_not_grow_up_to_256_ranks native
if [[ ${NICAM_TEST_LONG-} ]]; then
	AT_ONCE=1
	cross descriptors_do_not_grow_up_to_256_ranks 'shmem vchan'
	cross message_exceeds_four_gigabytes 'native vchan mpi'
	# On bpf, which allocates a heap whole, the workload's slots alone would take 16 GiB.
	cross message_exceeds_four_gigabytes shmem thread
fi
report_until 0
tap_finish
