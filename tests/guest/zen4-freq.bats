#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# RAPL's 32 bits. They wrap 20 s after boot, and here again every 22 minutes.

# Variables come from helpers.bash and `run`; single quotes are for jq and the guest's shell.
# shellcheck disable=SC2016,SC2154

load helpers

ZONE=/sys/class/powercap/intel-rapl:0

# How long the package takes, at 50 W, to be within 2 s of the wrap.
seconds_to_wait() {
	guest_sh 'range=$(cat $1/max_energy_range_uj)
		echo $(((2 * range - $(cat $1/energy_uj) - 100000000) % range / 50000000))' $ZONE
}

@test "energy is whole across a wrap, by the power PMU and by powercap" {
	for ((left = $(seconds_to_wait); left > 250; left -= 250)); do
		guest sleep 250
	done
	guest_sh 'sleep $2; chmod a+r $1/energy_uj; before=$(cat $1/energy_uj)
		as-nobody hwtally freq --format jsonl -I 1000 --summary sleep 4.5 >user &
		hwtally freq --format jsonl -I 1000 --summary sleep 4.5; wait; cat user
		chmod 400 $1/energy_uj; [ $(cat $1/energy_uj) -lt $before ]' $ZONE "$(seconds_to_wait)" \
		>out.jsonl
	assert_readings 'named("power") | length == 12 and all(is(49.8; 50.2))' \
		'named("energy") | [.[5, 11]] | all(is(225; 226)) and
			map(.source) == ["perf-power", "powercap"]'
}
