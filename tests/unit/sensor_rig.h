/* SPDX-License-Identifier: MIT */
/* One sensor at a time, on a clock that the test sets. */
#pragma once

#include "freq/sensor.h"

extern const struct sensor energy_sensor, power_cap_sensor, temperature_sensor, throttle_sensor,
	mesh_sensor;
#include "unit.h"

struct rig {
	struct hwt_freq_options options; /* for the next open; without a sysfs, the mock machine */
	bool is_live; /* the tree is the kernel's own, so its PMUs are opened */

	struct freq_context context;
	struct open_sensor open;
	struct hwt_reading *readings;
	int count;
};

extern struct rig rig;

/* Takes the first sample, and returns the number of readings. */
int rig_open(const struct sensor *sensor);

/* Takes a sample, @ms after the last. */
void rig_poll(uint64_t ms);
void rig_poll_after_suspend(uint64_t ms);

/* The readings as one line: "energy p0 dram 5; temperature p1 d0 c8 gone". */
const char *rig_read(enum hwt_span span);

/* Takes a sample and reads the interval. */
const char *rig_interval(uint64_t ms);

/* Also a cmocka teardown, which resets the options and the mock machine. */
void rig_close(void);
int rig_release(void **state);

#define RIG_TEST(name) cmocka_unit_test_teardown(name, rig_release)

/* Gives the mock machine its online CPUs, from 0 on. */
void rig_set_cpus(const struct cpu_place *places, size_t count);
