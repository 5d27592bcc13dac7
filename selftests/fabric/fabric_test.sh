#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# fabric_test.sh [BOARD...]: the libfabric provider, under libfabric's tools and under Open MPI.
# shellcheck disable=SC2317 # tests are called by name

# shellcheck source=/dev/null
. "$(dirname "$0")/../lib/jobs.sh"
hosts_enter "$0" "$@"
(($#)) || set -- thread bpf
BOARD_REPORT=$(nicam_info)
export BOARD_REPORT
CASES=$NICAM_BUILD/selftests/fabric/suite
MPI_CASES=$NICAM_BUILD/selftests/fabric/mpi
LIMIT=60
export FI_PROVIDER_PATH=$NICAM_BUILD/lib/libfabric
unset FI_PROVIDER FI_LOG_LEVEL FI_LOG_PROV FI_NICAM_PEERS

need() {
	local program

	[[ -e $FI_PROVIDER_PATH/libnicam-fi.so ]] || skip "the provider is not built; run make deps test"
	for program; do
		command -v "$program" >/dev/null || skip "$program is missing; run make deps test"
	done
}

# use_board BOARD NODES: endpoints take that board, and log their counters.
use_board() {
	use_boards "$1"
	hosts_up "$2"
	export NICAM_BOARD=$1 FI_LOG_LEVEL=info FI_LOG_PROV=nicam
}

# counters NAME: prints each endpoint's value, from the file log.
counters() {
	sed -n "s/.* closing: board=$NICAM_BOARD\b.* $1=\([0-9]*\).*/\1/p" log
}

# carried ENDPOINTS SENDS: so many closed on the board, and each had sent at least so much.
# Frames must have crossed between nodes and only there, and on bpf the kernel must have served some.
carried() {
	local sends frames offloaded

	grep closing: log
	[[ $(counters sends | wc -l) == "$1" ]]
	sends=$(counters sends | sort -n | head -n 1)
	frames=$(counters frames_out | sort -n | tail -n 1)
	offloaded=$(counters frames_offloaded | sort -n | tail -n 1)
	((sends >= $2))
	if ((HOSTS_COUNT == 1)); then
		((frames == 0))
	else
		((frames >= $2))
		[[ $NICAM_BOARD == thread ]] || ((offloaded >= $2))
	fi
}

# open_mpi RANKS_PER_NODE ARGS...: standard error goes to the file log.
open_mpi() {
	local status=0

	need mpirun.openmpi
	open_mpi_job --host "$(seq -s, -f "node%g:$1" 0 $((HOSTS_COUNT - 1)))" \
		--mca pml cm --mca mtl ofi --mca mtl_ofi_provider_include nicam "${@:2}" 2>log ||
		status=$?
	grep -v '^libfabric:' log || true
	return $status
}

fi_info_lists_the_provider() {
	need fi_info
	fi_info -p nicam -t FI_EP_RDM -c 'FI_TAGGED|FI_MSG' | grep -x 'provider: nicam'
	fi_info -e -g NICAM | grep FI_NICAM_PEERS
	fails_with 61 'fi_getinfo: -61' fi_info -p nicam -c FI_RMA
}

# No board has that name, so a port that opened would complain.
asking_opens_no_port() {
	need fi_info
	NICAM_BOARD=none fi_info >listed 2>said
	grep -x 'provider: nicam' listed
	NICAM_BOARD=none fi_info -p tcp >listed 2>>said
	[[ ! -s said ]]
	fails_with 1 '^0$' grep -c nicam listed
}

is_listening() {
	[[ $(hosts_run 0 ss -Hltn) ]]
}

# ping_pong BOARD MODE SIZE
ping_pong() {
	local command=(timeout "$LIMIT" fi_pingpong -p nicam -e rdm -c -m "$2" -S "$3" -I 50)
	local deadline=$((SECONDS + 10)) server

	need fi_pingpong
	use_board "$1" 2
	hosts_run 0 "${command[@]}" 2>>log &
	server=$!
	until is_listening; do
		((SECONDS < deadline))
	done
	hosts_run 1 "${command[@]}" node0 2>>log
	wait $server
	carried 2 50
}

provider_cases() {
	need "$CASES"
	use_boards "$1"
	hosts_up 2
	job 3 "$CASES" "${@:2}"
}

# mpi_cases BOARD NODES RANKS_PER_NODE [CASE]
mpi_cases() {
	need "$MPI_CASES"
	use_board "$1" "$2"
	open_mpi "$3" --mca osc pt2pt "$MPI_CASES" "${@:4}"
	carried $(($2 * $3)) 100
}

mpi_threads() {
	NICAM_TEST_THREADS=1 mpi_cases "$1" 2 2 threads_exchange_at_once
}

# Debian's example input, with a smaller problem.
hpcc_verifies() {
	need hpcc
	use_board "$1" 2
	sed 's/^1000 /256 /; s/^80 /32 /' >hpccinf.txt </usr/share/doc/hpcc/examples/_hpccinf.txt
	open_mpi 2 hpcc
	grep -x Success=1 hpccoutf.txt
	grep -x MPIRandomAccess_Errors=0 hpccoutf.txt
	fails_with 1 '^0$' grep -c FAILED hpccoutf.txt
	carried 4 1000
}

netpipe_finds_its_data_intact() {
	need NPopenmpi
	use_board "$1" 2
	open_mpi 1 NPopenmpi -i -n 5 -u 2097152 >/dev/null
	(($(grep -c 'Integrity check passed' log) > 30))
	fails_with 1 '^0$' grep -ci 'Integrity check failed' log
	carried 2 100
}

# cases LABEL PROGRAM TEST...: as report_cases, for a program that may not have been built.
cases() {
	if [[ -x $2 ]]; then
		report_cases "$@"
	else
		tap_test "$1" "${@:3}"
	fi
}

tap_start
for name in fi_info_lists_the_provider asking_opens_no_port; do
	tap_test $name $name
done
for board; do
	cases "$board, provider" "$CASES" provider_cases "$board"
	tap_test "$board: a_lost_peer_fails_its_operations" provider_cases "$board" a_lost_peer_fails_its_operations
	tap_test "$board: fi_pingpong_checks_small_messages" ping_pong "$board" msg 64
	tap_test "$board: fi_pingpong_checks_large_tagged_messages" ping_pong "$board" tagged 130000
	cases "$board, Open MPI" "$MPI_CASES" mpi_cases "$board" 2 2
	tap_test "$board: open_mpi_shares_memory_within_a_node" mpi_cases "$board" 1 2
	tap_test "$board: open_mpi_serves_many_threads" mpi_threads "$board"
	tap_test "$board: hpcc_verifies" hpcc_verifies "$board"
	tap_test "$board: netpipe_finds_its_data_intact" netpipe_finds_its_data_intact "$board"
done
tap_finish
