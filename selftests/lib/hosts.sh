# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Test hosts that a script can tamper with:
#
#   . selftests/lib/hosts.sh
#   hosts_enter "$0" "$@"
#   hosts_up 2
#   hosts_loss 5
#   nicam_run -n 4 selftests/lib/on-node 2 PROGRAM
#
# Host K is the named network namespace nodeK. Its eth0 is paired with a port, also called nodeK,
# of the bridge br0 in the script's own namespace. Functions return non-zero when they fail.

# hosts_enter SCRIPT [ARGS...]: runs the script again in namespaces of its own, and returns only
# there. However it ends, its hosts, mounts and processes go with it. Skips it if that is forbidden.
hosts_enter() {
	local unshare=(unshare --net --mount --pid --mount-proc --kill-child) refusal

	PATH=$PATH:/usr/sbin:/sbin
	if [[ ${HOSTS_ENTERING-} ]]; then
		unset HOSTS_ENTERING
		_hosts_furnish || exit 1
		return
	fi
	if ! "${unshare[@]}" true 2>/dev/null; then
		unshare+=(--user --map-root-user)
		if ! refusal=$("${unshare[@]}" true 2>&1); then
			echo "1..0 # SKIP test hosts need root or user namespaces: $refusal"
			exit 4
		fi
	fi
	# Process 1 is deaf to signals, so a second shell takes that role from the script.
	HOSTS_ENTERING=1 setpriv --pdeathsig KILL "${unshare[@]}" \
		"$BASH" -c '"$@"; exit' hosts_enter "$BASH" "$@"
	exit
}

_hosts_furnish() {
	local allowed range cpu

	# Noted now, because a launcher that is pinned can no longer tell which CPUs there are.
	allowed=$(sed -n 's/^Cpus_allowed_list://p' /proc/self/status)
	export HOSTS_CPUS=
	for range in ${allowed//,/ }; do
		for ((cpu = ${range%-*}; cpu <= ${range#*-}; cpu++)); do
			HOSTS_CPUS+="$cpu "
		done
	done
	HOSTS_COUNT=0
	mount -n -t tmpfs -o mode=755 hosts /run &&
		_hosts_name_them &&
		mount -n --bind /run/hosts /etc/hosts &&
		ip link set lo up
}

# Keeps a script that forgot hosts_enter away from the machine's real network.
_hosts_entered() {
	[[ /run/hosts -ef /etc/hosts ]] && return
	echo "${FUNCNAME[1]}: call hosts_enter \"\$0\" \"\$@\" first" >&2
	return 1
}

_hosts_name_them() {
	local k

	{
		echo "127.0.0.1 localhost $HOSTNAME"
		echo "::1 localhost"
		for ((k = 0; k < HOSTS_COUNT; k++)); do
			echo "$(hosts_address "$k") node$k"
		done
	} >/run/hosts
}

# _hosts_each COMMAND [ARGS...]: calls it with each host's number as a last argument.
_hosts_each() {
	local k

	for ((k = 0; k < HOSTS_COUNT; k++)); do
		"$@" "$k" || return
	done
}

_hosts_cpu() {
	local cpus

	read -ra cpus <<<"$HOSTS_CPUS"
	echo "${cpus[$1 % ${#cpus[@]}]}"
}

# The two ends get different indices, or the kernel may take a second to notice their carrier.
_hosts_print_links() {
	echo "netns add node$1"
	echo "link add node$1 index $((1000 + $1)) group 1 type veth peer name eth0 netns node$1"
	echo "link set node$1 addrgenmode none"
	echo "link set node$1 master br0 up"
}

_hosts_configure() {
	local suffix=/16

	[[ $HOSTS_FAMILY == ipv6 ]] && suffix='/64 nodad'
	ip -netns "node$1" -batch - <<-EOF
		link set lo up
		link set eth0 addrgenmode none
		link set eth0 up
		address add $(hosts_address "$1")$suffix dev eth0
	EOF
}

_hosts_await_carrier() {
	local deadline=$((SECONDS + 10))

	until [[ $(ip -brief link show "node$1" && ip -netns "node$1" -brief link show eth0) == \
		*' UP '*' UP '* ]]; do
		if ((SECONDS > deadline)); then
			echo "hosts_up: node$1's link has no carrier after 10 s" >&2
			return 1
		fi
		sleep 0.01
	done
}

# hosts_up N [ipv4|ipv6]: makes node0 to nodeN-1, in place of any earlier hosts.
hosts_up() {
	local setting

	_hosts_entered || return
	if [[ ! ${1-} =~ ^[1-9][0-9]*$ || ${2:-ipv4} != ipv[46] ]]; then
		echo "usage: hosts_up N [ipv4|ipv6]" >&2
		return 2
	fi
	hosts_down || return
	HOSTS_COUNT=$1
	export HOSTS_FAMILY=${2:-ipv4}
	ip -batch - <<-EOF || return
		link add br0 group 1 type bridge forward_delay 0 mcast_snooping 0
		link set br0 addrgenmode none
		link set br0 up
		$(_hosts_each _hosts_print_links)
	EOF
	for setting in /proc/sys/net/bridge/bridge-nf-call-*; do
		[[ ! -w $setting ]] || echo 0 >"$setting"
	done
	_hosts_each _hosts_configure && _hosts_each _hosts_await_carrier && _hosts_name_them
}

hosts_down() {
	_hosts_entered || return
	HOSTS_COUNT=0
	ip link show br0 &>/dev/null || return 0
	if nft list table bridge hosts &>/dev/null; then
		nft delete table bridge hosts || return
	fi
	# A namespace's links go some time after it does, and their names are needed again at once.
	ip link delete group 1 && ip -all netns delete && _hosts_name_them
}

# hosts_address K: prints the address of host K.
hosts_address() {
	if [[ ${HOSTS_FAMILY-} == ipv6 ]]; then
		printf 'fd6e:6963:616d::%x\n' $(($1 + 1))
	else
		echo "10.0.$((($1 + 1) / 256)).$((($1 + 1) % 256))"
	fi
}

# hosts_exec K PROGRAM [ARGS...]: replaces this shell with the program, on host K and under its
# name. With HOSTS_PIN=1 it runs on the CPU that hosts_steer gives that host.
hosts_exec() {
	local pin=()

	[[ ${HOSTS_PIN-} == 1 ]] && pin=(taskset --cpu-list "$(_hosts_cpu "$1")")
	# shellcheck disable=SC2016
	exec "${pin[@]}" ip netns exec "node$1" unshare --uts \
		"$BASH" -c 'hostname "$0" && exec -- "$@"' "node$1" "${@:2}"
}

# hosts_run K PROGRAM [ARGS...]: the same as an ordinary command.
hosts_run() {
	(hosts_exec "$@")
}

# hosts_loss PERCENT: has the bridge drop that share of UDP and TCP frames, such as 10 or 0.25, at random.
# A segmented send is one frame to the bridge unless hosts_offload is off. 0 ends the loss.
hosts_loss() {
	local share

	_hosts_entered || return
	if [[ ! ${1-} =~ ^(100|[0-9]{1,2}(\.[0-9]{1,2})?)$ ]]; then
		echo "usage: hosts_loss PERCENT, from 0 to 100 with two decimals at most" >&2
		return 2
	fi
	share=$(LC_ALL=C printf %.0f "$1e2")
	nft -f - <<-EOF || return
		add table bridge hosts
		add counter bridge hosts dropped
		add chain bridge hosts loss { type filter hook forward priority 0; }
		flush chain bridge hosts loss
	EOF
	if ((share == 0)); then
		nft delete chain bridge hosts loss
	else
		nft add rule bridge hosts loss meta l4proto '{ udp, tcp }' \
			numgen random mod 10000 '<=' $((share - 1)) counter name dropped drop
	fi
}

# hosts_dropped: prints how many frames hosts_loss has dropped since hosts_up.
hosts_dropped() {
	if [[ $(nft list counter bridge hosts dropped 2>/dev/null) =~ packets\ ([0-9]+) ]]; then
		echo "${BASH_REMATCH[1]}"
	else
		echo 0
	fi
}

# hosts_rule RULE: has the bridge apply this nftables rule, until the next hosts_up.
hosts_rule() {
	_hosts_entered || return
	nft -f - <<-EOF
		add table bridge hosts
		add chain bridge hosts test { type filter hook forward priority 1; }
		add rule bridge hosts test $*
	EOF
}

# hosts_rule_was_hit: such a rule has a counter, and it has counted.
hosts_rule_was_hit() {
	nft list chain bridge hosts test | grep 'packets [1-9]'
}

_hosts_offload() {
	local features=(rx "$1" tx "$1" sg "$1" tso "$1" gso "$1" tx-udp-segmentation "$1"
		tx-gso-list "$1")

	ethtool --offload "node$2" "${features[@]}" >/dev/null &&
		ip netns exec "node$2" ethtool --offload eth0 "${features[@]}" >/dev/null
}

# hosts_offload on|off: when off, senders really segment and checksum, and receivers really check.
hosts_offload() {
	_hosts_entered && _hosts_each _hosts_offload "$1"
}

_hosts_steer() {
	local cpu mask word

	cpu=$(_hosts_cpu "$1")
	printf -v mask %x $((1 << cpu % 32))
	for ((word = 0; word < cpu / 32; word++)); do
		mask+=,00000000
	done
	ip netns exec "node$1" tee /sys/class/net/eth0/queues/rx-0/rps_cpus <<<"$mask" >/dev/null &&
		return
	echo "hosts_steer: cannot steer node$1's frames; that needs real root and CONFIG_RPS" >&2
	return 1
}

# hosts_steer: does host K's receive work on CPU K mod nproc, not inside the sender's send call.
hosts_steer() {
	_hosts_entered && _hosts_each _hosts_steer
}

_hosts_mtu() {
	ip link set "node$2" mtu "$1" && ip -netns "node$2" link set eth0 mtu "$1"
}

# hosts_mtu BYTES: sets the MTU of every eth0 and every port.
hosts_mtu() {
	_hosts_entered && _hosts_each _hosts_mtu "$1"
}
