/* SPDX-License-Identifier: MIT */
#include "commands/bench/results.h"

#include <string.h>

#include "command.h"
#include "commands/bench/figures.h"
#include "format/listing.h"

enum {
	MOST_NAMES_IN_NOTE = 4
};

int results_open(struct results *results, const struct bench_settings *settings)
{
	int err = output_open(&settings->output, &results->output);

	results->settings = settings;
	results->meta.command = "bench";
	text_add_char(&results->told, '\n');
	return err ? err
		   : meta_describe(&results->meta, &results->meta_texts, settings->output.format,
				   &settings->machine);
}

static const char *reason_of(const struct hwt_reading *reading)
{
	return reading->reason ? reading->reason : hwt_status_name(reading->status);
}

static bool share_note(const struct hwt_reading *a, const struct hwt_reading *b)
{
	return a->status == b->status && !strcmp(reason_of(a), reason_of(b));
}

/* "A, B, C, D and 90 more", or nothing if an earlier reading has the same note as @first. */
static void add_names(struct text *note, const struct hwt_frame *frame,
		      const struct hwt_reading *first)
{
	size_t count = 0;

	vec_for_each(reading, &frame->readings) {
		if (!share_note(reading, first))
			continue;
		if (reading < first)
			return;
		if (count++ < MOST_NAMES_IN_NOTE)
			text_printf(note, "%s%s", count > 1 ? ", " : "", reading->name);
	}
	if (count > MOST_NAMES_IN_NOTE)
		text_printf(note, " and %zu more", count - MOST_NAMES_IN_NOTE);
}

/* What holds for the machine is told once in a batch, and what holds for a row each time. */
static void tell(struct results *results, const struct hwt_frame *frame,
		 const struct hwt_reading *reading)
{
	const char *row = labels_text(&reading->labels, HWT_LABEL_BENCHMARK);
	const bool is_of_row =
		reading_has_value(reading) && reading->status != HWT_STATUS_ESTIMATED;
	struct text note = { 0 };

	text_add_char(&note, '\n');
	add_names(&note, frame, reading);
	if (note.length > 1) {
		text_printf(&note, " (%s): %s\n",
			    reading_has_value(reading) ? hwt_status_name(reading->status)
						       : "not counted",
			    reason_of(reading));
		if (is_of_row && row)
			command_say("%s: %.*s", row, (int)note.length - 2, note.bytes + 1);
		else if (!strstr(text_string(&results->told), text_string(&note)))
			command_say("%.*s", (int)note.length - 2, note.bytes + 1);
		if (!is_of_row && !strstr(text_string(&results->told), text_string(&note)))
			text_add(&results->told, note.bytes + 1);
	}
	text_free(&note);
}

static int write_frame(struct results *results, const char *name, const struct hwt_frame *frame)
{
	int err;

	if (results->settings->output.format == OUTPUT_TABLE) {
		err = figures_write(results->output, frame);
		return err || !name ? err : output_note(results->output, "");
	}
	results->meta.subject = name;
	err = output_begin(results->output, &results->meta);
	return err ? err : output_frame(results->output, frame);
}

int results_write(struct results *results, const struct bench_request *request,
		  const struct hwt_frame *frame)
{
	const bool is_bare = results->settings->output.format == OUTPUT_NANOBENCH;
	struct hwt_frame *shown = &results->shown;
	bool has_value = false;

	shown->readings.count = 0;
	vec_for_each(reading, &frame->readings) {
		has_value |= reading_has_value(reading);
		results->is_contended |= reading->status == HWT_STATUS_CONTENDED;
		if (!reading_has_value(reading) && !results->first_missing.length)
			text_printf(&results->first_missing, "%s has no value: %s", reading->name,
				    reason_of(reading));
		if (!is_bare)
			continue;
		if (reading->status != HWT_STATUS_OK)
			tell(results, frame, reading);
		if (vec_push(&shown->readings, *reading))
			return -ENOMEM;
		/* An estimate always has bounds, which a parser of these lines does not expect. */
		vec_last(&shown->readings)->has_bounds &= request->numbers[HWT_BENCH_RANGE] != 0;
	}
	if (shown->readings.count && !has_value && !results->settings->batch &&
	    !request->numbers[HWT_BENCH_FIXED_COUNTERS])
		command_say("nothing was counted; -fixed_counters gives cycles without a PMU too");
	return write_frame(results, request->name, is_bare ? shown : frame);
}

int results_write_failure(struct results *results, const char *name)
{
	struct hwt_reading reading = { .name = "error",
				       .unit = "",
				       .status = HWT_STATUS_NOT_COUNTED,
				       .reason = error_message() };
	const struct hwt_frame frame = { .readings = { .items = &reading, .count = 1 } };

	results->has_lost_row = true;
	command_say("%s", reading.reason);
	labels_set_text(&reading.labels, HWT_LABEL_BENCHMARK, name);
	return write_frame(results, name, &frame);
}

int results_close(struct results *results, int err)
{
	int status = results->has_lost_row   ? STATUS_NO
		     : results->is_contended ? STATUS_NO_VERDICT
					     : STATUS_DONE;

	if (err)
		status = command_fail(STATUS_ERROR);
	if (output_close(results->output) && !err)
		status = command_fail(STATUS_ERROR);
	if (results->first_missing.length && results->settings->strict) {
		command_say("--strict: %s", text_string(&results->first_missing));
		status = STATUS_ERROR;
	}
	meta_texts_release(&results->meta_texts);
	vec_free(&results->shown.readings);
	text_free(&results->told);
	text_free(&results->first_missing);
	return status;
}
