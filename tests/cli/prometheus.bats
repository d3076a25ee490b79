#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# --format prometheus, before promtool, node_exporter and Prometheus itself.

# shellcheck disable=SC2016,SC2154

load helpers

lint() {
	need_program promtool
	promtool check metrics <"$1" || fail "$(<"$1")"
	assert_equal "$(grep -v '^#' "$1" | sed 's/ [^ ]*$//' | sort | uniq -d)" ''
}

# value METRIC: its samples' values in out.prom.
value() {
	sed -n "s/^$1{.*} //p" out.prom
}

has_value() {
	[[ -e out.prom && $(value "$1") == "$2" ]]
}

expose() {
	hwtally stat --format prometheus -o out.prom "$@"
}

# listening PID: sets ADDRESS to the loopback port that the kernel gave that process.
listening() {
	ADDRESS=$(ss -Hltnp | awk -v pid="pid=$1," 'index($0, pid) { print $4; exit }')
	[[ $ADDRESS == 127.0.0.1:* ]]
}

@test "a count is an exact counter, and a clock is in seconds" {
	need_counting
	need_breakpoints
	expose -e "$STORES,task-clock,duration_time" "$WORKLOAD" store 1234
	lint out.prom
	assert_equal "$(value 'hwtally_mem_[a-z0-9_]*_total')" 1234
	grep -qx '# TYPE hwtally_task_clock_seconds_total counter' out.prom
	expose -e duration_time sleep 0.1
	awk -v s="$(value hwtally_duration_time_seconds_total)" 'BEGIN { exit !(s >= 0.1 && s < 99) }'
}

@test "a missing value is absent, and its status says why" {
	need_counting
	expose -e "task-clock,software/config=127,name=absent/" true
	lint out.prom
	assert_equal "$(grep -c '^hwtally_absent' out.prom)" 0
	grep -q '^hwtally_reading_status{event="absent".*status="unsupported",reason=".*"} 1$' out.prom
}

@test "any name of an event gives a valid metric, and one that is named twice gives two series" {
	need_counting
	events=page-faults,page-faults
	for name in camelCase a_ms s x_count total my.counter in_milliseconds bits a-b a_b 9; do
		events+=,software/config=2,name=$name/
	done
	expose -e "$events" -M 'reading_status=1' -M 'x_total=2' -M 'y_sum=3' true
	lint out.prom
	assert_equal "$(grep -c '^hwtally_reading_status{' out.prom)" 16
	grep -q '^hwtally_page_faults_total{event="page-faults".*,copy="2"}' out.prom
}

@test "a thread's name stays a label's text" {
	need_counting
	name=$'a"\\\n\xff\e'
	cp "$(command -v sleep)" "$name"
	expose --per-thread -e task-clock "./$name" 0
	lint out.prom
	grep -qF 'comm="a\"\\\n\\xff\\x1b"' out.prom
}

@test "freq, top and bench pass, and a pipe gets one document" {
	need_counting
	hwtally freq -I 20 --interval-count 3 --format prometheus | cat >out.prom
	lint out.prom
	grep -qx '# TYPE hwtally_busy_ratio gauge' out.prom
	grep -q 'metric="hwtally_avg_hertz"' out.prom
	hwtally top -p $$ -H -I 20 --interval-count 3 --format prometheus | cat >out.prom
	lint out.prom
	grep -q "^hwtally_task_clock_seconds_total{.*tid=\"$$\"" out.prom
	need_program as
	hwtally bench -asm nop -e task-clock --format prometheus >out.prom || (($? == 3))
	lint out.prom
	grep -qx '# TYPE hwtally_task_clock_seconds gauge' out.prom
}

@test "a stream replaces its file at each frame, with the sum of the intervals" {
	need_counting
	need_breakpoints
	fifos go
	umask 022
	background "$HWTALLY" stat -e "$STORES" -I 10 --summary --format prometheus -o out.prom \
		"$WORKLOAD" store 100 wait go store 23 wait go
	eventually has_value 'hwtally_mem_[a-z0-9_]*' 100
	exec {old}<out.prom
	kill -USR1 "$PID"
	tell go
	eventually has_value 'hwtally_mem_[a-z0-9_]*' 123
	grep -q '} 100$' <&"$old"
	assert_equal "$(echo ./*.prom)" ./out.prom
	tell go
	finish "$PID"
	assert_status 0
	has_value 'hwtally_mem_[a-z0-9_]*' 123
	assert_equal "$(stat -c %a out.prom)" 644
}

@test "the series of tasks that have exited are let go" {
	need_counting
	expose --per-process -e task-clock -I 10 \
		sh -c 'for i in $(seq 50); do /bin/true; done; sleep 0.5'
	lint out.prom
	(($(value hwtally_task_clock_seconds_total | wc -l) < 5))
}

@test "--append and --dry-run are refused, and a command names only the formats that it has" {
	run --separate-stderr expose --append true
	assert_error 125 'leave out --append'
	run --separate-stderr expose --dry-run true
	assert_error 125 'holds only readings'
	run --separate-stderr hwtally list --format prometheus
	assert_error 2 'choose table, jsonl or csv$'
	run --separate-stderr hwtally stat --format coolr true
	assert_error 125 'choose table, jsonl, csv, prometheus, perf or html$'
	run --separate-stderr hwtally freq --format or
	assert_error 125 'coolr or html$'
}

@test "Prometheus reads our value back through node_exporter" {
	for program in prometheus prometheus-node-exporter promtool ss; do
		need_program "$program"
	done
	need_counting
	need_breakpoints
	fifos go
	background "$HWTALLY" stat -e "$STORES" -I 50 --format prometheus -o out.prom \
		"$WORKLOAD" store 4321 wait go
	background prometheus-node-exporter --web.listen-address=127.0.0.1:0 --log.level=error \
		--collector.disable-defaults --collector.textfile --collector.textfile.directory=.
	eventually listening "$PID"
	cat >prometheus.yml <<-END
		scrape_configs:
		- {job_name: node, scrape_interval: 200ms, static_configs: [{targets: ["$ADDRESS"]}]}
	END
	background prometheus --web.listen-address=127.0.0.1:0 --log.level=error \
		--config.file=prometheus.yml --storage.tsdb.path=tsdb
	eventually listening "$PID"
	answers() {
		[[ $(no_proxy=127.0.0.1 promtool query instant "http://$ADDRESS" "$1" 2>&1) == *"=> $2 @"* ]]
	}
	PATIENCE=60 eventually answers "{__name__=~'hwtally_.*_total',event='$STORES'}" 4321
	answers node_textfile_scrape_error 0
}

@test "systemd accepts the unit, and its command writes a valid file" {
	need_program systemd-analyze
	sed "s|@CMAKE_INSTALL_FULL_BINDIR@/hwtally|$HWTALLY|" \
		"$BATS_TEST_DIRNAME/../../packaging/hwtally-textfile.service.in" >hwtally-textfile.service
	assert_equal "$(systemd-analyze verify ./hwtally-textfile.service 2>&1 | grep hwtally)" ''

	need_cpu_wide
	! is_root || AS=(setpriv "--reuid=$NOBODY" "--regid=$NOBODY" --clear-groups
		--inh-caps=+perfmon --ambient-caps=+perfmon)
	"${AS[@]}" true || skip "CAP_PERFMON cannot be handed on here"
	cp "$HWTALLY" hwtally
	chmod 777 .
	options=$(sed -n 's/^Environment="HWTALLY_OPTIONS=\(.*\)"/\1/p' hwtally-textfile.service)
	limited env RUNTIME_DIRECTORY=. HWTALLY_OPTIONS="$options --timeout 100" \
		sh -c "$(sed -n 's|^ExecStart=[^ ]*|./hwtally|p' hwtally-textfile.service)"
	lint hwtally.prom
	grep -q '^hwtally_context_switches_total{.*package=' hwtally.prom
}
