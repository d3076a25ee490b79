/* SPDX-License-Identifier: MIT */
#include "saved/filter.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/match.h"

struct label_condition {
	enum hwt_label label;
	bool is_negated;
	const char *list;
};

static int add_condition(struct filter *filter, const char *text)
{
	const size_t length = strcspn(text, "!=");
	struct label_condition condition = { .is_negated = text[length] == '!' };
	const char *sign = text + length + condition.is_negated;

	if (*sign != '=')
		return error_set(EINVAL, "write LABEL=VALUE or LABEL!=VALUE, not '%s'", text);
	if (label_parse(text, length, &condition.label))
		return -EINVAL;
	filter->labels |= HWT_BY(condition.label);
	condition.list = arena_strdup(&filter->texts, sign + 1);
	return condition.list ? vec_push(&filter->conditions, condition) : -ENOMEM;
}

int filter_init(struct filter *filter, const struct hwt_accumulator_options *options)
{
	int err = 0;

	filter->from = (struct filter_time){ options->from_ns,
					     options->flags & HWT_ACCUMULATOR_FROM_UNIX_TIME };
	filter->to = (struct filter_time){ options->to_ns,
					   options->flags & HWT_ACCUMULATOR_TO_UNIX_TIME };
	for (size_t i = 0; !err && i < options->name_count; i++) {
		const char *list = arena_strdup(&filter->texts, options->names[i]);

		err = list ? vec_push(&filter->name_lists, list) : -ENOMEM;
	}
	for (size_t i = 0; !err && i < options->condition_count; i++)
		err = add_condition(filter, options->conditions[i]);
	return err;
}

uint64_t frame_middle_ns(const struct hwt_frame *frame, bool as_unix_time)
{
	const uint64_t end_ns = as_unix_time ? frame->unix_ns : frame->time_ns;

	return end_ns > frame->elapsed.ns / 2 ? end_ns - frame->elapsed.ns / 2 : 0;
}

int filter_compare_time(const struct filter *filter, const struct hwt_frame *frame)
{
	if (frame_middle_ns(frame, filter->from.is_unix_time) < filter->from.ns)
		return -1;
	return filter->to.ns && frame_middle_ns(frame, filter->to.is_unix_time) >= filter->to.ns;
}

bool filter_matches_name(const struct filter *filter, const char *name)
{
	vec_for_each(list, &filter->name_lists) {
		if (match_list(*list, name, true))
			return true;
	}
	return !filter->name_lists.count;
}

bool filter_matches_labels(const struct filter *filter, const struct labels *labels,
			   label_set which)
{
	vec_for_each(condition, &filter->conditions) {
		const enum hwt_label label = condition->label;
		char number[sizeof("-9223372036854775808")] = "";
		const char *text = number;

		if (!(which & HWT_BY(label)))
			continue;
		if (labels_have(labels, label) && label_is_text(label))
			text = labels->values[label].text;
		else if (labels_have(labels, label))
			(void)snprintf(number, sizeof(number), "%" PRId64,
				       labels->values[label].number);
		if (match_list(condition->list, text, false) == condition->is_negated)
			return false;
	}
	return true;
}

void filter_free(struct filter *filter)
{
	vec_free(&filter->name_lists);
	vec_free(&filter->conditions);
	arena_free(&filter->texts);
}
