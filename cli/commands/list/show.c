/* SPDX-License-Identifier: MIT */
#include "commands/list/show.h"

#include <stdio.h>
#include <string.h>

#include "output/listing.h"

static const struct listing_column record_columns[] = {
	{ "name", NULL },	 { "other_name", NULL }, { "kind", NULL },  { "unit", NULL },
	{ "countable", NULL },	 { "status", NULL },	 { "level", NULL }, { "reason", NULL },
	{ "description", NULL }, { "terms", NULL },
};

static const char *const titles[ENTRY_KIND_COUNT] = {
	[ENTRY_SOFTWARE] = "Software event", [ENTRY_TOOL] = "Tool event",
	[ENTRY_HARDWARE] = "Hardware event", [ENTRY_CACHE] = "Cache event",
	[ENTRY_PMU] = "PMU event",	     [ENTRY_TRACEPOINT] = "Tracepoint",
};

/* Many events share a reason, so the tables refer by number to notes below them. */
struct tables {
	const struct catalogue *catalogue;
	struct output *output;
	string_vec reasons;
	struct text text;
	bool has_user_only;
	bool has_begun;
};

int show_records(const struct catalogue *catalogue, struct output *output)
{
	struct listing listing = { .record = "event",
				   .columns = record_columns,
				   .column_count = ARRAY_SIZE(record_columns) };
	int err = 0;

	for (size_t i = 0; !err && i < catalogue->entries.count; i++) {
		const struct entry *entry = &catalogue->entries.items[i];
		const struct field row[] = {
			field_text(entry->name),
			field_text(entry->other_name),
			field_text(entry_kind_name(entry->kind)),
			field_text(entry->unit),
			field_boolean(entry->trial.status == HWT_STATUS_OK),
			field_text(hwt_status_name(entry->trial.status)),
			field_text(entry->trial.user_mode_only ? "user" : NULL),
			field_text(entry->trial.reason),
			field_text(entry->description),
			field_text(entry->terms),
		};

		err = listing_add(&listing, row);
	}
	if (!err)
		err = output_listing(output, &listing);
	listing_free(&listing);
	return err;
}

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

/* An alias with no description shows its terms, with spaces at which the table can wrap. */
static void describe(const struct entry *entry, struct text *text)
{
	text_truncate(text, 0);
	if (entry->description)
		text_add(text, entry->description);
	for (const char *c = entry->terms; !entry->description && c && *c; c++) {
		text_add_char(text, *c);
		if (*c == ',')
			text_add_char(text, ' ');
	}
	if (entry->other_name)
		text_printf(text, " (or %s)", entry->other_name);
}

static int add_row(struct tables *tables, struct listing *listing, const struct entry *entry)
{
	char answer[32];
	int err = write_answer(tables, &entry->trial, answer, sizeof(answer));

	describe(entry, &tables->text);
	if (err || text_check(&tables->text))
		return -ENOMEM;
	return listing_add(listing,
			   (const struct field[]){
				   field_text(entry->name),
				   field_text(answer),
				   field_text(*entry->unit ? entry->unit : NULL),
				   field_text(tables->text.length ? tables->text.bytes : NULL),
			   });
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

/* Thousands of tracepoints would push all else off the screen, so they wait to be asked for. */
static bool is_abridged(const struct catalogue *catalogue, enum entry_kind kind, size_t count)
{
	return kind == ENTRY_TRACEPOINT && count > 1 && !catalogue->kinds &&
	       !catalogue->patterns.count;
}

static int show_kind(struct tables *tables, const struct entry *entries, size_t count)
{
	const struct listing_column columns[] = {
		{ NULL, titles[entries->kind] },
		{ NULL, "Here" },
		{ NULL, "Unit" },
		{ NULL, "Description" },
	};
	struct listing listing = { .columns = columns, .column_count = ARRAY_SIZE(columns) };
	int err = begin_paragraph(tables);

	if (!err && is_abridged(tables->catalogue, entries->kind, count)) {
		text_printf(&tables->text, "'hwtally list tracepoint' shows the %zu tracepoints.",
			    count);
		return write_text(tables);
	}
	for (size_t i = 0; !err && i < count; i++)
		err = add_row(tables, &listing, &entries[i]);
	text_truncate(&tables->text, 0);
	if (!err)
		err = output_listing(tables->output, &listing);
	listing_free(&listing);
	return err;
}

static int show_terms(struct tables *tables, const struct pmu *pmu)
{
	const string_vec *names;
	int err = pmu_field_names(pmu, &names);

	if (err || !names->count)
		return err;
	text_printf(&tables->text, "%s/TERM=VALUE,.../ takes ", pmu->name);
	for (size_t i = 0; i < names->count; i++)
		text_printf(&tables->text, "%s%s", i ? ", " : "", names->items[i]);
	return write_text(tables);
}

static bool are_siblings(const struct pmu *a, const struct pmu *b)
{
	size_t length = pmu_family_length(a->name);

	return length == pmu_family_length(b->name) && !strncmp(a->name, b->name, length);
}

/* The events that have no name, and are written by their numbers. */
static int show_forms(struct tables *tables)
{
	const struct pmu *pmus;
	size_t count;
	int err = pmu_all(&tables->catalogue->events->machine, &pmus, &count);

	if (!err)
		err = begin_paragraph(tables);
	if (!err)
		err = output_note(tables->output, "rHEX is a raw event of the cores, and "
						  "mem:ADDRESS[/LENGTH][:rwx] a breakpoint.");
	for (size_t i = 0; !err && i < count; i++) {
		if (!i || !are_siblings(&pmus[i - 1], &pmus[i]))
			err = show_terms(tables, &pmus[i]);
	}
	return err;
}

static int show_notes(struct tables *tables)
{
	const char *obstacle = tables->catalogue->tracefs_obstacle;
	int err = 0;

	if (tables->has_user_only || tables->reasons.count || obstacle)
		err = begin_paragraph(tables);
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
	if (!err && obstacle) {
		text_printf(&tables->text, "Tracepoints were not searched: %s", obstacle);
		err = write_text(tables);
	}
	return err;
}

int show_tables(const struct catalogue *catalogue, struct output *output)
{
	struct tables tables = { .catalogue = catalogue, .output = output };
	const struct entry *entries = catalogue->entries.items;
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
