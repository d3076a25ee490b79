/* SPDX-License-Identifier: MIT */
#include "freq/sensors/uncore.h"

#include <linux/perf_event.h>

#include "frame/frame.h"

int uncore_add(struct uncore_counters *uncore, const struct pmu *pmu, const struct pmu_alias *alias,
	       int cpu)
{
	struct uncore_event event = { .pmu = pmu, .alias = alias, .cpu = cpu };

	if (uncore->list.count) {
		const struct uncore_event *last = vec_last(&uncore->list);

		event.index = last->index + (last->alias != alias);
	}
	return vec_push(&uncore->list, event);
}

static int request(struct uncore_counters *uncore, struct freq_context *context,
		   struct cpuset *cpus)
{
	int err = freq_new_events(context, &uncore->events);

	for (size_t i = 0; !err && i < uncore->list.count; i++) {
		const struct uncore_event *event = &uncore->list.items[i];
		const char *text = arena_printf(&context->machine.arena, "%s/%s/", event->pmu->name,
						event->alias->name);

		/* A tree's PMU type means nothing to this kernel, unless it is software's. */
		if (context->has_own_sysfs && event->pmu->type != PERF_TYPE_SOFTWARE)
			return error_set(ENODEV,
					 "the PMU %s of %s is not this machine's, so it is not "
					 "opened",
					 event->pmu->name, context->machine.sysfs);
		err = text ? cpuset_add(cpus, event->cpu) : -ENOMEM;
		if (!err && event->index == hwt_events_size(uncore->events))
			err = hwt_events_add(uncore->events, text);
	}
	return err;
}

int uncore_open(struct uncore_counters *uncore, struct freq_context *context)
{
	struct cpuset cpus = { 0 };
	int err;

	if (!uncore->list.count)
		return 0;
	err = request(uncore, context, &cpus);
	if (!err)
		err = freq_open_counters(context, uncore->events, &cpus, &uncore->counters);
	cpuset_free(&cpus);
	if (!err || err == -ENOMEM)
		return err;
	vec_for_each(event, &uncore->list)
		event->caveat = freq_error_caveat(context, err);
	return 0;
}

static void take(struct uncore_event *event, const struct hwt_frame *frame)
{
	vec_for_each(reading, &frame->readings) {
		if (reading->index == event->index &&
		    (!labels_have(&reading->labels, HWT_LABEL_CPU) ||
		     reading->labels.values[HWT_LABEL_CPU].number == event->cpu)) {
			event->count = reading->count;
			event->caveat = (struct caveat){ reading->status, reading->reason };
			return;
		}
	}
}

void uncore_sample(struct uncore_counters *uncore)
{
	const struct hwt_frame *frame;
	int err;

	if (!uncore->counters)
		return;
	err = hwt_counters_read(uncore->counters, HWT_SPAN_INTERVAL, &frame);
	vec_for_each(event, &uncore->list) {
		event->caveat =
			(struct caveat){ HWT_STATUS_NOT_COUNTED, "the counter could not be read" };
		if (!err)
			take(event, frame);
		if (!uncore->has_begun && event->caveat.status != HWT_STATUS_DENIED &&
		    event->caveat.status != HWT_STATUS_UNSUPPORTED) {
			event->count = (struct count){ 0 };
			event->caveat = (struct caveat){ 0 };
		}
	}
	uncore->has_begun = true;
}

bool uncore_event_has_count(const struct uncore_event *event, struct sensor_total *total)
{
	const bool has_count = status_has_value(event->caveat.status);

	if (has_count)
		sensor_total_add_caveat(total, event->caveat);
	else
		sensor_total_note_loss(total, event->caveat);
	return has_count;
}

void uncore_close(struct uncore_counters *uncore)
{
	hwt_counters_close(uncore->counters);
	hwt_events_free(uncore->events);
	vec_free(&uncore->list);
	*uncore = (struct uncore_counters){ 0 };
}
