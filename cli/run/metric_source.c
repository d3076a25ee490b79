/* SPDX-License-Identifier: MIT */
#include "run/metric_source.h"

#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/match.h"
#include "input/metric_file.h"

static int define_inline(struct metric_source *source, struct hwt_events *events, const char *value)
{
	const char *name = value + strspn(value, " ");
	const char *sign = strchr(name, '=');
	size_t length = (size_t)(sign - name);
	size_t start;

	while (length && name[length - 1] == ' ')
		length--;
	text_add_char(&source->names, ',');
	start = source->names.length;
	text_add_bytes(&source->names, name, length);
	if (text_check(&source->names))
		return -ENOMEM;
	return hwt_events_define_metric(events, text_string(&source->names) + start, sign + 1,
					NULL);
}

int metric_source_add(struct metric_source *source, struct hwt_events *events, const char *value)
{
	const bool is_inline = strchr(value, '=');

	if (value[0] == '@')
		return metric_file_define(strcmp(value, "@-") != 0 ? value + 1 : "/dev/stdin",
					  events, &source->names);
	if (match_glob("*.json", value) && (!is_inline || !access(value, F_OK)))
		return metric_file_define(value, events, &source->names);
	if (is_inline)
		return define_inline(source, events, value);
	text_printf(&source->names, ",%s", value);
	return 0;
}

int metric_source_add_options(struct metric_source *source, struct hwt_events *events,
			      const string_vec *files, const string_vec *values)
{
	int err = 0;

	for (size_t i = 0; !err && i < files->count; i++)
		err = metric_file_define(files->items[i], events, NULL);
	for (size_t i = 0; !err && i < values->count; i++)
		err = metric_source_add(source, events, values->items[i]);
	return err;
}

int metric_source_resolve(const struct metric_source *source, struct hwt_events *events)
{
	int err = text_check(&source->names);

	if (err || !source->names.length)
		return err;
	return hwt_events_add_metrics(events, text_string(&source->names) + 1);
}

void metric_source_free(struct metric_source *source)
{
	text_free(&source->names);
}
