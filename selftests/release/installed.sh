# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# What a user does with an installed copy, however it got there. Call hosts_enter first.

SOURCE=$(realpath "$LIB/../..")
PATH=${PATH#"$NICAM_BUILD/bin:"}

# Keeps what a user would have copied, and hides the source and the build for the rest of the script.
forget_the_source() {
	KEPT=$TAP_SCRATCH/kept
	mkdir "$KEPT" && cp -r "$SOURCE"/{README.md,examples,man,selftests/shmem/programs/old.c} "$KEPT" &&
		cd / && mount -n -t tmpfs gone "$NICAM_BUILD" && mount -n -t tmpfs gone "$SOURCE"
}

# loads PROGRAM: it takes libnicam from LIBDIR.
loads() {
	[[ $(ldd "$1" | sed -n 's/.*libnicam.so.0 => \(.*\) (0x.*/\1/p') -ef $LIBDIR/libnicam.so.0 ]]
}

# Without -r, read undoes pkg-config's escapes, as make's shell does.
# shellcheck disable=SC2162
cc_with_nicam() {
	local flags

	read -a flags < <(pkg-config --cflags --libs nicam)
	cc "$@" "${flags[@]}"
}

the_tools_run() {
	for tool in nicam_{info,pingpong,barrier}; do
		loads "$PREFIX/bin/$tool"
	done
	for tool in nicam_{run,info,cc}; do
		[[ $($tool --version) == "$tool $(pkg-config --modversion nicam)" ]]
	done
	nicam_info | grep '^thread *yes'
	nicam_run -n 2 --nodes 2 nicam_pingpong --iterations 10 | grep 'round trip'
	nicam_run -n 2 --nodes 2 nicam_barrier --iterations 10 | grep median
}

the_readme_program_builds_and_runs() {
	# shellcheck disable=SC2016
	sed -n '/^```c$/,/^```$/{/^```/!p}' "$KEPT/README.md" >hello.c
	cc_with_nicam -std=c99 -Wall -Wextra -Wpedantic -Werror hello.c -o hello
	c++ -Wall -Werror -fsyntax-only -x c++ "$PREFIX/include/nicam.h"
	loads hello
	nicam_run -n 3 --nodes 2 ./hello | sort >greetings
	printf 'rank %d heard from rank %d\n' 0 2 1 0 2 1 | diff - greetings
}

an_openshmem_program_builds_and_runs() {
	oshcc "$KEPT/old.c" -o old
	loads old
	[[ $(oshrun -np 2 --nodes 2 ./old) == $'flag 1\nflag 1' ]]
}

nic_handlers_build_and_run() {
	for example in hash_table work_queue; do
		nicam_cc -Wall -Wextra -Werror "$KEPT/examples/$example.nic.c"
		cc_with_nicam "$KEPT/examples/$example.c" "$example.nic.o" -o $example
	done
	for board in auto thread; do
		export NICAM_BOARD=$board
		nicam_run -n 3 --nodes 2 ./hash_table | grep '6000 of 6000 keys right'
		nicam_run -n 4 --nodes 3 ./work_queue | grep '78498 primes below 1000000'
	done
	fails_with 1 nicam_cc cc_with_nicam -c "$KEPT/examples/hash_table.nic.c"
}

the_provider_and_the_mpi_library_load() {
	loads "$LIBDIR/libfabric/libnicam-fi.so"
	fi_info -p nicam | grep -x 'provider: nicam'
	loads "$LIBDIR/libnicam-mpi.so.0"
	LD_BIND_NOW=1 LD_PRELOAD=libnicam-mpi.so.0 LD_LIBRARY_PATH=$LIBDIR \
		grep -F "$LIBDIR/libnicam-mpi.so" /proc/self/maps
}

# lexgrog is what man itself reads NAME lines with.
man_finds_every_name() {
	unset MANPATH
	lexgrog "$KEPT"/man/*.[137] | sed -E 's|.*/([^/]*): "([^ ]+) - .*|\1 \2|' >names
	grep -x 'nicam_put.3 nicam_get' names
	while read -r page name; do
		found=$(man --where "${page##*.}" "$name")
		[[ $found == "$PREFIX"/share/man/man?/"$page"?(.gz) ]]
	done <names
}

# installed_copy_works LABEL PREFIX LIBDIR
installed_copy_works() {
	local PREFIX=$2 LIBDIR=$3 PATH=$2/lib/nicam/bin:$2/bin:$PATH name

	for name in the_tools_run the_readme_program_builds_and_runs an_openshmem_program_builds_and_runs \
		nic_handlers_build_and_run the_provider_and_the_mpi_library_load man_finds_every_name; do
		tap_test "$1: $name" $name
	done
}
