/* SPDX-License-Identifier: MIT */
/* Looking into frames of frequencies. */
#pragma once

#include "frame/frame.h"

/* The last frame that these read. */
void take_interval(struct hwt_freq *freq);
void take_total(struct hwt_freq *freq);
const struct hwt_frame *taken_frame(void);

/* Each is NULL if the last frame has no such reading. A NULL @statistic is the package's sum. */
const struct hwt_reading *of_cpu(const char *name, int cpu);
const struct hwt_reading *of_package(const char *name, int package, const char *statistic);
const struct hwt_reading *of_machine(const char *name);

#define assert_figure(reading, status, value, tolerance) \
	check_figure(reading, HWT_STATUS_##status, value, tolerance, __FILE__, __LINE__)
#define assert_lacking(reading, status, reason) \
	check_lacking(reading, HWT_STATUS_##status, reason, __FILE__, __LINE__)

void check_figure(const struct hwt_reading *reading, enum hwt_status status, double value,
		  double tolerance, const char *file, int line);
void check_lacking(const struct hwt_reading *reading, enum hwt_status status, const char *reason,
		   const char *file, int line);
