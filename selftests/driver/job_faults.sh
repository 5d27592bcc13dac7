#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Real jobs on the loaded module, which lose a rank, an interface or a namespace in mid-transfer.
# driver_test.sh runs this, and checks that the kernel gets everything back. Arguments pick tests.
# shellcheck disable=SC2317 # tests are called by name

# shellcheck source=/dev/null
. "$(dirname "$0")/../lib/jobs.sh"
hosts_enter "$0" "$@"
export NICAM_BOARD=module
# Each sleep is a process, which is costly under emulation.
export AWAIT_PAUSE=0.2

# Sets ranks to the job's processes. It starts no program, which would slow an emulated job down.
is_transferring() {
	local process name device bytes

	ranks=()
	for process in /proc/[0-9]*; do
		read -r name 2>/dev/null <"$process/comm" || continue
		[[ $name != nicam_pingpong ]] || ranks[${process#/proc/}]=${process#/proc/}
	done
	ranks=("${ranks[@]}")
	((${#ranks[@]} == 2)) || return
	while read -r device bytes _; do
		[[ $device == eth0: ]] && ((bytes > 1000000)) && return
	done <<<"$(<"/proc/${ranks[0]}/net/dev")"
	return 1
}

# start_endless_job [TIMEOUT]
start_endless_job() {
	NICAM_TIMEOUT=${1:-60} job 2 nicam_pingpong --op put --size 64K --iterations 1000000 \
		&>said &
	launcher=$!
	await is_transferring
}

# job_ends_with STATUS PATTERN
job_ends_with() {
	local status=0

	wait "$launcher" || status=$?
	cat said
	[[ $status == "$1" ]] && grep -Eq "$2" said
}

test_running_job_is_listed_holds_the_module_and_ends_with_a_killed_rank() {
	hosts_up 2
	start_endless_job
	nicam_info --json >listed
	fails_with 1 'in use' rmmod nicam
	kill -KILL "${ranks[1]}"
	job_ends_with 137 'rank . .*signal 9'
	jq -se --argjson ranks "[${ranks[0]}, ${ranks[1]}]" 'map(select(.port)) |
		(map(.pid) | sort) == $ranks and
		all(.peers == 1 and .frames_in > 0 and .frames_out > 0 and .pinned_bytes > 0)' listed
}

test_deleted_interface_gives_the_job_an_error() {
	hosts_up 2
	start_endless_job 3
	ip -netns node1 link delete eth0
	job_ends_with 1 'no answer from rank'
}

# The ranks keep their own namespaces alive, so the one that really goes is the one between them.
test_deleted_namespaces_give_the_job_an_error() {
	hosts_up 2
	ip -batch - <<-EOF
		netns add switch
		link set node0 netns switch
		link set node1 netns switch
	EOF
	ip -netns switch -batch - <<-EOF
		link add br0 up type bridge forward_delay 0
		link set node0 master br0 up
		link set node1 master br0 up
	EOF
	start_endless_job 3
	ip -all netns delete
	job_ends_with 1 'no answer from rank'
}

# The scribbler shares a node with a rank, and goes on until the job has ended.
test_job_beside_a_scribbler_gets_right_results() {
	local scribbler

	hosts_up 2
	NICAM_FUZZ_SECONDS=300 hosts_exec 0 "$NICAM_BUILD/selftests/driver/fuzz_port" \
		>scribbled &
	scribbler=$!
	await test -s scribbled
	job 2 "$NICAM_BUILD/examples/jacobi" 50 20 >result
	grep 'board module:' result
	grep 'equal to the serial result' result
	kill -TERM "$scribbler"
	wait "$scribbler"
}

tap_main "$@"
