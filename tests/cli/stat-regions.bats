#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# stat --regions

# Variables come from the helpers and `run`. "done" is a step.
# shellcheck disable=SC1010,SC2154

load regions

@test "every process of the command reports, beside the whole" {
	count_stores
	mkdir -m 777 temporary
	echo "$STORES" >events
	HWTALLY_OUTPUT=theirs TMPDIR=$PWD/temporary count --regions -e @events -e task-clock \
		--pre './marked begin hook end hook' -- \
		sh -c './marked begin a store 5 end a store 100; ./marked threads 2 begin b store 7 end b done'
	assert_readings "map(select(.region == null)) | named(\"$STORES\") | only | .value >= 119" \
		"$(sum a "$STORES") | is(5) and .raw == 5 and .index == 0" \
		"$(shares b "$STORES") | length == 2 and all(is(7) and .comm == \"marked\")" \
		"$(sum b task-clock) | .unit == \"ns\" and .value > 0 and .rate > 0" \
		'all(.region != "hook")'
	assert_equal "$(grep -c '"meta"' out.jsonl) $(ls -A temporary)" "1 "
}

@test "only the command gets the variables that ask for regions" {
	HWTALLY_OUTPUT=theirs HWTALLY_EVENTS=cs HWTALLY_METRICS=ipc count --regions -e task-clock \
		--post 'env | grep -E "^HWTALLY_(OUTPUT|EVENTS|METRICS)" | sort >hook' -- \
		sh -c 'env | grep -E "^HWTALLY_(OUTPUT|EVENTS|METRICS)" | sort >workload'
	assert_equal "$(xargs <hook)" 'HWTALLY_EVENTS=cs HWTALLY_METRICS=ipc HWTALLY_OUTPUT=theirs'
	assert_match "$(xargs <workload)" '^HWTALLY_EVENTS=task-clock HWTALLY_OUTPUT=/[^ ]*.jsonl$'
}

@test "the regions appear in every format" {
	count_stores
	command=(--regions -e "$STORES,task-clock" -- ./marked begin 'a,"b' store 5 end 'a,"b' end c)
	run -0 --separate-stderr hwtally stat "${command[@]}"
	assert_match "$stderr" $'its regions:\n\nRegion a,"b takes .* mem:.*\na,"b +1 [^\n]*% +5\n.*task-clock'
	assert_match "$stderr" "Note: ends without a begin: 1"
	run -0 --separate-stderr hwtally stat --format csv "${command[@]}"
	assert_match "$stderr" ',5,,ok,.*,"a,""b",'
	run -0 --separate-stderr hwtally stat -x ';' "${command[@]}"
	assert_match "$stderr" $'\n5;;"?mem:[^;]* \\[a,"+b\\]"?;'
	assert_equal "$(awk -F';' '{ print NF }' <<<"$stderr" | sort -u)" 7
	run -0 --separate-stderr hwtally stat -j "${command[@]}"
	assert_equal "$(jq -r 'select(.event == "calls [a,\"b]")."counter-value"' <<<"$stderr")" 1.000000
}

@test "with several processes, a share is of the longest" {
	run -0 --separate-stderr hwtally stat --regions -e page-faults -- \
		sh -c './marked begin a end a; ./marked begin a end a'
	assert_match "$stderr" "Region a \\[pid [0-9]+\\] takes [0-9.]+% of the longest process's"
}

@test "a stream ends with them, as totals" {
	count --regions -I 1000 -M cpus_utilized -- ./marked begin a end a
	assert_readings "$(sum a cpus_utilized) | .span == \"total\" and .source == \"metric\""
}

@test "a command without regions is told so, and fails --strict" {
	count --regions -e page-faults true
	assert_readings 'named("calls") | only | missing("not_counted")'
	run --separate-stderr count --regions --strict -e page-faults true
	assert_error 125 "no process reported a region"
}

@test "what cannot be handed on is refused" {
	for options in '-r 2 true' '--no-multiplex true' '--all-user true' '-p 1'; do
		read -ra words <<<"$options"
		run --separate-stderr hwtally stat --regions "${words[@]}"
		assert_error 125 --regions
	done
	TMPDIR=/nowhere run --separate-stderr hwtally stat --regions true
	assert_error 125 "set TMPDIR"
}
