#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Rows for each thread and process: none is missing, however late or short its life.

# Variables come from helpers.bash and `run`; single quotes are for jq and for sh -c.
# shellcheck disable=SC2016,SC2034,SC2154

load helpers

# A thread takes a few faults of its own, for its stack and for code that runs for the first time.
SLACK=60

need_exit_records() {
	hwtally stat -v --per-thread -e page-faults true 2>&1 | grep -q 'record of its exit' ||
		skip "this kernel writes no record of a thread's counts at its exit"
}

late_thread() {
	fifos born resume ctl ack
	start_target thread name late say born wait resume touch 20000 end join
	eventually in_state "$TARGET" S
	count_in_background --per-thread -e page-faults -p "$TARGET" --control fifo:ctl,ack
	control ping
	tell go
	hear born
	# To answer, an ordinary user's hwtally must find the thread.
	control query
	tell resume
	hear over
	control stop
	finish "$PID"
	jq -cs 'last.time as $time | .[] | select(.time == $time)' out.jsonl >last.jsonl
	RECORDS=last.jsonl
	assert_readings "of(\"late\") | only | .pid == $TARGET and .tid != $TARGET and
		.state == \"exited\" and (.value | between(20000; 20000 + $SLACK))" \
		"map(select(.tid == $TARGET)) | only | is(0; $SLACK) and .state == null"
}

@test "a thread born after the attach shows its 20,000 pages under its own name, for root" {
	need_cpu_wide
	late_thread
	assert_readings 'of("late") | only | .status == "ok"'
}

@test "an ordinary user sees that thread too, and is told that its start is missing" {
	as_ordinary_user
	need_paranoid_level 2
	late_thread
	assert_readings 'of("late") | only | .status == "partial" and .reason > ""'
}

short_threads() {
	count --per-thread -e page-faults "$WORKLOAD" \
		repeat 500 thread name short touch 100 end join end
	assert_readings 'of("short") | length == 500 and (map(.tid) | unique | length) == 500' \
		"of(\"short\") | all(is(100; 100 + $SLACK) and .state == \"exited\")" \
		'of("workload") | only | .tid == .pid and is(1; 1000)'
}

@test "500 short threads of a command give an ordinary user 500 right rows" {
	as_ordinary_user
	need_exit_records
	short_threads
}

@test "a thread that execs does not get the counts of the leader whose id it takes" {
	as_ordinary_user
	need_exit_records
	count --per-thread -e page-faults "$WORKLOAD" fork name leader touch 5000 \
		thread touch 1000 exec "$WORKLOAD" name survivor end end join end join
	assert_readings 'all(.status == "ok")' "of(\"leader\") | only | is(5000; 5000 + $SLACK)" \
		'of("survivor") | only | .tid == .pid and is(1000; 2000)'
}

@test "root gets the rows of 500 short threads too, of the command and of the whole machine" {
	need_cpu_wide
	short_threads
	cp "$WORKLOAD" mine
	count -a --per-thread -e page-faults ./mine repeat 500 thread name short touch 100 end join end
	assert_readings "(of(\"mine\") | map(.pid)) as \$mine | of(\"short\") |
		map(select(.pid | IN(\$mine[]))) | length == 500 and all(is(100; 100 + $SLACK))"
}

@test "the search for a command is not in its first thread's clock, if switches are sampled" {
	need_cpu_wide
	PATH="$(printf '/proc/self/%d:' {1..4000})$PATH" count -I 10000 --per-thread -e task-clock true
	assert_readings 'of("true") | length > 0 and all(.raw < .enabled_ns * 1.1 + 100000)'
}

exact_rows() {
	need_breakpoints
	local steps=(store 1 thread name a store 20 end thread name b store 300 end
		fork name child store 4000 thread name c store 50000 end join end join)
	count --per-thread -e "$STORES" "$WORKLOAD" "${steps[@]}"
	assert_readings 'map(select(.tid) | [.comm, .value]) | sort_by(.[1]) ==
		[["workload", 1], ["a", 20], ["b", 300], ["child", 4000], ["c", 50000]]' \
		'total == 54321'
	count --per-process -e "$STORES" "$WORKLOAD" "${steps[@]}"
	assert_readings 'map(select(.pid) | [.comm, .value]) | sort_by(.[1]) ==
		[["workload", 321], ["child", 54000]]' 'total == 54321' 'all(has("tid") | not)'
}

@test "the rows of a command are exact, and add up to its total, for an ordinary user" {
	as_ordinary_user
	need_exit_records
	exact_rows
}

@test "the rows of a command are exact, and add up to its total, for root" {
	need_root
	exact_rows
}

attached_total() {
	need_breakpoints
	start_target store 7 repeat 40 thread store 100 end join end
	count --per-thread -e "$STORES" -p "$TARGET" "${RELEASE[@]}"
	assert_readings 'total == 4007' "map(select(.tid == $TARGET)) | only | .value == 7"
}

@test "what an ordinary user's attach cannot credit is a row, so that the sum is right" {
	as_ordinary_user
	attached_total
}

@test "root's attach credits every short thread" {
	need_cpu_wide
	attached_total
	assert_readings 'map(select(.value == 100 and .tid)) | length == 40'
}

attach_under_churn() {
	local i
	fifos ready
	background "$WORKLOAD" say ready repeat 100000000 \
		thread sleep 1 end thread sleep 2 end fork sleep 1 end join end
	hear ready
	for ((i = 0; i < 50; i++)); do
		count --per-thread -e page-faults,task-clock -p "$PID" --timeout 5
		grep -q "\"tid\":${PID}[,}]" out.jsonl || fail "attach $i lacks the first thread"
	done
}

@test "50 of 50 attaches succeed while threads come and go, for an ordinary user" {
	as_ordinary_user
	attach_under_churn
}

@test "50 of 50 attaches succeed while threads come and go, for root" {
	need_root
	attach_under_churn
}

# attach_to_busy STEP...: counts the stores of a process that starts threads until the gate opens.
attach_to_busy() {
	rm -f ready gate over log
	fifos ready gate over
	background "$WORKLOAD" say ready "$@" join say over
	hear ready
	count --per-process -e "$STORES" -p "$PID" "$WORKLOAD" say gate wait over
	finish "$PID"
}

@test "a thread that is born during an ordinary user's attach is counted once" {
	local i right
	local grow=(thread until gate 400 thread await gate store 10 log log 10 end sleep 2 end join end)
	as_ordinary_user
	need_breakpoints
	for ((i = 0; i < 10; i++)); do
		attach_to_busy "${grow[@]}" "${grow[@]}"
		right=$((10 * $(wc -l <log)))
		assert_readings "total == $right or all(.reason // \"\" | test(\"attach|lost\"))"
	done
}

@test "root's attach follows chains of threads, of which each starts the next and ends" {
	local i relay=(thread relay gate store 1000 end end)
	need_cpu_wide
	need_breakpoints
	for ((i = 0; i < 10; i++)); do
		attach_to_busy "${relay[@]}" "${relay[@]}" "${relay[@]}" "${relay[@]}"
		assert_readings 'total == 4000 or any(.reason // "" | test("lost"))'
	done
}

@test "intervals count each of 4000 short threads once, for an ordinary user" {
	as_ordinary_user
	need_breakpoints
	count --per-process -I 5 -e "$STORES" "$WORKLOAD" \
		repeat 1000 repeat 4 thread store 6 end end join end
	assert_readings 'total == 24000'
}

@test "--control is exact for an ordinary user's processes, while threads create threads" {
	cp "${WORKLOAD%/*}/toggler" .
	fifos ctl ack
	as_ordinary_user
	need_breakpoints
	count --per-process -D -1 --control fifo:ctl,ack -e "mem:$(./toggler address)/8:w:u" \
		./toggler control 50
	assert_readings 'total == 5000'
}

@test "a thread that is born during the delay has only what it does afterwards" {
	as_ordinary_user
	need_breakpoints
	fifos ctl ack ready go
	count_in_background --per-thread -D -1 --control fifo:ctl,ack -e "$STORES" "$WORKLOAD" \
		thread store 1 end join thread name late store 20 say ready wait go store 300 end join
	hear ready
	control enable
	tell go
	finish "$PID"
	assert_readings 'total == 300' 'of("late") | only | is(300)'
}

@test "a thread's switches are the same with intervals as without, for root" {
	local options
	need_cpu_wide
	for options in '' '-I 100000 --summary'; do
		# shellcheck disable=SC2086 # Several words.
		count --per-thread $options -e context-switches "$WORKLOAD" \
			repeat 200 thread name short sleep 3 end join end
		# Some are preempted too, but none has the switch that follows its exit.
		assert_readings 'of("short") | values_of | min == 3'
	done
}

@test "a shortage of descriptors names a limit that is enough" {
	local need options events=page-faults,minor-faults,major-faults
	need_program prlimit
	need_counting
	local user=("${AS[@]}")
	for options in --per-thread '--per-thread -I 1000'; do
		AS=("${user[@]}" prlimit --nofile=18)
		# shellcheck disable=SC2086 # Several words.
		run --separate-stderr count $options -e "$events,$events" true
		assert_error 125 '[0-9]+ in all, and the limit is 18'
		[[ $stderr =~ ([0-9]+)\ in\ all ]]
		need=${BASH_REMATCH[1]}
		AS=("${user[@]}" prlimit "--nofile=$need")
		# shellcheck disable=SC2086
		count $options -e "$events,$events" true
		AS=("${user[@]}" prlimit "--nofile=$((need - 8))")
		# shellcheck disable=SC2086
		run -125 count $options -e "$events,$events" true
	done
}

intervals_add_up() {
	need_breakpoints
	count --per-thread -I 10 --summary -e "$STORES" "$WORKLOAD" \
		repeat 10 thread name worker sleep 100 store 1000 sleep 100 end join end
	assert_readings 'map(select(.span == "total")) | total == 10000' \
		'map(select(.span != "total")) | total == 10000' \
		'map(select(.span == "total")) | of("worker") | length == 10'
}

@test "the intervals of a command's threads add up to their summary, for an ordinary user" {
	as_ordinary_user
	intervals_add_up
}

@test "the intervals of a command's threads add up to their summary, for root" {
	need_root
	intervals_add_up
}

@test "a thread that has slept through intervals is counted once it wakes, for an ordinary user" {
	as_ordinary_user
	start_target touch 2000
	count --per-thread -I 10 -e page-faults,context-switches -p "$TARGET" \
		sh -c 'sleep 0.1; "$@"' - "${RELEASE[@]}"
	assert_readings "map(select(.name == \"page-faults\" and .tid == $TARGET)) | total |
		between(2000; 2000 + $SLACK)"
}

@test "so is one whose process has started a thread since the attach" {
	as_ordinary_user
	fifos born resume
	start_target thread name early end join say born wait resume touch 2000
	count --per-thread -I 10 -e page-faults,context-switches,minor-faults -p "$TARGET" \
		sh -c '"$0" say go wait born; sleep 0.1; "$0" say resume wait over' "$WORKLOAD"
	for name in page-faults minor-faults; do
		assert_readings "map(select(.name == \"$name\" and .tid == $TARGET)) | total |
			between(2000; 2000 + $SLACK)"
	done
	# The switches have no counter of their own, and take the times of their group.
	assert_readings "map(select(.name == \"context-switches\" and .tid == $TARGET)) | total >= 1" \
		"map(select(.tid == $TARGET)) | group_by(.time) | all(map(.enabled_ns) | unique | length == 1)"
}

@test "-t gives that thread alone" {
	need_counting
	need_breakpoints
	fifos ready go over
	background "$WORKLOAD" thread name one say ready wait go store 20 say over wait go end join
	hear ready
	count --per-thread -e "$STORES" -t "$HEARD" "$WORKLOAD" say go wait over
	assert_readings "map(select(.tid)) | only | is(20) and .tid == $HEARD and .pid == $PID"
}

@test "-C sees a thread only while it runs on those CPUs" {
	need_cpu_wide
	need_cpus 2
	count -C "${CPUS[0]}" --per-thread -e page-faults "$WORKLOAD" \
		thread name "t$BASHPID" pin "${CPUS[0]}" touch 1000 pin "${CPUS[1]}" touch 5000 end join
	assert_readings "of(\"t$BASHPID\") | only | is(1000; 1000 + $SLACK)"
}

@test "a cgroup's threads have rows, and no others have counts" {
	make_cgroups
	count --per-thread -e page-faults -G "$CGROUP/busy" sh -ec '
		"$0" thread name outside touch 3000 end join
		echo $$ >"$1/busy/cgroup.procs"
		"$0" thread name inside touch 1000 end join' "$WORKLOAD" "$CGROUP_DIR"
	assert_readings "of(\"inside\") | only | is(1000; 1000 + $SLACK) and .cgroup == \"$CGROUP/busy\"" \
		'of("outside") | all(.value == 0)'
}

@test "intervals of the whole machine leave out the threads that did nothing" {
	need_cpu_wide
	start_target
	count -a --per-thread -I 20 --interval-count 3 -e context-switches
	assert_readings 'map(select(.tid)) | length > 0 and all(.value > 0)'
}

@test "a reused pid is a new process" {
	need_root "to choose the next pid, in a namespace"
	need_program unshare
	unshare -pf --mount-proc sh -c 'echo 99 >/proc/sys/kernel/ns_last_pid' ||
		skip "the next pid cannot be chosen here"
	AS=(unshare -pf --mount-proc)
	count --per-process -e page-faults sh -ec 'for pages in 1000 5000; do
		echo 499 >/proc/sys/kernel/ns_last_pid
		"$0" touch $pages
	done' "$WORKLOAD"
	assert_readings 'map(select(.pid == 500) | .value) | sort |
		length == 2 and (.[0] | between(1000; 1300)) and (.[1] | between(5000; 5300))'
}

# hwtally is stopped while the records of new names fill its rings.
lose_records() {
	fifos ready go over
	count_in_background --per-thread -e page-faults "$@" "$WORKLOAD" say ready wait go \
		repeat 300000 name noise end repeat 100 thread touch 300 end join end say over
	hear ready
	kill -STOP "$PID"
	eventually in_state "$PID" T
	tell go
	hear over
	kill -CONT "$PID"
	finish "$PID"
	assert_status 0
	local number='at least [0-9]+'
	(($(uname -r | cut -d . -f 1) >= 6)) || number="(some|$number)"
	assert_readings "map(select(.value)) | length > 0 and
		all(.status == \"partial\" and (.reason | test(\"$number records were lost\")))"
}

@test "lost records are counted and reported, for an ordinary user" {
	as_ordinary_user
	lose_records
	assert_readings 'total >= 30000'
}

@test "threads whose births were lost on one CPU are uncredited, beside those of another" {
	as_ordinary_user
	need_cpus 2
	local threads=(repeat 50 thread touch 300 end join end)
	fifos ready go over
	count_in_background --per-thread -e page-faults "$WORKLOAD" say ready wait go \
		pin "${CPUS[0]}" repeat 20000 name noise end "${threads[@]}" \
		pin "${CPUS[1]}" "${threads[@]}" say over
	hear ready
	kill -STOP "$PID"
	eventually in_state "$PID" T
	tell go
	hear over
	kill -CONT "$PID"
	finish "$PID"
	assert_readings 'total | between(30000; 31000)' 'of("(uncredited)") | total >= 15000'
}

@test "lost records are counted and reported, for root" {
	need_cpu_wide
	lose_records -a
}

@test "no name breaks a format" {
	need_counting
	need_program python3
	local steps=() name format
	for name in 'a,b' 'q"q' $'l\nl' $'\e[2J' $'\xff\xc3' '' ') R 1 ('; do
		steps+=(thread name "$name" end)
	done
	for format in --format=jsonl --format=csv --format=table '-x,' -j; do
		hwtally stat --per-thread -e page-faults "$format" --log-fd 1 \
			"$WORKLOAD" "${steps[@]}" join >"out${format#*=}"
	done
	python3 - <<-'EOF'
		import csv, json
		def lines(name):
		    text = open(name, encoding="utf-8").read()
		    assert not any(c < " " and c != "\n" for c in text), name
		    return text.splitlines()
		names = {"a,b", 'q"q', "l\nl", "\x1b[2J", "\\xff\\xc3", ") R 1 ("}
		assert names <= {json.loads(line).get("comm") for line in lines("outjsonl")}
		assert names <= {json.loads(line)["thread"].rsplit("-", 1)[0] for line in lines("out-j")}
		for name in "outcsv", "out-x,":
		    rows = list(csv.reader(lines(name)))
		    assert len(rows) >= 8 and len({len(row) for row in rows}) == 1, name
		assert sum(line.split()[2:3] == ["l\\nl"] for line in lines("outtable")) == 1
	EOF
}

@test "-x names a process as comm-pid" {
	need_counting
	hwtally stat --per-process -x, -e page-faults --log-fd 1 "$WORKLOAD" say pid >out
	assert_match "$(<out)" "^workload-$(<pid),[0-9]+,,page-faults,"
}

@test "--sort orders records by value, and the table by each process's sum" {
	need_counting
	local steps=(thread name b touch 3000 end thread name a touch 2500 end
		fork name c touch 4000 end join)
	count --per-thread --sort page-faults -e task-clock,page-faults "$WORKLOAD" "${steps[@]}"
	assert_readings 'named("task-clock") | map(.comm)[:4] == ["c", "b", "a", "workload"]' \
		'named("page-faults") | values_of | . == (sort | reverse)'
	count --per-thread --sort comm -e page-faults "$WORKLOAD" "${steps[@]}"
	assert_readings 'map(select(.tid).comm) == ["a", "b", "c", "workload"]'
	hwtally stat --per-thread --sort page-faults -e page-faults -o out "$WORKLOAD" "${steps[@]}"
	assert_equal "$(awk '$2 ~ /^([0-9]+|total)$/ { printf "%s ", $3 }' out)" 'b a workload workload c '
}

@test "the table has dispatches and interrupts on request, and fits 80 columns" {
	need_root
	hwtally stat -e INTR -q true || skip "interrupts cannot be counted here"
	hwtally stat --per-thread -e task-clock,page-faults,DISP,INTR -o out "$WORKLOAD" \
		thread name napper sleep 300 end join
	assert_match "$(<out)" 'PID +TID +Name +task-clock +page-faults +Disp +Intr'
	assert_match "$(grep napper out)" ' 3[0-9][0-9] +[0-9]+ +exited$'
	assert_equal "$(grep -v '^Counts' out | awk 'length > 80')" ''
}

@test "what cannot work is refused before the command runs" {
	need_counting
	local options
	while IFS='|' read -r options message; do
		# shellcheck disable=SC2086 # Several words.
		run --separate-stderr hwtally stat -e page-faults $options touch ran
		assert_error 125 "$message"
	done <<-'EOF'
		--per-thread -r 3|other threads
		--per-process --chunk 1|turns
		--per-thread --no-multiplex|--no-multiplex
		--per-thread --per-process|contradict
		--per-process -a -A|contradict
		--sort pid|add --per-thread
		--per-thread --sort page-fault|did you mean page-faults
		--name a,,b|empty
		--name a -p 1|contradict
	EOF
	[[ ! -e ran ]]
}

@test "a process's metric comes from its threads' inputs, even if those have no column" {
	local total
	need_counting
	hwtally stat --per-thread --metric-only --no-big-num -M 'kilo=faults / 1000' \
		-M 'span=duration_time * faults / faults' -o table.txt \
		"$WORKLOAD" thread touch 2000 end thread touch 3000 end join
	total=$(grep ' total ' table.txt)
	assert_match "$total" 'total +[a-z]+ +5\.[0-9]+ '
	# What is of no thread is not added up.
	assert_equal "$(awk '$1 ~ /^[0-9]+$/ { print $5 }' table.txt | uniq | wc -l)" 1
}
