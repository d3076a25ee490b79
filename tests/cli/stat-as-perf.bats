#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# perf's command lines, and the program under the name `perf`.

# Variables come from helpers.bash and `run`; single quotes are for jq and inner shells.
# shellcheck disable=SC2016,SC2153,SC2154

load helpers

setup() {
	common_setup
	mkdir ours
	ln -s "$HWTALLY" ours/perf
}

as_perf() {
	limited "$PWD/ours/perf" "$@"
}

# with_path PATH ARGUMENT...
with_path() {
	limited env "PATH=$1" "$PWD/ours/perf" "${@:2}"
}

@test "only perf's options have prefixes and negations, and the later one counts" {
	need_counting
	assert_match "$(hwtally stat --json --ev /software/config=2/ true 2>&1)" '"software/config=2/"'
	assert_match "$(hwtally stat -j --no-json --field=, -e faults true 2>&1)" '^[0-9]+,,faults,'
	assert_match "$(hwtally stat --no-json -j -e faults true 2>&1)" '^\{'
	assert_match "$(hwtally stat -x, -I 0 --timeout 0 -e faults echo --no-field 2>&1)" $'^--no-field\n[0-9]'
	run --separate-stderr hwtally stat --per true
	assert_error 125 'ambiguous.*--per-core, --per-die'
	run --separate-stderr hwtally stat --keep true
	assert_error 125 'unknown option'
	run --separate-stderr hwtally stat --no-output=x true
	assert_error 125 'no value'
}

@test "--no-scale gives the raw count, as a partial one" {
	need_counting
	count --no-scale --chunk 1 --chunk-time 1 -e task-clock,cpu-clock "$WORKLOAD" spin 200
	jq -se 'map(select(.record == "reading")) | length == 2 and
		all(.status == "partial" and .value == .raw and .low == null)' out.jsonl
	count --no-scale --scale --chunk 1 --chunk-time 1 -e task-clock,cpu-clock "$WORKLOAD" spin 200
	jq -se 'map(select(.record == "reading")) | all(.status == "scaled")' out.jsonl
	count --no-scale -e faults true
	jq -se 'map(select(.record == "reading")) | all(.status == "ok")' out.jsonl
}

@test "--filter counts the hits that match, for the -e before it" {
	need_root
	local write=syscalls:sys_enter_write script='echo a; echo b; echo c >/dev/null; echo dd'
	hwtally stat -e $write true 2>/dev/null || skip "the tracepoints of system calls cannot be counted"
	hwtally stat -x, -o out -e $write --filter 'count == 2' --filter 'fd == 1' -e $write \
		-M "all=$write + 0" sh -c "$script"
	assert_equal "$(grep , out | cut -d, -f1 | xargs)" '3 4 4'
	run --separate-stderr hwtally stat -e $write --filter 'nosuch == 1' true
	assert_error 125 'refused the filter'
	run --separate-stderr hwtally stat -e faults --filter 'fd == 1' true
	assert_error 125 tracepoints
}

@test "--per-cache and --per-cluster name their rows as perf 6.12 does" {
	need_cpu_wide
	need_cpus 2
	local cpu folder both=${CPUS[0]},${CPUS[1]}
	mock_pmu unused
	for cpu in "${CPUS[@]::2}"; do
		folder=sys/devices/system/cpu/cpu$cpu
		mkdir -p "$folder"/{topology,cache/index{0,1}}
		echo $((cpu + 40)) >"$folder/topology/cluster_id"
		echo 2 >"$folder/cache/index0/level"
		echo "$cpu" >"$folder/cache/index0/shared_cpu_list"
		echo 3 >"$folder/cache/index1/level"
		echo "$both" >"$folder/cache/index1/shared_cpu_list"
	done
	rows() {
		hwtally stat --sysfs sys -x, -C "$both" -e cpu-clock "$1" true 2>&1 | cut -d, -f1,2 | xargs
	}
	assert_equal "$(rows --per-cache)" "S0-D0-L3-ID${CPUS[0]},2"
	assert_equal "$(rows --per-cache=l2)" "S0-D0-L2-ID${CPUS[0]},1 S0-D0-L2-ID${CPUS[1]},1"
	assert_equal "$(rows --per-cluster)" "S0-D0-CLS$((CPUS[0] + 40)),1 S0-D0-CLS$((CPUS[1] + 40)),1"
	assert_match "$(rows --per-cache=L4)" 'no cache of that level'
	assert_match "$(rows --per-cache=2)" 'such as L2'
}

@test "--cputype, -g and --metric-no-group change the plan" {
	tar --no-same-owner -xf "$BATS_TEST_DIRNAME/../data/machines/intel-adl-hybrid.tar.gz" --strip-components 1
	plan() {
		hwtally stat --sysfs sys --dry-run --format jsonl -o - "$@" |
			jq -r 'select(.record == "plan") | "\(.name)@\(.pmu):\(.group)"' | xargs
	}
	assert_equal "$(plan --cputype atom -e cycles:u,cpu_core/branches/,cs)" \
		'cpu_atom/cycles/u@cpu_atom:0 cpu_core/branches/@cpu_core:1 cs@software:2'
	refute_match "$(plan --cputype cpu_core -M ipc,TopdownL1)" cpu_atom
	assert_match "$(plan --cputype core -g -e cycles -e branches)" '^[^ ]*:0 [^ ]*:0$'
	assert_match "$(plan --cputype core -M x=branches/cycles)" '^[^ ]*:0 [^ ]*:0$'
	assert_match "$(plan --cputype core -M x=branches/cycles --metric-no-group)" '^[^ ]*:0 [^ ]*:1$'
	run --separate-stderr hwtally stat --sysfs sys --cputype big true
	assert_error 125 'cpu_atom or cpu_core'
}

@test "--metric-only has a column for each metric, which stays where its value is missing" {
	need_counting
	local metrics=(--metric-only -M 'two=2 * faults / faults' -M "none=${UNSUPPORTED//\//@}" -M 'one=1')
	assert_equal "$(as_perf stat -x, "${metrics[@]}" true 2>&1)" $'two,none,one,\n2,,1,'
	assert_equal "$(as_perf stat -j "${metrics[@]}" true 2>&1)" '{"two" : "2", "one" : "1"}'
	assert_match "$(as_perf stat "${metrics[@]}" true 2>&1)" $' two +none +one \n {19}2 {41}1 \n'
	assert_match "$(as_perf stat -x, -I 1000 "${metrics[@]}" true 2>&1)" $'^time,two,none,one,\n +[0-9.]+,2,,1,$'
	hwtally stat --metric-only true
}

@test "--table shows each run, and --interval-clear repeats the heading" {
	need_counting
	assert_equal "$(hwtally stat -r 3 --table -e faults true 2>&1 | grep -c '  faults')" 4
	assert_equal "$(as_perf stat -r 3 --table -e faults true 2>&1 | grep -c ') #')" 3
	run --separate-stderr hwtally stat --table true
	assert_error 125 '-r N'
	start_target
	as_perf stat -I 5 --interval-count 3 --interval-clear -e faults -p "$TARGET" 2>out
	assert_equal "$(grep -c '^# *time' out)" 3
	refute_match "$(<out)" $'\033'
}

@test "an event that the machine lacks has its row, even alone" {
	need_counting
	run --separate-stderr hwtally stat -x'|' -e "$UNSUPPORTED" true
	assert_status 125
	assert_equal "${stderr_lines[0]}" "<not supported>||$UNSUPPORTED|0|100.00||"
	assert_match "${stderr_lines[1]}" 'cannot count'
	run --separate-stderr as_perf stat -x'|' -e "$UNSUPPORTED" sh -c 'exit 3'
	assert_status 3
	assert_equal "$stderr" "<not supported>||$UNSUPPORTED|0|100.00||"
}

@test "as perf, the meshes' cycles share a row, but not in records" {
	need_cpu_wide
	need_cpus 1
	local mesh
	for mesh in 0 1; do
		mock_pmu arm_cmn_$mesh "cpumask=${CPUS[0]}" format/type=config:0-15 events/dtc_cycles=type=3
	done
	local work=(--sysfs sys -e arm_cmn/dtc_cycles/ true)
	assert_match "$(as_perf stat -x, "${work[@]}" 2>&1)" $'^[0-9]+,,arm_cmn/dtc_cycles/,[^\n]*$'
	assert_equal "$(as_perf stat -x, --no-merge "${work[@]}" 2>&1 | wc -l)" 2
	assert_equal "$(as_perf stat --format jsonl "${work[@]}" 2>&1 | grep -c '"reading"')" 2
	assert_equal "$(hwtally stat -x, "${work[@]}" 2>&1 | wc -l)" 2
}

@test "report reads the table that stat writes as perf" {
	need_counting
	need_breakpoints
	as_perf stat -o table -e "$STORES" "$WORKLOAD" store 1234
	hwtally report --format jsonl table | jq -se 'any(.value == 1234)'
}

@test "as perf, -p overrides -a, and files and ranks mean nothing special" {
	need_counting
	start_target
	assert_match "$(as_perf stat -a -C 0 -p "$TARGET" -e faults true 2>&1)" "for process id '$TARGET'"
	run --separate-stderr as_perf stat -x, -o - --log-fd 0 -e faults true
	assert_equal "$output" ''
	assert_match "$stderr" ',faults'
	OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_LOCAL_RANK=1 \
		as_perf stat -o '50%p.1' -e faults true
	grep -qx " Performance counter stats for 'true':" '50%p.1'
	as_perf stat --quiet -o quiet -e faults true
	[[ ! -e quiet ]]
}

@test "user: as perf, names say that the kernel is not counted" {
	as_ordinary_user
	need_paranoid_level 2
	local events=(-e 'task-clock,faults,faults:u,faults:D,software/config=2/' true)
	local names='task-clock:u faults:u faults:u faults:Du software/config=2/u'
	assert_equal "$(as_perf stat -x, "${events[@]}" 2>&1 | cut -d, -f3 | xargs)" "$names"
	assert_equal "$(as_perf stat -j "${events[@]}" 2>&1 | jq -r .event | xargs)" "$names"
	assert_equal "$(as_perf stat "${events[@]}" 2>&1 | awk '/#/ { print $(NF - 3 - /msec/) }' | xargs)" "$names"
	assert_equal "$(hwtally stat -x, -e faults true 2>&1 | cut -d, -f3)" faults
}

@test "report and top write perf's table" {
	need_counting
	printf '%s\n' '1234567,,cycles,9,50.00,,' '7,,cs,9,100.00,,' >saved
	LC_ALL=C run hwtally report --format perf saved
	assert_match "$output" $'stats for saved:\n\n +1234567 +cycles *\n +7 +cs *\n\n# cycles is scaled: '
	printf '{"record":"reading","name":"cs","value":1,"status":"ok","benchmark":"b"}\n' >bench
	run --separate-stderr hwtally report --format perf bench
	assert_error 2 "no column for the label 'benchmark'"
	hwtally stat -r 2 --format jsonl -o mean -e faults true
	assert_match "$(hwtally report --format perf mean)" $'\n +[0-9.]+ seconds time elapsed'

	start_target
	hwtally top --format perf -I 5 --interval-count 2 -e faults -p "$TARGET" >table
	hwtally report --format jsonl table | jq -se "map(select(.tid == $TARGET)) | length == 2"
}

@test "other subcommands go to the real perf, past any number of stand-ins" {
	mkdir copy script real
	cp "$HWTALLY" copy/perf
	printf '#!/bin/sh\n%s "$@"\n' "$PWD/ours/perf" >script/perf
	printf '#!/bin/sh\necho "real: $*"\nexit 7\n' >real/perf
	chmod +x script/perf real/perf
	local stand_ins=$PWD/ours:$PWD/copy:$PWD/script:$PWD/ours

	run with_path "$stand_ins:$PWD/real" record -g 'a b'
	assert_status 7
	assert_equal "$output" 'real: record -g a b'
	run with_path "$stand_ins:$PWD/real" stat report
	assert_equal "$output" 'real: stat report'
	run -127 --separate-stderr with_path "$stand_ins" record
	assert_error 127 'install perf'
	assert_match "$(with_path "$stand_ins" --version)" '^perf version .*hwtally'
	assert_match "$(with_path "$stand_ins" -v)" '^perf version '
}
