#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# stat --simulate, as an ordinary user.

# Variables come from the helpers and `run`; single quotes are for jq and the command's shell.
# "done" is a step.
# shellcheck disable=SC1010,SC2016,SC2154

load helpers

ALL=instructions,branches,loads,stores
KNOWN=$BATS_TEST_DIRNAME/../guest/programs

setup() {
	common_setup
	MARKED=${WORKLOAD%/*}/../regions/marked
	drop_privileges
	need_simulator
	assemble retire <"$KNOWN/retire.S"
}

# assemble NAME <SOURCE: a static, stripped program.
assemble() {
	cc -nostdlib -static -s -x assembler-with-cpp -o "$1" -
}

need_x86() {
	[[ $HOSTTYPE == x86_64 ]] || skip "the program is for x86-64"
}

simulate() {
	count --simulate "$@"
}

@test "a known program's count is exact, is labelled, and has no times" {
	simulate ./retire 1234567
	assert_readings 'only | .name == "instructions" and .value == 1234567' \
		'only | .status == "estimated" and .source == "simulated" and .level == "user"' \
		'only | [.elapsed, .rate, .enabled_ns, .derived] | all(. == null)'
	run --separate-stderr hwtally stat --simulate ./retire 1000
	assert_match "$stderr" '1,000 +instructions +estimated.*simulated CPU'
	refute_match "$stderr" 'seconds|CPU-sec'
}

@test "rep, lock, a dead load, a signal, a thread, a fork and an exec are exact" {
	need_x86
	assemble mix <"$KNOWN/x86/mix.S"
	# The last program adds 1000 instructions, 488 branches and 6 loads to the first thread.
	simulate --per-thread -e "$ALL" ./mix ./retire 1000
	assert_readings 'group_by(.tid) | map([.[0].comm] + values_of) | sort ==
		[["mix", 10005, 5001, 0, 0], ["mix", 14005, 7001, 0, 0], ["retire", 23048, 5491, 5010, 3001]]'
	simulate --per-process ./mix ./retire 1000
	assert_readings 'map([.comm, .value, .tid]) | sort == [["mix", 14005, null], ["retire", 33053, null]]'
	simulate -e L1-dcache-stores,branch-instructions:u -M 'half=instructions / 2' ./mix ./retire 1000
	assert_readings 'values_of == [3001, 17493, 23529, 47058]' 'all(.source == "simulated")'
}

@test "threads keep the names that they chose" {
	simulate --per-thread "$WORKLOAD" thread name first store 100000 end \
		thread name second store 300000 end join
	assert_readings 'length == 3' '(of("second") | total) > 2.5 * (of("first") | total)'
}

@test "a dynamic program, and Python with its hashes, count the same in every run" {
	simulate -r 2 -e "$ALL" sh -c 'ls / >/dev/null'
	assert_readings 'all(.runs == 2 and .stddev == 0 and .value > 10000)'
	[[ -x /usr/bin/python3 ]] || skip "python3 is not installed"
	simulate -r 2 /usr/bin/python3 -S -c 'set(map(str, range(1000)))'
	assert_readings 'only | .runs == 2 and .stddev == 0'
}

@test "the command keeps its arguments, environment, streams, name and status" {
	local script='echo "$0|$1|$2"; env | sort; cat - /proc/$$/comm; ls /nonesuch; ./script a; exit 7'
	local seeded=(env -i PATH=/usr/bin:/bin PYTHONHASHSEED=5 PERL_HASH_SEED=6)
	printf '#!/bin/sh -e\necho "$0 $*"\n' >script
	chmod 755 script
	for preload in A=b LD_PRELOAD=libm.so.6; do
		run -7 limited "${seeded[@]}" $preload sh -c "$script" --zero '' 'b c' <<<input
		local native=$output
		run -7 limited env ASAN_OPTIONS=verify_asan_link_order=0 "$HWTALLY" stat -q --simulate \
			"${seeded[@]}" $preload sh -c "$script" --zero '' 'b c' <<<input
		assert_equal "$output" "$native"
	done
	run -0 simulate bash -c 'exec -a a-name-that-is-longer-than-the-path sh -c "echo \$0"'
	assert_equal "$output" a-name-that-is-longer-than-the-path
	run -0 simulate printenv PYTHONHASHSEED
	assert_equal "$output" 0
}

@test "a command that cannot run fails as it does without the simulator" {
	run -127 --separate-stderr simulate nonesuch
	assert_error 127 'command not found'
	touch plain
	run --separate-stderr simulate ./plain
	assert_error 126 'not an executable file'
}

@test "a region is exact to within the cost of its marks, which is constant" {
	cp "$MARKED" marked
	[[ $(ldd marked) != *asan* ]] || skip "the other tests cover these paths under the sanitizers"
	# The first region also pays for the program's lazy binding.
	simulate --regions -e stores,loads ./marked begin a store 10000 end a \
		begin b store 20000 end b threads 2 begin c store 30000 end c done
	assert_readings 'map(select(.region and .tid == null)) | named("stores") | values_of |
		(.[0] | between(10000; 11000)) and .[2] / 2 - .[1] == 10000' \
		'map(select(.region)) | all(.elapsed == null and .name != "time")' \
		'named("loads") | all(.source == "simulated")'
}

@test "a setuid, unreadable or 32-bit program runs as it would, and is missed by name" {
	cp retire setuid
	chmod u+s setuid
	install -m 111 retire unreadable
	simulate --per-process sh -c './retire 1000; ./setuid 1000 && ./unreadable 1000; exit $?'
	assert_readings 'map(.status) == ["estimated", "estimated", "partial", "partial"]' \
		'.[2].reason | test("./setuid is setuid")' '.[3].reason | test("not readable")'
	run -99 simulate ./setuid 1
	assert_readings 'only | missing("not_counted") and (.reason | test("setuid"))'
	run -125 simulate --strict ./setuid 1000
	need_x86
	cc -m32 -nostdlib -static -x assembler -o old - <<<'.globl _start; _start: mov $1, %eax; mov $3, %ebx; int $128'
	run ./old
	((status == 3)) || return 0
	run -3 simulate sh -c ./old
	assert_readings 'only | .status == "partial" and (.reason | test("another instruction set"))'
}

@test "an instruction that Valgrind lacks is named as the cause" {
	need_x86
	assemble wide <<<'.globl _start; _start: nop; nop; vpaddd %zmm0, %zmm0, %zmm0'
	ulimit -c 0
	run -132 --separate-stderr simulate ./wide
	assert_equal "$stderr" ''
	assert_readings 'only | .status == "partial" and .value == 2 and (.reason | test("wide.*AVX-512"))'
}

@test "a process that is killed, or outlives the command, makes the count partial or missing" {
	run -143 simulate sh -c 'kill $$'
	assert_readings 'only | .status == "partial" and (.reason | test("signal"))'

	fifos ready go
	count_in_background --simulate "$WORKLOAD" say ready wait go
	hear ready
	kill -KILL "$HEARD"
	finish "$PID"
	assert_status 137
	assert_readings 'only | missing("not_counted") and (.reason | test("SIGKILL"))'

	simulate sh -c 'read -r _ <go &'
	tell go
	assert_readings 'only | .status == "partial" and (.reason | test("outlived"))' \
		'only | .remark_codes == "processes_left"'
}

@test "what cannot be simulated says so" {
	simulate -e instructions,cycles,task-clock,duration_time,instructions:k -M ipc ./retire 1000
	assert_readings '.[0].value == 1000' '.[1:] | length == 5 and all(missing("unsupported"))'
	run --separate-stderr simulate -e cycles true
	assert_error 125 'only instructions, branches, loads and stores'
	for option in -a '-I 10' "-p $$" --freq -i '-D 5' '--chunk 1'; do
		# shellcheck disable=SC2086
		run --separate-stderr simulate $option true
		assert_error 125 "cannot go with ${option% *}"
	done
	run --separate-stderr simulate
	assert_error 125 'needs a command'
}

@test "without the simulator, the error says how to get it" {
	mkdir alone
	cp "$HWTALLY" alone
	HWTALLY=alone/hwtally
	HWTALLY_SIMULATOR=/nonesuch run --separate-stderr simulate true
	assert_error 125 HWTALLY_SIMULATOR
	cp "$SIMULATOR" elsewhere
	HWTALLY_SIMULATOR=$PWD/elsewhere simulate true
	[[ ! -e /usr/local/libexec/hwtally ]] || skip "a simulator is installed"
	run --separate-stderr simulate true
	assert_error 125 'apt install valgrind'
}

@test "report adds simulated counts to each other, and never to measured ones" {
	simulate ./retire 1000
	mv out.jsonl 1.jsonl
	simulate ./retire 2000
	jq -c 'if .record == "meta" then .host = "other" else del(.source) | .status = "ok" | .value = 5 end' \
		out.jsonl >measured.jsonl
	hwtally report --format jsonl --by level 1.jsonl out.jsonl measured.jsonl >sums
	RECORDS=sums assert_readings 'map([.source, .value]) | sort == [[null, 5], ["simulated", 3000]]'
}
