/* SPDX-License-Identifier: MIT */
#include "format/place.h"

/* From the widest to the narrowest. */
static const struct {
	enum hwt_label label;
	const char *noun;
} place_labels[] = {
	{ HWT_LABEL_HOST, "host" },	  { HWT_LABEL_RANK, "rank" }, { HWT_LABEL_NODE, "node" },
	{ HWT_LABEL_PACKAGE, "package" }, { HWT_LABEL_DIE, "die" },   { HWT_LABEL_CACHE, "cache" },
	{ HWT_LABEL_CLUSTER, "cluster" }, { HWT_LABEL_CORE, "core" }, { HWT_LABEL_CPU, "CPU" },
};

const char *place_noun(const struct labels *labels, label_set split)
{
	if (labels->present & TASK_LABELS)
		return (labels->present | split) & HWT_BY(HWT_LABEL_TID) ? "thread" : "process";
	for (size_t i = ARRAY_SIZE(place_labels); i--;) {
		if (labels_have(labels, place_labels[i].label))
			return place_labels[i].noun;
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

void place_add_name(struct text *text, const struct labels *labels)
{
	label_set shown = labels->present;
	const char *comma = "";

	/* A rank implies its host, and a CPU its core. */
	if (labels_have(labels, HWT_LABEL_RANK))
		shown &= ~HWT_BY(HWT_LABEL_HOST);
	if (labels_have(labels, HWT_LABEL_CPU))
		shown &= HWT_BY(HWT_LABEL_HOST) | HWT_BY(HWT_LABEL_RANK) | HWT_BY(HWT_LABEL_CPU);
	for (size_t i = 0; i < ARRAY_SIZE(place_labels); i++) {
		const enum hwt_label label = place_labels[i].label;

		if (!(shown & HWT_BY(label)))
			continue;
		if (label_is_text(label))
			text_printf(text, "%s%s", comma, labels_text(labels, label));
		else
			text_printf(text, "%s%s %lld", comma, place_labels[i].noun,
				    (long long)labels->values[label].number);
		comma = ", ";
	}
	if (labels->present & TASK_LABELS) {
		text_add(text, comma);
		add_task(text, labels);
	}
}
