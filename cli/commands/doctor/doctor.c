/* SPDX-License-Identifier: MIT */
/* hwtally doctor: runs every check, and lists what each found with its remedy. */
#include <string.h>
#include <unistd.h>

#include "capture.h"
#include "command.h"
#include "event/event.h"
#include "format/listing.h"
#include "run/meta.h"
#include "self_test.h"
#include "shared_options.h"

struct settings {
	struct output_options output;
	struct hwt_events_options roots;
	bool self_test;
	const char *capture;
};

static const struct check *const check_tables[] = {
	setting_checks, hardware_checks, access_checks, frequency_checks, self_test_checks,
};

static const char *const result_names[] = {
	[RESULT_OK] = "ok",
	[RESULT_LIMITED] = "limited",
	[RESULT_SKIPPED] = "skipped",
	[RESULT_FAILED] = "failed",
};

/* Records keep the remedy apart. The table has it on a line under the finding. */
static const struct listing_column columns[] = {
	{ "name", "Check" }, { "result", "Result" }, { "detail", NULL },
	{ "remedy", NULL },  { NULL, "Finding" },
};

struct report {
	struct listing listing;
	unsigned int counts[RESULT_COUNT];
};

const char *result_name(enum result result)
{
	return result_names[result];
}

void finding_from_reason(struct finding *finding, enum result result, const char *reason)
{
	const char *end = strstr(reason, "; ");

	finding->result = result;
	text_add_bytes(&finding->detail, reason, end ? (size_t)(end - reason) : strlen(reason));
	if (end)
		text_add(&finding->remedy, end + 2);
}

/* A command starts a line, so that it is seldom wrapped and can be copied. */
static void add_remedy_lines(struct text *out, const char *remedy)
{
	const char *command = strstr(remedy, " 'sudo ");

	if (command)
		text_printf(out, "\nRemedy: %.*s\n%s", (int)(command - remedy), remedy,
			    command + 1);
	else
		text_printf(out, "\nRemedy: %s", remedy);
}

static int add_finding(struct report *report, const char *name, const struct finding *finding)
{
	const char *remedy = finding->remedy.length ? text_string(&finding->remedy) : NULL;
	struct text both = { 0 };
	int err;

	text_add(&both, text_string(&finding->detail));
	if (remedy)
		add_remedy_lines(&both, remedy);
	if (text_check(&finding->detail) || text_check(&finding->remedy) || text_check(&both))
		err = error_no_memory();
	else
		err = listing_add(&report->listing,
				  (const struct field[]){
					  field_text(name),
					  field_text(result_names[finding->result]),
					  field_text(text_string(&finding->detail)),
					  field_text(remedy),
					  field_text(text_string(&both)),
				  });
	report->counts[finding->result]++;
	text_free(&both);
	return err;
}

static int run_checks(struct machine *machine, struct report *report)
{
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(check_tables); i++) {
		for (const struct check *check = check_tables[i]; !err && check->name; check++) {
			struct finding finding = { 0 };

			check->examine(machine, &finding);
			err = add_finding(report, check->name, &finding);
			text_free(&finding.detail);
			text_free(&finding.remedy);
		}
	}
	return err;
}

static const char *conclusion(const struct report *report)
{
	if (report->counts[RESULT_FAILED])
		return "Counting does not work as it should: see the checks that failed.";
	if (report->counts[RESULT_LIMITED])
		return "Counting works, within the limits above.";
	return "Counting works.";
}

/* Returns the exit status, or a negative errno. */
static int report_checks(struct machine *machine, const struct output_meta *meta,
			 struct output *output)
{
	struct report report = { .listing = { .record = "check",
					      .columns = columns,
					      .column_count = ARRAY_SIZE(columns) } };
	int err = run_checks(machine, &report);

	if (!err)
		err = output_begin(output, meta);
	if (!err)
		err = output_listing(output, &report.listing);
	if (!err)
		err = output_note(output, "") ?: output_note(output, conclusion(&report));
	listing_free(&report.listing);
	if (err)
		return err;
	return report.counts[RESULT_FAILED] ? STATUS_NO : STATUS_DONE;
}

static int examine(struct machine *machine, const struct settings *settings)
{
	struct output_meta meta = { .command = "doctor" };
	struct meta_texts texts = { 0 };
	struct output *output;
	int close_err;
	int result;

	if (output_open(&settings->output, &output))
		return command_fail(STATUS_ERROR);
	result = meta_describe(&meta, &texts, settings->output.format, &settings->roots);
	if (!result)
		result = settings->self_test ? self_test_report(machine, &meta, output)
					     : report_checks(machine, &meta, output);
	close_err = output_close(output);
	meta_texts_release(&texts);
	return result < 0 || close_err ? command_fail(STATUS_ERROR) : result;
}

static int capture(struct machine *machine, const struct settings *settings)
{
	const struct output_options *output = &settings->output;

	if (settings->self_test || output->path || output->append ||
	    output->format != OUTPUT_TABLE) {
		command_say("--capture only writes its archive; give --self-test, --format, -o and "
			    "--append to another 'hwtally doctor'");
		return STATUS_ERROR;
	}
	return capture_write(machine, settings->capture) ? command_fail(STATUS_ERROR) : STATUS_DONE;
}

static int run(char **argv)
{
	struct settings settings = { .output.fd = STDOUT_FILENO,
				     .roots.size = sizeof(settings.roots) };
	struct hwt_events *events;
	int result = command_parse(&doctor_command, argv, &settings);

	if (result)
		return result < 0 ? command_fail(STATUS_ERROR) : STATUS_DONE;
	if (argv[0]) {
		command_say("doctor takes only options, not '%s'; see 'hwtally doctor --help'",
			    argv[0]);
		return STATUS_ERROR;
	}
	if (hwt_events_new(&settings.roots, &events))
		return command_fail(STATUS_ERROR);
	result = settings.capture ? capture(&events->machine, &settings)
				  : examine(&events->machine, &settings);
	hwt_events_free(events);
	return result;
}

static const struct option bug_report_options[] = {
	{ "self-test", 0, NULL, "count loops of known length in each way, on each kind of core",
	  option_set_flag, offsetof(struct settings, self_test) },
	{ "capture", 0, "FILE", "save this machine's PMUs and topology as a .tar.gz, for --sysfs",
	  option_set_text, offsetof(struct settings, capture) },
	{ 0 },
};

static const struct option_group option_groups[] = {
	{ "For a bug report", bug_report_options, 0 },
	{ "Output", listing_output_option_table, offsetof(struct settings, output) },
	{ "Machine", machine_option_table, offsetof(struct settings, roots) },
	{ 0 },
};

const struct command doctor_command = {
	.syntax = { .command = "doctor", .groups = option_groups },
	.summary = "Check what this user can count here, and say how to mend the rest",
	.operands = "",
	.examples = "  hwtally doctor\n"
		    "  hwtally doctor --format jsonl | jq 'select(.remedy)'\n"
		    "  hwtally doctor --self-test\n"
		    "  hwtally doctor --capture machine.tar.gz\n",
	.run = run,
};
