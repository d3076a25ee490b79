# SPDX-License-Identifier: MIT
# What the tests in the guest share. A file starts with `load helpers`.
#
# A case runs on the host, with the assertions of tests/cli, and sends its commands to the guest.
# There it starts in an empty folder, as root, with the settings that the kernel booted with.

# The .bats files read variables that are set here; single quotes are for the guest's shell.
# shellcheck disable=SC2016,SC2034

load ../cli/helpers

setup() {
	common_setup
	guest_sh 'rm -rf /job/*
		sysctl -q -w kernel.perf_event_paranoid=3 kernel.perf_user_access=0
		for online in /sys/devices/system/cpu/cpu[1-9]*/online; do
			[ ! -e $online ] || echo 1 >$online
		done'
}

# guest PROGRAM [ARGUMENT...]: runs it in the guest, as the case's user.
guest() {
	"$BATS_TEST_DIRNAME/send" "${AS[@]}" "$@" 3>&-
}

# guest_sh SCRIPT [ARGUMENT...]: the script ends at its first failure.
guest_sh() {
	guest sh -ec "$1" sh "${@:2}"
}

# as_ordinary_user [PARANOID_LEVEL]: for the rest of the case. The default level is 2.
as_ordinary_user() {
	AS=()
	guest sysctl -q -w "kernel.perf_event_paranoid=${1:-2}"
	AS=(as-nobody)
}

hwtally() {
	guest hwtally "$@"
}

# count ARGUMENT...: runs `stat`, which must succeed, and leaves its records in out.jsonl.
count() {
	hwtally stat --format jsonl --log-fd 1 "$@" >out.jsonl
}

# count_sh SCRIPT [ARGUMENT...]: the same for a script, which has `count` too.
count_sh() {
	local prelude='count() { hwtally stat --format jsonl --log-fd 1 "$@"; }'
	guest_sh "$prelude; $1" "${@:2}" >out.jsonl
}

# near VALUE PERCENT: a jq filter that is true of a reading whose value is so close.
near() {
	echo "(.value | between($1 * (1 - $2 / 100); $1 * (1 + $2 / 100)))"
}
