#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The vendors' metric files: what their formulas become, and that they resolve.

# shellcheck disable=SC2016,SC2154 # Single quotes are for jq, and `run` sets stderr.
load helpers
load import

TOY=GenuineIntel-6-F0-1

# metric CPUID NAME JQ_FILTER
metric() {
	hwtally list --sysfs sys --cpuid "$1" --format jsonl metrics "$2" |
		jq -r --arg name "$2" "select(.name == \$name) | $3"
}

# value METRIC: the value and the status of a metric.
value() {
	hwtally stat --sysfs sys --cpuid $TOY --format jsonl -o /dev/stdout -M "$1" true |
		jq -r 'select(.source == "metric") | "\(.value) \(.status)"'
}

# unresolved TREE CPUID: each imported metric that lacks an input, and last how many there are in all.
unresolved() {
	local machine=(--sysfs "$1/sys" --cpuid "$2" --format jsonl) names

	names=$(hwtally list "${machine[@]}" metrics | jq -r 'select(.source == "imported").name' | uniq)
	hwtally stat "${machine[@]}" --dry-run -o /dev/stdout -M "${names//$'\n'/,}" true |
		jq -r 'select(.status) | "\(.name): \(.reason)"'
	wc -l <<<"$names"
}

@test "Intel's own metrics take Linux's names, groups and language" {
	imported intel
	assert_equal "$(metric $TOY tma_toy_bound '.expression, .unit, .description, .groups')" \
		"$(printf '%s\n' '(100 * ( TOY.FAULTS / ( INST_RETIRED.ANY ) )) / 100' % \
			'Slots that toys took, e.g. dolls' 'Toys;TopdownL1;tma_L1_group')"
	assert_equal "$(metric $TOY tma_doll_bound .groups)" 'TopdownL2;tma_L2_group;tma_toy_bound_group'
	assert_equal "$(metric $TOY tma_info_terms .expression)" \
		'cpu@TOY.FAULTS\,cmask\=2\,edge\=1@k / cpu@TOY.OFFCORE\,offcore_rsp\=0x12@ * 20 if #smt_on else TOY.FAULTS:u'
	assert_equal "$(metric $TOY toy_clock .expression)" \
		'(UNC_CLOCK / source_count(UNC_CLOCK)) / 1e9 / duration_time'
	grep -qF 't( (100 * tma_doll_bound) > 10 ) & ( (100 * tma_toy_bound) > 20 )' "$INDEX"
}

@test "what is skipped of a metric file is named" {
	sed -i 's/:USER/:odd/; s/"a > 20"/"z > 20"/; s/"Level": 2/"Level": null/' intel/TOY/metrics/toy_metrics.json
	sed -i 's/2\.5/"slow"/' intel/TOY/metrics/toy_retire_latency.json
	echo "$TOY,V1,/TOY/new.json,novelty,,," >>intel/mapfile.csv
	import -v intel
	assert_status 1
	assert_match "$stderr" 'toy_metrics.json: Info_Terms: the suffix of TOY.FAULTS:odd is unknown'
	assert_match "$stderr" 'Toy_Bound: the constant z is unknown.*1 threshold does not parse'
	assert_match "$stderr" 'TOY.FAULTS: its mean latency is not a number'
	assert_match "$stderr" 'Doll_Bound: its Level is not a number'
	assert_match "$stderr" 'TOY/new.json \(novelty\)'
	assert_equal "$(metric $TOY tma_toy_bound .unit)" %
}

@test "no metric of Intel's leaves the top-down tree silently" {
	local file=intel/TOY/metrics/toy_metrics.json
	sed -i 's/"Category": "TMA"/"Category": "Top-down"/' $file
	imported intel
	assert_equal "$(metric $TOY tma_toy_bound .groups)" 'Toys;TopdownL1;tma_L1_group'
	assert_equal "$(metric $TOY tma_doll_bound .groups)" 'TopdownL2;tma_L2_group;tma_toy_bound_group'

	sed -i 's/"ParentCategory": "Toy_Bound"/"ParentCategory": "Toy"/; s/"percent"\(.*"#NA"\)/"%"\1/' $file
	imported -v intel
	assert_match "$stderr" 'Toy_Bound: it is a top-down node, but its UnitOfMeasure is not percent'
	assert_match "$stderr" "Doll_Bound: its ParentCategory, 'Toy', is no node of the level above"
}

@test "a retirement latency is the published mean, or else its cap, and is an estimate" {
	need_counting
	sed -i '1a{"EventName": "TOY.SLOW", "EventCode": "2", "RetirementLatencyMean": 4.25},' intel/TOY/events/core.json
	imported intel
	assert_equal "$(value 'm=2 * TOY.FAULTS:R')" '5 estimated'
	assert_equal "$(value 'm=min(cpu@TOY.SLOW@R, 7)')" '4.25 estimated'
	assert_equal "$(value 'm=min(TOY.STALLS:R, 7)')" '7 estimated'
	assert_equal "$(value 'm=TOY.STALLS:R')" 'null unsupported'
	assert_equal "$(value 'm=TOY.STALLS:R if has_event(TOY.STALLS:R) else 3')" '3 ok'
}

@test "Arm's file gives events, metrics and a tree, for its revisions of its core" {
	sed 's/"minor_revision": "0"/"minor_revision": "3"/; s/0x8164/0x23/' arm/toy.json >arm/toy-r0p3.json
	echo '{"required": ["product_configuration"]}' >arm/schema.json
	mock_pmu cpu format/event=config:0-15
	imported arm
	assert_encodes 0x410ffff2 TOY_STALLS 'cpu 0x8164 0x0'
	assert_encodes 0x410ffff3 TOY_STALLS 'cpu 0x23 0x0'
	assert_encodes 0x411ffff0 TOY_STALLS 'cpu 0x23 0x0'
	assert_equal "$(metric 0x410ffff0 toy_bound '.groups + " " + .unit')" 'TopdownL1 percent of cycles'
	assert_equal "$(metric 0x410ffff0 doll_bound .groups)" 'TopdownL2;toy_bound_group'
	assert_equal "$(metric 0x410ffff0 toy_ratio .groups)" Ratios
	imported --replace arm/toy-r0p3.json
	assert_encodes 0x410ffff0 TOY_STALLS 'cpu 0x23 0x0'
}

@test "units and terms that Linux's drivers name otherwise resolve" {
	mock_pmu uncore_hac_cbox_0 cpumask=0 format/event=config:0-7 format/threshold=config:24-28
	box uncore_mdf_sbo_0
	box uncore_cncu
	box uncore_cbox_0
	box uncore_iio_0 format/ch_mask=config:36-47 format/fc_mask=config:48-50
	cat >linux/x86/toy/more.json <<-'END'
		[{"EventName": "A", "EventCode": "1", "CounterMask": "2", "Unit": "HAC_CBO"},
		 {"EventName": "B", "EventCode": "2", "Unit": "MDF"},
		 {"EventName": "C", "EventCode": "0xff", "Unit": "NCU"},
		 {"EventName": "D", "EventCode": "0x83", "UMask": "0x7001004", "PortMask": "1", "FCMask": "7", "Unit": "IIO"}]
	END
	imported linux
	assert_encodes $TOY A,B,C,D 'uncore_cncu 0xff 0x0' 'uncore_hac_cbox_0 0x2000001 0x0' \
		'uncore_iio_0 0x7001000000483 0x0' 'uncore_mdf_sbo_0 0x2 0x0'
	rm -r sys/bus/event_source/devices/uncore_cncu
	box uncore_cbox_0 events/clockticks=event=0xff
	assert_encodes $TOY C 'uncore_cbox_0 0xff 0x0'
}

@test "a dry run shows the metric that lacks an input, and --strict fails for it" {
	local stat=(hwtally stat --sysfs sys --cpuid "$TOY" --dry-run -M "good,bad")
	echo '[{"MetricName": "good", "MetricExpr": "TOY.FAULTS"},
		{"MetricName": "bad", "MetricExpr": "NO.SUCH / TOY.FAULTS"}]' >linux/x86/toy/metrics.json
	imported linux
	run --separate-stderr "${stat[@]}" --format jsonl -o /dev/stdout true
	assert_status 0
	assert_match "$(jq -r 'select(.status) | .name + " " + .reason' <<<"$output")" '^bad NO.SUCH: unknown event'
	run --separate-stderr "${stat[@]}" --strict -o /dev/null true
	assert_error 125 'bad would have no value'
}

@test "an unknown name comes with the command that gets the tables" {
	local fetch="run 'hwtally import --fetch --cpuid $TOY'"
	assert_refused $TOY TOY.FAULTS "$fetch"
	assert_refused $TOY cpu/toy_faults/ "$fetch"
	for metric in tma_retiring TopdownL3; do
		run --separate-stderr hwtally stat --sysfs sys --cpuid $TOY -M $metric true
		assert_error 125 "$fetch"
	done
	run --separate-stderr hwtally list --sysfs sys --cpuid $TOY toy.faults
	assert_match "$stderr" "$fetch"
}

@test "a copy of sysfs does not take this machine's identity" {
	printf '%s,v1,toy,core\n' '[GAH0].*' >linux/x86/mapfile.csv
	imported linux/x86
	run --separate-stderr hwtally stat --sysfs sys --dry-run -e TOY.FAULTS true
	assert_error 125 'identity is unknown.*--cpuid'
}

@test "list wants all of its words, or any of its names and globs" {
	names() {
		hwtally list --format jsonl sw "$@" | jq -r 'select(.record == "event").name' | sort | xargs
	}
	assert_equal "$(names faults maj)" 'major-faults page-faults' # "faults" names the second
	assert_equal "$(names maj fault)" major-faults
	assert_equal "$(names task-clock 'm*-faults')" 'major-faults minor-faults task-clock'
}

@test "at least 99 % of the vendors' core metrics resolve on their machines" {
	local source tree cpu lines uncore total=0 lost=0
	need_data intel-perfmon linux-pmu-events
	while read -r source tree cpu; do
		tar -xf "$DATA/machines/$tree.tar.gz"
		imported --replace "$DATA/$source"
		lines=$(unresolved "$tree" "$cpu")
		uncore=$(grep -cE 'UNC_|has no [a-z0-9_]+ PMU' <<<"$lines" || true)
		total=$((total + ${lines##*$'\n'} - uncore))
		lost=$((lost + $(wc -l <<<"$lines") - 1 - uncore))
	done <<-END
		intel-perfmon intel-skx GenuineIntel-6-55-4
		intel-perfmon intel-spr-2s GenuineIntel-6-8F
		intel-perfmon intel-gnr GenuineIntel-6-AD
		intel-perfmon intel-adl-hybrid GenuineIntel-6-97
		linux-pmu-events intel-icl GenuineIntel-6-7E
		linux-pmu-events intel-spr-2s GenuineIntel-6-8F
		linux-pmu-events intel-adl-hybrid GenuineIntel-6-97
		linux-pmu-events amd-zen4 AuthenticAMD-25-11
		linux-pmu-events amd-zen4 AuthenticAMD-26-2
		linux-pmu-events arm-cmn700-2mesh 0x410fd0c0
		linux-pmu-events arm-cmn700-2mesh 0x410fd4f0
		arm-telemetry arm-cmn700-2mesh 0x410fd0c0
		arm-telemetry arm-cmn700-2mesh 0x410fd4f0
		arm-telemetry arm-cmn700-2mesh 0x410fd840
	END
	echo "# $lost of $total do not"
	((total > 1900 && lost * 100 <= total))
}
