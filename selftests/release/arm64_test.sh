#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The library cross-builds for arm64, and passes under qemu-user on the thread board.
# shellcheck disable=SC2317 # tests are called by name

# shellcheck source=/dev/null
. "$(dirname "$0")/../lib/jobs.sh"
if ! type aarch64-linux-gnu-gcc qemu-aarch64 &>/dev/null; then
	echo "1..0 # SKIP needs gcc-aarch64-linux-gnu and qemu-user"
	exit "$KSFT_SKIP"
fi
hosts_enter "$0" "$@"
# Apart from what a user builds, since the flags differ.
OUTPUT=$NICAM_BUILD/selftests/release
ARM64=$OUTPUT/arm64
export QEMU_LD_PREFIX=/usr/aarch64-linux-gnu NICAM_TEST_BOARDS=thread
unset NICAM_WORKERS

# These need MADV_DONTFORK and MADV_POPULATE_WRITE, which qemu-user accepts and ignores.
BEYOND_QEMU=(a_forked_child_cannot_touch_segments only_writable_memory_can_be_registered_and_only_so_much)

cross_build() {
	make -s -j"$(nproc)" -C "$LIB/../.." arm64 B="$OUTPUT" CFLAGS='-O1 -Werror' LTO=
}

boards_cases() {
	"$SUITE" --list | grep -vxFf <(printf '%s\n' "${BEYOND_QEMU[@]}")
}

# boards RANKS NODES FAMILY LOSS
boards() {
	hosts_up "$2" "$3"
	hosts_offload off
	hosts_loss "$4"
	mapfile -t cases < <(boards_cases)
	job "$1" qemu-aarch64 "$ARM64/selftests/boards/suite" "${cases[@]}"
}

# csp WORKERS [CASE]
csp() {
	NICAM_WORKERS=$1 timeout 120 qemu-aarch64 "$ARM64/selftests/csp/suite" "${@:2}"
}

# The signal's handler reads the stack pointer from the machine's context.
overflows_are_named() {
	ulimit -c 0
	fails_with 1 'diver overflowed' csp 3 overflow_into_a_guard
	fails_with 1 'leaper overflowed' csp 3 a_frame_leaps_the_guard
}

channels_work_across_nodes() {
	hosts_up 2
	NICAM_WORKERS=3 job 2 nicam_run --nif "$LIB/../csp/pair.nif" qemu-aarch64 "$ARM64/selftests/csp/nodes"
}

the_launcher_and_a_tool_run() {
	NICAM_BOARD=thread timeout 120 qemu-aarch64 "$ARM64/bin/nicam_run" -n 2 \
		qemu-aarch64 "$ARM64/bin/nicam_pingpong" --iterations 10 | grep 'round trip'
}

# Rank 0 is native.
both_architectures_share_a_job() {
	hosts_up 2
	mapfile -t cases < <(boards_cases)
	# shellcheck disable=SC2016
	job 3 sh -c '[ "$PMI_RANK" = 0 ] && exec "$SUITE" "$@"; exec qemu-aarch64 "$0" "$@"' \
		"$ARM64/selftests/boards/suite" "${cases[@]}"
}

tap_start
tap_test cross_builds_without_warnings cross_build
report_cases arm64 boards_cases boards 5 3 ipv4 0
tap_test boards_suite_passes_on_one_node boards 3 1 ipv4 0
tap_test boards_suite_passes_over_ipv6_with_loss boards 3 2 ipv6 2
for workers in 1 2 7; do
	tap_test "csp_suite_passes_with_${workers}_workers" csp $workers
done
for name in overflows_are_named channels_work_across_nodes the_launcher_and_a_tool_run \
	both_architectures_share_a_job; do
	tap_test $name $name
done
tap_finish
