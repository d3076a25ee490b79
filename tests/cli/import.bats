#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# `import`: what vendors' tables become, what it skips, and the safety of the index.

# shellcheck disable=SC2034,SC2154 # The helpers read AS, and `run` sets stderr.
load helpers
load import

TOY=GenuineIntel-6-F0-1

@test "Intel's core events become terms" {
	imported intel
	assert_encodes $TOY toy.stalls 'cpu 0xc8404a3 0x0'
	assert_encodes $TOY TOY.OFFCORE 'cpu 0x12a 0x3fbfc00001'
	assert_encodes $TOY TOY.LATENCY 'cpu 0x1cd 0x80'
	assert_encodes $TOY INST_RETIRED.ANY 'cpu 0xc0 0x0'
	assert_encodes $TOY TOPDOWN.SLOTS 'cpu 0x400 0x0'
	assert_unavailable TOY.STRANGE 'register 0x999'
}

@test "Intel's uncore events become terms of their units' PMUs" {
	box uncore_cha_0
	box uncore_upi_0
	box uncore_imc_0
	box uncore_iio_0 format/ch_mask=config:36-47 format/fc_mask=config:48-50
	imported intel
	assert_encodes $TOY UNC_WIDE 'uncore_cha_0 0xc817fe00000135 0x0'
	assert_encodes $TOY UNC_PORT 'uncore_iio_0 0x7001000000483 0x0'
	assert_encodes $TOY UNC_LINK 'uncore_upi_0 0x200002 0x3300000000'
	assert_encodes $TOY UNC_CLOCK 'uncore_imc_0 0xff 0x0'
	assert_unavailable UNC_FREE free-running
}

@test "each kind of core of a hybrid CPU has its own codes" {
	rm -r sys
	core_pmu cpu_core cpus=0
	core_pmu cpu_atom cpus=0
	imported intel
	assert_encodes GenuineIntel-6-F1 TOY.FAULTS 'cpu_atom 0x5 0x0' 'cpu_core 0x2 0x0'
}

@test "Linux's events become terms: filters, AMD's units, standard events and meshes" {
	box uncore_cbox_0 format/filter_opc=config1:20-28
	box amd_l3 format/sliceid=config:48-50
	box acme_die1_ddr0
	mock_pmu arm_cmn_0 cpumask=0 identifier=43c02 format/type=config:0-15 format/eventid=config:16-26
	imported linux
	assert_encodes $TOY UNC_FILTERED 'uncore_cbox_0 0x35 0x18200000'
	assert_encodes AuthenticAMD-99-11-0 wide_code 'cpu 0x1000000a0 0x0'
	assert_encodes AuthenticAMD-99-11-0 wide_l3 'amd_l3 0x30000000000ac 0x0'
	assert_encodes 0x991f0012 CPU_CYCLES 'cpu 0x11 0x0'
	assert_encodes 0x991f0012 mesh_miss 'arm_cmn_0 0x10005 0x0'
	assert_encodes 0x991f0012 ddr_reads 'acme_die1_ddr0 0x41 0x0'
}

@test "a CPU whose table is absent does not get that of another" {
	imported linux
	assert_refused AuthenticAMD-99-1-0 wide_code AuthenticAMD-99-1-0
	imported --replace intel
	assert_refused GenuineIntel-6-F0-5 TOY.FAULTS GenuineIntel-6-F0-5
}

@test "Linux's tables are found from any directory above them" {
	mkdir -p tree/arch/x86 tree/tools/perf/pmu-events
	mv linux tree/tools/perf/pmu-events/arch
	for directory in tree tree/tools/perf/pmu-events{,/arch}; do
		imported --replace "$directory"
		assert_equal "$(tables)" "acme/big:2:0 acme/little:1:0 acme/mesh/sys:2:0 toy:3:0 wide:2:0"
	done
	imported --replace tree/tools/perf/pmu-events/arch/x86
	assert_equal "$(tables)" "toy:3:0 wide:2:0"
}

@test "imports add up, the latest comes first, and a directory replaces its own part" {
	box uncore_iio_free_running_0
	imported intel
	imported linux
	assert_encodes $TOY TOY.FAULTS 'cpu 0x6 0x0'
	assert_encodes $TOY TOY.LATENCY 'cpu 0x1cd 0x80'
	sed -i /TOY.LATENCY/d intel/TOY/events/core.json
	imported ./intel/
	assert_encodes $TOY TOY.FAULTS 'cpu 0x2 0x0'
	assert_refused $TOY TOY.LATENCY TOY.LATENCY
	assert_encodes $TOY UNC_FREE 'uncore_iio_free_running_0 0x10ff 0x0'
}

@test "absent files and metrics that do not parse are noted, and are no failure" {
	imported intel --cpuid $TOY
	assert_match "$stderr" '1 table .* absent: .*/TOY/events/absent.json'
	assert_match "$stderr" '1 metric does not parse .*toy_metrics_perf.json:3: toy_broken: [a-z]'
	assert_match "$output" "12 events and 5 metrics for this CPU, $TOY"
}

@test "a damaged entry is skipped with its place, and the status is 1" {
	sed -i 's/"0x1a0"/"0x1g0"/' linux/x86/wide/cache.json
	import linux/x86
	assert_status 1
	assert_match "$stderr" "wide/cache.json:2: wide_code: its EventCode, '0x1g0'"
	assert_equal "$(tables)" "toy:3:0 wide:1:0"
}

@test "a damaged file fails with its place, and leaves the index whole" {
	imported intel
	cp "$INDEX" before
	local file=linux/x86/wide/cache.json
	for text in '[\n{"EventName": }]' '[\n{"EventName": "a"' '[]\n]' "\\n$(printf '[%.0s' {1..99})"; do
		printf '%b' "$text" >$file
		import linux
		assert_error 2 'cache.json:2: '
	done
	for text in '' 17 '{}' '[\0]'; do
		printf '%b' "$text" >$file
		import --replace linux
		assert_error 2 cache.json
	done
	rm $file && mkfifo $file
	import linux
	assert_error 2 'not a file'
	for row in 'Genuine(,v1,toy,core' 'GenuineIntel-6-F0;v1;toy;core' 'A-1-1,v1,../toy,core'; do
		printf '# CPUs\n%s\n' "$row" >linux/x86/mapfile.csv
		import linux
		assert_error 2 'mapfile.csv:2: '
	done
	cmp before "$INDEX"
}

@test "an index that cannot be written leaves the former one, and nothing else" {
	imported linux/x86
	cp "$INDEX" before
	AS=(prlimit --fsize=1024)
	import intel
	assert_error 2 tables.index
	cmp before "$INDEX"
	assert_equal "$(ls -A data/hwtally)" tables.index
}

@test "CRLF, a byte-order mark, blank lines and no final newline change nothing" {
	imported intel linux
	cp "$INDEX" before
	find intel linux -type f -exec sed -i 's/$/\r\n\r/; 1s/^/\xef\xbb\xbf/' {} + -exec truncate -s -4 {} +
	imported intel linux
	cmp before "$INDEX"
}

@test "imports that run at once lose nothing" {
	for directory in intel linux/x86 linux/arm64; do
		background "$HWTALLY" import -o /dev/null $directory
	done
	for pid in "${STARTED[@]}"; do
		finish "$pid"
		assert_equal "$status" 0
	done
	assert_equal "$(tables | wc -w)" 12
}

@test "a damaged index is named with its remedy, which works" {
	imported intel linux
	truncate -s -8 "$INDEX"
	assert_refused $TOY TOY.FAULTS "tables.index' is damaged at byte [0-9]+; run 'hwtally import"
	plan $TOY page-faults
	assert_status 0
	imported intel
	assert_match "$stderr" 'former index was damaged'
	assert_encodes $TOY TOY.FAULTS 'cpu 0x2 0x0'
}

@test "an index of a newer version is replaced only on request" {
	imported intel
	printf '\2' | dd of="$INDEX" bs=1 seek=8 conv=notrunc status=none
	import linux
	assert_error 2 'format version 2' --replace
	imported --replace linux
}

@test "bad usage is refused before anything is written" {
	import
	assert_error 2 'name a directory'
	import nowhere
	assert_error 2 "'nowhere'"
	import sys
	assert_error 2 'no mapfile.csv'
	import --cpuid skylake intel
	assert_error 2 "'skylake' is malformed"
	import -o nowhere/out intel
	assert_error 2 nowhere/out
	rm -r intel/TOY
	import intel
	assert_error 2 'holds no event'
	import --list
	assert_error 1 "no vendor tables are imported; run 'hwtally import --fetch'"
}

@test "an ordinary user's index is under HOME, and must be writable" {
	drop_privileges
	XDG_DATA_HOME='' HOME=$SCRATCH/100%p imported intel
	[[ -f 100%p/.local/share/hwtally/tables.index ]]
	mkdir -m 555 data
	import intel
	assert_error 2 'Permission denied' XDG_DATA_HOME
}

@test "the vendors' own tables import with nothing skipped" {
	need_data intel-perfmon linux-pmu-events
	imported "$DATA/intel-perfmon" "$DATA/linux-pmu-events" "$DATA/arm-telemetry"
	refute_match "$stderr" skipped
	assert_match "$(tables)" 'sapphirerapids_core.json:411:0 .* SPR/metrics/perf:0:58 '
	assert_match "$(tables)" 'arm/cmn/sys:33:8 alderlake:484:309 .*amdzen4:502:75 '
}

@test "a mapfile reads the same with another header and types in capitals" {
	local before
	before=$("$HWTALLY" import --format csv intel)
	sed -i -e 's/^Family-model/Family Model/' -e 's/hybridcore/HYBRIDCORE/' intel/mapfile.csv
	assert_equal "$("$HWTALLY" import --format csv intel)" "$before"
}
