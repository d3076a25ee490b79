#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The targets and the table of hwtally topdown.

# shellcheck disable=SC2016 # Single quotes are for the guest's shell.

load helpers
load topdown

@test "each target of stat gets its trees, and stat --td-level the same nodes" {
	local backend='map(select(.name | endswith("backend_bound")) | select(.value) | .value | round)'

	topdown_sh 'taskset -c 0 retire 4000000000 & pid=$!
		echo +pids >/sys/fs/cgroup/cgroup.subtree_control
		mkdir -p /sys/fs/cgroup/tree; echo $pid >/sys/fs/cgroup/tree/cgroup.procs
		for target in "-p $pid" "-t $pid --per-thread" "--name retire" "-C 0 -A" "-C 0 -G tree" \
			"-C 0 -r 2" "-C 0 -I 2 --interval-count 1"; do
			taskset -c 1 hwtally topdown --format jsonl --level 1 --timeout 3 $target
		done
		kill $pid; wait $pid || true; rmdir /sys/fs/cgroup/tree
		hwtally stat --format jsonl --log-fd 1 --td-level 1 -C 0 taskset -c 0 retire 1000000'
	assert_readings "$backend | length == 8 and (unique == [30] or unique == [35])" 'all(.depth == 1)'
	assert_equal "$(findings | grep -o backend_bound | wc -l)" 8
	assert_match "$(<out.jsonl)" 'perf record -e [^ ]+ -G tree -C 0'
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
