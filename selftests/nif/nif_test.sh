#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# nicam_run --nif as its users see it. Arguments pick tests.
#
# The scripts in single quotes are the nodes' to expand, and tests are called by name.
# shellcheck disable=SC2016,SC2317

# shellcheck source=/dev/null
. "$(dirname "$0")/../lib/jobs.sh"
hosts_enter "$0" "$@"
# shellcheck source=/dev/null
. "$LIB/slurm.sh"

EXAMPLES=$LIB/../../examples
export NODE=$NICAM_BUILD/selftests/nif/node PATH=$NICAM_BUILD/examples:$PATH TMPDIR=/run
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_odls_base_sigkill_timeout=0

run() {
	timeout -k 1 15 nicam_run --nif "$@"
}

same() {
	diff <(echo "$1") <(echo "$2")
}

# program NAME COMMANDS
program() {
	printf '#!/bin/bash\n%s\n' "$2" >"$1"
	chmod +x "$1"
}

# ring NODES PROGRAM: link 0 points back and link 1 forward.
ring() {
	local n

	for ((n = 1; n <= $1; n++)); do
		echo "$n, $2, R0, $(((n + $1 - 2) % $1 + 1))[1], $((n % $1 + 1))[0];"
	done
}

# chain FIRST MIDDLE LAST: the three programs. A channel joins the ends.
chain() {
	program echoer 'exec "$NODE" echo'
	echo "1, $1, R0, 0, 2[0]; 2, $2, R1, 1[1], 3[0]; 3, $3, R2, 2[1]; 1[2], 3[2]" >chain.nif
}

# on_each_board COMMAND...
on_each_board() {
	local board

	for board in thread bpf; do
		use_boards $board
		echo "on $board"
		NICAM_BOARD=$board "$@"
	done
}

test_programs_are_found_beside_the_file_and_then_on_path() {
	mkdir -p net/sub bin
	program net/Both 'echo "beside $PMI_RANK"'
	program bin/Both 'echo wrong'
	program bin/far 'echo "path $PMI_RANK"'
	program 'net/sub/a b' 'echo "quoted $PMI_RANK"'
	echo '30, Both; 4, far; 100, "sub/a b";' >net/x.nif
	same "$(PATH=$PWD/bin:$PATH run net/x.nif | sort)" $'beside 1\npath 0\nquoted 2'
	fails_with 127 "node 4 .*cannot run 'far'.*beside net/x.nif" run net/x.nif
}

test_bad_files_and_flags_are_refused() {
	printf 'vchan;\n1, ex mpl2, R0, 0;' >typo.nif
	echo '1, true; 2, true;' >switch.nif
	fails_with 2 "^nicam_run: typo.nif:2:7: expected ','" run typo.nif
	fails_with 2 'cannot read absent.nif' run absent.nif
	fails_with 2 'may have 16 MiB' run /dev/zero
	fails_with 2 'give -n 2' run switch.nif -n 3
	fails_with 2 'give --nodes 2 or fewer' run switch.nif --nodes 3
	fails_with 2 'node 2 is unreachable' run switch.nif --wired
	fails_with 2 'node 2 is unreachable' run switch.nif --routes
	fails_with 2 'choose one' run "$EXAMPLES/mesh.nif" --wired --nodes 2
	fails_with 2 'name it with --nif' nicam_run --dot
}

test_node_without_wires_runs_any_program() {
	program stranger 'env | grep ^PMI; echo "stranger on $HOSTNAME"'
	chain echoer stranger echoer
	same "$(run chain.nif --nodes 3 | sort)" $'node 1 is done\nnode 3 is done\nstranger on node1'
}

test_failure_of_a_node_without_wires_ends_the_job() {
	program failing 'exit 42'
	chain echoer failing echoer
	fails_with 42 'node 2 .*exited with status 42' run chain.nif
	program failing 'kill -KILL $$'
	fails_with 137 'node 2 .*killed by signal 9' run chain.nif
	rm failing
	fails_with 127 "node 2 cannot run 'failing'" run chain.nif
}

test_wired_node_that_never_joins_is_an_error() {
	chain echoer true true
	fails_with 1 'node 3 .*exited without joining' run chain.nif
}

test_lines_of_output_stay_whole() {
	chain echoer true echoer
	run chain.nif bash -c 'for i in {1..200}; do printf "one "; printf "line\n"; done
		[[ -z $PMI_FD ]] || "$NODE" echo >/dev/null' >out
	same "$(uniq -c out | xargs)" '600 one line'
}

test_nodes_share_standard_input_by_the_line() {
	ring 3 unused >ring.nif
	seq 3000 | run ring.nif "$NODE" read 1000 >out
	same "$(awk '$3 == "read" { print $4 }' out | sort -n)" "$(seq 3000)"
}

test_last_node_reads_the_terminal() {
	program asker 'echo ready; read -r; echo "hello $REPLY"'
	echo '1, echoer; 2, echoer; 3, asker; 1[2], 2[2]' >ask.nif
	program echoer 'exec "$NODE" echo'
	# shellcheck disable=SC2094
	{
		await grep -qs ready out
		echo world
		await grep -qs 'hello world' out
	} | SHELL=$BASH timeout 15 script -qec 'nicam_run --nif ask.nif' /dev/null >out
	grep -q 'hello world' out
}

has_stopped() {
	[[ -s $1.pid ]] && grep -qs '^State:.T' "/proc/$(<"$1.pid")/status"
}

# Prints NODE:LINK for each link that has sent a frame for every echo, and the counters of any
# that is neither so busy nor nearly idle.
busy_links() {
	local file

	for file in node*.pid; do
		awk -v node="${file%.pid}" '/link/ && $11 >= 1000 { print node ":" $1 }
			/link/ && $11 > 200 && $11 < 1000 { print "stray:" $0 }' \
			"/proc/$(<"$file")/net/dev"
	done | sed 's/:$//' | sort | xargs
}

# relays FILE FAR_NODE PATTERN: node 1 echoes with that node while the programs of all others are
# stopped, and the busy links match.
relays() {
	local others job n

	rm -f ./*.pid out
	others=$(run "$1" --dot | sed -n 's/^\t*virtual\([0-9]*\) \[.*/\1/p' | grep -vx "1\|$2")
	export others
	run "$1" --wired bash -c 'echo $$ >"$HOSTNAME.pid"
		[[ $PMI_FD ]] || { kill -STOP $$; exit; }
		for n in $others; do await has_stopped "node$n" || exit; done
		exec "$NODE" echo' >out &
	job=$!
	await grep -qs 'node 1 is done' out
	busy_links | tee busy
	grep -Eqx "$3" busy
	for n in $others; do
		has_stopped "node$n"
		kill -CONT "$(<"node$n.pid")"
	done
	wait $job
}
export -f await has_stopped

test_stopped_node_relays_on_a_chain() {
	chain a b c
	on_each_board relays chain.nif 3 'node1:link1 node2:link0 node2:link1 node3:link0'
}

test_frames_take_the_short_way_round_a_ring() {
	{ ring 7 unused && echo '1[2], 6[2]'; } >ring.nif
	on_each_board relays ring.nif 6 'node1:link0 node6:link1 node7:link0 node7:link1'
}

test_one_of_two_equal_paths_serves_both_directions() {
	{ ring 4 unused && echo '1[2], 3[2]'; } >ring.nif
	on_each_board relays ring.nif 3 \
		'node1:link1 node2:link0 node2:link1 node3:link0|node1:link0 node3:link1 node4:link0 node4:link1'
}

# finishes NODES COMMAND...
finishes() {
	fails_with 0 'is done' "${@:2}"
	same "$(grep -c 'is done' output)" "$1"
}

test_all_to_all_on_a_wired_ring_does_not_deadlock() {
	local a b

	ring 6 unused >ring.nif
	for a in {1..6}; do
		for ((b = a + 1; b <= 6; b++)); do
			echo "${a}[$((b + 1))], ${b}[$((a + 1))]"
		done
	done >>ring.nif
	on_each_board finishes 6 run ring.nif --wired "$NODE" all 6
}

# star_completes COMMAND...
star_completes() {
	"$@" >out
	same "$(sort out)" "$(printf 'node %d: heard 40\n' 1 2 3 4 6 7 8 9 |
		sed '4a node 5: the sum is 40')"
}

stars_complete() {
	local file

	for file in mesh ring; do
		star_completes run "$EXAMPLES/$file.nif" "$@"
	done
}

test_one_binary_runs_the_star_on_the_mesh_and_on_the_ring() {
	stars_complete --nodes 2
	on_each_board stars_complete --wired
}

test_ordinary_user_can_build_the_wired_network() {
	local as=(setpriv --reuid 65534 --regid 65534 --clear-groups)

	"${as[@]}" unshare --user true || skip "no other user with user namespaces"
	cp "$NICAM_BUILD/bin/nicam_run" .
	ring 3 hostname >ring.nif
	same "$("${as[@]}" ./nicam_run --nif ring.nif --wired | sort | xargs)" 'node1 node2 node3'
}

test_routes_script_joins_machines_that_have_only_cables() {
	local n

	chain echoer "'\$(touch injected)'" echoer
	program '$(touch injected)' true
	run chain.nif --routes >routes.sh
	for n in 1 2 3; do
		ip netns add "machine$n"
		ip netns exec "machine$n" tee /proc/sys/net/ipv4/conf/all/rp_filter <<<1
	done
	ip -n machine1 link add right.0 index 11 type veth peer left index 12 netns machine2
	ip -n machine2 link add right.0 index 13 type veth peer left index 14 netns machine3
	for n in 1 2 3 2; do
		NET=172.20 LINK0=left LINK1=right.0 ip netns exec "machine$n" sh routes.sh $n
	done
	[[ ! -e injected && $(ip -n machine1 route get 172.20.0.3) == *'via 172.20.0.2 '* ]]
	fails_with 2 'give the number' sh routes.sh 4
	on_each_board finishes 2 timeout 15 nicam_run -n 3 \
		bash -c 'exec ip netns exec machine$((PMI_RANK + 1)) nicam_run --nif chain.nif'
}

test_dot_draws_both_networks_and_keeps_names_as_text() {
	local name='a"]; x -- y \N &lt; é'

	command -v dot || skip "no graphviz"
	run "$EXAMPLES/mesh.nif" --dot | dot -Tplain >mesh
	same "$(grep -c '^edge physical' mesh) $(grep -c '^edge virtual5 ' mesh)" '12 8'
	chain a "'$name'" c
	run chain.nif --dot | dot -Tjson >chain.json
	same "$(jq -r '.objects[] | select(.name == "virtual2") | ._ldraw_[].text // empty' chain.json)" \
		$'2\n'"$name"
	same "$(jq -r '.edges[] | "\(.taillabel // "")-\(.headlabel)"' chain.json | sort | xargs)" \
		'-0 1-0 1-0 2-2'
}

mpich() {
	hosts_run 0 timeout -k 1 15 mpiexec.mpich -launcher rsh -launcher-exec "$LIB/remote-shell" \
		-iface eth0 -hosts node0,node1 "$@"
}

openmpi() {
	hosts_run 0 timeout -k 1 15 mpirun.openmpi --bind-to none --oversubscribe "$@"
}

slurm() {
	hosts_run 0 timeout -k 1 15 srun --mpi=pmix -N 2 "$@"
}

# ends STATUSES PATTERN COMMAND...
ends() {
	local status=0

	"${@:3}" >output 2>&1 || status=$?
	cat output
	[[ $status =~ ^($1)$ ]] && grep -Eq -- "$2" output
}

# serves_as_rank_of LAUNCHER STATUSES: the statuses are those that it may give any failed job.
serves_as_rank_of() {
	local command=(nicam_run --nif chain.nif)

	star_completes "$1" -n 9 nicam_run --nif "$EXAMPLES/mesh.nif"
	chain echoer true echoer
	finishes 2 "$1" -n 3 "${command[@]}"
	ends "2$2" 'started fewer ranks; give it -n 3' "$1" -n 2 "${command[@]}"
	chain echoer true true
	ends "1$2" 'node 3 exited without joining' "$1" -n 3 "${command[@]}"
	chain echoer false echoer
	ends "1$2" 'node 2 exited with status 1' "$1" -n 3 "${command[@]}"
}

test_mpiexec_runs_a_node_in_each_rank() {
	serves_as_rank_of mpich ''
}

test_mpirun_runs_a_node_in_each_rank() {
	serves_as_rank_of openmpi ''
}

test_srun_runs_a_node_in_each_rank() {
	type slurmctld slurmd srun || skip "no Slurm"
	slurm_up
	serves_as_rank_of slurm '|137|143'
	fails_with 2 'add --mpi=pmix' slurm --mpi=none -n 3 nicam_run --nif chain.nif
}

hosts_up 2 || exit
tap_main "$@"
