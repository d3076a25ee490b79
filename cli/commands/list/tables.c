/* SPDX-License-Identifier: MIT */
/* A catalogue as tables for people: one for each kind, and notes below them. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "commands/list/show.h"
#include "format/listing.h"

enum {
	LONGEST_UNABRIDGED = 100,
	LONGEST_NAME = 48, /* a longer one leaves the columns no room, and gets a line to itself */
	LONGEST_UNIT = 7,
	COLUMN_COUNT = 5,
};

static const char *const headings[ENTRY_KIND_COUNT][COLUMN_COUNT] = {
	[ENTRY_SOFTWARE] = { "Software event", "Here", "Counter", "Unit", "Description" },
	[ENTRY_TOOL] = { "Tool event", "Here", "Counter", "Unit", "Description" },
	[ENTRY_HARDWARE] = { "Hardware event", "Here", "Counter", "Unit", "Description" },
	[ENTRY_CACHE] = { "Cache event", "Here", "Counter", "Unit", "Description" },
	[ENTRY_INSPECTOR] = { "Inspector name", "Here", "Counter", "Unit", "Description" },
	[ENTRY_PMU] = { "PMU event", "Here", "Counter", "Unit", "Description" },
	[ENTRY_VENDOR] = { "Vendor event", "Here", "Counter", "Unit", "Description" },
	[ENTRY_TRACEPOINT] = { "Tracepoint", "Here", "Counter" },
	[ENTRY_METRIC] = { "Metric", "Here", "Counter", "Unit", "Description" },
	[ENTRY_METRIC_GROUP] = { "Metric group" },
	[ENTRY_COUNTERS] = { "PMU", "Instances", "General", "Fixed", "Notes" },
};

/* Many events share a reason, so the tables refer by number to notes below them. */
struct tables {
	const struct catalogue *catalogue;
	struct table_style style;
	struct output *output;
	string_vec reasons;
	struct text text;
	bool has_answers;
	bool has_user_only;
	bool has_begun;
};

static int write_answer(struct tables *tables, const struct trial *trial, char *answer, size_t size)
{
	size_t note = 0;

	tables->has_user_only |= trial->user_mode_only;
	if (!trial->reason) {
		snprintf(answer, size, "%s", trial->user_mode_only ? "user" : "yes");
		return 0;
	}
	while (note < tables->reasons.count &&
	       strcmp(tables->reasons.items[note], trial->reason) != 0)
		note++;
	snprintf(answer, size, "no [%zu]", note + 1);
	return note < tables->reasons.count ? 0 : vec_push(&tables->reasons, trial->reason);
}

/* Adds @label and @list on a line of their own, with spaces at which the table can wrap. */
static void add_line(struct text *text, const char *label, const char *list)
{
	if (!list)
		return;
	text_printf(text, "%s%s", text->length ? "\n" : "", label);
	for (const char *c = list; *c; c++) {
		if (*c == ',' || *c == ';')
			text_add(text, ", ");
		else
			text_add_char(text, *c);
	}
}

static void describe_event(const struct hwt_entry *entry, struct text *text)
{
	if (entry->other_name)
		text_printf(text, " (or %s)", entry->other_name);
	if (entry->pmu && entry->kind != ENTRY_PMU && entry->kind != ENTRY_VENDOR)
		text_printf(text, " (only on %s)", entry->pmu);
	if (entry->is_deprecated)
		text_add(text, " (deprecated)");
	if (entry->kind != ENTRY_VENDOR) {
		add_line(text, "", entry->description ? NULL : entry->terms);
		return;
	}
	add_line(text, "Terms: ", entry->terms);
	if (entry->pmu)
		text_printf(text, "%son %s", text->length ? " " : "", entry->pmu);
	if (entry->counter_numbers)
		text_printf(text, " (counters %s)", entry->counter_numbers);
}

static void describe_metric(const struct hwt_entry *entry, struct text *text)
{
	if (entry->pmu)
		text_printf(text, " (on %s)", entry->pmu);
	if (entry->expression)
		text_printf(text, "%s= %s", text->length ? "\n" : "", entry->expression);
	if (entry->missing)
		text_printf(text, "\nMissing: %s", entry->missing);
	add_line(text, "Groups: ", entry->groups);
}

static void describe_pmu(const struct hwt_entry *entry, struct text *text)
{
	if (entry->capacity.source)
		text_printf(text, "Counters %s", capacity_source_phrase(entry->capacity.source));
	if (entry->capacity.note)
		text_printf(text, ", %s", entry->capacity.note);
	add_line(text, "Terms: ", entry->terms);
}

static void describe(const struct tables *tables, const struct hwt_entry *entry, struct text *text)
{
	const bool at_length = tables->style.long_descriptions && entry->details;

	text_truncate(text, 0);
	if (entry->kind == ENTRY_COUNTERS) {
		describe_pmu(entry, text);
		return;
	}
	if (at_length || entry->description)
		text_add(text, at_length ? entry->details : entry->description);
	if (entry->unit && strlen(entry->unit) > LONGEST_UNIT)
		text_printf(text, "%s[%s]", text->length ? " " : "", entry->unit);
	if (entry->kind == ENTRY_METRIC)
		describe_metric(entry, text);
	else
		describe_event(entry, text);
}

static int add_row(struct tables *tables, struct listing *listing, const struct hwt_entry *entry)
{
	struct field row[COLUMN_COUNT] = { field_text(entry->name) };
	char answer[32];

	if (strlen(entry->name) > LONGEST_NAME) {
		if (listing_add(listing, row))
			return -ENOMEM;
		row[0] = field_absent();
	}
	tables->has_answers |= entry->kind <= ENTRY_METRIC;
	describe(tables, entry, &tables->text);
	if (text_check(&tables->text) ||
	    write_answer(tables, &entry->trial, answer, sizeof(answer)))
		return -ENOMEM;
	if (entry->kind == ENTRY_COUNTERS) {
		row[1] = field_whole(entry->instances);
		row[2] = field_counters(entry, entry->capacity.general);
		row[3] = field_counters(entry, entry->capacity.fixed);
	} else {
		row[1] = field_text(answer);
		row[2] = field_text(entry->counter);
		if (entry->unit && *entry->unit && strlen(entry->unit) <= LONGEST_UNIT)
			row[3] = field_text(entry->unit);
	}
	row[4] = field_text(tables->text.length ? tables->text.bytes : NULL);
	return listing_add(listing, row);
}

static int begin_paragraph(struct tables *tables)
{
	bool has_begun = tables->has_begun;

	tables->has_begun = true;
	return has_begun ? output_note(tables->output, "") : 0;
}

static int write_text(struct tables *tables)
{
	int err = text_check(&tables->text);

	if (!err)
		err = output_note(tables->output, text_string(&tables->text));
	text_truncate(&tables->text, 0);
	return err;
}

/* The names of groups and of metrics are both long, so the metrics stand below their group. */
static int show_group(struct tables *tables, const struct hwt_entry *group)
{
	static const struct listing_column columns[] = { { NULL, "" }, { NULL, "" } };
	struct listing listing = { .columns = columns, .column_count = ARRAY_SIZE(columns) };
	int err;

	text_printf(&tables->text, "Metric group %s", group->name);
	err = write_text(tables);
	add_line(&tables->text, "", group->metrics);
	if (!err)
		err = text_check(&tables->text);
	if (!err)
		err = listing_add(&listing,
				  (const struct field[]){ field_text("  "),
							  field_text(text_string(&tables->text)) });
	if (!err)
		err = output_listing(tables->output, &listing);
	text_truncate(&tables->text, 0);
	listing_free(&listing);
	return err;
}

static int show_kind(struct tables *tables, const struct hwt_entry *entries, size_t count)
{
	struct listing_column columns[COLUMN_COUNT] = { 0 };
	struct listing listing = { .columns = columns, .column_count = COLUMN_COUNT };
	int err = begin_paragraph(tables);

	if (!err && tables->style.abridges && count > LONGEST_UNABRIDGED) {
		text_printf(&tables->text, "%ss: %zu, which 'hwtally list %s' shows.",
			    headings[entries->kind][0], count, entry_kind_name(entries->kind));
		return write_text(tables);
	}
	if (entries->kind == ENTRY_METRIC_GROUP) {
		for (size_t i = 0; !err && i < count; i++)
			err = show_group(tables, &entries[i]);
		return err;
	}
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		columns[i].heading = headings[entries->kind][i];
	for (size_t i = 0; !err && i < count; i++)
		err = add_row(tables, &listing, &entries[i]);
	text_truncate(&tables->text, 0);
	if (!err)
		err = output_listing(tables->output, &listing);
	listing_free(&listing);
	return err;
}

/* The events that have no name, and are written by their numbers. */
static int show_forms(struct tables *tables)
{
	int err = begin_paragraph(tables);

	return err ? err
		   : output_note(tables->output,
				 "PMU/TERM=VALUE,.../ is any event of a PMU, rHEX a raw event of "
				 "the cores, and mem:ADDRESS[/LENGTH][:rwx] a breakpoint.");
}

static int show_notes(struct tables *tables)
{
	const string_vec *omissions = &tables->catalogue->omissions;
	const struct machine *machine = &tables->catalogue->events->machine;
	const bool is_foreign =
		tables->has_answers && (machine->cpuid || strcmp(machine->sysfs, "/sys") != 0);
	int err = 0;

	if (is_foreign || tables->has_user_only || tables->reasons.count || omissions->count)
		err = begin_paragraph(tables);
	if (!err && is_foreign)
		err = output_note(
			tables->output,
			"Here: what the running kernel answers, even with --sysfs or --cpuid");
	if (!err && tables->has_user_only)
		err = output_note(tables->output, "user: this user may count it in user mode only; "
						  "see 'hwtally doctor'");
	for (size_t i = 0; !err && i < tables->reasons.count; i++) {
		const char *reason = tables->reasons.items[i];
		const char *circular = strstr(reason, "; see 'hwtally list");

		text_printf(&tables->text, "[%zu] ", i + 1);
		text_add_bytes(&tables->text, reason,
			       circular ? (size_t)(circular - reason) : strlen(reason));
		err = write_text(tables);
	}
	for (size_t i = 0; !err && i < omissions->count; i++) {
		text_printf(&tables->text, "%c%s", toupper((unsigned char)*omissions->items[i]),
			    omissions->items[i] + 1);
		err = write_text(tables);
	}
	return err;
}

int show_tables(const struct catalogue *catalogue, struct table_style style, struct output *output)
{
	struct tables tables = { .catalogue = catalogue, .style = style, .output = output };
	const struct hwt_entry *entries = catalogue->entries.items;
	size_t first = 0;
	int err = 0;

	for (size_t end = 1; !err && end <= catalogue->entries.count; end++) {
		if (end < catalogue->entries.count && entries[end].kind == entries[first].kind)
			continue;
		err = show_kind(&tables, &entries[first], end - first);
		first = end;
	}
	if (!err && !catalogue->patterns.count && catalogue_wants(catalogue, ENTRY_PMU))
		err = show_forms(&tables);
	if (!err)
		err = show_notes(&tables);
	vec_free(&tables.reasons);
	text_free(&tables.text);
	return err;
}
