#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Jobs of four ranks on two hosts, under other projects' launchers. Arguments pick tests.
# shellcheck disable=SC2317 # tests are called by name

# shellcheck source=/dev/null
. "$(dirname "$0")/../lib/jobs.sh"
hosts_enter "$0" "$@"
# shellcheck source=/dev/null
. "$LIB/slurm.sh"

STEPS=$NICAM_BUILD/selftests/mpirun/steps
export TMPDIR=/run UCX_TLS=tcp,self UCX_NET_DEVICES=eth0
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_mpi_yield_when_idle=1
export OMPI_MCA_plm_rsh_agent=$LIB/remote-shell OMPI_MCA_plm_rsh_no_tree_spawn=1
export OMPI_MCA_odls_base_sigkill_timeout=0 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp

launch() {
	hosts_run 0 timeout -k 1 20 "$@"
}

openmpi() {
	launch mpirun.openmpi --bind-to none --host node0:2,node1:2 "$@"
}

mpich() {
	launch mpiexec.mpich -launcher rsh -launcher-exec "$LIB/remote-shell" -iface eth0 \
		-hosts node0,node1 -n 4 "$@"
}

slurm_pmix() {
	launch srun --mpi=pmix -N 2 -n 4 "$@"
}

slurm_pmi2() {
	launch srun --mpi=pmi2 -N 2 -n 4 "$@"
}

# completes COMMAND...: all four ranks get to their end, and the launcher has no complaint.
completes() {
	echo "$*"
	fails_with 0 '^done' "$@"
	[[ $(grep -c '^done' output) == 4 ]]
}

# ends_job STATUSES PATTERN COMMAND...: within 5 s, with one of those statuses, and says so.
ends_job() {
	local start=$SECONDS status=0

	"${@:3}" >output 2>&1 || status=$?
	echo "${*:3}: status $status"
	cat output
	[[ $status =~ ^($1)$ ]] && grep -Eq -- "$2" output && ((SECONDS - start <= 5))
}

test_every_launcher_runs_two_ports_through_signals_and_forks() {
	for launcher in openmpi mpich slurm_pmix slurm_pmi2; do
		completes $launcher "$STEPS" 4 2 tick init shmem_init fork finalize shmem_finalize
	done
}

test_abort_ends_the_job_by_name() {
	for launcher in openmpi:42 mpich:42 'slurm_pmix:42|137' 'slurm_pmi2:42|137'; do
		ends_job "${launcher#*:}" 'rank 3 aborted the job with status 42' \
			"${launcher%:*}" "$STEPS" 4 2 init abort
	done
}

test_exit_without_finalize_ends_the_job_by_name() {
	for launcher in openmpi mpich slurm_pmix slurm_pmi2; do
		ends_job '1|137' 'rank 3 exited without finalizing' $launcher "$STEPS" 4 2 init desert
	done
}

test_killed_rank_ends_the_job() {
	ends_job 137 'rank 3 .*signal 9' openmpi "$STEPS" 4 2 init die
	ends_job '9|255' 'EXIT CODE: 9' mpich "$STEPS" 4 2 init die
	ends_job '137|143' 'task 3: Killed' slurm_pmix --kill-on-bad-exit "$STEPS" 4 2 init die
	ends_job '137|143' 'task 3: Killed' slurm_pmi2 --kill-on-bad-exit "$STEPS" 4 2 init die
}

test_status_after_finalize_is_the_launchers() {
	for launcher in openmpi mpich slurm_pmix slurm_pmi2; do
		fails_with 42 '' $launcher "$STEPS" 4 2 init finalize fail
	done
}

test_plain_srun_is_told_the_flag() {
	fails_with 1 'add --mpi=pmix or --mpi=pmi2' launch srun -N 2 -n 4 "$STEPS" 4 2 init
}

test_missing_libpmix_is_an_error() {
	touch libpmix.so.2
	LD_LIBRARY_PATH=$PWD PMIX_NAMESPACE=job PMIX_RANK=0 \
		fails_with 1 'speaks PMIx.*install libpmix' "$STEPS" 1 1 init
}

test_init_after_leaving_the_job_is_an_error() {
	fails_with 1 'only once' nicam_run -n 2 "$STEPS" 2 1 init finalize init
	fails_with 1 'before that call' nicam_run -n 1 "$STEPS-mpich" 1 1 mpi_init mpi_finalize init
}

# in_any_order COMMAND...
in_any_order() {
	completes "$@" mpi_init shmem_init mpi_finalize shmem_finalize
	completes "$@" mpi_init shmem_init shmem_finalize mpi_finalize
	completes "$@" shmem_init mpi_init mpi_finalize shmem_finalize
	completes "$@" shmem_init mpi_init shmem_finalize mpi_finalize
	completes "$@" init finalize mpi_init mpi_finalize
	completes "$@" init finalize
}

test_open_mpi_starts_and_ends_in_any_order() {
	in_any_order openmpi "$STEPS-openmpi" 4 2
}

# Over UCX's TCP, MPICH 4.0 may hang in MPI_Finalize() by itself, so these keep to one host.
test_mpich_starts_and_ends_in_any_order() {
	export UCX_TLS=sm,self
	in_any_order launch mpiexec.mpich -n 4 "$STEPS-mpich" 4 1
	in_any_order launch srun --mpi=pmi2 -N 1 -n 4 "$STEPS-mpich" 4 1
}

test_oshrun_hands_hosts_to_mpirun() {
	NICAM_MPIRUN='mpirun.openmpi --bind-to none' completes launch \
		"$NICAM_BUILD/lib/nicam/bin/oshrun" -np 4 --host node0:2,node1:2 "$STEPS" 4 2 shmem_init
}

if ! type slurmctld slurmd srun &>/dev/null; then
	echo "1..0 # SKIP needs Slurm; run make deps test"
	exit 4
fi
hosts_up 2 && slurm_up || exit
tap_main "$@"
