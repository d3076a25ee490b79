/* SPDX-License-Identifier: MIT */
#include "commands/import/vendor_entry.h"

#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "base/match.h"
#include "base/number.h"
#include "event/table.h"
#include "event/table_pattern.h"

const char *vendor_text(const struct vendor_entry *entry, const char *name)
{
	const char *text = json_text(entry->object, name) ?: json_text(entry->standard, name);

	return text && *text ? text : NULL;
}

/* An event's encoding, as PMU terms. The PMU's format directory places the bits later. */

struct term_encoder {
	const struct vendor_entry *entry;
	struct text terms;
	int err; /* the first */
};

static const struct {
	const char *member;
	const char *term;
} plain_terms[] = {
	{ "CounterMask", "cmask" },
	{ "EdgeDetect", "edge" },
	{ "Invert", "inv" },
	{ "AnyThread", "any" },
	{ "Equal", "eq" },
	{ "PortMask", "ch_mask" },
	{ "FCMask", "fc_mask" },
	{ "RdWrMask", "rdwrmask" },
	{ "NodeType", "type" },
	{ "EnAllCores", "enallcores" },
	{ "EnAllSlices", "enallslices" },
	{ "SliceId", "sliceid" },
	{ "ThreadMask", "threadmask" },
};

static const struct {
	uint64_t index;
	const char *term;
} registers[] = {
	{ 0x1a6, "offcore_rsp" },
	{ 0x1a7, "offcore_rsp" },
	{ 0x3f6, "ldlat" },
	{ 0x3f7, "frontend" },
};

/* The tables give these pseudo-encodings, but the kernel wants the architectural ones. */
static const struct {
	const char *name;
	const char *terms;
} fixed_events[] = {
	{ "INST_RETIRED.ANY", "event=0xc0" },
	{ "CPU_CLK_UNHALTED.THREAD", "event=0x3c" },
	{ "CPU_CLK_UNHALTED.CORE", "event=0x3c" },
	{ "CPU_CLK_UNHALTED.THREAD_ANY", "event=0x3c,any=0x1" },
	{ "CPU_CLK_UNHALTED.REF", "event=0x0,umask=0x3" },
};

static bool is_number_list(const char *at, uint64_t *first)
{
	uint64_t later;

	for (uint64_t *value = first;; value = &later, at++) {
		at += strspn(at, " ");
		if (number_scan_u64(&at, NUMBER_DECIMAL_OR_HEX, value))
			return false;
		at += strspn(at, " ");
		if (*at != ',')
			return !*at;
	}
}

/* The first number that a member lists, or 0 if it is absent. */
static uint64_t number_of(struct term_encoder *encoder, const char *member)
{
	const char *text = vendor_text(encoder->entry, member);
	uint64_t value = 0;

	if (encoder->err)
		return 0;
	if (json_member(encoder->entry->object, member) &&
	    !json_text(encoder->entry->object, member))
		encoder->err = error_set(EINVAL, "its %s is not a number", member);
	else if (text && strcmp(text, "null") != 0 && !is_number_list(text, &value))
		encoder->err = error_set(EINVAL, "its %s, '%.40s', is not a number of 64 bits",
					 member, text);
	return value;
}

/* The number of @member, with that of @extension above its lowest byte. */
static uint64_t extended(struct term_encoder *encoder, const char *member, const char *extension)
{
	uint64_t upper = number_of(encoder, extension);

	if (upper >> 56 && !encoder->err)
		encoder->err = error_set(EINVAL, "its %s is wider than 56 bits", extension);
	return upper << 8 | number_of(encoder, member);
}

static void add_term(struct term_encoder *encoder, const char *term, uint64_t value)
{
	text_printf(&encoder->terms, "%s%s=0x%" PRIx64, encoder->terms.length ? "," : "", term,
		    value);
}

static void add_unless_zero(struct term_encoder *encoder, const char *term, uint64_t value)
{
	if (value)
		add_term(encoder, term, value);
}

static void add_code(struct term_encoder *encoder)
{
	const struct vendor_entry *entry = encoder->entry;
	uint64_t umask = entry->dialect == DIALECT_INTEL ? extended(encoder, "UMask", "UMaskExt")
							 : number_of(encoder, "UMask");

	/* Where there is a port or a flow class, the upper part repeats their bits. */
	if (number_of(encoder, "PortMask") || number_of(encoder, "FCMask"))
		umask &= UINT8_MAX;
	if (vendor_text(entry, "ConfigCode"))
		add_term(encoder, "config", number_of(encoder, "ConfigCode"));
	else if (vendor_text(entry, "EventidCode"))
		add_term(encoder, "eventid", number_of(encoder, "EventidCode"));
	else
		add_term(encoder, "event", extended(encoder, "EventCode", "ExtSel"));
	add_unless_zero(encoder, "umask", umask);
}

/* Returns false for a register that no term sets. */
static bool add_register(struct term_encoder *encoder)
{
	uint64_t index = number_of(encoder, "MSRIndex");
	uint64_t value = number_of(encoder, "MSRValue");

	for (size_t i = 0; i < ARRAY_SIZE(registers); i++) {
		if (registers[i].index == index) {
			add_unless_zero(encoder, registers[i].term, value);
			return true;
		}
	}
	return !index || !value;
}

static void add_filter(struct term_encoder *encoder)
{
	const char *filter = vendor_text(encoder->entry, "Filter");

	if (!filter)
		return;
	/* Filter1 is the upper half of config1. Intel's other filters are prose. */
	if (encoder->entry->dialect != DIALECT_INTEL)
		text_printf(&encoder->terms, ",%s", filter);
	else if (!strcmp(filter, "Filter1"))
		add_unless_zero(encoder, "config1", number_of(encoder, "FILTER_VALUE") << 32);
}

static const char *fixed_terms(const struct vendor_entry *entry, const struct index_fields *fields)
{
	const char *pmu = INDEX_FIELD(fields, ENTRY_PMU);

	if (pmu && match_has_prefix(pmu, "uncore_"))
		return entry->dialect == DIALECT_INTEL && INDEX_FIELD(fields, EVENT_FIXED)
			       ? "event=0xff"
			       : NULL;
	for (size_t i = 0; entry->dialect != DIALECT_LINUX_ARM64 && i < ARRAY_SIZE(fixed_events);
	     i++) {
		if (!match_compare_folded(INDEX_FIELD(fields, ENTRY_NAME), fixed_events[i].name))
			return fixed_events[i].terms;
	}
	return NULL;
}

/* Sets EVENT_TERMS or ENTRY_UNAVAILABLE, given the fields for the event's name and counter. */
static int encode(const struct vendor_entry *entry, struct index_fields *fields)
{
	struct term_encoder encoder = { .entry = entry };
	int err;

	if (entry->dialect == DIALECT_INTEL && INDEX_FIELD(fields, EVENT_FREE_RUNNING)) {
		INDEX_FIELD(fields, ENTRY_UNAVAILABLE) =
			"Intel's table does not encode free-running counters; use the alias that "
			"'hwtally list free_running' shows, or import Linux's tables";
		return 0;
	}
	INDEX_FIELD(fields, EVENT_TERMS) = fixed_terms(entry, fields);
	if (INDEX_FIELD(fields, EVENT_TERMS))
		return 0;

	add_code(&encoder);
	for (size_t i = 0; i < ARRAY_SIZE(plain_terms); i++)
		add_unless_zero(&encoder, plain_terms[i].term,
				number_of(&encoder, plain_terms[i].member));
	add_filter(&encoder);
	if (add_register(&encoder))
		INDEX_FIELD(fields, EVENT_TERMS) =
			arena_strdup(entry->arena, text_string(&encoder.terms));
	else
		INDEX_FIELD(fields, ENTRY_UNAVAILABLE) =
			arena_printf(entry->arena,
				     "it needs the register %.40s, for which hwtally knows no term",
				     vendor_text(entry, "MSRIndex"));
	err = encoder.err ?: text_check(&encoder.terms);
	text_free(&encoder.terms);
	if (!err && !INDEX_FIELD(fields, EVENT_TERMS) && !INDEX_FIELD(fields, ENTRY_UNAVAILABLE))
		return -ENOMEM;
	return err;
}

/* The other fields */

enum {
	FIRST_FIXED_COUNTER = 32, /* where fixed counters are given by bare numbers */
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

static bool member_is(const struct vendor_entry *entry, const char *name, const char *value)
{
	return !match_compare_folded(vendor_text(entry, name) ?: "", value);
}

static const char *flag(bool is_set)
{
	return is_set ? "" : NULL;
}

static bool is_true(const struct vendor_entry *entry, const char *name)
{
	return member_is(entry, name, "1") || member_is(entry, name, "true");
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
	/* "hisi_sccl,ddrc" matches hisi_sccl1_ddrc0 and similar PMUs. */
	if (comma)
		pmu = arena_printf(entry->arena, "%.*s*_%s*", (int)(comma - unit), unit, comma + 1);
	else
		pmu = arena_printf(entry->arena, "%s%s",
				   entry->dialect == DIALECT_LINUX_ARM64 ? "" : "uncore_", unit);
	if (!pmu)
		return -ENOMEM;
	INDEX_FIELD(fields, ENTRY_PMU) = text_lower(pmu);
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

	if (member_is(entry, "CounterType", "FREERUN") || member_is(entry, "Counter", "FREERUN") ||
	    strstr(vendor_text(entry, "Unit") ?: "", "free_running")) {
		INDEX_FIELD(fields, EVENT_FREE_RUNNING) = flag(true);
		return 0;
	}
	if (member_is(entry, "CounterType", "FIXED") || member_is(entry, "Counter", "FIXED"))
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
	return err ?: set_counter(entry, fields) ?: set_scale(entry, fields) ?: encode(entry, fields);
}

int vendor_metric(const struct vendor_entry *entry, struct index_fields *fields)
{
	int err = set_common(entry, vendor_text(entry, "MetricName"), fields);

	INDEX_FIELD(fields, METRIC_EXPRESSION) = vendor_text(entry, "MetricExpr");
	INDEX_FIELD(fields, METRIC_GROUPS) = vendor_text(entry, "MetricGroup");
	INDEX_FIELD(fields, METRIC_SCALE_UNIT) = vendor_text(entry, "ScaleUnit");
	INDEX_FIELD(fields, METRIC_CONSTRAINT) = vendor_text(entry, "MetricConstraint");
	INDEX_FIELD(fields, METRIC_THRESHOLD) = vendor_text(entry, "MetricThreshold");
	return err;
}

int vendor_describe(struct arena *arena, const char *text, const char *sample_events,
		    struct index_fields *fields)
{
	const char *details = text ?: "";
	const char *end = details;

	/* A sentence ends before a capital, so "e.g. this" goes on. */
	while ((end = strstr(end, ". ")) &&
	       !(end[strspn(end, ". ")] >= 'A' && end[strspn(end, ". ")] <= 'Z'))
		end++;
	INDEX_FIELD(fields, ENTRY_DESCRIPTION) =
		end ? arena_strndup(arena, details, (size_t)(end - details)) : details;
	if (sample_events)
		details =
			arena_printf(arena, "%s " METRIC_SAMPLE_WITH "%s", details, sample_events);
	if (end || sample_events)
		INDEX_FIELD(fields, ENTRY_DETAILS) = details;
	return details && INDEX_FIELD(fields, ENTRY_DESCRIPTION) ? 0 : -ENOMEM;
}

int vendor_counters(const struct vendor_entry *entry, struct index_fields *fields)
{
	*fields = (struct index_fields){ 0 };
	INDEX_FIELD(fields, EVENT_GENERAL) = vendor_text(entry, "CountersNumGeneric");
	INDEX_FIELD(fields, EVENT_FIXED) = vendor_text(entry, "CountersNumFixed");
	return set_pmu(entry, fields);
}
