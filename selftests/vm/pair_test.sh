#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# pair_test.sh [KERNEL]: two machines as an administrator would set them up, with what
# `make install-driver` installs and a bare insmod, and an ordinary user's jobs across them.
# shellcheck disable=SC2317 # tests are called by name

self=$(realpath "$0")
here=$(dirname "$self")
# shellcheck source=/dev/null
. "$here/../lib/tap.sh"

# Where the users find the build, whoever owns the directories above it.
readonly BUILD=/run/build

# Runs in the DESTDIR of the installed files. The guest's /etc is the host's, so accounts get a copy.
set_up_node() {
	local root=/run/accounts file

	mkdir -p $root/etc $BUILD /run/udev/rules.d
	cp /etc/{passwd,group} $root/etc
	systemd-sysusers --root $root - <usr/lib/sysusers.d/nicam.conf
	systemd-sysusers --root $root --inline 'u member -' 'u stranger -'
	sed -i '/^nicam:/s/[^:]*$/member/' $root/etc/group
	for file in passwd group; do
		mount --bind $root/etc/$file /etc/$file
	done
	mount --bind "$NICAM_BUILD" $BUILD

	cp usr/lib/udev/rules.d/* /run/udev/rules.d
	/lib/systemd/systemd-udevd --daemon &>/run/udevd.log
	insmod "$NICAM_MODULE"
	udevadm settle --timeout 60
}

# on_both COMMAND: at the same time, as root.
on_both() {
	local other

	guest-shell node1 "$1" &
	other=$!
	guest-shell node0 "$1" && wait $other
}

as() {
	setpriv --reuid "$1" --regid "$1" --init-groups env --chdir /tmp "${@:2}"
}

# job RANKS PROGRAM [ARGS...]
job() {
	as member NICAM_BOARD=module timeout 200 mpiexec.mpich -launcher rsh \
		-launcher-exec /run/bin/guest-shell -iface eth0 -hosts node0,node1 -n "$@"
}

frames_received() { cat /sys/class/net/eth0/statistics/rx_packets; }

test_udev_gives_the_device_to_the_group() {
	on_both "$(printf 'cd %q && %q --set-up' "$DESTDIR" "$self")"
	# shellcheck disable=SC2016
	on_both '[[ $(stat --format "%U %G %a" /dev/nicam) == "root nicam 660" ]]'
	as member sh -c 'true <>/dev/nicam'
}

test_other_users_are_refused() {
	fails_with 2 'Permission denied' as stranger sh -c 'true <>/dev/nicam'
	fails_with 1 'module board cannot work here' as stranger NICAM_BOARD=module $BUILD/examples/jacobi
}

test_ranks_have_no_capability_and_the_default_memlock_limit() {
	# shellcheck disable=SC2016
	job 2 bash -c 'echo $(uname -n) $(id -un) $(ulimit -l) $(grep CapPrm /proc/self/status)' >ranks
	printf 'node%d member 8192 CapPrm: 0000000000000000\n' 0 1 | diff - <(sort ranks)
}

test_pingpong_runs_across_them() {
	local before

	before=$(frames_received)
	job 2 $BUILD/bin/nicam_pingpong --iterations 20 --size 8,64K --json >lines
	jq -se '., (length == 7 and all(.board == "module" and .nodes == 2 and .median_us > 0))' lines
	# No frame on this cable holds more than 1,500 bytes.
	(($(frames_received) - before > 20 * 65536 / 1500))
}

test_barrier_runs_across_them() {
	job 4 $BUILD/bin/nicam_barrier --iterations 20 --json >lines
	jq -se '., (length == 1 and all(.board == "module" and .nodes == 2 and .median_us > 0))' lines
}

test_jacobi_is_right_across_them() {
	job 3 $BUILD/examples/jacobi 50 20 >result
	cat result
	grep 'ranks 3, nodes 2' result
	grep 'board module:' result
	grep 'equal to the serial result' result
}

test_both_unload_the_module() { on_both 'rmmod nicam'; }

case ${1-} in
--set-up)
	set -e
	set_up_node
	;;
--in-guest)
	export LC_ALL=C DESTDIR=$PWD
	tap_main udev_gives_the_device_to_the_group other_users_are_refused \
		ranks_have_no_capability_and_the_default_memlock_limit pingpong_runs_across_them \
		barrier_runs_across_them jacobi_is_right_across_them both_unload_the_module
	;;
*)
	set -e -o pipefail
	kernel=${1:-6.12}
	stage=$(mktemp -d)
	trap 'rm -rf "$stage"' EXIT
	make -s -C "$here/../.." install-driver DESTDIR="$stage"
	cd "$stage"
	NICAM_MODULE=$NICAM_BUILD/driver-$kernel/nicam.ko "$here/run-pair" --kernel "$kernel" \
		"$self" --in-guest | sed -uE 's/^((not )?ok [0-9]+) /\1 two guests: /'
	;;
esac
