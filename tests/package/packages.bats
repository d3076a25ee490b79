#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What `make package` made, unpacked in a folder. Nothing is installed on this machine.

setup_file() {
	local package

	export DIST=$BATS_TEST_DIRNAME/../../build-package/dist
	export ROOT=$BATS_FILE_TMPDIR/root
	for package in "$DIST"/*.deb; do
		dpkg-deb --extract "$package" "$ROOT"
	done
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# field PACKAGE NAME
field() {
	dpkg-deb --field "$DIST/$1"_*.deb "$2"
}

assert_counts() {
	"$1" stat -e duration_time --format jsonl -o out -- sleep 0.01
	jq -es 'any(.record == "reading" and .value >= 10000000)' out
}

@test "lintian finds no error" {
	lintian --allow-root --fail-on error "$DIST"/*.deb
}

@test "the packages name what they need" {
	[[ $(field hwtally Depends) == *libc6*libjson-c*libncursesw* ]]
	[[ $(field hwtally Recommends) == "libpfm4, binutils" ]]
	[[ $(field libhwtally1 Depends) =~ ^libc6\ [^,]*$ ]]
	[[ $(field libhwtally-dev Depends) == *"libhwtally1 (= $(field libhwtally1 Version))"* ]]
}

@test "the command counts, and comes with its pages, docs and completions" {
	assert_counts "$ROOT/usr/bin/hwtally"
	[[ $(MANPATH=$ROOT/usr/share/man man hwtally-stat) == */usr/share/doc/hwtally/docs* ]]
	[[ $(MANPATH=$ROOT/usr/share/man man hwt_region_begin) == *"Regions nest"* ]]
	ls "$ROOT"/usr/share/{doc/hwtally/docs/guides/stat.md,bash-completion/completions/hwtally}
	grep -q '^ExecStart=/usr/bin/hwtally ' "$ROOT/usr/lib/systemd/system/hwtally-textfile.service"
	ls "$ROOT"/usr/share/zsh/vendor-completions/_hwtally
}

@test "python3-hwtally needs only Python and libc, counts, and brings its plugin for pytest" {
	[[ $(field python3-hwtally Depends) =~ ^python3\ [^,]*,\ libc6\ [^,]*$ ]]
	cat >test_it.py <<-END
		import pytest

		@pytest.mark.hwtally(events="duration_time", runs=3)
		def test(hwtally_benchmark):
		    assert hwtally_benchmark(sum, [1, 2]) == 3
	END
	PYTHONPATH=$ROOT/usr/lib/python3/dist-packages /usr/bin/python3 -B -m pytest test_it.py
}

@test "the simulator is a package of its own, under the GPL, where the command finds it" {
	[[ $(dpkg-deb --contents "$DIST"/hwtally_*.deb) != *hwtally-simulator* ]]
	grep -q 'General Public License' "$ROOT/usr/share/doc/hwtally-simulator/copyright"
	"$ROOT/usr/bin/hwtally" stat --simulate true
}

@test "no file names the checkout" {
	run grep -rlF "$(realpath "$BATS_TEST_DIRNAME/../..")/" "$ROOT"
	[ "$status" -eq 1 ]
}

@test "the packaged examples build against the packaged library, and run" {
	cmake -S "$ROOT/usr/share/doc/hwtally/examples" -B . -DCMAKE_PREFIX_PATH="$ROOT/usr"
	cmake --build . --target regions
	[[ $(ldd regions) == *"$ROOT"/usr/lib/*libhwtally.so.1* ]]
	HWTALLY_OUTPUT=out ./regions
	jq -es 'any(.region == "pass" and .name == "calls" and .tid and .value == 10)' out
}

@test "the DKMS package's sources build the module by themselves" {
	[ "$(field hwtally-dkms Depends)" = dkms ]
	cp -r "$ROOT/usr/src/hwtally-$(field hwtally-dkms Version)"/* .
	headers=$("$BATS_TEST_DIRNAME/../../scripts/fetch-debian" amd64 headers linux-headers-amd64)
	make -C "$headers/build" M="$PWD" modules
	ls "$(sed -n 's/^BUILT_MODULE_NAME.*=//p' dkms.conf).ko"
}

@test "the tarball's command needs no library, and comes with the licences of all that it holds" {
	tar --extract --strip-components=1 --file "$DIST"/*-linux-*.tar.gz
	[[ $(objdump -p bin/hwtally) != *@(NEEDED|INTERP)* ]]
	assert_counts bin/hwtally
	ls share/man/man1/hwtally-stat.1
	ls share/doc/hwtally/licences/{hwtally,glibc,LGPL-2.1,libgcc,json-c,ncurses}.txt
	grep -q '^  glibc=[0-9]' share/doc/hwtally/licences/NOTICE
}
