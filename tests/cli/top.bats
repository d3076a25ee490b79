#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# `top`: its screen, the terminal that it leaves behind, and its stream.

# Variables come from the helpers and `run`; single quotes are for jq and inner shells.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034,SC2153,SC2154

load helpers
load screen

# Once released, the threads of the process `main` store 300 (alpha), 1000 (beta) and 0 times.
start_threads() {
	need_counting
	need_breakpoints
	fifos ready go over never
	background "$WORKLOAD" name main \
		thread name alpha say ready wait go store 300 say over wait never end \
		thread name beta say ready wait go store 1000 say over wait never end wait never
	TARGET=$PID
	hear ready
	hear ready
}

release_threads() {
	tell go
	hear over
	tell go
	hear over
}

# start_named NAME...: an idle process with a thread of each name.
start_named() {
	local name steps=()
	need_counting
	fifos ready never
	for name; do
		steps+=(thread name "$name" say ready wait never end)
	done
	background "$WORKLOAD" name main "${steps[@]}" wait never
	TARGET=$PID
	for name; do
		hear ready
	done
}

watch_stores() {
	start_threads
	open_terminal
	start_top -p "$TARGET" --totals -e "$STORES" "$@"
}

threads_have_their_counts() {
	watch_stores
	release_threads
	sees '1 process, 3 threads' 'total +3 +1300$' "$TARGET \+ main +3 +1300$" '!alpha'
	press Down Enter
	sees '- main +3 +1300$' '├ beta +1000$' '├ alpha +300$' '└ main +0$'
	press t
	sees 'rates over' '/s' 'beta +0$'
	press End Enter
	sees '\+ main' '!beta'
	press q
	ends_with 0
	shows before-42 '!NAME'
}

@test "a process opens into threads with their own counts" {
	threads_have_their_counts
}

@test "a process opens into threads for an ordinary user" {
	as_ordinary_user
	threads_have_their_counts
}

@test "a process's metric comes from its sums" {
	start_threads
	open_terminal
	start_top -p "$TARGET" -H --totals -e "$STORES" \
		-M 'one=(task\-clock + 1) / (task\-clock + 1)'
	release_threads
	sees 'total .* 1\.00 ' 'main +3 .* 1\.00 ' 'beta .* 1\.00 ' 'alpha .* 1\.00 '
}

@test "a machine with a PMU gets its ratios by default" {
	start_named one
	mock_pmu cpu type=4
	open_terminal 200 24
	start_top -p "$TARGET" --sysfs sys
	sees 'CPU%.*switch/s +migr/s +faults/s +IPC +GHz +br-miss% +c-miss% '
}

@test "keys sort, reverse, filter and hide the idle" {
	watch_stores -H --sort comm
	release_threads
	sees 'NAME▲' '├ alpha +300' '├ beta +1000' '└ main'
	press r
	sees 'NAME▼' '├ main' '├ beta' '└ alpha'
	press 1
	sees ':u▼' '├ beta' '├ alpha' '└ main'
	press '<' '<' '<' '<'
	sees 'PID▲' '├ main'
	press '>' i
	sees 'idle rows hidden' '├ alpha' '└ beta'
	press i H / A L q
	sees 'Nothing matches' 'Filter: ALq'
	press BSpace Enter
	sees 'filter: AL$' '- main' '└ alpha' '!beta'
	press Escape
	sees 'total' '\+ main' '!filter:'
}

@test "a pause holds the screen, and counting goes on" {
	watch_stores
	press p
	sees PAUSED 'main +3 +0$'
	release_threads
	sleep 0.2
	press H
	sees PAUSED 'beta +0$'
	press p
	sees '!PAUSED' 'beta +1000$'
}

@test "a missing value is a word with its reason, and the pages come and go" {
	watch_stores -e "$UNSUPPORTED"
	release_threads
	sees 'main +3 +1300 +n/a$' 'is unsupported: .'
	press Down d
	sees "main, process $TARGET" ' 1,300  ok' ' unsupported$'
	press '?'
	sees 'Scroll the columns' 'Partial' 'Esc back'
	press Escape
	sees NAME
}

@test "rows and columns scroll, and any size will do" {
	start_named t{01..30}
	open_terminal 80 24
	start_top -p "$TARGET" -H --sort comm -e "$(repeated 9 page-faults),minor-faults"
	sees 't01' '1/33 .→' '!t30' '!minor'
	press End
	sees 't30' '33/33' '!t01'
	press -N 12 Right
	sees 'minor-faults' '←' '!→'
	for size in '1 1' '200 2' '3 50' '20 4' '30 9'; do
		resize "${size% *}" "${size#* }"
		press d d '?' NPage '?' PPage / Enter
	done
	resize 150 45
	sees 'NAME.*faults/s.*minor-faults' total t01 t30 'q quit'
	press q
	ends_with 0
}

hostile_names() {
	start_named $'\e[2J\e]0;x\a' $'a\nb\tc\r' $'\xff\xc2\x9b\xe2\x80\xae' 日本語 $'e\xcc\x81😀'
	open_terminal 100 24
	start_top -p "$TARGET" -H --totals --sort pid -e page-faults
}

@test "no name breaks the screen or its columns" {
	hostile_names
	# The widths are 19, 9, 24, 6 and 3 columns.
	sees '├ \\x1b\[2J\\x1b\]0;x\\x07 {20}0$' '├ a\\nb\\tc\\r {30}0$' \
		'├ \\xff\\xc2\\x9b\\xe2\\x80\\xae {15}0$' '├ 日本語 {33}0$' '😀 {36}0$'
	refute_match "$(pane '#{pane_title}')" '^x$'
}

@test "outside a UTF-8 locale the screen is ASCII" {
	WITH=LC_ALL=C hostile_names
	sees '\|-\\xe6\\x97\\xa5' '![^ -~]'
}

@test "NO_COLOR takes the colours away" {
	local colour=$'\e''\[([0-9]+;)*[34][0-7]m'
	watch_stores
	assert_match "$(screen -e)" "$colour"
	press q
	ends_with 0
	WITH=NO_COLOR=1 start_top -p "$TARGET"
	refute_match "$(screen -e)" "$colour"
}

@test "every signal that ends it leaves the terminal whole" {
	local name
	watch_stores
	press C-c
	ends_with 0
	for name in TERM HUP QUIT; do
		start_top -p "$TARGET"
		kill -s "$name" "$TOP"
		ends_with 0
	done
	for name in USR2 ALRM XCPU ABRT SEGV RTMIN; do
		WITH=ASAN_OPTIONS=handle_segv=0 start_top -p "$TARGET"
		kill -s "$name" "$TOP"
		ends_with $((128 + $(kill -l "$name")))
	done
}

@test "Ctrl-Z gives the terminal back, also to a job that runs on in the background" {
	watch_stores
	press C-z
	eventually in_state "$TOP" T
	is_restored
	enter bg
	eventually in_state "$TOP" RS
	release_threads
	is_restored
	enter fg
	sees 'main +3 +1300$'
	press H
	sees beta
	press C-z
	eventually in_state "$TOP" T
	enter fg
	sees beta
	press q
	ends_with 0
}

@test "it ends with its terminal, even if SIGHUP is ignored" {
	start_named one
	open_terminal
	WITH=--ignore-signal=HUP start_top -p "$TARGET"
	STARTED+=("$TOP")
	terminal kill-server
	SHELL_PID=
	eventually has_ended "$TOP"
}

@test "it ends after --interval-count, and with its target" {
	start_named one
	open_terminal
	type_top -p "$TARGET" --interval-count 2
	ends_with 0
	start_top -p "$TARGET"
	kill "$TARGET"
	ends_with 0
	shows "process $TARGET ended"
}

@test "an error leaves the terminal whole, and a dumb one gets the stream" {
	start_named one
	open_terminal 120 50
	WITH=TERM=no-such-terminal type_top -p "$TARGET"
	ends_with 2
	shows "TERM='no-such-terminal'" '--format table'
	type_top -p "$TARGET" --sort page-fault
	ends_with 2
	shows 'did you mean page-faults'
	WITH=TERM=dumb type_top -p "$TARGET" --interval-count 1
	ends_with 0
	shows ' one'
	type_top -p "$TARGET" --interval-count 1 -e cs --format jsonl
	ends_with 0
	shows '"command":"top"'
}

@test "keys come from the terminal when the events come from standard input" {
	start_named one
	echo minor-faults >events
	open_terminal
	AFTER='<events' start_top -p "$TARGET" -e @-
	sees minor-faults
	press q
	ends_with 0
}

every_process_is_watched() {
	fifos ready never
	open_terminal 80 24
	start_top --totals -e page-faults
	background "$WORKLOAD" name latecomer say ready wait never
	hear ready
	press / l a t e c o Enter
	sees 'all processes' "$PID +latecomer +1 +[0-9]+"
	kill "$PID"
	sees "!$PID +latecomer +1 "
}

@test "without a target it shows every process, however late" {
	need_cpu_wide
	every_process_is_watched
}

@test "an ordinary user sees a late process, and another user's as denied" {
	need_root "to be two users"
	(($(paranoid_level) >= 1)) || skip "any user may count all at this paranoid level"
	mkdir first && cd first # The second process gets FIFOs of the same names.
	start_named one
	cd "$SCRATCH"
	NOBODY=$((50000 + $$ % 10000)) # A user whose every process this case has started.
	as_ordinary_user
	every_process_is_watched
	press / C-u
	enter "$TARGET"
	sees '[0-9]+ denied' "$TARGET +main +denied$" 'is denied: .'
}

@test "--name keeps to one program" {
	cp "$WORKLOAD" "watched-$$"
	WORKLOAD=$SCRATCH/watched-$$ start_named one
	open_terminal
	start_top --name "watched-$$"
	sees '1 process, 2 threads' "$TARGET \+ main"
}

@test "the stream has each thread's counts, in the order of --sort" {
	start_threads
	background "$HWTALLY" top -p "$TARGET" -e "$STORES" -I 20 --sort comm --format jsonl \
		-o out.jsonl
	eventually has_readings 'length > 0'
	release_threads
	kill "$PID"
	finish "$PID"
	assert_status 0
	assert_readings 'map(select(.comm == "beta")) | total == 1000' 'total == 1300' \
		'map(select(.tid))[:3] | map(.comm) == ["alpha", "beta", "main"]'
}

@test "a pipe gets a table, and may close early" {
	start_named one
	run --separate-stderr hwtally top -p "$TARGET" -I 10 --interval-count 2
	assert_status 0
	assert_match "$output" 'task-clock.*one'
	refute_match "$output" $'\e'
	hwtally top -p "$TARGET" -I 10 2>errors | head -n 1
	assert_equal "${PIPESTATUS[0]} $(<errors)" '0 '
}

@test "bad usage is refused, and a file is kept" {
	start_named one
	run --separate-stderr hwtally top make
	assert_error 2 'runs no command'
	run --separate-stderr hwtally top -p 1 --name a
	assert_error 2 contradict
	run --separate-stderr hwtally top --name a,,b
	assert_error 2 'empty'
	run --separate-stderr hwtally top -I 0
	assert_error 2 -I
	run --separate-stderr hwtally top -e page-fault
	assert_error 2 page-faults
	echo kept >old
	run --separate-stderr hwtally top -p "$TARGET" --sort nothing -o old
	assert_error 2 "sort by 'nothing'"
	assert_equal "$(<old)" kept
}

@test "a denied process is one row of a stream, and of no thread" {
	need_root "to be two users"
	(($(paranoid_level) >= 1)) || skip "any user may count all at this paranoid level"
	start_target
	as_ordinary_user
	hwtally top -e task-clock -I 10 --interval-count 1 --format jsonl -o out.jsonl
	assert_readings "map(select(.pid == $TARGET)) | only | missing(\"denied\") and .tid == null"
}

@test "a process that becomes the user's own is no longer denied" {
	local late
	need_root "to be two users"
	(($(paranoid_level) >= 1)) || skip "any user may count all at this paranoid level"
	fifos ready login never
	as_ordinary_user
	sh -c 'read -r _ <login; exec "$@"' - "${AS[@]}" "$WORKLOAD" say ready wait never 3>&- &
	late=$!
	STARTED+=("$late")
	background "$HWTALLY" top -e page-faults -I 200 --format jsonl -o out.jsonl
	eventually has_readings "any(.pid == $late and .status == \"denied\")"
	tell login
	eventually has_readings "any(.pid == $late and .comm == \"workload\" and .value != null)"
}
