#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Where results go, and that each format is well-formed whatever the text and the locale.

# Variables come from helpers.bash and `run`; single quotes are for jq and inner shells.
# shellcheck disable=SC2016,SC2153,SC2154

load helpers

setup() {
	common_setup
	need_counting
}

@test "the table goes to standard error, aligned, with the derived column" {
	run --separate-stderr hwtally stat -e "task-clock,page-faults,$UNSUPPORTED" \
		sh -c 'echo own; "$0" touch 5000' "$WORKLOAD"
	assert_status 0
	assert_equal "$output" own
	assert_match "$stderr" 'msec +task-clock +[0-9.]+ CPUs'
	assert_match "$stderr" '5,?[0-9]{3} +page-faults +[0-9.]+ +[KM]?/CPU-sec'
	assert_match "$stderr" "unsupported +$UNSUPPORTED"
	assert_match "$stderr" elapsed
	refute_match "$stderr" $'\e'
	assert_equal "$(awk 'match($0, /task-clock|page-faults|software\//) { print RSTART }' \
		<<<"$stderr" | uniq | wc -l)" 1
}

@test "jsonl starts with the meta record, and is alone on standard error" {
	as_ordinary_user
	hwtally stat --format jsonl -e "page-faults,cs,$UNSUPPORTED" "$WORKLOAD" touch 10 2>out.jsonl
	head -n 1 out.jsonl | jq -e --arg kernel "$(uname -r)" --arg host "$(uname -n)" '
		.record == "meta" and .schema == 1 and .command == "stat" and .kernel == $kernel and
		.host == $host and .argv[1:] == ["touch", "10"] and has("cpu_model") and
		(.started | test("^\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d\\.\\d{3}Z$"))'
	assert_readings 'length == 3' 'all(.time > 0 and .elapsed > 0 and .unit == "")' \
		'.[0] | .rate * .elapsed / .value | between(0.99; 1.01)'
}

@test "csv has a header, the same readings and RFC 4180 quoting" {
	need_breakpoints
	local header row
	hwtally stat --format csv -o out -e "$STORES,software/config=2,period=0/" "$WORKLOAD" store 1000
	{ IFS=, read -ra header && IFS=, read -ra row; } < <(tr -d '\r' <out)
	assert_equal "$(paste -d= <(printf '%s\n' "${header[@]}") <(printf '%s\n' "${row[@]}") |
		grep -E '^(name|value|status)=' | sort | xargs)" "name=$STORES status=ok value=1000"
	assert_match "$(tail -n 1 out)" '(^|,)"software/config=2,period=0/",'
}

@test "-x quotes a field that holds the separator" {
	run --separate-stderr hwtally stat -x, -e software/config=2,period=0/ true
	assert_match "$stderr" '^[0-9]+,,"software/config=2,period=0/",[0-9]+,100\.00,[^,]*,[^,]*$'
	run --separate-stderr hwtally stat --field-separator ';' -e software/config=2,period=0/ true
	assert_match "$stderr" '^[0-9]+;;software/config=2,period=0/;'
}

@test "a thread's name stays text in JSON, on a terminal and in a spreadsheet" {
	local name=$'=1"\\\e[31m,x'
	fifos said go
	background "$WORKLOAD" name "$name" say said wait go
	hear said
	local options=(--per-thread -p "$PID" -e page-faults true)
	count "${options[@]}"
	assert_equal "$(jq -r '.comm // empty' out.jsonl)" "$name"
	hwtally stat -j -o out "${options[@]}"
	assert_equal "$(jq -r .thread out)" "$name-$PID"
	hwtally stat -o out "${options[@]}"
	assert_match "$(<out)" '=1"'
	refute_match "$(<out)" $'\e'
	hwtally stat --format csv -o out "${options[@]}"
	assert_match "$(<out)" '=1""'
	refute_match "$(<out)" ',"?=1'
}

@test "a German locale changes no number, and still reaches the command" {
	need_program localedef
	# The numbers are the same in each character set, and this one is ten times as quick to build.
	localedef -i de_DE -f ISO-8859-1 "$SCRATCH/de_DE" 2>/dev/null ||
		skip "the sources of the German locale are not installed"
	mock_pmu mock events/half=event=2 events/half.scale=0.5
	local options=(--sysfs sys -e 'task-clock,mock/half/' "$WORKLOAD" touch 3000)
	AS+=(env "LOCPATH=$SCRATCH" LC_ALL=de_DE)

	assert_equal "$(count -e page-faults locale decimal_point)" ,
	count "${options[@]}"
	assert_readings '.[1] | .value == .raw / 2 and .raw >= 3000'
	run --separate-stderr hwtally stat -x, "${options[@]}"
	assert_match "${stderr_lines[0]}" \
		'^[0-9]+\.[0-9]{2},msec,task-clock,[0-9]+,100\.00,[0-9]\.[0-9]+,CPUs utilized$'
	hwtally stat --json-output -o out "${options[@]}"
	jq -se 'length == 2 and all(."pcnt-running" == 100 and (."counter-value" | tonumber) > 0)' out
}

@test "-o replaces a file, and --append adds to it" {
	count -e task-clock true
	hwtally stat --format jsonl --output out.jsonl -e page-faults true
	count --append -e minor-faults true
	assert_readings 'map(.name) == ["page-faults", "minor-faults"]'
}

@test "a file stays as it was until its successor is whole" {
	echo earlier >out.jsonl
	run -127 count -e page-faults no-such-program
	run -125 count -e no-such-event true
	assert_equal "$(count -e page-faults cat out.jsonl)" earlier
	assert_readings 'only | .status == "ok"'
	assert_equal "$(ls -A)" out.jsonl
}

@test "-o fills in the host and the pid" {
	background "$HWTALLY" stat -e page-faults -o 'out-%h-%p' true
	finish "$PID"
	grep -q page-faults "out-$(uname -n)-$PID"
}

@test "a FIFO and /dev/stdout are written in place" {
	as_ordinary_user
	fifos results
	hwtally stat -j -e page-faults -o results true
	[[ -p results ]]
	hear results
	assert_match "$HEARD" '"page-faults"'
	run limited sh -c '"$@" 2>/dev/null | cat' sh "$HWTALLY" stat -j -e faults -o /dev/stdout true
	assert_match "$output" '"faults"'
}

@test "--log-fd writes to that descriptor" {
	run --separate-stderr hwtally stat --format jsonl --log-fd 9 -e page-faults true 9>out.jsonl
	assert_equal "$output$stderr" ""
	assert_readings 'only | .status == "ok"'
	"$HWTALLY" stat --format jsonl --log-fd 0 -e task-clock true 0>out.jsonl
	assert_readings 'only | .name == "task-clock"'
}
