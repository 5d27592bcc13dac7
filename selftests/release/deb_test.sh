#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The packages build, pass lintian, and work once dpkg has installed them in a throw-away root.
# shellcheck disable=SC2317 # tests are called by name

# shellcheck source=/dev/null
. "$(dirname "$0")/../lib/jobs.sh"
if ((EUID)) || ! type dh dh_dkms lintian dkms &>/dev/null; then
	echo "1..0 # SKIP needs root, debhelper, dh-dkms, lintian and dkms"
	exit "$KSFT_SKIP"
fi
hosts_enter "$0" "$@"
# shellcheck source=/dev/null
. "$LIB/../release/installed.sh"

# From here on, what is written to the system goes to memory and ends with the script.
enter_a_throw_away_root() {
	local root=/run/root directory

	mkdir /run/{upper,work,root,old} &&
		mount -n -t overlay -o lowerdir=/,upperdir=/run/upper,workdir=/run/work overlay $root || return
	mount -n --bind /run $root/run || return
	for directory in /dev /proc /sys "$SOURCE" "$NICAM_BUILD"; do
		mkdir -p "$root$directory" && mount -n --rbind "$directory" "$root$directory" || return
	done
	cd $root && pivot_root . run/old && cd / && umount -n --lazy /run/old
}

builds_from_a_read_only_tree() {
	mount -n --bind -o ro "$SOURCE" "$SOURCE"
	DEB_BUILD_OPTIONS='noopt noautodbgsym terse' make -s -C "$SOURCE" deb B="$TAP_SCRATCH"
}

# Hiding the kernels keeps DKMS from building for them, which the vm suite tests.
dpkg_installs_them() {
	mount -n -t tmpfs none /lib/modules
	rm -f /var/lib/man-db/auto-update
	dpkg --path-include='*' --install "$DEBS"/*.deb
}

dkms_has_the_driver_and_its_group_exists() {
	local version

	version=$(pkg-config --modversion nicam)
	[[ $(dkms status nicam) == "nicam/$version: added" ]]
	diff -r "$TAP_SCRATCH/driver/usr/src/nicam-$version" "/usr/src/nicam-$version"
	cmp {"$TAP_SCRATCH/driver/usr",}/lib/udev/rules.d/70-nicam.rules
	getent group nicam
}

programs_get_no_run_path() {
	[[ $(pkg-config --libs nicam | xargs) == -lnicam ]]
}

purging_leaves_nothing() {
	local package packages=()

	for package in "$DEBS"/*.deb; do
		packages+=("$(dpkg-deb --field "$package" Package)")
	done
	dpkg --purge "${packages[@]}"
	find /usr/{bin,include,lib,share/man,src} /var/lib/dkms -maxdepth 3 -name '*nicam*' | diff /dev/null -
}

# /run is our own, and comes along into the new root.
TMPDIR=/run tap_start
DEBS=$TAP_SCRATCH/deb
tap_test make_deb_writes_only_in_the_build_directory builds_from_a_read_only_tree
tap_test lintian_finds_no_fault lintian --allow-root --fail-on error,warning "$DEBS"/*.changes
make -s -C "$SOURCE" install-driver DESTDIR="$TAP_SCRATCH/driver" || exit
enter_a_throw_away_root && forget_the_source || exit
tap_test dpkg_installs_them dpkg_installs_them
installed_copy_works packages /usr "/usr/lib/$(dpkg-architecture -q DEB_HOST_MULTIARCH)"
for name in dkms_has_the_driver_and_its_group_exists programs_get_no_run_path purging_leaves_nothing; do
	tap_test $name $name
done
tap_finish
