# SPDX-License-Identifier: MIT
# What the tests of the command share. A file starts with `load helpers`.
#
# Each case runs in an empty folder of its own, and whatever it starts with `background` is ended
# with it. $HWTALLY and $WORKLOAD name the programs; by default they are those in build/.

# The .bats files read variables that are set here, and bats's `run` sets some that are read here.
# shellcheck disable=SC2034,SC2154

bats_require_minimum_version 1.5.0

: "${HWTALLY:=$BATS_TEST_DIRNAME/../../build/hwtally}"
: "${WORKLOAD:=$BATS_TEST_DIRNAME/../../build/tests/workloads/workload}"
: "${SIMULATOR:=${HWTALLY%/*}/hwtally-simulator}"

# Other people's files, such as the vendors' tables, which are not in the repository.
DATA=${HWTALLY_TEST_DATA:-$BATS_TEST_DIRNAME/../../../shared/data}
PATIENCE=20 # Seconds. Only a case that fails ever waits this long.
NOBODY=65534
UNSUPPORTED=software/config=127/ # No kernel has it, whatever the machine's PMU.

setup() {
	common_setup
}

teardown() {
	common_teardown
}

# A file with a setup or teardown of its own calls these from them.
common_setup() {
	export LC_ALL=C
	AS=() # The words before a command that make it run as the case's user.
	STARTED=()
	# Not under $BATS_TEST_TMPDIR, which no other user can reach.
	SCRATCH=$(mktemp -d)
	export XDG_DATA_HOME=$SCRATCH/data # Away from the tables that the developer has imported.
	export XDG_DATA_DIRS=$SCRATCH/share
	cd "$SCRATCH" || return
}

common_teardown() {
	local pid
	for pid in "${STARTED[@]}"; do
		[[ -z $pid ]] || kill_tree "$pid"
	done
	[[ ! -d ${CGROUP_DIR-} ]] || eventually rmdir "$CGROUP_DIR"/*/ "$CGROUP_DIR"
	cd / && rm -rf "$SCRATCH"
}

fail() {
	printf '%s\n' "$@" >&2
	return 1
}

#
# Users, and what a case needs
#

is_root() {
	((EUID == 0))
}

paranoid_level() {
	cat /proc/sys/kernel/perf_event_paranoid
}

# From here on the case runs its programs without privileges, whether or not they can count.
drop_privileges() {
	is_root || return 0
	need_program setpriv
	mkdir bin
	cp "$HWTALLY" "$WORKLOAD" bin/
	HWTALLY=$SCRATCH/bin/${HWTALLY##*/}
	WORKLOAD=$SCRATCH/bin/${WORKLOAD##*/}
	chown -R "$NOBODY:$NOBODY" "$SCRATCH"
	AS=(setpriv "--reuid=$NOBODY" "--regid=$NOBODY" --clear-groups)
}

as_ordinary_user() {
	(($(paranoid_level) <= 2)) || skip "perf_event_paranoid is above 2: only root may count"
	drop_privileges
}

# need_root [WHY]
need_root() {
	is_root || skip "needs root${1:+ $1}"
}

need_counting() {
	is_root || as_ordinary_user
}

need_cpu_wide() {
	is_root || (($(paranoid_level) <= 0)) || skip "counting CPUs needs root at this paranoid level"
}

need_paranoid_level() {
	(($(paranoid_level) == $1)) || skip "needs perf_event_paranoid to be $1"
}

# need_data PATH...
need_data() {
	local path
	for path; do
		[[ -e $DATA/$path ]] || skip "the test data is absent; set HWTALLY_TEST_DATA"
	done
}

need_program() {
	command -v "$1" >/dev/null || skip "$1 is not installed"
}

# The case's user finds the simulator beside the command.
need_simulator() {
	[[ -x $SIMULATOR ]] || skip "the simulator was not built, since Valgrind is not installed"
	[[ ! -d bin ]] || cp "$SIMULATOR" bin/
}

need_strace() {
	need_program strace
	strace -o /dev/null true 2>/dev/null || skip "strace may not trace here"
}

# Sets STORES to an event that counts the workload's `store` steps exactly.
need_breakpoints() {
	[[ -d /sys/bus/event_source/devices/breakpoint ]] || skip "the kernel has no breakpoints"
	STORES=mem:$("$WORKLOAD" address)/8:w:u
}

# expand_cpus LIST: "0-2,5" gives 0, 1, 2 and 5, one on each line.
expand_cpus() {
	local range cpu
	for range in ${1//,/ }; do
		for ((cpu = ${range%-*}; cpu <= ${range#*-}; cpu++)); do
			echo "$cpu"
		done
	done
}

online_cpus() {
	expand_cpus "$(</sys/devices/system/cpu/online)"
}

# need_cpus N: sets the array CPUS to those on which the case may run.
need_cpus() {
	mapfile -t CPUS < <(expand_cpus "$(sed -n 's/^Cpus_allowed_list:\s*//p' /proc/self/status)" |
		grep -Fxf <(online_cpus))
	((${#CPUS[@]} >= $1)) || skip "needs $1 CPUs"
}

# Makes the cgroups $CGROUP/busy and $CGROUP/idle, below the one that the test runs in.
make_cgroups() {
	local mount own
	need_root "to make a cgroup"
	mount=$(findmnt -nf -t cgroup -O perf_event -o TARGET) &&
		own=$(sed -n 's/^[^:]*:[^:]*perf_event[^:]*://p' /proc/self/cgroup)
	if [[ -z $mount ]]; then
		mount=$(findmnt -nf -t cgroup2 -o TARGET) || skip "no cgroup file system is mounted"
		own=$(sed -n 's/^0:://p' /proc/self/cgroup)
	fi
	CGROUP=${own%/}/hwtally-test-$BASHPID
	CGROUP=${CGROUP#/}
	CGROUP_DIR=$mount/$CGROUP
	mkdir "$CGROUP_DIR"{,/busy,/idle} 2>/dev/null || skip "cgroups cannot be made here"
}

#
# Running the command
#

# Runs any program as the case's user, and ends it if it hangs.
limited() {
	timeout --foreground --signal=KILL "$PATIENCE" "${AS[@]}" "$@" 3>&-
}

hwtally() {
	limited "$HWTALLY" "$@"
}

# inject ERRNO[:when=N]: from here on, the command's calls of perf_event_open fail.
inject() {
	need_strace
	# LeakSanitizer uses ptrace itself, and a process can have only one tracer.
	AS+=(env "ASAN_OPTIONS=${ASAN_OPTIONS:+$ASAN_OPTIONS:}detect_leaks=0"
		strace -o /dev/null -e trace=perf_event_open -e "inject=perf_event_open:error=$1")
}

# count ARGUMENT...: runs `stat`, which must succeed, and leaves its records in out.jsonl.
count() {
	hwtally stat --format jsonl -o out.jsonl "$@"
}

# count_in_background ARGUMENT...: the same, and sets PID.
count_in_background() {
	background "$HWTALLY" stat --format jsonl -o out.jsonl "$@"
}

# repeated N EVENT: a list that names the event N times.
repeated() {
	local list
	printf -v list '%*s' "$1" ''
	list=${list// /$2,}
	echo "${list%,}"
}

# mock_pmu NAME [FILE=TEXT]...: adds a PMU to the tree in ./sys. Its type is that of the software
# PMU, so its events really count: event=2 is page-faults.
mock_pmu() {
	local pmu=sys/bus/event_source/devices/$1 entry
	shift
	if [[ ! -d sys ]]; then
		mkdir -p sys/devices/system/cpu
		for entry in online possible present; do
			cat "/sys/devices/system/cpu/$entry" >"sys/devices/system/cpu/$entry"
		done
	fi
	mkdir -p "$pmu/events" "$pmu/format"
	for entry in type=1 format/event=config:0-7 "$@"; do
		echo "${entry#*=}" >"$pmu/${entry%%=*}"
	done
}

#
# Processes in the background, and keeping in step with them
#

# eventually COMMAND...: tries until it succeeds.
eventually() {
	local deadline=$((SECONDS + PATIENCE))
	until "$@"; do
		((SECONDS < deadline)) || fail "never came true: $*" || return
		sleep 0.01
	done
}

# background PROGRAM...: starts it as the case's user, and sets PID.
background() {
	# A shell starts its background jobs with SIGINT and SIGQUIT ignored.
	env --default-signal "${AS[@]}" "$@" 3>&- &
	PID=$!
	STARTED+=("$PID")
}

# finish PID: waits for a program from `background` to end, and sets `status`.
finish() {
	local i
	eventually has_ended "$1" || return
	status=0
	wait "$1" || status=$?
	for i in "${!STARTED[@]}"; do
		[[ ${STARTED[i]} != "$1" ]] || STARTED[i]=
	done
}

# in_state PID LETTERS: is its state, as ps shows it, one of them?
in_state() {
	local stat
	{ read -r stat <"/proc/$1/stat"; } 2>/dev/null && [[ ${stat##*) } == ["$2"]* ]]
}

has_ended() {
	[[ ! -e /proc/$1 ]] || in_state "$1" ZX
}

kill_tree() {
	local children child
	kill -STOP "$1" 2>/dev/null || return 0
	children=$(cat "/proc/$1"/task/*/children 2>/dev/null) || true
	for child in $children; do
		kill_tree "$child"
	done
	kill -KILL "$1" 2>/dev/null || true
	wait "$1" 2>/dev/null || true
}

# fifos NAME...: makes them and holds them open, so that no open blocks and no line is lost.
fifos() {
	local name held
	mkfifo -m 666 "$@"
	for name; do
		exec {held}<>"$name"
	done
}

# tell FIFO [LINE]: releases one `wait FIFO` step of the workload.
tell() {
	echo "${2-}" >"$1"
}

# hear FIFO: waits for a `say FIFO` step of the workload, and sets HEARD to its thread's id.
hear() {
	read -r -t "$PATIENCE" HEARD <"$1" || fail "nothing came from the FIFO '$1'"
}

# start_target STEP...: starts a workload to attach to, and sets TARGET. RELEASE is a command
# that lets it take the steps, and ends when it has.
start_target() {
	fifos ready go over
	background "$WORKLOAD" say ready wait go "$@" say over wait go
	TARGET=$PID
	RELEASE=("$WORKLOAD" say go wait over)
	hear ready
}

# control COMMAND: sends it to a `stat --control fifo:ctl,ack`, and waits for perf's answer.
control() {
	local answer
	tell ctl "$1"
	IFS= read -r -d '' -t "$PATIENCE" answer <ack || fail "'$1' was not acknowledged" || return
	assert_equal "$answer" $'ack\n'
}

#
# Assertions. Those without a file look at the last `run --separate-stderr`.
#

assert_equal() {
	[[ $1 == "$2" ]] || fail "expected: $2" "     got: $1"
}

# assert_match TEXT REGEX
assert_match() {
	[[ $1 =~ $2 ]] || fail "expected a match for: $2" "in: $1"
}

refute_match() {
	[[ ! $1 =~ $2 ]] || fail "expected no match for: $2" "in: $1"
}

assert_status() {
	((status == $1)) || fail "expected status $1, got $status" "${output-}" "${stderr-}"
}

# assert_error STATUS [REGEX]...: one or two lines on standard error, which match each REGEX.
assert_error() {
	local pattern
	assert_status "$1" || return
	shift
	((${#stderr_lines[@]} == 1 || ${#stderr_lines[@]} == 2)) ||
		fail "expected an error of one or two lines, got:" "$stderr" || return
	for pattern; do
		assert_match "$stderr" "$pattern" || return
	done
}

# assert_readings FILTER...: each jq filter is true of the array of readings in out.jsonl.
# $RECORDS names another file. Filters may use the definitions in readings.jq.
assert_readings() {
	local file=${RECORDS:-out.jsonl} filter program='' untrue i=0
	for filter; do
		program+="(if [$filter] == [true] then empty else \$ARGS.positional[$((i++))] end),"
	done
	untrue=$(jq -nr -L "$BATS_TEST_DIRNAME" \
		"include \"readings\"; [inputs | select(.record == \"reading\")] | ${program%,}" \
		--args "$@" <"$file") && [[ -z $untrue ]] && return
	fail "not true: ${untrue:-$*}" "$(head -n 40 "$file")"
}

# has_readings FILTER...: the same, quietly, for `eventually`.
has_readings() {
	assert_readings "$@" 2>/dev/null
}
