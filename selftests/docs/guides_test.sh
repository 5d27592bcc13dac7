#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The guides, followed on node0 of two test hosts with an installed copy. Arguments pick guides.
# shellcheck disable=SC2016,SC2317 # backquotes are Markdown's; tests are called by name

# shellcheck source=/dev/null
. "$(dirname "$0")/../lib/jobs.sh"
hosts_enter "$0" "$@"
SOURCE=$(realpath "$LIB/../..")
FOLLOW=$SOURCE/selftests/docs/follow-guide

# The launchers log in through remote-shell, and the hosts share the machine's few cores.
export HYDRA_LAUNCHER=rsh HYDRA_LAUNCHER_EXEC=$LIB/remote-shell HYDRA_IFACE=eth0
export OMPI_MCA_plm_rsh_agent=$LIB/remote-shell OMPI_MCA_plm_rsh_no_tree_spawn=1
export OMPI_MCA_orte_leave_session_attached=1 OMPI_MCA_hwloc_base_binding_policy=none
export OMPI_MCA_mpi_yield_when_idle=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

# So the jobs of the cluster's guide run only if its rule and its settings are right.
block_udp() {
	hosts_run 0 nft -f - <<-EOF
		add table inet filter
		add chain inet filter input { type filter hook input priority 0; }
		add rule inet filter input meta l4proto udp drop
	EOF
}

# follow GUIDE [PROGRAM...]: skips if one of those programs is missing.
follow() {
	local program

	for program in "${@:2}"; do
		command -v "$program" >/dev/null || skip "$program is missing; run make deps test"
	done
	hosts_up 2
	[[ $1 != */cluster.md ]] || block_udp
	TMPDIR=$PWD hosts_run 0 timeout -k 2 60 "$FOLLOW" "$1" || exit
}

# Each row of a table of messages starts with one, in which "..." is what varies.
messages_are_the_products() {
	sed -n '/^| Message |/,/^$/s/^| `\([^`]*\)`.*/\1/p' "$SOURCE/docs/guides/troubleshooting.md" |
		sed 's/ \.\.\. /\n/g' >quoted
	(($(wc -l <quoted) > 20))
	while read -r text; do
		echo "$text"
		grep -qF -- "$text" "$PREFIX"/bin/nicam_{run,info} "$PREFIX"/lib/libnicam*.so
	done <quoted
}

# refuses PATTERN LINE...: a guide with this console block fails so.
refuses() {
	printf '%s\n' '```console' "${@:2}" '```' >guide.md
	fails_with 1 "$1" "$FOLLOW" guide.md
}

wrong_guide_is_refused() {
	refuses 'does not print: a\*' '$ echo ab' 'a*'
	refuses 'does not print: a' '$ echo a' a a
	refuses 'does not show: 2' '$ seq 2' 1
	refuses 'status is 1' '$ false'
}

tap_start
PREFIX=$TAP_SCRATCH/prefix
make -s -C "$SOURCE" install B="$NICAM_BUILD" PREFIX="$PREFIX" || exit
export PATH=$PREFIX/bin:${PATH#"$NICAM_BUILD/bin:"} PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig

for guide in "$SOURCE"/docs/guides/*.md; do
	name=$(basename "$guide" .md)
	mapfile -t programs < <(grep -oE '\bmpi[a-z]+\.(mpich|openmpi)' "$guide")
	[[ $# == 0 || " $* " == *" $name "* ]] || continue
	tap_test "guide_works_as_shown: $name" follow "$guide" "${programs[@]}"
done
tap_test quoted_messages_are_the_products messages_are_the_products
tap_test wrong_guide_is_refused wrong_guide_is_refused
tap_finish
