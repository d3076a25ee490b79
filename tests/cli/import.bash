# SPDX-License-Identifier: MIT
# What the tests of `import` share: copies of the made-up tables, and a core PMU for them.

# shellcheck disable=SC2034,SC2154 # The tests read the variables, and `run` sets output.

setup() {
	common_setup
	INDEX=$XDG_DATA_HOME/hwtally/tables.index
	cp -r "$BATS_TEST_DIRNAME"/../data/tables/{intel,linux,arm} .
	core_pmu cpu
}

core_pmu() {
	mock_pmu "$1" format/event=config:0-7,32-35 format/umask=config:8-15 format/edge=config:18 \
		format/inv=config:23 format/cmask=config:24-31 format/offcore_rsp=config1:0-63 \
		format/ldlat=config1:0-15 "${@:2}"
}

box() {
	mock_pmu "$1" cpumask=0 format/event=config:0-7,21 format/umask=config:8-15,32-55 "${@:2}"
}

import() {
	run --separate-stderr hwtally import "$@"
}

imported() {
	import "$@"
	assert_status 0
}

plan() {
	run --separate-stderr hwtally stat --sysfs sys --cpuid "$1" --dry-run --format jsonl \
		-o /dev/stdout -e "$2" true
}

# assert_encodes CPUID EVENT 'PMU CONFIG CONFIG1'...
assert_encodes() {
	plan "$1" "$2"
	assert_status 0
	assert_equal "$(jq -r 'select(.record == "plan") | "\(.pmu) \(.config) \(.config1)"' \
		<<<"$output" | sort)" "$(printf '%s\n' "${@:3}")"
}

# assert_refused CPUID EVENT REGEX
assert_refused() {
	plan "$1" "$2"
	assert_error 125 "$3"
}

# assert_unavailable EVENT REGEX
assert_unavailable() {
	plan "$TOY" "$1"
	assert_match "$output" "\"status\":\"unsupported\",\"reason\":.*$2"
}

# Each table as NAME:EVENTS:METRICS.
tables() {
	hwtally import --list --format jsonl |
		jq -r 'select(.record == "table") | "\(.name):\(.events):\(.metrics)"' | xargs
}
