#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Trace points, from the calls of tests/workloads/tracer.c to the rows of `trace merge`.

# Variables come from helpers.bash; single quotes are for awk and inner shells.
# shellcheck disable=SC2016,SC2154

load helpers

setup() {
	common_setup
	TRACER=${WORKLOAD%/*}/tracer
	export HWTALLY_TRACE=trace
}

tracer() {
	limited "$TRACER" "$@"
}

# merge [FOLDER]: leaves "ns pid tid comm series value" in rows, and standard error in notices.
merge() {
	hwtally trace merge --format csv "${1:-trace}" >rows.csv 2>notices || fail "$(<notices)" || return
	awk -F , 'NR > 1 { print $1, $5, $6, $7, $8, $9 }' rows.csv >rows
}

# Prints the number of rows, if time never falls and each thread's values count up from 0.
counted_rows() {
	awk '$1 < time || $6 != wanted[$3, $5]++ { print "row " NR " is amiss: " $0; exit }
		{ time = $1 } END { print NR }' rows
}

# assert_points N [FOLDER]: each is there once, and nothing is said about them.
assert_points() {
	merge "${2-}" && assert_equal "$(counted_rows)" "$1" && assert_equal "$(<notices)" ""
}

# assert_dropped CALLS CAUSE: the rows and the dropped points add up.
assert_dropped() {
	local dropped
	merge || return
	assert_match "$(<notices)" "dropped [0-9]+ trace points?: .*$2" || return
	dropped=$(sed -n 's/.* dropped \([0-9]*\) .*/\1/p' notices | awk '{ n += $1 } END { print n }')
	assert_equal "$(($(wc -l <rows) + dropped))" "$1"
}

files() {
	find trace -type f | wc -l
}

# with_mounts SCRIPT: runs it where its mounts are its own. $0 is the tracer.
with_mounts() {
	unshare -Urm mount -t tmpfs none /mnt 2>/dev/null || skip "nothing can be mounted here"
	limited unshare -Urm sh -ec "$1" "$TRACER"
}

# Each value is a time before its own call, and after the one before. 2 us allow for a busy machine.
assert_times() {
	merge || return
	assert_equal "$(awk '$1 < $6 - 2000 || time > $6 + 2000 { print "amiss: " time, $0; exit }
		{ time = $1 } END { print NR }' rows)" "$1"
}

@test "two million points merge to two million rows, each once and in its thread's order" {
	tracer threads 1 4 500000
	assert_points 2000000
}

@test "a report reads the folder, and tells of dropped points" {
	tracer points 1000 null-name null-name
	run --separate-stderr hwtally trace report trace
	assert_status 0
	assert_match "$output" 'count.*999'
	assert_match "$stderr" 'dropped 2 trace points'
}

@test "an ordinary user gets the folder made, with its parents" {
	cp "$TRACER" .
	drop_privileges
	HWTALLY_TRACE=a/b/c/ limited ./tracer points 10
	assert_points 10 a/b/c
}

@test "with no folder named, nothing is written" {
	HWTALLY_TRACE='' tracer points 10 null-name
	limited env -u HWTALLY_TRACE "$TRACER" points 10
	assert_equal "$(ls -A)" ""
}

@test "a program may name the folder itself before its first point" {
	HWTALLY_TRACE='' tracer setenv trace points 10
	assert_points 10
}

@test "what was written outlives a crash, a kill, _exit and exec" {
	for ending in 'die 11' 'die 9' quit 'exec true'; do
		for count in 1 20000; do
			rm -rf trace
			# shellcheck disable=SC2086
			run tracer points $count $ending
			assert_points $count
		done
	done
}

@test "a kill at any moment leaves each thread's first points, with no gap and none twice" {
	for count in 3000 30000 100000; do
		rm -rf trace
		run tracer points 1 leave-running points $count die 9
		merge
		assert_match "$(counted_rows)" '^[0-9]+$'
		(($(wc -l <rows) > count))
	done
}

@test "times are the kernel's, at any pace, also in a program that dies young" {
	run tracer timed 3 0 die 9
	assert_times 3
	rm -r trace
	tracer timed 50000 0 timed 200 50 timed 10000 0 timed 3 30000 timed 1000 0
	assert_times 61203
}

@test "where the kernel does not trust the timestamp counter, its clock is used" {
	echo 'hpet acpi_pm' >offered
	with_mounts 'mount --bind offered /sys/devices/system/clocksource/*0/available_clocksource
		"$0" timed 20000 0 timed 3 10000'
	assert_times 20003
	# The first anchor's rate is 1.0.
	assert_equal "$(od -An -tf4 -j68 -N4 trace/* | xargs)" 1
}

@test "any value and any text are kept" {
	tracer extremes
	hwtally trace merge --format jsonl trace >out
	grep -F '"series":"","value":-9223372036854775808}' out
	grep -F '"series":"a,\"b\"\n","value":9223372036854775807}' out
}

@test "very many names in one buffer are told apart by their text" {
	tracer names 20000
	merge
	assert_equal "$(awk '$5 == $6' rows | wc -l)" 40000
}

@test "a name may have 65535 bytes; a longer or null one is a dropped point" {
	tracer long-name 65535 long-name 65536 long-name 1000000 long-name 8
	assert_dropped 4 'longer than 65535 bytes'
	assert_equal "$(awk '{ print length($5) }' rows | xargs)" "65535 8"
	rm -r trace
	tracer null-name
	assert_dropped 1 NULL
}

@test "thousands of short threads share a few files, and keep their ids and last names" {
	tracer threads 1000 2 3
	merge
	assert_equal "$(awk '$4 == "worker" && $6 == seen[$3]++ % 3' rows | wc -l)" 6000
	(($(files) <= 2))
}

@test "a signal handler may interrupt a call" {
	total=$(tracer interrupted 200)
	assert_points "$total"
}

@test "calls during exit are kept, and a thread may run on" {
	COUNT_LAST=1 tracer at-exit 10000 points 5
	assert_points 10006
	rm -r trace
	tracer points 1 leave-running points 10000
	merge
	assert_match "$(counted_rows)" '^[0-9]+$'
}

@test "a child starts clean, and overwrites nothing of its parent's" {
	for way in fork clone; do
		rm -rf trace
		tracer points 100 $way 20000 points 100 $way 5 points 20000
		assert_points 40205
		assert_equal "$(cut -d ' ' -f 2 rows | sort -u | wc -l)" 3
	done
}

@test "a second run overwrites nothing, even with the same pid" {
	tracer points 10 exec "$TRACER" points 20
	tracer points 30
	merge
	assert_equal "$(wc -l <rows) $(files)" "60 3"
}

@test "a chdir moves nothing, before the first point or after it" {
	mkdir -p a/b
	tracer chdir a points 10 chdir b threads 1 1 10 close-all points 20000
	assert_points 20020
	assert_equal "$(find a -name trace)" ""
}

@test "a program may close all descriptors, and its own files are left alone" {
	tracer points 10 close-all points 20000 close-all fork 10
	assert_points 20020
	[[ -e own && ! -s own ]]
	rm -r trace
	tracer close-output
	assert_points 1
}

@test "with no descriptor free, a file that is open goes on, and other points are counted" {
	tracer points 1 descriptors 0 points 20000 threads 1 1 7 descriptors 64
	assert_dropped 20008 'ulimit -n'
	assert_equal "$(counted_rows)" 20001
	rm -r trace
	tracer descriptors 0 points 5 descriptors 64 points 20000
	assert_dropped 20005 'ulimit -n'
	assert_equal "$(wc -l <rows)" 20000
}

@test "a limit on the size of files drops points, and raises no signal" {
	for bytes in 3000 200000; do
		rm -rf trace
		limited prlimit --fsize=$bytes "$TRACER" points 100000
		assert_dropped 100000 'ulimit -f'
		assert_match "$(counted_rows)" '^[1-9][0-9]+$'
	done
	rm -r trace
	limited prlimit --fsize=0 "$TRACER" points 10
	assert_equal "$(files)" 0
}

@test "a full disk drops points, and raises no signal" {
	mkdir disk
	for size in 8k 256k; do
		rm -rf trace
		with_mounts "mount -t tmpfs -o size=$size none disk
			HWTALLY_TRACE=disk \"\$0\" points 100000 threads 1 3 10000
			cp -r disk trace"
		assert_dropped 130000 'No space left'
		assert_match "$(counted_rows)" '^[1-9][0-9]+$'
	done
}

@test "a folder that cannot be made does not stop the program, whose regions' report tells of it" {
	touch file
	for folder in file file/below /proc/none "$(printf 'x%.0s' {1..5000})"; do
		said=$(HWTALLY_TRACE=$folder HWTALLY_OUTPUT=/dev/stdout \
			tracer null-name points 1000 threads 1 2 10 fork 10 region)
		assert_match "$said" "1023 trace points were dropped, .*${folder:0:20}"
	done
	assert_equal "$(ls -A)" file
}

@test "a link under the name of a file is not followed" {
	mkdir trace
	echo kept >victim
	limited sh -c 'ln -s ../victim "trace/$(uname -n)-$$-0.hwt"
		ln -s ../absent "trace/$(uname -n)-$$-1.hwt"; exec "$0" points 10' "$TRACER"
	assert_equal "$(<victim)" kept
	[[ ! -e absent ]]
	find trace -type l -delete
	assert_points 10
}

@test "the folder may be one's own link, but not a stranger's in a public place" {
	need_root "to give a link away"
	mkdir -m 777 public
	mkdir target
	ln -s ../target public/link
	HWTALLY_TRACE=public/link/own tracer points 10
	assert_points 10 target/own
	chown -h "$NOBODY" public/link
	HWTALLY_TRACE=public/link tracer points 10
	HWTALLY_TRACE=public/link/below tracer points 10
	assert_equal "$(ls target)" own
}

@test "a setuid program ignores the variable" {
	need_root "to make a setuid program"
	[[ $(findmnt -no OPTIONS -T .) != *nosuid* ]] || skip "this file system is nosuid"
	cp "$TRACER" .
	chown "$NOBODY" . tracer
	chmod u+s tracer
	ASAN_OPTIONS=detect_leaks=0 limited ./tracer points 10 quit
	[[ ! -e trace ]]
}

@test "a file that is cut short or damaged loses only what is touched, and says so" {
	tracer points 30000
	for size in 100 70000 150000; do
		head -c $size trace/* >cut.hwt
		run --separate-stderr hwtally trace merge --format csv cut.hwt
		assert_status 1
		assert_match "$stderr" 'cut short'
	done
	cp trace/* bad.hwt
	printf 'damage' | dd of=bad.hwt bs=1 seek=80000 conv=notrunc status=none
	run --separate-stderr hwtally trace merge --format csv -o rows.csv bad.hwt
	assert_status 1
	(($(wc -l <rows.csv) > 21000))
}
