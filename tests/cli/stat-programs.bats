#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Counting by a program's name: --name, the control commands query and stop, and their examples.

# Variables come from helpers.bash and `run`; single quotes are for jq and for sh -c.
# shellcheck disable=SC2016,SC2034,SC2154

load helpers

: "${EXAMPLES:=$BATS_TEST_DIRNAME/../../build/examples}"

# Makes the workload a program of a name that nothing else on the machine has, and sets NAME.
own_program() {
	NAME=p$BASHPID.x
	cp "$WORKLOAD" "$NAME"
	WORKLOAD=$PWD/$NAME
}

# serve ARGUMENT...: starts a `stat` that takes commands, and sets STAT once it counts.
serve() {
	fifos ctl ack
	count_in_background -e page-faults --control fifo:ctl,ack "$@"
	STAT=$PID
	control ping
}

# Leaves the last frame alone in last.jsonl, and has assert_readings look there.
last_frame() {
	jq -cs 'last.time as $time | .[] | select(.time == $time)' out.jsonl >last.jsonl
	RECORDS=last.jsonl
}

running_processes() {
	own_program
	fifos idle never
	background "$WORKLOAD" say idle wait never
	local idle=$PID
	hear idle
	eventually in_state "$idle" S
	start_target touch 3000
	count --name "/any/path/$NAME" -e page-faults sh -c 'echo >go; read -r _ <over'
	assert_readings "map(select(.pid == $TARGET)) | only | .value | between(3000; 3100)" \
		"map(select(.pid == $idle)) | only | .value == 0 and .state == null" \
		'map(select(.pid)) | length == 2 and all(has("tid") | not)'
}

@test "--name counts the processes that run already, and an idle one reads 0, for root" {
	need_cpu_wide
	running_processes
}

@test "--name counts the processes that run already, for an ordinary user" {
	as_ordinary_user
	running_processes
}

@test "names that differ after 15 bytes stay apart, for processes that exit at once" {
	need_cpu_wide
	local stem=a-very-long-name-$BASHPID
	cp "$WORKLOAD" "$stem-one"
	cp "$WORKLOAD" "$stem-two"
	count --name "$stem-one" -e page-faults sh -ec 'for _ in $(seq 20); do
		"./$0-one" say ones
		"./$0-two" touch 1000
	done' "$stem"
	assert_readings "map(select(.pid).pid) | sort == ([$(paste -sd, ones)] | sort)" \
		'map(select(.pid)) | all(is(1; 500) and .state == "exited")'
	count --name "$stem-one" --name "nothing,$stem-two" --per-thread -e page-faults sh -ec '
		"./$0-one"; "./$0-two" thread name worker touch 1000 end join' "$stem"
	assert_readings 'map(select(.tid)) | length == 3' 'of("worker") | only | is(1000; 1100)'
}

@test "a long name of a symbolic link is found, however briefly it runs" {
	need_cpu_wide
	need_breakpoints
	local stem=$BASHPID-x86_64-linux-gnu file
	for file in short "$stem-gcc-12"; do
		cp "$WORKLOAD" "$file"
		ln -sf "$file" "$stem-gcc"
		ln -sf "$file" "$stem-cpp"
		count --name "$stem-gcc" -e "$STORES" sh -ec 'for _ in $(seq 20); do
			"./$0-gcc" store 100
			"./$0-cpp" store 1
		done' "$stem"
		assert_readings 'length == 20 and all(is(100))'
	done
}

@test "--name counts a process from its exec of the program to its exec of another" {
	need_cpu_wide
	need_breakpoints
	local other=$WORKLOAD
	own_program
	count --name "$NAME" -e "$STORES" "$other" \
		store 1 exec "$WORKLOAD" store 20 exec "$other" store 300 end end
	assert_readings 'only | is(20)'
}

@test "an ordinary user finds a new process by polling, and is told that its start is missing" {
	as_ordinary_user
	need_paranoid_level 2
	own_program
	serve --name "$NAME"
	start_target touch 3000
	has_found_it() {
		control query && has_readings "any(.pid == $TARGET)"
	}
	eventually has_found_it
	tell go
	hear over
	control stop
	last_frame
	assert_readings "map(select(.pid == $TARGET)) | only |
		.status == \"partial\" and .reason > \"\" and (.value | between(3000; 3100))"
}

@test "another user's processes are denied, and not dropped" {
	need_root "to run a process as another user"
	need_paranoid_level 2
	own_program
	fifos ready never
	background "$WORKLOAD" idlers 3 say ready wait never
	hear ready
	as_ordinary_user
	count --name "$NAME" -e page-faults true
	assert_readings "map(select(.pid == $PID)) | only | missing(\"denied\")"
}

no_match() {
	run --separate-stderr hwtally stat --name "absent$BASHPID" -e page-faults true
	assert_status 0
	assert_match "$stderr" "no process.*absent$BASHPID"
	run --separate-stderr count --name "absent$BASHPID" -e page-faults true
	assert_error 0 'no process'
	assert_readings 'only | missing("not_counted")'
	run --separate-stderr count --strict --name "absent$BASHPID" -e page-faults true
	assert_error 125 'no process'
}

@test "no match at all is said plainly, and fails only --strict, for root" {
	need_root
	no_match
}

@test "no match at all is said plainly, and fails only --strict, for an ordinary user" {
	as_ordinary_user
	no_match
}

@test "counting goes on while nothing matches, even under --strict" {
	need_cpu_wide
	own_program
	count --strict --name "$NAME" -I 10 -e page-faults sh -c \
		'until grep -q "not_counte[d]" out.jsonl; do sleep 0.01; done; "$0" touch 1000' "$WORKLOAD"
	assert_readings 'first | missing("not_counted")' 'total | between(1000; 1300)'
}

queries() {
	own_program
	start_target touch 1000 say over wait go touch 2000
	serve "${@/TARGET/$TARGET}"
	tell go
	hear over
	control "query $NAME"
	last_frame
	assert_readings 'total | between(1000; 1100)' "map(select(.pid)) | all(.pid == $TARGET)"
	tell go
	hear over
	control "query $NAME"
	last_frame
	assert_readings 'total | between(3000; 3100)'
	control "query absent$BASHPID"
	last_frame
	assert_readings 'only | missing("not_counted")'
	control disable
	control query
	last_frame
	assert_readings 'total >= 3000'
	control stop
	last_frame
	assert_readings 'total >= 3000'
	finish "$STAT"
	assert_status 0
}

@test "query answers by name while counting goes on, under --name, for an ordinary user" {
	as_ordinary_user
	queries --name "p$BASHPID.x"
}

@test "query answers by name under -p, for an ordinary user" {
	as_ordinary_user
	queries --per-thread -p TARGET
}

@test "query answers by name under -a --per-process" {
	need_cpu_wide
	queries -a --per-process
}

@test "query answers by name under a plain -a" {
	need_cpu_wide
	queries -a
	assert_readings 'only | .run == 1 and (has("pid") | not)'
}

@test "a query by name that cannot be met is still acknowledged" {
	need_counting
	fifos ctl ack
	run --separate-stderr count -e page-faults --control fifo:ctl,ack \
		sh -c 'echo query sh >ctl; read -r _ <ack'
	assert_error 125 'query sh' '--per-process'
}

@test "stop ends the count with its frame, and the command runs on" {
	need_counting
	need_breakpoints
	fifos ctl ack
	run --separate-stderr count -e "$STORES" --control fifo:ctl,ack sh -c '
		"$0" store 10; echo query >ctl; read -r _ <ack; cp out.jsonl first
		"$0" store 200; echo stop >ctl; read -r _ <ack; cp out.jsonl second
		"$0" store 3000; exit 7' "$WORKLOAD"
	assert_status 7
	RECORDS=first assert_readings 'values_of == [10]'
	assert_readings 'values_of == [10, 210]'
	cmp second out.jsonl
}

@test "ping waits for the delay to pass" {
	need_counting
	need_breakpoints
	fifos ctl ack
	count -D 200 -e "$STORES" --control fifo:ctl,ack \
		sh -c 'echo ping >ctl; read -r _ <ack; "$0" store 10' "$WORKLOAD"
	assert_readings 'only | is(10)'
}

@test "the example in shell prints a frame after each command, and one at the stop" {
	need_cpu_wide
	own_program
	export HWTALLY
	limited "$BATS_TEST_DIRNAME/../../examples/query_program.sh" "$NAME" page-faults \
		"./$NAME touch 1000" "./$NAME touch 5000" >out.jsonl
	assert_readings 'group_by(.time) | map(total / 1000 | floor) == [1, 6, 6]'
}

@test "the example in shell fails, and does not hang, if stat does" {
	export HWTALLY
	run limited "$BATS_TEST_DIRNAME/../../examples/query_program.sh" make no-such-event true
	((status != 0 && status != 137))
	assert_match "$output" no-such-event
}

# ask [LINE]: sets ANSWER to what the example in C prints before it is ready again.
ask() {
	local line
	ANSWER=
	(($# == 0)) || tell questions "$1"
	while read -r -t "$PATIENCE" line <answers; do
		[[ $line != ready ]] || return 0
		ANSWER+=$line$'\n'
	done
	fail "no answer to '${1-}'"
}

example_in_c() {
	own_program
	fifos ready go over questions answers
	background "$WORKLOAD" thread say ready wait go touch 2000 say over wait go end join
	local owner=$PID
	hear ready
	local worker=$HEARD
	background sh -c 'exec "$0" page-faults,task-clock user <questions >answers' "$1"
	ask
	tell go
	hear over
	ask "processes $NAME"
	assert_match "$ANSWER" "pid $owner page-faults (ok|partial) 20[0-9][0-9]"
	ask "threads $NAME"
	assert_match "$ANSWER" "pid $owner tid $worker page-faults (ok|partial) 20[0-9][0-9]"
	ask "value $NAME page-faults $owner"
	assert_match "$ANSWER" "^pid $owner page-faults (ok|partial) 20[0-9][0-9]"
	ask "value $NAME no-such-metric $owner"
	assert_match "$ANSWER" '^unknown metric: '
	ask "value $NAME page-faults 1"
	assert_match "$ANSWER" '^unknown process: '
	ask stop
	ask "processes $NAME"
	assert_match "$ANSWER" '^stopped: '
}

@test "the example in C starts, queries and stops, and tells the errors apart, for root" {
	need_root
	example_in_c "$EXAMPLES/query_program"
}

@test "the example in C does the same for an ordinary user" {
	cp "$EXAMPLES/query_program" "$EXAMPLES"/../lib/libhwtally.so.* .
	export LD_LIBRARY_PATH=$PWD
	as_ordinary_user
	example_in_c ./query_program
}
