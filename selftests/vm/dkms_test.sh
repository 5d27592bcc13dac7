#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# DKMS builds what `make install-driver` installs, for each of Debian's kernels.
# shellcheck disable=SC2317 # tests are called by name

here=$(dirname "$(realpath "$0")")
# shellcheck source=/dev/null
. "$here/../lib/jobs.sh"
hosts_enter "$0" "$@"

dkms_builds_for() {
	local version kdir release

	type dkms || skip "needs dkms"
	kdir=$("$here/run-guest" --kernel "$1" --print-kdir)
	release=${kdir##*/linux-headers-}
	version=$(nicam_info --version)
	version=${version#* }
	make -s -C "$here/../.." install-driver DESTDIR="$PWD"
	# DKMS makes a signing key there, whichever tree it is given.
	mount -n -t tmpfs dkms /var/lib/dkms
	mkdir tree
	dkms build "nicam/$version" -k "$release" --dkmstree "$PWD/tree" --sourcetree "$PWD/usr/src" ||
		{ cat "tree/nicam/$version/build/make.log" && false; }
	modinfo "tree/nicam/$version/$release"/*/module/nicam.ko* >info
	grep -x "version: *$version" info
	grep "^vermagic: *$release " info
}

test_dkms_builds_for_linux_6_12() { dkms_builds_for 6.12; }

test_dkms_builds_for_linux_6_1() { dkms_builds_for 6.1; }

tap_main "$@"
