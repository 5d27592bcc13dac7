#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# mpi_test.sh [BOARD...]: libnicam-mpi.so under Open MPI.
# shellcheck disable=SC2317 # tests are called by name

# shellcheck source=/dev/null
. "$(dirname "$0")/../lib/jobs.sh"
hosts_enter "$0" "$@"
(($#)) || set -- thread bpf
CASES=$NICAM_BUILD/selftests/mpi/suite
PROGRAMS=$(realpath "$(dirname "$0")/programs")
LIBRARY=$NICAM_BUILD/lib/libnicam-mpi.so
PRELOAD=(-x "LD_PRELOAD=$LIBRARY")
ALL_TAKEN='(; MPI_[A-Za-z]+ 1 taken, 0 passed on){4}$'
TRANSPORT=(--mca pml ob1 --mca btl 'tcp,vader,self')

# mpi ARGS...: TCP joins the nodes. Without a single copy, shared memory needs both ends to move.
mpi() {
	open_mpi_job "${TRANSPORT[@]}" \
		--mca btl_vader_single_copy_mechanism none -x NICAM_MPI_REPORT=1 "$@"
}

# said COUNT PATTERN: so many lines of the file "output" match.
said() {
	cat output
	[[ $(grep -Ec -- "$2" output || :) == "$1" ]]
}

# suite_on BOARD HOSTS RANKS ARGS...
suite_on() {
	local status=0

	use_boards "$1"
	mpi -x "NICAM_BOARD=$1" --host "$2" -n "$3" "${@:4}" &>output || status=$?
	said "$3" "board $1; MPI_Barrier [0-9]+ taken"
	return $status
}

# Each process then holds the provider's port beside the job's.
over_the_provider() {
	TRANSPORT=(--mca pml cm --mca mtl ofi --mca mtl_ofi_provider_include nicam
		-x "FI_PROVIDER_PATH=$NICAM_BUILD/lib/libfabric")
	suite_on "$1" node0:2,node1:1 3 "${PRELOAD[@]}" "$CASES"
}

cases_with_a_job_of_their_own() {
	suite_on "$1" node0:2,node1:1 3 "${PRELOAD[@]}" "$CASES" \
		threads_run_collectives_at_once_and_complete_anothers_request \
		all_members_pass_on_when_one_has_no_team_left a_callback_in_finalize_may_use_collectives
	said 1 'rank 2 .*MPI_Allreduce 61 taken, 2 passed on'
}

# cut_udp: from now on the bridge carries MPI's frames only.
cut_udp() {
	nft 'add table bridge wall; add chain bridge wall udp_cut { type filter hook forward priority 0; }
		add rule bridge wall udp_cut meta l4proto udp drop'
}

tap_around() {
	nft 'add table bridge wall; delete table bridge wall'
	"$@"
}

# lose_peer CASE
lose_peer() {
	local deadline=$((SECONDS + 30)) job

	mpi "${PRELOAD[@]}" -x NICAM_TIMEOUT=1 --host node0,node1 "$CASES" "$1" &
	job=$!
	until [[ -e ready ]] || ((SECONDS > deadline)); do
		sleep 0.01
	done
	cut_udp
	wait $job
}

test_a_lost_peer_goes_to_the_error_handler() {
	fails_with 0 'no answer from rank' lose_peer a_lost_peer_goes_to_the_error_handler
}

test_a_lost_peer_ends_the_job_by_default() {
	# The status is the error's class, MPI_ERR_OTHER.
	fails_with 16 'no answer from rank' lose_peer a_lost_peer_ends_the_job_by_default
}

test_blocked_udp_ends_the_job_with_the_cause() {
	cut_udp
	fails_with 1 'UDP blocked' mpi "${PRELOAD[@]}" -x NICAM_TIMEOUT=1 --host node0,node1 "$CASES"
}

test_a_board_that_fails_on_one_rank_ends_the_job_with_the_cause() {
	fails_with 1 'NICAM_BOARD is "none"' mpi --host node0 -n 1 "$CASES-linked" : \
		--host node1 -n 1 env NICAM_BOARD=none "$CASES-linked"
	said 1 'rank 1 .*nicam cannot start'
}

test_preloading_on_one_node_only_ends_the_job_with_advice() {
	LD_PRELOAD=$LIBRARY NICAM_TIMEOUT=1 fails_with 1 'mpirun -x LD_PRELOAD' \
		mpi --host node0 -n 1 "$CASES" : --host node1 -n 1 env -u LD_PRELOAD "$CASES" \
		a_lost_peer_ends_the_job_by_default
}

test_a_communicator_of_two_worlds_is_passed_on() {
	mpi --host node0:4 -n 2 "$CASES-linked" a_communicator_of_two_worlds_is_passed_on
}

test_c_and_both_fortran_bindings_share_a_job_with_everything_preloaded() {
	mpicc.openmpi "$PROGRAMS/sum.c" -o c
	mpifort.openmpi -DBINDING=mpi "$PROGRAMS/sum.F90" -o f90
	mpifort.openmpi -DBINDING=mpi_f08 -DF08 "$PROGRAMS/sum.F90" -o f08
	LD_PRELOAD=$LIBRARY NICAM_MPI_REPORT=1 mpi --host node0:2,node1:1 -n 1 ./c : -n 1 ./f90 : \
		-n 1 ./f08 &>output
	said 3 '^sum 3$'
	said 3 "$ALL_TAKEN"
}

test_preloading_brings_no_mpi_into_other_programs() {
	LD_BIND_NOW=1 LD_PRELOAD=$LIBRARY cat /proc/self/maps &>output
	grep -q libnicam-mpi output
	said 0 'libmpi|libopen-pal'
}

test_a_privately_loaded_mpi_is_found() {
	mpicc.openmpi -DPLUGIN -shared -fPIC "$PROGRAMS/sum.c" -o plugin.so
	cc "$PROGRAMS/interpreter.c" -o interpreter -ldl
	mpi "${PRELOAD[@]}" --host node0:2 ./interpreter &>output
	said 2 "$ALL_TAKEN"
}

test_a_single_rank_starts_no_board() {
	mpicc.openmpi "$PROGRAMS/sum.c" -o c
	mpifort.openmpi -DBINDING=mpi "$PROGRAMS/sum.F90" -o f90
	for program in ./c ./f90; do
		mpi "${PRELOAD[@]}" --host node0 $program &>output
		said 1 'board none(; MPI_[A-Za-z]+ 0 taken, 1 passed on){4}$'
	done
}

test_under_mpich_it_says_so_once_and_passes_everything_on() {
	mpicc.mpich "$PROGRAMS/sum.c" -o c
	mpifort.mpich -DBINDING=mpi "$PROGRAMS/sum.F90" -o f90
	LD_PRELOAD=$LIBRARY UCX_TLS=sm,self hosts_run 0 timeout 60 mpiexec.mpich -n 1 ./f90 : -n 1 ./c &>output
	said 2 '^sum 2$'
	said 1 'for Open MPI 4, so it passes every call on to "MPICH'
}

tap_start
hosts_up 2 || exit
for board; do
	report_cases "$board, preloaded, 4 ranks on 2 nodes" "$CASES" \
		suite_on "$board" node0:2,node1:2 4 "${PRELOAD[@]}" "$CASES"
	report_cases "$board, linked, one thread, 2 nodes" "$CASES" \
		suite_on "$board" node0,node1 2 -x NICAM_TEST_ONE_THREAD=1 "$CASES-linked"
	tap_test "$board: every_case_passes_over_the_libfabric_provider" over_the_provider "$board"
	tap_test "$board: threads_a_full_set_of_teams_and_finalize" cases_with_a_job_of_their_own "$board"
done
report_cases "$1, linked, 3 ranks on one node" "$CASES" suite_on "$1" node0:3 3 "$CASES-linked"
for name in $(compgen -A function test_); do
	tap_test "${name#test_}" "$name"
done
tap_finish
