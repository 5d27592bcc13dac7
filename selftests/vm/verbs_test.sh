#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The verbs board on Soft-RoCE, in one guest and between two.
# shellcheck disable=SC2317 # tests are called by name

self=$(realpath "$0")
here=$(dirname "$self")
# shellcheck source=/dev/null
. "$here/../lib/jobs.sh"
# shellcheck source=/dev/null
. "$here/../lib/soft-roce.sh"

SHMEM=$NICAM_BUILD/selftests/shmem/suite
JACOBI=$NICAM_BUILD/examples/jacobi

across() {
	local first=$((($1 + 1) / 2))

	timeout 300 mpiexec.mpich -launcher rsh -launcher-exec /run/bin/guest-shell -iface eth0 \
		-wdir / -hosts node0:$first,node1:$first -n "$@"
}

# as_card WORDS NODES RANKS PROGRAM [ARGS...]
as_card() {
	on_soft_nodes "$2" "$3" env NICAM_TEST_CARD="$1" LD_AUDIT="$NICAM_BUILD/selftests/vm/other_card.so" "${@:4}"
}

# auto_takes BOARD WORDS
auto_takes() {
	unset NICAM_BOARD
	as_card "$2" 2 3 "$JACOBI" 20 5 | tee result
	grep -E "board ($1):" result
}

test_auto_passes_over_a_software_device() {
	nicam_info | grep 'verbs  *yes, but auto passes over it: rxe0 is a software device'
	auto_takes bpf ''
}

test_auto_takes_hardware() { auto_takes verbs hardware; }

test_auto_passes_over_hardware_that_does_not_reach() { auto_takes bpf 'hardware astray'; }

test_a_small_card_is_kept_within_its_limits() {
	as_card small 2 2 "$SUITE" puts_gets_and_atomics_on_one_word_keep_their_order \
		a_put_outlives_the_registration_of_its_source only_the_card_repeats_what_is_lost
}

test_roce_v2_over_ipv4_is_found() {
	ip link add name spare type dummy
	ip link set spare up
	rdma link add rxe-spare type rxe netdev spare
	on_soft_nodes 2 2 "$JACOBI" 20 5
	[[ $(rdma statistic show link rxe-spare/1) == *' sent_pkts 0 '* ]]
	rdma link delete rxe-spare
}

test_the_library_loads_without_libibverbs() {
	# shellcheck disable=SC2016
	unshare --mount sh -c 'mount --bind /dev/null $(realpath /usr/lib/*/libibverbs.so.1) && nicam_info &&
		env -u NICAM_BOARD "$0" 20 5' "$JACOBI" | tee said
	grep 'verbs  *no: libibverbs.so.1.* is not installed' said
	grep 'equal to the serial result' said
}

# limited KIB CASE...
limited() {
	on_soft_nodes 2 2 prlimit --memlock=$(($1 * 1024)) setpriv --bounding-set -ipc_lock "$SUITE" "${@:2}"
}

test_a_low_memlock_limit_is_named() {
	fails_with 1 'rxe0 cannot pin .* memlock limit of 64 KiB; raise ulimit -l' limited 64
	fails_with 1 'rxe0 cannot pin 132 KiB for each peer .* raise ulimit -l' limited 2750
}

test_memory_past_the_memlock_limit_is_served_by_the_library() {
	NICAM_TEST_UNPINNED=1 fails_with 0 'raise ulimit -l' limited 3072 the_library_has_served_system_messages
}

test_a_peer_on_another_board_is_named() {
	# shellcheck disable=SC2016
	fails_with 1 'only one is on the verbs board' on_soft_nodes 2 2 \
		sh -c '[ "$PMI_RANK" = 0 ] || NICAM_BOARD=thread; exec "$0"' "$JACOBI"
}

test_unregistered_memory_is_refused() {
	mkfifo said
	on_soft_nodes 2 2 "$SUITE" a_put_to_unregistered_memory_is_refused_and_raises_no_flag >said &
	timeout 120 head -n 2 said | sort >lines
	pkill --parent "$!"
	[[ $(<lines) == $'refused\nuntouched' ]]
}

test_a_dead_peer_is_named() {
	local case

	for case in a_{get,barrier}_meets_a_process_that_has_ended; do
		NICAM_TIMEOUT=3 fails_with 42 'cannot reach rank 1: .*has the process ended' on_soft_nodes 2 2 "$SUITE" "$case"
	done
}

test_only_the_card_repeats_what_is_lost() {
	trap 'tc qdisc delete dev eth0 root' EXIT
	tc qdisc add dev eth0 root netem loss 3%
	NICAM_TIMEOUT=10 across 3 "$SUITE" only_the_card_repeats_what_is_lost
	tc -statistics qdisc show dev eth0 | grep 'dropped [1-9]'
}

test_a_port_that_goes_down_is_named() {
	NICAM_TIMEOUT=3 across 2 "$SUITE" a_get_meets_a_port_that_is_down &>said && false
	cat said
	grep 'cannot reach rank 1: port 1 of rxe0 is down' said
	trap 'ip link set eth0 up' EXIT
	ip link set eth0 down
	fails_with 1 'verbs board cannot work here: port 1 of rxe0 is down' "$JACOBI"
}

run_tests() {
	local name

	tap_start
	report_cases 'one guest' "$SUITE" on_soft_nodes 2 3 "$SUITE"
	tap_test 'one guest: openshmem_passes' on_soft_nodes 2 2 "$SHMEM"
	report_cases 'two guests' "$SUITE" across 3 "$SUITE"
	tap_test 'two guests: openshmem_passes' across 3 "$SHMEM"
	for name in a_small_put_is_one_work_request a_burst_shares_doorbells_and_completions \
		a_large_transfer_between_segments_is_one_work_request a_plain_put_wakes_a_sleeper \
		a_stopped_rank_serves_puts_and_gets a_put_that_has_landed_is_complete_although_its_target_closes \
		an_address_that_is_used_again_names_the_new_memory; do
		tap_test $name on_soft_nodes 2 2 "$SUITE" $name
	done
	tap_test queue_pairs_are_made_on_first_use on_soft_nodes 4 4 "$SUITE" queue_pairs_are_made_on_first_use
	for name in auto_passes_over_a_software_device auto_takes_hardware \
		auto_passes_over_hardware_that_does_not_reach a_small_card_is_kept_within_its_limits \
		roce_v2_over_ipv4_is_found the_library_loads_without_libibverbs a_low_memlock_limit_is_named \
		memory_past_the_memlock_limit_is_served_by_the_library a_peer_on_another_board_is_named \
		unregistered_memory_is_refused a_dead_peer_is_named only_the_card_repeats_what_is_lost \
		a_port_that_goes_down_is_named; do
		tap_test $name test_$name
	done
	tap_finish
}

case ${1-} in
--set-up) soft_roce_up eth0 ;;
--in-guest)
	guest-shell node1 "$(printf '%q --set-up' "$self")" &
	soft_roce_up eth0 && wait $! || exit
	export NICAM_BOARD=verbs
	run_tests
	;;
*)
	set -o pipefail
	"$here/run-pair" --timeout 900 "$self" --in-guest | sed -uE 's/^((not )?ok [0-9]+) /\1 verbs: /'
	;;
esac
