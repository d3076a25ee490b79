# SPDX-License-Identifier: MIT
# Vendor names and terms on the test machines, by what --dry-run plans. perf is the oracle.

# Variables come from helpers.bash and `run`; single quotes are for jq and inner shells.
# shellcheck disable=SC2016,SC2153,SC2154

load helpers

SPR_CORE=intel-perfmon/SPR/events/sapphirerapids_core.json

setup() {
	common_setup
}

# on_machine NAME: sets TREE and CPUID.
on_machine() {
	local name
	case $1 in
	spr) name=intel-spr-2s CPUID=GenuineIntel-6-8F-8 ;;
	skx) name=intel-skx CPUID=GenuineIntel-6-55-4 ;;
	adl) name=intel-adl-hybrid CPUID=GenuineIntel-6-97-2 ;;
	icl) name=intel-icl CPUID=GenuineIntel-6-7E-5 ;;
	gnr*) name=intel-$1 CPUID=GenuineIntel-6-AD-1 ;;
	a55) name=arm-big-little CPUID=0x00000000410fd050 ;;
	m1) name=apple-m1 CPUID=0x00000000610f0220 ;;
	zen) name=amd-zen4 CPUID=AuthenticAMD-25-11-1 ;;
	cmn) name=arm-cmn700-2mesh CPUID=0x00000000410fd490 ;;
	esac
	tar --no-same-owner -xzf "$BATS_TEST_DIRNAME/../data/machines/$name.tar.gz"
	TREE=$name/sys
	DEVICES=$TREE/bus/event_source/devices
}

import_tables() {
	need_data "$1"
	hwtally import "$DATA/$1" >/dev/null 2>&1
}

# plan ARGUMENT...: leaves the plan records in plan.jsonl.
plan() {
	hwtally stat --dry-run --format jsonl -o all.jsonl --sysfs "$TREE" --cpuid "$CPUID" "$@" true &&
		jq -c 'select(.record == "plan")' all.jsonl >plan.jsonl
}

# assert_plan EVENT WANTED: WANTED is PMU:CONFIG:CONFIG1 for each instance, or a part of the reason.
assert_plan() {
	plan -e "$1"
	assert_match "$(jq -rs 'map(.reason // "\(.pmu):\(.config):\(.config1)") | unique | join(" ")' \
		plan.jsonl)" "$2"
}

# planned FILTER: what jq makes of the array of plan records.
planned() {
	jq -rs "$1" plan.jsonl
}

# import_events linux|intel JSON: a table of these events for the machine's CPU.
import_events() {
	mkdir -p "$1/own"
	if [[ $1 == linux ]]; then
		printf '%s\n' Family-model,Version,Filename,EventType "${CPUID%-*},v1,own,core"
	else
		printf '%s\n' Family-model,Version,Filename,EventType \
			"${CPUID%-*},V1,/own/events.json,uncore"
	fi >"$1/mapfile.csv"
	echo "$2" >"$1/own/events.json"
	hwtally import --replace "$1" >/dev/null
}

# assert_as_perf FILE: each event in it, which has one instance, gets the attr that perf builds.
assert_as_perf() {
	plan -e "@$1"
	jq -r '"\(.type) \(.config) \(.config1) \(.config2)"' plan.jsonl | uniq >ours
	# perf shows an attr again whenever it retries, and leaves out the fields that are 0.
	SYSFS_PATH=$TREE PERF_CPUID=$CPUID limited perf stat -vv -e "$(paste -sd, "$1")" true 2>&1 |
		awk '/^perf_event_attr:/ { type = 0; c = c1 = c2 = "0x0"; within = 1 }
			$1 == "type" { type = $2 } $1 == "config" { c = $2 }
			/config1 }/ { c1 = $NF } /config2 }/ { c2 = $NF }
			/^---/ && within { print type, c, c1, c2; within = 0 }' | uniq >theirs
	(($(wc -l <ours) > 20))
	diff ours theirs
}

need_perf_6() {
	need_program perf
	need_root "since perf stops at the first event that it may not open"
	[[ $(perf version) == *" 6.1."* ]] || skip "only perf 6.1 is known to plan for another machine"
}

# random_events PMU: each sets a random choice of its fields to random values that fit.
random_events() {
	local i file range width terms
	for ((i = 0; i < 60; i++)); do
		terms=
		for file in "$DEVICES/$1"/format/*; do
			((RANDOM % 3)) || continue
			width=0
			IFS=:, read -ra ranges <"$file"
			for range in "${ranges[@]:1}"; do
				width=$((width + ${range#*-} - ${range%-*} + 1))
			done
			printf -v terms '%s,%s=0x%x' "$terms" "${file##*/}" \
				$(((RANDOM << 50 ^ RANDOM << 37 ^ RANDOM << 24 ^ RANDOM << 12 ^ RANDOM) &
					(width == 64 ? -1 : (1 << width) - 1)))
		done
		echo "$1/${terms#,}/"
	done
}

@test "seeded random terms encode as perf encodes them" {
	need_perf_6
	RANDOM=7
	for place in spr:cpu spr:uncore_cha_1 zen:cpu zen:amd_df cmn:arm_cmn_1; do
		on_machine "${place%:*}"
		random_events "${place#*:}" >events
		assert_as_perf events
	done
}

@test "every core event of Sapphire Rapids resolves" {
	import_tables intel-perfmon
	on_machine spr
	jq -r '.Events[].EventName' "$DATA/$SPR_CORE" >events
	plan -e @events
	assert_equal "$(jq -r 'select(.pmu == "cpu" and .config) | .name' plan.jsonl | sort)" \
		"$(sort events)"
}

@test "the core events that perf knows encode as in perf" {
	need_perf_6
	import_tables intel-perfmon
	on_machine spr
	SYSFS_PATH=$TREE PERF_CPUID=$CPUID perf list --raw-dump pmu | tr ' ' '\n' | sort -u >perf-names
	# perf 6.1's copy of the table lacks this event's counter mask.
	jq -r '.Events[].EventName | ascii_downcase | select(. != "arith.idiv_active")' \
		"$DATA/$SPR_CORE" | sort | comm -12 - perf-names >events
	assert_as_perf events
}

@test "what libpfm4 knows of Sapphire Rapids encodes as in Intel's table" {
	local encodings='select(.config) | "\(.name) \(.config) \(.config1)"'
	need_data intel-perfmon
	on_machine spr
	plan -e UOPS_ISSUED.ANY || skip "libpfm4 is not installed, or has no x86 events"
	jq -r '.Events[].EventName' "$DATA/$SPR_CORE" >events
	plan --keep-going -e @events
	jq -r "$encodings" plan.jsonl | sort >from-libpfm
	(($(wc -l <from-libpfm) >= 284))
	import_tables intel-perfmon
	plan -e @events
	assert_equal "$(jq -r "$encodings" plan.jsonl | sort | comm -13 - from-libpfm)" ''
}

@test "a vendor name takes any letter case, a PMU, terms and shorthands" {
	import_tables intel-perfmon
	on_machine spr
	assert_plan MEM_LOAD_RETIRED.L3_MISS:u '^cpu:0x20d1:0x0$'
	assert_plan MEM_LOAD_RETIRED:L3_MISS '^cpu:0x20d1:0x0$'
	assert_plan cpu/mem_load_retired.l3_miss,cmask=1/ '^cpu:0x10020d1:0x0$'
	assert_plan Mem_Load_Retired.L3_Miss/umask=3/k '^cpu:0x3d1:0x0$'
	assert_plan UOPS_ISSUED.ANY:c2:e1:i1:u '^cpu:0x28401ae:0x0$'
	assert_plan TOPDOWN.SLOTS '^cpu:0x400:0x0$'
	assert_plan UNC_CHA_TOR_INSERTS.IA_MISS:c1 \
		'^uncore_cha_0:0xc001fe01000135:0x0 uncore_cha_1:0xc001fe01000135:0x0$'
	assert_plan cha_1/UNC_CHA_CLOCKTICKS,config1=0x12/ '^uncore_cha_1:0x1:0x12$'
}

@test "each kind of core gets its own encoding of a name, if it has one" {
	import_tables linux-pmu-events
	on_machine adl
	assert_plan BACLEARS.ANY '^cpu_atom:0x1e6:0x0 cpu_core:0x160:0x0$'
	assert_plan cpu_core/BACLEARS.ANY/ '^cpu_core:0x160:0x0$'
	assert_plan TOPDOWN.SLOTS '^cpu_core:0x400:0x0$'
	assert_plan cpu_atom/TOPDOWN.SLOTS/ 'of the cpu_core PMU, not of cpu_atom'
}

@test "a mesh gets a name from the tables only if its identifier matches" {
	import_tables linux-pmu-events
	on_machine cmn
	rm "$DEVICES"/arm_cmn_?/events/hnf_cache_fill
	echo 99900 >"$DEVICES/arm_cmn_0/identifier"
	assert_plan hnf_cache_fill '^arm_cmn_1:0x30005:0x0$'
	assert_plan arm_cmn_0/hnf_cache_fill/ 'identifier matches'
}

@test "a name whose PMU or field is absent is unsupported, and says which" {
	import_tables intel-perfmon
	on_machine spr
	assert_plan UNC_UPI_CLOCKTICKS 'has no uncore_upi PMU'
	rm "$DEVICES/cpu/format/offcore_rsp"
	assert_plan OCR.DEMAND_DATA_RD.ANY_RESPONSE 'needs offcore_rsp=0x10001'
	rm -r "${DEVICES:?}/cpu"
	assert_plan UOPS_ISSUED.ANY 'no hardware PMU'
	assert_plan UOPS_ISSUED.ANY/cmask=1/ 'no hardware PMU'
	assert_plan cpu/UOPS_ISSUED.ANY/ 'no hardware PMU'
}

@test "a misspelt vendor name gets the nearest, or the advice to import" {
	on_machine spr
	run --separate-stderr plan -e MEM_LOAD_RETIRED.L3_MSIS
	assert_error 125 'hwtally import'
	import_tables intel-perfmon
	for event in MEM_LOAD_RETIRED.L3_MSIS cpu/mem_load_retired.l3_msis/; do
		run --separate-stderr plan -e "$event"
		assert_error 125 'did you mean MEM_LOAD_RETIRED.L3_MISS\?'
	done
}

# metric_events FILE...: the events that their expressions name, in the syntax of -e.
metric_events() {
	jq -r '.[] | objects | .MetricName // empty' "$@" | sort -u >metric-names
	jq -r '.[] | objects | .MetricExpr // empty' "$@" | grep -oP '(?:[\w.:@#]|\\.)+(?![\w.:@\\]| *\()' |
		grep -vxP '#.*|if|else|[\d.]+(e\d*)?|0x\w+' | tr @ / | tr -d '\134' | sort -u |
		comm -23 - metric-names
}

@test "every event of the vendors' metrics resolves, unless its PMU is absent" {
	local set
	import_tables intel-perfmon
	for set in spr:intel-perfmon/SPR/metrics/perf skx:intel-perfmon/SKX/metrics/perf \
		adl:linux-pmu-events/x86/alderlake zen:linux-pmu-events/x86/amdzen4 \
		cmn:linux-pmu-events/arm64/arm/{neoverse-n2-v2,cmn/sys}; do
		[[ $set != adl:* ]] || import_tables linux-pmu-events
		on_machine "${set%:*}"
		metric_events "$DATA/${set#*:}"/*.json >events
		# The test data lacks the table of this CPU's uncore.
		[[ $set != skx:* ]] || sed -i /UNC_/d events
		plan -e @events
		# An event that the tree's core lacks has a reason, but it has resolved.
		assert_equal "$(jq -r 'select(.config | not) |
			select(.reason // "" | test("^$|has no \\w+ PMU|(tx|el)-start|cycles-c?t") | not)' \
			plan.jsonl)" ''
	done
}

CORE_NAMES=UOPS,ALL_UOPS,L2_READ_MISS,L2_READ_REFS,BRANCH_TAKEN,DATA_MEM_REFS,MISALIGN_MEM_REF

# inspector_codes: the configs of those names on each core PMU.
inspector_codes() {
	plan -e $CORE_NAMES
	jq -rs 'map(select(.record == "plan" and .config)) | group_by(.pmu) |
		map(map(.config) | join(" ")) | join("; ")' plan.jsonl
}

@test "Performance Inspector's names have the same codes with and without the vendors' tables" {
	local machine golden_cove='0x2c2 0x1ae 0x2124 0xe124 0x20c4 0x83d0 0x41d0 0x42d0'
	local -A codes=([spr]=$golden_cove [zen]='0xc1 0x7aa 0x864 0xf864 0xc4 0x729 0x147'
		[adl]="0xc2 0xe 0xc0c4 0x83d0 0x41d0 0x42d0; $golden_cove"
		[cmn]='0x3a 0x3b 0x52 0x50 0x13 0x6a')
	for machine in "${!codes[@]}"; do
		on_machine "$machine"
		assert_equal "$(inspector_codes)" "${codes[$machine]}"
	done
	import_tables linux-pmu-events
	import_tables intel-perfmon
	for machine in "${!codes[@]}"; do
		on_machine "$machine"
		assert_equal "$(inspector_codes)" "${codes[$machine]}"
	done
}

@test "Performance Inspector's names follow the tables to another generation, and no code does" {
	on_machine spr
	CPUID=GenuineIntel-6-FE-0
	hwtally stat --sysfs "$TREE" --cpuid $CPUID --format jsonl -o out.jsonl -e UOPS,cs true
	assert_readings '.[0] | missing("unsupported") and (.reason | test("hwtally import"))'
	on_machine skx
	import_tables intel-perfmon
	assert_equal "$(inspector_codes)" '0x2c2 0x10e 0x2124 0xe124 0x20c4 0x83d0 0x41d0 0x42d0'
}

@test "a generic event on big.LITTLE is each core's own, and needs no extended type" {
	local types='map("\(.type):\(.config)") | join(" ")'
	mkdir -p proc/sys/kernel
	echo 6.6.0 >proc/sys/kernel/osrelease
	on_machine a55
	plan --procfs proc -e cycles,armv8_cortex_a76/branches/,L1-dcache-load-misses,dTLB-stores
	assert_equal "$(planned "$types")" '8:0x11 9:0x11 9:0x21 8:0x3 9:0x3 3:0x800000103 3:0x900000103'
	assert_equal "$(planned 'map(.reason // empty) | length')" 0
	on_machine m1
	plan -e instructions
	assert_equal "$(planned "$types")" '9:0x8c 8:0x8c'
}

@test "memory bandwidth takes both schedulers of Granite Rapids, whatever its driver's aliases" {
	for machine in gnr gnr-old-aliases; do
		on_machine "$machine"
		for metric in 'read:0xcf05 0xcf06' 'write:0xf005 0xf006' \
			'total:0xcf05 0xcf06 0xf005 0xf006'; do
			plan -M "memory_bandwidth_${metric%:*}"
			assert_equal "$(planned 'map(select(.pmu == "uncore_imc_1") | .config) | join(" ")')" \
				"${metric#*:}"
		done
	done
}

@test "the filter of Skylake-X's TOR events goes to the upper half of config1" {
	local event='"EventName": "TOR.DRD", "Unit": "CHA", "EventCode": "0x35", "UMask": "0x21"'
	on_machine skx
	import_events intel "{\"Events\": [{$event, \"Filter\": \"Filter1\", \"FILTER_VALUE\": \"0x40433\"}]}"
	grep -q config1=0x4043300000000 "$XDG_DATA_HOME/hwtally/tables.index"
	assert_plan TOR.DRD '^uncore_cha_0:0x2135:0x4043300000000 '

	# These are also the terms in an index that release 1.0.0 made of Intel's table.
	import_events linux "[{$event, \"Filter\": \"config1=0x40433\"}]"
	assert_plan TOR.DRD '^uncore_cha_0:0x2135:0x4043300000000 '
	assert_plan TOR.DRD/tid_en,filter_tid=3/ '^uncore_cha_0:0x82135:0x4043300000003 '
	# The vendors' metrics write it so.
	assert_plan cha/TOR.DRD,config1=0x40431/ '^uncore_cha_0:0x2135:0x4043100000000 '
	assert_plan cha/TOR.DRD,tid_en,config1=3/ '^uncore_cha_0:0x82135:0x3 '
	assert_plan cha/event=0x35,config1=0x40431/ '^uncore_cha_0:0x35:0x40431 '
}

@test "the top-down events of an E-core's fixed counters get the codes that Linux knows" {
	on_machine adl
	import_events linux '[
		{"EventName": "BAD.ALL", "UMask": "0x5", "Counter": "36", "Unit": "cpu_atom"},
		{"EventName": "FE.ALL", "UMask": "0x6", "Counter": "37", "Unit": "cpu_atom"},
		{"EventName": "RETIRING.ALL", "EventCode": "0x00", "UMask": "0x07",
		 "Counter": "Fixed counter 6", "Unit": "cpu_atom"},
		{"EventName": "OTHER.ALL", "UMask": "0x5", "Counter": "0,1", "Unit": "cpu_atom"}]'
	plan -e BAD.ALL,FE.ALL,RETIRING.ALL,OTHER.ALL
	assert_equal "$(planned 'map(.config) | join(" ")')" '0x73 0x19c 0x2c2 0x500'
}

@test "top-down with Linux's tables is one group, with each event once" {
	import_tables linux-pmu-events
	for machine in icl:7 spr:6; do
		on_machine "${machine%:*}"
		plan --topdown
		assert_equal "$(planned 'map(select(.leader) | .config) + [length] | join(" ")')" \
			"0x400 ${machine#*:}"
	done
}

@test "-C picks the cores, caches and packages that hold the chosen CPUs" {
	on_machine icl
	plan -C 1,2 -e cstate_core/c6-residency/,power/energy-pkg/
	assert_equal "$(planned 'map(.cpus) | join(" ")')" '0,2 0'

	on_machine zen
	cp -rL "$DEVICES/amd_df" "$DEVICES/amd_l3"
	echo 0,2 >"$DEVICES/amd_l3/cpumask"
	for cache in 0:0-1 2:2-3; do
		mkdir -p "$TREE/devices/system/cpu/cpu${cache%:*}/cache/index3"
		echo "${cache#*:}" >"$TREE/devices/system/cpu/cpu${cache%:*}/cache/index3/shared_cpu_list"
	done
	plan -C 3 -e amd_l3/event=1/,amd_df/event=1/
	assert_equal "$(planned 'map(.cpus) | join(" ")')" '2 0'

	on_machine cmn
	plan -C 1 -e dtc_cycles
	assert_equal "$(planned 'map(.cpus) | join(" ")')" '0 4'
}

@test "a tree may hold its CPU's identity, which --cpuid overrides" {
	on_machine zen
	mkdir "$TREE/hwtally"
	echo AuthenticAMD-25-11-1 >"$TREE/hwtally/cpuid"
	run hwtally stat --dry-run --sysfs "$TREE" -M retiring
	assert_match "$output" 'cpu/event=0xc1/'
	run hwtally stat --dry-run --sysfs "$TREE" --cpuid AuthenticAMD-23-31-0 -M retiring
	assert_match "$output" 'no core PMU with top-down'
}
