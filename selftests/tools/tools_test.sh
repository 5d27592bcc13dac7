#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# What a user types: tools, settings and the example. Arguments pick tests.
# shellcheck disable=SC2317 # tests are called by name

# shellcheck source=/dev/null
. "$(dirname "$0")/../lib/jobs.sh"
SOURCE=$(realpath "$LIB/../..")
JACOBI=$NICAM_BUILD/examples/jacobi

# Ranks without --nodes bind sockets where they start, so that is never the machine's own network.
isolated() {
	local user=()

	((EUID == 0)) || user=(--user --map-root-user)
	unshare --net "${user[@]}" "$@"
}

test_tools_have_help_and_version() {
	for tool in nicam_pingpong nicam_barrier nicam_info nicam_cc; do
		$tool --help | grep "^Usage: .*$tool"
		$tool --version | grep -E "^$tool [0-9]+\.[0-9]+\.[0-9]+$"
		fails_with 2 'see --help' $tool --nonsense
	done
}

test_bad_options_name_their_cause() {
	fails_with 2 'am, put, get or atomic, not "ping"' nicam_pingpong --op ping
	fails_with 2 'not "-8"' nicam_pingpong --size -8
	fails_with 2 'not "99999999999G"' nicam_pingpong --size 99999999999G
	fails_with 2 '4 or 8 bytes' nicam_pingpong --op atomic --size 16
	fails_with 2 'not "1.5"' nicam_barrier --overlap 1.5
	fails_with 2 'needs two ranks' isolated nicam_pingpong
}

test_info_says_what_each_rank_waits_for() {
	local deadline=$((SECONDS + 30))

	cat >wanted <<-EOF
		0 waits for rank 2 to enter a collective of 8 ranks
		0 waits for rank 6, or those behind it, to enter a collective of 8 ranks
		0 has a message for handler 1, which is not set
		1 waits for rank 0 to reply to a call
		2 sleeps until some rank makes the word at ADDRESS >= 7; it is 0
		3 waits for rank 1 to send a message with tag 0x2a
		4 waits for rank 5 to read its messages
		5 is outside nicam
		6 waits for rank 4 to send 1000 bytes of a collective
		7 does not answer: it is stopped, or a background handler does not return
	EOF
	nicam_run -n 8 --nodes 3 "$SUITE" each_rank_is_stuck_in_its_own_way &
	trap 'kill $!' EXIT
	until nicam_info --json $! | jq -r '"\(.rank) \(.says[])"' | sed 's/at 0x[0-9a-f]*/at ADDRESS/' >said &&
		! grep -vxFf said wanted; do
		((SECONDS < deadline))
	done
	nicam_info "$(nicam_info --json $! | jq 'select(.rank == 1).pid')" | grep -c ^rank | grep -x 1
}

test_info_names_a_pid_that_it_cannot_ask() {
	fails_with 1 'there is no process 2147483647' nicam_info 2147483647
	fails_with 1 'nor any below it has a nicam port' nicam_info $BASHPID
	fails_with 2 'PID takes a whole number' nicam_info me
}

test_tables_have_median_and_p99() {
	nicam_run -n 2 --nodes 2 nicam_pingpong --op GET --size 0,1k --iterations 10 >table
	grep 'median us *p99 us' table
	grep -E '^get +1024 +[0-9.]+ +[0-9.]+ +round trip$' table
	nicam_run -n 3 --nodes 2 nicam_barrier --iterations 10 >table
	grep -E '^ +3 +2 +0 +[0-9.]+ +[0-9.]+$' table
}

test_info_explains_every_board() {
	isolated nicam_info --json >lines
	jq -se 'map(.board) == ["verbs", "module", "bpf", "thread"] and all(.works or .reason != "") and
		(map(select(.auto)) | length == 1)' lines
}

test_bad_settings_name_their_cause() {
	NICAM_BOARD=myrinet fails_with 1 'NICAM_BOARD is "myrinet"' isolated "$JACOBI"
	NICAM_PORTS=9-1 fails_with 1 'NICAM_PORTS is "9-1"' isolated "$JACOBI"
	NICAM_TIMEOUT=soon fails_with 1 'NICAM_TIMEOUT is "soon"' isolated "$JACOBI"
	NICAM_IFACE=eth9 fails_with 1 'NICAM_IFACE is "eth9"' isolated "$JACOBI"
	NICAM_PORTS=41000 fails_with 1 'one for each rank' nicam_run -n 2 --nodes 1 "$JACOBI"
}

test_settings_ignore_case_and_spacing() {
	NICAM_BOARD=$' Thread\r' NICAM_IFACE='ib0, eth0 ' NICAM_TIMEOUT=' 30 ' \
		nicam_run -n 2 --nodes 2 "$JACOBI" 8 2 | grep 'board thread'
}

test_foreign_launcher_is_an_error() {
	OMPI_COMM_WORLD_SIZE=4 fails_with 1 'OMPI_COMM_WORLD_SIZE .* PMI-1' isolated "$JACOBI"
}

test_jacobi_is_the_same_on_any_number_of_ranks() {
	for layout in 1:1 2:2 3:1 7:3 40:4; do
		nicam_run -n "${layout%:*}" --nodes "${layout#*:}" "$JACOBI" 33 40 | grep sum >>sums
	done
	[[ $(wc -l <sums) == 5 && $(sort -u sums | wc -l) == 1 ]]
	# One step warms the top row and the left column by a quarter each, beside 33 edge cells.
	isolated "$JACOBI" 33 1 | grep 'sum 49.5, equal to the serial result'
}

test_ordinary_user_runs_on_thread_and_is_told_why_not_bpf() {
	local user=()

	((EUID)) || user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
	# The build may be in a directory that is closed to that user.
	make -s -C "$SOURCE" install B="$NICAM_BUILD" PREFIX="$PWD/prefix"
	PATH=$PWD/prefix/bin:$PATH
	"${user[@]}" nicam_run -n 2 --nodes 2 nicam_pingpong --iterations 10 --json >lines
	jq -se 'length == 4 and all(.board == "thread" and .nodes == 2)' lines
	NICAM_BOARD=bpf fails_with 1 'bpf board cannot work here: .*CAP_BPF' \
		"${user[@]}" nicam_run -n 2 --nodes 2 nicam_pingpong
}

test_demo_runs_and_names_the_board() {
	"$SOURCE/scripts/demo" "$NICAM_BUILD" >shown
	[[ $(grep -cE 'board (module|bpf|thread)' shown) -ge 3 ]]
	grep 'equal to the serial result' shown
}

tap_main "$@"
