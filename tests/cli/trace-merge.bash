# SPDX-License-Identifier: MIT
# What the tests of trace merge share.
# shellcheck disable=SC2034,SC2154

CFADATA=$BATS_TEST_DIRNAME/../data/cfadata

merge() {
	run --separate-stderr hwtally trace merge "$@"
}

# stat_array NAME FORMAT: writes .cfadata/NAME.data as printf would.
stat_array() {
	mkdir -p .cfadata
	# shellcheck disable=SC2059
	printf -- "$2" >".cfadata/$1.data"
}

# assert_json FILTER JSON: of the last run's output.
assert_json() {
	assert_equal "$(jq -c "$1" <<<"$output")" "$2"
}

# assert_rows STATUS JSON
assert_rows() {
	assert_status "$1" && assert_json .values "$2"
}

# rising NAME LINES [END]: a sorted stat array whose values take much room, with END as line end.
rising() {
	mkdir -p .cfadata
	seq -f "%.0f, 1234567890123456789${3-}" "$2" >".cfadata/$1.data"
}
