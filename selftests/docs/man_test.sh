#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The manual pages, against the headers, the library and the tools. Arguments pick tests.
# shellcheck disable=SC2317 # tests are called by name

# shellcheck source=/dev/null
. "$(dirname "$0")/../lib/tap.sh"
SOURCE=$(realpath "$(dirname "$0")/../..")
MAN=$SOURCE/man
MACROS=$MAN/NICAM_NIC_HANDLER.3
HEADERS=("$SOURCE"/include/nicam{,/msg,/handler,/csp,/vchan,/plane}.h)
export LC_ALL=C

if ! type man groff lexgrog &>/dev/null; then
	echo "1..0 # SKIP needs man-db; run make deps test"
	exit 4
fi

text() {
	groff -man -Tascii -rLL=500n -P-cbou "$1"
}

# section PAGE HEADING
section() {
	text "$1" | sed -n "/^$2\$/,/^[A-Z]/s/^  *//p"
}

# Prints NAME(SECTION) for each name of these pages, as whatis(1) will find them.
names() {
	lexgrog "$@" | sed -E 's/^.*\.([0-9]): "([^ ]+) - .*/\2(\1)/' | sort
}

# Without comments and white space.
bare() {
	cat "$@" | tr -d ' \t\n' | sed 's|\*/|\n|g' | sed 's|/\*.*||' | tr -d '\n'
}

test_pages_give_no_warnings() {
	for page in "$MAN"/*; do
		LC_ALL=C.UTF-8 MANROFFSEQ='' MANWIDTH=80 man --warnings -E UTF-8 -l -Tutf8 -Z "$page" 2>>warnings >/dev/null
		names "$page" | grep -Fx "$(basename "${page%.*}")(${page##*.})"
	done
	diff /dev/null warnings
}

test_every_function_is_named_by_one_page() {
	{
		nm -D --defined-only "$NICAM_BUILD/lib/libnicam.so" | grep -oP ' T \Knicam_\w+'
		grep -ohP '^static inline [^(]* \Knicam_\w+(?=\()' "${HEADERS[@]}"
		grep -oP '^#define \K\w+[^_](?=\()' "$SOURCE/include/nicam/handler.h"
	} | sed 's/$/(3)/' | sort -u >functions
	names "$MAN"/*.3 | diff functions -
}

test_synopses_compile_against_the_headers() {
	for page in "$MAN"/*.3; do
		source=${page##*/}.c
		section "$page" SYNOPSIS >"$source"
		grep -oP '\w+(?=\((?!\*))' "$source" | sed 's/$/(3)/' | sort | diff <(names "$page") -
	done
	# Macros have no prototypes.
	grep '(' "${MACROS##*/}.c" | while read -r macro; do
		grep -F "#define $macro " "$SOURCE/include/nicam/handler.h"
	done
	rm "${MACROS##*/}.c"
	# A name that its header does not declare is an error before the page declares it.
	for source in *.c; do
		uses=$(names "$MAN/${source%.c}" | sed 's/\(.*\)(3)/extern __typeof__(\1) \1;/' | tr -d '\n')
		sed -i "1a $uses" "$source"
	done
	cc -Wall -Wstrict-prototypes -Werror -fsyntax-only -I"$SOURCE/include" ./*.c
}

test_types_and_constants_are_those_of_the_headers() {
	bare "${HEADERS[@]}" >headers
	sed -n '/^\.EX/,/^\.EE/{s/^\.E.//;p}' "$MAN"/*.3 | awk -v RS= '{ gsub(/[ \n]/, ""); print }' >types
	(($(wc -l <types) > 10))
	while read -r type; do
		echo "$type"
		grep -qF -- "$type" headers
	done <types
	grep -ohP '^(#define |\t)\KNICAM_\w+[^_\W](?=,|$| )' "${HEADERS[@]}" | grep -v '_H$' | sort -u >constants
	grep -ohP 'NICAM_\w+' "$MAN"/*.3 | sort -u | comm -23 constants - | diff /dev/null -
}

# options_are_on PAGE TOOL
options_are_on() {
	"$2" --help | grep -oP '(?<![\w-])--?[A-Za-z][\w-]*' | sort -u >options
	[[ -s options ]]
	text "$1" | grep -oP '(?<![\w-])--?[A-Za-z][\w-]*' | sort -u | comm -23 options - | diff /dev/null -
}

test_every_option_is_on_its_tools_page() {
	for tool in "$NICAM_BUILD"/bin/nicam_*; do
		echo "$tool"
		options_are_on "$MAN/${tool##*/}.1" "$tool"
	done
	options_are_on "$MAN/nicam_oshcc.1" "$NICAM_BUILD/lib/nicam/bin/oshrun"
}

test_every_variable_that_the_code_reads_is_described() {
	{
		grep -rohP '("|\$\{)\KNICAM_[A-Z_]+(?="|:-)' "$SOURCE"/{libnicam,tools,mpi,fabric}
		grep -rohP 'fi_param_define\([^"]*"\K\w+' "$SOURCE/fabric" | sed 's/.*/FI_NICAM_\U&/'
	} | sort -u >variables
	section "$MAN/nicam.7" ENVIRONMENT | grep -oP '\w*NICAM_\w+' | sort -u | diff variables -
}

test_references_to_pages_resolve() {
	names "$MAN"/* >pages
	{
		sed 's/\\f[BIR]//g; s/^\.BR \([^ ]*\) /\1/' "$MAN"/*
		find "$SOURCE/README.md" "$SOURCE/docs" -name '*.md' -exec cat {} +
	} | grep -oP '\b(nicam|NICAM)\w*\([137]\)' | sort -u >references
	[[ -s references ]]
	comm -23 references pages | diff /dev/null -
}

test_overview_leads_to_every_page() {
	text "$MAN/nicam.7" >overview
	for page in "$MAN"/*.[13]; do
		grep -F "$(basename "${page%.*}")(${page##*.})" overview
	done
}

tap_main "$@"
