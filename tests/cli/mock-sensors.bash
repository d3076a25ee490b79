# SPDX-License-Identifier: MIT
# Trees of frequencies and sensors in ./sys and ./proc, and ways to run `freq` on them.

# shellcheck disable=SC2034

CPU=sys/devices/system/cpu
RAPL=sys/class/powercap/intel-rapl
TREES=(--sysfs sys --procfs proc)

# put FILE TEXT: as sysfs does, it never shows the file empty. The text must not get shorter.
put() {
	printf '%s\n' "$2" 4<>"$1" >&4
}
export -f put

# mock_cpu CPU PACKAGE CORE KHZ
mock_cpu() {
	mkdir -p "$CPU/cpu$1"/{topology,cpufreq} proc
	put "$CPU/cpu$1/topology/physical_package_id" "$2"
	put "$CPU/cpu$1/topology/core_id" "$3"
	put "$CPU/cpu$1/cpufreq/scaling_cur_freq" "$4"
	put "$CPU/cpu$1/online" 1
	ONLINE+=${ONLINE:+,}$1
	put "$CPU/online" "$ONLINE"
}

# set_load BUSY IDLE: the ticks of every CPU since boot.
set_load() {
	local cpu text="cpu  $1 0 0 $2 0 0 0 0 0 0"
	for cpu in ${ONLINE//,/ }; do
		text+=$'\n'"cpu$cpu $1 0 0 $2 0 0 0 0 0 0"
	done
	put proc/stat "$text"
}
export -f set_load

# mock_zone ID NAME: its counter is at 100 J, and wraps at 1000 J.
mock_zone() {
	mkdir -p "$RAPL:$1"
	put "$RAPL:$1/name" "$2"
	put "$RAPL:$1/energy_uj" 100000000
	put "$RAPL:$1/max_energy_range_uj" 1000000000
	put "$RAPL:$1/constraint_0_power_limit_uw" 120000000
}

# mock_coretemp PACKAGE LABEL=DEGREES...
mock_coretemp() {
	local chip=sys/class/hwmon/hwmon$1 channel=1 sensor
	mkdir -p "$chip"
	put "$chip/name" coretemp
	for sensor in "${@:2}"; do
		put "$chip/temp${channel}_label" "${sensor%=*}"
		put "$chip/temp$((channel++))_input" "${sensor#*=}000"
	done
}

# Two packages of two cores, with every kind of sensor.
mock_server() {
	local cpu
	mock_cpu 0 0 0 3000000
	mock_cpu 1 0 1 1000000
	mock_cpu 2 1 0 2000000
	mock_cpu 3 1 1 2000000
	set_load 1000 1000
	for cpu in 0 1 2 3; do
		mkdir "$CPU/cpu$cpu/thermal_throttle"
		put "$CPU/cpu$cpu/thermal_throttle/core_throttle_count" 10
		put "$CPU/cpu$cpu/thermal_throttle/package_throttle_count" 20
	done
	mock_zone 0 package-0
	mock_zone 0:0 dram
	mock_zone 1 package-1
	mock_zone 1:0 dram
	mock_coretemp 0 'Package id 0=90' 'Core 0=60' 'Core 1=90'
	mock_coretemp 1 'Package id 1=50' 'Core 0=41' 'Core 1=42'
}

# What that server does during a run: half busy, 50 J in all, and core 1 throttled thrice.
work() {
	set_load 1050 1050
	put "$RAPL:0/energy_uj" 130000000
	put "$RAPL:0:0/energy_uj" 105000000
	put "$RAPL:1/energy_uj" 110000000
	put "$RAPL:1:0/energy_uj" 105000000
	put "$CPU/cpu1/thermal_throttle/core_throttle_count" 13
	sleep 0.2
}
export -f work
export CPU RAPL ONLINE

# sample ARGUMENT...: runs `freq` on the trees, which must succeed, into out.jsonl.
sample() {
	hwtally freq "${TREES[@]}" --format jsonl -o out.jsonl "$@"
}

# sample_in_background ARGUMENT...: the same, and sets PID once a frame has come.
sample_in_background() {
	background "$HWTALLY" freq "${TREES[@]}" --format jsonl -o out.jsonl -I 20 "$@"
	eventually has_readings 'length > 0'
}
