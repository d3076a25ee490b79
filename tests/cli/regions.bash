# SPDX-License-Identifier: MIT
# What the tests of regions share. tests/regions/marked.c lists the steps of `marked`.

# The .bats files read variables that are set here.
# shellcheck disable=SC2034

load helpers

PROGRAMS=${WORKLOAD%/*}/../regions

setup() {
	common_setup
	unset "${!HWTALLY_@}"
	cp "$PROGRAMS/marked" .
	MARKED=$PWD/marked
	export HWTALLY_OUTPUT=out.jsonl HWTALLY_EVENTS=page-faults
	need_counting
}

marked() {
	limited "$MARKED" "$@"
}

# Makes the `store` steps the event that is counted.
count_stores() {
	need_breakpoints
	STORES=mem:$("$MARKED" address)/8:w:u
	HWTALLY_EVENTS=$STORES
}

# sum REGION NAME, shares REGION NAME: jq filters for a region's sum, and its threads' readings.
sum() {
	echo "map(select(.region == \"$1\" and .tid == null)) | named(\"$2\") | only"
}

shares() {
	echo "map(select(.region == \"$1\" and .tid)) | named(\"$2\")"
}
