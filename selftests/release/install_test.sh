#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# What `make install` installs works by itself.
# shellcheck disable=SC2317 # tests are called by name

# shellcheck source=/dev/null
. "$(dirname "$0")/../lib/jobs.sh"
hosts_enter "$0" "$@"
# shellcheck source=/dev/null
. "$LIB/../release/installed.sh"

make_install() {
	make -s -C "$SOURCE" install B="$NICAM_BUILD" "$@"
}

installs_twice() {
	make_install PREFIX="$1"
	make_install PREFIX="$1"
}

# staged PREFIX LIBDIR: the files go under DESTDIR, and only then to their places.
staged() {
	make_install DESTDIR="$PWD" PREFIX="$1" LIBDIR="$2"
	[[ ! -e $1 && ! -e $2 ]]
	cp -a "$PWD$TAP_SCRATCH/." "$TAP_SCRATCH"
	rm -r ./*
}

works() {
	PKG_CONFIG_PATH=$3/pkgconfig FI_PROVIDER_PATH=$3/libfabric installed_copy_works "$@"
}

tap_start
spaced="$TAP_SCRATCH/my tools"
apart=("$TAP_SCRATCH/opt" "$TAP_SCRATCH/elsewhere/lib 64")
tap_test installs_twice_under_a_prefix_with_a_space installs_twice "$spaced"
tap_test installs_under_destdir_with_a_libdir staged "${apart[@]}"
tap_test a_relative_libdir_is_refused fails_with 2 'must be absolute' make_install PREFIX="$spaced" LIBDIR=lib64
forget_the_source || exit
works PREFIX "$spaced" "$spaced/lib"
works LIBDIR "${apart[@]}"
tap_finish
