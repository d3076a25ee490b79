/* SPDX-License-Identifier: MIT */
#include "commands/compare/outlet.h"

#include <string.h>

#include "commands/compare/page.h"
#include "commands/compare/records.h"
#include "format/markdown.h"

int outlet_open(struct outlet *outlet, const struct compare_settings *settings)
{
	const struct output_options *options = &settings->output;
	const struct output_options saved = { .format = OUTPUT_JSONL, .path = settings->save };
	int err;

	outlet->has_document = settings->document != DOCUMENT_NONE;
	if (outlet->has_document)
		err = destination_open(&outlet->document, options->path, options->fd,
				       options->append);
	else
		err = output_open(options, &outlet->output);
	return !err && settings->save ? output_open(&saved, &outlet->saved) : err;
}

/* Records carry the reason of each reading. For people, each is told once, below the table. */
static int warn_of_statuses(struct study *study)
{
	int err = 0;

	for (size_t i = 0; i < study->measure_count; i++) {
		const char *told = "";

		vec_for_each(side, &study->sides) {
			const struct hwt_reading *measure = &side->measures[i];

			if (err || !measure->reason || !strcmp(measure->reason, told) ||
			    measure->status == HWT_STATUS_GONE)
				continue;
			told = measure->reason;
			err = study_warn(study, "%s is %s: %s", measure->name,
					 hwt_status_name(measure->status), told);
		}
	}
	return err;
}

static int write_table(struct output *output, const struct study *study,
		       const struct digest *digest)
{
	struct text notes = { 0 };
	int err = output_listing(output, &digest->commands);

	if (!err)
		err = output_note(output, "");
	if (!err)
		err = output_listing(output, &digest->results);
	text_printf(&notes, "\n%s", digest->method);
	vec_for_each(warning, &study->warnings)
		text_printf(&notes, "\nNote: %s", *warning);
	if (digest->gate)
		text_printf(&notes, "\n\n%s", digest->gate);
	if (!err)
		err = text_check(&notes);
	if (!err)
		err = output_note(output, text_string(&notes));
	text_free(&notes);
	return err;
}

static void add_markdown(struct text *text, const struct study *study, const struct digest *digest)
{
	const struct field *names = digest->commands.fields.items;

	if (digest->gate)
		markdown_add_line(text, "**", digest->gate, "**\n\n");
	for (size_t i = 0; i < digest->commands.fields.count; i += 2) {
		markdown_add_line(text, "- **", names[i].text, "**: ");
		markdown_add_code(text, names[i + 1].text);
		text_add_char(text, '\n');
	}
	text_add_char(text, '\n');
	markdown_add_table(text, &digest->results);
	markdown_add_line(text, "\n", digest->method, "\n");
	vec_for_each(warning, &study->warnings)
		markdown_add_line(text, "\n> Note: ", *warning, "\n");
}

static int write_document(struct destination *destination, const struct study *study,
			  const struct digest *digest)
{
	struct text text = { 0 };
	int err = 0;

	if (study->settings->document == DOCUMENT_HTML)
		err = page_add_html(&text, study, digest);
	else
		add_markdown(&text, study, digest);
	if (!err)
		err = text_check(&text);
	if (!err)
		err = destination_write(destination, text_string(&text), text.length);
	text_free(&text);
	return err;
}

static int write_for_people(struct outlet *outlet, struct study *study)
{
	struct digest digest = { 0 };
	int err = warn_of_statuses(study);

	if (!err)
		err = digest_make(&digest, study);
	if (!err)
		err = outlet->has_document ? write_document(&outlet->document, study, &digest)
					   : write_table(outlet->output, study, &digest);
	digest_release(&digest);
	return err;
}

static int save(struct output *saved, const struct study *study)
{
	const int err = output_begin(saved, &study->meta);

	return err ? err : records_write_runs(study, saved);
}

int outlet_write(struct outlet *outlet, struct study *study)
{
	int err = outlet->output ? output_begin(outlet->output, &study->meta) : 0;

	if (!err)
		err = outlet->output && study->settings->output.format != OUTPUT_TABLE
			      ? records_write_results(study, outlet->output)
			      : write_for_people(outlet, study);
	/* The runs are kept even if the results had nowhere to go. */
	if (outlet->saved && study->sides.items[0].run_count) {
		const int save_err = save(outlet->saved, study);

		return save_err ? save_err : err;
	}
	if (!err && outlet->saved)
		return error_set(ENODATA,
				 "no round was finished, so '%s' is as it was; allow more time",
				 study->settings->save);
	return err;
}

int outlet_close(struct outlet *outlet)
{
	const int err = outlet->has_document ? destination_close(&outlet->document)
					     : output_close(outlet->output);
	const int save_err = output_close(outlet->saved);

	return save_err ? save_err : err;
}
