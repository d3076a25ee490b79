/* SPDX-License-Identifier: MIT */
/* hwtally list: the events and metrics of this machine, and whether this user can count each. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "catalogue/catalogue.h"
#include "command.h"
#include "format/writer.h"
#include "input/metric_file.h"
#include "output.h"

struct list_settings {
	struct hwt_writer_options output;
	struct hwt_events_options roots;
	string_vec metric_files;
	bool long_descriptions;
};

/* A catalogue as records. All kinds have the same columns, so that CSV has one header. */

/* One of the numbers of @entry's capacity, which is absent if it is not known. */
static struct field field_counters(const struct hwt_entry *entry, int count)
{
	return entry->capacity.source && count >= 0 ? field_signed(count) : field_absent();
}

static const struct listing_column record_columns[] = {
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
	const struct field row[ARRAY_SIZE(record_columns)] = {
		field_text(entry->name),
		field_text(entry->other_name),
		field_text(entry_kind_name(entry->kind)),
		field_text(entry->unit),
		was_tried ? field_boolean(entry->caveat.status == HWT_STATUS_OK) : field_absent(),
		field_text(was_tried ? hwt_status_name(entry->caveat.status) : NULL),
		field_text(entry->user_mode_only ? "user" : NULL),
		field_text(entry->caveat.reason),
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

static int show_records(const struct hwt_catalogue *catalogue, struct hwt_writer *output)
{
	struct listing listing = { .record = "event",
				   .columns = record_columns,
				   .column_count = ARRAY_SIZE(record_columns) };
	int err = 0;

	for (size_t i = 0; !err && i < catalogue->entries.count; i++) {
		const struct hwt_entry *entry = &catalogue->entries.items[i];

		if (strcmp(listing.record, record_of(entry->kind)) != 0) {
			err = writer_listing(output, &listing);
			listing_free(&listing);
			listing.record = record_of(entry->kind);
		}
		if (!err)
			err = add_record(&listing, entry);
	}
	if (!err)
		err = writer_listing(output, &listing);
	listing_free(&listing);
	return err;
}

/* A catalogue as tables for people: one for each kind, and notes below them. */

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
struct list_tables {
	const struct hwt_catalogue *catalogue;
	bool long_descriptions;
	bool abridges; /* one line replaces each table that would push all else off the screen */
	struct hwt_writer *output;
	string_vec reasons;
	struct text text;
	bool has_answers;
	bool has_user_only;
	bool has_begun;
};

static int write_answer(struct list_tables *tables, const struct hwt_entry *entry, char *answer,
			size_t size)
{
	size_t note = 0;

	tables->has_user_only |= entry->user_mode_only;
	if (!entry->caveat.reason) {
		snprintf(answer, size, "%s", entry->user_mode_only ? "user" : "yes");
		return 0;
	}
	while (note < tables->reasons.count &&
	       strcmp(tables->reasons.items[note], entry->caveat.reason) != 0)
		note++;
	snprintf(answer, size, "no [%zu]", note + 1);
	return note < tables->reasons.count ? 0 : vec_push(&tables->reasons, entry->caveat.reason);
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

static void describe(const struct list_tables *tables, const struct hwt_entry *entry,
		     struct text *text)
{
	const bool at_length = tables->long_descriptions && entry->details;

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

static int add_row(struct list_tables *tables, struct listing *listing,
		   const struct hwt_entry *entry)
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
	if (text_check(&tables->text) || write_answer(tables, entry, answer, sizeof(answer)))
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

static int begin_paragraph(struct list_tables *tables)
{
	bool has_begun = tables->has_begun;

	tables->has_begun = true;
	return has_begun ? writer_note(tables->output, "") : 0;
}

static int write_text(struct list_tables *tables)
{
	int err = text_check(&tables->text);

	if (!err)
		err = writer_note(tables->output, text_string(&tables->text));
	text_truncate(&tables->text, 0);
	return err;
}

/* The names of groups and of metrics are both long, so the metrics go below their group. */
static int show_group(struct list_tables *tables, const struct hwt_entry *group)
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
		err = writer_listing(tables->output, &listing);
	text_truncate(&tables->text, 0);
	listing_free(&listing);
	return err;
}

static int show_kind(struct list_tables *tables, const struct hwt_entry *entries, size_t count)
{
	struct listing_column columns[COLUMN_COUNT] = { 0 };
	struct listing listing = { .columns = columns, .column_count = COLUMN_COUNT };
	int err = begin_paragraph(tables);

	if (!err && tables->abridges && count > LONGEST_UNABRIDGED) {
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
		err = writer_listing(tables->output, &listing);
	listing_free(&listing);
	return err;
}

static int show_notes(struct list_tables *tables)
{
	const string_vec *omissions = &tables->catalogue->omissions;
	const struct machine *machine = &tables->catalogue->events->machine;
	const bool is_foreign =
		tables->has_answers && (machine->cpuid || strcmp(machine->sysfs, "/sys") != 0);
	int err = 0;

	if (is_foreign || tables->has_user_only || tables->reasons.count || omissions->count)
		err = begin_paragraph(tables);
	if (!err && is_foreign)
		err = writer_note(
			tables->output,
			"Here: what the running kernel answers, even with --sysfs or --cpuid");
	if (!err && tables->has_user_only)
		err = writer_note(tables->output, "user: this user may count it in user mode only; "
						  "see 'hwtally doctor'");
	for (size_t i = 0; !err && i < tables->reasons.count; i++) {
		const char *reason = tables->reasons.items[i];
		const char *circular = strstr(reason, "; see 'hwtally list");

		text_add_bytes(&tables->text, reason,
			       circular ? (size_t)(circular - reason) : strlen(reason));
		err = text_check(&tables->text)
			      ?: writer_footnote(tables->output, i + 1, text_string(&tables->text));
		text_truncate(&tables->text, 0);
	}
	for (size_t i = 0; !err && i < omissions->count; i++) {
		text_printf(&tables->text, "%c%s", toupper((unsigned char)*omissions->items[i]),
			    omissions->items[i] + 1);
		err = write_text(tables);
	}
	return err;
}

static int show_tables(const struct list_settings *settings, const struct hwt_catalogue *catalogue,
		       struct hwt_writer *output)
{
	struct list_tables tables = {
		.catalogue = catalogue,
		.long_descriptions = settings->long_descriptions,
		.abridges = !catalogue->kinds && !catalogue->patterns.count &&
			    !settings->output.path && isatty(STDOUT_FILENO),
		.output = output,
	};
	const struct hwt_entry *entries = catalogue->entries.items;
	size_t first = 0;
	int err = 0;

	for (size_t end = 1; !err && end <= catalogue->entries.count; end++) {
		if (end < catalogue->entries.count && entries[end].kind == entries[first].kind)
			continue;
		err = show_kind(&tables, &entries[first], end - first);
		first = end;
	}
	/* These events have no name, and are written by their numbers. */
	if (!err && !catalogue->patterns.count && catalogue_wants(catalogue, ENTRY_PMU))
		err = begin_paragraph(&tables)
			      ?: writer_note(
					 output,
					 "PMU/TERM=VALUE,.../ is any event of a PMU, rHEX a raw "
					 "event of "
					 "the cores, and mem:ADDRESS[/LENGTH][:rwx] a breakpoint.");
	if (!err)
		err = show_notes(&tables);
	vec_free(&tables.reasons);
	text_free(&tables.text);
	return err;
}

static void say_omissions(const struct hwt_catalogue *catalogue)
{
	struct text line = { 0 };

	vec_for_each(omission, &catalogue->omissions)
		text_printf(&line, "%s%s", line.length ? ". Also, " : "", *omission);
	command_say("%s", text_string(&line));
	text_free(&line);
}

static int say_nothing_matches(struct hwt_catalogue *catalogue)
{
	command_say("nothing matches '%s'%s; %s", catalogue->patterns.items[0],
		    catalogue->patterns.count > 1 ? " together with the other words" : "",
		    suggest_sentence(&catalogue->near, "'hwtally list' shows all there is"));
	if (catalogue->omissions.count)
		say_omissions(catalogue);
	return STATUS_NO;
}

/* Returns the exit status, or a negative errno. */
static int search(const struct list_settings *settings, struct hwt_catalogue *catalogue,
		  char **words, struct hwt_writer *output)
{
	int err = hwt_events_new(&settings->roots, &catalogue->events);
	const unsigned int mark = shortage_mark();

	for (size_t i = 0; !err && i < settings->metric_files.count; i++)
		err = metric_file_define(settings->metric_files.items[i], catalogue->events, NULL);
	for (; !err && *words; words++)
		err = catalogue_add_word(catalogue, *words);
	if (!err)
		err = catalogue_fill(catalogue) ?: catalogue_add_pmus(catalogue) ?: shortage_check(mark, 0);
	if (err)
		return err;
	if (catalogue->patterns.count && !catalogue->entries.count)
		return say_nothing_matches(catalogue);
	return output_is_format(&settings->output, "table")
		       ? show_tables(settings, catalogue, output)
		       : show_records(catalogue, output);
}

static int list(const struct list_settings *settings, char **words)
{
	struct hwt_catalogue catalogue = { 0 };
	struct hwt_writer *output;
	int status;

	if (output_open_writer(&settings->output, "list", &settings->roots, &output))
		return command_fail(STATUS_ERROR);
	status = search(settings, &catalogue, words, output);
	if (status < 0)
		status = command_fail(STATUS_ERROR);
	if (hwt_writer_close(output, 0) && status == STATUS_DONE)
		status = command_fail(STATUS_ERROR);
	catalogue_free(&catalogue);
	return status;
}

static int run(char **argv)
{
	struct list_settings settings = { .roots.size = sizeof(settings.roots) };
	int status = command_parse(&list_command, argv, &settings);

	if (status)
		status = status < 0 ? command_fail(STATUS_ERROR) : STATUS_DONE;
	else
		status = list(&settings, argv);
	vec_free(&settings.metric_files);
	return status;
}

static const struct option option_table[] = {
	{ "metric-file", 0, "FILE", "also list the metrics that FILE defines", option_add_text,
	  offsetof(struct list_settings, metric_files) },
	{ "long-desc", 'v', NULL, "show the long descriptions", option_set_flag,
	  offsetof(struct list_settings, long_descriptions) },
	{ 0 },
};

static const struct option_group option_groups[] = {
	{ "Contents", option_table, 0 },
	{ "Output", listing_output_options, offsetof(struct list_settings, output) },
	{ "Machine", machine_option_table, offsetof(struct list_settings, roots) },
	{ 0 },
};

const struct command list_command = {
	.syntax = { .command = "list", .groups = option_groups },
	.summary = "Show the events, metrics and counters, and what this user can count",
	.operands = "[KIND]... [PATTERN]...",
	.examples =
		"  hwtally list\n"
		"  hwtally list l3 miss     # both words, in names and descriptions\n"
		"  hwtally list 'mem_load*' # a glob, in any letter case\n"
		"  hwtally list hw cache    # kinds; also sw, pmu, vendor, inspector, tracepoint\n"
		"  hwtally list metrics     # what -M takes; also metricgroups\n"
		"  hwtally list counters    # how many each PMU has\n"
		"  hwtally list --format jsonl sw hw | jq -r 'select(.countable).name'\n",
	.run = run,
};
