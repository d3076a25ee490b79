#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The manual pages, as `man` finds them once they are installed.

setup_file() {
	export PREFIX=$BATS_FILE_TMPDIR/prefix
	export MANPATH=$PREFIX/share/man MANWIDTH=2000 LC_ALL=C

	DESTDIR=$BATS_FILE_TMPDIR cmake --install "$BUILD" --prefix /prefix
}

setup() {
	[[ -d $BUILD/man/man1 ]] || skip "scdoc was missing when the build was configured"
	[[ -e $MANPATH/man1/hwtally.1 ]]
	[[ $(man --version) == "man "[0-9]* ]] || skip "man-db is not installed"
}

squeeze() {
	tr -d '[:space:]'
}

@test "each command's page has a description, and every line of its --help" {
	local page name words text line

	for page in "$MANPATH"/man1/*; do
		name=$(basename "$page" .1)
		IFS=- read -ra words <<<"$name"
		text=$(man "$name" | squeeze)
		# A new command needs man/NAME.scd.
		[[ $text == *DESCRIPTION*SEEALSO* ]]
		while read -r line; do
			[[ $text == *"$line"* ]] || { echo "$name lacks: $line" && false; }
		done < <("$BUILD/hwtally" "${words[@]:1}" --help | grep '^ ' |
			sed -E 's/^  [a-z]+  +([A-Z])/\1/' | tr -d ' ')
	done
	man -w hwtally-stat hwtally-trace-merge
}

@test "man finds each public function, on a page that declares it" {
	local page function functions

	mapfile -t functions < <(grep -o 'hwt_[a-z0-9_]*' "$SOURCE/lib/libhwtally.map")
	((${#functions[@]} > 50))
	man -w "${functions[@]}" >/dev/null
	for page in "$MANPATH"/man3/libhwtally*; do
		man -l "$page" >"$BATS_TEST_TMPDIR/${page##*/}"
	done
	for function in "${functions[@]}"; do
		page=$(readlink "$MANPATH/man3/$function.3")
		grep -q "[ *]$function(.*);" "$BATS_TEST_TMPDIR/$page"
	done
	[[ $(man hwt_frame_reading) == *"The reading at position, or NULL past the end."* ]]
}

@test "the docs that the pages name are installed" {
	local doc

	while read -r doc; do
		ls "$PREFIX/share/doc/hwtally/docs/$doc" >/dev/null
	done < <(grep -oh '[a-z/-]*\.md' "$SOURCE"/man/*.scd | sort -u)
}
