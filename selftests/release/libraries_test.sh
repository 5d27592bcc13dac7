#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Each shared library has a soname, and exports its public API and nothing else.
# shellcheck disable=SC2317 # tests are called by name

# shellcheck source=/dev/null
. "$(dirname "$0")/../lib/jobs.sh"
SOURCE=$(realpath "$LIB/../..")
LIBRARIES=$NICAM_BUILD/lib

has_soname() {
	readelf -d "$LIBRARIES/$1" | grep -F "Library soname: [$2]"
}

# Prints NAME@@VERSION, or NAME. A version is itself an absolute symbol, and is left out.
exports() {
	nm -D --defined-only "$LIBRARIES/$1" | awk '$2 != "A" { print $3 }' | sort
}

# declared PATTERN FLAGS...: the functions of that pattern that the compiler finds declared extern.
declared() {
	cc "-I$SOURCE/include" "${@:2}" -aux-info prototypes -fsyntax-only -x c /dev/null
	grep -oP "\*/ extern [^(]*?\b\K$1(?= \()" prototypes | sort -u
}

test_libraries_have_sonames() {
	has_soname libnicam.so libnicam.so.0
	has_soname libnicam-mpi.so libnicam-mpi.so.0
	has_soname libfabric/libnicam-fi.so libnicam-fi.so
}

test_every_symbol_of_libnicam_has_a_version() {
	exports libnicam.so >exported
	fails_with 1 '^0$' grep -cv @@NICAM_ exported
}

# OpenSHMEM's tests account for the other names.
test_libnicam_exports_exactly_what_its_headers_declare() {
	declared 'nicam_\w+' -includenicam{,/msg,/csp,/vchan,/plane}.h >wanted
	(($(wc -l <wanted) > 40))
	exports libnicam.so | sed -n 's/^\(nicam_.*\)@@.*/\1/p' | sort | diff wanted -
}

test_libnicam_mpi_exports_its_header_and_calls_of_mpi_in_c_and_fortran() {
	read -ra flags < <(pkg-config --cflags ompi-c)
	exports libnicam-mpi.so >exported
	declared 'MPI_\w+' "${flags[@]}" -include mpi.h | grep -xFf exported >wrapped
	grep -x MPI_Barrier wrapped
	{
		declared 'nicam_\w+' -include "$SOURCE/mpi/nicam_mpi.h"
		sed 's/.*/&\n\L&_\n&_f08_/' wrapped
	} | sort | diff - exported
}

test_the_provider_exports_only_its_entry_point() {
	[[ $(exports libfabric/libnicam-fi.so) == fi_prov_ini@@NICAM_FI_0.2 ]]
}

tap_main "$@"
