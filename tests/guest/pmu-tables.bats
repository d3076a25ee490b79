#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Vendor tables, picked by the identity that an arm64 kernel really shows.

# Single quotes are for the guest's shell.
# shellcheck disable=SC2016

load helpers

@test "a name from this core's table counts, and another core's table is passed over" {
	count_sh 'export XDG_DATA_HOME=/job/data
		mkdir -p tables/arch/arm64/own tables/arch/arm64/other
		cd tables/arch/arm64
		midr=$(cat /sys/devices/system/cpu/cpu0/regs/identification/midr_el1)
		printf "%s,v1,%s,core\n" 0x00000000410fd030 other "$midr" own >mapfile.csv
		event="[{\"EventName\": \"WORK_DONE\", \"EventCode\": \"%s\"}]"
		printf "$event" 0x08 >own/events.json
		printf "$event" 0x00 >other/events.json
		hwtally import /job/tables >&2
		count -e work_done:u retire 1000000'
	assert_readings 'only | is(1000000) and .name == "work_done:u"'
}
