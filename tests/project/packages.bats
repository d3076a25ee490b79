#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# scripts/install-packages, against a mock package manager.

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir bin packages
	cp "$SOURCE/scripts/install-packages" .
	printf '# why\nhave\nlack # why\n\nsecond have\nunknown\n' >packages/some.txt
	echo have >packages/present.txt
	for tool in cut dirname env paste sed sort; do
		ln -s "$(command -v "$tool")" bin/
	done
}

mock() {
	printf '#!/bin/sh\n%s\n' "$2" >"bin/$1"
	chmod +x "bin/$1"
}

# shellcheck disable=SC2016 # the mocks expand these
mock_debian() {
	mock dpkg-query 'case "$*" in *have*) echo "<installed>";; *) exit 1;; esac'
	mock apt-cache '[ "$2" = unknown ] || echo "  Candidate: 1.0"'
	mock apt-get 'echo "$*" >>calls'
	mock sudo '"$@"'
}

install_packages() {
	PATH=$PWD/bin ./install-packages "$@"
}

@test "only what is missing is named and installed" {
	mock_debian
	run install_packages some present
	[ "$status" -eq 0 ]
	[ "${lines[0]}" = "These packages are missing: lack unknown" ]
	[[ $output == *"no package unknown"* ]]
	[[ $(tail -n 1 calls) == "install "*" --no-remove lack" ]]
}

@test "with nothing missing, nothing is said or run" {
	mock_debian
	run install_packages present
	[ "$status" -eq 0 ]
	[ -z "$output" ]
	[ ! -e calls ]
}

@test "a failed install is a failure" {
	mock_debian
	mock apt-get 'exit 100'
	run install_packages some
	[ "$status" -eq 100 ]
}

@test "without apt, the list is printed" {
	run install_packages some present
	[ "$status" -eq 0 ]
	[ "${lines[1]}" = "  have lack second unknown" ]
}
