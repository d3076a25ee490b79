#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# More mesh events than counters: a crosspoint has four, and a mesh eight.

# Variables come from helpers.bash and `run`; single quotes are for jq and the guest's shell.
# shellcheck disable=SC2016,SC2154

load cmn

# Writes 2000 different events, named e0 to e1999, to the guest's file `events`.
write_many_events() {
	guest_sh 'awk "$1" >events' 'BEGIN {
		for (i = 0; i < 2000; i++)
			printf "arm_cmn/watchpoint_up,bynodeid,nodeid=%d,wp_dev_sel=0," \
				"wp_chn_sel=0,wp_grp=%d,wp_val=%d,wp_mask=0,name=e%d/\n",
				i % 3 * 32, i % 2, i, i
	}'
}

ALL_IN_ORDER='map([.index, .name]) == [range(2000) | [., "e\(.)"]]'

@test "every alias opens and runs" {
	terms=wp_dev_sel=0,wp_chn_sel=0,wp_grp=0,wp_val=0,wp_mask=0
	count_sh 'ls /sys/bus/event_source/devices/arm_cmn_0/events | sed "$1" >events
		count -e @events sleep 2' "/^watchpoint/s/\$/,$terms/; s,.*,arm_cmn_0/&/,"
	assert_readings "length == $(guest grep -c . events)" 'length > 200' \
		'all(.value == 0 and .running_ns > 0)'
}

@test "more events than a crosspoint has counters are multiplexed, and say so" {
	count -e "$(repeated 8 "$(at_node 0)")" sleep 1
	assert_readings 'length == 8' \
		'all(.status == "scaled" and (.running_ns / .enabled_ns | between(0.45; 0.55)))'
}

@test "a group that is too big for a crosspoint is split" {
	count -e "{$(repeated 6 "$(at_node 0)")}" sleep 1
	assert_readings 'length == 6' 'all(.value == 0 and .running_ns > 0)'
}

@test "--no-multiplex reruns until each event has had a counter to itself" {
	address=$(crosspoint_register 0 0 0x2220)
	count --no-multiplex -e "$(repeated 10 "$(at_node 0)")" sh -c \
		"echo >>runs; devmem $address 64 \$((\$(devmem $address 64) + 0x0007000700070007))"
	assert_readings 'length == 10' 'all(is(7))'
	assert_equal "$(guest grep -c '' runs)" 3
}

@test "2000 events from a file give 2000 rows, in order, and --chunk reaches them all" {
	write_many_events
	count --chunk auto --chunk-time 10 -e @events sleep 25
	assert_readings "$ALL_IN_ORDER" 'all(.status == "scaled" and .running_ns > 0)'
}

@test "with too few descriptors for 2000 events, they take turns unasked" {
	write_many_events
	count_sh 'ulimit -n 128; count --chunk-time 10 -e @events sleep 25'
	assert_readings "$ALL_IN_ORDER" 'all(.status == "scaled" and .source == "chunk")'
}

@test "in a span too short for 2000 events, those that were not reached say so" {
	write_many_events
	count -e @events sleep 0.1
	assert_readings "$ALL_IN_ORDER" 'any(.status == "scaled")' 'any(missing("not_counted"))' \
		'all((.status == "scaled" and .running_ns > 0) or missing("not_counted"))'
}
