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

const struct term *terms_find(const struct draft *draft, const char *name)
{
	for (size_t i = 0; i < draft->syntax->term_count; i++) {
		if (!strcmp(draft->terms[i].name.text, name))
			return &draft->terms[i];
	}
	return NULL;
}

int term_read_value(const struct draft *draft, const struct term *term, uint64_t *value)
{
	*value = 1;
	return term->value.text ? draft_read_number(draft, term->value, value) : 0;
}

static int take_common(struct draft *draft, const struct term *term)
{
	const char *name = term->name.text;
	uint64_t value;
	int err;

	if (!strcmp(name, "name")) {
		if (!term->value.text || !*term->value.text)
			return draft_fault(draft, EINVAL, term->name, "expected name=TEXT");
		draft->event.name = arena_strdup(&draft->machine->arena, term->value.text);
		return draft->event.name ? 0 : -ENOMEM;
	}
	if (!strcmp(name, "metric-id"))
		return 0;
	err = term_read_value(draft, term, &value);
	if (err || strcmp(name, "percore") != 0)
		return err;
	draft->event.per_core = value;
	return value > 1 ? draft_fault(draft, ERANGE, term->value, "percore is 0 or 1") : 0;
}

int terms_take_common(struct draft *draft)
{
	int err = 0;

	for (size_t i = 0; !err && i < draft->syntax->term_count; i++) {
		const struct term *term = &draft->terms[i];

		if (terms_find(draft, term->name.text) != term)
			return draft_fault(draft, EINVAL, term->name, "'%s' is given twice",
					   term->name.text);
		if (term_is_common(term))
			err = take_common(draft, term);
	}
	return err;
}

static void offer_list(struct suggestions *suggestions, const char *const *names)
{
	while (*names)
		suggest_offer(suggestions, *names++);
}

static void offer_pmu_words(struct suggestions *suggestions, const struct pmu *pmu)
{
	const string_vec *names;

	if (!pmu_field_names(pmu, &names)) {
		for (size_t n = 0; n < names->count; n++)
			suggest_offer(suggestions, names->items[n]);
	}
	if (!pmu_alias_names(pmu, &names)) {
		for (size_t n = 0; n < names->count; n++)
			suggest_offer(suggestions, names->items[n]);
	}
	offer_list(suggestions, config_terms);
	known_offer_aliases(pmu, suggestions);
}

static const char *advise_on_pmu(const struct draft *draft, const struct pmu *pmu,
				 const struct term *term, struct suggestions *suggestions)
{
	static const char see_list[] = "see 'hwtally list pmu'";

	if (draft_may_suggest(draft))
		offer_pmu_words(suggestions, pmu);
	if (term->value.text)
		return suggest_sentence(suggestions, see_list);
	if (draft_may_suggest(draft))
		vendor_offer_names(draft->machine, pmu, suggestions);
	return vendor_advice(draft->machine, suggestions, see_list);
}

int terms_fail_unknown(const struct draft *draft, const struct pmu *pmu, const struct term *term)
{
	const char *name = term->name.text;
	struct suggestions suggestions;

	if (position_in(sampling_terms, name) >= 0)
		return draft_fault(draft, EINVAL, term->name,
				   "'%s' is a term for sampling, and hwtally counts; remove it",
				   name);
	suggest_begin(&suggestions, name, strlen(name));
	offer_list(&suggestions, common_terms);
	if (!pmu)
		return draft_fault(draft, ENOENT, term->name, "this event has no term '%s'; %s",
				   name,
				   suggest_sentence(&suggestions, "it takes name= and percore"));
	return draft_fault(draft, ENOENT, term->name, "%s has no event or term '%s'; %s", pmu->name,
			   name, advise_on_pmu(draft, pmu, term, &suggestions));
}

int terms_refuse_others(const struct draft *draft)
{
	for (size_t i = 0; i < draft->syntax->term_count; i++) {
		if (!term_is_common(&draft->terms[i]))
			return terms_fail_unknown(draft, NULL, &draft->terms[i]);
	}
	return 0;
}
