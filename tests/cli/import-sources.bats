#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Where `import` gets tables, and where it puts them. Every repository here is on the local disk.

# shellcheck disable=SC2016,SC2034,SC2154 # The helpers read AS, and `run` sets stderr.
load helpers
load import

TOY=GenuineIntel-6-F0-1

# repository NAME PLACE DIRECTORY: a repository of two commits, with DIRECTORY's files under PLACE.
repository() {
	local git=(git -C "$1" -c user.name=test -c user.email=test@example.org)

	mkdir -p "$1/$2" tmp
	cp -r "$3"/* "$1/$2"
	"${git[@]}" init -q
	"${git[@]}" config uploadpack.allowFilter true
	"${git[@]}" commit -q --allow-empty -m first
	"${git[@]}" add .
	"${git[@]}" commit -q -m second
	export TMPDIR=$PWD/tmp
}

# stand_in_git SCRIPT: a git that runs SCRIPT, and opens no connection.
stand_in_git() {
	mkdir -p bin tmp
	printf '#!/bin/sh\n%s\n' "$1" >bin/git
	chmod +x bin/git
	export TMPDIR=$PWD/tmp PATH=$PWD/bin:$PATH
}

@test "--fetch gets one CPU's tables, whichever layout the repository has" {
	repository perfmon . intel
	repository kernel tools/perf/pmu-events/arch linux
	repository telemetry data/pmu/cpu/toys arm

	imported --fetch --from perfmon --cpuid $TOY
	assert_equal "$(tables)" "TOY/events/core.json:7:0 TOY/events/uncore.json:5:0 \
TOY/metrics/perf:0:1 TOY/metrics/toy_metrics.json:0:4 TOY/metrics/toy_retire_latency.json:0:0"
	assert_encodes $TOY TOY.FAULTS 'cpu 0x2 0x0'
	imported --replace --fetch --from "file://$PWD/kernel" --cpuid AuthenticAMD-99-11-0
	assert_equal "$(tables) $stderr" "wide:2:0 "
	imported --replace --fetch --from kernel --cpuid 0x991f0012
	assert_match "$(tables)" '^acme/[a-z]+:[12]:0 acme/mesh/sys:2:0$'
	assert_encodes 0x991f0012 CPU_CYCLES 'cpu 0x11 0x0'
	imported --replace --fetch --from telemetry --cpuid 0x410ffff0
	assert_equal "$(tables)" toy.json:2:3
	assert_equal "$(ls -A tmp)" ""
}

@test "the clone is shallow, and lacks the files of other CPUs" {
	repository kernel tools/perf/pmu-events/arch linux
	stand_in_git "$(command -v git) \"\$@\" || exit; [ \$1 = clone ] || cp -rT \$2 $PWD/clone"
	imported --fetch --from kernel --cpuid AuthenticAMD-99-11-0
	PATH=${PATH#*:}
	assert_equal "$(cd clone && find tools -name '*.json')" tools/perf/pmu-events/arch/x86/wide/cache.json
	assert_equal "$(git -C clone rev-list --count HEAD)" 1
	assert_match "$(git -C clone rev-list --objects --missing=print HEAD)" '\?[0-9a-f]{40}'
}

@test "fetches for two CPUs add up, and a second one for a CPU replaces the first" {
	repository kernel tools/perf/pmu-events/arch linux
	for cpu in $TOY AuthenticAMD-99-11-0 $TOY; do
		GIT_DIR=$PWD/kernel/.git imported --fetch --from kernel --cpuid "$cpu"
	done
	assert_equal "$(tables)" "toy:3:0 wide:2:0"
	assert_equal "$(git -C kernel config core.sparseCheckout)" ""
}

@test "without --from, the vendor's repository is asked and then Linux's; never without --fetch" {
	stand_in_git 'for word; do case $word in *://*) echo "${word#*//*/}" >>asked ;; esac; done; exit 1'
	for cpu in $TOY AuthenticAMD-25-11 0x410fd840 0xc00fac30; do
		import --fetch --cpuid "$cpu"
		assert_status 2
	done
	imported intel
	assert_refused $TOY NO.SUCH "run 'hwtally import --fetch --cpuid $TOY'"
	assert_equal "$(xargs <asked)" "intel/perfmon torvalds/linux torvalds/linux \
telemetry-solution/telemetry-solution.git torvalds/linux torvalds/linux"
}

@test "a fetch that fails says why, and leaves the index whole" {
	repository kernel tools/perf/pmu-events/arch linux
	echo '[{' >linux/x86/wide/cache.json
	repository damaged . linux/x86
	imported intel
	cp "$INDEX" before
	import --replace --fetch --from nowhere --cpuid $TOY
	assert_error 2 'cannot fetch from nowhere: git says' --from
	import --replace --fetch --from kernel --cpuid GenuineIntel-6-1
	assert_error 2 'kernel has no table for the CPU GenuineIntel-6-1'
	import --replace --fetch --from damaged --cpuid AuthenticAMD-99-11-0
	assert_error 2 'wide/cache.json:1: not valid JSON'
	AS=(env PATH=/nonexistent)
	import --fetch --from kernel --cpuid $TOY
	assert_error 2 'git is not installed'
	AS=()
	stand_in_git 'exit 1'
	import --fetch --from x://me:secret@mirror/linux --cpuid $TOY
	assert_error 2 'from x://mirror/linux: git ended with status 1'
	import --from kernel
	assert_error 2 'add --fetch'
	import --fetch kernel
	assert_error 2 "--from 'kernel'"
	cmp before "$INDEX"
	assert_equal "$(ls -A tmp)" ""
}

@test "a signal ends git, removes the clone, and leaves the index whole" {
	imported intel
	cp "$INDEX" before
	stand_in_git 'echo $$ >git.pid; kill -TERM $PPID; exec sleep 600'
	import --replace --fetch --from kernel --cpuid $TOY
	assert_status 143
	[[ ! -e /proc/$(<git.pid) ]]
	cmp before "$INDEX"
	assert_equal "$(find tmp data/hwtally -mindepth 1)" data/hwtally/tables.index
}

@test "an archive of Linux's source imports as its directory does" {
	mkdir -p linux-9.9/tools/perf/pmu-events tmp
	mv linux linux-9.9/tools/perf/pmu-events/arch
	export TMPDIR=$PWD/tmp
	tar -czf linux:9.9.tar.gz --force-local linux-9.9
	tar -cf bare.tar -C linux-9.9 tools
	for archive in linux:9.9.tar.gz bare.tar; do
		imported --replace $archive
		imported $archive
		assert_equal "$(tables)" "acme/big:2:0 acme/little:1:0 acme/mesh/sys:2:0 toy:3:0 wide:2:0"
	done
	cp "$INDEX" before
	truncate -s 500 linux:9.9.tar.gz
	tar -cf other.tar sys
	for file in linux:9.9.tar.gz other.tar intel/mapfile.csv; do
		import --replace $file
		assert_error 2 "cannot unpack tables from '$file'"
	done
	cmp before "$INDEX"
	assert_equal "$(ls -A tmp)" ""
}

@test "the system's indexes serve every user, after the user's own" {
	imported --system linux
	XDG_DATA_DIRS=$PWD/more imported --system intel
	export XDG_DATA_DIRS=relative::$PWD/absent:$PWD/share/:$PWD/more
	[[ ! -e $INDEX ]]
	assert_encodes $TOY TOY.FAULTS 'cpu 0x6 0x0'
	assert_encodes $TOY TOY.LATENCY 'cpu 0x1cd 0x80'
	drop_privileges
	HOME='' XDG_DATA_HOME='' assert_encodes $TOY TOY.FAULTS 'cpu 0x6 0x0'
	imported intel
	assert_encodes $TOY TOY.FAULTS 'cpu 0x2 0x0'
	assert_match "$(tables)" 'core.json.* wide:2:0 .*core.json'
	truncate -s -8 share/hwtally/tables.index
	assert_refused $TOY TOY.FAULTS 'share/hwtally/tables.index. is damaged.*install it again'
}

@test "hwtally-tables holds the index of a linux-source package, and its licence" {
	command -v dpkg-deb >/dev/null || skip "dpkg-deb is absent"
	mkdir -p source/{DEBIAN,usr/src} top/tools/perf/pmu-events
	chmod 755 source/DEBIAN
	mv linux top/tools/perf/pmu-events/arch
	tar -czf source/usr/src/linux-source-9.9.tar.gz top
	printf '%s\n' 'Package: linux-source-9.9' 'Source: linux' 'Version: 9.9.1-1' \
		'Architecture: all' 'Maintainer: test <test@example.org>' 'Description: test' >source/DEBIAN/control
	dpkg-deb --build source source.deb
	DEBEMAIL=test@example.org "$BATS_TEST_DIRNAME/../../scripts/package-tables" "$HWTALLY" out source.deb
	dpkg-deb --extract out/hwtally-tables_9.9.1-1_all.deb root
	grep -q 'linux=9.9.1-1' root/usr/share/doc/hwtally-tables/copyright
	XDG_DATA_DIRS=$PWD/root/usr/share assert_encodes $TOY TOY.FAULTS 'cpu 0x6 0x0'
}
