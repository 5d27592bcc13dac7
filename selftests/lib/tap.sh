# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Shell tests in TAP. A test is a function that runs with set -e, in an empty directory of its own.

# shellcheck source=/dev/null
. "$KSELFTEST_DIR/kselftest/ktap_helpers.sh"

skip() {
	echo "$*"
	exit "$KSFT_SKIP"
}

# fails_with STATUS PATTERN COMMAND...: the command exits so, and says something that matches.
fails_with() {
	local status=0

	"${@:3}" >output 2>&1 || status=$?
	cat output
	[[ $status == "$1" ]] && grep -Eq -- "$2" output
}

# await COMMAND...: tries it until it succeeds, for a minute at most.
await() {
	local deadline=$((SECONDS + 60))

	until "$@"; do
		((SECONDS < deadline)) || return
		sleep "${AWAIT_PAUSE:-0.02}"
	done
}

tap_start() {
	TAP_SCRATCH=$(mktemp -d) || exit "$KSFT_FAIL"
	chmod 755 "$TAP_SCRATCH"
	trap 'rm -rf "$TAP_SCRATCH"' EXIT
	ktap_print_header
}

# A script may redefine this, to set up and clean up inside each test.
tap_around() {
	"$@"
}

# tap_try COMMAND...: runs a test and returns its status. Its output is in $TAP_LOG.
tap_try() {
	local directory

	directory=$(mktemp -d -p "$TAP_SCRATCH") && chmod 755 "$directory"
	TAP_LOG=$directory.log
	(
		set -eE
		trap 'echo "line $LINENO failed: $BASH_COMMAND"' ERR
		cd "$directory"
		tap_around "$@"
	) >"$TAP_LOG" 2>&1 </dev/null
}

# tap_report NAME STATUS
tap_report() {
	case $2 in
	0) ktap_test_pass "$1" ;;
	"$KSFT_SKIP") ktap_test_skip "$1 ($(tail -n 1 "$TAP_LOG"))" ;;
	*)
		tail -n 40 "$TAP_LOG" | sed 's/^/# /'
		ktap_test_fail "$1"
		;;
	esac
}

# tap_test NAME COMMAND...
tap_test() {
	tap_try "${@:2}"
	tap_report "$1" $?
}

tap_finish() {
	ktap_set_plan $((KTAP_TESTNO - 1))
	ktap_finished
}

# tap_main [NAME...]: runs the functions test_NAME, or all whose names start with test_.
tap_main() {
	local names name

	mapfile -t names < <(compgen -A function test_)
	(($#)) || set -- "${names[@]#test_}"
	tap_start
	for name; do
		tap_test "$name" "test_$name"
	done
	tap_finish
}
