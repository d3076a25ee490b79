# SPDX-License-Identifier: MIT

# mock_topdown_core: makes ./sys, whose top-down events are software events. Every page fault is a
# slot that waited for memory, and every other slot is a minor fault that retired, or a dummy.
mock_topdown_core() {
	local pmu=sys/bus/event_source/devices/cpu event

	mkdir -p sys/devices/system/cpu "$pmu"/{format,events}
	cp /sys/devices/system/cpu/online sys/devices/system/cpu
	echo 1 >"$pmu/type"
	echo config:0-7 >"$pmu/format/event"
	for event in be-bound=2 mem-bound=2 retiring=5 {bad-spec,fe-bound,heavy-ops,br-mispredict,fetch-lat}=9; do
		echo "event=${event#*=}" >"$pmu/events/topdown-${event%=*}"
	done
}
