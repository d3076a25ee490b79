#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# hwtally topdown on Linux's x86 drivers. The model's shares are constant, and so known.

# shellcheck disable=SC2016 # Single quotes are for the guest's shell, or for jq.

load helpers
load topdown

SHARES='map({(.name | ltrimstr("tma_")): (.value * 100 | round / 100)}) | add'
BIG_CORE='{retiring: 40, bad_speculation: 9.8, frontend_bound: 20, backend_bound: 30.2,
	heavy_operations: 13.33, light_operations: 26.67, branch_mispredicts: 6.67, machine_clears: 3.14,
	fetch_latency: 11.76, fetch_bandwidth: 8.24, memory_bound: 17.65, core_bound: 12.55}'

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
		assert_match "$(<out.jsonl)" 'Look at tma_memory_bound \(17.6 %\) too'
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

@test "deeper nodes equal their formulas, in turns, in reruns and by drilling" {
	local -A least=([spr]=70 [adl]=90 [zen4]=13)
	local work='retire-on 0:2000000' checked

	need_data linux-pmu-events
	[[ $GUEST_MACHINE != adl ]] || work+=' 2:2000000'
	model tables tables
	guest_sh 'echo "$1" | base64 -d | tar xz; XDG_DATA_HOME=/job hwtally import tables >&2' \
		"$(tar cz tables | base64 -w 0)"

	topdown_sh "taskset -p 1 \$\$ >&2; topdown --level 4 --no-multiplex $work"
	checked=$(model check out.jsonl)
	((checked >= least[$GUEST_MACHINE])) || fail "only $checked nodes were checked"

	topdown_sh 'taskset -p 1 $$ >&2; topdown --level 3 retire 100000000'
	assert_readings 'any(.status == "scaled") and all(.status != "scaled" or .low <= .value)'
	model check out.jsonl

	topdown_sh 'taskset -p 1 $$ >&2; topdown --drill --pre "echo >>runs" retire 30000000
		echo "{\"record\":\"runs\",\"count\":$(wc -l <runs)}"'
	model check out.jsonl
	assert_readings 'map(select(.depth > 2)) | group_by(.depth) | all(map(.parent) | unique | length == 1)'
	assert_equal "$(jq -s '(map(.depth) | max) as $depth | last.count | . > 1 and . <= $depth' out.jsonl)" true
}
