#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# When counting happens: intervals, repeats, delays, hooks and control from outside.

# Variables come from helpers.bash and `run`; single quotes are for jq and inner shells.
# shellcheck disable=SC2016,SC2153,SC2154

load helpers

setup() {
	common_setup
	need_counting
	need_breakpoints
}

@test "-I streams differences, reads 0 while idle, and prints the last short interval" {
	fifos go
	count_in_background -I 10 -e "$STORES" "$WORKLOAD" store 1000 wait go store 234
	eventually has_readings 'total == 1000' 'last | is(0)'
	tell go
	finish "$PID"
	assert_status 0
	assert_readings 'total == 1234' 'all(.status == "ok" and .unix_time > 1e9)' \
		'map(.time) | . == unique' '(map(.elapsed) | add) - last.time | fabs < 0.001'
}

@test "a command shorter than the interval gets its one row" {
	count --interval-print 3600000 -e "$STORES" "$WORKLOAD" store 1000
	assert_readings 'only | is(1000)'
}

@test "--interval-count stops after so many intervals" {
	start_target
	count -I 10 --interval-count 3 -e page-faults -p "$TARGET"
	assert_readings 'length == 3' 'last.time >= 0.029'
}

@test "--interval-count lets the command finish, as perf does" {
	fifos go
	count_in_background -I 10 --interval-count 2 -e page-faults "$WORKLOAD" wait go spin 30 exit 7
	eventually has_readings 'length == 2'
	tell go
	finish "$PID"
	assert_status 7
	assert_readings 'length == 2'
}

@test "--summary adds the totals after the intervals" {
	hwtally stat -x, -o out -I 10 --summary -e "$STORES" "$WORKLOAD" store 600 spin 25 store 400
	assert_match "$(tail -n 1 out)" '^ *summary,1000,'
	assert_equal "$(awk -F, '/^ *[0-9]/ { sum += $2 } END { print sum }' out)" 1000
}

@test "-r gives the mean, the runs and their spread" {
	printf '%s\n' 100 200 600 >amounts
	count -r 3 -e "$STORES" sh -c 'read -r n; exec "$0" store "$n"' "$WORKLOAD" <amounts
	assert_readings 'only | is(300) and .runs == 3 and (.stddev | between(264.5; 264.6))'
	# perf's column is the standard error of the mean, relative to the mean.
	run --separate-stderr hwtally stat --repeat 3 -x, -e "$STORES" \
		sh -c 'read -r n; exec "$0" store "$n"' "$WORKLOAD" <amounts
	assert_match "$stderr" "^300,,$STORES,50\.92%,"
}

@test "--pre and --post run around each run, and are not counted" {
	count -r 2 -e "$STORES" --pre "echo pre >>log; '$WORKLOAD' store 5" \
		--post "echo post >>log; '$WORKLOAD' store 5" \
		sh -c 'echo run >>log; "$0" store 100' "$WORKLOAD"
	assert_equal "$(xargs <log)" "pre run post pre run post"
	assert_readings 'only | is(100)'
}

@test "a --pre that fails stops the run" {
	run --separate-stderr count -e "$STORES" --pre false touch ran
	assert_error 125 --pre
	[[ ! -e ran ]]
}

@test "-D counts what comes after the delay" {
	fifos go
	count_in_background -D 30 -I 10 -e "task-clock,$STORES" \
		"$WORKLOAD" thread spin 30000 end wait go store 1000
	eventually has_readings 'named("task-clock") | total > 0'
	tell go
	finish "$PID"
	assert_readings "named(\"$STORES\") | total == 1000"
}

@test "a command that ends within the delay is not counted, and not 0" {
	run --separate-stderr count --delay 3600000 -e "$STORES" "$WORKLOAD" store 1000
	assert_readings 'only | missing("not_counted")'
}

# The workload stores 1, 20, 300 and 4000, and waits before each.
count_the_second_and_fourth() {
	local command
	count_in_background -D -1 -e "{task-clock,$STORES}" --control "$1" "$WORKLOAD" \
		store 1 say said wait go store 20 say said wait go store 300 say said wait go store 4000
	for command in enable disable enable; do
		hear said
		control "$command"
		tell go
	done
	finish "$PID"
	assert_status 0
	assert_readings '.[1] | is(4020)'
}

@test "--control fifo: enables and disables, and acknowledges with perf's bytes" {
	fifos ctl ack said go
	count_the_second_and_fourth fifo:ctl,ack
}

@test "--control fd: does the same through descriptors" {
	fifos ctl ack said go
	count_the_second_and_fourth fd:8,9 8<>ctl 9<>ack
}

@test "SIGUSR1 prints the totals so far, and counting goes on" {
	fifos said go
	background "$HWTALLY" stat --format jsonl -e "$STORES" \
		"$WORKLOAD" store 1000 say said wait go store 234 2>out.jsonl
	hear said
	kill -USR1 "$PID"
	eventually has_readings 'only | is(1000)'
	tell go
	finish "$PID"
	assert_status 0
	assert_readings 'values_of == [1000, 1234]' 'all(.run == 1)'
}

@test "each total of -r 0 has its run, and a single run or a mean has none" {
	printf '%s\n' 100 200 600 >amounts
	run count -r 0 -e "$STORES" --post 'echo >>log; [ "$(wc -l <log)" -lt 3 ]' \
		sh -c 'read -r n; exec "$0" store "$n"' "$WORKLOAD" <amounts
	assert_status 125
	assert_readings 'map([.run, .value]) == [[1, 100], [2, 200], [3, 600]]'
	count -e "$STORES" true
	assert_readings 'only | has("run") | not'
	count -r 2 -e "$STORES" true
	assert_readings 'only | has("run") | not'
}

@test "SIGHUP reopens a stream, and no interval is lost" {
	fifos go
	count_in_background -I 10 -e "$STORES" "$WORKLOAD" store 1000 wait go store 234
	eventually has_readings 'total == 1000'
	mv out.jsonl rotated.jsonl
	kill -HUP "$PID"
	eventually has_readings 'length > 0'
	tell go
	finish "$PID"
	assert_status 0
	assert_readings 'total == 234'
	RECORDS=rotated.jsonl assert_readings 'total == 1000'
}

# Copies the toggler to where an ordinary user can run it, and sets STORES for it.
need_toggler() {
	cp "${WORKLOAD%/*}/toggler" .
	STORES=mem:$(./toggler address)/8:w:u
	fifos ctl ack
}

toggling_is_exact() {
	local events
	for events in "$STORES" "{task-clock,page-faults,$STORES}"; do
		count -D -1 --control fifo:ctl,ack -e "$events" ./toggler control 50
		# On a busy machine the records of so many threads can be lost, which makes it partial.
		assert_readings 'last | .value == 5000' \
			'last | .status == "ok" or (.reason | test("records were lost"))'
	done
}

@test "root: --control is exact while threads create threads" {
	need_root
	need_toggler
	toggling_is_exact
}

@test "user: --control is exact while threads create threads" {
	need_toggler
	as_ordinary_user
	toggling_is_exact
}

@test "a program that starts and stops its own counters is exact while threads create threads" {
	need_toggler
	as_ordinary_user
	limited ./toggler self 200 >rounds
	assert_equal "$(uniq -c rounds | xargs)" '200 100'
}

@test "events that take turns count nothing while they are disabled" {
	fifos ctl ack said go
	count_in_background --chunk 1 --chunk-time 1 --control fifo:ctl,ack -e "$STORES,$STORES" \
		"$WORKLOAD" spin 30 say said wait go thread store 1000 spin 30 end join \
		say said wait go spin 30
	hear said
	control disable
	tell go
	hear said
	control enable
	tell go
	finish "$PID"
	assert_readings 'length == 2' 'all(.value == 0)'
}
