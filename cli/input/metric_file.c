/* SPDX-License-Identifier: MIT */
#include "input/metric_file.h"

#include "base/error.h"
#include "base/match.h"
#include "base/strmap.h"
#include "input/json.h"

#define EXAMPLE "[{\"MetricName\": \"ipc\", \"MetricExpr\": \"instructions / cycles\"}]"

struct metric_entry {
	const char *name;
	const char *expression;
	const char *constraint;
	struct hwt_metric_options options;
	size_t line;
};

struct metric_file {
	const char *path;
	struct hwt_events *events;
	struct text *names;
	struct strmap lines; /* on which each metric is defined */
};

static int read_fields(const struct metric_file *file, struct json_object *item,
		       struct metric_entry *entry)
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
			return error_set(EINVAL, "%s:%zu: %s must be a string", file->path,
					 entry->line, fields[i].key);
		*fields[i].text = text && *text ? text : NULL;
		if (!*fields[i].text && fields[i].is_needed)
			return error_set(EINVAL, "%s:%zu: this metric has no %s; write " EXAMPLE,
					 file->path, entry->line, fields[i].key);
	}
	if (entry->constraint && match_has_prefix(entry->constraint, "NO_"))
		entry->options.flags = HWT_METRIC_UNGROUPED;
	return 0;
}

/* A name may be defined once for each PMU, in any letter case. */
static int check_is_new(struct metric_file *file, const struct metric_entry *entry)
{
	char *key =
		arena_printf(&file->lines.arena, "%s\n%s", entry->name, entry->options.pmu ?: "");
	struct strmap_entry *known = key ? strmap_add(&file->lines, text_lower(key)) : NULL;

	if (!known)
		return -ENOMEM;
	if (known->number)
		return error_set(EINVAL,
				 "%s:%zu: the metric %.64s is defined on line %zu too; rename one",
				 file->path, entry->line, entry->name, known->number);
	if (file->lines.entries.count > METRIC_FILE_MOST)
		return error_set(EINVAL, "%s holds over %d metrics; split it", file->path,
				 METRIC_FILE_MOST);
	known->number = entry->line;
	return 0;
}

static int read_item(struct metric_file *file, struct json_object *item)
{
	struct metric_entry entry = { .options.size = sizeof(entry.options),
				      .line = json_line(item) };
	int err;

	if (!entry.line)
		entry.line = 1;
	/* perf's files mix events with metrics. */
	if (json_member(item, "EventName") && !json_member(item, "MetricExpr"))
		return 0;
	err = read_fields(file, item, &entry);
	if (!err)
		err = check_is_new(file, &entry);
	if (err)
		return err;
	err = hwt_events_define_metric(file->events, entry.name, entry.expression, &entry.options);
	/* The place goes last, where it does not push the text away from its caret. */
	if (err)
		return error_set(-err, "%s (%s:%zu)", error_message(), file->path, entry.line);
	if (file->names)
		text_printf(file->names, ",%s", entry.name);
	return 0;
}

int metric_file_define(const char *path, struct hwt_events *events, struct text *names)
{
	struct metric_file file = { .path = path, .events = events, .names = names };
	struct json_object *root = NULL;
	int err = json_read_file(path, &root);

	if (!err && json_is_object(root))
		err = read_item(&file, root);
	for (size_t i = 0; !err && i < json_count(root); i++)
		err = read_item(&file, json_item(root, i));
	if (!err && !file.lines.entries.count)
		err = error_set(EINVAL, "%s holds no metrics; write " EXAMPLE, path);
	strmap_free(&file.lines);
	json_free(root);
	return err;
}
