/* SPDX-License-Identifier: MIT */
#include "commands/import/vendor_entry.h"

#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "base/match.h"
#include "base/number.h"
#include "commands/import/vendor_terms.h"
#include "event/table_pattern.h"

enum {
	FIRST_FIXED_COUNTER = 32, /* where fixed counters are given by bare numbers */
	LONGEST_NAME = 255,
};

/* The units whose PMU is not "uncore_" and their name. NULL is the core PMU. */
static const struct {
	const char *unit;
	const char *pmu;
} units[] = {
	{ "core", NULL },
	{ "cpu", NULL },
	{ "cpu_core", "cpu_core" },
	{ "cpu_atom", "cpu_atom" },
	{ "cpu_lowpower", "cpu_lowpower" },
	{ "CBO", "uncore_cbox" },
	{ "SBO", "uncore_sbox" },
	{ "QPI LL", "uncore_qpi" },
	{ "UPI LL", "uncore_upi" },
	{ "iMPH-U", "uncore_arb" },
	{ "L3PMC", "amd_l3" },
	{ "DFPMC", "amd_df" },
	{ "UMCPMC", "amd_umc" },
};

const char *vendor_text(const struct vendor_entry *entry, const char *name)
{
	const char *text = json_text(entry->object, name) ?: json_text(entry->standard, name);

	return text && *text ? text : NULL;
}

static bool says(const struct vendor_entry *entry, const char *name, const char *value)
{
	return !match_compare_folded(vendor_text(entry, name) ?: "", value);
}

static const char *flag(bool is_set)
{
	return is_set ? "" : NULL;
}

static bool is_true(const struct vendor_entry *entry, const char *name)
{
	return says(entry, name, "1") || says(entry, name, "true");
}

static int set_pmu(const struct vendor_entry *entry, struct index_fields *fields)
{
	const char *unit = vendor_text(entry, "Unit");
	const char *comma = unit ? strchr(unit, ',') : NULL;
	char *pmu;

	INDEX_FIELD(fields, ENTRY_PMU) = entry->core_pmu;
	if (!unit)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (!match_compare_folded(unit, units[i].unit)) {
			INDEX_FIELD(fields, ENTRY_PMU) = units[i].pmu ?: entry->core_pmu;
			return 0;
		}
	}
	/* "hisi_sccl,ddrc" stands for hisi_sccl1_ddrc0 and its like. */
	if (comma)
		pmu = arena_printf(entry->arena, "%.*s*_%s*", (int)(comma - unit), unit, comma + 1);
	else
		pmu = arena_printf(entry->arena, "%s%s",
				   entry->dialect == DIALECT_LINUX_ARM64 ? "" : "uncore_", unit);
	if (!pmu)
		return -ENOMEM;
	for (char *at = pmu; *at; at++)
		*at = (char)(*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
	INDEX_FIELD(fields, ENTRY_PMU) = pmu;
	return 0;
}

static int set_common(const struct vendor_entry *entry, const char *name,
		      struct index_fields *fields)
{
	const char *details = vendor_text(entry, "PublicDescription");
	const char *brief = vendor_text(entry, "BriefDescription") ?: details;
	const char *compat = vendor_text(entry, "Compat");

	*fields = (struct index_fields){ 0 };
	INDEX_FIELD(fields, ENTRY_NAME) = name;
	INDEX_FIELD(fields, ENTRY_COMPAT) = compat;
	INDEX_FIELD(fields, ENTRY_DESCRIPTION) = brief;
	if (details && strcmp(details, brief) != 0)
		INDEX_FIELD(fields, ENTRY_DETAILS) = details;
	if (strlen(name) > LONGEST_NAME)
		return error_set(EINVAL, "its name is over the limit of %d bytes", LONGEST_NAME);
	if (compat && !pattern_is_valid(compat))
		return error_set(EINVAL, "its Compat, '%.40s', is not a valid pattern", compat);
	return set_pmu(entry, fields);
}

/* "0,1,2,3" as a mask, or 0 if it is no such list. */
static uint64_t counter_mask(const char *at)
{
	uint64_t mask = 0;
	uint64_t counter;

	for (; *at; at += strspn(at, ", ")) {
		if (number_scan_u64(&at, 10, &counter) || counter >= 64)
			return 0;
		mask |= UINT64_C(1) << counter;
	}
	return mask;
}

static int set_counter(const struct vendor_entry *entry, struct index_fields *fields)
{
	static const char fixed[] = "Fixed counter ";
	const char *counter = vendor_text(entry, "Counter") ?: "";
	uint64_t mask = counter_mask(counter);
	enum entry_tag kind = EVENT_FIXED;

	if (says(entry, "CounterType", "FREERUN") || says(entry, "Counter", "FREERUN") ||
	    strstr(vendor_text(entry, "Unit") ?: "", "free_running")) {
		INDEX_FIELD(fields, EVENT_FREE_RUNNING) = flag(true);
		return 0;
	}
	if (says(entry, "CounterType", "FIXED") || says(entry, "Counter", "FIXED"))
		mask = 1;
	else if (match_has_prefix(counter, fixed))
		mask = counter_mask(counter + strlen(fixed));
	else if (!mask)
		return 0;
	else if (!(uint32_t)mask)
		mask >>= FIRST_FIXED_COUNTER;
	else
		kind = EVENT_GENERAL;
	INDEX_FIELD(fields, kind) = arena_printf(entry->arena, "%" PRIu64, mask);
	return INDEX_FIELD(fields, kind) ? 0 : -ENOMEM;
}

static int set_scale(const struct vendor_entry *entry, struct index_fields *fields)
{
	const char *text = vendor_text(entry, "ScaleUnit");
	const char *unit = text;
	double scale;

	if (!text)
		return 0;
	if (number_scan_double(&unit, &scale))
		return error_set(EINVAL, "its ScaleUnit, '%.40s', starts with no number", text);
	INDEX_FIELD(fields, EVENT_UNIT) = unit + strspn(unit, " ");
	INDEX_FIELD(fields, EVENT_SCALE) = arena_strndup(entry->arena, text, (size_t)(unit - text));
	return INDEX_FIELD(fields, EVENT_SCALE) ? 0 : -ENOMEM;
}

static bool has_code(const struct vendor_entry *entry)
{
	/* Linux leaves out the members that are 0, and fixed counters have an EventCode of 0. */
	static const char *const members[] = { "EventCode", "UMask",   "ConfigCode", "EventidCode",
					       "NodeType",  "Counter", "Unit" };

	for (size_t i = 0; i < ARRAY_SIZE(members); i++) {
		if (json_member(entry->object, members[i]) ||
		    json_member(entry->standard, members[i]))
			return true;
	}
	return false;
}

int vendor_event(const struct vendor_entry *entry, struct index_fields *fields)
{
	bool is_intel_uncore = entry->dialect == DIALECT_INTEL && vendor_text(entry, "Unit");
	int err = set_common(entry, vendor_text(entry, "EventName"), fields);

	if (!err && !has_code(entry))
		err = error_set(EINVAL, "it has no EventCode");
	INDEX_FIELD(fields, EVENT_TOPIC) = entry->topic;
	INDEX_FIELD(fields, EVENT_PER_PACKAGE) = flag(is_intel_uncore || is_true(entry, "PerPkg"));
	INDEX_FIELD(fields, EVENT_DEPRECATED) = flag(is_true(entry, "Deprecated"));
	return err ?: set_counter(entry, fields) ?: set_scale(entry, fields) ?: vendor_encode(entry, fields);
}

int vendor_metric(const struct vendor_entry *entry, struct index_fields *fields)
{
	int err = set_common(entry, vendor_text(entry, "MetricName"), fields);

	INDEX_FIELD(fields, METRIC_EXPRESSION) = vendor_text(entry, "MetricExpr");
	INDEX_FIELD(fields, METRIC_GROUPS) = vendor_text(entry, "MetricGroup");
	INDEX_FIELD(fields, METRIC_SCALE_UNIT) = vendor_text(entry, "ScaleUnit");
	INDEX_FIELD(fields, METRIC_CONSTRAINT) = vendor_text(entry, "MetricConstraint");
	return err;
}

int vendor_counters(const struct vendor_entry *entry, struct index_fields *fields)
{
	*fields = (struct index_fields){ 0 };
	INDEX_FIELD(fields, EVENT_GENERAL) = vendor_text(entry, "CountersNumGeneric");
	INDEX_FIELD(fields, EVENT_FIXED) = vendor_text(entry, "CountersNumFixed");
	return set_pmu(entry, fields);
}
