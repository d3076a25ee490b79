#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# scripts/fetch-debian, against a mock apt whose one package is a tar file.

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir -p bin package/usr/lib
	touch package/usr/lib/libsome.{a,so}
	tar -cf some.deb -C package .
	mock apt-get "echo \"\$*\" >>'$PWD/calls'
		case \$* in *download*) cp '$PWD/some.deb' .;; esac"
	# shellcheck disable=SC2016 # the mock expands it
	mock dpkg-deb 'cat "$2"'
}

mock() {
	printf '#!/bin/sh\n%s\n' "$2" >"bin/$1"
	chmod +x "bin/$1"
}

fetch() {
	PATH=$PWD/bin:$PATH XDG_CACHE_HOME=$PWD/cache "$SOURCE/scripts/fetch-debian" arm64 "$@" 2>>errors
}

@test "a sysroot has the static libraries, and apt never sees the host's state" {
	sysroot=$(fetch libraries some)
	[ "$(ls "$sysroot/usr/lib")" = libsome.a ]
	[ "$(grep -c "Dir::State::status=$PWD/cache/" calls)" -eq "$(wc -l <calls)" ]
}

@test "callers at the same time share one download" {
	callers=()
	for caller in 1 2 3 4; do
		fetch libraries some >"folder.$caller" 3>&- &
		callers+=($!)
	done
	wait "${callers[@]}"
	[ -e "$(sort -u folder.*)/usr/lib/libsome.a" ]
	[ "$(grep -c download calls)" -eq 1 ]
}

@test "another list of packages gets another folder" {
	[ "$(fetch libraries some)" != "$(fetch libraries some more)" ]
}

@test "a failure leaves nothing that a later call would take for whole" {
	mock dpkg-deb 'exit 2'
	run fetch libraries some
	[ "$status" -ne 0 ]
	[ "$(ls cache/hwtally/arm64)" = $'apt\nlock' ]
}

@test "apt's own complaint is passed on" {
	mock apt-get 'echo "E: no such package"; exit 100'
	run fetch libraries some
	[ "$status" -eq 1 ]
	grep -q 'no such package' errors
}
