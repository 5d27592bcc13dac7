#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Tests nicam_run as its users see it. Arguments name the tests to run; the default is all.
#
# The scripts in single quotes are the ranks' to expand, and tests are called by name.
# shellcheck disable=SC2016,SC2317

# shellcheck source=/dev/null
. "$(dirname "$0")/../lib/tap.sh"

NICAM_RUN=$NICAM_BUILD/bin/nicam_run
RANK=$NICAM_BUILD/selftests/launcher/rank
export LC_ALL=C NICAM_RUN

# For tests and for their ranks.

# await COMMAND...: waits until it succeeds, for no longer than a failed job may take to end.
await() {
	local deadline=$((${EPOCHREALTIME/./} + 5000000))

	until "$@"; do
		if ((${EPOCHREALTIME/./} > deadline)); then
			echo "timed out waiting for: $*" >&2
			exit 1
		fi
		sleep 0.01
	done
}

in_state() { grep -qs "^State:.$1" "/proc/$2/status"; }
is_gone() { ! in_state '[^Z]' "$1"; }

# For ranks.

pmi() {
	echo "cmd=$*" >&"$PMI_FD"
	read -r -u "$PMI_FD"
}

pmi_init() {
	pmi init pmi_version=1 pmi_subversion=1
	pmi get_my_kvsname
	export KVS=${REPLY##*=}
}

# Never ends by itself, and has a child that left both its parent and its session.
stay() {
	(setsid sleep 60 & echo $! >"child$PMI_RANK.pid")
	echo $$ >"rank$PMI_RANK.pid"
	exec sleep 60
}

export -f await in_state is_gone pmi pmi_init stay

# For tests, each of which runs under "set -e" in a directory of its own.

same() {
	[[ $1 == "$2" ]] && return
	printf 'got:\n%s\nexpected:\n%s\n' "$1" "$2"
	return 1
}

# run STATUS ARGS...: runs nicam_run into the files out and err, under the command in $as if any.
run() {
	local status=0

	timeout -k 5 "${limit:-5}" "${as[@]}" "$NICAM_RUN" "${@:2}" >out 2>err || status=$?
	same "$status" "$1"
}

# start ARGS...: the same in the background, as $launcher.
start() {
	"$NICAM_RUN" "$@" >out 2>err &
	launcher=$!
}

ends_with() {
	local status=0

	await is_gone "$launcher"
	wait "$launcher" || status=$?
	launcher=
	same "$status" "$1"
}

printed() { same "$(sort out | xargs)" "$1"; }
reported() { same "$(<err)" "nicam_run: $1"; }

start_staying() {
	start -n 2 bash -c "$*"$'\n''echo $PPID >supervisor.pid; stay'
	await test -s rank0.pid -a -s rank1.pid
}

nothing_survives() {
	local file

	for file in *.pid; do
		await is_gone "$(<"$file")"
	done
}

need_nodes() { unshare --net true || unshare --user --net true || skip "no namespaces"; }
need_root() { unshare --net true || skip "not root"; }

# The build directory may be closed to other users.
become_nobody() {
	[[ $EUID == 0 ]] || return 0
	cp "$NICAM_RUN" "$RANK" .
	chmod a+rx .. . nicam_run rank
	NICAM_RUN=./nicam_run RANK=./rank
	as=(setpriv --reuid 65534 --regid 65534 --clear-groups)
	"${as[@]}" true || skip "cannot become another user"
}

test_help_and_version_need_no_job() {
	run 0 --version
	grep -qx 'nicam_run [0-9][0-9.]*' out
	run 0 --help
	grep -q '^Usage: nicam_run' out
}

test_bad_command_lines_are_refused() {
	local line

	for line in '' true '-n 2' '-n' '-n 0 true' '-n 2x true' '-n 2 --nodes 3 true' \
		'-n 2 --bind some true' '-n 2 --what true' '-n 2000 --nodes 2000 true'; do
		# shellcheck disable=SC2086
		run 2 $line
		same "$(grep -c '^nicam_run: ' err)" 1
	done
}

test_arguments_reach_the_program_untouched() {
	run 0 -n 1 printf '[%s]' --help -n '$HOME; *' ''
	same "$(<out)" '[--help][-n][$HOME; *][]'
}

test_program_that_cannot_run_gives_one_message() {
	run 127 -n 8 ./absent
	reported "cannot run './absent': No such file or directory"
	touch plain
	run 126 -n 8 ./plain
	reported "cannot run './plain': Permission denied"
}

test_pmi_answers_as_hydra_does() {
	run 0 -n 1 bash -c 'pmi_init
		for request in get_maxes get_appnum get_universe_size {put,get}" kvsname=$KVS key=k value=v" \
			barrier_in "get kvsname=$KVS key=k" finalize; do
			pmi $request; echo "$REPLY"
		done'
	diff - out <<-EOF
		cmd=maxes kvsname_max=256 keylen_max=64 vallen_max=1024
		cmd=appnum appnum=0
		cmd=universe_size size=-1
		cmd=put_result rc=0 msg=success
		cmd=get_result rc=-1 msg=key_k_not_found value=unknown
		cmd=barrier_out
		cmd=get_result rc=0 msg=success value=v
		cmd=finalize_ack
	EOF
}

test_bad_pmi_requests_are_refused() {
	run 0 -n 1 bash -c 'pmi_init; pmi put kvsname=$KVS key=k value=$(printf %01025d 0)
		echo "$REPLY"; pmi finalize'
	grep -q 'rc=-1' out
	run 1 -n 1 bash -c 'pmi spawn'
	grep -q "rank 0 .* 'cmd=spawn'" err
	run 1 -n 1 bash -c 'pmi $(printf %05000d 0)'
	grep -q 'rank 0 .* more than 2048 bytes' err
}

test_rank_that_reads_no_replies_holds_nobody_up() {
	run 3 -n 2 bash -c '((PMI_RANK)) || { echo $$ >flood; exec yes cmd=get_maxes >&$PMI_FD; }
		await test -s flood; await in_state S $(<flood); pmi_init; exit 3'
}

test_300_ranks_exchange_values_under_an_ordinary_limit() {
	(($(ulimit -Hn) >= 1024)) || skip "the hard limit on open files is too low"
	ulimit -Sn 256
	limit=60 run 0 -n 300 "$RANK" allgather
	run 0 -n 2 bash -c 'ulimit -Sn'
	printed '256 256'
}

test_job_beyond_the_hard_limit_is_refused() {
	ulimit -n 100
	run 1 -n 100 echo started
	grep -q 'hard limit is 100' err
	printed ''
}

test_mpich_program_runs_across_nodes() {
	need_nodes
	command -v mpicc.mpich || skip "no MPICH"
	mpicc.mpich -o mpi -x c - <<-'EOF'
		#include <mpi.h>
		#include <stdio.h>
		int main(void)
		{
			int rank, sum, local;
			MPI_Comm node;
			MPI_Init(NULL, NULL);
			MPI_Comm_rank(MPI_COMM_WORLD, &rank);
			MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
			MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
			MPI_Comm_size(node, &local);
			printf("%d:%d:%d\n", rank, sum, local);
			return MPI_Finalize();
		}
	EOF
	UCX_LOG_LEVEL=fatal limit=30 run 0 -n 3 --nodes 2 ./mpi
	printed '0:3:2 1:3:2 2:3:1'
}

test_ranks_fill_nodes_in_even_blocks() {
	need_nodes
	run 0 -n 5 --nodes 3 bash -c 'echo $PMI_RANK/$PMI_SIZE:$HOSTNAME'
	printed '0/5:node0 1/5:node0 2/5:node1 3/5:node1 4/5:node2'
	run 0 -n 5 --nodes 3 readlink /proc/self/ns/net
	same "$(sort -u out | grep -cvF "$(readlink /proc/self/ns/net)")" 3
}

test_first_frame_crosses_the_bridge() {
	need_nodes
	for _ in {1..10}; do
		run 0 -n 2 --nodes 2 "$RANK" ring
	done
	limit=30 run 0 -n 40 --nodes 40 "$RANK" ring
}

test_nodes_leave_the_callers_network_alone() {
	need_nodes
	run 0 -n 1 --nodes 1 cut -s -d: -f1 "/proc/$$/net/dev"
	same "$(<out)" "$(cut -s -d: -f1 /proc/net/dev)"
}

test_sysfs_shows_the_nodes_own_interface() {
	unshare --user --map-root-user --net --mount mount -t sysfs none /sys || skip "no sysfs"
	run 0 -n 2 --nodes 2 cat /sys/class/net/eth0/address
	printed '02:00:0a:00:00:01 02:00:0a:00:00:02'
}

test_ordinary_user_gets_nodes_but_no_capabilities() {
	become_nobody
	"${as[@]}" unshare --user --net true || skip "no user namespaces"
	run 0 -n 2 --nodes 2 "$RANK" ring
	run 0 -n 1 --nodes 1 sh -c 'id -u; id -g; grep CapPrm /proc/self/status'
	same "$(xargs <out)" "$("${as[@]}" id -u) $("${as[@]}" id -g) CapPrm: 0000000000000000"
}

test_root_keeps_its_capabilities() {
	need_root
	run 0 -n 1 --nodes 1 sh -c 'readlink /proc/self/ns/user; grep CapEff /proc/self/status'
	same "$(<out)" "$(readlink /proc/self/ns/user && grep CapEff /proc/self/status)"
}

test_root_without_sys_admin_gets_nodes() {
	need_root
	as=(setpriv --bounding-set -sys_admin)
	"${as[@]}" unshare --user --net true || skip "no user namespaces"
	run 0 -n 2 --nodes 2 "$RANK" ring
	run 0 -n 1 --nodes 1 grep CapPrm /proc/self/status
	printed 'CapPrm: 0000000000000000'
}

test_forbidden_user_namespace_is_named() {
	as=(unshare --user --map-root-user sh -c
		'echo 0 >/proc/sys/user/max_user_namespaces && exec setpriv --bounding-set -all "$@"' -)
	"${as[@]}" true || skip "cannot set a limit in a user namespace"
	run 1 -n 2 --nodes 2 true
	grep -q 'user.max_user_namespaces' err
}

test_ranks_are_bound_only_if_each_can_have_a_cpu() {
	local cpus

	cpus=$(nproc)
	((cpus > 1)) || skip "one CPU"
	run 0 -n 2 sh -c 'echo $(nproc) $(grep Cpus_allowed_list /proc/self/status)'
	same "$(sort -u out | grep -c "^$((cpus / 2)) ")" 2
	run 0 -n 2 --bind none nproc
	printed "$cpus $cpus"
	run 0 -n $((cpus + 1)) nproc
	same "$(sort -u out)" "$cpus"
}

test_killed_rank_is_named_with_its_node() {
	need_nodes
	run 137 -n 4 --nodes 2 bash -c '((PMI_RANK == 3)) && kill -KILL $$; stay'
	reported 'rank 3 (node1) was killed by signal 9 (Killed)'
}

test_failing_ranks_last_words_come_before_the_report() {
	run 7 -n 2 bash -c '((PMI_RANK)) || stay; await test -s rank0.pid; echo oh >&2; exit 7'
	same "$(<err)" $'oh\n'"nicam_run: rank 1 ($HOSTNAME) exited with status 7"
	nothing_survives
}

test_abort_ends_the_job_with_its_status() {
	run 9 -n 2 bash -c 'pmi_init; ((PMI_RANK)) && echo cmd=abort exitcode=9 >&$PMI_FD && exit; stay'
	reported "rank 1 ($HOSTNAME) aborted the job with status 9"
	run 1 -n 1 bash -c 'pmi abort exitcode=256'
}

test_exit_without_finalize_ends_the_job() {
	run 1 -n 2 bash -c 'pmi_init; ((PMI_RANK)) || stay'
	reported "rank 1 ($HOSTNAME) exited with status 0 without finalizing"
}

test_exit_before_init_ends_a_barrier() {
	run 1 -n 2 bash -c '((PMI_RANK)) && exit; pmi_init; pmi barrier_in'
	reported "rank 1 ($HOSTNAME) exited while other ranks wait for it in a PMI barrier"
}

test_status_after_finalize_lets_the_others_finish() {
	run 5 -n 2 bash -c 'pmi_init; pmi finalize; ((PMI_RANK)) && exit 5
		await grep -q "status 5" err; echo finished'
	printed finished
}

test_stopped_rank_is_no_failure() {
	start -n 2 bash -c 'echo $$ >rank$PMI_RANK.pid; ((PMI_RANK)) || kill -STOP $$; echo went on'
	await test -s rank0.pid -a -s rank1.pid
	await in_state T "$(<rank0.pid)"
	await is_gone "$(<rank1.pid)"
	kill -CONT "$(<rank0.pid)"
	ends_with 0
	printed 'went on went on'
}

test_stopped_rank_gets_to_handle_sigterm() {
	run 3 -n 2 bash -c 'if ((PMI_RANK)); then
			await test -s rank0.pid; await in_state T $(<rank0.pid); exit 3
		fi
		trap "echo handled; exit" TERM; echo $$ >rank0.pid; kill -STOP $$'
	printed handled
}

test_ranks_that_ignore_sigterm_are_killed() {
	start_staying 'trap "" TERM'
	kill -TERM "$launcher"
	ends_with 143
	nothing_survives
}

test_killed_launcher_leaves_no_orphan() {
	start_staying
	kill -KILL "$launcher"
	ends_with 137
	nothing_survives
}

test_killed_supervisor_leaves_no_orphan() {
	start_staying
	kill -KILL "$(<supervisor.pid)"
	ends_with 137
	nothing_survives
}

test_finished_job_leaves_no_orphan() {
	run 0 -n 1 bash -c 'setsid sleep 60 & echo $! >child.pid'
	nothing_survives
}

test_terminal_shows_a_prompt_and_takes_input_and_ctrl_c() {
	local status=0

	command -v script || skip "no script(1)"
	echo '((PMI_RANK)) || { printf "name? "; read -r; echo "hello $REPLY"; }; stay' >rank.sh
	# shellcheck disable=SC2094
	{
		await grep -qs 'name? ' out
		echo world
		await test -s rank0.pid -a -s rank1.pid
		printf '\003'
		await is_gone "$(<rank0.pid)"
	} | SHELL=$BASH timeout 10 script -qec 'exec "$NICAM_RUN" -n 2 bash rank.sh' /dev/null >out ||
		status=$?
	same "$status" 130
	grep -q 'hello world' out
	grep -q 'ending the job on signal 2' out
	nothing_survives
}

test_only_rank_0_reads_standard_input() {
	run 0 -n 3 bash -c '((PMI_RANK)) || await test -e 1 -a -e 2; echo $PMI_RANK:$(cat); : >$PMI_RANK' \
		<<<text
	printed '0:text 1: 2:'
}

test_lines_stay_whole_when_both_streams_share_a_pipe() {
	timeout 20 "$NICAM_RUN" -n 4 bash -c 'for length in 1 5000 70000 1000000 3 300000; do
			head -c $length /dev/zero | tr "\0" $PMI_RANK; echo
		done >&$((PMI_RANK % 2 + 1))' 2>&1 | cat >out
	same "$(tr -s 0-3 <out | sort | uniq -c | xargs)" '6 0 6 1 6 2 6 3'
	same "$(wc -c <out)" $((4 * (1375004 + 6)))
}

test_long_unfinished_line_takes_no_memory_and_blocks_nobody() {
	run 0 -n 2 bash -c '((PMI_RANK)) || head -c 64M /dev/zero
		pmi_init; pmi barrier_in; ((PMI_RANK)) && seq 100000; pmi barrier_in; pmi finalize
		((PMI_RANK)) || grep VmHWM /proc/$PPID/status >peak'
	same "$(wc -c <out)" $((64 * 1024 * 1024 + $(seq 100000 | wc -c)))
	(($(tr -dc 0-9 <peak) < 32 * 1024))
}

test_last_lines_need_no_newline() {
	run 0 -n 2 printf end
	cmp out <(printf 'end\nend')
}

test_no_output_is_lost_without_a_temporary_directory() {
	TMPDIR=absent run 0 -n 2 head -c 1M /dev/zero
	same "$(tr -d '\n' <out | wc -c)" $((2 * 1024 * 1024))
}

test_closed_reader_ends_the_job() {
	timeout 5 env --default-signal=PIPE "$NICAM_RUN" -n 2 yes 2>err | head -n 1 >out
	same "${PIPESTATUS[0]}" 141
}

test_full_disk_is_an_error() {
	ln -s /dev/full out
	run 1 -n 1 echo text
	rm out
	reported "cannot write the job's output: No space left on device"
}

test_stalled_reader_does_not_hold_up_a_failure() {
	mkfifo out
	exec 3<>out
	run 3 -n 2 bash -c '((PMI_RANK)) || { head -c 100000 /dev/zero | tr "\0" "\n"; stay; }
		await test -s rank0.pid; exit 3'
	grep -q 'rank 1 .* status 3' err
	grep -q 'dropped the rest' err
	nothing_survives
}

# A test's launcher goes with it. A failure's log ends with what the launcher said.
clean_up() {
	[[ -z $launcher ]] || kill "$launcher"
	[[ $1 == 0 || $1 == "$KSFT_SKIP" || ! -f err ]] || cat err
}

tap_around() {
	as=() launcher=
	trap 'clean_up $?' EXIT
	"$@"
}

tap_main "$@"
