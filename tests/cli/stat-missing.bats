#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# A value that is missing says why, in every format, and takes no other with it.

# Variables come from helpers.bash and `run`; single quotes are for jq and inner shells.
# shellcheck disable=SC2016,SC2153,SC2154

load helpers

# Makes ./setuid, a workload that changes its user at exec. Only the case's user can reach it.
make_setuid_workload() {
	need_root "to make a setuid program"
	cp "$(command -v id)" id
	cp "$WORKLOAD" setuid
	chown $((NOBODY - 1)) id setuid
	chmod 4755 id setuid
	[[ $(./id -u) != 0 ]] || skip "the setuid bit has no effect in $SCRATCH"
	[[ $(</proc/sys/fs/suid_dumpable) != 1 ]] || skip "suid_dumpable is 1, so counters survive"
}

# dropped_in_every_format COMMAND...
dropped_in_every_format() {
	local events=(-e 'task-clock,page-faults')
	count "${events[@]}" "$@"
	assert_readings 'length == 2' 'all(missing("not_counted") and (.reason | test("setuid")))'
	run --separate-stderr hwtally stat "${events[@]}" "$@"
	assert_match "$stderr" 'not counted.*task-clock.*not counted.*page-faults'
	assert_match "$stderr" setuid
	run --separate-stderr hwtally stat -x, "${events[@]}" "$@"
	assert_equal "$(cut -d, -f1 <<<"$stderr" | xargs)" "<not counted> <not counted>"
	run --separate-stderr hwtally stat -j "${events[@]}" "$@"
	assert_equal "$(jq -r '."counter-value"' <<<"$stderr" | xargs)" "<not counted> <not counted>"
	run --separate-stderr hwtally stat --format csv "${events[@]}" "$@"
	assert_equal "$(grep -c ',not_counted,' <<<"$stderr")" 2
}

group_survives_in_either_order() {
	count -e "{$UNSUPPORTED,page-faults,cs}" "$WORKLOAD" touch 500 sleep 20
	assert_readings '.[0] | missing("unsupported")' '.[1] | is(500; 700)' '.[2] | is(20; infinite)'
	count -e "{cs,page-faults,$UNSUPPORTED}" "$WORKLOAD" touch 500 sleep 20
	assert_readings '.[2] | missing("unsupported")' '.[1] | is(500; 700)' '.[0] | is(20; infinite)'
}

@test "root: a setuid command is not counted, in every format" {
	make_setuid_workload
	dropped_in_every_format ./setuid touch 1000 spin 30
}

@test "root: a setuid program under sh -c is not counted, in every format" {
	make_setuid_workload
	dropped_in_every_format sh -c './setuid touch 1000 spin 30; true'
}

@test "user: a setuid program is not counted, directly or under sh -c" {
	need_root "to make a setuid program"
	as_ordinary_user
	make_setuid_workload
	count -e task-clock,cs ./setuid spin 30
	assert_readings 'length == 2' 'all(missing("not_counted"))'
	count -e page-faults sh -c './setuid touch 1000 spin 30; true'
	assert_readings 'only | missing("not_counted")'
}

@test "a setuid program is not counted, however short its work" {
	make_setuid_workload
	count -e page-faults ./setuid
	assert_readings 'only | missing("not_counted")'
}

@test "a setuid program's intervals do not read as idle" {
	make_setuid_workload
	count -I 10 -e task-clock ./setuid spin 50
	assert_readings 'last | missing("not_counted")' 'all(is(0) | not)'
}

@test "a setuid program does not stop CPUs from being counted" {
	make_setuid_workload
	count -a -e page-faults ./setuid touch 1000
	assert_readings 'only | is(1000; infinite)'
}

# Makes ./unreadable, a workload whose exec drops an ordinary user's counters.
make_unreadable_workload() {
	[[ $(</proc/sys/fs/suid_dumpable) != 1 ]] || skip "suid_dumpable is 1, so counters survive"
	install -m 111 "$WORKLOAD" unreadable
}

@test "an exec that may be among lost records makes the counts partial" {
	need_breakpoints
	as_ordinary_user
	need_cpus 1
	make_unreadable_workload
	fifos ready go over
	count_in_background -e "$STORES" taskset -c "${CPUS[0]}" sh -c '
		"$0" store 100 say ready wait go repeat 3000 thread end join end
		./unreadable store 50 say over' "$WORKLOAD"
	hear ready
	kill -STOP "$PID"
	eventually in_state "$PID" T
	tell go
	hear over
	kill -CONT "$PID"
	finish "$PID"
	assert_readings 'only | .status == "partial" and .value == 100' \
		'only | .reason | test("records were lost.*setuid")'
}

@test "without locked memory to watch execs, the counts are partial" {
	need_root "for a user whose locked memory no other test shares"
	need_breakpoints
	NOBODY=$((100000 + BASHPID))
	as_ordinary_user
	make_unreadable_workload
	(($(</proc/sys/kernel/perf_event_mlock_kb) <= 516)) || skip "perf_event_mlock_kb was raised"
	# The rings of the outer three use up what the kernel grants each user beyond ulimit -l.
	local outer=("$HWTALLY" stat -q -e cs)
	local inner=("${outer[@]}" "${outer[@]}" "${outer[@]}" prlimit --memlock=0 "$HWTALLY" stat)
	limited "${inner[@]}" --format jsonl -o out.jsonl -e "$STORES" \
		sh -c '"$0" store 100; ./unreadable store 50' "$WORKLOAD"
	assert_readings 'only | .status == "partial" and (.reason | test("setuid.*ulimit -l"))'
	run --separate-stderr limited "${inner[@]}" --per-process -e "$STORES" true
	assert_error 125 'ulimit -l'
}

@test "ordinary execs are not taken for setuid ones" {
	as_ordinary_user
	count -e task-clock,page-faults sh -c 'for i in 1 2 3 4 5 6 7 8; do env "$0" spin 2; done' \
		"$WORKLOAD"
	assert_readings 'length == 2' 'all(.status == "ok")'
}

@test "root: an unsupported member does not take its group down, in either order" {
	need_root
	group_survives_in_either_order
}

@test "user: an unsupported member does not take its group down, in either order" {
	as_ordinary_user
	group_survives_in_either_order
}

@test "user: cycles without a PMU is unsupported, and not denied" {
	as_ordinary_user
	if grep -qsx 4 /sys/bus/event_source/devices/*/type ||
		compgen -G '/sys/bus/event_source/devices/*/cpus' >/dev/null; then
		skip "this machine has a PMU"
	fi
	count -e '{cycles,cs},{cs,cycles}' "$WORKLOAD" sleep 20
	assert_readings 'named("cycles") | length == 2 and all(missing("unsupported"))' \
		'.[0].reason | test("PMU")' 'named("cs") | length == 2 and all(is(20; infinite))'
}

@test "user: kernel mode is denied, beside an event that counts" {
	need_paranoid_level 2
	as_ordinary_user
	count -e page-faults:k,page-faults "$WORKLOAD" touch 100
	assert_readings '.[0] | missing("denied") and (.reason | test("perf_event_paranoid"))' \
		'.[1] | is(100; 300)'
}

@test "--strict gives 125 for a missing reading, and only then" {
	need_counting
	run --separate-stderr count --strict -e "page-faults,$UNSUPPORTED" true
	assert_error 125 "$UNSUPPORTED"
	run -7 count --strict -e page-faults "$WORKLOAD" exit 7
}
