# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# For scripts in a guest. Soft-RoCE works only in the first network namespace, so the nodes of one
# guest differ in their host names alone.

# soft_roce_up INTERFACE: gives it the device rxe0, and waits for the GID of its IPv4 address.
soft_roce_up() {
	local deadline=$((SECONDS + 30))

	[[ -d /run/exchange ]] && modprobe rdma_rxe && rdma link add rxe0 type rxe netdev "$1" || return
	until grep -qs :ffff: /sys/class/infiniband/rxe0/ports/1/gids/[0-3]; do
		((SECONDS < deadline)) && sleep 0.1 || return
	done
}

# on_soft_nodes NODES RANKS PROGRAM [ARGS...]
on_soft_nodes() {
	# shellcheck disable=SC2016
	timeout 300 nicam_run -n "$2" unshare --uts sh -c \
		'echo soft$((PMI_RANK * $0 / PMI_SIZE)) >/proc/sys/kernel/hostname && exec "$@"' "$1" "${@:3}"
}
