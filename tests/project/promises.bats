#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The two promises of docs/reference/compatibility.md, against the files in tests/promises.

# Variables come from helpers.bash and `run`; single quotes are for jq.
# shellcheck disable=SC2016,SC2153,SC2154

load ../cli/helpers

PROMISES=$SOURCE/tests/promises
SAMPLES=$PROMISES/samples

need_abi() {
	need_program abidiff
	[[ -z $SANITIZE ]] || skip "a sanitized library has symbols of the sanitizer's"
	[[ $BUILD_TYPE == RelWithDebInfo || $BUILD_TYPE == Debug ]] || skip "there is no debug info"
	[[ $CC != *clang* ]] || skip "the baseline has gcc's names for the basic types"
	"$PROMISES/abi" "$BUILD/lib/libhwtally.so" >now.abi
}

compare_abi() {
	abidiff --no-added-syms --no-architecture "$1" now.abi
}

@test "the library's ABI has only grown" {
	need_abi
	compare_abi "$PROMISES/libhwtally.abi"
}

# abidiff passes an added function, which only the baseline then protects.
@test "each exported function is in the ABI's baseline" {
	assert_equal "to add to libhwtally.abi: $(LC_ALL=C comm -23 \
		<(nm -D --defined-only "$BUILD/lib/libhwtally.so" | grep -oP ' \Khwt_\w+' | LC_ALL=C sort -u) \
		<(grep -oP "<(function|var)-decl name='\K\w+" "$PROMISES/libhwtally.abi" | LC_ALL=C sort -u))" \
		'to add to libhwtally.abi: '
}

@test "a function that is gone, or a field that has moved, would be noticed" {
	need_abi
	sed 's/hwt_version/hwt_vanished/g' "$PROMISES/libhwtally.abi" >gone.abi
	run ! compare_abi gone.abi
	assert_match "$output" hwt_vanished
	sed "s/var-decl name='pid_count' type-id='[0-9a-f]*'/var-decl name='pid_count' type-id='95e97e5e'/" \
		"$PROMISES/libhwtally.abi" >moved.abi
	run ! compare_abi moved.abi
	assert_match "$output" pid_count
}

@test "each flag, format, record, column and constant is still there, and each new one is listed" {
	"$PROMISES/interface" "$HWTALLY" >now.txt
	grep -v '^#' "$PROMISES/interface.txt" | LC_ALL=C sort >promised.txt
	assert_equal "gone: $(LC_ALL=C comm -23 promised.txt now.txt)" 'gone: '
	assert_equal "to add to interface.txt: $(LC_ALL=C comm -13 promised.txt now.txt)" \
		'to add to interface.txt: '
}

# assert_holds EXPECTED ACTUAL: record by record, each field that was there has its value still.
# The number of a saved run is its place, which is checked anyway. A finding is worked out
# again, so it may be new or have other words, but keeps its name.
assert_holds() {
	jq -en --slurpfile old "$1" --slurpfile new "$2" '
		def kept: map(select(.record != "meta" and .record != "finding") | del(.run));
		def findings: map(select(.record == "finding").name);
		($old | findings) - ($new | findings) == [] and (
		($old | kept) as $old | ($new | kept) as $new |
		($old | length) > 0 and ($old | length) == ($new | length) and
		all(range($old | length); . as $i | $old[$i] | to_entries | all(.value == $new[$i][.key])))
	' >/dev/null || fail "$1 is not in: $(cat "$2")"
}

@test "saved results of version 1 are read whole" {
	for sample in "$SAMPLES"/*.jsonl; do
		hwtally report --format jsonl -o read.jsonl "$sample"
		assert_holds "$sample" read.jsonl
	done
	hwtally report --format jsonl -o read.jsonl "$SAMPLES/stat.csv"
	assert_holds "$SAMPLES/stat.csv.expected" read.jsonl
}

@test "a baseline of version 1 is compared with" {
	need_counting
	hwtally compare --baseline "$SAMPLES/baseline.jsonl" -e duration_time --runs 8 \
		--format jsonl -o verdict.jsonl true
	jq -se 'map(select(.record == "verdict")) | length == 1 and .[0].verdict == "lower"' verdict.jsonl
}

@test "a simulated baseline of version 1 gates exactly, and has its functions" {
	run -1 hwtally compare --saved "$SAMPLES"/simulated-{before,after}.jsonl --fail-above 0.1 \
		--format jsonl -o verdict.jsonl
	assert_equal "$(jq -r 'select(.record == "verdict").method, select(.record == "function").function' \
		verdict.jsonl | xargs)" 'exact parse'
}

@test "recordings and trace points of version 1 are read whole" {
	for name in switches.hwt points.hwt regions.hwt; do
		run --separate-stderr hwtally trace merge --format jsonl -o read.jsonl "$SAMPLES/$name"
		assert_status 0
		assert_holds "$SAMPLES/$name.expected" read.jsonl
	done
}

@test "an index of version 1 gives its events and metrics" {
	export XDG_DATA_HOME=$PWD/data
	mkdir -p data/hwtally
	cp "$SAMPLES/tables.index" data/hwtally
	tar --no-same-owner -xzf "$SOURCE/tests/data/machines/intel-spr-2s.tar.gz"
	hwtally stat --dry-run --sysfs intel-spr-2s/sys --cpuid GenuineIntel-6-8F-8 --format jsonl \
		-o read.jsonl -e sample.boxes -M sample_share true
	assert_holds "$SAMPLES/tables.index.expected" read.jsonl
}
