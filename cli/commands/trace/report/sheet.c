/* SPDX-License-Identifier: MIT */
#include "commands/trace/report/sheet.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "command.h"
#include "draw/page.h"
#include "format/digits.h"

enum {
	ROWS_PER_WRITE = 2048,
	LONGEST_TEXT = 1024,
};

static const struct listing_column columns[COLUMNS] = {
	[COLUMN_SERIES] = { .name = "series" },
	[COLUMN_SOURCE] = { .name = "source" },
	[COLUMN_PID] = { .name = "pid" },
	[COLUMN_TID] = { .name = "tid" },
	[COLUMN_COMM] = { .name = "comm" },
	[COLUMN_BIN] = { .name = "bin" },
	[COLUMN_TIME] = { .name = "time" },
	[COLUMN_ELAPSED] = { .name = "elapsed" },
	[COLUMN_TIME_TICKS] = { .name = "time_ticks" },
	[COLUMN_ELAPSED_TICKS] = { .name = "elapsed_ticks" },
	[COLUMN_CPU] = { .name = "cpu" },
	[COLUMN_FROM_CPU] = { .name = "from_cpu" },
	[COLUMN_TO_CPU] = { .name = "to_cpu" },
	[COLUMN_LOW] = { .name = "low" },
	[COLUMN_HIGH] = { .name = "high" },
	[COLUMN_NAME] = { .name = "name" },
	[COLUMN_COUNT] = { .name = "count" },
	[COLUMN_VALUE] = { .name = "value" },
	[COLUMN_MIN] = { .name = "min" },
	[COLUMN_MEAN] = { .name = "mean" },
	[COLUMN_MAX] = { .name = "max" },
	[COLUMN_DENSITY] = { .name = "density" },
	[COLUMN_RUN_NS] = { .name = "run_ns" },
	[COLUMN_BUSY] = { .name = "busy" },
	[COLUMN_CROSS_CORE] = { .name = "cross_core" },
	[COLUMN_CROSS_PACKAGE] = { .name = "cross_package" },
	[COLUMN_CROSS_NODE] = { .name = "cross_node" },
	[COLUMN_REASON] = { .name = "reason" },
};

static int remember(struct sheet *sheet, int err)
{
	if (!sheet->err)
		sheet->err = err;
	return sheet->err;
}

int sheet_open(struct sheet *sheet, const struct report_settings *settings)
{
	const bool is_csv = settings->format == REPORT_CSV;
	int err;

	*sheet = (struct sheet){
		.settings = settings,
		.is_drawn = !is_csv && settings->format != REPORT_JSONL,
		.writer = is_csv ? &csv_format : &jsonl_format,
		.page.meta.command = "trace report",
		.listing = { .columns = columns, .column_count = COLUMNS },
	};
	err = bulk_open(&sheet->out, settings->path, STDOUT_FILENO, settings->append);
	if (err || sheet->is_drawn)
		return err;

	sheet->page.follows_contents = destination_has_contents(&sheet->out.destination);
	sheet->page.state = sheet_array(sheet, 1, sheet->writer->state_size + 1);
	return sheet->err
		       ?: meta_describe(&sheet->page.meta, &sheet->meta,
					is_csv ? OUTPUT_CSV : OUTPUT_JSONL,
					&(struct hwt_events_options){ .sysfs = settings->sysfs });
}

/* An output would replace the file at its first listing, and not when the last is written. */
static int write_records(struct sheet *sheet)
{
	if (!sheet->err && sheet->listing.fields.count) {
		sheet->err =
			sheet->writer->listing(&sheet->page, &sheet->listing, !sheet->has_records)
				?: bulk_add(&sheet->out, &sheet->page.text);
		sheet->has_records = true;
	}
	text_truncate(&sheet->page.text, 0);
	sheet->listing.fields.count = 0;
	arena_free(&sheet->listing.texts);
	return sheet->err;
}

static int draw_page(struct sheet *sheet)
{
	const struct terminal_traits terminal = terminal_traits_of(sheet->out.destination.fd);
	const struct chart_page page = {
		.title = "Trace report",
		.subtitle = sheet->subtitle,
		.facts = { sheet->facts.items, sheet->facts.count, 0 },
		.warnings = sheet->warnings,
		.charts = { sheet->charts.items, sheet->charts.count, 0 },
		.notes = sheet->notes,
	};
	struct text text = { 0 };
	int err;

	if (sheet->settings->format == REPORT_SVG)
		err = draw_svg(&text, &page);
	else if (sheet->settings->format == REPORT_HTML)
		err = draw_html(&text, &page);
	else
		err = draw_text(&text, &page, &terminal);
	if (!err)
		err = bulk_add(&sheet->out, &text);
	text_free(&text);
	return err;
}

int sheet_close(struct sheet *sheet, int err)
{
	if (!remember(sheet, err))
		remember(sheet, sheet->is_drawn ? draw_page(sheet) : write_records(sheet));
	if (!sheet->err)
		sheet->err = bulk_finish(&sheet->out);
	bulk_close(&sheet->out);
	text_free(&sheet->page.text);
	meta_texts_release(&sheet->meta);
	listing_free(&sheet->listing);
	arena_free(&sheet->arena);
	vec_free(&sheet->facts);
	vec_free(&sheet->warnings);
	vec_free(&sheet->notes);
	vec_free(&sheet->charts);
	return sheet->err;
}

int sheet_record(struct sheet *sheet, const char *kind, const struct field row[COLUMNS])
{
	struct listing *listing = &sheet->listing;

	if (kind != listing->record || listing->fields.count >= (size_t)ROWS_PER_WRITE * COLUMNS)
		write_records(sheet);
	listing->record = kind;
	return remember(sheet, listing_add(listing, row));
}

static const char *keep(struct sheet *sheet, const char *text)
{
	const char *copy = arena_strdup(&sheet->arena, text);

	remember(sheet, copy ? 0 : -ENOMEM);
	return copy ? copy : "";
}

void sheet_caveat(struct sheet *sheet, const char *caveat)
{
	if (sheet->is_drawn)
		remember(sheet, vec_push(&sheet->warnings, keep(sheet, caveat)));
	else
		sheet_record(sheet, "warning",
			     (struct field[COLUMNS]){ [COLUMN_REASON] = field_text(caveat) });
}

void sheet_warn(struct sheet *sheet, const char *format, ...)
{
	char warning[LONGEST_TEXT];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(warning, sizeof(warning), format, arguments);
	va_end(arguments);
	if (sheet->settings->format != REPORT_TABLE || sheet->settings->path)
		command_say("%s", warning);
	sheet_caveat(sheet, warning);
}

int sheet_chart(struct sheet *sheet, const struct chart *chart)
{
	return remember(sheet, vec_push(&sheet->charts, *chart));
}

void sheet_fact(struct sheet *sheet, const char *name, const char *value)
{
	remember(sheet, vec_push(&sheet->facts, (struct page_fact){ name, value }));
}

void sheet_note(struct sheet *sheet, const char *note)
{
	remember(sheet, vec_push(&sheet->notes, note));
}

void *sheet_array(struct sheet *sheet, size_t count, size_t size)
{
	void *array = arena_alloc(&sheet->arena, (count ? count : 1) * size);

	remember(sheet, array ? 0 : -ENOMEM);
	return array;
}

const char *sheet_text(struct sheet *sheet, const char *format, ...)
{
	char text[LONGEST_TEXT];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	return keep(sheet, text);
}

static const char *keep_grouped(struct sheet *sheet, struct text *digits)
{
	const char *kept;

	digits_group(digits, 0);
	remember(sheet, text_check(digits));
	kept = keep(sheet, text_string(digits));
	text_free(digits);
	return kept;
}

const char *sheet_count(struct sheet *sheet, uint64_t count)
{
	struct text digits = { 0 };

	text_add_u64(&digits, count);
	return keep_grouped(sheet, &digits);
}

const char *sheet_whole(struct sheet *sheet, int64_t value)
{
	struct text digits = { 0 };

	text_add_i64(&digits, value);
	return keep_grouped(sheet, &digits);
}

const char *sheet_number(struct sheet *sheet, double value)
{
	struct text digits = { 0 };

	digits_add_number(&digits, value, 4);
	return keep_grouped(sheet, &digits);
}
