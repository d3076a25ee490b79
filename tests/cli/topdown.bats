#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# hwtally topdown on a mock core: its records, pages and refusals. The guests have real drivers.

load helpers
load mock-topdown

setup() {
	common_setup
	mock_topdown_core
}

topdown() {
	hwtally topdown --sysfs sys "$@"
}

@test "each node is a reading, and one finding names the bottleneck" {
	need_counting
	run -3 topdown --format jsonl -o out.jsonl sh -c 'exit 3'
	assert_readings 'length == 12 and all(.unit == "%")' \
		'map(select(.above_threshold) | [.name, .parent, .depth, (.value | round)]) |
			map(.[0] |= ltrimstr("tma_")) | map(.[1] |= ltrimstr("tma_")) ==
			[["backend_bound", null, 1, 50], ["memory_bound", "backend_bound", 2, 50]]'
	run jq -r 'select(.record == "finding") | .name, .text' out.jsonl
	assert_match "${lines[0]}" '^(tma_)?memory_bound$'
	assert_equal "${lines[-1]}" "perf record -e cache-misses -- sh -c 'exit 3'"
}

@test "perf's table has a row for each node, and the finding as comments" {
	need_counting
	topdown --format perf true >table
	assert_equal "$(grep -cE '^ +[0-9.]+ % +[a-z_]+ +#' table)" 12
	assert_equal "$(tail -n 1 table)" '# perf record -e cache-misses -- true'
	ln -s "$HWTALLY" perf
	assert_match "$(limited ./perf stat --sysfs sys -x, --topdown true 2>&1)" \
		$'^(%  [a-z_]+,){4}\n([0-9.]+,){4}$'
	assert_equal "$(limited ./perf stat --sysfs sys --topdown true 2>&1 | grep -c backend_bound)" 1
}

@test "report shows a saved tree as topdown did, from either format" {
	local tree='^  .*%|bottleneck|^perf|--all-nodes' format

	need_counting
	topdown true >live.txt
	assert_match "$(<live.txt)" 'memory_bound +50.0 % +#{10} +<=='
	refute_match "$(<live.txt)" core_bound
	assert_match "$(<live.txt)" $':\n\nThe bottleneck is .*<==.*seconds elapsed.*\nperf record'
	for format in jsonl csv; do
		topdown --format "$format" -o "saved.$format" true
		assert_equal "$(hwtally report "saved.$format" | grep -E "$tree")" "$(grep -E "$tree" live.txt)"
	done
	assert_match "$(hwtally report --all-nodes saved.csv)" 'core_bound +0.0 %'
}

@test "report names the bottleneck of a sum, which need not be that of its last part" {
	local row time name value above

	# The last interval was idle.
	for row in 1:backend_bound:70:true 1:frontend_bound:5:false 2:backend_bound:10:false \
		2:frontend_bound:19:true 3:backend_bound:null:null 3:frontend_bound:null:null; do
		IFS=: read -r time name value above <<<"$row"
		jq -nc "{record: \"reading\", time: $time, elapsed: 1, unix_time: (1000 + $time), name: \"$name\",
			value: $value, unit: \"%\", status: (if $value then \"ok\" else \"not_counted\" end),
			kind: \"ratio\", role: \"metric\", depth: 1, above_threshold: $above}"
	done >saved.jsonl
	found() {
		hwtally report --format jsonl "$@" saved.jsonl | jq -r 'select(.record == "finding").name' | xargs
	}
	assert_equal "$(found --total)" backend_bound
	assert_equal "$(found --total -e frontend_bound)" backend_bound
	assert_equal "$(found --total --from 1s)" frontend_bound
	assert_equal "$(found --every 1s)" 'backend_bound frontend_bound undecided'
	assert_match "$(hwtally report --total saved.jsonl)" 'backend_bound +40.0 % +#+ +<=='
}

@test "a finding points to a larger node that is under its threshold" {
	jq -nc '["backend_bound", 18, false], ["frontend_bound", 16, true] | {record: "reading", elapsed: 1,
		name: .[0], value: .[1], unit: "%", status: "ok", kind: "ratio", role: "metric", depth: 1,
		above_threshold: .[2]}' >saved.jsonl
	assert_match "$(hwtally report --total --format jsonl saved.jsonl)" \
		'is frontend_bound .* Look at backend_bound \(18.0 %\) too: .* larger than frontend_bound'
}

@test "a page opens with the finding for the whole time, and draws the large nodes" {
	need_counting
	topdown -I 20 --format html -o page.html "$WORKLOAD" sleep 50
	assert_equal "$(grep -c '<p class="finding">The bottleneck is .*memory_bound' page.html)" 1
	assert_equal "$(grep -o '<h2>[^<]*' page.html | head -n 1)" '<h2>Top-down'
	grep -q 'x="16" [^>]*>[a-z_]*memory_bound .*the bottleneck' page.html
	grep -q 'class="command">perf record -e ' page.html
}

@test "a level beyond the tree says how to get it, and drilling then needs one run" {
	need_counting
	topdown --level 3 --drill --format jsonl -o out.jsonl sh -c 'echo >>runs'
	assert_readings 'all(.remark_codes == "tree_ends" and (.remark | test("import --fetch")))'
	assert_equal "$(wc -l <runs)" 1
	topdown --level 1 --format jsonl -o out.jsonl true
	assert_readings 'length == 4'
}

@test "without a PMU or a tree, one line says what works, and nothing is run or replaced" {
	echo old >out
	rm sys/bus/event_source/devices/cpu/events/*
	run -125 topdown -o out touch ran
	assert_match "$output" "^hwtally: no top-down tree .*'hwtally import --fetch'[^"$'\n'"]*$"
	rm -r sys/bus/event_source/devices/cpu
	run -125 topdown -o out touch ran
	assert_match "$output" "^hwtally: .*needs a hardware PMU.*'hwtally stat'[^"$'\n'"]*$"
	assert_equal "$(<out) $(compgen -G ran)" 'old '
}

@test "options that make no sense are refused" {
	local options

	for options in '--level 0 true' '--level x true' '--drill -a' '--drill -r 2 true' \
		'--drill -I 10 true' '--drill --per-thread true' '-e cycles true'; do
		# shellcheck disable=SC2086 # several words
		run -125 topdown $options
		assert_match "$output" "^hwtally: .*${options%% *}"
	done
}
