#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Each mistake gets one clear message and status 125, and the command is not run.

# Variables come from helpers.bash and `run`; single quotes are for jq and inner shells.
# shellcheck disable=SC2016,SC2153,SC2154

load helpers

# refused REGEX ARGUMENT...
refused() {
	local pattern=$1
	shift
	run --separate-stderr hwtally stat "$@" touch ran
	assert_error 125 "$pattern" || fail "from: stat $*"
	[[ ! -e ran ]] || fail "the command ran after: stat $*"
}

@test "a misspelt event gets the nearest names, and a caret under the error" {
	local text caret
	run --separate-stderr hwtally stat -e task-clock,page-fualts touch ran
	assert_status 125
	assert_match "$stderr" page-faults
	[[ ! -e ran ]]
	{ IFS= read -r text && IFS= read -r caret; } < <(grep -B 1 '^ *\^' <<<"$stderr")
	text=${text%page-fualts*}
	caret=${caret%%^*}
	assert_equal "${#caret}" "${#text}"
}

@test "malformed events are refused, with a caret" {
	local event
	for event in 'cs,' ,cs '{cs' 'cs}' '{cs,{faults}}' '{}' cs:uu cs:pppp cs:z CS r0x1a8 \
		L1-icache-stores software/config=2 nopmu/config=1/ mem: mem:0x1000:q \
		software/config=99999999999999999999/; do
		run --separate-stderr hwtally stat -e "$event" true
		assert_status 125 && assert_match "$stderr" '\^' || fail "from the event $event"
	done
}

@test "a perf option that hwtally lacks is refused by name" {
	refused --smi-cost --smi-cost
	refused --iostat --io
	refused --bpf-counters --bpf-counters
	refused '-T|--transaction' -T
	refused --no-such-option --no-such-option
}

@test "a bad value names its option" {
	refused '-I|--interval-print' -I 10x
	refused '-I|--interval-print' -I -5
	refused '-r|--repeat' -r many
	refused '-D|--delay' -D soon
	refused --timeout --timeout 99999999999999999999999
	refused '-p|--pid' -p 12,x
	refused yaml --format yaml
	refused --control --control pipe:a
	refused no-such-file -e @no-such-file
}

@test "options that do not go together are refused" {
	refused --interval-count --interval-count 2
	refused '-x|-j' -x, -j
	refused '--log-fd' -o out --log-fd 1
	refused '--per-thread and --per-process' --per-thread --per-process
	refused '--per-node and --name' --name sh --per-node
	refused 'core.* -a' --per-core
	refused '--all-user|--all-kernel' --all-user --all-kernel
}

@test "a CPU that does not exist is refused" {
	local absent=$(($(online_cpus | tail -n 1) + 5))
	refused "CPU.* $absent" -e cpu-clock -C "$absent"
	refused "CPU.* $absent" -e cpu-clock -C "$(online_cpus | head -n 1),$absent"
	refused 3-1 -e cpu-clock -C 3-1
}

@test "a pid that does not exist is refused" {
	need_counting
	local absent
	absent=$(</proc/sys/kernel/pid_max)
	refused "$absent" -e page-faults -p "$absent"
	refused "$absent" -e page-faults -t "$absent"
	start_target
	refused "$absent" -e page-faults -p "$TARGET,$absent"
}

@test "a process that has exited but is not yet reaped is refused" {
	need_counting
	fifos said go
	background "$WORKLOAD" fork say said end wait go join
	hear said
	eventually in_state "$HEARD" Z
	refused "$HEARD" -e page-faults -p "$HEARD"
}

@test "a cgroup that does not exist is refused" {
	need_cpu_wide
	refused no-such-cgroup -a -e cpu-clock -G no-such-cgroup
}

@test "a hard limit on open files is named, with its remedy" {
	need_counting
	AS+=(prlimit --nofile=32:32)
	refused 'ulimit|limits\.conf|LimitNOFILE' -e "{$(repeated 64 page-faults)}"
}

@test "an output that cannot be opened is refused before the command runs" {
	refused no/such/directory -e page-faults -o no/such/directory/out
	refused 'irectory|older' -e page-faults -o .
	refused 99 -e page-faults --log-fd 99
}

@test "a full device gives 125, at the end and in a stream" {
	as_ordinary_user
	run --separate-stderr hwtally stat -e page-faults -o /dev/full true
	assert_error 125 /dev/full 'space|full.*full'
	run --separate-stderr hwtally stat -I 5 -e page-faults -o /dev/full \
		"$WORKLOAD" say pid spin 50
	assert_error 125 /dev/full
	[[ ! -s pid ]] || has_ended "$(<pid)"
}

@test "a full disk leaves the earlier results whole" {
	need_root "to mount a small disk"
	mkdir disk
	unshare --mount mount -t tmpfs none disk 2>/dev/null || skip "tmpfs cannot be mounted here"
	run --separate-stderr limited unshare --mount sh -c '
		mount -t tmpfs -o size=1 none disk && echo earlier >disk/out || exit
		"$@"
		status=$?
		ls -A disk && cat disk/out
		exit $status' sh "$HWTALLY" stat -e page-faults -o disk/out true
	assert_error 125 disk/out 'space|full'
	assert_equal "${lines[*]}" "out earlier"
}

@test "a closed pipe gives 125, at the end and in a stream" {
	need_counting
	mkfifo pipe
	# A FIFO opens for writing only while it has a reader.
	exec 8<>pipe
	exec 9>pipe 8<&-
	run --separate-stderr hwtally stat -e page-faults --log-fd 9 true
	assert_error 125 '[Pp]ipe'
	run --separate-stderr hwtally stat -I 5 -e page-faults --log-fd 9 "$WORKLOAD" say pid spin 50
	assert_error 125 '[Pp]ipe'
	[[ ! -s pid ]] || has_ended "$(<pid)"
}

@test "when every event is unsupported, nothing is run" {
	need_counting
	refused "$UNSUPPORTED" -e "$UNSUPPORTED"
}

@test "user: counting CPUs names the paranoid level" {
	as_ordinary_user
	(($(paranoid_level) >= 1)) || skip "anyone may count CPUs at this paranoid level"
	refused 'perf_event_paranoid' -a -e cpu-clock
}

@test "user: counting kernel mode names the paranoid level" {
	need_paranoid_level 2
	as_ordinary_user
	refused 'perf_event_paranoid' -e page-faults:k
}

@test "user: another user's process is refused for that reason" {
	need_root "to start a process as another user"
	start_target
	as_ordinary_user
	refused 'belongs|own|another user' -e page-faults -p "$TARGET"
}

@test "ENOSYS points to a sandbox" {
	inject ENOSYS
	refused 'seccomp|sandbox' -e page-faults
}

@test "EPERM points to a sandbox" {
	inject EPERM
	refused 'seccomp|sandbox' -e page-faults
}

@test "EACCES for root does not blame the paranoid level" {
	need_root
	inject EACCES
	refused 'security|LSM|SELinux|AppArmor' -e page-faults
}

@test "every other errno of an open is one message, which names the event" {
	need_counting
	need_strace
	local error
	for error in ENOENT EINVAL ENODEV EBUSY EOPNOTSUPP E2BIG ENXIO; do
		(inject "$error" && refused page-faults -e page-faults) || fail "with $error"
	done
}
