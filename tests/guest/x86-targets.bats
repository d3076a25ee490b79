#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Each kind of target of `stat`, on Linux's x86 drivers. `retire N` executes N instructions, and
# `hop CPU:N...` that many on each CPU. On `adl`, CPUs 2 and 3 are the other kind of core.

# Variables come from helpers.bash and `run`; single quotes are for jq and the guest's shell.
# shellcheck disable=SC2016,SC2154

load helpers

# More instructions than a shell needs to start a program, or a program to start and end.
SLACK=1000000

# Shell functions for the guest. Runs share one script, since the first counter after a pause is
# slow to open. `run_as NAME ARGUMENT...` is one of them, whose instructions get that name.
# `attach NAME PROGRAM OPTIONS` counts a program from its "ready" to its end; OPTIONS may use $pid.
FUNCTIONS='
	mkfifo ready go ctl ack
	run_as() { name=$1; shift; count -e instructions/name=$name/u "$@"; }
	attach() {
		$2 >ready & pid=$!
		read -r _ <ready
		eval "run_as $1 --control fifo:ctl,ack $3 &"
		echo ping >ctl; read -r _ <ack
		echo >go
		wait $!
	}'

# loops NAME N: a jq filter that is true if that run has N instructions, and the few around them.
loops() {
	echo "named(\"$1\") | only | is($2; $2 + $SLACK)"
}

# cycles N M: a jq filter that is true of the cycles of N instructions on CPU 0 and M on CPU 3.
cycles() {
	echo ".status == \"ok\" and $(near "($1 * $(model_rate CYCLES 0) + $2 * $(model_rate CYCLES 3))" 5)"
}

# The argument is a further target to pause.
tasks_are_counted() {
	count_sh "$FUNCTIONS"'
		children="taskset -c 0 retire 4000000 & taskset -c 3 retire 2000000; wait"
		run_as children sh -c "$children"
		run_as alone --no-inherit sh -c "$children"
		run_as repeats -r 2 retire 1000000
		run_as intervals -I 2 --summary hop 0:4000000 3:4000000

		attach process "retire-threads go 2000000 4000000" "-p \$pid"
		attach thread "retire-threads go 2000000 4000000" \
			"-t \$(grep -l ^4000000 /proc/\$pid/task/*/comm | cut -d / -f 5)"
		attach hopper "hop -w go 0:2000000 3:4000000" "-p \$pid"
		hop -w go 0:2000000 3:4000000 >ready &
		{ read -r _; run_as program --name hop sh -c "retire 2000000; echo >go; cat"; } <ready

		run_as delayed -D 100 sh -c "retire 2000000; sleep 0.2; hop 0:2000000 3:2000000"
		toggled="send() { echo \$1 >ctl; read -r _ <ack; }
			retire 2000000; send enable; hop 0:4000000; send disable
			retire 2000000; send enable; hop 3:8000000; send disable; retire 2000000"
		run_as toggled -e cycles:u -D -1 --control fifo:ctl,ack sh -c "$toggled"
		[ -z "$1" ] || run_as toggled_too $1 -D -1 --control fifo:ctl,ack sh -c "$toggled"' "$@"

	assert_readings "$(loops children 6e6)" "$(loops alone 0)" \
		'named("repeats") | only | is(1e6) and .runs == 2 and .stddev == 0' \
		'named("intervals") | all(.status == "ok") and length > 4' \
		'named("intervals") | (.[:-1] | total) == last.value' \
		"map(select(.span == \"total\")) | $(loops intervals 8e6)" \
		"$(loops process 6e6)" "$(loops thread 4e6)" "$(loops hopper 6e6)" \
		"of(\"hop\") | $(loops program 6e6)" 'named("program") | total < 7e6' \
		"$(loops delayed 4e6)" "$(loops toggled 12e6)" \
		"named(\"cycles:u\") | only | $(cycles 4e6 8e6)"
}

@test "root: commands, -p, -t and --name are counted, in repeats, in intervals and between pauses" {
	tasks_are_counted --all-cpus
	assert_readings "$(loops toggled_too 12e6)"
}

@test "user: commands, -p, -t and --name are counted, in repeats, in intervals and between pauses" {
	as_ordinary_user
	tasks_are_counted ''
}

@test "-a, -C and -G count their CPUs and cgroups, with rows by CPU, core and socket" {
	local millions='all(.status == "ok") and map(.value / 2e6 | floor * 2)' sockets='[20]'

	[[ $GUEST_MACHINE != spr ]] || sockets='[6, 14]'
	# cgroup2 gives cgroups the perf_event controller only once another one has been enabled.
	count_sh "$FUNCTIONS"'
		work="hop 0:2000000 1:4000000 2:6000000 3:8000000"
		run_as all -a $work
		run_as some -C 1,3 $work
		run_as cpus -a -A $work
		run_as cores -a --per-core $work
		run_as sockets -a --per-socket $work

		cd /sys/fs/cgroup
		echo +pids >cgroup.subtree_control
		mkdir busy idle
		run_as cgroups --for-each-cgroup busy,idle \
			sh -c "retire 2000000; echo \$\$ >busy/cgroup.procs; hop 0:2000000 3:4000000"
		rmdir busy idle'
	assert_readings "$(loops all 20e6)" "$(loops some 12e6)" \
		"named(\"cpus\") | $millions == [2, 4, 6, 8] and map(.cpu) == [0, 1, 2, 3]" \
		"named(\"cores\") | $millions == [2, 4, 6, 8]" \
		"named(\"sockets\") | $millions == $sockets" \
		"map(select(.cgroup == \"busy\")) | $(loops cgroups 6e6)" \
		'map(select(.cgroup == "idle")) | only | is(0)'
}

@test "a cgroup without the perf_event controller is blamed, and not the event" {
	local rows

	guest_sh 'mkdir -p /tmp/bare proc/self
		mount -t cgroup -o none,name=bare none /tmp/bare
		echo "1 1 0:1 / /tmp/bare rw - cgroup2 none rw" >proc/self/mountinfo'
	for rows in --all-cpus --per-process; do
		run --separate-stderr hwtally stat --procfs proc $rows -G / -e instructions true
		assert_error 125 'no perf_event controller'
	done
	guest umount /tmp/bare
}

@test "user: CPUs are refused with the remedy, and count in a cgroup at paranoid level 0" {
	as_ordinary_user
	run --separate-stderr hwtally stat -a -e instructions:u true
	assert_error 125 perf_event_paranoid
	as_ordinary_user 0
	count -C 3 -G / -e instructions:u hop 0:2000000 3:4000000
	assert_readings "$(loops instructions:u 4e6)"
}
