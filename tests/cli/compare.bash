# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What the tests of `compare` share.

# compare ARGUMENT...: sets `status`, and leaves the records in out.jsonl.
compare() {
	run --separate-stderr hwtally compare --format jsonl -o out.jsonl "$@"
}

# assert_records KIND FILTER: the filter is true of the array of those records.
assert_records() {
	jq -es --arg kind "$1" "map(select(.record == \$kind)) | $2" out.jsonl >/dev/null ||
		fail "not true: $2" "$(cat out.jsonl)"
}
