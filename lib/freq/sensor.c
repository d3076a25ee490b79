/* SPDX-License-Identifier: MIT */
#include "freq/sensor.h"

#include <string.h>
#include <sys/param.h>

#include "base/match.h"

extern const struct sensor energy_sensor, power_cap_sensor, temperature_sensor, throttle_sensor,
	mesh_sensor, base_clock_sensor, highest_clock_sensor, uncore_clock_sensor, interrupt_sensor,
	idle_sensor;

const struct sensor *const sensors[] = {
	&energy_sensor,
	&power_cap_sensor,
	&temperature_sensor,
	&throttle_sensor,
	&mesh_sensor,
	&base_clock_sensor,
	&highest_clock_sensor,
	&uncore_clock_sensor,
	&interrupt_sensor,
	&idle_sensor,
	NULL,
};

struct sensor_channel sensor_channel_of_cpu(const struct freq_context *context,
					    const struct freq_cpu *cpu)
{
	struct sensor_channel channel = { .place = cpu->place,
					  .cpu = cpu->number,
					  .is_of_cpu = true };

	if (!context->has_dies)
		channel.place.die = PLACE_WHOLE;
	return channel;
}

void sensor_poll_count(struct freq_context *context, struct sensor_channel *channel)
{
	struct sensor_total *total = &channel->total;
	struct sensor_step step;
	uint64_t value;
	const int err = kept_file_read_u64(channel->file, &value);

	if (err)
		total->outage = freq_file_caveat(context, channel->file, err);
	/* An offline CPU counts nothing, not even the events of its siblings. */
	if (err && total->outage.status == HWT_STATUS_GONE) {
		total->outage = CAVEAT_OFFLINE;
		total->has_last = false;
	}
	if (err || !sensor_total_step(total, value, context->now_ns, &step))
		return;
	if (step.to >= step.from)
		sensor_total_add(total, step.to - step.from, step.ns);
	else
		sensor_total_note_loss(total,
				       (struct caveat){ HWT_STATUS_NOT_COUNTED,
							"the count was reset in this span" });
}

void sensor_read_count(struct freq_context *context UNUSED, struct sensor_channel *channel,
		       enum hwt_span span, struct hwt_reading *reading)
{
	sensor_total_read(&channel->total, span, reading);
}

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

/* By package, domain or name, die, core, and CPU or PMU. */
static int compare_channels(const void *left, const void *right)
{
	const struct sensor_channel *a = left;
	const struct sensor_channel *b = right;

	if (a->place.package == b->place.package && a->domain != b->domain)
		return a->domain < b->domain ? -1 : 1;
	if (a->place.package == b->place.package && !match_equal(a->name, b->name))
		return strverscmp(a->name, b->name);
	if (a->is_of_cpu)
		return place_compare(&a->place, &b->place) ?: a->cpu - b->cpu;
	return place_compare(&a->place, &b->place)
		       ?: a->pmu ? strverscmp(a->pmu->name, b->pmu->name)
				 : 0;
}

static bool begins_readings(const struct open_sensor *open, const struct sensor_channel *channel)
{
	return channel == open->channels.items || (!channel->domain && !open->sensor->summary) ||
	       channel[-1].domain != channel->domain ||
	       !match_equal(channel[-1].name, channel->name) ||
	       channel[-1].place.package != channel->place.package;
}

int sensor_open(struct open_sensor *open, const struct sensor *sensor, struct freq_context *context)
{
	*open = (struct open_sensor){ .sensor = sensor };
	if (sensor->find(context, open))
		return error_no_memory();
	vec_sort(&open->channels, compare_channels);
	vec_for_each(channel, &open->channels)
		open->count += channel->is_listed +
			       (begins_readings(open, channel) ? 1U + sensor->has_rate : 0);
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
	if (open->sensor->poll_all)
		open->sensor->poll_all(context, open);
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
	if (channel->pmu && !channel->domain && !channel->name) {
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
	if (channel->is_of_cpu)
		labels_set_number(labels, HWT_LABEL_CPU, channel->cpu);
}

/* @count parts had a value, @part included. */
static void add_to_summary(enum sensor_summary rule, struct hwt_reading *summary,
			   const struct hwt_reading *part, size_t count)
{
	const double before = summary->value;

	reading_add(summary, part);
	if (count < 2 || !reading_has_value(part))
		return;
	if (rule == SUMMARY_MEAN)
		reading_set_value(summary, before + (part->value - before) / (double)count);
	else if (rule != SUMMARY_SUM)
		reading_set_value(summary, rule == SUMMARY_LEAST ? MIN(before, part->value)
								 : MAX(before, part->value));
}

static void read_with_summaries(struct open_sensor *open, struct freq_context *context,
				enum hwt_span span, struct hwt_reading *readings)
{
	struct hwt_reading *summary = readings;
	size_t count = 0;

	vec_for_each(channel, &open->channels) {
		struct hwt_reading part = sensor_reading(open->sensor->column, channel->source);

		part.name = channel->name ?: part.name;
		set_labels(channel, &part.labels);
		open->sensor->read(context, channel, span, &part);
		if (begins_readings(open, channel)) {
			summary = readings++;
			*summary = part;
			summary->labels.present = BY(PACKAGE);
			count = reading_has_value(&part);
		} else {
			count += reading_has_value(&part);
			add_to_summary(open->sensor->summary, summary, &part, count);
		}
		if (channel->is_listed)
			*readings++ = part;
	}
}

void sensor_read(struct open_sensor *open, struct freq_context *context, enum hwt_span span,
		 struct hwt_reading *readings)
{
	const struct sensor *sensor = open->sensor;
	const unsigned int width = 1U + sensor->has_rate;

	if (sensor->summary) {
		read_with_summaries(open, context, span, readings);
		return;
	}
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
	vec_free(&open->columns);
	text_free(&open->contents);
}

struct caveat sensor_explain_absence(struct freq_context *context, const struct sensor *sensor)
{
	const bool is_guest =
		!context->has_own_sysfs && !sensor->flag && machine_hypervisor(&context->machine);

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
	*outcome = sensor_explain_absence(context, sensor);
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
