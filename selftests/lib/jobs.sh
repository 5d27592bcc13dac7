# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# For scripts that run nicam jobs on the hosts of hosts.sh. Call hosts_enter next.

LIB=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
export LC_ALL=C PATH=$NICAM_BUILD/bin:$PATH SUITE=$NICAM_BUILD/selftests/boards/suite
unset NICAM_BOARD NICAM_IFACE NICAM_PORTS NICAM_TIMEOUT

# shellcheck source=/dev/null
. "$LIB/hosts.sh"
# shellcheck source=/dev/null
. "$LIB/tap.sh"

# job RANKS PROGRAM [ARGS...]: runs it over all the hosts that are up.
job() {
	timeout "${NICAM_TEST_JOB_SECONDS:-300}" nicam_run -n "$1" "$LIB/on-node" "$HOSTS_COUNT" "${@:2}"
}

# open_mpi_job ARGS...: Open MPI's mpirun, on host 0. Its files go in the current directory.
open_mpi_job() {
	hosts_run 0 timeout -k 2 "${NICAM_TEST_JOB_SECONDS:-60}" mpirun.openmpi --allow-run-as-root \
		--mca plm_rsh_agent "$LIB/remote-shell" --mca plm_rsh_no_tree_spawn 1 \
		--leave-session-attached --bind-to none --oversubscribe --mca orte_tmpdir_base "$PWD" \
		--mca odls_base_sigkill_timeout 0 --mca mpi_yield_when_idle 1 "$@"
}

# use_boards BOARD...: the ranks of later jobs take these in turn. Skips the test if one cannot work.
use_boards() {
	local board

	[[ ${BOARD_REPORT-} ]] || BOARD_REPORT=$(nicam_info)
	for board; do
		grep -q "^$board *yes" <<<"$BOARD_REPORT" ||
			skip "$(grep "^$board " <<<"$BOARD_REPORT" | tr -s ' ')"
	done
	export NICAM_TEST_BOARDS=$*
}

# report_cases LABEL PROGRAM TEST...: TEST runs all the program's cases in one job. Reports each.
report_cases() {
	local name status

	tap_try "${@:3}"
	status=$?
	for name in $("$2" --list); do
		if grep -qx "passed $name" "$TAP_LOG"; then
			ktap_test_pass "$1: $name"
		else
			TAP_LOG=<(tail -n 1 "$TAP_LOG") tap_report "$1: $name" $((status ? status : 1))
		fi
	done
	tap_report "$1: did_the_work_and_closed" $status
}
