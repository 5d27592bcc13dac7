# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# How bench/run starts each contender, at its best settings, on NODES nodes with RANKS ranks.

export UCX_LOG_LEVEL=error OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

# launch COMMAND...: namespaces are reached only from the first of them.
launch() {
	if [[ $HOSTS ]]; then
		timeout "$LIMIT" "$@"
	else
		hosts_run 0 timeout "$LIMIT" "$@"
	fi
}

host_list() {
	cut -d, -f "1-$NODES" <<<"${HOSTS:-$(seq -s, -f 'node%g' 0 $((NODES - 1)))}"
}

is_crowded() { [[ -z $HOSTS ]] && ((NODES > $(nproc))); }

# open_mpi LAUNCHER ARGS...
# Ranks that share a core yield to each other best from within one session, as under nicam_run.
open_mpi() {
	local binding=none hosts yields=0

	hosts=$(host_list)
	((NODES > 1)) || hosts+=:$RANKS
	[[ $HOSTS_PIN ]] || binding=core
	! is_crowded || yields=1
	launch "$1" --mca mpi_yield_when_idle $yields --mca plm_rsh_no_tree_spawn 1 -x UCX_TLS \
		--mca pml_ucx_tls any --mca pml_ucx_devices any \
		--mca opal_common_ucx_tls any --mca opal_common_ucx_devices any \
		--leave-session-attached --bind-to "$binding" --host "$hosts" -n "$RANKS" "${@:2}"
}

mpich() { launch mpiexec.mpich -hosts "$(host_list)" -n "$RANKS" "$@"; }

# on_nicam BOARD PROGRAM ARGUMENTS...
on_nicam() {
	local binding=share

	export NICAM_BOARD=$1
	[[ -z $HOSTS_PIN ]] || binding=none
	if [[ $HOSTS ]]; then
		open_mpi mpirun.openmpi -x NICAM_BOARD "${@:2}"
	else
		timeout "$LIMIT" nicam_run --bind $binding -n "$RANKS" "$LIB/on-node" "$NODES" "${@:2}"
	fi
}

# ours BOARD PROGRAM ARGUMENTS...: the program is a tool with its own arguments, or one from here.
ours() {
	local tool

	case $2 in
	nicam_*)
		read -ra tool <<<"$2"
		on_nicam "$1" "$NICAM_BUILD/bin/${tool[0]}" "${tool[@]:1}" --json
		;;
	mpi-openmpi)
		open_mpi mpirun.openmpi --mca pml cm --mca mtl ofi --mca mtl_ofi_provider_include nicam \
			-x NICAM_BOARD="$1" -x FI_PROVIDER_PATH="$NICAM_BUILD/lib/libfabric" \
			-x LD_PRELOAD="$NICAM_BUILD/lib/libnicam-mpi.so" "$PROGRAMS/$2" "${@:3}"
		;;
	csp) on_nicam "$1" "$NICAM_BUILD/bin/nicam_run" --nif "$HERE/pair.nif" "$PROGRAMS/csp" "${@:3}" ;;
	whole-job) NICAM_BOARD=$1 timed mpich "$PROGRAMS/nicam" "${@:3}" ;;
	*) on_nicam "$1" "$PROGRAMS/$2" "${@:3}" ;;
	esac
}

# MPICH often hangs at exit when ranks outnumber cores, and such a run does not count.
timed() {
	local start=${EPOCHREALTIME/./} LIMIT=5

	"$@" >/dev/null && echo "{\"median_us\": $((${EPOCHREALTIME/./} - start))}"
}

# contend NAME PROGRAM ARGUMENTS...: prints the contender's JSON line.
contend() {
	local peer=$PROGRAMS/mpi timer=()

	[[ $2 != plane ]] || peer=$PROGRAMS/plane
	[[ $2 != whole-job ]] || timer=(timed)
	case $1 in
	'Open MPI TCP')
		"${timer[@]}" open_mpi mpirun.openmpi --mca pml ob1 --mca btl tcp,self --mca osc pt2pt \
			"$peer-openmpi" "${@:3}"
		;;
	'Open MPI shm') open_mpi mpirun.openmpi --mca pml ob1 --mca btl vader,self "$peer-openmpi" "${@:3}" ;;
	'Open MPI UCX') open_mpi mpirun.openmpi --mca pml ucx --mca osc ucx "$peer-openmpi" "${@:3}" ;;
	OpenSHMEM) open_mpi oshrun --mca spml ucx --mca memory ^patcher "$PROGRAMS/shmem-openmpi" "${@:3}" ;;
	MPICH) "${timer[@]}" mpich "$peer-mpich" "${@:3}" ;;
	'MPICH async') mpich -env MPIR_CVAR_ASYNC_PROGRESS 1 "$peer-mpich" "${@:3}" ;;
	Go) timeout "$LIMIT" taskset -c "$CPUS" "$PROGRAMS/csp-go" "${@:3}" ;;
	scipy) timeout "$LIMIT" taskset -c "$CPUS" "$HERE/label.py" time "$IMAGE" "$4" ;;
	alone) timeout "$LIMIT" taskset -c "$CPUS" "$PROGRAMS/$2" "${@:3}" <"${INPUT:-/dev/null}" ;;
	*) ours "$@" ;;
	esac
}
