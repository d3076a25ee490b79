/* SPDX-License-Identifier: MIT */
#include "input/metric_file.h"

#include "base/error.h"
#include "base/match.h"
#include "base/vec.h"
#include "input/json.h"

#define EXAMPLE "[{\"MetricName\": \"ipc\", \"MetricExpr\": \"instructions / cycles\"}]"

struct entry {
	const char *name;
	const char *expression;
	const char *constraint;
	struct hwt_metric_options options;
	size_t line;
};

struct reader {
	const char *path;
	struct hwt_events *events;
	VEC(struct entry) entries;
};

static int read_fields(const struct reader *reader, struct json_object *item, struct entry *entry)
{
	const struct {
		const char *key;
		const char **text;
		bool is_needed;
	} fields[] = {
		{ "MetricName", &entry->name, true },
		{ "MetricExpr", &entry->expression, true },
		{ "MetricGroup", &entry->options.groups, false },
		{ "MetricConstraint", &entry->constraint, false },
		{ "ScaleUnit", &entry->options.scale_unit, false },
		{ "BriefDescription", &entry->options.description, false },
		{ "Unit", &entry->options.pmu, false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		const char *text = json_text(item, fields[i].key);

		if (!text && json_member(item, fields[i].key))
			return error_set(EINVAL, "%s:%zu: %s must be a string", reader->path,
					 entry->line, fields[i].key);
		*fields[i].text = text && *text ? text : NULL;
		if (!*fields[i].text && fields[i].is_needed)
			return error_set(EINVAL, "%s:%zu: this metric has no %s; write " EXAMPLE,
					 reader->path, entry->line, fields[i].key);
	}
	if (entry->constraint && match_has_prefix(entry->constraint, "NO_"))
		entry->options.flags = HWT_METRIC_UNGROUPED;
	return 0;
}

static const char *unit_of(const struct entry *entry)
{
	return entry->options.pmu ? entry->options.pmu : "";
}

static int check_is_new(const struct reader *reader, const struct entry *entry)
{
	if (reader->entries.count == METRIC_FILE_MOST)
		return error_set(EINVAL, "%s holds over %d metrics; split it", reader->path,
				 METRIC_FILE_MOST);
	vec_for_each(known, &reader->entries) {
		if (!match_compare_folded(known->name, entry->name) &&
		    !match_compare_folded(unit_of(known), unit_of(entry)))
			return error_set(EINVAL,
					 "%s:%zu: the metric %.64s is defined on line %zu too; "
					 "rename one",
					 reader->path, entry->line, entry->name, known->line);
	}
	return 0;
}

static int read_item(struct reader *reader, struct json_object *item)
{
	struct entry entry = { .options.size = sizeof(entry.options), .line = json_line(item) };
	int err;

	if (!entry.line)
		entry.line = 1;
	/* perf's files mix events with metrics. */
	if (json_member(item, "EventName") && !json_member(item, "MetricExpr"))
		return 0;
	err = read_fields(reader, item, &entry);
	if (!err)
		err = check_is_new(reader, &entry);
	if (err)
		return err;
	err = hwt_events_define_metric(reader->events, entry.name, entry.expression,
				       &entry.options);
	/* The place goes last, where it does not push the text away from its caret. */
	if (err)
		return error_set(-err, "%s (%s:%zu)", error_message(), reader->path, entry.line);
	return vec_push(&reader->entries, entry);
}

int metric_file_define(const char *path, struct hwt_events *events, struct text *names)
{
	struct reader reader = { .path = path, .events = events };
	struct json_object *root = NULL;
	int err = json_read_file(path, &root);

	if (!err && json_is_object(root))
		err = read_item(&reader, root);
	for (size_t i = 0; !err && i < json_count(root); i++)
		err = read_item(&reader, json_item(root, i));
	if (!err && !reader.entries.count)
		err = error_set(EINVAL, "%s holds no metrics; write " EXAMPLE, path);
	for (size_t i = 0; !err && names && i < reader.entries.count; i++)
		text_printf(names, ",%s", reader.entries.items[i].name);
	vec_free(&reader.entries);
	json_free(root);
	return err;
}
