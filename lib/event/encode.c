/* SPDX-License-Identifier: MIT */
#include "event/encode.h"

#include <inttypes.h>
#include <string.h>

#include "base/match.h"
#include "base/number.h"
#include "event/instance.h"
#include "event/known.h"
#include "event/terms.h"
#include "kernel/files.h"

enum {
	CHA_TOR_INSERTS = 0x35,
	CHA_TOR_OCCUPANCY = 0x36,
};

/* The bits that some terms set, and all the bits of their fields. */
struct bits {
	uint64_t values[4];
	uint64_t masks[4];
};

struct instance_encoder {
	struct event_builder *builder;
	const struct pmu *pmu;
	struct bits from_user;
	struct bits from_alias;

	/* The event that the terms start from: an alias, a generic event, or neither. */
	const struct pmu_alias *alias;
	bool is_generic;
	struct generic_event generic;
	struct token base;

	struct vendor_event vendor; /* `alias` points into it, if a vendor's name is the base */
};

static bool is_from_vendor(const struct instance_encoder *encoding)
{
	return encoding->alias == &encoding->vendor.alias;
}

/* The field's mask is 0 if the PMU has none of that name. Every PMU has the whole words. */
static int find_field(const struct pmu *pmu, const char *name, struct pmu_field *field)
{
	int word = term_config_word(name);
	const struct pmu_field *found;
	int err;

	if (word >= 0) {
		*field = (struct pmu_field){ .word = (unsigned int)word, .mask = UINT64_MAX };
		return 0;
	}
	err = pmu_find_field(pmu, name, &found);
	/* Intel's uncore has the cores' counter mask under two other names. */
	if (!err && !found && !strcmp(name, "cmask"))
		err = pmu_find_field(pmu, "thresh", &found);
	if (!err && !found && !strcmp(name, "cmask"))
		err = pmu_find_field(pmu, "threshold", &found);
	*field = found ? *found : (struct pmu_field){ 0 };
	return err;
}

/* Spreads @value over the bits of @field. False if it does not fit. */
static bool deposit(struct bits *bits, struct pmu_field field, uint64_t value)
{
	bits->masks[field.word] |= field.mask;
	for (uint64_t rest = field.mask; rest && value; rest &= rest - 1, value >>= 1) {
		if (value & 1)
			bits->values[field.word] |= rest & -rest;
	}
	return !value;
}

static int set_field(struct instance_encoder *encoding, const struct term *term,
		     struct pmu_field field)
{
	int width = __builtin_popcountll(field.mask);
	uint64_t value;
	int err = term_read_value(encoding->builder, term, &value);

	if (err || deposit(&encoding->from_user, field, value))
		return err;
	return builder_error(encoding->builder, ERANGE, term->value,
			     "too wide for '%s' of %s, which has %d bit%s; the most is %#" PRIx64,
			     term->name.text, encoding->pmu->name, width, width == 1 ? "" : "s",
			     UINT64_MAX >> (64 - width));
}

/* "r1a8" or "r0x1a8" */
static bool parse_raw(const char *name, uint64_t *config)
{
	return name[0] == 'r' &&
	       !number_parse_u64(name + (match_has_prefix(name, "r0x") ? 3 : 1), 16, config);
}

static bool is_generic_core_event(const char *name, struct generic_event *generic)
{
	return generic_find(name, generic) && generic->kind == EVENT_COUNTER &&
	       generic->type != PERF_TYPE_SOFTWARE;
}

/*
 * A term that is no field may name the event: an alias, a generic event, a raw config or a
 * vendor's name.
 */
static int set_base(struct instance_encoder *encoding, const struct term *term)
{
	const char *name = term->name.text;
	const struct pmu_alias *alias;
	struct generic_event generic = { 0 };
	uint64_t raw = 0;
	bool is_generic;
	int err = pmu_find_alias(encoding->pmu, name, &alias);

	if (err)
		return err;
	is_generic =
		!alias && encoding->pmu->kind == PMU_CORE && is_generic_core_event(name, &generic);
	if (!alias && !is_generic && !parse_raw(name, &raw)) {
		err = vendor_find_on(encoding->builder, encoding->pmu, name, &encoding->vendor);
		if (!err)
			encoding->builder->unknown_term = term;
		if (err <= 0)
			return err ? err : -ENOENT;
		alias = &encoding->vendor.alias;
	}
	if (term->value.text && strcmp(term->value.text, "1") != 0)
		return builder_error(encoding->builder, EINVAL, term->value,
				     "'%s' is an event, and takes no value", name);
	if (encoding->base.text)
		return builder_error(encoding->builder, EINVAL, term->name,
				     "'%s' already names the event; give each its own slashes",
				     encoding->base.text);
	encoding->base = term->name;
	encoding->alias = alias;
	encoding->is_generic = is_generic;
	encoding->generic = generic;
	encoding->from_alias.values[0] = raw;
	return 0;
}

static int add_user_term(struct instance_encoder *encoding, const struct term *term)
{
	struct pmu_field field;
	int err = find_field(encoding->pmu, term->name.text, &field);

	if (err)
		return err;
	return field.mask ? set_field(encoding, term, field) : set_base(encoding, term);
}

static int fail_damaged_alias(const struct instance_encoder *encoding)
{
	if (is_from_vendor(encoding))
		return error_set(EIO, "the vendor's table gives %s the malformed terms '%.80s'",
				 encoding->alias->name, encoding->alias->terms);
	return error_set(EIO, "%s/events/%s holds '%.80s', which does not fit the PMU's format",
			 encoding->pmu->directory, encoding->alias->name, encoding->alias->terms);
}

/* Appends to @missing the name of a term that the alias leaves to a user who did not give it. */
static int add_alias_term(struct instance_encoder *encoding, const struct term *term,
			  struct text *missing)
{
	struct pmu_field field;
	uint64_t value = 1;
	int err;

	if (term->value.text && !strcmp(term->value.text, "?")) {
		if (!terms_find(encoding->builder, term->name.text))
			text_printf(missing, "%s%s=", missing->length ? ", " : "", term->name.text);
		return text_check(missing);
	}
	if (term_is_common(term))
		return 0;
	err = find_field(encoding->pmu, term->name.text, &field);
	if (err)
		return err;
	if (term->value.text && number_parse_u64(term->value.text, NUMBER_DECIMAL_OR_HEX, &value))
		return fail_damaged_alias(encoding);
	if (deposit(&encoding->from_alias, field, value))
		return 0;
	if (!is_from_vendor(encoding))
		return fail_damaged_alias(encoding);
	/* Hypervisors hide fields such as offcore_rsp, and older kernels have narrower ones. */
	return builder_set_unsupported(
		encoding->builder,
		"it needs %s=%s, which the PMU %s does not take here; a newer kernel, "
		"or bare metal, may",
		term->name.text, term->value.text ? term->value.text : "1", encoding->pmu->name);
}

static int add_alias_terms(struct instance_encoder *encoding)
{
	struct event_list_syntax parsed = { 0 };
	struct text missing = { 0 };
	int err = syntax_parse_terms(encoding->alias->terms, &parsed);

	if (err == -EINVAL)
		err = fail_damaged_alias(encoding);
	for (size_t i = 0; !err && i < parsed.terms.count; i++)
		err = add_alias_term(encoding, &parsed.terms.items[i], &missing);
	if (!err && missing.length)
		err = builder_error(encoding->builder, EINVAL, encoding->base,
				    "'%s' needs a value for %s", encoding->alias->name,
				    text_string(&missing));
	text_free(&missing);
	syntax_free(&parsed);
	return err;
}

static enum role alias_role(const struct pmu *pmu, const char *name)
{
	const struct known_alias *known;
	struct generic_event generic;

	if (pmu->kind != PMU_CORE)
		return ROLE_NONE;
	if (is_generic_core_event(name, &generic))
		return generic_role(&generic);
	known = known_alias(pmu, name);
	return known ? known->role : vendor_role(name);
}

static int add_base_instance(struct instance_encoder *encoding)
{
	const struct pmu *pmu = encoding->pmu;
	struct event_builder *builder = encoding->builder;

	if (encoding->is_generic)
		return builder_add_generic(builder, pmu, &encoding->generic);
	if (!strcmp(pmu->name, "software") && pmu->type == PERF_TYPE_SOFTWARE) {
		struct generic_event generic = { EVENT_COUNTER, pmu->type,
						 encoding->from_user.values[0] };

		return builder_add_generic(builder, pmu, &generic);
	}
	return builder_add_instance(builder, pmu, pmu->type, 0);
}

/* Older drivers gave Granite Rapids and its relatives the aliases of Sapphire Rapids. */
static bool misses_second_scheduler(const struct machine *machine, const char *alias)
{
	return (!strcmp(alias, "cas_count_read") || !strcmp(alias, "cas_count_write")) &&
	       file_exists("%s/bus/event_source/devices/uncore_b2cmi_0", machine->sysfs);
}

static int describe_by_alias(struct instance_encoder *encoding, struct event_instance *instance)
{
	const struct pmu_alias *alias = encoding->alias;
	struct event_builder *builder = encoding->builder;
	const uint64_t *masks = encoding->from_user.masks;

	if (builder->instances.count > 1 && strcmp(builder->event.unit, alias->unit) != 0)
		return builder_error(builder, EINVAL, encoding->base,
				     "%s and %s count '%s' in different units; name one of them",
				     builder->instances.items[0].pmu->name, encoding->pmu->name,
				     alias->name);
	builder->event.unit = alias->unit;
	if (builder->instances.count == 1 && !masks[0] &&
	    misses_second_scheduler(builder->machine, alias->name)) {
		builder->event.status = HWT_STATUS_PARTIAL;
		builder->event.reason = "this kernel's alias counts one of each channel's two "
					"schedulers; -M MemoryBW counts both";
	}
	/* With a filter in its config, such as cmask, the event measures something else. */
	builder->event.role = masks[0] ? ROLE_NONE : alias_role(encoding->pmu, alias->name);
	instance->scale = alias->scale;
	instance->snapshot = alias->snapshot;
	instance->per_package = alias->per_package;
	return 0;
}

static void move_to_upper_half(uint64_t *config)
{
	if (!(*config >> 32))
		*config <<= 32;
}

/*
 * On Skylake-X, the filter of the TOR events is the upper half of config1, and the driver drops
 * the lower half unless tid_en is set. Some events in Linux's tables, the metrics of both vendors'
 * tables, and indexes that earlier releases imported have the filter in the lower half.
 */
static int correct_tor_filter(struct instance_encoder *encoding)
{
	struct bits *user = &encoding->from_user;
	const uint64_t code = encoding->from_alias.values[0] & 0xff;
	const struct pmu_field *opcode = NULL;
	int err = 0;

	if (code == CHA_TOR_INSERTS || code == CHA_TOR_OCCUPANCY)
		err = pmu_find_field(encoding->pmu, "filter_opc0", &opcode);
	if (!opcode)
		return err;
	move_to_upper_half(&encoding->from_alias.values[1]);
	if (user->masks[1] == UINT64_MAX && !terms_find(encoding->builder, "tid_en"))
		move_to_upper_half(&user->values[1]);
	return 0;
}

static int add_instance(struct instance_encoder *encoding)
{
	const struct bits *user = &encoding->from_user;
	struct event_instance *instance;
	int err;

	if (encoding->is_generic && user->masks[0])
		return builder_error(
			encoding->builder, EINVAL, encoding->base,
			"a generic event has no fields in config; give its event= instead");
	err = add_base_instance(encoding);
	if (err)
		return err;
	instance = vec_last(&encoding->builder->instances);
	for (size_t i = 0; i < ARRAY_SIZE(instance->config); i++)
		instance->config[i] |=
			(encoding->from_alias.values[i] & ~user->masks[i]) | user->values[i];
	err = instance_classify(encoding->builder->machine, instance);
	/* The vendor's table overrules what was inferred from the encoding. */
	if (is_from_vendor(encoding) && encoding->vendor.knows_need && !user->masks[0])
		instance->need = encoding->vendor.need;
	return !err && encoding->alias ? describe_by_alias(encoding, instance) : err;
}

static int encode(struct instance_encoder *encoding)
{
	struct event_builder *builder = encoding->builder;
	int err = 0;

	if (encoding->alias)
		encoding->base = builder->syntax->head;
	for (size_t i = 0; !err && i < builder->syntax->term_count; i++) {
		if (!term_is_common(&builder->terms[i]))
			err = add_user_term(encoding, &builder->terms[i]);
	}
	if (!err && is_from_vendor(encoding) && encoding->vendor.unavailable)
		return builder_set_unsupported(builder, "%s", encoding->vendor.unavailable);
	if (!err && encoding->alias)
		err = add_alias_terms(encoding);
	if (!err && is_from_vendor(encoding))
		err = correct_tor_filter(encoding);
	return err || builder->event.kind == EVENT_UNAVAILABLE ? err : add_instance(encoding);
}

int encode_instance(struct event_builder *builder, const struct pmu *pmu,
		    const struct pmu_alias *alias)
{
	struct instance_encoder encoding = { .builder = builder, .pmu = pmu, .alias = alias };

	return encode(&encoding);
}

int encode_vendor_instance(struct event_builder *builder, const struct pmu *pmu,
			   const struct vendor_event *vendor)
{
	struct instance_encoder encoding = { .builder = builder, .pmu = pmu, .vendor = *vendor };

	encoding.alias = &encoding.vendor.alias;
	return encode(&encoding);
}

int encode_generic(struct event_builder *builder, const struct generic_event *generic)
{
	pmu_vec cores = { 0 };
	int err = terms_refuse_others(builder);

	if (!err && generic_is_for_cores(generic))
		err = pmu_hybrid_cores(builder->machine, &cores);
	if (!err && !cores.count)
		err = builder_add_generic(builder, NULL, generic);
	for (size_t i = 0; !err && i < cores.count; i++) {
		const struct pmu *core = cores.items[i];

		if (generic->type == PERF_TYPE_RAW)
			err = builder_add_instance(builder, core, core->type, generic->config);
		else
			err = builder_add_generic(builder, core, generic);
	}
	vec_free(&cores);
	return err;
}
