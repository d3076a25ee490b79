/* SPDX-License-Identifier: MIT */
#include "event/terms.h"

#include <string.h>

#include "event/known.h"
#include "event/vendor.h"

/* period= and metric-id= are taken as perf takes them when it counts: they change no count. */
static const char *const common_terms[] = { "name", "percore", "period", "metric-id", NULL };

static const char *const config_terms[] = { "config", "config1", "config2", "config3", NULL };

static const char *const sampling_terms[] = {
	"freq",		"time",	       "call-graph",	  "stack-size", "max-stack",
	"nr",		"branch_type", "inherit",	  "no-inherit", "overwrite",
	"no-overwrite", "aux-output",  "aux-sample-size", NULL,
};

static int position_in(const char *const *names, const char *name)
{
	for (int i = 0; names[i]; i++) {
		if (!strcmp(names[i], name))
			return i;
	}
	return -1;
}

bool term_is_common(const struct term *term)
{
	return position_in(common_terms, term->name.text) >= 0;
}

int term_config_word(const char *name)
{
	return position_in(config_terms, name);
}

const struct term *terms_find(const struct event_builder *builder, const char *name)
{
	for (size_t i = 0; i < builder->syntax->term_count; i++) {
		if (!strcmp(builder->terms[i].name.text, name))
			return &builder->terms[i];
	}
	return NULL;
}

int term_read_value(const struct event_builder *builder, const struct term *term, uint64_t *value)
{
	*value = 1;
	return term->value.text ? builder_read_number(builder, term->value, value) : 0;
}

static int take_common(struct event_builder *builder, const struct term *term)
{
	const char *name = term->name.text;
	uint64_t value;
	int err;

	if (!strcmp(name, "name")) {
		if (!term->value.text || !*term->value.text)
			return builder_error(builder, EINVAL, term->name, "expected name=TEXT");
		builder->event.name = arena_strdup(&builder->machine->arena, term->value.text);
		return builder->event.name ? 0 : -ENOMEM;
	}
	if (!strcmp(name, "metric-id"))
		return 0;
	err = term_read_value(builder, term, &value);
	if (err || strcmp(name, "percore") != 0)
		return err;
	builder->event.per_core = value;
	return value > 1 ? builder_error(builder, ERANGE, term->value, "percore is 0 or 1") : 0;
}

int terms_take_common(struct event_builder *builder)
{
	int err = 0;

	for (size_t i = 0; !err && i < builder->syntax->term_count; i++) {
		const struct term *term = &builder->terms[i];

		if (terms_find(builder, term->name.text) != term)
			return builder_error(builder, EINVAL, term->name, "'%s' is given twice",
					     term->name.text);
		if (term_is_common(term))
			err = take_common(builder, term);
	}
	return err;
}

static void offer_list(struct suggestions *suggestions, const char *const *names)
{
	while (*names)
		suggest_offer(suggestions, *names++);
}

static void offer_words(struct suggestions *suggestions, const struct pmu *pmu,
			int (*list)(const struct pmu *pmu, const string_vec **names))
{
	const string_vec *names;

	if (list(pmu, &names))
		return;
	vec_for_each(name, names)
		suggest_offer(suggestions, *name);
}

static const char *advise_on_pmu(const struct event_builder *builder, const struct pmu *pmu,
				 const struct term *term, struct suggestions *suggestions)
{
	static const char see_list[] = "see 'hwtally list pmu'";

	if (builder_may_suggest(builder)) {
		offer_words(suggestions, pmu, pmu_field_names);
		offer_words(suggestions, pmu, pmu_alias_names);
		offer_list(suggestions, config_terms);
		known_offer_aliases(pmu, suggestions);
	}
	if (term->value.text)
		return suggest_sentence(suggestions, see_list);
	if (builder_may_suggest(builder))
		vendor_offer_names(builder->machine, pmu, suggestions);
	return vendor_advice(builder->machine, suggestions, see_list);
}

int terms_fail_unknown(const struct event_builder *builder, const struct pmu *pmu,
		       const struct term *term)
{
	const char *name = term->name.text;
	struct suggestions suggestions;

	if (position_in(sampling_terms, name) >= 0)
		return builder_error(builder, EINVAL, term->name,
				     "'%s' is a term for sampling, and hwtally counts; remove it",
				     name);
	suggest_begin(&suggestions, name, strlen(name));
	offer_list(&suggestions, common_terms);
	if (!pmu)
		return builder_error(builder, ENOENT, term->name, "this event has no term '%s'; %s",
				     name,
				     suggest_sentence(&suggestions, "it takes name= and percore"));
	return builder_error(builder, ENOENT, term->name, "%s has no event or term '%s'; %s",
			     pmu->name, name, advise_on_pmu(builder, pmu, term, &suggestions));
}

int terms_refuse_others(const struct event_builder *builder)
{
	for (size_t i = 0; i < builder->syntax->term_count; i++) {
		if (!term_is_common(&builder->terms[i]))
			return terms_fail_unknown(builder, NULL, &builder->terms[i]);
	}
	return 0;
}
