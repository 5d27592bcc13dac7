#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# A short run of each fuzzer from a fixed seed, and the inputs that once failed.
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=selftests/lib/tap.sh
. "$here/../lib/tap.sh"

fuzzers=$NICAM_BUILD/selftests/fuzz

# survives FUZZER RUNS EDGES: a run that reaches fewer edges has been turned away at the door.
survives() {
	"$here/run-fuzzer" "$fuzzers/$1" corpus -seed=1 -runs="$2" 2>&1 | tee log
	((PIPESTATUS[0] == 0))
	(($(awk '$2 == "DONE" { print $4 }' log) >= $3))
}

test_firmware_survives_any_frames() {
	survives frames 40000 600
}

test_firmware_survives_any_commands_and_scribbles() {
	survives commands 40000 600
}

test_nif_reader_survives_any_file() {
	survives nif 20000 250
}

test_pmi_readers_survive_any_lines() {
	survives pmi 15000 150
}

test_pmi_client_stays_within_an_endless_answer() {
	printf '\0\0\0\0\xff\xff' >input
	"$fuzzers/pmi" input
}

tap_main "$@"
