/* SPDX-License-Identifier: MIT */
#include "commands/complete/offers.h"

#include <string.h>

#include "base/match.h"
#include "catalogue/catalogue.h"
#include "command.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

void offers_begin(struct offers *offers, const char *kind, const char *stem)
{
	size_t characters = 0;

	for (const char *at = offers->word; at < stem; at++)
		characters += (*at & 0xc0) != 0x80;
	offers->stem = stem;
	text_printf(&offers->answer, "%s %zu\n", kind, characters);
}

void offers_add(struct offers *offers, const char *word, const char *description)
{
	/* Names come from files too, and bash puts them on the line without quotes. */
	if (!word || !match_has_prefix(word, offers->stem) ||
	    word[strspn(word, NAME_CHARACTERS "./:")])
		return;
	text_printf(&offers->answer, "%s\t", word);
	for (const char *at = description; at && *at; at++)
		text_add_char(&offers->answer, (char)(*at >= ' ' && *at <= '~' ? *at : ' '));
	text_add_char(&offers->answer, '\n');
}

static bool starts_with_joint(const char *text)
{
	return match_has_prefix(text, ", ") || match_has_prefix(text, " or ");
}

/* Offers the words of @help that a comma or an "or" joins, outside parentheses. */
static void add_listed(struct offers *offers, const char *help)
{
	struct text word = { 0 };
	bool is_joined = false;

	while (*help) {
		const size_t length = strspn(help, NAME_CHARACTERS);

		text_truncate(&word, 0);
		text_add_bytes(&word, help, length);
		help += length;
		if (match_has_prefix(help, " ("))
			help += strcspn(help, ")") + !!strchr(help, ')');
		if (length && (is_joined || starts_with_joint(help)))
			offers_add(offers, text_string(&word), NULL);
		is_joined = starts_with_joint(help);
		if (match_has_prefix(help, ","))
			help++;
		help += match_has_prefix(help, " or ") ? strlen(" or ") : !!*help;
	}
	text_free(&word);
}

/* @kinds are words of `hwtally list`. On a machine that cannot be read, nothing is offered. */
static void add_names(struct offers *offers, const char *const *kinds)
{
	struct catalogue catalogue = { 0 };
	struct text pattern = { 0 };
	int err = hwt_events_new(&offers->machine, &catalogue.events);

	/* Each entry that the search selects is opened, so it pays to narrow it. */
	text_printf(&pattern, "%s*", offers->stem);
	for (; !err && *kinds; kinds++)
		err = catalogue_add_word(&catalogue, *kinds);
	if (!err && !catalogue_add_word(&catalogue, text_string(&pattern)) &&
	    !catalogue_fill(&catalogue)) {
		vec_for_each(entry, &catalogue.entries) {
			offers_add(offers, entry->name, entry->description);
			offers_add(offers, entry->other_name, entry->description);
		}
	}
	catalogue_free(&catalogue);
	hwt_events_free(catalogue.events);
	text_free(&pattern);
}

static const char *last_of_list(const char *list)
{
	const char *last = list;

	for (; *list; list++) {
		if (*list == ',' || *list == '{')
			last = list + 1;
	}
	return last;
}

void offers_add_values(struct offers *offers, const struct option *option, const char *value)
{
	static const char *const events[] = {
		"sw", "hw", "cache", "pi", "pmu", "tracepoint", NULL
	};
	static const char *const metrics[] = { "metrics", "metricgroups", NULL };
	const char *takes = option->value_name;
	const bool takes_events = !strcmp(takes, "EVENTS");

	if (takes_events || !strcmp(takes, "METRICS")) {
		if (*value == '@') {
			offers_begin(offers, "files", value + 1);
			return;
		}
		offers_begin(offers, "words", last_of_list(value));
		add_names(offers, takes_events ? events : metrics);
	} else if (!strcmp(takes, "FILE")) {
		offers_begin(offers, "files", value);
	} else if (!strcmp(takes, "DIR")) {
		offers_begin(offers, "folders", value);
	} else if (!strcmp(takes, "PROGRAM") || !strcmp(takes, "COMMAND")) {
		offers_begin(offers, "programs", value);
	} else if (!strcmp(takes, "PIDS")) {
		offers_begin(offers, "pids", last_of_list(value));
	} else if (!strcmp(takes, "SOURCE")) {
		size_t offset;

		/* Every command has the sources of `freq`. */
		offers_begin(offers, "words", value);
		add_listed(offers, options_find(&freq_command.syntax, "source", &offset)->help);
	} else {
		offers_begin(offers, "words", value);
		if (!strcmp(takes, "FORMAT") || !strcmp(takes, "MODE"))
			add_listed(offers, option->help);
	}
}
