#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Past a limit (docs/reference/limits.md) comes a clear refusal, in little memory and CPU time.

# shellcheck disable=SC2034,SC2154 # bats's `run` sets $stderr, and the helpers read $AS

load helpers

setup() {
	common_setup
	need_program prlimit
	# A sanitizer reserves terabytes of address space, and takes its time.
	is_sanitized || AS=(prlimit --as=$((256 << 20)) --cpu=5)
}

is_sanitized() {
	[[ $(ldd "$HWTALLY" 2>&1) == *lib[at]san* ]] || grep -qa '__[at]san_init' "$HWTALLY"
}

# refused REGEX COMMAND ARGUMENT...
refused() {
	local pattern=$1 expected=2
	shift
	[[ $1 != @(stat|freq) ]] || expected=125
	run --separate-stderr hwtally "$@"
	assert_error "$expected" "$pattern"
}

# copies N TEXT: with nothing between them.
copies() {
	yes "$2" | head -n "$1" | tr -d '\n'
}

# tables JSON: makes ./tables, a source with one file of events.
tables() {
	mkdir -p tables/toy
	echo 'GenuineIntel-6-F0,v1,toy,core' >tables/mapfile.csv
	echo "$1" >tables/toy/events.json
}

@test "/dev/zero as each input file" {
	refused 'NUL byte' stat -e @/dev/zero true
	refused 'binary' stat -M @/dev/zero true
	refused 'binary' list --metric-file /dev/zero
	refused '64 MiB' bench -code /dev/zero
	refused '64 MiB' bench -asm nop -config /dev/zero
	refused '64 MiB' bench -msr_config /dev/zero
	refused 'NUL byte' bench --batch /dev/zero
	refused 'NUL byte' report /dev/zero
	refused 'NUL byte' compare --baseline /dev/zero true
	refused 'no end within 64 MiB' trace merge /dev/zero
	refused 'no end within 64 MiB' trace report /dev/zero
}

@test "a line that never ends" {
	refused 'over 1 MiB' stat -e @- true < <(tr '\0' x </dev/zero)
	refused 'over 1 MiB' bench --batch - < <(tr '\0' x </dev/zero)
	refused '64 MiB' stat -M @/dev/stdin true < <(tr '\0' ' ' </dev/zero)
	refused 'input:2: .*no end within 64 MiB' report - < <(echo && cat /dev/zero)
	refused 'input:2: .*no end within 64 MiB' bench --batch - < <(echo asm && cat /dev/zero)
}

@test "saved results" {
	echo 1,,cs,1,100.00 >one.csv
	refused 'no known format' report - < <(yes)
	refused 'at most 67108864 ranks' report --ranks 67108865 one.csv
}

@test "readings without end" {
	! is_sanitized || skip "a sanitizer would take long over a million readings"
	AS=(prlimit --as=$((1 << 30)) --cpu=10)
	refused 'over 1048576 readings' report - < <(echo record,name,value,unit,status &&
		yes reading,cs,1,,ok)
}

@test "a stat array that is a file may have a gap of any length" {
	truncate -s 65M Cluster0x1.data
	printf '\n5, 7\n' >>Cluster0x1.data
	run -1 --separate-stderr hwtally trace merge --format csv Cluster0x1.data
	assert_match "$stderr" 'data:1: .*limit of 4096 bytes'
	assert_equal "${#lines[@]}" 2
}

@test "events" {
	refused 'over 8 MiB of events' stat -e @- true < <(yes page-faults)
	refused 'over 262144 events' stat -e @- true < <(yes cs | head -n 262145)
	refused 'at most 100 terms' stat -e "software/$(copies 100 config=1,)config=1/" true
	refused '127 KiB' stat --regions -e @- true < <(yes page-faults | head -n 11000)
}

@test "CPU numbers, and lists that name the same CPUs again and again" {
	refused 'no machine has a CPU with this number' stat -C 1048576 true
	refused 'no machine has a CPU with this number' freq -C 0-99999999999999999999 true
	refused '1048575' bench -asm nop -cpu 1048576
	refused 'CPU [0-9]+ (does not exist|is offline)' freq -C "$(copies 12000 0-1048575,)0" true
}

@test "metrics" {
	refused 'over 100 deep' stat -M "m=$(copies 101 '(')1$(copies 101 ')')" true
	refused 'over 65536 bytes' stat -M "m=$(copies 32768 1+)1" true
	jq -n '[range(34) | {MetricName: "m\(.)", MetricExpr: "m\(. + 1)"}]' >chain.json
	refused 'over 32 others' stat --metric-file chain.json -M m0 true
	jq -n '[range(10001) | {MetricName: "m\(.)", MetricExpr: "1"}]' >many.json
	refused 'over 10000 metrics' list --metric-file many.json
}

@test "JSON" {
	refused '32 levels' stat -M @/dev/stdin true < <(copies 33 '[')
	refused 'over 100000 objects' stat -M @/dev/stdin true < <(echo "[$(copies 100000 '{},'){}]")
	refused 'over 1000000 values' stat -M @/dev/stdin true < <(echo "[$(copies 1000000 1,)1]")
}

@test "JSON that does not fit in memory is not taken for less" {
	! is_sanitized || skip "a sanitizer cannot run under a cap on memory"
	AS=(prlimit --as=$((32 << 20)))
	refused 'out of memory' stat -M @/dev/stdin true < <(echo "[$(copies 99000 '{},'){}]")
}

@test "vendor tables" {
	tables "[{\"EventName\": \"$(copies 256 A)\", \"EventCode\": \"1\"},
		{\"EventName\": \"B\", \"EventCode\": \"2\"}]"
	run --separate-stderr hwtally import tables
	assert_match "$stderr" 'limit of 255 bytes'

	yes GenuineIntel-6-F0,v1,toy,core | head -n 10001 >tables/mapfile.csv
	refused 'mapfile.csv:10001: .*at most 10000 rows' import tables
	echo "$(copies 256 A),v1,toy,core" >tables/mapfile.csv
	refused 'not a valid pattern' import tables
	echo '((((A)))),v1,toy,core' >tables/mapfile.csv
	refused 'not a valid pattern' import tables
}

@test "snippets and configs" {
	refused 'over 64 MiB' bench -asm '99999999*|nop|'
	refused '32 deep' bench -asm "$(copies 33 '1*|')nop$(copies 33 '|')"
	refused 'code is limited to' bench -asm nop -unroll_count 2000000000
	refused 'lower --memory' bench -asm nop --memory 1000000G
	refused '16777216' bench -asm nop -alignment_offset 16777217
	refused '2147483647' bench -asm nop -n_measurements 2147483648
	refused 'at most 65536 lines' bench -asm nop -config <(yes '3C.00 A' | head -n 65537)
	refused 'at most 65536 lines' bench -msr_config <(yes 'msr_E8 A' | head -n 65537)
	refused 'at most 10 writes' bench -msr_config <(echo "$(copies 10 msr_1=1.)msr_1=1 msr_2 A")
}

@test "numbers in options" {
	refused 'to 2147483647' stat -r 2147483648 true
	refused 'the limit is 24 days' stat -I 99999999999999999999 true
	refused 'expected ids' stat -p 2147483648
	refused 'from 1 to 10000' trace report --bins 10001
	refused '2 to 10001 ascending' trace report --edges "$(seq -s, 0 10001)"
	refused 'from 1 to 1048576' trace report --cpu-count 1048577
}

@test "bins of time cost nothing where there is no point" {
	printf '1, 1\n18446744073709551615, 4294967296\n' >Cluster0x1.data
	for format in table html jsonl; do
		hwtally trace report --bin 1ticks --format "$format" -o out Cluster0x1.data
	done
	assert_equal "$(grep -c '"record":"migration_bin"' out)" 2
}

@test "links in the path of an output" {
	ln -s out link0
	for i in {1..40}; do
		ln -s "link$((i - 1))" "link$i"
	done
	refused 'symbolic links' stat -o link40 true
}
