#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# trace record, and merging what it wrote.

# Variables come from helpers.bash and `run`; single quotes are for jq and inner shells.
# shellcheck disable=SC2016,SC2153,SC2154

load helpers

record() {
	hwtally trace record -q -o run.hwt "$@"
}

# assert_merged FORMAT FILTER: the filter is true of run.hwt, merged.
assert_merged() {
	hwtally trace merge --format "$1" -o merged run.hwt
	jq -e "$2" merged >/dev/null || fail "false: $2, of $(head -c 2000 merged)"
}

@test "200 forced migrations are recorded for an ordinary user" {
	as_ordinary_user
	need_cpus 2
	AS+=(taskset -c "${CPUS[0]}")
	record "$WORKLOAD" migrate 200 "${CPUS[1]}" "${CPUS[0]}"
	assert_merged cfa "(.values | length) == 200 and (.values | map(.[2:]) | unique) ==
		[[${CPUS[0]}, ${CPUS[1]}], [${CPUS[1]}, ${CPUS[0]}]]"
}

@test "late threads and children are there under their last names" {
	need_counting
	record "$WORKLOAD" thread name 'a "b"' sleep 3 end fork name child sleep 3 end join
	assert_merged chrome '[.traceEvents[] | select(.ph == "X") | .name] |
		any(startswith("a \"b\"")) and any(startswith("child")) and any(startswith("workload"))'
}

@test "a process can be attached to, and is followed to its end" {
	as_ordinary_user
	start_target thread name late sleep 20 end join
	record -p "$TARGET" "${RELEASE[@]}"
	assert_merged chrome '[.traceEvents[] | select(.ph == "X" and (.name | startswith("late")))] |
		length >= 20'
}

@test "a thread that was running before the attach is shown as running" {
	need_counting
	background "$WORKLOAD" spin 30000
	record -p "$PID" --timeout 300
	assert_merged chrome '[.traceEvents[] | select(.ph == "X") | .dur] | add > 1000'
}

@test "--regions puts the command's regions and trace points into the recording" {
	local counts='[.[] | select(.series == "count" or .series == "empty") | [.series, .comm]] |
		group_by(.) | map(.[0] + [length])'
	cp "${WORKLOAD%/*}/tracer" .
	as_ordinary_user
	mkdir -m 777 tmp
	TMPDIR=$PWD/tmp record --regions ./tracer region points 3000 threads 1 2 10
	assert_equal "$(hwtally trace merge --format jsonl run.hwt | jq -cs "$counts")" \
		'[["count","tracer",3000],["count","worker",20],["empty","tracer",2]]'
	assert_equal "$(ls -A tmp)" ''
	record ./tracer region points 10
	assert_equal "$(hwtally trace merge --format jsonl run.hwt | jq -cs "$counts")" '[]'
	run --separate-stderr record --regions true
	assert_error 0 'no process left a region'
	run --separate-stderr record --regions -p $$
	assert_error 125 HWTALLY_TRACE
}

@test "the exit status is the command's, and one that cannot start spares the file" {
	need_counting
	run -7 record "$WORKLOAD" exit 7
	cp run.hwt before
	run -127 record ./absent
	cmp before run.hwt
	run --separate-stderr hwtally trace record
	assert_error 125 'nothing to record'
	run --separate-stderr hwtally trace record -o absent/run.hwt touch ran
	assert_error 125 absent
	[[ ! -e ran ]]
}

@test "a full disk is an error" {
	need_counting
	run --separate-stderr hwtally trace record -o /dev/full true
	assert_error 125 'space|full'
}

@test "a recorder that is killed leaves what it had written" {
	need_counting
	background "$HWTALLY" trace record -o run.hwt "$WORKLOAD" sleep 100000
	eventually bash -c '(($(stat -c %s run.hwt 2>/dev/null || echo 0) > 2000))'
	kill_tree "$PID"
	run --separate-stderr hwtally trace merge --format csv run.hwt
	assert_match "$stderr" 'no end'
	assert_match "$output" 'switch-in'
}

@test "a cut or damaged recording loses only the blocks that are hit" {
	need_counting
	record "$WORKLOAD" sleep 3000
	whole=$(hwtally trace merge --format csv run.hwt | wc -l)
	size=$(stat -c %s run.hwt)

	head -c $((size - 80)) run.hwt >cut.hwt
	cp run.hwt hit.hwt
	printf 'XXXX' | dd of=hit.hwt bs=1 seek=$((size - 100)) conv=notrunc status=none
	for file in cut.hwt hit.hwt; do
		run --separate-stderr hwtally trace merge --format csv "$file"
		assert_status 1
		assert_match "$stderr" "$file: .*(damaged|cut short)"
		((${#lines[@]} > whole / 3 && ${#lines[@]} < whole))
	done
}

@test "a recording of a newer version is refused by name" {
	printf '\x89HWT\r\n\x1a\n\x09\0\0\0\x10\0\0\0' >new.hwt
	run --separate-stderr hwtally trace merge new.hwt
	assert_error 2 'version 9'
}

@test "records that are lost are counted" {
	need_counting
	# The recorder sleeps while the command switches.
	run --separate-stderr hwtally trace record -o run.hwt sh -c \
		'kill -STOP $PPID; "$0" thread sleep 15000 end thread sleep 15000 end \
			thread sleep 15000 end join; kill -CONT $PPID; sleep 0.3' "$WORKLOAD"
	assert_match "$stderr" '[0-9]+ records were lost'
	run --separate-stderr hwtally trace merge run.hwt
	assert_match "$stderr" 'lost'
}

@test "lost records are counted even if no later record tells of them" {
	need_counting
	need_cpus 1
	(($(uname -r | cut -d . -f 1) >= 6)) || skip "the kernel counts lost records since 6.0"
	fifos ready
	# The command ends while the recorder sleeps and the ring is full.
	background "$HWTALLY" trace record -o run.hwt taskset -c "${CPUS[0]}" sh -c \
		'kill -STOP $PPID; exec "$0" thread yield 20000 end yield 20000 join say ready' \
		"$WORKLOAD" 2>said
	hear ready
	eventually has_ended "$HEARD"
	kill -CONT "$PID"
	finish "$PID"
	assert_match "$(<said)" '[0-9]{4,} records were lost'
	lost=${BASH_REMATCH[0]}
	run --separate-stderr hwtally trace merge run.hwt
	assert_match "$stderr" "$lost"
	refute_match "$stderr" 'may have been lost'
}
