#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# hwtally freq: its readings, its ways to run, and its exit status.

# shellcheck disable=SC2016,SC2034,SC2154

load helpers
load mock-sensors

@test "each CPU, each package and the machine have their readings, with a source" {
	mock_server
	sample -- bash -c work
	assert_readings 'named("busy_mhz") | of_cpu(1) | only | about(1000) and .core == 1 and .package == 0' \
		'named("busy_mhz") | all(.status == "estimated" and .source == "cpufreq")' \
		'named("avg_mhz") | of_cpu(0) | only | about(1500)' \
		'named("busy_percent") | length == 7 and all(about(50))' \
		'named("busy_mhz") | of_package(0) | only | about(2000)' \
		'named("avg_mhz") | of_machine | only | about(1000)' \
		'all(.source > "" and .status > "")'
}

@test "a package has the mean, the population's deviation and the range of its CPUs" {
	mock_server
	sample -- bash -c work
	assert_readings 'named("busy_mhz") | map(select(.package == 0 and .statistic)) |
		map({(.statistic): (.value | round)}) | add == {mean: 2000, std: 1000, min: 1000, max: 3000}'
}

@test "energy, power, caps, temperatures and throttle counts stand under their places" {
	mock_server
	sample -- bash -c work
	assert_readings 'named("energy") | of_package(0) | map({(.domain): .value}) | add == {package: 30, dram: 5}' \
		'named("power") | of_package(1) | .[0] | .value *= .elapsed | about(10)' \
		'named("power_cap") | all(is(120))' \
		'named("temperature") | of_package(0) | only | is(90)' \
		'named("temperature") | map(select(.package == 1 and .core == 1)) | only | is(42)' \
		'named("throttle_count") | map(select(.value > 0)) | only | is(3) and .core == 1'
}

@test "--raw adds the counters' own differences" {
	mock_cpu 0 0 0 1000000
	put "$CPU/cpu0/amperf" '1000000 1000000'
	sample --raw -- bash -c 'put $CPU/cpu0/amperf "4000000 3000000"; sleep 0.1'
	assert_readings 'named("aperf") | of_cpu(0) | only | is(3000000) and .source == "amperf"' \
		'named("mperf") | of_cpu(0) | only | is(2000000)' \
		'named("avg_mhz") | of_cpu(0) | only | .value *= .elapsed | .value | between(2.5; 3.5)'
	sample -- true
	assert_readings 'named("aperf") == []'
	run hwtally freq "${TREES[@]}" --raw --source cpufreq -- true
	assert_match "$output" 'Note: --raw adds nothing'
}

@test "-C, --per-socket and --no-sensors choose the rows" {
	mock_server
	sample -C 1,3 -- true
	assert_readings 'map(.cpu | values) | unique == [1, 3]'
	sample --per-socket -- true
	assert_readings 'all(.cpu == null and .core == null)' 'named("busy_mhz") | of_package(1) | length == 1'
	sample --no-sensors -- true
	assert_readings 'map(.name) | unique == ["avg_mhz", "busy_mhz", "busy_percent"]'
}

@test "--source takes a worse source, and refuses one that is unknown or does not work" {
	mock_cpu 0 0 0 1000000
	put "$CPU/cpu0/amperf" '1 1'
	sample --source cpufreq -- true
	assert_readings 'named("busy_mhz") | all(.source == "cpufreq")'
	run --separate-stderr sample --source guess -- touch ran
	assert_error 125 guess cpufreq
	run --separate-stderr sample --source cppc -- touch ran
	assert_error 125 cppc
	[[ ! -e ran ]]
}

@test "--source offers the names that the library knows" {
	local name names
	mock_cpu 0 0 0 1000000
	names=$(hwtally --complete freq --source '' | tail -n +2 | cut -f 1)
	assert_equal "$(wc -l <<<"$names")" 8
	for name in $names; do
		run --separate-stderr sample --source "$name" -- true
		refute_match "$stderr" 'no source'
	done
}

@test "root and an ordinary user both learn this machine's clock, idle or not" {
	need_cpus 1
	for user in own ordinary; do
		[[ $user == own ]] || drop_privileges
		hwtally freq -C "${CPUS[0]}" --format jsonl -o "$user.jsonl" -- sleep 0.2
		RECORDS=$user.jsonl assert_readings \
			'named("busy_mhz") | .[0] | .source > "" and (.value | between(50; 10000))'
	done
}

@test "an ordinary user is told why energy is missing, and --strict fails for it" {
	mock_server
	drop_privileges
	chmod 0 "$RAPL":*/energy_uj
	sample -- true
	assert_readings 'named("energy") | length > 0 and all(missing("denied"))' \
		'named("temperature") | all(.status == "ok")'
	run --separate-stderr sample --strict -- bash -c 'set_load 1050 1050'
	assert_error 125 '--strict: energy has no value'
	sample --strict --no-sensors -- bash -c 'set_load 1100 1100'
}

@test "alone, it samples every half second until it is stopped" {
	mock_server
	background "$HWTALLY" freq "${TREES[@]}" --format jsonl -o out.jsonl
	eventually has_readings 'map(.time) | unique | length >= 2'
	kill -INT "$PID"
	finish "$PID"
	assert_status 0
	assert_readings 'map(.time) | unique | .[0] >= 0.5 and .[1] >= 1 and length >= 3' \
		'all(.unix_time > 0)'
}

@test "ticks come from one absolute timer, and the spans leave no gap" {
	need_strace
	mock_server
	AS=(env ASAN_OPTIONS=detect_leaks=0 strace -o calls -e trace=timerfd_settime)
	sample -I 20 --interval-count 5
	assert_equal "$(grep -c 'ABSTIME.*it_interval={tv_sec=0, tv_nsec=20000000}' calls)" 1
	assert_readings 'named("temperature") | of_package(0) |
		length == 5 and ((map(.elapsed) | add) - .[-1].time | fabs) < 1e-6'
}

@test "a command gets one frame, or intervals and a summary" {
	mock_server
	sample -- sleep 0.6
	assert_readings 'map(.time) | unique | only >= 0.6'
	sample -I 20 --summary -- bash -c work
	assert_readings 'named("energy") | of_package(1) | map(select(.domain == "package")) |
		length > 2 and (.[-1] | .span == "total" and is(10)) and (.[:-1] | total) == 10'
}

@test "the exit status is the command's" {
	run --separate-stderr hwtally freq -- sh -c 'exit 7'
	assert_status 7
	assert_match "$output" "Frequency for 'sh -c exit 7'"
	run hwtally freq -- sh -c 'kill -TERM $$'
	assert_status 143
	touch plain
	run --separate-stderr hwtally freq -- ./plain
	assert_error 126 plain
	run -127 --separate-stderr hwtally freq -- ./absent
	assert_error 127 absent
}

@test "SIGTERM reaches the command, and the frame is still written" {
	fifos ready never
	background "$HWTALLY" freq --format jsonl -o out.jsonl -- "$WORKLOAD" say ready wait never
	hear ready
	kill -TERM "$PID"
	finish "$PID"
	assert_status 143
	assert_readings 'named("busy_mhz") | length > 0'
}

@test "--timeout ends the command, and SIGUSR1 prints the span so far" {
	mock_server
	sample --timeout 50 -- sleep 60
	assert_readings 'all(.time >= 0.05)'
	rm out.jsonl
	sample_in_background
	kill -USR1 "$PID"
	eventually has_readings 'any(.span == "total")'
}

@test "a log names its host, is appended to, and follows logrotate" {
	local log
	log=freq-$(uname -n).jsonl
	mock_server
	echo '{"record":"old"}' >"$log"
	background "$HWTALLY" freq "${TREES[@]}" -I 20 --format jsonl -o 'freq-%h.jsonl' --append
	RECORDS=$log eventually has_readings 'length > 0'
	mv "$log" rotated
	kill -HUP "$PID"
	RECORDS=$log eventually has_readings "length > 0 and all(.host == \"$(uname -n)\")"
	assert_equal "$(head -qn 1 rotated "$log" | jq -r .record | xargs)" 'old meta'
}

@test "a long log takes no more memory than a short one" {
	local format count
	need_program valgrind
	valgrind -q "$HWTALLY" --version &>/dev/null || skip "valgrind cannot run this build"
	mock_server
	for format in table jsonl coolr; do
		for count in 20 60; do
			limited valgrind --log-file="$count.log" "$HWTALLY" freq "${TREES[@]}" -I 1 \
				--interval-count "$count" --format "$format" >/dev/null
			sed -n 's/.*total heap usage: \([0-9,]*\) allocs.*/\1/p' "$count.log" | tr -d , >"n$count"
		done
		(($(<n60) - $(<n20) < 10)) || fail "$format: $(<n20) allocations, then $(<n60)"
	done
}

@test "bad usage and output that cannot be written give 125" {
	run --separate-stderr hwtally freq -I 0
	assert_error 125 -I
	run --separate-stderr hwtally freq -C 99999
	assert_error 125 99999
	run --separate-stderr hwtally freq --interval-count 2 -- true
	assert_error 125 'add -I'
	run --separate-stderr hwtally freq --num_iterations 2
	assert_error 125 "turbostat's.*--interval-count"
	run --separate-stderr hwtally freq -o absent/file -- touch ran
	assert_error 125 absent
	[[ ! -e ran ]]
	run --separate-stderr hwtally freq -I 10 -o /dev/full
	assert_error 125 /dev/full
}

@test "-v says which source was chosen" {
	mock_server
	run --separate-stderr sample -v -- true
	assert_match "$stderr" cpufreq
}

@test "doctor names the source, why no better one works, and the sensors" {
	mock_server
	run hwtally doctor "${TREES[@]}" --format jsonl -o out.jsonl
	assert_match "$(jq -r 'select(.name == "frequency") | .result, .detail' out.jsonl)" \
		'^limited.from cpufreq.*Not perf-msr: .+Not msr: .+Not amperf: .+Not cppc: .+Not cycles: .+'
	assert_match "$(jq -r 'select(.name == "sensors").detail' out.jsonl)" \
		'^energy, power_cap, temperature, throttle_count.No mesh_mhz: .'
}

@test "doctor names the source that freq takes on this machine" {
	drop_privileges
	run hwtally doctor --format jsonl -o doctor.jsonl
	hwtally freq --format jsonl -o out.jsonl -- true
	assert_match "$(jq -r 'select(.name == "frequency").detail' doctor.jsonl)" \
		"^from $(jq -rs 'map(select(.name == "busy_mhz"))[0].source' out.jsonl)"
}

@test "the library's example prints a clock for each CPU" {
	run --separate-stderr limited "${EXAMPLES:-${HWTALLY%/*}/examples}/watch_frequency"
	assert_status 0
	assert_match "$output" '^Source: [a-z-]+.*CPU [0-9]+: [1-9][0-9]+ MHz'
	assert_equal "$(grep -c ^CPU <<<"$output")" "$(online_cpus | wc -l)"
}
