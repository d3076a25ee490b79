/* SPDX-License-Identifier: MIT */
#include "commands/import/vendor_terms.h"

#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "base/match.h"
#include "base/number.h"

struct encoder {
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

/* The tables give these made-up codes. The kernel knows them by their architectural ones. */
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
		bool is_hex;

		at += strspn(at, " ");
		is_hex = at[0] == '0' && (at[1] == 'x' || at[1] == 'X');
		at += is_hex ? 2 : 0;
		if (number_scan_u64(&at, is_hex ? 16 : 10, value))
			return false;
		at += strspn(at, " ");
		if (*at != ',')
			return !*at;
	}
}

/* The first number that a member lists, or 0 if it is absent. */
static uint64_t number_of(struct encoder *encoder, const char *member)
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
static uint64_t extended(struct encoder *encoder, const char *member, const char *extension)
{
	uint64_t upper = number_of(encoder, extension);

	if (upper >> 56 && !encoder->err)
		encoder->err = error_set(EINVAL, "its %s is wider than 56 bits", extension);
	return upper << 8 | number_of(encoder, member);
}

static void add_term(struct encoder *encoder, const char *term, uint64_t value)
{
	text_printf(&encoder->terms, "%s%s=0x%" PRIx64, encoder->terms.length ? "," : "", term,
		    value);
}

static void add_unless_zero(struct encoder *encoder, const char *term, uint64_t value)
{
	if (value)
		add_term(encoder, term, value);
}

static void add_code(struct encoder *encoder)
{
	const struct vendor_entry *entry = encoder->entry;
	/* Where Intel gives a port or a flow class, UMaskExt repeats their bits. */
	bool has_wide_umask = entry->dialect == DIALECT_INTEL && !number_of(encoder, "PortMask") &&
			      !number_of(encoder, "FCMask");

	if (vendor_text(entry, "ConfigCode"))
		add_term(encoder, "config", number_of(encoder, "ConfigCode"));
	else if (vendor_text(entry, "EventidCode"))
		add_term(encoder, "eventid", number_of(encoder, "EventidCode"));
	else
		add_term(encoder, "event", extended(encoder, "EventCode", "ExtSel"));
	add_unless_zero(encoder, "umask",
			has_wide_umask ? extended(encoder, "UMask", "UMaskExt")
				       : number_of(encoder, "UMask"));
}

/* Returns false for a register that no term sets. */
static bool add_register(struct encoder *encoder)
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

static void add_filter(struct encoder *encoder)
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

int vendor_encode(const struct vendor_entry *entry, struct index_fields *fields)
{
	struct encoder encoder = { .entry = entry };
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
