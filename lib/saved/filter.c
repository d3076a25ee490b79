/* SPDX-License-Identifier: MIT */
#include "saved/filter.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/match.h"

enum {
	MAX_PATTERN_SIZE = 1024
};

struct label_condition {
	enum hwt_label label;
	bool is_negated;
	const char *list;
};

int filter_add_names(struct filter *filter, const char *list)
{
	const char *copy = arena_strdup(&filter->texts, list);

	return copy ? vec_push(&filter->name_lists, copy) : -ENOMEM;
}

int filter_add_condition(struct filter *filter, const char *text)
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

/* The commas between an event's slashes belong to it. */
static bool is_listed(const char *list, const char *text, bool is_event)
{
	char pattern[MAX_PATTERN_SIZE];

	do {
		bool in_terms = false;
		size_t length = 0;

		for (; list[length] && (in_terms || list[length] != ','); length++)
			in_terms ^= is_event && list[length] == '/';
		if (strlen(text) == length && !strncmp(list, text, length))
			return true;
		if (length < sizeof(pattern)) {
			*(char *)mempcpy(pattern, list, length) = '\0';
			if (*text && match_is_glob(pattern) && match_glob(pattern, text))
				return true;
		}
		list += length;
	} while (*list++);
	return false;
}

bool filter_matches_name(const struct filter *filter, const char *name)
{
	vec_for_each(list, &filter->name_lists) {
		if (is_listed(*list, name, true))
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
		if (is_listed(condition->list, text, false) == condition->is_negated)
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
