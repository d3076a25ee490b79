/* SPDX-License-Identifier: MIT */
#include "html/identity.h"

/* From the widest to the narrowest. */
static const struct {
	enum hwt_label label;
	const char *noun;
} places[] = {
	{ HWT_LABEL_HOST, "host" },	  { HWT_LABEL_RANK, "rank" }, { HWT_LABEL_NODE, "node" },
	{ HWT_LABEL_PACKAGE, "package" }, { HWT_LABEL_DIE, "die" },   { HWT_LABEL_CORE, "core" },
	{ HWT_LABEL_CPU, "CPU" },
};

static const enum hwt_label details[] = { HWT_LABEL_BENCHMARK, HWT_LABEL_REGION, HWT_LABEL_CGROUP,
					  HWT_LABEL_PMU,       HWT_LABEL_DOMAIN, HWT_LABEL_LEVEL,
					  HWT_LABEL_STATISTIC };

bool identity_is_of_task(const struct labels *labels)
{
	return labels->present & (HWT_BY(HWT_LABEL_PID) | HWT_BY(HWT_LABEL_TID) |
				  HWT_BY(HWT_LABEL_COMM) | HWT_BY(HWT_LABEL_STATE));
}

const char *identity_noun(const struct labels *labels, label_set split)
{
	if (identity_is_of_task(labels))
		return (labels->present | split) & HWT_BY(HWT_LABEL_TID) ? "thread" : "process";
	for (size_t i = ARRAY_SIZE(places); i--;) {
		if (labels_have(labels, places[i].label))
			return places[i].noun;
	}
	return NULL;
}

static void add_task(struct text *text, const struct labels *labels)
{
	const enum hwt_label id =
		labels_have(labels, HWT_LABEL_TID) ? HWT_LABEL_TID : HWT_LABEL_PID;

	text_add(text, labels_text(labels, HWT_LABEL_COMM)
			       ?: labels_text(labels, HWT_LABEL_STATE) ?: hwt_label_name(id));
	if (labels_have(labels, id))
		text_printf(text, " %lld", (long long)labels->values[id].number);
}

void identity_add_place(struct text *text, const struct labels *labels)
{
	const char *host = labels_text(labels, HWT_LABEL_HOST);
	label_set shown = labels->present;
	const char *comma = "";

	/* A rank implies its host, and a CPU its core. */
	if (host && !labels_have(labels, HWT_LABEL_RANK)) {
		text_add(text, host);
		comma = ", ";
	}
	if (labels_have(labels, HWT_LABEL_CPU))
		shown &= HWT_BY(HWT_LABEL_RANK) | HWT_BY(HWT_LABEL_CPU);
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		const enum hwt_label label = places[i].label;

		if (label_is_text(label) || !(shown & HWT_BY(label)))
			continue;
		text_printf(text, "%s%s %lld", comma, places[i].noun,
			    (long long)labels->values[label].number);
		comma = ", ";
	}
	if (identity_is_of_task(labels)) {
		text_add(text, comma);
		add_task(text, labels);
	}
}

void identity_add_detail(struct text *text, const struct labels *labels)
{
	const char *comma = "";

	for (size_t i = 0; i < ARRAY_SIZE(details); i++) {
		if (!labels_have(labels, details[i]))
			continue;
		text_printf(text, "%s%s", comma, labels_text(labels, details[i]));
		comma = ", ";
	}
}
