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
	local setting=kernel.perf_user_access=0

	! is_x86 || setting=kernel.nmi_watchdog=1
	guest_sh 'rm -rf /job/*
		sysctl -q -w kernel.perf_event_paranoid=3 $1
		for online in /sys/devices/system/cpu/cpu[1-9]*/online; do
			[ ! -e $online ] || echo 1 >$online
		done' "$setting"
}

is_x86() {
	[[ $GUEST_MACHINE != arm* ]]
}

# model_rate CYCLES|SLOTS CPU: what the x86 model counts for each instruction on that CPU.
model_rate() {
	local -A rates=([CYCLES,spr]=3 [CYCLES,atom]=1.5 [CYCLES,zen4]=2.5 [CYCLES,adl]=3
		[SLOTS,spr]=18 [SLOTS,atom]=7.5 [SLOTS,zen4]=15 [SLOTS,adl]=18)
	local core=$GUEST_MACHINE

	[[ $core != adl || $2 -lt 2 ]] || core=atom
	echo "${rates[$1,$core]}"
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
