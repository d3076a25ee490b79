#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The last commit as a part of another project, fetched by CMake from a git URL.

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	git clone --quiet --no-hardlinks "$BATS_TEST_DIRNAME/../.." origin
	mkdir user
	cp origin/examples/regions.c user
	cat >user/CMakeLists.txt <<-END
		cmake_minimum_required(VERSION 3.18)
		project(user C)
		include(FetchContent)
		FetchContent_Declare(hwtally GIT_REPOSITORY "file://$PWD/origin"
		  GIT_TAG $(git -C origin rev-parse HEAD))
		FetchContent_MakeAvailable(hwtally)
		add_executable(user regions.c)
		target_link_libraries(user PRIVATE hwtally::static)
		install(TARGETS user)
	END
}

# Installs in ./prefix, and removes all the sources. ./built lists what the build made.
build_and_leave() {
	cmake -S user -B build -G Ninja -DCMAKE_INSTALL_PREFIX="$PWD/prefix" -DHWTALLY_WERROR=ON "$@"
	cmake --build build --target install
	find build/_deps/hwtally-build -type f >built
	cp build/CMakeCache.txt .
	rm -rf origin user build

	HWTALLY_OUTPUT=out prefix/bin/user
	jq -es 'any(.region == "pass" and .name == "calls" and .tid and .value == 10)' out
}

@test "by default only the linked library is built, without json-c, ncurses or tests" {
	CC=gcc build_and_leave
	[ "$(find prefix -type f)" = prefix/bin/user ]
	[ "$(grep -oE '[^/]*\.(a|so[.0-9]*)$' built)" = libhwtally.a ]
	run grep -E '^(JSON_C|NCURSES|SCDOC|BUILD_TESTING)' CMakeCache.txt
	[ "$status" -eq 1 ]
}

@test "the command can be asked for, and builds with clang and without scdoc" {
	CC=clang build_and_leave -DCMAKE_BUILD_TYPE=Release -DHWTALLY_COMMAND=ON -DHWTALLY_INSTALL=ON \
		-DSCDOC_PROGRAM=
	prefix/bin/hwtally stat -e duration_time -- true
	[ ! -e prefix/share/man ]
}
