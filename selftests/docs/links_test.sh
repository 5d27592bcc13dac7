#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The links of README.md and docs/. Arguments pick tests.
# shellcheck disable=SC2016,SC2317 # backquotes are Markdown's; tests are called by name

# shellcheck source=/dev/null
. "$(dirname "$0")/../lib/tap.sh"
SOURCE=$(realpath "$(dirname "$0")/../..")
export LC_ALL=C

prose() {
	sed '/^ *```/,/^ *```/d' "$1"
}

# As GitHub makes them: a heading that comes again gets a number.
anchors() {
	prose "$1" | sed -n 's/^##* //p' | sed 's/](\([^)]*\))//g; s/[^[:alnum:] _-]//g; s/ /-/g; s/.*/\L&/' |
		awk '{ print seen[$0] ? $0 "-" seen[$0] : $0; seen[$0]++ }'
}

links() {
	prose "$1" | sed 's/`[^`]*`//g' | grep -oP '\]\(\K[^) ]+' | grep -v '^[a-z]*:' || true
}

# broken_links PAGE...
broken_links() {
	local page link path

	for page; do
		for link in $(links "$page"); do
			path=${page%/*}/${link%%#*}
			[[ $link != '#'* ]] || path=$page
			[[ -e $path ]] && { [[ $link != *'#'* ]] || anchors "$path" | grep -qxF -- "${link#*#}"; } ||
				echo "${page#"$SOURCE/"}: $link"
		done
	done
}

test_every_relative_link_and_anchor_resolves() {
	shopt -s globstar
	broken_links "$SOURCE/README.md" "$SOURCE"/docs/**/*.md | diff /dev/null -
}

test_broken_links_are_found() {
	printf '%s\n' '# A `b.h`, c' '```' '# code' '```' \
		'[1](#a-bh-c) [2](a.md#code) [`3`](gone.md) [4](a.md) [5](https://example.org)' >a.md
	broken_links ./a.md | diff - <(printf './a.md: %s\n' a.md#code gone.md)
}

test_readme_links_to_every_guide() {
	(cd "$SOURCE" && ls docs/guides/*.md) >guides
	links "$SOURCE/README.md" | grep -x 'docs/guides/.*\.md' | sort -u | diff guides -
}

tap_main "$@"
