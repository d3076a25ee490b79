#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# hwtally topdown on Linux's x86 drivers. The model's shares are constant, and so known.

# shellcheck disable=SC2016 # Single quotes are for the guest's shell, or for jq.

load helpers

DATA=${HWTALLY_TEST_DATA:-$BATS_TEST_DIRNAME/../../../shared/data}
SHARES='map({(.name | ltrimstr("tma_")): (.value * 100 | round / 100)}) | add'
BIG_CORE='{retiring: 40, bad_speculation: 9.8, frontend_bound: 20, backend_bound: 30.2,
	heavy_operations: 13.33, light_operations: 26.67, branch_mispredicts: 6.67, machine_clears: 3.14,
	fetch_latency: 11.76, fetch_bandwidth: 8.24, memory_bound: 17.65, core_bound: 12.55}'

# topdown_sh SCRIPT: it has `topdown`, whose records go to out.jsonl.
topdown_sh() {
	guest_sh 'export XDG_DATA_HOME=/job
		topdown() { hwtally topdown --format jsonl --all-user "$@"; }; '"$1" >out.jsonl
}

findings() {
	jq -r 'select(.record == "finding") | [.pmu // empty, .name] | join(":")' out.jsonl | xargs
}

model() {
	"$BATS_TEST_DIRNAME/topdown-model.py" "$1" "$DATA/linux-pmu-events" "$GUEST_MACHINE" "$2"
}

@test "the built-in tree has the model's shares, for each kind of core and for an ordinary user" {
	as_ordinary_user
	topdown_sh 'topdown --strict retire-on 0:2000000 2:2000000'
	assert_readings 'all(.status == "ok" and .unit == "%" and .depth == if .parent then 2 else 1 end)'
	case $GUEST_MACHINE in
	spr)
		assert_readings "$SHARES == $BIG_CORE" \
			'named("tma_memory_bound") | only | .parent == "tma_backend_bound"' \
			'map(select(.above_threshold).name) ==
				["tma_backend_bound", "tma_core_bound", "tma_frontend_bound", "tma_fetch_latency"]'
		assert_equal "$(findings)" tma_core_bound
		;;
	adl)
		assert_readings "map(select(.pmu == \"cpu_core\")) | $SHARES == $BIG_CORE" \
			"map(select(.pmu == \"cpu_atom\")) | $SHARES ==
				{retiring: 30, bad_speculation: 10, frontend_bound: 25, backend_bound: 35}"
		assert_equal "$(findings)" 'cpu_atom:tma_backend_bound cpu_core:tma_core_bound'
		topdown_sh 'taskset -c 3 hwtally topdown --format jsonl --strict retire 1000000'
		assert_readings 'length == 4 and all(.pmu == "cpu_atom")'
		;;
	zen4)
		assert_readings "$SHARES == {retiring: 30, bad_speculation: 10, frontend_bound: 20,
			backend_bound: 35, smt_contention: 5}"
		assert_equal "$(findings)" backend_bound
		;;
	esac
}

@test "each target of stat gets its trees, and stat --td-level the same nodes" {
	local backend='map(select(.name | endswith("backend_bound")) | select(.value) | .value | round)'

	topdown_sh 'taskset -c 0 retire 100000000 & pid=$!
		mkdir -p /sys/fs/cgroup/tree; echo $pid >/sys/fs/cgroup/tree/cgroup.procs
		for target in "-p $pid" "-t $pid --per-thread" "--name retire" "-C 0 -A" "-C 0 -G tree" \
			"-C 0 -r 2" "-C 0 -I 2 --interval-count 1"; do
			taskset -c 1 hwtally topdown --format jsonl --level 1 --timeout 3 $target
		done
		kill $pid; wait; rmdir /sys/fs/cgroup/tree
		hwtally stat --format jsonl --log-fd 1 --td-level 1 -C 0 taskset -c 0 retire 1000000'
	assert_readings "$backend | length == 8 and (unique == [30] or unique == [35])" 'all(.depth == 1)'
	assert_equal "$(findings | grep -o backend_bound | wc -l)" 8
}

@test "the table hides small nodes and ends with perf's line, and a refusal is one line" {
	run hwtally topdown -C 0 taskset -c 0 retire 1000000
	assert_match "$output" '_bound +[0-9.]+ % +#+ +<=='
	refute_match "$output" '  tma_machine_clears'
	assert_match "${lines[-1]}" '^perf record -e [^ ]+ -C 0 -- taskset -c 0 retire 1000000$'

	as_ordinary_user 3
	run -125 hwtally topdown retire 1000000
	assert_equal "${#lines[@]}" 1
	assert_match "$output" perf_event_paranoid
}

@test "deeper nodes equal their formulas, in turns, in reruns and by drilling" {
	local -A least=([spr]=70 [adl]=90 [zen4]=13)
	local work='retire-on 0:500000'

	[[ -d $DATA/linux-pmu-events ]] || skip "the vendors' tables are absent; set HWTALLY_TEST_DATA"
	[[ $GUEST_MACHINE != adl ]] || work+=' 2:500000'
	model tables tables
	guest_sh 'echo "$1" | base64 -d | tar xz; XDG_DATA_HOME=/job hwtally import tables >&2' \
		"$(tar cz tables | base64 -w 0)"

	topdown_sh "taskset -p 1 \$\$ >&2; topdown --level 4 --no-multiplex ${work//500000/5000000}"
	(($(model check out.jsonl) >= least[$GUEST_MACHINE])) || fail "too few nodes were checked"

	topdown_sh 'taskset -p 1 $$ >&2; topdown --level 3 retire 200000000'
	assert_readings 'any(.status == "scaled") and all(.status != "scaled" or .low <= .value)'
	model check out.jsonl

	topdown_sh 'taskset -p 1 $$ >&2; topdown --drill --pre "echo >>runs" retire 30000000
		echo "{\"record\":\"runs\",\"count\":$(wc -l <runs)}"'
	model check out.jsonl
	assert_readings 'map(select(.depth > 2)) | group_by(.depth) | all(map(.parent) | unique | length == 1)'
	assert_equal "$(jq -s '(map(.depth) | max) as $depth | last.count | . > 1 and . <= $depth' out.jsonl)" true
}
