/* SPDX-License-Identifier: MIT */
#include "sensor_rig.h"

#include <stdio.h>

#include "mock_machine.h"

struct rig rig;
static struct text line;

static void poll_at(uint64_t now_ns, bool was_suspended)
{
	freq_context_advance(&rig.context);
	rig.context.now_ns = now_ns;
	rig.context.was_suspended = was_suspended;
	sensor_poll(&rig.open, &rig.context);
}

int rig_open(const struct sensor *sensor)
{
	struct hwt_freq_options options = rig.options;

	rig_close();
	if (!options.sysfs) {
		options.sysfs = mock_machine()->sysfs;
		options.procfs = mock_machine()->procfs;
	}
	assert_ok(freq_context_init(&rig.context, &options));
	rig.context.has_own_sysfs = !rig.is_live;
	assert_ok(sensor_open(&rig.open, sensor, &rig.context));
	rig.count = (int)rig.open.count;
	rig.readings = calloc((size_t)rig.count + 1, sizeof(*rig.readings));
	poll_at(NS_PER_SECOND, false);
	return rig.count;
}

void rig_poll(uint64_t ms)
{
	poll_at(rig.context.now_ns + ms * NS_PER_MS, false);
}

void rig_poll_after_suspend(uint64_t ms)
{
	poll_at(rig.context.now_ns + ms * NS_PER_MS, true);
}

static void describe(const struct hwt_reading *reading)
{
	static const enum hwt_label labels[] = { HWT_LABEL_PACKAGE, HWT_LABEL_DIE, HWT_LABEL_CORE,
						 HWT_LABEL_DOMAIN, HWT_LABEL_PMU };

	text_add(&line, reading->name);
	for (size_t i = 0; i < ARRAY_SIZE(labels); i++) {
		if (!labels_have(&reading->labels, labels[i]))
			continue;
		if (label_is_text(labels[i]))
			text_printf(&line, " %s", labels_text(&reading->labels, labels[i]));
		else
			text_printf(&line, " %c%lld", hwt_label_name(labels[i])[0],
				    (long long)reading->labels.values[labels[i]].number);
	}
	if (reading_has_value(reading))
		text_printf(&line, " %.5g", reading->value);
	if (reading->status != HWT_STATUS_OK) {
		text_printf(&line, " %s", hwt_status_name(reading->status));
		assert_non_null(reading->reason);
	}
	assert_non_null(reading->source);
}

const char *rig_read(enum hwt_span span)
{
	text_truncate(&line, 0);
	sensor_read(&rig.open, &rig.context, span, rig.readings);
	for (int i = 0; i < rig.count; i++) {
		text_add(&line, i ? "; " : "");
		describe(&rig.readings[i]);
	}
	return text_string(&line);
}

const char *rig_interval(uint64_t ms)
{
	rig_poll(ms);
	return rig_read(HWT_SPAN_INTERVAL);
}

void rig_close(void)
{
	sensor_close(&rig.open);
	if (rig.open.sensor)
		freq_context_release(&rig.context);
	free(rig.readings);
	text_free(&line);
	rig = (struct rig){ .options = rig.options, .is_live = rig.is_live };
}

int rig_release(void **state)
{
	rig_close();
	rig = (struct rig){ 0 };
	return mock_release(state);
}

static void write_id(int id, size_t cpu, const char *name)
{
	char number[16];

	snprintf(number, sizeof(number), "%d\n", id);
	mock_write(number, "sys/devices/system/cpu/cpu%zu/topology/%s", cpu, name);
}

void rig_set_cpus(const struct cpu_place *places, size_t count)
{
	for (size_t cpu = 0; cpu < count; cpu++) {
		write_id(places[cpu].package, cpu, "physical_package_id");
		write_id(places[cpu].die, cpu, "die_id");
		write_id(places[cpu].core, cpu, "core_id");
	}
}
