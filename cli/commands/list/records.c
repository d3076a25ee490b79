/* SPDX-License-Identifier: MIT */
/* A catalogue as records. All kinds have the same columns, so that CSV has one header. */
#include <string.h>

#include "commands/list/show.h"
#include "format/listing.h"

static const struct listing_column columns[] = {
	{ "name", NULL },
	{ "other_name", NULL },
	{ "kind", NULL },
	{ "unit", NULL },
	{ "countable", NULL },
	{ "status", NULL },
	{ "level", NULL },
	{ "reason", NULL },
	{ "counter", NULL },
	{ "counter_numbers", NULL },
	{ "pmu", NULL },
	{ "topic", NULL },
	{ "deprecated", NULL },
	{ "description", NULL },
	{ "long_description", NULL },
	{ "terms", NULL },
	{ "expression", NULL },
	{ "missing", NULL },
	{ "groups", NULL },
	{ "metrics", NULL },
	{ "instances", NULL },
	{ "general_counters", NULL },
	{ "fixed_counters", NULL },
	{ "source", NULL },
};

static const char *record_of(enum entry_kind kind)
{
	if (kind == ENTRY_COUNTERS)
		return "pmu";
	return kind < ENTRY_METRIC ? "event" : entry_kind_name(kind);
}

static int add_record(struct listing *listing, const struct hwt_entry *entry)
{
	const bool was_tried = entry->kind <= ENTRY_METRIC;
	const struct field row[ARRAY_SIZE(columns)] = {
		field_text(entry->name),
		field_text(entry->other_name),
		field_text(entry_kind_name(entry->kind)),
		field_text(entry->unit),
		was_tried ? field_boolean(entry->trial.status == HWT_STATUS_OK) : field_absent(),
		field_text(was_tried ? hwt_status_name(entry->trial.status) : NULL),
		field_text(entry->trial.user_mode_only ? "user" : NULL),
		field_text(entry->trial.reason),
		field_text(entry->counter),
		field_text(entry->counter_numbers),
		field_text(entry->pmu),
		field_text(entry->topic),
		entry->is_deprecated ? field_boolean(true) : field_absent(),
		field_text(entry->description),
		field_text(entry->details),
		field_text(entry->terms),
		field_text(entry->expression),
		field_text(entry->missing),
		field_text(entry->groups),
		field_text(entry->metrics),
		entry->instances ? field_whole(entry->instances) : field_absent(),
		field_counters(entry, entry->capacity.general),
		field_counters(entry, entry->capacity.fixed),
		field_text(entry->source),
	};

	return listing_add(listing, row);
}

int show_records(const struct catalogue *catalogue, struct output *output)
{
	struct listing listing = { .record = "event",
				   .columns = columns,
				   .column_count = ARRAY_SIZE(columns) };
	int err = 0;

	for (size_t i = 0; !err && i < catalogue->entries.count; i++) {
		const struct hwt_entry *entry = &catalogue->entries.items[i];

		if (strcmp(listing.record, record_of(entry->kind)) != 0) {
			err = output_listing(output, &listing);
			listing_free(&listing);
			listing.record = record_of(entry->kind);
		}
		if (!err)
			err = add_record(&listing, entry);
	}
	if (!err)
		err = output_listing(output, &listing);
	listing_free(&listing);
	return err;
}
