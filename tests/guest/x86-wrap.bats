#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Regions, meters and stat across the wrap of x86's 48-bit counters.

# Variables come from helpers.bash and `run`; single quotes are for jq and the guest's shell.
# shellcheck disable=SC2016,SC2154

load helpers

# The event rfffe counts 10,000,000 for each instruction, so 30 million of them pass 48 bits.

@test "stat counts across the wrap, in its intervals too" {
	as_ordinary_user
	count -I 20 --summary -e rfffe:u retire 45000000
	assert_readings 'all(.status == "ok")' 'last | is(45e13)' '.[:-1] | total == 45e13'
}

@test "a region counts its loop and a constant across the wrap, on each kind of core" {
	as_ordinary_user
	for cpu in 1 3; do
		guest env HWTALLY_OUTPUT=/dev/stdout 'HWTALLY_EVENTS={instructions,cycles,rfffe}:u' \
			taskset -c $cpu region-loops 2 1000 15000000 >out.jsonl
		for rate in instructions=1 "cycles=$(model_rate CYCLES $cpu)" rfffe=1e7; do
			assert_readings 'all(.status == "ok")' \
				"map(select(.tid and (.name | startswith(\"${rate%=*}\"))) |
					.value / ${rate#*=} - 2 * (.region | tonumber)) |
					length == 3 and max - min < 1 and (max | between(1; 1000))"
		done
	done
}

@test "a meter counts the same across the wrap, by rdpmc and by read()" {
	for flag in '' -r; do
		run -0 guest meter-loops $flag rfffe:u 1 1 15000001
		# A meter's count includes a call of clock_gettime(), whose length is not quite constant.
		assert_equal $((((lines[2] - lines[1]) / 10000000 + 50) / 100)) 300000
	done
}
