#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# hwtally freq: a fault costs that span of that reading alone.

# shellcheck disable=SC2016

load helpers
load mock-sensors

SANE='all(if .value == null then .reason > "" else .value >= 0 and .value < 1e6 end)'
TEMPERATURE='named("temperature") | of_package(0)'
PACKAGE_INPUT=sys/class/hwmon/hwmon0/temp1_input

# becomes ROWS TEST: waits until the last of those readings passes the test.
becomes() {
	eventually has_readings "$1 | .[-1] | $2"
}

stop() {
	kill -INT "$PID"
	finish "$PID"
	assert_status 0
	assert_readings "$SANE" "$@"
}

@test "a file that is empty, no number or absent for a while" {
	local text degrees=50
	mock_server
	sample_in_background
	for text in '' N/A gone; do
		printf %s "$text" >"$PACKAGE_INPUT"
		[[ $text != gone ]] || rm "$PACKAGE_INPUT"
		becomes "$TEMPERATURE" '.value == null and (.reason | test("temp1_input"))'
		put "$PACKAGE_INPUT" "$((++degrees))000"
		becomes "$TEMPERATURE" "is($degrees)"
	done
	stop 'named("temperature") | of_package(1) | all(is(50))'
}

@test "a file that an ordinary user may read only later" {
	mock_server
	drop_privileges
	chmod 0 "$PACKAGE_INPUT"
	sample_in_background
	becomes "$TEMPERATURE" 'missing("denied")'
	chmod 644 "$PACKAGE_INPUT"
	becomes "$TEMPERATURE" 'is(90)'
	stop
}

@test "a counter that falls" {
	mock_cpu 0 0 0 1000000
	mock_cpu 1 0 1 1000000
	put "$CPU/cpu0/amperf" '9000 9000'
	put "$CPU/cpu1/amperf" '9000 9000'
	sample_in_background
	put "$CPU/cpu0/amperf" '1000 1000'
	eventually has_readings 'named("avg_mhz") | of_cpu(0) | any(.value == null) and (.[-1] | is(0))'
	stop 'named("avg_mhz") | of_cpu(0) | map(select(.value == null)) | length == 1' \
		'named("avg_mhz") | of_cpu(1) | all(is(0))'
}

@test "a CPU that goes offline and returns" {
	mock_server
	sample_in_background
	put "$CPU/online" 0,2,3,3
	put "$CPU/cpu1/online" 0
	mv "$CPU/cpu1/cpufreq" away
	becomes 'named("busy_mhz") | of_cpu(1)' '.value == null'
	mv away "$CPU/cpu1/cpufreq"
	put "$CPU/cpu1/online" 1
	put "$CPU/online" 0,1,2,3
	becomes 'named("busy_mhz") | of_cpu(1)' '.value == 1000'
	stop 'named("busy_mhz") | of_cpu(0) | all(.value == 3000)'
}

@test "load stays within 0 to 100 % when /proc/stat steps back" {
	mock_server
	sample -- bash -c 'set_load 1100 0990'
	assert_readings "$SANE" 'named("busy_percent") | all(.value == null or .value <= 100)'
	sample -- bash -c 'set_load 1090 1090'
	assert_readings "$SANE" 'named("busy_percent") | all(.value == null or .value <= 100)'
}

@test "energy stays right across several wraps within one frame" {
	local joules
	mock_server
	fifos ready over
	background "$HWTALLY" freq "${TREES[@]}" --format jsonl -o out.jsonl -- \
		"$WORKLOAD" say ready wait over
	hear ready
	for joules in 700 300 200; do
		put "$RAPL:0/energy_uj" "${joules}000000"
		sleep 1.5
	done
	tell over
	finish "$PID"
	assert_readings 'named("energy") | of_package(0) | .[0] | about(2100)'
}

@test "odd package ids, sparse CPUs and missing topology files" {
	mock_cpu 3 8442 0 1000000
	mock_cpu 70 36 5 2000000
	mock_cpu 900 36 6 3000000
	mock_cpu 901 0 0 4000000
	rm -r "$CPU/cpu901/topology"
	sample -- true
	assert_readings "$SANE" 'named("busy_mhz") | map(select(.cpu) | [.cpu, .package, .value]) |
		sort == [[3, 8442, 1000], [70, 36, 2000], [900, 36, 3000], [901, 0, 4000]]'
	run hwtally freq "${TREES[@]}" -- true
	assert_match "$output" '8442 +0 +3 .*~1000'
}

@test "a tree without any source says so, and borrows nothing from this machine" {
	mock_cpu 0 0 0 1000000
	rm -r "$CPU/cpu0/cpufreq"
	hwtally freq --sysfs sys --format jsonl -o out.jsonl -- true
	assert_readings "$SANE" 'length > 0 and all(.value == null)'
}

# A suspend shows as time that passes on CLOCK_BOOTTIME alone. Here the file `slept` adds an hour.
@test "a suspend" {
	need_program cc
	ldd "$HWTALLY" &>/dev/null || skip "the command is linked statically"
	cc -shared -fPIC -o clock.so -x c - <<-'EOF'
		#include <sys/syscall.h>
		#include <time.h>
		#include <unistd.h>
		int clock_gettime(clockid_t clock, struct timespec *now)
		{
			int result = syscall(SYS_clock_gettime, clock, now);

			if (clock == CLOCK_BOOTTIME && !access("slept", F_OK))
				now->tv_sec += 3600;
			return result;
		}
	EOF
	mock_server
	# shellcheck disable=SC2034
	AS=(env "LD_PRELOAD=$PWD/clock.so" ASAN_OPTIONS=verify_asan_link_order=0)
	sample_in_background
	touch slept
	eventually has_readings 'named("energy") | any(.value == null) and (.[-1] | is(0))'
	stop 'named("energy") | of_package(0) | map(select(.domain == "package" and .value == null)) |
		only | .reason | test("suspended")'
}

@test "a load from a single tick says that it is coarse" {
	mock_server
	sample -- bash -c 'set_load 1001 1000'
	assert_readings 'named("busy_percent") |
		all(.value == 100 and .status == "estimated" and (.reason | test("10 ms")))'
}
