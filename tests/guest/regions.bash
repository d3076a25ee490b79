# SPDX-License-Identifier: MIT
# What the tests of regions share.

# The .bats files read EXTRA; single quotes are for the guest's shell.
# shellcheck disable=SC2016,SC2034

# set_user_access 0|1: whether programs may read their counters by rdpmc or mrs.
set_user_access() {
	if is_x86; then
		guest_sh 'echo $1 | tee /sys/bus/event_source/devices/cpu*/rdpmc >/dev/null' "$1"
	else
		guest sysctl -q -w "kernel.perf_user_access=$1"
	fi
}

teardown() {
	! is_x86 || set_user_access 1
	common_teardown
}

# regions USER_ACCESS EVENTS STEP...: leaves the records in out.jsonl.
regions() {
	set_user_access "$1"
	guest env HWTALLY_OUTPUT=/dev/stdout "HWTALLY_EVENTS=$2" region-loops "${@:3}" >out.jsonl
}

# How many instructions each region has beside its loop.
EXTRA='map(select(.tid and .name == "instructions:u") | .value - 2 * (.region | tonumber))'
