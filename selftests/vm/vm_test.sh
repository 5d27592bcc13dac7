#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# vm_test.sh [KERNEL...]: boots each of run-guest's kernels, Debian's by default, loads nicam.ko with
# a bare insmod, and runs the driver's tests and the suite of every board that the kernel can have.
set -u -o pipefail

here=$(dirname "$(realpath "$0")")

if [[ ${1-} == --in-guest ]]; then
	"$here/../driver/driver_test.sh" && insmod "$NICAM_MODULE" &&
		"$here/../boards/boards_test.sh" "${@:2}" && rmmod nicam
	exit
fi

read -ra kernels <<<"${*:-${NICAM_KERNELS:-6.12 6.1}}"
status=0
for series in "${kernels[@]}"; do
	boards=(module)
	seconds=900
	# 6.12's verifier is the strictest that the image meets; 6.1 has no tcx.
	[[ $series != 6.12 ]] || boards+=(bpf)
	# Emulation is slow, so what has its full run elsewhere gets the suite only once here.
	export NICAM_TEST_BRIEF=bpf
	[[ $series != 6.1 ]] || NICAM_TEST_BRIEF=module
	if [[ $series == kasan ]]; then
		seconds=7200
		export NICAM_TEST_JOB_SECONDS=1500
	fi
	NICAM_MODULE=$NICAM_BUILD/driver-$series/nicam.ko "$here/run-guest" --kernel "$series" \
		--timeout $seconds "$here/vm_test.sh" --in-guest "${boards[@]}" |
		sed -uE "s/^((not )?ok [0-9]+) /\1 Linux $series: /" || status=$?
done
exit "$status"
