/* SPDX-License-Identifier: MIT */
/* The cores' counters, and the sources of the vendor's names for their events. */
#include "check.h"
#include "count/capacity.h"
#include "event/pfm.h"
#include "event/table.h"
#include "event/table_index.h"
#include "machine/cpu_identity.h"

static void add_capacity(struct text *out, const struct pmu *pmu, struct capacity capacity)
{
	text_printf(out, "%s%s: ", out->length ? "; " : "", pmu->name);
	if (!capacity.source) {
		text_add(out, "not known");
		return;
	}
	text_printf(out, "%d general", capacity.general);
	if (capacity.fixed >= 0)
		text_printf(out, " and %d fixed", capacity.fixed);
	text_printf(out, ", %s", capacity_source_phrase(capacity.source));
}

static void check_counters(struct machine *machine, struct finding *finding)
{
	const struct pmu *pmus;
	bool knows_any = false;
	size_t count;

	if (pmu_all(machine, &pmus, &count)) {
		finding_from_reason(finding, RESULT_SKIPPED, error_message());
		return;
	}
	for (size_t i = 0; i < count; i++) {
		if (pmus[i].kind == PMU_CORE) {
			const struct capacity capacity = capacity_of(machine, &pmus[i]);

			add_capacity(&finding->detail, &pmus[i], capacity);
			knows_any |= capacity.source != CAPACITY_UNKNOWN;
		}
	}
	if (!finding->detail.length)
		text_add(&finding->detail, "there is no core PMU");
	finding->result = knows_any ? RESULT_OK : RESULT_SKIPPED;
}

/* Adds where each part of the index came from. No other command reads all of it for damage. */
static int add_imports(const struct index_file *file, struct text *out)
{
	struct index_part part = { 0 };
	const char *field;
	int result;

	for (size_t i = 0; (result = index_next_part(file, &part)) > 0; i++) {
		result = index_check_part(&part);
		if (!result)
			result = index_record(&part, part.head, &field);
		if (result)
			break;
		text_add(out, i ? " and" : "imported");
		for (; *field; field = index_next_field(field)) {
			if (*field == HEAD_SOURCE)
				text_printf(out, " %s", field + 1);
			else if (*field == HEAD_FOLDER)
				text_printf(out, " from %s", field + 1);
		}
	}
	return result;
}

void add_cpu_identities(struct machine *machine, struct text *out)
{
	cpu_identity_vec identities = { 0 };

	if (cpu_identities(machine, &identities))
		identities.count = 0;
	for (size_t i = 0; i < identities.count; i++)
		text_printf(out, "%s%s", i ? " and " : "", identities.items[i].text);
	vec_free(&identities);
}

static void check_tables(struct machine *machine, struct finding *finding)
{
	struct text *detail = &finding->detail;
	const struct index_file *index;
	const char *why;
	const enum table_state state = table_state(machine, &why);
	int err = table_index_file(machine, &index);

	if (!err && state != TABLE_NOTHING_IMPORTED)
		err = add_imports(index, detail);
	if (err) {
		text_truncate(detail, 0);
		finding_from_reason(finding, RESULT_LIMITED, error_message());
		return;
	}
	if (state == TABLE_NOTHING_IMPORTED) {
		finding_from_reason(finding, RESULT_LIMITED, why);
		text_add(detail, ". This CPU is ");
	} else if (state == TABLE_READY) {
		text_add(detail, ". They cover this CPU, ");
	} else {
		finding->result = RESULT_LIMITED;
		text_add(detail, ". They do not cover this CPU, ");
		text_add(&finding->remedy, "import newer tables; see 'hwtally import --help'");
	}
	const size_t length = detail->length;

	add_cpu_identities(machine, detail);
	if (detail->length == length)
		text_add(detail, "of unknown identity");
}

/* It is only the fallback, so the remedy for its absence is that of the tables. */
static void check_libpfm(struct machine *machine, struct finding *finding)
{
	const char *obstacle = pfm_find_obstacle();
	const char *model;

	if (!obstacle && (pfm_choose_model(machine, &model) || !model))
		obstacle = "installed, but none of its models is known to fit this CPU";
	text_add(&finding->detail, obstacle ? obstacle : "installed");
	if (!obstacle)
		return;
	if (table_state(machine, NULL) == TABLE_READY)
		text_add(&finding->detail, "; the imported tables make up for it");
	else
		finding->result = RESULT_LIMITED;
}

const struct check hardware_checks[] = {
	{ "counters", check_counters },
	{ "vendor-tables", check_tables },
	{ "libpfm4", check_libpfm },
	{ 0 },
};
