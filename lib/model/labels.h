/* SPDX-License-Identifier: MIT */
/* The labels of a reading: what it was taken of. Zeroed labels are empty. */
#pragma once

#include <stdbool.h>

#include <hwtally/hwtally.h>

enum {
	LABEL_COUNT = HWT_LABEL_RANK + 1
};

/* A set of labels, as HWT_BY() makes them. */
typedef uint64_t label_set;

struct labels {
	label_set present;
	/* An id that was used again stands for another process or thread. */
	uint32_t pid_generation;
	uint32_t tid_generation;
	union {
		int64_t number;
		const char *text; /* borrowed */
	} values[LABEL_COUNT];
};

/* The label's field name in records. */
const char *label_name(enum hwt_label label);
bool label_is_text(enum hwt_label label);

static inline bool labels_have(const struct labels *labels, enum hwt_label label)
{
	return labels->present & HWT_BY(label);
}

void labels_set_number(struct labels *labels, enum hwt_label label, int64_t number);

/* A NULL @text removes the label. */
void labels_set_text(struct labels *labels, enum hwt_label label, const char *text);

/* NULL if the label is absent. */
const char *labels_text(const struct labels *labels, enum hwt_label label);

/* Orders by the labels in @which, from the widest place to the narrowest. Absent comes last. */
int labels_compare(const struct labels *a, const struct labels *b, label_set which);
