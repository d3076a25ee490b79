#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The table of frequencies and sensors, coolr's lines, and `stat --freq`.

# shellcheck disable=SC2016,SC2154

load helpers
load mock-sensors

show() {
	run --separate-stderr hwtally freq "${TREES[@]}" "$@"
	assert_status 0
}

# assert_line REGEX: a whole line of the output, in which a space stands for any number of them.
assert_line() {
	grep -Eqx " *${1// / +}" <<<"$output" || fail "no line matches: $1" "$output"
}

assert_fits() {
	assert_equal "$(awk 'length > 80' <<<"$output")" ''
}

@test "the table has a line for each place, with the sensors beside it" {
	mock_server
	drop_privileges
	show -- bash -c work
	assert_line 'Pkg Core CPU Avg_MHz Busy% Bzy_MHz Temp Thr PkgWatt PkgCap RAMWatt.*'
	assert_line 'all all all ~1000 ~?50.0 ~2000.*'
	assert_line '0 all all ~1000 ~?50.0 ~2000 90 0 [0-9.]+ 120 [0-9.]+.*'
	assert_line '0 1 1 ~500 ~?50.0 ~1000 90 3'
	assert_match "${output//$'\n'/ }" '~ marks an estimate.*Bzy_MHz from cpufreq.*from powercap'
	assert_match "$output" 'Pkg_J.* 30.00'
	assert_fits
}

@test "a missing value has a footnote, which a stream tells once" {
	mock_server
	echo N/A >sys/class/hwmon/hwmon0/temp2_input
	show -I 10 --interval-count 3
	assert_line '0\.[0-9]+ 0 0 0 .* ~3000 -\[[0-9]\] 0'
	assert_equal "$(grep -c 'Time .*Temp' <<<"$output") $(grep -c temp2_input <<<"$output")" '3 1'
	assert_fits
}

@test "a sum of estimates that lacks a CPU is marked as both" {
	mock_server
	echo N/A >"$CPU/cpu1/cpufreq/scaling_cur_freq"
	show -- bash -c work
	assert_line '0 all all .* \[[0-9]\] ~3000 .*'
	echo N/A >"$CPU/cpu3/cpufreq/scaling_cur_freq"
	show --per-socket -- bash -c 'set_load 1100 1100'
	assert_line '0 .* \[[0-9]\] ~3000 .*'
	assert_match "$output" '~ marks an estimate'
}

@test "512 CPUs fit on a page, with those that stand out; -A lists them all" {
	awk -v top="$CPU" 'BEGIN { for (i = 0; i < 512; i++)
		print top "/cpu" i "/topology\n" top "/cpu" i "/cpufreq" }' | xargs mkdir -p proc
	awk -v top="$CPU" 'function put(file, text) { print text >file; close(file) }
		BEGIN { put(top "/online", "0-511"); for (i = 0; i < 512; i++) {
			put(top "/cpu" i "/topology/physical_package_id", int(i / 256))
			put(top "/cpu" i "/topology/core_id", i % 256)
			put(top "/cpu" i "/cpufreq/scaling_cur_freq", i == 300 ? 800000 : 3000000 + i * 1000) } }'
	show -- true
	assert_line '1 44 300 .* ~800 slowest'
	assert_line '1 255 511 .* ~3511 fastest'
	assert_line '1 all all .* ~800 ~3511'
	((${#lines[@]} <= 24))
	assert_fits
	show -A -- true
	assert_equal "$(grep -Ec '^ +[01] +[0-9]+ +[0-9]+ ' <<<"$output")" 512
}

@test "CSV holds the same readings as JSON Lines" {
	mock_server
	sample -- true
	show --format csv -- true
	assert_equal "$(tail -n +2 <<<"$output" | cut -d, -f7)" "$(jq -r '.name | values' out.jsonl)"
}

@test "coolr's lines hold the known answers" {
	mock_server
	hwtally freq "${TREES[@]}" --format coolr -o coolr.json -- bash -c work
	assert_match "$(<coolr.json)" '"p0":\{"mean":1.000,"std":0.500,"c0":1.500,"c1":0.500\}'
	assert_match "$(<coolr.json)" \
		'"p0":\{"mean":80.00,"std":14.14,"min":60.00,"max":90.00,"0":60,"1":90,"pkg":90\}'
	jq -es --arg node "$(uname -n)" 'map(.sample) == ["temp", "energy", "freq"] and
		all(.node == $node and (.time - now | fabs) < 600) and .[2].status == "estimated" and
		(.[1] | .energy == {p0: 3e7, "p0/dram": 5e6, p1: 1e7, "p1/dram": 5e6} and
			.powercap.p1 == 120 and (.power | .total / .p1 | . > 4.5 and . < 5.5))' coolr.json
}

@test "coolr's lines have the shape of a real log's" {
	local log=$DATA/coolr/chameleon.json
	local shape='map(select(.sample)) | unique_by(.sample) | map(del(.status) | [paths(scalars) as $p |
		($p | join(" ") | gsub("[0-9]+"; "N")) + ":" + (getpath($p) | type)] | unique)'
	need_data coolr
	mock_server
	hwtally freq "${TREES[@]}" --format coolr -o coolr.json -- bash -c work
	assert_equal "$(jq -s "$shape" coolr.json)" "$(jq -s "$shape" "$log")"
}

@test "a missing value is null in coolr's lines, and so is a total that lacks it" {
	mock_server
	echo N/A | tee "$RAPL:1/energy_uj" "$CPU/cpu3/cpufreq/scaling_cur_freq" >sys/class/hwmon/hwmon0/temp2_input
	hwtally freq "${TREES[@]}" --format coolr -o coolr.json -- bash -c 'set_load 1050 1050'
	grep -q '"0":null' coolr.json
	grep -q '"energy":{[^}]*"p1":null.*"power":{[^}]*"p1":null[^}]*"total":null' coolr.json
	grep -q '"c3":null' coolr.json
}

@test "coolr's format is refused where it would lose something" {
	run --separate-stderr hwtally stat --freq --format coolr -- true
	assert_error 125 "no format 'coolr' here"
	run --separate-stderr hwtally freq --raw --format coolr -- true
	assert_error 125 --raw
}

@test "stat --freq has both in one frame, with the indices after the events'" {
	mock_server
	as_ordinary_user
	count --freq "${TREES[@]}" -e task-clock,page-faults -- bash -c work
	assert_readings 'map(.time) | unique | length == 1' \
		'map(.index) | .[:3] == [0, 1, 2] and (.[2:] | min == 2)' \
		'named("busy_mhz") | of_cpu(1) | only | about(1000)' \
		'named("energy") | of_package(0) | .[0] | is(30)'
}

@test "stat --freq has both in each interval, and in the mean of several runs" {
	need_counting
	mock_server
	count --freq "${TREES[@]}" -e task-clock -I 20 --interval-count 3 -- sleep 0.5
	assert_readings 'group_by(.time) | length > 1 and all(.[0].name == "task-clock" and any(.name == "power"))'
	count --freq "${TREES[@]}" -e task-clock -r 3 -- \
		bash -c 'put $RAPL:0/energy_uj $(($(<$RAPL:0/energy_uj) + 2000000))'
	assert_readings 'named("energy") | of_package(0) | .[0] | is(2) and .runs == 3 and .stddev == 0'
}

@test "stat --freq shows a slow run and its cause on one page" {
	need_counting
	mock_server
	hwtally stat --freq "${TREES[@]}" -e task-clock -o page -- bash -c work
	hwtally stat --freq -e task-clock --per-thread -o threads -- true
	output=$(<page)
	assert_match "$output" 'msec +task-clock.*Bzy_MHz.*seconds elapsed'
	assert_line '0 1 1 ~500 ~?50.0 ~1000 90 3'
	assert_match "$(<threads)" 'task-clock.*true.*Bzy_MHz.*seconds elapsed'
}

@test "perf's layouts keep their fields, and name each sensor's place" {
	need_counting
	mock_server
	hwtally stat --freq "${TREES[@]}" -e task-clock -x, -o out.csv -- bash -c work
	assert_equal "$(awk -F, 'NF > 1 { print NF }' out.csv | sort -u)" 7
	assert_equal "$(cut -sd, -f3 out.csv | sort | uniq -d)" ''
	grep -q '^1000.00,MHz,busy_mhz \[CPU1\],' out.csv
	grep -q '^5.00,J,energy \[S1 dram\],' out.csv
	hwtally stat --freq "${TREES[@]}" -e task-clock -j -o out.json -- true
	grep '^{' out.json | jq -es 'any(.event == "busy_mhz [S0 max]")'
}

@test "the probe is not counted as the command's work" {
	need_counting
	count --freq-source probe -e task-clock,context-switches -I 5 --summary -- sleep 0.5
	assert_readings 'named("busy_mhz") | any(.source == "probe" and .value > 0)' \
		'named("context-switches") | .[-1] | .span == "total" and .value < 30'
}
