/* SPDX-License-Identifier: MIT */
/* A finished comparison as a table, as Markdown or as records, and its runs as a baseline. */
#include <string.h>

#include "compare/comparison.h"
#include "format/markdown.h"
#include "format/record.h"
#include "format/writer.h"

/*
 * All the records have one set of columns, so that a CSV has one header. Columns never move, so the
 * fields of a reading that are younger than these come after them.
 */
enum {
	COLUMN_BASELINE = RECORD_RUN + 1,
	COLUMN_RATIO,
	COLUMN_VERDICT,
	COLUMN_METHOD,
	COLUMN_CONFIDENCE,
	COLUMN_TOLERANCE,
	COLUMN_GATE,
	OWN_COLUMNS = COLUMN_GATE + 1 - COLUMN_BASELINE,
	/* The same holds for these two. */
	FIRST_YOUNGER_FIELD = RECORD_ABOVE_THRESHOLD + 1,
	COLUMN_BASELINE_VALUE = FIRST_YOUNGER_FIELD + OWN_COLUMNS,
	COLUMN_DIFFERENCE,
	ALL_OWN_COLUMNS = OWN_COLUMNS + 2,
	COLUMN_COUNT = RECORD_FIELD_COUNT + ALL_OWN_COLUMNS,
};

#define FUNCTIONS_TITLE "The functions that changed most:"

static size_t column_of(size_t field)
{
	if (field >= FIRST_YOUNGER_FIELD)
		return field + ALL_OWN_COLUMNS;
	return field < COLUMN_BASELINE ? field : field + OWN_COLUMNS;
}

static int list_medians(const struct hwt_frame *frame, struct listing *listing)
{
	int err = 0;

	for (size_t i = 0; !err && i < frame->readings.count; i++) {
		struct field record[RECORD_FIELD_COUNT];
		struct field row[COLUMN_COUNT] = { 0 };

		record_fill(record, frame, &frame->readings.items[i], false);
		for (size_t field = 0; field < RECORD_FIELD_COUNT; field++)
			row[column_of(field)] = record[field];
		err = listing_add(listing, row);
	}
	return err;
}

static int list_verdict(const struct hwt_comparison *c, const struct hwt_verdict *verdict,
			struct listing *listing)
{
	static const char *const gates[] = { [HWT_GATE_PASS] = "pass",
					     [HWT_GATE_UNDECIDED] = "undecided",
					     [HWT_GATE_FAIL] = "fail",
					     [HWT_GATE_UNMEASURED] = "unmeasured" };
	static const enum hwt_label labels[] = { HWT_LABEL_BENCHMARK, HWT_LABEL_PARAMETER,
						 HWT_LABEL_REGION,    HWT_LABEL_PMU,
						 HWT_LABEL_CGROUP,    HWT_LABEL_DOMAIN };
	const struct contender *b = &c->contenders.items[verdict->b];
	const struct hwt_reading *reading = &b->readings[verdict->reading];
	const bool is_bounded = ratio_is_bounded(verdict->low, verdict->high);
	struct field row[COLUMN_COUNT] = {
		[RECORD_INDEX] = field_whole(reading->index),
		[RECORD_NAME] = field_text(reading->name),
		[RECORD_REASON] = field_text(verdict->reason),
		[RECORD_RUNS] = field_whole(b->medians.runs),
		[RECORD_LOW] = field_number(is_bounded ? verdict->low : NAN),
		[RECORD_HIGH] = field_number(verdict->high),
		[COLUMN_BASELINE] = field_text(c->contenders.items[verdict->a].name),
		[COLUMN_RATIO] = field_number(verdict->ratio),
		[COLUMN_VERDICT] = field_text(verdict->change_name),
		[COLUMN_METHOD] = field_text(verdict->method),
		[COLUMN_CONFIDENCE] = field_ratio(1 - c->risk),
		[COLUMN_TOLERANCE] = field_ratio(verdict->tolerance),
		[COLUMN_GATE] = field_text(gates[verdict->gate]),
	};

	for (size_t i = 0; i < ARRAY_SIZE(labels); i++)
		row[column_of(record_label_field(labels[i]))] =
			field_text(labels_text(&reading->labels, labels[i]));
	return listing_add(listing, row);
}

static int list_function(const struct hwt_comparison *c, const struct hwt_function_change *change,
			 struct listing *listing)
{
	const struct contender *b = &c->contenders.items[change->b];
	struct field row[COLUMN_COUNT] = {
		[RECORD_INDEX] = field_whole(b->readings[change->reading].index),
		[RECORD_NAME] = field_text(change->name),
		[RECORD_VALUE] = field_whole(change->after),
		[RECORD_SOURCE] = field_text(SOURCE_SIMULATED),
		[COLUMN_BASELINE] = field_text(c->contenders.items[change->a].name),
		[COLUMN_BASELINE_VALUE] = field_whole(change->before),
		[COLUMN_DIFFERENCE] = field_signed((int64_t)(change->after - change->before)),
	};

	row[column_of(record_label_field(HWT_LABEL_BENCHMARK))] = field_text(b->name);
	row[column_of(record_label_field(HWT_LABEL_PARAMETER))] = field_text(b->parameter);
	row[column_of(record_label_field(HWT_LABEL_FUNCTION))] = field_text(change->function);
	return listing_add(listing, row);
}

static int list_finding(const char *name, const char *text, struct listing *listing)
{
	struct field row[COLUMN_COUNT] = { [RECORD_NAME] = field_text(name) };

	row[column_of(RECORD_TEXT)] = field_text(text);
	return text ? listing_add(listing, row) : 0;
}

/* Writes the rows, unless @err says that listing them failed, and frees them. */
static int flush(struct hwt_writer *writer, struct listing *listing, const char *record, int err)
{
	listing->record = record;
	if (!err)
		err = writer_listing(writer, listing);
	listing_free(listing);
	return err;
}

static int write_records(const struct hwt_comparison *c, struct hwt_writer *writer)
{
	static const char own_names[OWN_COLUMNS][12] = {
		"baseline", "ratio", "verdict", "method", "confidence", "tolerance", "gate",
	};
	struct listing_column fields[RECORD_FIELD_COUNT];
	struct listing_column columns[COLUMN_COUNT] = { 0 };
	struct listing listing = { .columns = columns, .column_count = COLUMN_COUNT };
	int err = 0;

	record_describe(fields);
	for (size_t i = 0; i < RECORD_FIELD_COUNT; i++)
		columns[column_of(i)] = fields[i];
	for (size_t i = 0; i < OWN_COLUMNS; i++)
		columns[COLUMN_BASELINE + i].name = own_names[i];
	columns[COLUMN_BASELINE_VALUE].name = "baseline_value";
	columns[COLUMN_DIFFERENCE].name = "difference";

	for (size_t i = 0; !err && i < c->contenders.count; i++)
		err = list_medians(&c->contenders.items[i].medians, &listing);
	err = flush(writer, &listing, "reading", err);
	for (size_t i = 0; !err && i < c->verdicts.count; i++)
		err = list_verdict(c, &c->verdicts.items[i], &listing);
	err = flush(writer, &listing, "verdict", err);
	for (size_t i = 0; !err && i < c->function_changes.count; i++)
		err = list_function(c, &c->function_changes.items[i], &listing);
	err = flush(writer, &listing, "function", err);
	if (!err)
		err = list_finding("gate", c->result.gate_text, &listing)
			      ?: list_finding("comparison", c->result.finding_text, &listing);
	err = flush(writer, &listing, "finding", err);
	for (size_t i = 0; !err && i < c->record_warnings; i++) {
		const struct field row[COLUMN_COUNT] = {
			[RECORD_REASON] = field_text(c->warnings.items[i]),
		};

		err = listing_add(&listing, row);
	}
	return flush(writer, &listing, "warning", err);
}

/* A letter stands for a command that is too long for the table. */
static bool has_letter(const struct hwt_comparison *c, const struct contender *contender)
{
	return contender->tag != contender->name && contender->block != NO_BLOCK &&
	       c->options.count > 1;
}

static int write_table(const struct hwt_comparison *c, const struct listing *table,
		       const struct listing *functions, struct text *notes,
		       struct hwt_writer *writer)
{
	static const struct listing_column columns[] = { { .heading = "" }, { .heading = "" } };
	struct listing names = { .columns = columns, .column_count = ARRAY_SIZE(columns) };
	int err = c->result.gate_text ? writer_note(writer, c->result.gate_text) : 0;

	err = err ?: writer_note(writer, c->result.finding_text) ?: writer_note(writer, "");
	vec_for_each(contender, &c->contenders) {
		if (!err && has_letter(c, contender))
			err = listing_add(&names,
					  (const struct field[]){ field_text(contender->tag),
								  field_text(contender->name) });
	}
	if (names.fields.count)
		err = flush(writer, &names, NULL, err) ?: writer_note(writer, "");
	listing_free(&names);
	text_printf(notes, "\n%s", c->result.method_text);
	for (const char *const *warning = c->result.warnings; *warning; warning++)
		text_printf(notes, "\nNote: %s", *warning);
	err = err ?: text_check(notes) ?: writer_listing(writer, table);
	if (!err && functions->fields.count)
		err = writer_note(writer, "\n" FUNCTIONS_TITLE)
			      ?: writer_listing(writer, functions);
	return err ?: writer_note(writer, text_string(notes));
}

static int write_markdown(const struct hwt_comparison *c, const struct listing *table,
			  const struct listing *functions, struct text *text,
			  struct hwt_writer *writer)
{
	bool has_letters = false;

	if (c->result.gate_text)
		markdown_add_line(text, "**", c->result.gate_text, "**\n\n");
	markdown_add_line(text, "", c->result.finding_text, "\n\n");
	vec_for_each(contender, &c->contenders) {
		if (!has_letter(c, contender))
			continue;
		has_letters = true;
		markdown_add_line(text, "- **", contender->tag, "**: ");
		markdown_add_code(text, contender->name);
		text_add_char(text, '\n');
	}
	text_add(text, has_letters ? "\n" : "");
	markdown_add_table(text, table);
	if (functions->fields.count) {
		text_add(text, "\n" FUNCTIONS_TITLE "\n\n");
		markdown_add_table(text, functions);
	}
	markdown_add_line(text, "\n", c->result.method_text, "\n");
	for (const char *const *warning = c->result.warnings; *warning; warning++)
		markdown_add_line(text, "\n> Note: ", *warning, "\n");
	return writer_text(writer, text);
}

static int write_for_people(const struct hwt_comparison *c, struct hwt_writer *writer)
{
	const struct hwt_comparison_result *result = &c->result;
	struct listing_column columns[RESULT_MOST_COLUMNS] = { 0 };
	struct listing table = { .columns = columns,
				 .column_count = result->column_count,
				 .never_wraps = true };
	struct listing functions;
	struct text text = { 0 };
	int err = functions_make_table(c, &functions);

	for (size_t i = 0; !err && i < result->row_count * result->column_count; i++) {
		if (i < result->column_count)
			columns[i].heading = result->cells[i];
		else
			err = vec_push(&table.fields, field_text(result->cells[i]));
	}
	if (!err && writer_format(writer) == &table_format)
		err = write_table(c, &table, &functions, &text, writer);
	else if (!err)
		err = write_markdown(c, &table, &functions, &text, writer);
	listing_free(&table);
	listing_free(&functions);
	text_free(&text);
	return err;
}

static int write_runs(struct hwt_comparison *c, struct hwt_writer *writer)
{
	bool has_more = c->contenders.items[0].run_count;
	int err = has_more ? 0 : error_set(ENODATA, "no round was finished; allow more time");

	for (size_t run = 1; !err && has_more; run++) {
		has_more = false;
		for (size_t i = 0; !err && i < c->options.count; i++) {
			const struct hwt_frame *frame;

			err = hwt_comparison_frame(c, i, run, &frame);
			has_more |= err > 0;
			if (err > 0)
				err = hwt_writer_write(writer, frame);
		}
	}
	return err;
}

int hwt_comparison_write(struct hwt_comparison *c, enum hwt_comparison_part part,
			 struct hwt_writer *writer)
{
	const struct format *format = writer_format(writer);
	const int err = comparison_check_finished(c);

	if (err || part == HWT_COMPARISON_RUNS)
		return err ? err : write_runs(c, writer);
	if (part != HWT_COMPARISON_RESULT)
		return error_set(EINVAL, "a comparison has no part %d", (int)part);
	if (format == &jsonl_format || format == &csv_format)
		return write_records(c, writer);
	if (format == &table_format || !strcmp(format->name, "markdown"))
		return write_for_people(c, writer);
	return error_set(EINVAL, "%s holds no comparison; use table, markdown, jsonl or csv",
			 format->name);
}
