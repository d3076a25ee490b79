/* SPDX-License-Identifier: MIT */
#include "commands/report/settings.h"

#include <stdio.h>
#include <string.h>

#include "base/match.h"
#include "base/number.h"
#include "input/numeral.h"
#include "shared_options.h"

#define FIELD(name) offsetof(struct wishes, name)

static int find_label(const char *name, size_t length, enum hwt_label *found)
{
	for (enum hwt_label label = 0; label < (enum hwt_label)LABEL_COUNT; label++) {
		if (strlen(hwt_label_name(label)) == length &&
		    !strncmp(hwt_label_name(label), name, length)) {
			*found = label;
			return 0;
		}
	}
	error_describe("there is no label '%.*s'; choose from", (int)length, name);
	for (enum hwt_label label = 0; label < (enum hwt_label)LABEL_COUNT; label++)
		error_describe("%s%s %s", error_message(), label ? "," : "", hwt_label_name(label));
	return -EINVAL;
}

static int set_by(void *field, const char *value)
{
	struct grouping *by = field;

	by->is_given = true;
	if (!strcmp(value, "none"))
		return 0;
	do {
		const size_t length = strcspn(value, ",");
		enum hwt_label label;

		if (find_label(value, length, &label))
			return -EINVAL;
		by->labels |= HWT_BY(label);
		value += length;
	} while (*value++);
	/* A core's number means something only within its die, and a die's within its package. */
	by->labels |= by->labels & BY(CORE) ? BY(DIE) : 0;
	by->labels |= by->labels & BY(DIE) ? BY(PACKAGE) : 0;
	by->labels |= by->labels & BY(TID) ? BY(PID) | BY(COMM) : 0;
	return 0;
}

static int add_condition(void *field, const char *value)
{
	const size_t length = strcspn(value, "!=");
	struct condition condition = { .is_negated = value[length] == '!' };
	const char *sign = value + length + condition.is_negated;

	if (*sign != '=')
		return error_set(EINVAL, "write LABEL=VALUE or LABEL!=VALUE, not '%s'", value);
	if (find_label(value, length, &condition.label))
		return -EINVAL;
	condition.patterns = sign + 1;
	return vec_push((condition_vec *)field, condition);
}

static bool read_duration(const char *text, uint64_t *ns)
{
	return !number_parse_duration(text, NS_PER_SECOND, ns) && *ns < INT64_MAX;
}

static int add_names(void *field, const char *value)
{
	return event_source_add(field, value);
}

static int set_every(void *field, const char *value)
{
	if (!read_duration(value, field) || !*(uint64_t *)field)
		return error_set(
			EINVAL, "'%s' is no length of time; write 500ms, 10s, 5m, 1h or 1d", value);
	return 0;
}

static int set_moment(void *field, const char *value)
{
	/* No log is thirty years long, so such a number is a Unix time. */
	const uint64_t least_unix_ns = 1000000000 * NS_PER_SECOND;
	struct moment *moment = field;
	struct numeral numeral;

	*moment = (struct moment){ .is_given = true };
	if (numeral_date(value, &moment->ns))
		return 0;
	if (numeral_read(value + (*value == '@'), '.', &numeral) && !strchr(value, ',') &&
	    numeral_seconds(&numeral, &moment->ns) &&
	    (*value == '@' || moment->ns >= least_unix_ns))
		return 0;
	moment->is_relative = true;
	if (read_duration(value + (*value == '+'), &moment->ns))
		return 0;
	return error_set(EINVAL,
			 "'%s' is no time; write 2026-01-05T10:00:00Z, a Unix time, or 90s for "
			 "that long after the start",
			 value);
}

static const struct option choice_options[] = {
	{ "event", 'e', "NAMES",
	  "only readings of these names, which may hold wildcards; @FILE has one on each line",
	  add_names, FIELD(names) },
	{ "where", 0, "LABEL=VALUES", "only readings with such a label; != leaves them out",
	  add_condition, FIELD(conditions) },
	{ "from", 0, "TIME",
	  "only intervals from TIME on: a date, a Unix time, or 90s after the start", set_moment,
	  FIELD(from) },
	{ "to", 0, "TIME", "only intervals before TIME", set_moment, FIELD(to) },
	{ "strict", 0, NULL, "fail if any reading that is left has no value", option_set_flag,
	  FIELD(strict) },
	{ "verbose", 'v', NULL, "name each file that is read", option_set_flag, FIELD(verbose) },
	{ 0 },
};

static const struct option sum_options[] = {
	{ "by", 0, "LABELS", "add up the counts that agree in these labels; 'none' adds up all",
	  set_by, FIELD(by) },
	{ "every", 0, "SPAN", "add intervals up into spans of the wall clock, such as 10s or 1h",
	  set_every, FIELD(every_ns) },
	{ "total", 0, NULL, "add all intervals up", option_set_flag, FIELD(total) },
	{ "metrics", 'M', "METRICS",
	  "compute these from the sums: names, NAME=EXPRESSION or a JSON file", option_add_text,
	  FIELD(metrics) },
	{ "metric-file", 0, "FILE", "let -M choose among the metrics that FILE defines",
	  option_add_text, FIELD(metric_files) },
	{ 0 },
};

static const struct option rank_options[] = {
	{ "combine", 0, NULL, "combine ranks even if they are in one file", option_set_flag,
	  FIELD(combine) },
	{ "ranks", 0, "N", "the same, and expect N ranks; CSV does not say how many there were",
	  option_set_positive, FIELD(ranks) },
	{ "each", 0, NULL, "do not combine ranks", option_set_flag, FIELD(each) },
	{ 0 },
};

const struct option_group wishes_option_groups[] = {
	{ "Choosing", choice_options, 0 },
	{ "Adding up", sum_options, 0 },
	{ "Ranks; the files of a job are combined by default", rank_options, 0 },
	{ "Output, to standard output by default", sensor_output_option_table, FIELD(output) },
	{ "The machine whose imported metrics -M knows", machine_option_table, FIELD(machine) },
	{ 0 },
};

int wishes_check(const struct wishes *settings)
{
	const struct moment *from = &settings->from;
	const struct moment *to = &settings->to;

	if (settings->total && settings->every_ns)
		return error_set(EINVAL,
				 "--total and --every contradict each other; leave one out");
	if ((settings->combine || settings->ranks) &&
	    (settings->each || settings->by.labels & BY_ORIGIN))
		return error_set(EINVAL, "--combine and --ranks contradict --each, --by rank and "
					 "--by host; leave one out");
	if (from->is_given && to->is_given && from->is_relative == to->is_relative &&
	    from->ns >= to->ns)
		return error_set(EINVAL, "--from must be before --to");
	return 0;
}

/* The commas between an event's slashes belong to it. */
static bool is_listed(const char *list, const char *text, bool is_event)
{
	enum {
		LONGEST_PATTERN = 1024
	};
	char pattern[LONGEST_PATTERN];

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

bool wishes_want_name(const struct wishes *settings, const char *name)
{
	vec_for_each(line, &settings->names.lines) {
		if (is_listed(line->text, name, true))
			return true;
	}
	return !settings->names.lines.count;
}

bool wishes_want_labels(const struct wishes *settings, const struct labels *labels, label_set which)
{
	vec_for_each(condition, &settings->conditions) {
		const enum hwt_label label = condition->label;
		char number[NUMERAL_SIZE] = "";
		const char *text = number;

		if (!(which & HWT_BY(label)))
			continue;
		if (labels_have(labels, label) && label_is_text(label))
			text = labels->values[label].text;
		else if (labels_have(labels, label))
			(void)snprintf(number, sizeof(number), "%lld",
				       (long long)labels->values[label].number);
		if (is_listed(condition->patterns, text, false) == condition->is_negated)
			return false;
	}
	return true;
}

void wishes_free(struct wishes *settings)
{
	event_source_free(&settings->names);
	vec_free(&settings->metric_files);
	vec_free(&settings->conditions);
	vec_free(&settings->metrics);
}
