# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2034 # bench/run reads the capitals
#
# What bench/run times. A row's arguments are those of peer.h: OP BYTES OVERLAP_US ITERATIONS [TIMES].

# How many rounds of so many bytes take a few tenths of a second.
rounds_of() { echo $((600000000 / ($1 + 30000) + 3)); }

size_name() {
	if (($1 % 1048576 == 0)); then
		echo "$(($1 / 1048576)) MiB"
	elif (($1 % 1024 == 0)); then
		echo "$(($1 / 1024)) KiB"
	else
		echo "$1 B"
	fi
}

latency_rows() {
	row "ping-pong, put, 8 B$1" 'nicam_pingpong --op put --iterations 30000' 'ping-pong 8 0 20000'
	row "ping-pong, message, 8 B$1" 'nicam_pingpong --op am --iterations 30000' 'ping-pong 8 0 20000'
	row "get, 8 B$1" 'nicam_pingpong --op get --iterations 30000' 'get 8 0 20000' OpenSHMEM
	row "fetch-add$1" 'nicam_pingpong --op atomic --iterations 30000' 'atomic 8 0 20000' OpenSHMEM
	row "barrier$1" 'nicam_barrier --iterations 30000' 'barrier 0 0 20000'
}

two_node_rows() {
	local bytes op

	section 'Two nodes' 2
	latency_rows ''
	row 'allreduce, 8 B' nicam 'allreduce 8 0 20000'
	for op in get atomic; do
		LIMIT=4 FIGURE=mean_us compare "${op/atomic/fetch-add}, target computing, mean" nicam \
			"busy-$op 8 3100 150" 'MPICH async'
	done
	row 'barrier behind 200 us' 'nicam_barrier --overlap 200 --iterations 1500' 'barrier 0 200 1500'
	row 'allreduce behind 200 us, 8 B' nicam 'allreduce 8 200 1500'
	row '1,000 puts of 8 B' nicam 'stream 8 0 50 1000'
	row '1,000 messages of 8 B' nicam 'messages 8 0 50 1000'
	for bytes in 256 3001 16384; do
		row "1,000 messages of $(size_name $bytes)" nicam "messages $bytes 0 40 1000"
	done
	row '16 puts of 1 MiB' nicam 'stream 1048576 0 100 16'
	row '16 puts of 1 MiB, both ways' nicam 'both-ways 1048576 0 50 16'
	for bytes in 4096 100001 1048576 67108864; do
		row "get, $(size_name $bytes)" nicam "get $bytes 0 $(rounds_of $bytes)"
	done
	row 'put, column of 1,024 doubles' nicam 'column 8192 0 500'
	row 'hash table, insert' nicam 'insert 0 0 10000'
	row 'hash table, lookup' nicam 'lookup 0 0 10000'
	LOSS=1 FIGURE=mean_us row 'msg.h ping-pong at 1% loss, mean' msg 'ping-pong 8 0 600'
	LOSS=1 FIGURE=mean_us row 'MPI ping-pong at 1% loss, mean' mpi-openmpi 'ping-pong 8 0 600'
	for bytes in 8 3000 100000; do
		row "virtual channel, $(size_name $bytes)" csp "exchange $bytes 0 $(rounds_of $bytes)"
	done

	section 'Two nodes, with receive work steered to the target' 2
	STEER=1 latency_rows ', steered'
}

collective_rows() {
	local nodes count op

	section Collectives 2
	for nodes in 2 8 16; do
		NODES=$nodes count=$((20000 / nodes))
		((nodes == 2)) || row "barrier, $nodes nodes" "nicam_barrier --iterations $count" "barrier 0 0 $count"
		((nodes == 2)) || row "allreduce, 8 B, $nodes nodes" nicam "allreduce 8 0 $count"
		((nodes == 8)) || compare "job start to exit, $nodes nodes" whole-job 'allreduce 8 0 1' MPICH 'Open MPI TCP'
		((nodes < 16)) || break
		for op in allreduce:{4096,40000,1048576} broadcast:1048576 allgather:1000 alltoall:{1000,40000}; do
			row "${op%:*}, $(size_name "${op#*:}"), $nodes nodes" nicam \
				"${op%:*} ${op#*:} 0 $(($(rounds_of "${op#*:}") * 2 / nodes / nodes))"
		done
		((nodes == 2)) || row "tests 50 ms apart to end an allreduce, $nodes nodes" nicam 'tests 8 50000 3'
	done
}

# message_rows NAME ARGUMENTS: through nicam/msg.h, and with the peers' own MPI binary on nicam.
message_rows() {
	row "msg.h $1$PLACE" msg "$2"
	row "MPI $1$PLACE" mpi-openmpi "$2"
}

shmem_row() { compare "OpenSHMEM $1$PLACE" shmem-nicam "$2" OpenSHMEM; }

# interface_rows NODES
interface_rows() {
	local PLACE='' count=20000 times=1 each='' bytes

	# Within a node, one operation takes less time than reading the clock.
	(($1 > 1)) || PLACE=', one node' count=300 times=1000 each=' x1000'
	section "OpenSHMEM, tagged messages and MPI$PLACE" "$1"
	shmem_row "get, 8 B$each" "get 8 0 $count $times"
	shmem_row "fetch-add$each" "atomic 8 0 $count $times"
	shmem_row "ping-pong, 8 B$each" "ping-pong 8 0 $count $times"
	shmem_row "barrier_all$each" "barrier 0 0 $count $times"
	shmem_row "sum_to_all, 8 B$each" "allreduce 8 0 $count $times"
	shmem_row '1,000 puts of 8 B' 'puts 8 0 50 1000'
	shmem_row '1,000 adds' 'adds 8 0 50 1000'
	shmem_row '1,000 puts of 1,000 B' 'puts 1000 0 50 1000'
	shmem_row '16 puts of 1 MiB' 'puts 1048576 0 30 16'
	shmem_row 'get, 1 MiB' 'get 1048576 0 300'

	message_rows "ping-pong, 8 B$each" "ping-pong 8 0 $count $times"
	for bytes in 1001 5000 50001 100001 200001 1048576 67108864; do
		message_rows "ping-pong, $(size_name $bytes)" "ping-pong $bytes 0 $(rounds_of $bytes)"
	done
	for bytes in 50001 1048576; do
		message_rows "both ways, $(size_name $bytes)" "both-ways $bytes 0 $(rounds_of $bytes) 1"
	done
	message_rows 'stream, 1,000 of 8 B' 'stream 8 0 50 1000'
	message_rows 'stream, 1,000 of 4 KiB' 'stream 4096 0 30 1000'
	message_rows 'stream, 16 of 1 MiB' 'stream 1048576 0 50 16'
	message_rows '10,000 matched in reverse' 'reverse 8 0 3 10000'
	row "MPI barrier$each$PLACE" mpi-openmpi "barrier 0 0 $count $times"
	row "MPI allreduce, 8 B$each$PLACE" mpi-openmpi "allreduce 8 0 $count $times"
}

# No board takes part in these.
process_rows() {
	local BOARDS=(alone) CPUS

	section 'Processes' 1
	for CPUS in 0 0,1; do
		compare "ring of 255, 1 token, 1,000 messages, on CPU $CPUS" csp 'ring 0 0 40 1' Go
		compare "ring of 255, 64 tokens, 1,000 messages, on CPU $CPUS" csp 'ring 0 0 40 64' Go
		compare "spawn and join 1,000, on CPU $CPUS" csp 'spawn 0 0 1000 1000' Go
		compare "spawn and join 100,000, on CPU $CPUS" csp 'spawn 0 0 10 100000' Go
		compare "step of 4,000 agents, on CPU $CPUS" csp 'agents 0 0 30 4000' Go
	done
}

label_row() {
	local BOARDS=(alone) CPUS=0 IMAGE=$1 INPUT=$PROGRAMS/image name="label 4096x4096, $1"

	! is_due "$name" || "$HERE/label.py" image "$1" 4096 >"$INPUT"
	compare "$name" plane 'label 4096 0 3' scipy
}

plane_rows() {
	local side count image

	section Planes 2
	for side in 16 64 256 4096; do
		count=$((side < 4096 ? 100000 / side : 4))
		row "Jacobi step, ${side}x$side" plane "jacobi $side 0 10 $count"
		row "transpose, ${side}x$side" plane "transpose $side 0 $count"
		row "random route with sum, ${side}x$side" plane "route $side 0 $count"
	done
	for image in blobs spiral noise; do
		label_row $image
	done
}

all_rows() {
	two_node_rows
	collective_rows
	interface_rows 2
	interface_rows 1
	process_rows
	plane_rows
}
