#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# docs/promises.md names only tests that exist.
# shellcheck disable=SC2317 # tests are called by name

SELFTESTS=$(realpath "$(dirname "$0")/..")
# shellcheck source=/dev/null
. "$SELFTESTS/lib/tap.sh"

# Prints the last cell of each promise.
print_tests() {
	awk -F '|' '/^## / { inside = /Promises/ } inside && /^\| / && $2 != " Situation " { print $(NF - 1) }' \
		"$SELFTESTS/../docs/promises.md"
}

# A shell function, or a case of one of the C harnesses.
is_defined() {
	grep -rqE "^(test_)?$1\(\) |^(CASE|TEST)[A-Z_]*\(([a-z_]+, )?$1[,)]" "$SELFTESTS"
}

test_every_promise_names_tests_that_exist() {
	local cell name names missing=0

	print_tests >cells
	[[ -s cells ]]
	while read -r cell; do
		read -ra names <<<"${cell//[\`,]/}"
		((${#names[@]}))
		for name in "${names[@]}"; do
			is_defined "$name" || { echo "there is no test $name" && missing=1; }
		done
	done <cells
	((!missing))
}

tap_main "$@"
