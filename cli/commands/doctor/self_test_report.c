/* SPDX-License-Identifier: MIT */
/* What `doctor --self-test` prints. The table is for bug reports, so it has no host name. */
#include "command.h"
#include "format/listing.h"
#include "self_test.h"

/* CSV has no meta record, so each record names the machine. */
static const struct listing_column columns[] = {
	{ "name", "Check" }, { "pmu", "Core" }, { "expected", "Expected" }, { "low", NULL },
	{ "high", NULL },    { "got", "Got" },	{ "result", "Verdict" },    { "detail", NULL },
	{ "remedy", NULL },  { "cpuid", NULL }, { "kernel", NULL },	    { "version", NULL },
	{ NULL, "Note" },
};

struct report {
	struct listing listing;
	struct text cpuid;
	const char *kernel;
	unsigned int counts[RESULT_COUNT];
};

static struct field count_field(const struct self_test_outcome *outcome, uint64_t count)
{
	return outcome->has_count ? field_whole(count) : (struct field){ .type = FIELD_NULL };
}

static struct field text_field(const struct text *text)
{
	return field_text(text->length ? text_string(text) : NULL);
}

static int add_outcome(void *context, const struct self_test_outcome *outcome)
{
	const struct finding *finding = &outcome->finding;
	struct report *report = context;
	struct text note = { 0 };
	int err;

	if (finding->result == RESULT_FAILED) {
		text_printf(&note, "%+.3f %%",
			    100 * ((double)outcome->got / (double)outcome->expected - 1));
	} else {
		text_add(&note, text_string(&finding->detail));
		if (finding->remedy.length)
			text_printf(&note, "; %s", text_string(&finding->remedy));
	}
	err = text_check(&note)
		      ?: listing_add(&report->listing,
				     (const struct field[]){
					     field_text(outcome->name),
					     field_text(outcome->pmu),
					     count_field(outcome, outcome->expected),
					     count_field(outcome, outcome->low),
					     count_field(outcome, outcome->high),
					     count_field(outcome, outcome->got),
					     field_text(result_name(finding->result)),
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

static void describe_machine(struct machine *machine, const struct report *report,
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

static void conclude(const unsigned int counts[RESULT_COUNT], struct text *line)
{
	text_printf(line, "%u passed, %u failed, %u could not run.", counts[RESULT_OK],
		    counts[RESULT_FAILED], counts[RESULT_SKIPPED]);
	if (counts[RESULT_FAILED])
		text_add(line,
			 " Stop any debugger or profiler and try again. If a count stays wrong, "
			 "report this table, with the file of 'hwtally doctor --capture'.");
}

int self_test_report(struct machine *machine, const struct output_meta *meta, struct output *output)
{
	struct report report = { .listing = { .record = "self_test",
					      .columns = columns,
					      .column_count = ARRAY_SIZE(columns) },
				 .kernel = meta->kernel };
	struct text heading = { 0 };
	struct text conclusion = { 0 };
	int err;

	add_cpu_identities(machine, &report.cpuid);
	describe_machine(machine, &report, &heading);
	err = self_test_run(machine, add_outcome, &report);
	conclude(report.counts, &conclusion);
	if (!err)
		err = text_check(&report.cpuid) ?: text_check(&heading) ?: text_check(&conclusion);
	if (!err)
		err = output_begin(output, meta);
	if (!err)
		err = output_note(output, text_string(&heading)) ?: output_note(output, "");
	if (!err)
		err = output_listing(output, &report.listing);
	if (!err)
		err = output_note(output, "") ?: output_note(output, text_string(&conclusion));
	text_free(&heading);
	text_free(&conclusion);
	text_free(&report.cpuid);
	listing_free(&report.listing);
	if (err)
		return err;
	if (report.counts[RESULT_FAILED])
		return STATUS_NO;
	return report.counts[RESULT_SKIPPED] ? STATUS_NO_VERDICT : STATUS_DONE;
}
