#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The exit status, signals, and what the workload gets from its parent.

# Variables come from helpers.bash and `run`; single quotes are for jq and inner shells.
# shellcheck disable=SC2016,SC2153,SC2154

load helpers

setup() {
	common_setup
	need_counting
}

# signal_is_forwarded NAME NUMBER
signal_is_forwarded() {
	fifos said go
	count_in_background -e page-faults "$WORKLOAD" touch 500 say said wait go
	hear said
	kill "-$1" "$PID"
	finish "$PID"
	assert_status $((128 + $2))
	[[ ! -e /proc/$HEARD ]]
	assert_readings 'only | is(500; 700)'
}

@test "the command's status is passed on, with its counts" {
	run -7 count -e page-faults "$WORKLOAD" touch 100 exit 7
	assert_readings 'only | is(100; 300)'
}

@test "a command killed by signal N gives 128+N, with its counts" {
	run -139 count -e page-faults "$WORKLOAD" touch 100 signal 11
	assert_readings 'only | is(100; 300)'
	run -137 count -e page-faults "$WORKLOAD" touch 300 signal 9
	assert_readings 'only | is(300; 500)'
}

@test "-I passes the status on too" {
	run -7 count -I 10 -e page-faults "$WORKLOAD" spin 15 exit 7
}

@test "-r gives the status of the first run that fails" {
	printf '%s\n' 5 0 0 >statuses
	run -5 count -r 3 -e page-faults sh -c 'read -r n; exit "$n"' <statuses
	printf '%s\n' 0 6 7 >statuses
	run -6 count -r 3 -e page-faults sh -c 'read -r n; exit "$n"' <statuses
}

@test "a command that is not found gives 127, and one that is not executable 126" {
	run -127 --separate-stderr hwtally stat -e page-faults no-such-program
	assert_error 127 no-such-program
	touch plain
	run --separate-stderr hwtally stat -e page-faults ./plain
	assert_error 126 plain
}

@test "--timeout ends the command and its children, prints, and gives 0" {
	local pid
	fifos go
	count -e task-clock --timeout 150 "$WORKLOAD" say pids fork say pids wait go end wait go
	assert_readings 'only | .status == "ok" and .time >= 0.149'
	touch pids
	while read -r pid; do
		eventually has_ended "$pid"
	done <pids
}

@test "a command that ends before --timeout gives its own status" {
	run -7 count -e page-faults --timeout 3600000 "$WORKLOAD" exit 7
}

@test "SIGTERM is forwarded, the command is reaped and the counts are printed" {
	signal_is_forwarded TERM 15
}

@test "SIGINT to hwtally alone is forwarded" {
	signal_is_forwarded INT 2
}

@test "SIGTERM reaches the command's children too" {
	fifos said go
	count_in_background -e page-faults "$WORKLOAD" fork say said wait go end wait go
	hear said
	kill -TERM "$PID"
	finish "$PID"
	eventually has_ended "$HEARD"
}

@test "SIGTERM ends a command that is stopped" {
	fifos said go
	count_in_background -e page-faults "$WORKLOAD" say said wait go
	hear said
	kill -STOP "$HEARD"
	eventually in_state "$HEARD" T
	kill -TERM "$PID"
	finish "$PID"
	assert_status 143
}

@test "a command that is stopped and continued is counted to its end" {
	fifos said go
	count_in_background -e page-faults "$WORKLOAD" say said wait go touch 500 exit 7
	hear said
	kill -STOP "$HEARD"
	eventually in_state "$HEARD" T
	kill -CONT "$HEARD"
	tell go
	finish "$PID"
	assert_status 7
	assert_readings 'only | is(500; 700)'
}

@test "with no command, Ctrl-C prints the counts and leaves the target alone" {
	start_target touch 500
	fifos ctl ack
	count_in_background -e page-faults -p "$TARGET" --control fifo:ctl,ack
	control enable
	"${RELEASE[@]}"
	kill -INT "$PID"
	finish "$PID"
	assert_status 0
	assert_readings 'only | is(500; 700)'
	in_state "$TARGET" RS
}

@test "the status is passed on when SIGCHLD was ignored" {
	run -7 limited env --ignore-signal=CHLD "$HWTALLY" stat -e page-faults "$WORKLOAD" exit 7
}

@test "the command gets its arguments byte for byte" {
	local words=('' ' a  b ' $'\n' $'\xff\xfe' '*' '$HOME' "'\"\\" -e --help -- -o '%p')
	printf '[%s]' "${words[@]}" >expected
	count -e page-faults printf '[%s]' "${words[@]}" >got
	cmp expected got
	count -e page-faults -- printf '[%s]' "${words[@]}" >got
	cmp expected got
	iconv -f UTF-8 -t UTF-8 out.jsonl >/dev/null
}

@test "the command keeps its standard streams and its environment" {
	run --separate-stderr count -e page-faults sh -c 'cat; echo err >&2' <<<in
	assert_equal "$output/$stderr" in/err
	assert_equal "$(count -e page-faults env | cksum)" "$(limited env | cksum)"
}

@test "the command inherits none of hwtally's descriptors" {
	fifos ctl ack
	assert_equal "$(count -I 1000 --control fifo:ctl,ack ls /proc/self/fd)" \
		"$(limited ls /proc/self/fd)"
}

@test "the command gets the signal settings that hwtally got" {
	local setting show=(grep -E '^Sig(Blk|Ign)' /proc/self/status)
	for setting in --default-signal --ignore-signal=INT,HUP,PIPE,CHLD --block-signal=USR1,TERM; do
		assert_equal "$(limited env "$setting" "$HWTALLY" stat -o out -I 1000 "${show[@]}")" \
			"$(limited env "$setting" "${show[@]}")"
	done
}

@test "hwtally raises its own soft limit on open files, and not the command's" {
	AS+=(prlimit --nofile=32:)
	run --separate-stderr count -r 2 -e "$(repeated 64 page-faults)" \
		--post 'ulimit -Sn' sh -c 'ulimit -Sn'
	assert_status 0
	assert_equal "${lines[*]}" "32 32 32 32"
	assert_readings 'length == 64' 'all(.status == "ok")'
}
