#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Nothing that goes wrong with regions harms the program, and all of it is told.

# Variables come from the helpers and `run`, and each case has its own. "done" is a step.
# shellcheck disable=SC1010,SC2016,SC2030,SC2031,SC2034,SC2154

load regions

@test "an end without a begin" {
	run -0 marked end stray begin a end a
	assert_match "$output" "^end: ENOENT: region 'stray'"
	assert_readings "$(sum stray page-faults) | missing(\"not_counted\")" \
		"$(sum a calls) | is(1)" 'all(.remark == "ends without a begin: 1")'
}

@test "crossed regions keep their counts" {
	count_stores
	run -0 marked begin a store 1 begin b store 10 end a store 100 end b
	assert_equal "${#lines[@]}" 1
	assert_match "$output" "^end: EINVAL: region 'a' .* 'b'"
	assert_readings "$(sum a "$STORES") | is(11) and (.reason | test(\"crossed\"))" \
		"$(sum b "$STORES") | is(110)" 'all(.remark == "crossed regions: 1")'
}

@test "a null or empty name" {
	run -0 marked begin NULL end NULL begin '' end ''
	assert_equal "$(grep -c EINVAL <<<"$output")" 4
	assert_readings 'only | missing("not_counted") and (.remark | test("null or empty name: 4"))'
}

@test "a region that never ends" {
	count_stores
	marked begin a store 5 end a begin a begin b store 100 exit
	assert_readings "$(sum a "$STORES") | .status == \"partial\" and .value == 5" \
		"$(sum b "$STORES") | missing(\"not_counted\")" "$(sum b time) | .value == null"
}

@test "a loop that forgets its end meets a limit" {
	run -0 marked repeat 1048577 begin a done
	assert_match "$output" "^begin: ENOMEM: .*1048576"
	assert_readings 'all(.remark | test("no room: 1"))'
}

@test "events that cannot be counted leave the others alone" {
	HWTALLY_EVENTS=$UNSUPPORTED,page-fautls,user_time,page-faults
	run -0 marked begin a end a
	assert_match "$output" "^begin: E[A-Z]+: cannot count $UNSUPPORTED"
	assert_readings 'map(select(.index < 3)) | length == 6 and all(.value == null and .reason > "")' \
		"$(sum a page-faults) | .status == \"ok\""
}

@test "a malformed list, or an unknown metric, still leaves calls and time" {
	HWTALLY_EVENTS='{page-faults' HWTALLY_METRICS=nonsense run -0 marked begin a end a
	assert_match "$output" "^begin: E"
	assert_readings "$(sum a calls) | is(1)" 'tostring | test("nonsense") and test("ends the group")'
}

@test "a kernel that refuses every counter" {
	inject EPERM
	run -0 marked begin a end a
	assert_readings "$(sum a page-faults) | missing(\"denied\")" "$(sum a calls) | is(1)"
}

@test "many threads leave the program some descriptors" {
	ulimit -n 64
	run -0 marked threads 100 begin a end a done
	assert_match "$output" "ulimit -n"
	assert_readings "$(sum a page-faults) | .status == \"partial\"" "$(sum a calls) | is(100)" \
		"$(shares a page-faults) | map(select(.value)) | length | between(20; 46)"
}

@test "a program that closes our descriptors gets no wrong count" {
	run -0 marked begin a close-all end a
	assert_match "$output" "^end: EIO"
	assert_readings "$(sum a page-faults) | missing(\"not_counted\")"
}

@test "files that take the numbers of our descriptors are not read or closed" {
	local reuse
	head -c 4096 /dev/zero | tee data >copy
	chmod 666 data
	for reuse in 'close-all open data' 'cover data'; do
		# shellcheck disable=SC2086 # They are several steps.
		run -0 marked threads 1 begin a end a $reuse begin b end b done offsets
		assert_match "$output" $'^begin: EIO: .*must not close.*\nend: EIO'
		assert_equal "${lines[-1]}" "61 open, at offset 0"
		assert_readings "$(sum b page-faults) | missing(\"not_counted\")" "$(sum b calls) | is(1)"
		cmp data copy
	done
	run -0 marked begin a cover data fork offsets done
	assert_equal "$output" "61 open, at offset 0"
}

@test "an empty pipe that takes those numbers does not block a region" {
	mkfifo -m 666 fifo
	run -0 marked begin a cover fifo end a
	assert_match "$output" "^end: EIO"
}

@test "another thread's counters that take those numbers are not taken for ours" {
	run -0 marked begin a close-all lingering begin b end b done end a finish 4>&- 5>&-
	assert_match "$output" "^end: EIO"
	assert_readings "$(sum a page-faults) | missing(\"not_counted\")"
}

@test "counters keep clear of standard streams that are closed" {
	limited sh -c './marked begin a close-all end a <&- 2>&-' >said
	assert_match "$(<said)" "^end: EIO"
}

@test "the totals never go to a file that has taken the number of their descriptor" {
	install -m 666 /dev/null data
	ln -s /dev/fd/7 link
	for HWTALLY_OUTPUT in /dev/fd/7 link; do
		run -0 marked begin a end a cover data finish 7>/dev/null
		assert_match "$output" "^finish: EBADF: .*descriptor 7"
		run -0 marked cover data begin a end a finish 7>/dev/null
		assert_match "$output" "^finish: EBADF: .*descriptor 7"
	done
	HWTALLY_OUTPUT=-
	limited sh -c './marked open data begin a end a 2>&-'
	[[ ! -s data ]]
}

@test "a standard error that is redirected gets the table" {
	install -m 666 /dev/null log
	HWTALLY_OUTPUT=- marked close 2 open log begin solve end solve
	assert_match "$(<log)" solve
	HWTALLY_OUTPUT=- marked begin later end later close 2 open log
	assert_match "$(<log)" later
}

@test "an output that cannot be written" {
	for HWTALLY_OUTPUT in nowhere/out.jsonl . out-%q; do
		run -0 --separate-stderr marked begin a end a
		assert_match "$output" "^begin: E[A-Z]+: HWTALLY_OUTPUT: "
		assert_equal "$stderr" ""
	done
}

@test "a full disk" {
	HWTALLY_OUTPUT=/dev/full
	marked begin a end a
	run -0 marked begin a end a finish
	assert_match "$output" "^finish: ENOSPC: cannot write to /dev/full"
}

@test "a limit on file size spoils no file, and its signal is not felt" {
	marked begin old end old
	cp out.jsonl old.jsonl
	limited sh -c 'ulimit -f 1; exec ./marked names 100'
	cmp out.jsonl old.jsonl
	# The first parts of these totals fit.
	limited sh -c 'ulimit -f 8000; exec ./marked names 10000'
	cmp out.jsonl old.jsonl
	limited sh -c 'ulimit -f 20; exec ./marked fork begin child end child done names 100'
	assert_readings 'length > 0 and all(.region == "child")'
}

@test "a reader that has gone, or never came" {
	mkfifo -m 666 fifo
	HWTALLY_OUTPUT=fifo marked begin a end a
	exec {both}<>fifo
	exec {writer}>fifo {both}>&-
	HWTALLY_OUTPUT=- limited env --default-signal ./marked begin a end a 2>&"$writer"
}

@test "a setuid program ignores the variables" {
	need_root "to make one"
	[[ $(findmnt -no OPTIONS -T .) != *nosuid* ]] || skip "the folder is mounted nosuid"
	[[ $(ldd "$MARKED") != *libasan* ]] || skip "the sanitizer cannot run so"
	grep -q '^NoNewPrivs:.0' /proc/self/status || skip "no program may gain privileges here"
	drop_privileges
	chown 0 marked
	chmod u+s marked
	run -0 marked begin a end a read
	assert_match "$output" "^read: ENODATA"
	[[ ! -e out.jsonl ]]
}
