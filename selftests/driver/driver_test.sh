#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Loads the module that NICAM_MODULE names, tests it, and unloads it. Meant for root in a guest:
#
#   NICAM_MODULE=build/driver-6.12/nicam.ko selftests/vm/run-guest selftests/driver/driver_test.sh
#
# Arguments pick tests by name.
# shellcheck disable=SC2317 # tests are called by name
set -u

here=$(dirname "$(realpath "$0")")
programs=${NICAM_BUILD:-$here/../../build}/selftests/driver
readonly SKIP=4

# Runs a function or a program in a network namespace of its own, which has only loopback.
isolated() {
	unshare --net "$BASH" -ec "$(declare -f; declare -p programs SKIP); ip link set lo up; \"\$@\"" \
		isolated "$@"
}

need() {
	"$@" &>/dev/null && return
	echo "cannot run '$*'"
	exit "$SKIP"
}

test_loading_opens_no_socket_and_needs_no_module() {
	local before

	before=$(cat /proc/net/udp /proc/net/udp6)
	insmod "$NICAM_MODULE"
	[[ $before == "$(cat /proc/net/udp /proc/net/udp6)" ]]
	[[ -z $(modinfo --field depends "$NICAM_MODULE") ]]
	[[ $(stat --format %a /dev/nicam) == 600 ]]
}

test_calls_are_checked_and_accounted() { isolated "$programs/interface"; }

test_frames_follow_the_protocol() { isolated "$programs/frames"; }

test_operations_apply() { isolated "$programs/transfer"; }

without_offloads() {
	need ethtool --offload lo sg off gso off tx-udp-segmentation off
	"$programs/transfer" -t batched_puts_land_whole -t get_fills_the_slot
}

test_operations_apply_without_offloads() { isolated without_offloads; }

# Steering makes the receive half run on both CPUs, beside the senders.
on_a_bad_link() {
	need tc qdisc add dev lo root netem loss 5% duplicate 5% delay 200us reorder 20%
	# shellcheck disable=SC2016
	unshare --mount sh -ec 'mount -t sysfs sysfs /sys
		echo $(($(nproc) > 1 ? 3 : 1)) >/sys/class/net/lo/queues/rx-0/rps_cpus'
	"$programs/transfer" -V ipv4
}

test_operations_apply_despite_loss_and_reordering() { isolated on_a_bad_link; }

# The inbound policy drops whatever was sent in the clear.
through_ipsec() {
	local address direction

	sysctl -qw net.ipv4.conf.lo.disable_{xfrm,policy}=0
	for address in 127.0.0.1 ::1; do
		need ip xfrm state add src "$address" dst "$address" proto esp spi 1 mode transport \
			enc cipher_null '' auth digest_null ''
		for direction in in out; do
			ip xfrm policy add src "$address" dst "$address" proto udp dir "$direction" \
				tmpl proto esp mode transport
		done
	done
	"$programs/transfer" -t batched_puts_land_whole -t get_fills_the_slot
	[[ $(ip -statistics xfrm state | grep -c ' [1-9][0-9]*(packets)') == 2 ]]
}

test_ipsec_policy_applies() { isolated through_ipsec; }

past_a_firewall() {
	need nft add table inet nicam
	nft -f - <<-EOF
		add chain inet nicam out { type filter hook output priority 0; }
		add rule inet nicam out meta nfproto ipv4 meta skuid 0 ip frag-off 0x4000 counter
		add rule inet nicam out meta nfproto ipv6 meta skuid 0 meta l4proto udp counter
	EOF
	"$programs/transfer" -t get_fills_the_slot
	[[ $(nft list ruleset | grep -c 'packets [1-9]') == 2 ]]
}

test_firewall_sees_frames_as_the_users() { isolated past_a_firewall; }

test_rmmod_is_refused_while_a_port_is_open() {
	exec 3<>/dev/nicam
	if rmmod nicam; then
		return 1
	fi
}

test_rmmod_leaves_nothing_behind() {
	rmmod nicam
	[[ ! -e /dev/nicam ]]
	# The callers of a module that is gone are shown as bare addresses.
	if grep -E '^\S+ +[0-9]+ 0x' /proc/vmallocinfo; then
		return 1
	fi
}

tests=(
	loading_opens_no_socket_and_needs_no_module
	calls_are_checked_and_accounted
	frames_follow_the_protocol
	operations_apply
	operations_apply_without_offloads
	operations_apply_despite_loss_and_reordering
	ipsec_policy_applies
	firewall_sees_frames_as_the_users
	rmmod_is_refused_while_a_port_is_open
	rmmod_leaves_nothing_behind
)
[[ $# == 0 ]] || tests=("${tests[0]}" "$@" "${tests[-1]}")

echo "TAP version 13"
if [[ $EUID != 0 || ! -f ${NICAM_MODULE-} || -d /sys/module/nicam ]]; then
	echo "1..0 # SKIP needs root, the module's path in NICAM_MODULE, and the module not loaded"
	exit "$SKIP"
fi
trap '[[ ! -d /sys/module/nicam ]] || rmmod nicam' EXIT

echo "1..${#tests[@]}"
number=0
failed=0
for name in "${tests[@]}"; do
	number=$((number + 1))
	output=$(
		set -e
		"test_$name" 2>&1
	)
	case $? in
	0) echo "ok $number $name" ;;
	"$SKIP") echo "ok $number $name # SKIP ${output##*$'\n'}" ;;
	*)
		echo "# ${output//$'\n'/$'\n'# }"
		echo "not ok $number $name"
		failed=1
		;;
	esac
done
exit "$failed"
