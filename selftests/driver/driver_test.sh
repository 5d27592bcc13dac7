#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Loads the module that NICAM_MODULE names, tests it, and unloads it. Meant for root in a guest:
#
#   NICAM_MODULE=build/driver-6.12/nicam.ko selftests/vm/run-guest selftests/driver/driver_test.sh
#
# Arguments pick tests by name. NICAM_FUZZ_SECONDS and NICAM_SEED are for the random ones.
# shellcheck disable=SC2317 # tests are called by name
set -u

here=$(dirname "$(realpath "$0")")
NICAM_BUILD=$(realpath "${NICAM_BUILD:-$here/../../build}")
export NICAM_BUILD KSELFTEST_DIR=${KSELFTEST_DIR:-$NICAM_BUILD/kselftest}
programs=$NICAM_BUILD/selftests/driver

# shellcheck source=/dev/null
. "$here/../lib/tap.sh"

# Runs a function or a program in a network namespace of its own, which has only loopback.
isolated() {
	unshare --net "$BASH" -ec \
		"$(declare -f; declare -p programs KSFT_SKIP); ip link set lo up; \"\$@\"" \
		isolated "$@"
}

need() {
	"$@" &>/dev/null || skip "cannot run '$*'"
}

# What an open port holds: pages, areas of the kernel's address space, and the module.
holdings() {
	echo 1 >/proc/sys/vm/stat_refresh
	awk '/^nr_foll_pin_acquired/ { pins += $2 } /^nr_foll_pin_released/ { pins -= $2 }
		/\[nicam\]/ { areas++ } FILENAME ~ /refcnt/ { users = $1 }
		END { print pins + 0, "pins,", areas + 0, "areas,", users, "users" }' \
		/proc/vmstat /proc/vmallocinfo /sys/module/nicam/refcnt
}

# Every test must give back all that it took.
tap_around() {
	local before deadline

	[[ -d /sys/module/nicam ]] && before=$(holdings)
	"$@"
	[[ ${before-} && -d /sys/module/nicam ]] || return 0
	deadline=$((SECONDS + 20))
	until [[ $(holdings) == "$before" ]]; do
		((SECONDS < deadline)) || { echo "a leak: $before became $(holdings)" && false; }
	done
}

test_loading_opens_no_socket_and_needs_no_module() {
	local before

	before=$(cat /proc/net/udp /proc/net/udp6)
	insmod "$NICAM_MODULE"
	[[ $before == "$(cat /proc/net/udp /proc/net/udp6)" ]]
	[[ -z $(modinfo --field depends "$NICAM_MODULE") ]]
	[[ $(stat --format %a /dev/nicam) == 600 ]]
}

test_calls_are_checked() { isolated "$programs/interface"; }

test_commands_are_checked() { isolated "$programs/commands"; }

test_segments_reach_only_their_own_pages() { isolated "$programs/segments"; }

test_ports_survive_whatever_goes_away() { isolated "$programs/teardown"; }

test_users_and_namespaces_stay_apart() { isolated "$programs/neighbours"; }

# with_parameter NAME VALUE COMMAND...: the command may change it further.
with_parameter() (
	local path=/sys/module/nicam/parameters/$1

	# shellcheck disable=SC2064 # the present value is meant
	trap "echo $(<"$path") >$path" EXIT
	echo "$2" >"$path"
	"${@:3}"
)

test_kernel_memory_is_bounded_and_charged() {
	with_parameter user_memory_mb 8 isolated "$programs/memory"
}

test_polling_thread_takes_commands() { with_parameter poll_us 0 isolated "$programs/polling"; }

test_ports_can_be_watched() { isolated "$programs/watching"; }

test_frames_follow_the_protocol() { isolated "$programs/frames"; }

test_operations_apply() { isolated "$programs/transfer"; }

without_offloads() {
	need ethtool --offload lo sg off gso off tx-udp-segmentation off
	"$programs/transfer" -t batched_puts_land_whole -t batched_gets_fill_their_own_slots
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
	"$programs/transfer" -t batched_puts_land_whole -t batched_gets_fill_their_own_slots
	[[ $(ip -statistics xfrm state | grep -c ' [1-9][0-9]*(packets)') == 2 ]]
}

test_ipsec_policy_applies() { isolated through_ipsec; }

counted_by_the_firewall() {
	need nft add table inet nicam
	nft -f - <<-EOF
		add chain inet nicam out { type filter hook output priority 0; }
		add rule inet nicam out ip protocol udp ip frag-off 0x4000 counter
	EOF
	"$programs/transfer" -v ipv4 -t get_fills_the_slot
	nft list ruleset | grep 'packets [1-9]'
}

test_frames_forbid_fragmenting() { isolated counted_by_the_firewall; }

test_routes_and_the_firewall_apply_both_ways() { isolated "$programs/path"; }

test_jobs_end_cleanly_and_alone() { "$here/job_faults.sh"; }

# fuzz PROGRAM POLL_US. The short spin makes the polling thread fall asleep again and again.
fuzz() {
	with_parameter poll_us "$2" isolated "$programs/$1"
}

test_random_commands_harm_nothing() { fuzz fuzz_port 0; }

test_random_commands_harm_nothing_when_polled() { fuzz fuzz_port 500; }

test_random_frames_harm_nothing() { fuzz fuzz_frames 0; }

test_random_frames_harm_nothing_when_polled() { fuzz fuzz_frames 500; }

test_rmmod_is_refused_while_a_port_is_open() {
	fails_with 1 'in use' rmmod nicam 3<>/dev/nicam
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
	calls_are_checked
	commands_are_checked
	segments_reach_only_their_own_pages
	ports_survive_whatever_goes_away
	users_and_namespaces_stay_apart
	kernel_memory_is_bounded_and_charged
	polling_thread_takes_commands
	ports_can_be_watched
	frames_follow_the_protocol
	operations_apply
	operations_apply_without_offloads
	operations_apply_despite_loss_and_reordering
	ipsec_policy_applies
	frames_forbid_fragmenting
	routes_and_the_firewall_apply_both_ways
	jobs_end_cleanly_and_alone
	random_commands_harm_nothing
	random_commands_harm_nothing_when_polled
	random_frames_harm_nothing
	random_frames_harm_nothing_when_polled
	rmmod_is_refused_while_a_port_is_open
	rmmod_leaves_nothing_behind
)
[[ $# == 0 ]] || tests=("${tests[0]}" "$@" "${tests[-1]}")

if [[ $EUID != 0 || ! -f ${NICAM_MODULE-} || -d /sys/module/nicam ]]; then
	ktap_print_header
	ktap_skip_all "needs root, the module's path in NICAM_MODULE, and the module not loaded"
	exit "$KSFT_SKIP"
fi
NICAM_MODULE=$(realpath "$NICAM_MODULE")

tap_start
# Said first, because a test that stops the kernel says nothing.
export NICAM_SEED=${NICAM_SEED:-$SRANDOM}
ktap_print_msg "NICAM_SEED=$NICAM_SEED"
for name in "${tests[@]}"; do
	start=${EPOCHREALTIME/[.,]/}
	tap_try "test_$name"
	status=$?
	# A program's cases that passed would push its failures out of the report.
	((status == 0)) || sed -Ei '/^ok |^# +(RUN|OK) /d' "$TAP_LOG"
	tap_report "$name" "$status"
	[[ $status != 0 || $name != random_* ]] || ktap_print_msg "reached: $(tail -n 1 "$TAP_LOG")"
	ktap_print_msg "$(((${EPOCHREALTIME/[.,]/} - start) / 1000)) ms"
done
tap_finish
