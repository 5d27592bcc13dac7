#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Awkward networks and failing ranks, on the boards that need no guest. Arguments pick tests.
# shellcheck disable=SC2317 # tests are called by name

# shellcheck source=/dev/null
. "$(dirname "$0")/../lib/jobs.sh"
hosts_enter "$0" "$@"

TRANSFERS=(puts_of_any_size_land_exactly gets_of_any_size_fetch_exactly
	calls_of_any_size_get_their_replies a_barrier_completes_earlier_puts_to_every_rank)

ends_within_5_s() {
	local start=$SECONDS

	fails_with "$@"
	((SECONDS - start < 5))
}

test_suite_passes_on_one_rank_without_a_launcher() {
	"$SUITE"
}

test_suite_passes_on_a_tree_of_20_nodes() {
	use_boards bpf thread bpf
	hosts_up 20
	job 24 "$SUITE"
}

test_suite_passes_with_receive_work_on_another_cpu() {
	use_boards bpf
	hosts_up 2
	hosts_steer || skip "cannot steer"
	job 4 "$SUITE"
}

test_suite_passes_with_jumbo_frames() {
	use_boards bpf thread
	hosts_up 3
	hosts_mtu 9000
	hosts_offload off
	hosts_rule udp length gt 8900 counter
	hosts_loss 2
	job 3 "$SUITE"
	hosts_rule_was_hit
}

test_switch_that_drops_jumbo_frames_gets_small_ones() {
	use_boards bpf thread
	hosts_up 2
	hosts_mtu 9000
	hosts_offload off
	hosts_rule udp length gt 1480 counter drop
	job 2 "$SUITE" "${TRANSFERS[@]}"
	hosts_rule_was_hit
}

# Byte 56 after the UDP header's start is the first byte of a put's data.
test_corrupt_frames_are_never_applied() {
	use_boards bpf thread
	hosts_up 2
	hosts_offload off
	hosts_rule udp length gt 1000 numgen random mod 10 0 @th,448,8 set 0 counter
	job 2 "$SUITE" "${TRANSFERS[@]}"
	hosts_rule_was_hit
}

test_the_working_address_is_found_among_useless_ones() {
	use_boards bpf thread
	hosts_up 2 ipv6
	for host in 0 1; do
		hosts_run $host ip -batch - <<-EOF
			link add docker0 type veth peer name inside
			address add 172.17.0.1/16 dev docker0
			address add 192.168.7.$((host + 1))/24 dev docker0
			link set docker0 up
			link set inside up
		EOF
	done
	job 2 "$SUITE" "${TRANSFERS[@]}"
}

test_busy_paths_get_up_to_16_senders() {
	use_boards thread bpf
	for nodes in 2 18; do
		hosts_up $nodes
		job $nodes "$SUITE" busy_paths_have_no_strays >output
		grep -x "$((nodes * (nodes > 16 ? 16 : nodes - 1))) senders" output
	done
}

# Byte 9 after the UDP header's start is a frame's type, and byte 40 the step of first contact.
test_a_frame_that_outruns_the_end_of_first_contact_is_served() {
	local board

	for board in thread bpf; do
		use_boards $board
		hosts_up 3
		hosts_rule meta l4proto udp @th,72,8 5 @th,320,8 3 counter drop
		job 3 "$SUITE" busy_paths_have_no_strays
		hosts_rule_was_hit
	done
}

# Each route picks an address that the node's name lacks, so no path starts from it on both sides.
test_sender_is_not_made_where_the_route_picks_another_source() {
	use_boards thread
	hosts_up 2
	for host in 0 1; do
		hosts_run $host ip -batch - <<-EOF
			address add 10.0.9.$((host + 1))/32 dev lo
			route replace 10.0.0.0/16 dev eth0 src 10.0.9.$((host + 1))
		EOF
	done
	job 2 "$SUITE" busy_paths_have_no_strays >output
	grep -x '[01] senders' output
}

# Node 0 reaches node 1 over IPv4 and node 3 over IPv6, so its firmware must change families.
test_one_barrier_spans_both_address_families() {
	use_boards bpf
	hosts_up 4 ipv6
	hosts_run 1 ip address flush dev eth0
	for host in 0 1 2; do
		hosts_run $host ip address add "10.0.0.$((host + 1))/24" dev eth0
	done
	job 4 nicam_barrier --iterations 200 --json >line
	jq -e '.board == "bpf"' line
}

test_blocked_udp_fails_at_start_naming_both_ends() {
	use_boards bpf
	hosts_up 2
	hosts_run 1 nft 'add table inet wall; add chain inet wall in { type filter hook input priority 0; policy drop; }'
	NICAM_TIMEOUT=1 NICAM_PORTS='41000 - 41009' fails_with 1 \
		'rank . at 10.0.0.[12]:4100. to 10.0.0.[12]:4100. .*UDP blocked.*NICAM_PORTS' job 2 "$SUITE"
}

test_silent_node_is_named_by_whatever_needs_it() {
	for board in thread bpf; do
		use_boards $board
		for what in get call barrier broadcast; do
			hosts_up 2
			NICAM_TIMEOUT=1 fails_with 42 'no answer from rank 1 at 10.0.0.2' \
				job 2 "$SUITE" "a_${what}_meets_a_silent_node"
		done
	done
}

test_silent_node_is_named_beyond_its_links() {
	use_boards bpf
	hosts_up 3
	NICAM_TIMEOUT=1 fails_with 42 'rank 1 .*rank 2 is lost' \
		job 3 "$SUITE" a_barrier_meets_a_silent_node_from_afar
}

test_named_and_automatic_boards_share_one_node() {
	use_boards bpf
	hosts_up 1
	NICAM_TEST_BOARDS='auto bpf' job 3 nicam_barrier --iterations 10
}

test_bad_collectives_are_errors() {
	hosts_up 2
	job 2 "$SUITE" a_team_too_many_and_bad_collectives_are_refused
	fails_with 42 'rank 0 gave a collective other lengths' \
		job 2 "$SUITE" members_that_disagree_on_a_length_get_an_error
	for name in members_that_disagree_on_a_long_length_both_learn_why a_long_part_that_is_not_expected_is_an_error; do
		fails_with 42 'rank 0 gave a collective other lengths' job 2 "$SUITE" $name
	done
}

test_slow_rank_is_not_taken_for_dead() {
	use_boards thread bpf
	hosts_up 4
	NICAM_TIMEOUT=2 job 4 "$SUITE" a_slow_rank_is_not_taken_for_dead
}

test_call_to_an_unset_handler_fails() {
	hosts_up 2
	NICAM_TIMEOUT=1 job 2 "$SUITE" a_call_to_a_handler_that_is_never_set_fails
}

test_dead_rank_ends_the_job_by_name() {
	hosts_up 2
	ends_within_5_s 137 'rank 3 .*signal 9' job 4 "$SUITE" the_last_rank_is_killed
	ends_within_5_s 1 'rank 3 ' job 4 "$SUITE" the_last_rank_exits_without_finalizing
	ends_within_5_s 42 'rank 3 ' job 4 "$SUITE" the_last_rank_aborts
}

test_waiting_ranks_are_small_and_asleep() {
	hosts_up 2
	for board in thread bpf; do
		use_boards $board
		job 4 "$SUITE" a_waiting_rank_is_small_and_asleep
	done
}

test_put_exceeds_four_gigabytes() {
	use_boards thread bpf
	(($(awk '/^MemAvailable/ { print $2 }' /proc/meminfo) > 10 << 20)) || skip "needs 10 GiB"
	hosts_up 2
	job 2 "$SUITE" a_put_can_exceed_four_gigabytes
}

test_two_jobs_share_interfaces() {
	use_boards bpf
	hosts_up 2
	job 2 "$SUITE" &
	job 2 "$SUITE"
	wait $!
}

test_auto_keeps_clear_of_ipsec() {
	use_boards bpf
	hosts_up 1
	hosts_run 0 ip xfrm policy add src 10.0.0.1 dst 10.0.0.2 dir out tmpl proto esp mode transport
	hosts_run 0 nicam_info --json >lines
	jq -se 'any(.board == "bpf" and .works and (.auto | not) and (.reason | test("IPsec")))' lines
}

test_mpiexec_starts_jobs_across_nodes() {
	type mpiexec.mpich || skip "needs mpich"
	hosts_up 2
	for ranks in 3 12; do
		hosts_run 0 timeout 100 mpiexec.mpich -launcher rsh -launcher-exec "$LIB/remote-shell" \
			-iface eth0 -hosts node0,node1 -n $ranks "$NICAM_BUILD/examples/jacobi" 64 10 >result
		grep "ranks $ranks, nodes 2" result
		grep 'equal to the serial result' result
	done
}

tap_main "$@"
