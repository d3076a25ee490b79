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
	COLUMN_COUNT = RECORD_FIELD_COUNT + OWN_COLUMNS,
};

static size_t column_of(size_t field)
{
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
	const struct contender *b = &c->contenders.items[verdict->b];
	const struct hwt_reading *reading = &b->readings[verdict->reading];
	const bool is_bounded = ratio_is_bounded(verdict->low, verdict->high);
	const struct field row[COLUMN_COUNT] = {
		[RECORD_INDEX] = field_whole(reading->index),
		[RECORD_NAME] = field_text(reading->name),
		[RECORD_REASON] = field_text(verdict->reason),
		[RECORD_RUNS] = field_whole(b->run_count),
		[RECORD_LOW] = field_number(is_bounded ? verdict->low : NAN),
		[RECORD_HIGH] = field_number(verdict->high),
		[RECORD_FIRST_LABEL + HWT_LABEL_PMU] =
			field_text(labels_text(&reading->labels, HWT_LABEL_PMU)),
		[RECORD_FIRST_LABEL + HWT_LABEL_BENCHMARK] = field_text(b->name),
		[COLUMN_BASELINE] = field_text(c->contenders.items[verdict->a].name),
		[COLUMN_RATIO] = field_number(verdict->ratio),
		[COLUMN_VERDICT] = field_text(verdict->change_name),
		[COLUMN_METHOD] = field_text(verdict->method),
		[COLUMN_CONFIDENCE] = field_ratio(1 - c->risk),
		[COLUMN_TOLERANCE] = field_ratio(verdict->tolerance),
		[COLUMN_GATE] = field_text(gates[verdict->gate]),
	};

	return listing_add(listing, row);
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

	for (size_t i = 0; !err && i < c->contenders.count; i++)
		err = list_medians(&c->contenders.items[i].medians, &listing);
	err = flush(writer, &listing, "reading", err);
	for (size_t i = 0; !err && i < c->verdicts.count; i++)
		err = list_verdict(c, &c->verdicts.items[i], &listing);
	err = flush(writer, &listing, "verdict", err);
	for (size_t i = 0; !err && i < c->record_warnings; i++) {
		const struct field row[COLUMN_COUNT] = {
			[RECORD_REASON] = field_text(c->warnings.items[i]),
		};

		err = listing_add(&listing, row);
	}
	return flush(writer, &listing, "warning", err);
}

/* People get the baseline first. */
static const struct contender *shown_contender(const struct hwt_comparison *c, size_t position)
{
	return &c->contenders.items[(position + c->options.count) % c->contenders.count];
}

static int write_table(const struct hwt_comparison *c, const struct listing *table,
		       struct text *notes, struct hwt_writer *writer)
{
	static const struct listing_column columns[] = { { .heading = "" }, { .heading = "" } };
	struct listing names = { .columns = columns, .column_count = ARRAY_SIZE(columns) };
	int err = 0;

	for (size_t i = 0; !err && i < c->contenders.count; i++) {
		const struct contender *contender = shown_contender(c, i);

		err = listing_add(&names, (const struct field[]){ field_text(contender->tag),
								  field_text(contender->name) });
	}
	text_printf(notes, "\n%s", c->result.method_text);
	for (const char *const *warning = c->result.warnings; *warning; warning++)
		text_printf(notes, "\nNote: %s", *warning);
	if (c->result.gate_text)
		text_printf(notes, "\n\n%s", c->result.gate_text);
	err = flush(writer, &names, NULL, err ?: text_check(notes));
	if (!err)
		err = writer_note(writer, "") ?: writer_listing(writer, table);
	return err ? err : writer_note(writer, text_string(notes));
}

static int write_markdown(const struct hwt_comparison *c, const struct listing *table,
			  struct text *text, struct hwt_writer *writer)
{
	if (c->result.gate_text)
		markdown_add_line(text, "**", c->result.gate_text, "**\n\n");
	for (size_t i = 0; i < c->contenders.count; i++) {
		markdown_add_line(text, "- **", shown_contender(c, i)->tag, "**: ");
		markdown_add_code(text, shown_contender(c, i)->name);
		text_add_char(text, '\n');
	}
	text_add_char(text, '\n');
	markdown_add_table(text, table);
	markdown_add_line(text, "\n", c->result.method_text, "\n");
	for (const char *const *warning = c->result.warnings; *warning; warning++)
		markdown_add_line(text, "\n> Note: ", *warning, "\n");
	return writer_text(writer, text);
}

static int write_for_people(const struct hwt_comparison *c, struct hwt_writer *writer)
{
	const struct hwt_comparison_result *result = &c->result;
	struct listing_column columns[RESULT_MOST_COLUMNS] = { 0 };
	struct listing table = { .columns = columns, .column_count = result->column_count };
	struct text text = { 0 };
	int err = 0;

	for (size_t i = 0; !err && i < result->row_count * result->column_count; i++) {
		if (i < result->column_count)
			columns[i].heading = result->cells[i];
		else
			err = vec_push(&table.fields, field_text(result->cells[i]));
	}
	if (!err && writer_format(writer) == &table_format)
		err = write_table(c, &table, &text, writer);
	else if (!err)
		err = write_markdown(c, &table, &text, writer);
	listing_free(&table);
	text_free(&text);
	return err;
}

static int write_runs(struct hwt_comparison *c, struct hwt_writer *writer)
{
	int err = c->rounds ? 0 : error_set(ENODATA, "no round was finished; allow more time");

	for (size_t run = 1; run <= c->rounds; run++) {
		for (size_t i = 0; !err && i < c->options.count; i++) {
			const struct hwt_frame *frame;

			err = hwt_comparison_frame(c, i, run, &frame) == 1
				      ? hwt_writer_write(writer, frame)
				      : -ENOMEM;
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
