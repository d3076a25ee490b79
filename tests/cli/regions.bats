#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Regions: what they count, and where the totals go.

# Variables come from the helpers and `run`, and each case has its own. "done" is a step.
# shellcheck disable=SC1010,SC2030,SC2031,SC2034,SC2154

load regions

nested_in_two_threads() {
	count_stores
	run marked threads 2 repeat 3 begin outer store 10 begin inner store 100 end inner \
		store 1 end outer store 5000 done done
	assert_equal "$status $output" "0 "
	assert_readings "$(shares outer "$STORES") | length == 2 and all(is(333))" \
		"$(shares inner "$STORES") | length == 2 and all(is(300))" \
		"$(sum outer "$STORES") | is(666)" "$(sum inner "$STORES") | is(600)" \
		"$(shares inner calls) | all(is(3))" "$(sum inner calls) | is(6)" \
		"($(shares outer time) | total) == ($(sum outer time) | .value)" \
		"($(sum outer time) | .value) > ($(sum inner time) | .value)"
}

@test "nested regions in two threads count stores exactly" {
	nested_in_two_threads
}

@test "nested regions in two threads count an ordinary user's stores exactly" {
	as_ordinary_user
	nested_in_two_threads
}

@test "a recursion counts each store once, and each call" {
	count_stores
	marked begin a store 1 begin b begin a store 10 end a end b store 100 end a
	assert_readings "$(sum a "$STORES") | is(111)" "$(sum a calls) | is(2)" \
		"$(sum b "$STORES") | is(10)"
}

@test "names in one buffer are told apart, however many" {
	marked names 1000 names 500
	assert_readings 'named("calls") | map(select(.tid)) | length == 1000 and total == 1500' \
		"$(sum n499 calls) | is(2)" "$(sum n500 calls) | is(1)"
}

@test "an empty region is charged none of the library's page faults" {
	[[ $(ldd "$MARKED") != *libasan* ]] || skip "the sanitizer has faults of its own"
	marked begin first end first names 300
	assert_readings 'named("page-faults") | map(select(.region != "first")) | all(is(0))'
}

@test "a thread that still runs at exit is reported" {
	count_stores
	marked lingering begin busy store 3 end busy done
	assert_readings "($(sum busy "$STORES") | .value) == 3 * ($(sum busy calls) | .value)" \
		"$(sum busy calls) | .value > 0"
}

@test "threads, reports and the exit do not race" {
	[[ -x $PROGRAMS/marked-tsan ]] || skip "this build has no ThreadSanitizer"
	# It knows only some layouts of the address space.
	AS+=(setarch -R)
	limited true || skip "address randomisation cannot be switched off here"
	cp "$PROGRAMS/marked-tsan" marked
	run marked lingering names 20 done threads 4 repeat 50 begin a names 30 end a done done \
		read read threads 2 end stray done read
	refute_match "$output" ThreadSanitizer
	assert_status 0
	assert_readings "$(sum a calls) | is(200)"
}

@test "the default events raise no error, with or without a PMU" {
	unset HWTALLY_EVENTS
	run marked begin a end a
	assert_equal "$status $output" "0 "
	assert_readings "$(sum a task-clock) | .value > 0" "$(sum a page-faults) | .status == \"ok\"" \
		"$(sum a cycles) | .value > 0 or .reason > \"\""
}

@test "an ordinary user's switches are denied, and never 0" {
	need_paranoid_level 2
	as_ordinary_user
	HWTALLY_EVENTS=context-switches,cpu-migrations,page-faults
	run marked threads 2 begin a run true end a done
	assert_match "$output" "begin: EACCES: cannot count context-switches"
	assert_readings 'map(select(.index < 2)) | length == 6 and all(missing("denied"))' \
		"$(sum a page-faults) | .status == \"ok\" and .level == \"user\""
}

@test "clocks and metrics go by the region's own time" {
	HWTALLY_EVENTS=page-faults,task-clock,duration_time
	HWTALLY_METRICS=cpus_utilized marked begin nap run 'sleep 0.1' end nap \
		begin work store 1000000 end work
	assert_readings "$(sum nap time) | .value >= 1e8" \
		"($(sum work duration_time) | .value) == ($(sum work time) | .value)" \
		"$(sum work task-clock) | .value > 0 and .value <= .elapsed * 1.01e9" \
		"($(sum work cpus_utilized) | .value) as \$metric |
			$(sum work task-clock) | (.value / .elapsed / 1e9 - \$metric | fabs) < 1e-3"
}

@test "a dash gives a table on standard error, with threads only where there are several" {
	HWTALLY_OUTPUT=- run --separate-stderr marked begin $'one\e[2J' end $'one\e[2J' \
		threads 2 begin two end two done
	assert_equal "$output" ""
	assert_match "$stderr" $'\ntwo +2 [^\n]*\n  \\(thread [0-9]+\\) +1 '
	assert_equal "$(grep -c '(thread' <<<"$stderr")" 2
	refute_match "$stderr" $'\e'
}

@test "a region's parent is the innermost region that encloses all its calls" {
	local parents='map(select(.name == "calls" and .tid == null) | "\(.region)<\(.parent // "")")'
	marked begin main begin a begin leaf end leaf begin both end both end a \
		begin b begin b begin both end both begin any end any end b end b end main \
		begin any end any begin c begin split end split end c threads 1 begin split end split done
	assert_equal "$(jq -rs "$parents | sort | join(\" \")" out.jsonl)" \
		'a<main any< b<main both<main c< leaf<a main< split<'
}

# saved_region NAME PARENT CALLS MS FAULTS: its records, in a run of one second.
saved_region() {
	jq -cn --arg region "$1" --arg parent "$2" --argjson calls "$3" --argjson ms "$4" \
		--argjson faults "$5" '{ record: "reading", time: 1, elapsed: ($ms / 1000), status: "ok",
			pid: 7, $region, unit: "" } + ({ index: 0, name: "page-faults", value: $faults, kind: "count" },
			{ index: 1, name: "calls", value: $calls, source: "region" } +
				if $parent == "" then {} else { $parent } end,
			{ index: 2, name: "time", value: ($ms * 1e6), unit: "ns", source: "region" })'
}

@test "the table nests saved regions, with their time for each call and their share of the run" {
	local table='^Region solve takes 80.0% of the run.s 1 s. Most of that is in step.
region calls time per call share page-faults
solve 2 800 ms 400 ms 80.0% 30
 step 1,000 500 ms 500 us 50.0% 20
 check 4 100 ms 25 ms 10.0% 0
load 1 150 ms 150 ms 15.0% 9
 1.000000 seconds elapsed'
	report() {
		hwtally report "$@" | sed '/^Counts/d; /^$/d' | tr -s ' '
	}
	{
		saved_region check solve 4 100 0 && saved_region load '' 1 150 9
		saved_region solve '' 2 800 30 && saved_region step solve 1000 500 20
	} >new.jsonl
	assert_match "$(report new.jsonl)" "$table"
	cp new.jsonl again.jsonl
	assert_match "$(report --total new.jsonl again.jsonl)" $'\n step 2,000 1 s 500 us 50.0% 40\n'

	jq -c 'del(.parent)' new.jsonl >old.jsonl
	assert_match "$(report old.jsonl)" $'80.0% 30\nstep 1,000 500 ms 500 us 50.0% 20\nload '
	{ saved_region a b 1 2 0 && saved_region b a 1 1 0; } >cycle.jsonl
	assert_equal "$(report cycle.jsonl | grep -c '^ *[ab] 1 ')" 2
}

@test "traced regions are spans in the export and the report, whether they are counted or not" {
	local steps=(end stray begin outer repeat 3 begin inner begin inner end inner end inner "done"
		end outer begin open begin last end last)
	local spans='[.traceEvents[] | select(.cat == "region")]'
	for HWTALLY_OUTPUT in out.jsonl ''; do
		rm -rf trace
		HWTALLY_TRACE=trace marked "${steps[@]}"
		hwtally trace merge --format chrome -o chrome.json trace
		assert_equal "$(jq -c "$spans | map(.name + (.args.end // \"\"))" chrome.json)" \
			'["inner","inner","inner","outer","last","openunknown"]'
		jq -e "$spans"' | .[3].ts <= .[0].ts and .[2].ts + .[2].dur <= .[3].ts + .[3].dur + 1e-4' \
			chrome.json
		run -0 --separate-stderr hwtally trace report --format jsonl trace
		assert_match "$stderr" 'never ended.*: 1$'
		assert_equal "$(jq -c 'select(.series == "inner") | [.count, .region_ns]' <<<"$output")" \
			"$(jq -c "$spans | [6, (.[:3] | map(.dur) | add * 1000 | round)]" chrome.json)"
	done
	assert_match "$(hwtally trace report trace | xargs -d '\n')" \
		'The longest region is .*regions over time.* outer .* inner .*cannot +tell'
}

@test "with no output, nothing is opened, written or refused" {
	need_strace
	unset HWTALLY_OUTPUT
	ASAN_OPTIONS=detect_leaks=0 run limited strace -f -e trace=perf_event_open "$MARKED" \
		begin a end a end b
	assert_equal "$output" "+++ exited with 0 +++"
}

@test "a program can switch counting on, and fetch the totals" {
	count_stores
	unset HWTALLY_OUTPUT HWTALLY_EVENTS
	run marked begin a end a read enable nonsense enable "$STORES" begin a store 7 end a read \
		enable page-faults
	assert_match "${lines[0]}" "^read: ENODATA: .*hwt_regions_enable"
	assert_match "$output" "enable: ENOENT: .*"$'\n'"a $STORES 7"$'\na calls 1\n.*enable: EBUSY'
	[[ ! -e out.jsonl ]]
}

@test "finishing writes the totals once" {
	marked begin a end a finish run 'cp out.jsonl early.jsonl' begin b end b
	cmp out.jsonl early.jsonl
	assert_readings 'all(.region == "a")'
}

@test "the name takes placeholders, and a chdir moves nothing" {
	mkdir -m 777 '100%' '100%/elsewhere'
	cd '100%'
	PMI_RANK=7 HWTALLY_OUTPUT=%h-%r-%p.jsonl marked chdir elsewhere begin a end a
	file=$(echo "$(uname -n)"-7-*.jsonl)
	RECORDS=$file assert_readings "all(.pid == $(basename "${file##*-}" .jsonl))"
}

@test "a new run replaces the file" {
	for name in a b c; do
		marked begin "$name" end "$name"
		assert_readings "all(.region == \"$name\")"
	done
}

@test "a forked child starts clean, and overwrites nothing" {
	count_stores
	marked begin a store 1 end a begin b fork begin a store 20 end a done store 300 end b
	assert_readings "map(select(.tid)) | named(\"$STORES\") |
		map([.region, .value]) == [[\"a\", 20], [\"a\", 1], [\"b\", 300]]" \
		'map(.pid) | unique | length == 2'
}

@test "nor do children that exec, before the first region or after the parent's end" {
	# The pipe ends with the orphan.
	marked run './marked begin a end a; ./marked begin b end b' begin c end c \
		orphan run './marked begin d end d' done | cat
	assert_readings 'map(.region) | unique == ["a", "b", "c", "d"]'
}

@test "many children that end at once all have their say" {
	echo stale >out.jsonl
	chmod 666 out.jsonl
	marked run "$(printf './marked begin a end a & %.0s' {1..20}) wait"
	assert_readings 'map(.pid) | unique | length == 20'
}

@test "a plug-in that is unloaded reports, and leaves nothing behind to call" {
	[[ -x $PROGRAMS/unloader ]] || skip "a fully static build loads nothing"
	cp "$PROGRAMS/unloader" "$PROGRAMS/libplugin.so" .
	ASAN_OPTIONS=detect_leaks=0 limited ./unloader ./libplugin.so
	assert_readings "$(sum plugin calls) | is(1)"
}

@test "a name takes under 1 KB, also while the totals are written" {
	[[ $(ldd "$MARKED") != *libasan* ]] || skip "the sanitizer holds on to memory"
	unset HWTALLY_EVENTS
	for HWTALLY_OUTPUT in - out.jsonl; do
		marked begin n0 end n0 memory names 50000 finish memory >peaks 2>>table
		mapfile -t kib <peaks
		(((kib[1] - kib[0]) * 1024 < 50000 * 1000)) || fail "from ${kib[0]} to ${kib[1]} KiB"
	done
	assert_equal "$(grep -c '"record":"meta"' out.jsonl)" 1
	assert_equal "$(grep -c '"name":"calls"' out.jsonl)" 100000
	assert_equal "$(grep -ow 'n[0-9][0-9]*' table | sort -u | wc -l)" 50000
}

@test "the regions of ranks are combined, and a file that they share is not refused" {
	count_stores
	export PMI_SIZE=2
	for rank in 0 1; do
		PMI_RANK=$rank HWTALLY_OUTPUT=rank-%r.jsonl marked begin a store "1$rank" end a
	done
	hwtally report --format jsonl -o sum.jsonl rank-*.jsonl
	RECORDS=sum.jsonl assert_readings \
		'map(select(.statistic == "sum" and .index == 0) | [.region, .value]) == [["a", 21]]'
	PMI_RANK=1 marked begin a end a
	assert_readings 'length > 0' 'all(.rank == 1)'
}
