# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Runs the workload of $INTERFACE on $BOARD, over all the hosts that are up. The interfaces are
# native, shmem, vchan, mpi (the provider and libnicam-mpi.so) and provider (without the latter).

PROGRAMS=$NICAM_BUILD/selftests/faults
WRAPPER=()
export NICAM_TEST_JOB_SECONDS=${NICAM_TEST_JOB_SECONDS:-100}

# print_nif NODES: a star round node 1, and a chain of the others.
print_nif() {
	local node

	seq -f '%g, vchan;' "$1"
	for ((node = 2; node <= $1; node++)); do
		echo "1[$((node + 1))], ${node}[2];"
		((node == 2)) || echo "$((node - 1))[$((node + 1))], ${node}[$node];"
	done
}

launch_mpi() {
	local hosts preload=()

	hosts=$(seq -s, -f "node%g:$(($1 / HOSTS_COUNT))" 0 $((HOSTS_COUNT - 1)))
	[[ $INTERFACE == provider ]] || preload=(-x "LD_PRELOAD=$NICAM_BUILD/lib/libnicam-mpi.so")
	FI_PROVIDER_PATH=$NICAM_BUILD/lib/libfabric FI_PROVIDER=nicam open_mpi_job --host "$hosts" \
		--mca pml cm --mca mtl ofi --mca mtl_ofi_provider_include nicam --mca btl self \
		--mca oob_tcp_if_include eth0 "${preload[@]}" "${WRAPPER[@]}" "$PROGRAMS/mpi" "${@:2}"
}

# launch RANKS CASE...
launch() {
	case $INTERFACE in
	mpi | provider) launch_mpi "$@" ;;
	vchan)
		print_nif "$1" >wiring.nif
		NICAM_TEST_NODES=$1 job "$1" "${WRAPPER[@]}" \
			nicam_run --nif wiring.nif "$PROGRAMS/vchan" "${@:2}"
		;;
	*) job "$1" "${WRAPPER[@]}" "$PROGRAMS/$INTERFACE" "${@:2}" ;;
	esac
}

# counted NAME: prints one of rank 0's counters. Only the native interface shows them.
counted() {
	sed -n "s/^counted $1=//p" output
}

# completes RANKS CASE...: each rank's results are right, on the board.
completes() {
	fails_with 0 "^passed ${*: -1}" launch "$@"
	[[ $(grep -c "descriptors on $BOARD$" output) == "$1" ]]
	[[ $INTERFACE != native || $BOARD == thread || ${NO_OFFLOAD-} ]] ||
		(($(counted frames_offloaded) > 0))
}

# meanwhile RANK COMMAND...: runs the command in the background, and waits until the rank is ready.
meanwhile() {
	rm -f enough ready.*
	"${@:2}" &
	JOB=$!
	await is_ready_or_over "$1"
}

is_ready_or_over() {
	[[ -s ready.$1 || ! -e /proc/$JOB ]]
}

let_it_finish() {
	touch enough
	wait "$JOB"
}
