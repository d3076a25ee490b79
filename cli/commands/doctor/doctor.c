/* SPDX-License-Identifier: MIT */
/* hwtally doctor: runs every check, and lists what each found with its remedy. */
#include "commands/doctor/doctor.h"

#include <stdio.h>
#include <string.h>

#include "command.h"
#include "event/event.h"
#include "format/writer.h"
#include "output.h"

/* What `doctor --self-test` prints. The table is for bug reports, so it has no host name. */

static const char *const result_names[] = {
	[RESULT_OK] = "ok",
	[RESULT_LIMITED] = "limited",
	[RESULT_SKIPPED] = "skipped",
	[RESULT_FAILED] = "failed",
};

/* CSV has no meta record, so each record names the machine. */
static const struct listing_column self_test_columns[] = {
	{ "name", "Check" }, { "pmu", "Core" }, { "expected", "Expected" }, { "low", NULL },
	{ "high", NULL },    { "got", "Got" },	{ "result", "Result" },	    { "detail", NULL },
	{ "remedy", NULL },  { "cpuid", NULL }, { "kernel", NULL },	    { "version", NULL },
	{ NULL, "Note" },
};

struct doctor_report {
	struct listing listing;
	struct text cpuid; /* these two are for --self-test */
	const char *kernel;
	unsigned int counts[RESULT_COUNT];
};

static struct field count_field(const struct self_test_result *result, uint64_t count)
{
	return result->has_count ? field_whole(count) : (struct field){ .type = FIELD_NULL };
}

static struct field text_field(const struct text *text)
{
	return field_text(text->length ? text_string(text) : NULL);
}

static int add_test_result(void *context, const struct self_test_result *result)
{
	const struct check_finding *finding = &result->finding;
	struct doctor_report *report = context;
	struct text note = { 0 };
	int err;

	if (finding->result == RESULT_FAILED)
		text_printf(&note, "%+.3f %%",
			    100 * ((double)result->got / (double)result->expected - 1));
	else
		text_add(&note, text_string(&finding->detail));
	err = text_check(&note)
		      ?: listing_add(&report->listing,
				     (const struct field[]){
					     field_text(result->name),
					     field_text(result->pmu),
					     count_field(result, result->expected),
					     count_field(result, result->low),
					     count_field(result, result->high),
					     count_field(result, result->got),
					     field_text(result_names[finding->result]),
					     text_field(&finding->detail),
					     text_field(&finding->remedy),
					     text_field(&report->cpuid),
					     field_text(report->kernel),
					     field_text(hwt_version()),
					     text_field(&note),
				     });
	report->counts[finding->result]++;
	text_free(&note);
	return err;
}

static void describe_machine(struct machine *machine, const struct doctor_report *report,
			     struct text *line)
{
	const char *model = machine_cpu_model(machine);
	const char *hypervisor = machine_hypervisor(machine);

	text_printf(line, "hwtally %s, Linux %s, CPU %s", hwt_version(), report->kernel,
		    report->cpuid.length ? text_string(&report->cpuid) : "of unknown identity");
	if (model)
		text_printf(line, " (%s)", model);
	if (hypervisor)
		text_printf(line, ", in a %s%svirtual machine", hypervisor, *hypervisor ? " " : "");
}

static void summarize_tests(const unsigned int counts[RESULT_COUNT], struct text *line)
{
	text_printf(line, "%u passed, %u failed, %u could not run.", counts[RESULT_OK],
		    counts[RESULT_FAILED], counts[RESULT_SKIPPED]);
	if (counts[RESULT_FAILED])
		text_add(line,
			 " Stop any debugger or profiler and try again. If a count stays wrong, "
			 "report this table, with the file of 'hwtally doctor --capture'.");
}

/* Writes and frees the listing. Returns the exit status, or a negative errno such as @err. */
static int finish_report(struct doctor_report *report, struct hwt_writer *output,
			 const char *summary, int err)
{
	if (!err)
		err = writer_listing(output, &report->listing);
	if (!err)
		err = writer_note(output, "") ?: writer_note(output, summary);
	listing_free(&report->listing);
	if (err)
		return err;
	return report->counts[RESULT_FAILED] ? STATUS_NO : STATUS_DONE;
}

static int self_test_report(struct machine *machine, struct hwt_writer *output)
{
	struct doctor_report report = { .listing = { .record = "self_test",
						     .columns = self_test_columns,
						     .column_count =
							     ARRAY_SIZE(self_test_columns) },
					.kernel = writer_meta(output)->kernel };
	struct text heading = { 0 };
	struct text summary = { 0 };
	int err;

	add_cpu_identities(machine, &report.cpuid);
	describe_machine(machine, &report, &heading);
	err = self_test_run(machine, add_test_result, &report);
	summarize_tests(report.counts, &summary);
	if (!err)
		err = text_check(&report.cpuid) ?: text_check(&heading) ?: text_check(&summary);
	if (!err)
		err = writer_note(output, text_string(&heading)) ?: writer_note(output, "");
	err = finish_report(&report, output, text_string(&summary), err);
	text_free(&heading);
	text_free(&summary);
	text_free(&report.cpuid);
	return err == STATUS_DONE && report.counts[RESULT_SKIPPED] ? STATUS_NO_VERDICT : err;
}

struct doctor_settings {
	struct hwt_writer_options output;
	struct hwt_events_options roots;
	bool self_test;
	const char *capture;
};

/* Records keep the remedy apart. The table has it on a line under the finding. */
static const struct listing_column columns[] = {
	{ "name", "Check" }, { "result", "Result" }, { "detail", NULL },
	{ "remedy", NULL },  { NULL, "Finding" },
};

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

/* Adds a row, and leaves @finding zeroed. */
static int add_finding(struct doctor_report *report, const char *name,
		       struct check_finding *finding)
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
	text_free(&finding->detail);
	text_free(&finding->remedy);
	*finding = (struct check_finding){ 0 };
	return err;
}

static const char *conclusion(const struct doctor_report *report)
{
	if (report->counts[RESULT_FAILED])
		return "Counting does not work as it should: see the checks that failed.";
	if (report->counts[RESULT_LIMITED])
		return "Counting works, within the limits above.";
	return "Counting works.";
}

/* Returns the exit status, or a negative errno. */
static int report_checks(struct machine *machine, struct hwt_writer *output)
{
	struct doctor_report report = { .listing = { .record = "check",
						     .columns = columns,
						     .column_count = ARRAY_SIZE(columns) } };
	struct check_finding finding = { 0 };
	int err = 0;

	for (const struct doctor_check *check = machine_checks; !err && check->name; check++) {
		check->examine(machine, &finding);
		err = add_finding(&report, check->name, &finding);
	}
	for (size_t i = 0; !err && i < BASIC_TEST_COUNT; i++) {
		char name[32];

		snprintf(name, sizeof(name), "test-%s", self_test_check(machine, i, &finding));
		err = add_finding(&report, name, &finding);
	}
	return finish_report(&report, output, conclusion(&report), err);
}

static int examine(struct machine *machine, const struct doctor_settings *settings)
{
	struct hwt_writer *output;
	int result;

	if (output_open_writer(&settings->output, "doctor", &settings->roots, &output))
		return command_fail(STATUS_ERROR);
	result = settings->self_test ? self_test_report(machine, output)
				     : report_checks(machine, output);
	return hwt_writer_close(output, 0) || result < 0 ? command_fail(STATUS_ERROR) : result;
}

static int capture(struct machine *machine, const struct doctor_settings *settings)
{
	const struct hwt_writer_options *output = &settings->output;

	if (settings->self_test || output->path || output->flags ||
	    !output_is_format(output, "table")) {
		command_say("--capture only writes its archive; give --self-test, --format, -o and "
			    "--append to another 'hwtally doctor'");
		return STATUS_ERROR;
	}
	return capture_write(machine, settings->capture) ? command_fail(STATUS_ERROR) : STATUS_DONE;
}

static int run(char **argv)
{
	struct doctor_settings settings = { .roots.size = sizeof(settings.roots) };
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
	  option_set_flag, offsetof(struct doctor_settings, self_test) },
	{ "capture", 0, "FILE", "save this machine's PMUs and topology as a .tar.gz, for --sysfs",
	  option_set_text, offsetof(struct doctor_settings, capture) },
	{ 0 },
};

static const struct option_group option_groups[] = {
	{ "For a bug report", bug_report_options, 0 },
	{ "Output", listing_output_options, offsetof(struct doctor_settings, output) },
	{ "Machine", machine_option_table, offsetof(struct doctor_settings, roots) },
	{ 0 },
};

const struct command doctor_command = {
	.syntax = { .command = "doctor", .groups = option_groups },
	.summary = "Check what this user can count here, and say how to fix the rest",
	.operands = "",
	.examples = "  hwtally doctor\n"
		    "  hwtally doctor --format jsonl | jq 'select(.remedy)'\n"
		    "  hwtally doctor --self-test\n"
		    "  hwtally doctor --capture machine.tar.gz\n",
	.run = run,
};
