# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# A Slurm cluster on the hosts of hosts.sh. Its daemons end with the script's namespaces, and its
# files are in their private /run. Nobody else can reach it, so it needs no munge.

_slurm_print_configuration() {
	local k

	cat <<-EOF
		ClusterName=test
		SlurmctldHost=node0
		SlurmUser=root
		AuthType=auth/none
		CredType=cred/none
		MpiDefault=none
		MailProg=/bin/true
		ProctrackType=proctrack/linuxproc
		TaskPlugin=task/none
		SelectType=select/cons_tres
		SelectTypeParameters=CR_CPU
		SlurmdParameters=config_overrides
		StateSaveLocation=/run/slurm/state
		SlurmdSpoolDir=/run/slurm/%n
		SlurmctldPidFile=/run/slurm/slurmctld.pid
		SlurmdPidFile=/run/slurm/%n.pid
		TmpFS=/run/slurm/%n
		PartitionName=all Nodes=ALL Default=YES
	EOF
	for ((k = 0; k < HOSTS_COUNT; k++)); do
		echo "NodeName=node$k CPUs=64"
	done
}

# slurm_up: returns once every host takes jobs. Run srun on a host, with hosts_run.
slurm_up() {
	local deadline=$((SECONDS + 20)) k

	_hosts_entered || return
	export SLURM_CONF=/run/slurm/slurm.conf
	mkdir -p /run/slurm/state && _slurm_print_configuration >$SLURM_CONF || return
	# slurmd insists on a cgroup plugin. This one touches nothing unless another plugin uses it.
	echo CgroupPlugin=cgroup/v1 >/run/slurm/cgroup.conf
	hosts_exec 0 slurmctld -D &>/run/slurm/slurmctld.log &
	for ((k = 0; k < HOSTS_COUNT; k++)); do
		mkdir "/run/slurm/node$k"
		hosts_exec "$k" slurmd -D &>"/run/slurm/node$k.log" &
	done
	until [[ $(hosts_run 0 sinfo --noheader --format '%t %D' 2>&1) == "idle $HOSTS_COUNT" ]]; do
		if ((SECONDS > deadline)); then
			tail /run/slurm/*.log >&2
			echo "slurm_up: the hosts are not idle after 20 s" >&2
			return 1
		fi
		sleep 0.05
	done
}
