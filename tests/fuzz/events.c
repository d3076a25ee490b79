/* SPDX-License-Identifier: MIT */
/* What users write to say what is counted, and where. */
#include <math.h>
#include <string.h>

#include "base/cpuset.h"
#include "event/event.h"
#include "frame/expr.h"
#include "fuzz.h"
#include "input/metric_file.h"

static void check_events(const struct hwt_events *events)
{
	vec_for_each(event, &events->list) {
		CHECK(event->name && event->unit);
		CHECK((event->kind == EVENT_COUNTER) == (event->instance_count > 0));
		CHECK(event->kind != EVENT_UNAVAILABLE || event->reason);
		touch(event->name);
		touch(event->reason);
		for (size_t i = 0; i < event->instance_count; i++) {
			union perf_attr attr;

			CHECK(isfinite(event->instances[i].scale));
			event_make_attr(event, &event->instances[i], &attr);
		}
	}
}

void fuzz_events(const struct input *input)
{
	struct hwt_events *events = new_events(input->size);

	if (!accepted(hwt_events_add(events, input->text)))
		CHECK(!hwt_events_size(events));
	check_events(events);
	hwt_events_free(events);
}

static struct expr_value value_of_leaf(void *context UNUSED, const struct expr_node *leaf)
{
	static const double numbers[] = { 0, 1, -3.5, 1e308, 0x1p63, -0x1p63, 1e-308 };

	return (struct expr_value){ .number = numbers[strlen(leaf->name) % ARRAY_SIZE(numbers)] };
}

static void evaluate(const struct expr *expr)
{
	struct expr_value *values = calloc(expr->nodes.count, sizeof(*values));
	struct expr_value value;

	CHECK(values);
	value = expr_evaluate(expr->nodes.items, expr->nodes.count, value_of_leaf, NULL, values);
	CHECK(value.status == HWT_STATUS_OK ? isfinite(value.number) : value.reason != NULL);
	free(values);
}

void fuzz_expressions(const struct input *input)
{
	struct expr expr = { 0 };

	if (accepted(expr_parse(input->text, &expr))) {
		struct hwt_events *events = new_events(input->size);

		evaluate(&expr);
		if (accepted(hwt_events_define_metric(events, "mine", input->text, NULL)))
			accepted(hwt_events_add_metrics(events, "mine"));
		check_events(events);
		hwt_events_free(events);
	}
	expr_free(&expr);
}

void fuzz_metric_files(const struct input *input)
{
	const char *path = write_file("metrics.json", input->bytes, input->size);
	struct hwt_events *events = new_events(input->size);
	struct text names = { 0 };

	if (accepted(metric_file_define(path, events, &names)))
		accepted(hwt_events_add_metrics(events, text_string(&names) + 1));
	check_events(events);
	text_free(&names);
	hwt_events_free(events);
}

/* A set that is written out must read back as the same. */
void fuzz_cpu_lists(const struct input *input)
{
	struct cpuset set = { 0 };
	struct cpuset again = { 0 };
	struct text list = { 0 };

	if (accepted(cpuset_parse(&set, input->text)) && set.cpus.count) {
		cpuset_format(&set, &list);
		CHECK(list.length <= input->size);
		CHECK(!cpuset_parse(&again, text_string(&list)));
		CHECK(again.cpus.count == set.cpus.count);
		CHECK(!memcmp(again.cpus.items, set.cpus.items, set.cpus.count * sizeof(int)));
	}
	text_free(&list);
	cpuset_free(&again);
	cpuset_free(&set);
}
