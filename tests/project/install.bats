#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What `cmake --install` gives, used as another project would use it.

setup_file() {
	export PREFIX=$BATS_FILE_TMPDIR/prefix
	export LIB=$PREFIX/$LIBDIR
	export PKG_CONFIG_PATH=$LIB/pkgconfig
	export CFLAGS=${SANITIZE:+-fsanitize=$SANITIZE}

	# Moved after the install, so that a path fixed in any file would show.
	DESTDIR=$BATS_FILE_TMPDIR cmake --install "$BUILD" --prefix /first
	mv "$BATS_FILE_TMPDIR/first" "$PREFIX"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

declared_functions() {
	"$CC" -E -P "$PREFIX/include/hwtally/hwtally.h" | grep -o 'hwt_[a-z0-9_]*(' | tr -d '(' |
		sort -u
}

# dynamic_entries TAG FILE
dynamic_entries() {
	objdump -p "$2" | awk -v tag="$1" '$1 == tag { print $2 }'
}

needs_counting() {
	"$BUILD/benchmarks/floor_stat" page-faults true ||
		skip "this user may not open perf events here"
}

# The page faults of count_thread, plus the few of its own code and stack.
assert_1000_faults() {
	local most=1020

	# A sanitizer touches a page of shadow memory for every few of the program's.
	[ -z "$SANITIZE" ] || most=6000
	run "$@"
	[ "$status" -eq 0 ]
	[[ $output =~ ^([0-9]+)\ page\ faults$ ]]
	((BASH_REMATCH[1] >= 1000 && BASH_REMATCH[1] <= most))
}

@test "the installed command runs, and has the version of the pkg-config file" {
	run "$PREFIX/bin/hwtally" --version
	[ "$status" -eq 0 ]
	[ "$output" = "hwtally $(pkg-config --modversion hwtally)" ]
}

@test "the command and the shared library load nothing but libc" {
	[ -z "$SANITIZE" ] || skip "a sanitizer brings its own libraries"
	[ "$BUILD_TYPE" != Debug ] || skip "unoptimised code calls libm"
	for file in "$PREFIX/bin/hwtally" "$LIB/libhwtally.so"; do
		run dynamic_entries NEEDED "$file"
		[ "$(grep -v '^ld-linux' <<<"$output")" = libc.so.6 ]
	done
}

@test "the shared library has a soname, and exports the header's functions with versions" {
	[ "$(dynamic_entries SONAME "$LIB/libhwtally.so")" = libhwtally.so.0 ]
	[ -e "$LIB/libhwtally.so.0" ]
	# A function that is missing here needs a line in lib/libhwtally.map.
	diff <(declared_functions) <(nm -D --defined-only "$LIB/libhwtally.so" |
		awk '$2 != "A" { print sub(/@@HWTALLY_.*/, "") ? $3 : "unversioned " $3 }' | sort)
}

@test "the static library exposes the header's functions and nothing else" {
	diff <(declared_functions) \
		<(nm -g --defined-only "$LIB/libhwtally.a" | awk 'NF == 3 { print $3 }' | sort)
}

@test "the header is clean as C99, and links from C++11" {
	local strict=(-Wall -Wextra -Wconversion -Wshadow -Wundef -pedantic-errors -Werror)

	printf '#include <hwtally/hwtally.h>\nint main(void) { return !*hwt_version(); }\n' >use.c
	read -ra flags <<<"$CFLAGS $(pkg-config --cflags --libs hwtally)"
	"$CC" -std=c99 "${strict[@]}" -Wstrict-prototypes use.c "${flags[@]}" -o as-c
	LD_LIBRARY_PATH=$LIB ./as-c

	command -v c++ || skip "there is no C++ compiler"
	c++ -std=c++11 "${strict[@]}" -Wold-style-cast -x c++ use.c "${flags[@]}" -o as-c++
}

@test "an example links statically by pkg-config, beside a function with one of our inner names" {
	echo 'int text_add(void) { return 0; }' >clash.c
	read -ra flags <<<"$CFLAGS $(pkg-config --static --cflags --libs hwtally)"
	"$CC" "$SOURCE/examples/count_thread.c" clash.c "${flags[@]/#-lhwtally/-l:libhwtally.a}" -o count
	[[ $(dynamic_entries NEEDED count) != *hwtally* ]]

	needs_counting
	assert_1000_faults ./count
}

@test "the examples build by find_package, and count" {
	cmake -S "$SOURCE/examples" -B . -Dhwtally_DIR="$LIB/cmake/hwtally"
	cmake --build .
	[[ $(dynamic_entries NEEDED count_thread) == *libhwtally.so.0* ]]

	run ./count_command page-fualts true
	[ "$status" -eq 125 ]
	[[ $output == *"did you mean page-faults"* ]]

	needs_counting
	assert_1000_faults ./count_thread

	run ./count_command page-faults,task-clock sh -c './count_thread >/dev/null; exit 7'
	[ "$status" -eq 7 ]
	[[ ${lines[0]} =~ ^page-faults:\ ok\ ([0-9]+) ]]
	((BASH_REMATCH[1] > 1000))
	[[ ${lines[1]} =~ ^task-clock:\ ok\ [1-9][0-9]*ns ]]
}
