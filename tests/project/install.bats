#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What `cmake --install` gives, used as another project would use it.

STRICT=(-Wall -Wextra -Wconversion -Wshadow -Wundef -pedantic-errors -Werror)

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
	"$CC" -E -P -I"$PREFIX/include" "$PREFIX/include/hwtally/hwtally.h" |
		grep -o 'hwt_[a-z0-9_]*(' | tr -d '(' | sort -u
}

# dynamic_entries TAG FILE
dynamic_entries() {
	objdump -p "$2" | awk -v tag="$1" '$1 == tag { print $2 }'
}

needs_counting() {
	"$BUILD/benchmarks/floor_stat" -e page-faults true ||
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

@test "the installed command finds the simulator" {
	[ -e "$BUILD/hwtally-simulator" ] || skip "the simulator was not built"
	"$PREFIX/bin/hwtally" stat --simulate true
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
	[ "$(dynamic_entries SONAME "$LIB/libhwtally.so")" = libhwtally.so.1 ]
	[ -e "$LIB/libhwtally.so.1" ]
	# A function that is missing here needs a line in lib/libhwtally.map.
	diff <(declared_functions) <(nm -D --defined-only "$LIB/libhwtally.so" |
		awk '$2 != "A" { print sub(/@@HWTALLY_.*/, "") ? $3 : "unversioned " $3 }' | sort)
}

@test "the static library exposes the header's functions and nothing else" {
	diff <(declared_functions) \
		<(nm -g --defined-only "$LIB/libhwtally.a" | awk 'NF == 3 { print $3 }' | sort)
}

# assert_clean_headers C_COMPILER C++_COMPILER
assert_clean_headers() {
	local header disable

	command -v "$2" || skip "$2 is not installed"
	for header in "$PREFIX"/include/hwtally/*; do
		printf '#include <hwtally/%s>\n' "${header##*/}"{,} >"${header##*/}.cpp"
		[[ $header == *.hpp ]] || cp "${header##*/}".{cpp,c}
	done
	for disable in -UHWTALLY_DISABLE -DHWTALLY_DISABLE; do
		"$1" -std=c99 "${STRICT[@]}" -Wstrict-prototypes $disable -I"$PREFIX/include" -fsyntax-only ./*.c
		"$2" -std=c++11 "${STRICT[@]}" -Wold-style-cast -Wzero-as-null-pointer-constant $disable \
			-I"$PREFIX/include" -fsyntax-only ./*.cpp
	done
}

@test "each header is clean on its own as C99 and C++11, under gcc" {
	assert_clean_headers gcc g++
}

@test "each header is clean on its own as C99 and C++11, under clang" {
	assert_clean_headers clang clang++
}

@test "every function links from C++" {
	command -v c++ || skip "there is no C++ compiler"
	{
		echo '#include <hwtally/hwtally.h>'
		declared_functions | sed 's/.*/auto use_& = \&&;/'
		echo 'int main() {}'
	} >all.cpp
	read -ra flags <<<"$CFLAGS $(pkg-config --cflags --libs hwtally)"
	c++ -std=c++11 all.cpp "${flags[@]}" -o all
}

write_guarded_program() {
	command -v c++ || skip "there is no C++ compiler"
	cat >guarded.cpp <<-'END'
		#include <hwtally/hwtally.hpp>

		static void leave(int way)
		{
			HWT_SCOPED_REGION("outer");
			HWT_SCOPED_REGION(std::string(40, 'x') + std::to_string(way % 2));
			if (way == 1)
				throw way;
		}

		int main()
		{
			hwt::scoped_region all("all");
			for (int way = 0; way < 3; way++)
				try { leave(way); } catch (int) {}
		}
	END
}

@test "a scope guard ends its region at a return or an exception" {
	write_guarded_program
	read -ra flags <<<"$CFLAGS $(pkg-config --cflags --libs hwtally)"
	c++ -std=c++11 "${STRICT[@]}" guarded.cpp "${flags[@]}" -o guarded
	LD_LIBRARY_PATH=$LIB HWTALLY_OUTPUT=out ./guarded
	run jq -r 'select(.name == "calls" and .tid) | "\(.region[-5:]) \(.value) \(.status)"' out
	[ "${lines[*]}" = "all 1 ok outer 3 ok xxxx0 2 ok xxxx1 1 ok" ]
}

@test "HWTALLY_DISABLE leaves no call, no warning and nothing to link" {
	local disabled=("${STRICT[@]}" -DHWTALLY_DISABLE -I"$PREFIX/include")

	cat >off.c <<-'END'
		#include <hwtally/hwtally.h>

		int main(int argc, char **argv)
		{
			const struct hwt_frame *frame;
			const char *name = argv[0];
			int steps = 0;

			hwt_region_begin(name);
			hwt_trace_value("steps", argc + steps++);
			return hwt_regions_enable("cycles", NULL) || hwt_region_end(name) ||
			       hwt_regions_read(&frame) != -ENODATA || hwt_regions_finish() || steps != 1;
		}
	END
	for level in -O0 -O2; do
		"$CC" -std=c99 $level "${disabled[@]}" off.c -o off
		[[ $(nm off) != *hwt_* ]]
		HWTALLY_OUTPUT=out HWTALLY_TRACE=out ./off
		[ ! -e out ]
	done

	write_guarded_program
	c++ -std=c++11 "${disabled[@]}" guarded.cpp -o guarded
	./guarded
}

# The example follows 27 on its way to 1, which takes 111 steps and reaches 9232.
assert_traces() {
	rm -rf trace
	HWTALLY_TRACE=trace "$@"
	"$PREFIX/bin/hwtally" trace merge --format jsonl -o points trace
	[ "$(jq -sc 'map(select(.record == "point").value) | [length, max]' points)" = "[111,9232]" ]
}

@test "a program links with no shared library at all, by pkg-config" {
	[ -z "$SANITIZE" ] || skip "a sanitizer needs shared libraries"
	read -ra flags <<<"$(pkg-config --static --cflags --libs hwtally)"
	"$CC" -static "$SOURCE/examples/trace_points.c" "${flags[@]}" -o alone
	assert_traces ./alone
}

@test "find_package checks the version, and offers the static library" {
	cat >CMakeLists.txt <<-END
		cmake_minimum_required(VERSION 3.18)
		project(user C)
		find_package(hwtally 99 QUIET)
		if(hwtally_FOUND)
		  message(FATAL_ERROR "version 99 was found")
		endif()
		find_package(hwtally $(pkg-config --modversion hwtally) REQUIRED)
		add_executable(user "$SOURCE/examples/trace_points.c")
		target_link_libraries(user PRIVATE hwtally::static)
	END
	cmake -S . -B build -DCMAKE_PREFIX_PATH="$PREFIX"
	cmake --build build
	[[ $(dynamic_entries NEEDED build/user) != *hwtally* ]]
	assert_traces build/user
}

@test "the shared library may be unloaded while a thread that has traced lives on" {
	cat >unload.c <<-'END'
		#include <dlfcn.h>
		#include <pthread.h>
		#include <stdint.h>

		static void *run(void *path)
		{
			void *library = dlopen(path, RTLD_NOW);
			void (*trace)(const char *, int64_t) = dlsym(library, "hwt_trace_value");

			trace("plugin", 7);
			dlclose(library);
			return 0;
		}

		int main(int argc, char **argv)
		{
			pthread_t thread;

			return pthread_create(&thread, 0, run, argv[argc - 1]) || pthread_join(thread, 0);
		}
	END
	"$CC" ${CFLAGS:+"$CFLAGS"} unload.c -pthread -ldl -o unload
	HWTALLY_TRACE=trace ./unload "$LIB/libhwtally.so"
	[[ $("$PREFIX/bin/hwtally" trace merge --format csv trace) == *,plugin,7* ]]
}

@test "an example links statically by pkg-config, beside a function with one of our inner names" {
	echo 'int text_add(void) { return 0; }' >clash.c
	read -ra flags <<<"$CFLAGS $(pkg-config --static --cflags --libs hwtally)"
	"$CC" "$SOURCE/examples/count_thread.c" clash.c "${flags[@]/#-lhwtally/-l:libhwtally.a}" -o count
	[[ $(dynamic_entries NEEDED count) != *hwtally* ]]

	needs_counting
	assert_1000_faults ./count
}

@test "every example builds by find_package, and runs" {
	cmake -S "$SOURCE/examples" -B . -Dhwtally_DIR="$LIB/cmake/hwtally"
	cmake --build .
	[[ $(dynamic_entries NEEDED count_thread) == *libhwtally.so.1* ]]
	# A new example needs lines below.
	for example in "$SOURCE"/examples/*.c; do
		grep -q "\./$(basename "$example" .c)\b" "$BATS_TEST_FILENAME"
	done

	assert_traces ./trace_points
	[ "$(./merge_traces trace | grep -c height)" -eq 111 ]
	[[ $(./list_names) == *counters* ]]
	[[ $(./compare_sorts) == *qsort* ]]
	[[ $(./watch_frequency) == *[0-9]* ]]
	[[ $(./bench_snippet nop) == *"cycles ("*"): nop" ]]
	HWTALLY_OUTPUT=out ./regions
	[ "$(jq 'select(.region == "pass" and .name == "calls" and .tid).value' out)" -eq 10 ]
	[[ $(./sum_results out out) == *" 20 "* ]]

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

	[[ $(./meter) =~ page-faults:\ [1-9] ]]
	[[ $(./query_program task-clock user </dev/null) == ready ]]
	./record_command run.hwt sleep 0.01
	[[ $(./merge_traces run.hwt) == *switch-out* ]]
}
