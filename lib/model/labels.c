/* SPDX-License-Identifier: MIT */
#include "model/labels.h"

#include <string.h>

#include "base/macros.h"

static const struct {
	const char *name;
	bool is_text;
} kinds[LABEL_COUNT] = {
	[HWT_LABEL_CPU] = { "cpu", false },	 [HWT_LABEL_CORE] = { "core", false },
	[HWT_LABEL_DIE] = { "die", false },	 [HWT_LABEL_PACKAGE] = { "package", false },
	[HWT_LABEL_NODE] = { "node", false },	 [HWT_LABEL_PID] = { "pid", false },
	[HWT_LABEL_TID] = { "tid", false },	 [HWT_LABEL_COMM] = { "comm", true },
	[HWT_LABEL_PMU] = { "pmu", true },	 [HWT_LABEL_CGROUP] = { "cgroup", true },
	[HWT_LABEL_LEVEL] = { "level", true },	 [HWT_LABEL_STATE] = { "state", true },
	[HWT_LABEL_DOMAIN] = { "domain", true }, [HWT_LABEL_STATISTIC] = { "statistic", true },
	[HWT_LABEL_REGION] = { "region", true }, [HWT_LABEL_BENCHMARK] = { "benchmark", true },
	[HWT_LABEL_HOST] = { "host", true },	 [HWT_LABEL_RANK] = { "rank", false },
};

static const enum hwt_label sort_order[LABEL_COUNT] = {
	HWT_LABEL_HOST,	     HWT_LABEL_RANK,  HWT_LABEL_BENCHMARK, HWT_LABEL_REGION,
	HWT_LABEL_CGROUP,    HWT_LABEL_NODE,  HWT_LABEL_PACKAGE,   HWT_LABEL_DIE,
	HWT_LABEL_CORE,	     HWT_LABEL_CPU,   HWT_LABEL_PID,	   HWT_LABEL_TID,
	HWT_LABEL_COMM,	     HWT_LABEL_STATE, HWT_LABEL_PMU,	   HWT_LABEL_DOMAIN,
	HWT_LABEL_STATISTIC, HWT_LABEL_LEVEL,
};

const char *label_name(enum hwt_label label)
{
	return kinds[label].name;
}

bool label_is_text(enum hwt_label label)
{
	return kinds[label].is_text;
}

void labels_set_number(struct labels *labels, enum hwt_label label, int64_t number)
{
	labels->present |= HWT_BY(label);
	labels->values[label].number = number;
}

void labels_set_text(struct labels *labels, enum hwt_label label, const char *text)
{
	labels->present = text ? labels->present | HWT_BY(label) : labels->present & ~HWT_BY(label);
	labels->values[label].text = text;
}

const char *labels_text(const struct labels *labels, enum hwt_label label)
{
	return labels_have(labels, label) ? labels->values[label].text : NULL;
}

static int compare_numbers(int64_t a, int64_t b)
{
	return (a > b) - (a < b);
}

static int compare_label(const struct labels *a, const struct labels *b, enum hwt_label label)
{
	if (!labels_have(a, label) || !labels_have(b, label))
		return labels_have(b, label) - labels_have(a, label);
	if (label_is_text(label))
		return strverscmp(a->values[label].text, b->values[label].text);
	return compare_numbers(a->values[label].number, b->values[label].number);
}

int labels_compare(const struct labels *a, const struct labels *b, label_set which)
{
	which &= a->present | b->present | HWT_BY(HWT_LABEL_PID) | HWT_BY(HWT_LABEL_TID);
	for (size_t i = 0; which && i < ARRAY_SIZE(sort_order); i++) {
		const enum hwt_label label = sort_order[i];
		int order;

		if (!(which & HWT_BY(label)))
			continue;
		which &= ~HWT_BY(label);
		order = compare_label(a, b, label);
		if (!order && label == HWT_LABEL_PID)
			order = compare_numbers(a->pid_generation, b->pid_generation);
		if (!order && label == HWT_LABEL_TID)
			order = compare_numbers(a->tid_generation, b->tid_generation);
		if (order)
			return order;
	}
	return 0;
}
