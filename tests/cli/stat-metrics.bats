#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# -M, from end to end, with software events, breakpoints and mock PMUs.

# Variables come from helpers.bash and `run`; single quotes are for jq and inner shells.
# shellcheck disable=SC2016,SC2153,SC2154

load helpers

setup() {
	common_setup
	need_counting
}

write_metrics() {
	cat >mine.json <<-'EOF'
		[
		  {"MetricName": "half", "MetricExpr": "page\\-faults / (2 * faults)",
		   "ScaleUnit": "100%", "MetricGroup": "Mine;Other"},
		  {"MetricName": "IPC", "MetricExpr": "half * 6", "MetricGroup": "Mine"}
		]
	EOF
}

# Two meshes whose clock is cpu-clock, so they run at 1 GHz.
mock_meshes() {
	need_cpu_wide
	need_cpus 1
	mock_pmu arm_cmn_0 "cpumask=${CPUS[0]}" format/type=config2:0-15 events/dtc_cycles=type=3
	mock_pmu arm_cmn_1 "cpumask=${CPUS[-1]}" format/type=config2:0-15 events/dtc_cycles=type=3
}

@test "a metric is a reading, computed from an exact count" {
	need_breakpoints
	count -M "quarter=${STORES/\//@} / 4" "$WORKLOAD" store 1001
	assert_readings 'values_of == [250.25, 1001]' 'map(.index) == [0, 1]' \
		'.[0] | .name == "quarter" and .source == "metric" and .rate == null and .raw == null'
}

@test "an ordinary user's metric says that it is of user mode" {
	need_paranoid_level 2
	as_ordinary_user
	count -M page_faults_per_second true
	assert_readings '.[0].level == "user"' '.[0].value / .[1].rate | between(0.999; 1.001)'
}

@test "events of -e are shared, and --metric-only hides the other inputs" {
	count -e page-faults -M Software --metric-only true
	assert_readings 'length == 5' '.[0].name == "page-faults"' '.[1:] | all(.source == "metric")'
	count -e page-faults -M page_faults_per_second true
	assert_readings 'length == 2'
}

@test "a missing input is named, and spoils no other metric" {
	count -M 'a=nosuch + faults' -M 'b=software@config\=127@' -M 'c=faults / (faults - faults)' \
		-M 'd=faults / faults' -M 'e=page-faults' --metric-only true
	assert_readings '.[0] | missing("unsupported") and (.reason | startswith("nosuch: "))' \
		'.[1] | missing("unsupported") and (.reason | startswith("software/config=127/: "))' \
		'.[2] | missing("not_counted")' '.[3] | is(1)' '.[4].reason | contains("subtracts")'
	count -M a=nosuch true
	run --separate-stderr count --strict -M a=nosuch true
	assert_error 125 'a has no value: nosuch'
}

@test "an unknown name or a cycle is an error, or an empty row with --keep-going" {
	run --separate-stderr count -M cpus_utilised touch ran
	assert_error 125 'did you mean cpus_utilized'
	run --separate-stderr count -M a=b -M b=a touch ran
	assert_error 125 'a -> b -> a'
	[[ ! -e ran ]]
	count --keep-going --metric-only -M nosuch,cpus_utilized -M a=a true
	assert_readings 'map(.status) == ["unsupported", "ok", "unsupported"]'
}

@test "a file's metrics are taken whole, by name or by group, and replace built-in ones" {
	write_metrics
	for metrics in @mine.json mine.json '@-'; do
		count --metric-only -M "$metrics" true <mine.json
		assert_readings 'values_of == [50, 3]' 'map(.unit) == ["%", ""]'
	done
	count --metric-only --metric-file mine.json -M ipc,MINE true
	assert_readings 'map(.name) == ["ipc", "half"]' 'values_of == [3, 50]'
}

@test "a file reads the same with a byte-order mark and CRLF" {
	write_metrics
	{ printf '\xef\xbb\xbf\r\n' && sed 's/$/\r/' mine.json; } >windows.json
	count --metric-only -M @windows.json true
	assert_readings 'values_of == [50, 3]'
}

@test "a bad file is an error with its line" {
	write_metrics
	sed 's/half \* 6/half */' mine.json >bad.json
	run --separate-stderr count -M @bad.json true
	assert_error 125 '\^ expected' 'bad.json:4'
	sed 's/"IPC"/"Half"/' mine.json >bad.json
	run --separate-stderr count -M @bad.json true
	assert_error 125 'bad.json:4: .*line 2'
	sed '4s/MetricExpr/Expr/' mine.json >bad.json
	run --separate-stderr count -M @bad.json true
	assert_error 125 'bad.json:4: .*no MetricExpr'
	run --separate-stderr count -M @absent.json true
	assert_error 125 absent.json
}

@test "each interval and each run has its own value" {
	count -I 10 --interval-count 3 -M 'span=duration_time' -e task-clock sleep 10 || true
	assert_readings 'named("span") | length >= 3 and all(.value - .elapsed | fabs < 1e-9)'
	need_breakpoints
	count -r 3 -M "twice=2 * ${STORES/\//@}" --metric-only \
		sh -c 'echo >>runs; exec "$0" store "$(wc -l <runs)"' "$WORKLOAD"
	assert_readings 'only | is(4) and .runs == 3 and .stddev == 2'
}

@test "each thread has its own value" {
	need_breakpoints
	fifos ready go go2 over
	background "$WORKLOAD" name first thread name second say ready wait go2 store 20 end \
		wait go store 1 say go2 join say over wait go
	hear ready
	count -p "$PID" --per-thread --metric-only -M "twice=2 * ${STORES/\//@}" \
		"$WORKLOAD" say go wait over
	assert_readings 'map([.comm, .value]) | sort == [["first", 2], ["second", 40]]'
}

@test "each CPU has its own value" {
	need_cpu_wide
	count -a -A -e cpu-clock -M 'ms=cpu\-clock / 1e6' -M 'whole=user_time + cpu\-clock' true
	assert_readings '(named("ms") | map(.cpu)) == (named("cpu-clock") | map(.cpu))' \
		'[named("ms"), named("cpu-clock")] | transpose | all(.[0].value == .[1].value / 1e6)' \
		'named("whole") | length > 0 and all(.reason | startswith("user_time: "))'
}

@test "each cgroup has its own value" {
	need_cpu_wide
	count -a --for-each-cgroup / -e cpu-clock true || skip "cgroups cannot be counted here"
	count -a --for-each-cgroup /,/. -M 'clock=cpu\-clock' -M bad=nosuch true
	assert_readings 'map(.cgroup) == ["/", "/", "/", "/.", "/.", "/."]' \
		'(named("clock") | values_of) == (named("cpu-clock") | values_of)'
}

@test "meshes are never added" {
	mock_meshes
	count --sysfs sys -M cmn_frequency -M 'mine=arm_cmn@dtc_cycles@' sleep 0.1
	assert_readings 'named("cmn_frequency") | map(.pmu) == ["arm_cmn_0", "arm_cmn_1"]' \
		'named("cmn_frequency") | all(.index == 0 and .unit == "GHz")' \
		'[named("cmn_frequency"), named("arm_cmn_0/dtc_cycles/")] | map(.[0]) |
			.[0].value * 1e9 / .[1].rate | between(0.999; 1.001)' \
		'(named("mine") | map([.pmu, .value])) ==
			(named("arm_cmn/dtc_cycles/") | map([.pmu, .value]))' 'named("mine") | length == 2'
}

@test "a mesh's frequency is a lower bound before Linux 6.12" {
	mock_meshes
	mkdir -p proc/sys/kernel
	echo 6.8.0-31-generic >proc/sys/kernel/osrelease
	count --sysfs sys --procfs proc --metric-only -M cmn_frequency true
	assert_readings 'all(.reason | contains("lower bound"))'
	echo 6.12.0 >proc/sys/kernel/osrelease
	count --sysfs sys --procfs proc --metric-only -M cmn_frequency true
	assert_readings 'all(.status == "ok" and .reason == null)'
}

@test "--no-merge splits a metric only among PMUs that count all of it" {
	need_cpu_wide
	need_cpus 1
	mock_pmu uncore_box_0 "cpumask=${CPUS[0]}" events/ticks=event=0
	mock_pmu uncore_box_1 "cpumask=${CPUS[0]}" events/ticks=event=0
	count --sysfs sys --no-merge -M 'each=ticks / source_count(ticks)' -M 'all=ticks + 0 * faults' true
	assert_readings '(named("each") | map([.pmu, .value])) == (named("ticks") | map([.pmu, .value]))' \
		'(named("all") | only | .value) == (named("ticks") | total)'
}

@test "the table and perf's layouts show a metric briefly and well-formed" {
	write_metrics
	run --separate-stderr hwtally stat -M @mine.json -M third=1/3 -M tiny=1/3e9 true
	assert_match "$stderr" ' 50\.00 % +half'
	assert_match "$stderr" ' 0\.3333 +third'
	assert_match "$stderr" ' 3\.333e-10 +tiny'
	run --separate-stderr hwtally stat -x, -M @mine.json -M bad=nosuch true
	assert_match "${stderr_lines[0]}" '^50\.00,%,half,[0-9]+,100\.00,50\.00,%  half$'
	assert_equal "${stderr_lines[2]}" '<not supported>,,bad,0,100.00,,'
	hwtally stat -j -o out.json --metric-only -M @mine.json -M tiny=1/3e9 true
	assert_equal "$(jq -cs 'map(."metric-value")' out.json)" '[50,3,3.333e-10]'
}

@test "every expression of the vendors' tables parses" {
	need_data linux-pmu-events intel-perfmon
	find "$DATA"/linux-pmu-events "$DATA"/intel-perfmon/*/metrics/perf -name '*.json' -exec cat {} + |
		jq -s '[.[] | arrays[] | .MetricExpr | strings] | to_entries |
			map({MetricName: "m\(.key)", MetricExpr: .value})' >all.json
	(($(jq length all.json) > 500))
	count --metric-file all.json -M cpus_utilized true
}

@test "a dry run says why a metric has no formula, whatever CPU runs the test" {
	tar -xzf "$BATS_TEST_DIRNAME/../data/machines/arm-cmn700-2mesh.tar.gz"
	"$HWTALLY" stat --sysfs arm-cmn700-2mesh/sys --dry-run -M retiring --format jsonl -o plan.jsonl
	assert_equal "$(jq -r 'select(.record == "plan") | "\(.name) \(.status)"' plan.jsonl)" \
		"retiring unsupported"
}
