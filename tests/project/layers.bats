#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The #include lines obey layers.txt.

check_tree() {
	cd "$1" || return
	find lib cli examples python -name '*.[ch]' -print0 | LC_ALL=C sort -z |
		xargs -0 awk -f "$BATS_TEST_DIRNAME/layers.awk" "$BATS_TEST_DIRNAME/layers.txt"
}

# plant FILE LINE
plant() {
	mkdir -p "$BATS_TEST_TMPDIR"/{lib,cli,examples,python,"$(dirname "$1")"}
	echo "$2" >"$BATS_TEST_TMPDIR/$1"
}

@test "every include obeys the layer table" {
	check_tree "$SOURCE"
}

@test "each kind of breach is found, and nothing else" {
	plant lib/base/a.h '#include <stdio.h>'
	plant lib/base/up.c '#include "count/a.h"'
	plant lib/count/a.h '#include "base/a.h"'
	plant lib/freq/a.h '#include "count/a.h"'
	plant lib/bench/wing.c '# include <freq/a.h>'
	plant lib/frame/around.c '#include "../count/a.h"'
	plant lib/frame/json.c '#include <json-c/json.h>'
	plant lib/new/a.c ''
	plant cli/commands/list.c '#include "count/a.h"'
	plant cli/commands/listen.c '#include "count/a.h"'
	plant cli/commands/stat/run.c '#include "count/a.h"'
	plant cli/screen/terminal.c '#include <ncursesw/curses.h>'
	plant cli/draw/screen.c '#include <curses.h>'
	plant examples/inner.c '#include "base/a.h"'

	run check_tree "$BATS_TEST_TMPDIR"
	[ "$status" -ne 0 ]
	diff - <(echo "$output") <<-END
		cli/commands/listen.c:1: cli/commands may not include lib/count
		cli/commands/stat/run.c:1: cli/commands may not include lib/count
		cli/draw/screen.c:1: cli/draw may not include <curses>
		examples/inner.c:1: examples may not include lib/base
		lib/base/up.c:1: lib/base may not include lib/count
		lib/bench/wing.c:1: lib/bench may not include lib/freq
		lib/frame/around.c:1: name ../count/a.h from the top of lib/ or cli/
		lib/frame/json.c:1: lib/frame may not include <json-c>
		lib/new/a.c:1: this file is in no layer
	END
}

# The table checks each #include by itself. This also follows the headers that they include.
@test "a command that measures sees nothing of the library but its public API and lib/base" {
	cd "$SOURCE"
	mapfile -t clients < <(find cli/commands -name '*.c' |
		grep -vE '^cli/commands/(list|complete|doctor|import)\b')
	((${#clients[@]} >= 7))
	"$CC" -MM -D_GNU_SOURCE -Icli -Ilib -Iinclude "${clients[@]}" >"$BATS_TEST_TMPDIR/headers"
	grep -q 'include/hwtally/hwtally.h' "$BATS_TEST_TMPDIR/headers"
	run grep -P '\blib/(?!base/)' "$BATS_TEST_TMPDIR/headers"
	[ "$status" -eq 1 ]
}

@test "no two files of a folder need each other" {
	mapfile -t objects < <(cd "$SOURCE" && find lib cli -name '*.c' | sed 's/^[a-z]*//' |
		grep -Ff - <(find "$BUILD"/{lib,cli} -name '*.c.o'))
	((${#objects[@]} > 100))
	"$BATS_TEST_DIRNAME/cycles" "${objects[@]}"
}

@test "a cycle between files is found" {
	cd "$BATS_TEST_TMPDIR"
	echo 'int b(void); int a(void) { return b(); }' >a.c
	echo 'int a(void); int b(void) { return a(); }' >b.c
	"$CC" -c a.c b.c
	run "$BATS_TEST_DIRNAME/cycles" a.o b.o
	[[ $status -ne 0 && $output == *a.o* && $output == *b.o* ]]
}

@test "a type's name is defined once, so that it has one meaning" {
	cd "$SOURCE"
	twice=$(grep -rhoE --include='*.[ch]' '\b(struct|enum|union) \w+ \{' lib cli include |
		cut -d ' ' -f 2 | sort | uniq -d)
	echo "$twice"
	[ -z "$twice" ]
}
