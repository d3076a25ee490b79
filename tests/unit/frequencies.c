/* SPDX-License-Identifier: MIT */
#include "frequencies.h"

#include <string.h>

#include "unit.h"

static const struct hwt_frame *frame;

/* What holds for every reading, whatever the input was. */
static void check_frame(void)
{
	vec_for_each(reading, &frame->readings) {
		assert_non_null(reading->source);
		if (!reading_has_value(reading) || reading->status == HWT_STATUS_PARTIAL)
			assert_non_null(reading->reason);
		if (!reading_has_value(reading))
			continue;
		assert_true(reading->value >= 0);
		if (strcmp(reading->unit, "%") == 0)
			assert_true(reading->value <= 100);
		if (strcmp(reading->unit, "MHz") == 0)
			assert_true(reading->value <= 20000);
	}
}

void take_interval(struct hwt_freq *freq)
{
	assert_ok(hwt_freq_read(freq, HWT_SPAN_INTERVAL, &frame));
	check_frame();
}

void take_total(struct hwt_freq *freq)
{
	assert_ok(hwt_freq_read(freq, HWT_SPAN_TOTAL, &frame));
	check_frame();
}

const struct hwt_frame *taken_frame(void)
{
	return frame;
}

static const struct hwt_reading *find(const char *name, const struct labels *labels)
{
	label_set which = HWT_BY(HWT_LABEL_CPU) | HWT_BY(HWT_LABEL_STATISTIC);

	if (!labels_have(labels, HWT_LABEL_CPU))
		which |= HWT_BY(HWT_LABEL_PACKAGE);
	vec_for_each(reading, &frame->readings) {
		if (!strcmp(reading->name, name) &&
		    !labels_compare(&reading->labels, labels, which))
			return reading;
	}
	return NULL;
}

const struct hwt_reading *of_cpu(const char *name, int cpu)
{
	struct labels labels = { 0 };

	labels_set_number(&labels, HWT_LABEL_CPU, cpu);
	return find(name, &labels);
}

const struct hwt_reading *of_package(const char *name, int package, const char *statistic)
{
	struct labels labels = { 0 };

	labels_set_number(&labels, HWT_LABEL_PACKAGE, package);
	labels_set_text(&labels, HWT_LABEL_STATISTIC, statistic);
	return find(name, &labels);
}

const struct hwt_reading *of_machine(const char *name)
{
	return find(name, &(struct labels){ 0 });
}

static bool has_status(const struct hwt_reading *reading, enum hwt_status status, const char *file,
		       int line)
{
	if (reading && reading->status == status)
		return true;
	if (reading)
		print_error("%s is %s (%s), not %s\n", reading->name,
			    hwt_status_name(reading->status),
			    reading->reason ? reading->reason : "", hwt_status_name(status));
	else
		print_error("there is no such reading\n");
	_fail(file, line);
	return false;
}

void check_figure(const struct hwt_reading *reading, enum hwt_status status, double value,
		  double tolerance, const char *file, int line)
{
	if (has_status(reading, status, file, line))
		check_near(reading->value, value, tolerance, file, line);
}

void check_lacking(const struct hwt_reading *reading, enum hwt_status status, const char *reason,
		   const char *file, int line)
{
	if (has_status(reading, status, file, line))
		check_contains(reading->reason, reason, file, line);
}
