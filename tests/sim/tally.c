/* SPDX-License-Identifier: MIT */
#include "tally.h"

#include <inttypes.h>

#include "base/text.h"

struct tally tally;
static struct text event_list;

int tally_open_with(const char *events, const struct hwt_counters_options *options)
{
	const struct hwt_events_options machine = {
		.size = sizeof(machine),
		.sysfs = sim_sysfs(),
		.procfs = sim_procfs(),
		.flags = tally.event_flags,
	};
	int err;

	tally_close();
	assert_ok(hwt_events_new(&machine, &tally.events));
	assert_ok(hwt_events_add(tally.events, events));
	if (tally.metric) {
		assert_ok(hwt_events_define_metric(tally.events, "metric", tally.metric, NULL));
		assert_ok(hwt_events_add_metrics(tally.events, "metric"));
	}
	sim_set_call_cost(NS_PER_US);
	err = hwt_counters_open(tally.events, options, &tally.counters);
	sim_set_call_cost(0);
	return err;
}

void tally_run(uint64_t ms)
{
	while (ms--) {
		sim_advance(NS_PER_MS);
		assert_ok(hwt_counters_service(tally.counters));
	}
}

size_t tally_rerun(uint64_t ms)
{
	for (size_t runs = 1;; runs++) {
		assert_ok(hwt_counters_start(tally.counters));
		tally_run(ms);
		if (!hwt_counters_runs_left(tally.counters))
			return runs;
		assert_ok(hwt_counters_next_run(tally.counters, NULL));
	}
}

size_t tally_read(enum hwt_span span)
{
	assert_ok(hwt_counters_read(tally.counters, span, &tally.frame));
	return hwt_frame_size(tally.frame);
}

size_t tally_measure_on_both(uint64_t big_ms, uint64_t small_ms)
{
	tally_read(HWT_SPAN_INTERVAL);
	sim_task_run(SIM_SELF, BIG_CPU);
	tally_run(big_ms);
	sim_task_run(SIM_SELF, SMALL_CPU);
	tally_run(small_ms);
	return tally_read(HWT_SPAN_INTERVAL);
}

size_t tally_measure(uint64_t ms)
{
	tally_read(HWT_SPAN_INTERVAL);
	tally_run(ms);
	return tally_read(HWT_SPAN_INTERVAL);
}

const struct hwt_reading *tally_reading(size_t position)
{
	assert_true(position < hwt_frame_size(tally.frame));
	return hwt_frame_reading(tally.frame, position);
}

const char *tally_reason(size_t position)
{
	return hwt_reading_reason(tally_reading(position));
}

int64_t tally_label(size_t position, enum hwt_label label)
{
	int64_t number = -1;

	assert_ok(hwt_reading_label_number(tally_reading(position), label, &number));
	return number;
}

double tally_share(size_t position)
{
	uint64_t enabled_ns = 0;
	uint64_t running_ns = 0;

	assert_ok(hwt_reading_raw(tally_reading(position), NULL, &enabled_ns, &running_ns));
	return running_ns == enabled_ns ? 1 : (double)running_ns / (double)enabled_ns;
}

void tally_close(void)
{
	hwt_counters_close(tally.counters);
	hwt_events_free(tally.events);
	tally = (struct tally){ .event_flags = tally.event_flags, .metric = tally.metric };
}

int tally_halt(void **state)
{
	tally_close();
	tally = (struct tally){ 0 };
	text_free(&event_list);
	return sim_halt(state);
}

double true_count(const char *pmu, uint64_t config, uint64_t ms)
{
	return (double)(sim_rate(pmu, config, SIM_ANY_CPU) * ms * 1000);
}

uint64_t nth_config(size_t n)
{
	return 0x1e0 + 0x100 * n;
}

const char *raw_events(const char *pmu, size_t count)
{
	text_truncate(&event_list, 0);
	for (size_t i = 0; i < count; i++)
		text_printf(&event_list, "%s%s/config=%#" PRIx64 "/", i ? "," : "", pmu,
			    nth_config(i));
	return text_string(&event_list);
}

static void fail_on(size_t position, const char *file, int line)
{
	const struct hwt_reading *reading = tally_reading(position);
	double value;

	print_error("reading %zu, %s, is %s (%s)", position, hwt_reading_name(reading),
		    hwt_status_name(hwt_reading_status(reading)),
		    tally_reason(position) ? tally_reason(position) : "no reason");
	if (!hwt_reading_value(reading, &value))
		print_error(" and %.15g", value);
	print_error("\n");
	_fail(file, line);
}

void check_reading(size_t position, enum hwt_status status, double wanted, double slack,
		   const char *file, int line)
{
	const struct hwt_reading *reading = tally_reading(position);
	double value;

	if (hwt_reading_status(reading) == status && !hwt_reading_value(reading, &value) &&
	    value >= wanted * (1 - slack) && value <= wanted * (1 + slack) &&
	    (status == HWT_STATUS_OK || tally_reason(position)))
		return;
	print_error("wanted %s and %.15g, but ", hwt_status_name(status), wanted);
	fail_on(position, file, line);
}

void check_missing(size_t position, enum hwt_status status, const char *why, const char *file,
		   int line)
{
	const struct hwt_reading *reading = tally_reading(position);
	double value;

	if (hwt_reading_status(reading) != status || !hwt_reading_value(reading, &value)) {
		print_error("wanted %s and no value, but ", hwt_status_name(status));
		fail_on(position, file, line);
	}
	check_contains(tally_reason(position), why, file, line);
}
