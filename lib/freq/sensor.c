/* SPDX-License-Identifier: MIT */
#include "freq/sensor.h"

#include <string.h>

extern const struct sensor energy_sensor, power_cap_sensor, temperature_sensor, throttle_sensor,
	mesh_sensor;

const struct sensor *const sensors[] = {
	&energy_sensor,	  &power_cap_sensor, &temperature_sensor,
	&throttle_sensor, &mesh_sensor,	     NULL,
};

int sensor_open_events(struct open_sensor *open, struct freq_context *context)
{
	struct cpuset cpus = { 0 };
	struct text events = { 0 };
	int err = 0;

	for (size_t i = 0, count = 0; !err && i < open->channels.count; i++) {
		struct sensor_channel *channel = &open->channels.items[i];

		if (!i || channel[-1].alias != channel->alias)
			text_printf(&events, "%s%s/%s/", count++ ? "," : "", channel->pmu->name,
				    channel->alias->name);
		channel->index = count - 1;
		err = text_check(&events) ?: cpuset_add(&cpus, channel->cpu);
		/* A tree's PMU type means nothing to this kernel, unless it is software's. */
		if (context->has_own_sysfs && channel->pmu->type != PERF_TYPE_SOFTWARE)
			err = error_set(
				ENODEV,
				"the PMU %s of %s is not this machine's, so it is not opened",
				channel->pmu->name, context->machine.sysfs);
	}
	if (!err && events.length)
		err = freq_open_counters(context, text_string(&events), &cpus, &open->perf);
	cpuset_free(&cpus);
	text_free(&events);
	if (!err || err == -ENOMEM)
		return err;
	vec_for_each(channel, &open->channels)
		channel->caveat = freq_error_caveat(context, err);
	return 0;
}

/* By package, domain, die, core and PMU. */
static int compare_channels(const void *left, const void *right)
{
	const struct sensor_channel *a = left;
	const struct sensor_channel *b = right;

	if (a->place.package == b->place.package && a->domain != b->domain)
		return a->domain < b->domain ? -1 : 1;
	return place_compare(&a->place, &b->place)
		       ?: a->pmu ? strverscmp(a->pmu->name, b->pmu->name)
				 : 0;
}

static bool begins_readings(const struct open_sensor *open, const struct sensor_channel *channel)
{
	return channel == open->channels.items || !channel->domain ||
	       channel[-1].domain != channel->domain ||
	       channel[-1].place.package != channel->place.package;
}

int sensor_open(struct open_sensor *open, const struct sensor *sensor, struct freq_context *context)
{
	*open = (struct open_sensor){ .sensor = sensor };
	if (sensor->find(context, open))
		return error_no_memory();
	vec_sort(&open->channels, compare_channels);
	vec_for_each(channel, &open->channels)
		open->count += begins_readings(open, channel) ? 1U + sensor->has_rate : 0;
	return 0;
}

static struct caveat find_count(struct sensor_channel *channel, const struct hwt_frame *frame)
{
	for (size_t i = 0; frame && i < frame->readings.count; i++) {
		const struct hwt_reading *reading = &frame->readings.items[i];

		if (reading->index == channel->index &&
		    (!labels_have(&reading->labels, HWT_LABEL_CPU) ||
		     reading->labels.values[HWT_LABEL_CPU].number == channel->cpu)) {
			channel->count = reading->count;
			return (struct caveat){ reading->status, reading->reason };
		}
	}
	return (struct caveat){ HWT_STATUS_NOT_COUNTED, "the counter could not be read" };
}

/* Counting begins at the first sample. */
static void read_events(struct open_sensor *open)
{
	const struct hwt_frame *frame;
	const int err = hwt_counters_read(open->perf.counters, HWT_SPAN_INTERVAL, &frame);

	vec_for_each(channel, &open->channels) {
		channel->caveat = find_count(channel, err ? NULL : frame);
		if (!open->has_begun && channel->caveat.status != HWT_STATUS_DENIED &&
		    channel->caveat.status != HWT_STATUS_UNSUPPORTED) {
			channel->count = (struct count){ 0 };
			channel->caveat = (struct caveat){ 0 };
		}
	}
	open->has_begun = true;
}

void sensor_poll(struct open_sensor *open, struct freq_context *context)
{
	if (!open->sensor->poll)
		return;
	if (open->perf.counters)
		read_events(open);
	vec_for_each(channel, &open->channels) {
		if (!status_has_value(channel->caveat.status)) {
			sensor_total_note_loss(&channel->total, channel->caveat);
			continue;
		}
		if (channel->caveat.status)
			sensor_total_add_caveat(&channel->total, channel->caveat);
		open->sensor->poll(context, channel);
	}
}

static void set_labels(const struct sensor_channel *channel, struct labels *labels)
{
	if (channel->pmu && !channel->domain) {
		labels_set_text(labels, HWT_LABEL_PMU, channel->pmu->name);
		return;
	}
	labels_set_number(labels, HWT_LABEL_PACKAGE, channel->place.package);
	if (channel->domain)
		labels_set_text(labels, HWT_LABEL_DOMAIN, channel->domain->label);
	else if (channel->place.die != PLACE_WHOLE)
		labels_set_number(labels, HWT_LABEL_DIE, channel->place.die);
	if (channel->place.core != PLACE_WHOLE)
		labels_set_number(labels, HWT_LABEL_CORE, channel->place.core);
}

void sensor_read(struct open_sensor *open, struct freq_context *context, enum hwt_span span,
		 struct hwt_reading *readings)
{
	const struct sensor *sensor = open->sensor;
	const unsigned int width = 1U + sensor->has_rate;

	vec_for_each(channel, &open->channels) {
		struct hwt_reading part[2];
		struct hwt_reading *own = begins_readings(open, channel) ? readings : part;

		for (unsigned int i = 0; i < width; i++) {
			own[i] = sensor_reading(sensor->column + i, channel->source);
			set_labels(channel, &own[i].labels);
		}
		sensor->read(context, channel, span, own);
		for (unsigned int i = 0; own == part && i < width; i++)
			reading_add(readings - width + i, &part[i]);
		readings += own == part ? 0 : width;
	}
}

void sensor_close(struct open_sensor *open)
{
	freq_close_counters(&open->perf);
	vec_free(&open->channels);
}

static struct caveat explain_absence(struct freq_context *context, const struct sensor *sensor)
{
	const bool is_guest = !context->has_own_sysfs && machine_hypervisor(&context->machine);

	return machine_caveat(&context->machine, HWT_STATUS_UNSUPPORTED, "%s; %s", sensor->absence,
			      is_guest ? "a virtual machine is seldom shown any" : sensor->remedy);
}

/* No time has passed, so a reading that is merely not counted yet is a good sign. */
static struct caveat check_readings(struct freq_context *context,
				    const struct hwt_reading *readings, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (reading_has_value(&readings[i]) || readings[i].status == HWT_STATUS_NOT_COUNTED)
			return (struct caveat){ 0 };
	}
	return machine_caveat(&context->machine, readings->status, "%s", readings->reason);
}

int sensor_try(struct freq_context *context, size_t position, const char **name,
	       struct caveat *outcome)
{
	const struct sensor *sensor = sensors[position];
	struct hwt_reading *readings;
	struct open_sensor open;
	int err;

	if (!sensor)
		return 0;
	*name = sensor_reading(sensor->column, NULL).name;
	*outcome = explain_absence(context, sensor);
	err = sensor_open(&open, sensor, context);
	readings = arena_alloc(&context->machine.arena, open.count * sizeof(*readings));
	if (readings && open.count) {
		freq_context_advance(context);
		sensor_poll(&open, context);
		sensor_read(&open, context, HWT_SPAN_TOTAL, readings);
		*outcome = check_readings(context, readings, open.count);
	}
	sensor_close(&open);
	return err || !readings ? -ENOMEM : 1;
}
