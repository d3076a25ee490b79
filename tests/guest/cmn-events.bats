#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Known answers on Linux's arm-cmn driver, with two meshes of 3x2 crosspoints.

# Variables come from helpers.bash and `run`; single quotes are for jq and the guest's shell.
# shellcheck disable=SC2016,SC2154

load cmn

@test "a value written to a counter is read back, with no need for -a" {
	count -e "$(at_node 0)" sh -c "$(add_to_counter 0 0 1234)"
	assert_readings 'only | is(1234) and .raw == 1234'
	count -a -e "$(at_node 0)" sh -c "$(add_to_counter 0 0 4321)"
	assert_readings 'only | is(4321)'
}

@test "a node's id selects its crosspoint, and without one all are added" {
	traffic="$(add_to_counter 0 0 1) $(add_to_counter 0 1 20) $(add_to_counter 0 5 300)"
	count -e "$(at_node 0x48),$(at_node 0),$(at_node 0x8),$(at_node 0x20)" sh -c "$traffic"
	assert_readings 'values_of == [300, 1, 0, 20]' 'all(.status == "ok")'
	count -e arm_cmn_0/hnf_cache_miss/ sh -c "$traffic"
	assert_readings 'only | is(321)'
}

@test "meshes are added, or apart with --no-merge" {
	traffic="$(add_to_counter 0 0 100) $(add_to_counter 1 2 23)"
	count -e arm_cmn/hnf_cache_miss/ sh -c "$traffic"
	assert_readings 'only | is(123)'
	count --no-merge -e arm_cmn/hnf_cache_miss/ sh -c "$traffic"
	assert_readings 'map([.pmu, .value]) == [["arm_cmn_0", 100], ["arm_cmn_1", 23]]'
}

@test "the cycles of two meshes are never added" {
	count -e arm_cmn/dtc_cycles/ sh -c "$(add_cycles 0 5000000000) $(add_cycles 1 7)"
	assert_readings 'map([.pmu, .value]) == [["arm_cmn_0", 5000000000], ["arm_cmn_1", 7]]'
}

@test "the times of a mesh event are the span's, beside a core event of the command" {
	count -e "$(at_node 0),instructions:u" sh -c \
		"$(add_to_counter 0 0 7) sleep 1; retire 50000000"
	assert_readings '.[0] | is(7) and (.enabled_ns / 1e9 / .elapsed | between(0.99; 1.01))' \
		'.[1] | is(50000000; 50500000)'
}

@test "intervals get what was added during each" {
	count -I 1000 -e "$(at_node 0)" sh -c \
		"$(add_to_counter 0 0 5) sleep 2.5; $(add_to_counter 0 0 60)"
	assert_readings 'values_of == [5, 0, 60]'
}

@test "a watchpoint's terms reach its registers" {
	terms=bynodeid,nodeid=0x20,wp_dev_sel=1,wp_chn_sel=2,wp_grp=0
	count -e "arm_cmn_0/watchpoint_up,$terms,wp_val=0xfedcba9876543210,wp_mask=0xff00/" sh -c "
		devmem $(crosspoint_register 0 1 0x21a8) 64 >registers
		devmem $(crosspoint_register 0 1 0x21b0) 64 >>registers
		$(add_to_counter 0 1 99)"
	assert_readings 'only | is(99)'
	assert_equal "$(guest cat registers)" $'0xFEDCBA9876543210\n0x000000000000FF00'
}

@test "a watchpoint without its terms names them" {
	run --separate-stderr hwtally stat -e arm_cmn/watchpoint_down,wp_grp=0/ true
	assert_error 125 wp_dev_sel wp_chn_sel wp_val wp_mask
}

@test "a node that is not there, or a privilege filter, spoils no other event" {
	count -e "$(at_node 0x300),$(at_node 0)u,$(at_node 0)" sh -c "$(add_to_counter 0 0 5)"
	assert_readings '.[:2] | all(missing("unsupported"))' '.[1].reason | test("modifiers")' \
		'.[2] | is(5)'
}

@test "an ordinary user is told what a mesh needs" {
	as_ordinary_user
	count -e arm_cmn/hnf_cache_miss/,instructions:u retire 1000
	assert_readings '.[0] | missing("denied") and (.reason | test("paranoid"))' \
		'.[1] | is(1000)'
}

@test "list has each of the driver's aliases once" {
	listed=$(hwtally list --format jsonl arm_cmn |
		jq -r 'select(.record == "event") | .name | split("[/,]"; "")[1]' | sort)
	assert_equal "$listed" "$(guest ls /sys/bus/event_source/devices/arm_cmn_0/events | sort)"
}

@test "cmn_frequency is each mesh's own cycles for each second" {
	count -M cmn_frequency sh -c \
		"$(add_cycles 0 4000000000) $(add_cycles 1 3000000000) sleep 2"
	assert_readings 'named("cmn_frequency") | map(.pmu) == ["arm_cmn_0", "arm_cmn_1"]' \
		'named("cmn_frequency") | all(.unit == "GHz")' \
		'named("cmn_frequency") | map(.value * .elapsed * 1000 | round) == [4000, 3000]'
}
