/* SPDX-License-Identifier: MIT */
#include "commands/report/rank_table.h"

#include <string.h>

#include "commands/report/settings.h"
#include "format/digits.h"
#include "format/listing.h"
#include "format/perf_style.h"

enum {
	COLUMN_EVENT,
	COLUMN_SUM,
	COLUMN_MIN,
	COLUMN_MEAN,
	COLUMN_MAX,
	COLUMN_IMBALANCE,
	COLUMN_RANK,
	COLUMN_COUNT,
};

static const struct listing_column columns[COLUMN_COUNT] = {
	{ NULL, "event" }, { NULL, "sum" },	  { NULL, "min" },  { NULL, "mean" },
	{ NULL, "max" },   { NULL, "imbalance" }, { NULL, "rank" },
};

struct sheet {
	struct listing listing;
	struct text cells[COLUMN_COUNT];
	struct field rank; /* of the line's maximum */
	string_vec reasons;
};

void rank_table_add_labels(struct text *text, const struct labels *labels, label_set which)
{
	const char *gap = "";

	for (enum hwt_label label = 0; label < (enum hwt_label)LABEL_COUNT; label++) {
		if (!(labels->present & which & HWT_BY(label)))
			continue;
		text_printf(text, "%s%s ", gap, hwt_label_name(label));
		if (label_is_text(label))
			text_add(text, labels->values[label].text);
		else
			text_add_i64(text, labels->values[label].number);
		gap = ", ";
	}
}

static size_t column_of(const struct hwt_reading *reading)
{
	const char *statistic = labels_text(&reading->labels, HWT_LABEL_STATISTIC);
	size_t column = COLUMN_SUM;

	while (column < COLUMN_IMBALANCE && strcmp(columns[column].heading, statistic) != 0)
		column++;
	return column;
}

/* What a line's first reading says of them all. */
static int start_line(struct sheet *sheet, const struct hwt_reading *reading)
{
	const label_set labels = ~(BY_ORIGIN | BY(STATISTIC));
	struct text *event = &sheet->cells[COLUMN_EVENT];
	size_t note = 0;

	text_add(event, reading->name);
	if (*perf_unit(reading))
		text_printf(event, " (%s)", perf_unit(reading));
	if (reading->labels.present & labels) {
		text_add(event, " [");
		rank_table_add_labels(event, &reading->labels, labels);
		text_add_char(event, ']');
	}
	if (!reading_has_value(reading))
		text_add(&sheet->cells[COLUMN_SUM], hwt_status_name(reading->status));
	else if (reading->status != HWT_STATUS_OK)
		text_printf(event, " %s", hwt_status_name(reading->status));
	if (!reading->reason)
		return 0;
	while (note < sheet->reasons.count &&
	       strcmp(sheet->reasons.items[note], reading->reason) != 0)
		note++;
	text_printf(event, " [%zu]", note + 1);
	return note < sheet->reasons.count ? 0 : vec_push(&sheet->reasons, reading->reason);
}

static int end_line(struct sheet *sheet)
{
	struct field row[COLUMN_COUNT];
	int err = 0;

	for (size_t i = 0; i < COLUMN_COUNT; i++) {
		row[i] = field_text(sheet->cells[i].length ? text_string(&sheet->cells[i]) : NULL);
		err = err ? err : text_check(&sheet->cells[i]);
	}
	row[COLUMN_RANK] = sheet->rank;
	sheet->rank = field_absent();
	err = err ? err : listing_add(&sheet->listing, row);
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		text_truncate(&sheet->cells[i], 0);
	return err;
}

static int add_reading(struct sheet *sheet, struct hwt_reading reading, size_t column)
{
	struct text *cell = &sheet->cells[column];

	if (!strcmp(reading.name, "elapsed") && column != COLUMN_IMBALANCE)
		reading.role = ROLE_CPU_TIME;
	if (!sheet->cells[COLUMN_EVENT].length && start_line(sheet, &reading))
		return -ENOMEM;
	if (!reading_has_value(&reading))
		return 0;
	perf_add_value(cell, &reading, 2, 0);
	digits_group(cell, 0);
	if (column == COLUMN_IMBALANCE)
		text_add_char(cell, '%');
	if (column == COLUMN_MAX)
		sheet->rank = field_signed(reading.labels.values[HWT_LABEL_RANK].number);
	return 0;
}

/* A listing sets texts to the left, so figures and their headings are padded. */
static int align_figures(struct listing *listing, struct listing_column *padded)
{
	for (size_t column = COLUMN_SUM; column < COLUMN_RANK; column++) {
		size_t width = strlen(columns[column].heading);

		for (size_t at = column; at < listing->fields.count; at += COLUMN_COUNT) {
			const char *text = listing->fields.items[at].text;

			width = text && strlen(text) > width ? strlen(text) : width;
		}
		for (size_t at = column; at < listing->fields.count; at += COLUMN_COUNT) {
			struct field *field = &listing->fields.items[at];

			if (field->text && !(field->text = arena_printf(&listing->texts, "%*s",
									(int)width, field->text)))
				return -ENOMEM;
		}
		padded[column].heading =
			arena_printf(&listing->texts, "%*s", (int)width, columns[column].heading);
		if (!padded[column].heading)
			return -ENOMEM;
	}
	return 0;
}

static int add_note(struct output *output, struct text *note)
{
	const int err = text_check(note) ? -ENOMEM : output_note(output, text_string(note));

	text_truncate(note, 0);
	return err;
}

static int print(struct output *output, struct sheet *sheet, const struct hwt_frame *frame,
		 const char *subject)
{
	struct text *note = &sheet->cells[0];
	int err;

	if (subject)
		text_printf(note, "Counts for %s:", subject);
	else
		text_printf(note,
			    "Until %.3f seconds:", (double)frame->time_ns / (double)NS_PER_SECOND);
	err = add_note(output, note);
	err = err ? err : output_note(output, "");
	err = err ? err : output_listing(output, &sheet->listing);
	err = err ? err : output_note(output, "");
	for (size_t i = 0; !err && i < sheet->reasons.count; i++) {
		text_printf(note, "[%zu] %s", i + 1, sheet->reasons.items[i]);
		err = add_note(output, note);
	}
	if (err || !hwt_frame_remark(frame, 0, NULL))
		return err;
	text_printf(note, "Note: %s", hwt_frame_remark(frame, 0, NULL));
	return add_note(output, note);
}

int rank_table_print(struct output *output, const struct hwt_frame *frame, const char *subject)
{
	struct listing_column padded[COLUMN_COUNT];
	struct sheet sheet = { .listing = { .record = "statistic",
					    .columns = padded,
					    .column_count = COLUMN_COUNT } };
	int err = 0;

	memcpy(padded, columns, sizeof(columns));
	for (size_t i = 0; !err && i < frame->readings.count; i++) {
		const struct hwt_reading *reading = &frame->readings.items[i];
		const size_t column = column_of(reading);

		err = add_reading(&sheet, *reading, column);
		if (!err && (i + 1 == frame->readings.count || column_of(reading + 1) <= column ||
			     reading[1].index != reading->index))
			err = end_line(&sheet);
	}
	err = err ? err : align_figures(&sheet.listing, padded);
	err = err ? err : print(output, &sheet, frame, subject);
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		text_free(&sheet.cells[i]);
	vec_free(&sheet.reasons);
	listing_free(&sheet.listing);
	return err;
}
