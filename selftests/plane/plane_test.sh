#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# plane_test.sh [BOARD...]: planes on each board, and their examples.
# shellcheck disable=SC2317 # tests are called by name

# shellcheck source=/dev/null
. "$(dirname "$0")/../lib/jobs.sh"
hosts_enter "$0" "$@"
(($#)) || set -- thread bpf
CASES=$NICAM_BUILD/selftests/plane/suite
PATH=$NICAM_BUILD/examples:$PATH

# suite_on BOARD NODES RANKS [LOSS]
suite_on() {
	use_boards "$1"
	hosts_up "$2"
	hosts_loss "${4:-0}"
	job "$3" "$CASES"
}

the_routes_example_is_right() {
	nicam_run -n 3 --nodes 2 routes | diff - <(
		echo "complement: (12,48) has $((499 * 512 + 463)), and (499,463) has $((12 * 512 + 48))"
		echo "transpose: (12,48) has $((48 * 512 + 12)), and (499,463) has $((463 * 512 + 499))"
		echo "cells in region: (12,48) has $((100 * 512)), and (499,463) has $((412 * 512))"
	)
}

jacobi_is_the_same_on_any_ranks() {
	plane_jacobi | grep '^mean heat 0.2[0-9]* after' >alone
	nicam_run -n 3 --nodes 2 plane_jacobi | diff - alone
}

regions_reads_and_draws_images() {
	printf 'P2\r\n# 256 and 0 differ in one byte\r\n4 3 300\r\n0 0 256 256\r\n1 0 256 0\r\n0 0 0 256\r\n' >text.pgm
	[[ $(nicam_run -n 2 regions text.pgm 'a b.png') == 'regions 5 largest 6' ]]
	[[ $(nicam_run -n 5 regions 'a b.png') == 'regions 5 largest 6' ]]
	printf 'P2 3 1 255\n1 12 12' >unended.pgm
	[[ $(regions unended.pgm) == 'regions 2 largest 2' ]]
	printf 'P5 2 2 255\n\1\2\2\1' >binary.pgm
	[[ $(regions binary.pgm) == 'regions 4 largest 1' ]]
}

regions_names_a_bad_image() {
	printf 'P5 2 2 255\n\1\2\2\1' >good.pgm
	regions good.pgm good.png
	head -c 50 good.png >cut.png
	head -c 12 good.pgm >cut.pgm
	printf 'P2 3 1 255\n1 12' >short.pgm
	echo 'P2 3 1 255' >bare.pgm
	echo 'P5 65536 1 255' >wide.pgm
	: >empty
	fails_with 1 'cut.png: ' nicam_run -n 2 regions cut.png
	fails_with 1 'cut.pgm: ' regions cut.pgm
	fails_with 1 'short.pgm: ' regions short.pgm
	fails_with 1 'bare.pgm: there are no pixels' regions bare.pgm
	fails_with 1 '65535 pixels on a side' regions wide.pgm
	fails_with 1 'neither a PGM nor a PNG' regions empty
	fails_with 1 'No such file' regions missing
	fails_with 1 'No such file' regions good.pgm missing/out.png
}

tap_start
for board; do
	report_cases "$board" "$CASES" suite_on "$board" 2 3
done
tap_test suite_passes_on_one_rank "$CASES"
tap_test suite_passes_on_5_ranks_with_loss suite_on "${*: -1}" 3 5 1
for name in the_routes_example_is_right jacobi_is_the_same_on_any_ranks regions_reads_and_draws_images \
	regions_names_a_bad_image; do
	tap_test "$name" "$name"
done
tap_finish
