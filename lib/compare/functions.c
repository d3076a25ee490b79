/* SPDX-License-Identifier: MIT */
/* The simulated count of each function of a contender, and the functions that changed most. */
#include <string.h>
#include <sys/param.h>

#include "base/options.h"
#include "compare/comparison.h"
#include "format/cell.h"

enum {
	MOST_FUNCTIONS = 10,
	MOST_FUNCTIONS_OF_SEVERAL_PAIRS = 3,
	/* A change is left out if the greatest is this many times as large. */
	NEGLIGIBLE = 100,
	LONGEST_NAME = 100,
};

typedef VEC(struct hwt_function_change) change_vec;

int functions_add(struct hwt_comparison *c, struct contender *contender,
		  const struct hwt_reading *reading)
{
	struct function_count count = { .value = reading->whole };

	if (!reading_has_value(reading) || !reading->is_whole || !reading->whole ||
	    reading->kind != HWT_READING_COUNT)
		return 0;
	for (; count.reading < c->reading_count; count.reading++) {
		if (!readings_are_comparable(reading, &contender->readings[count.reading]))
			continue;
		count.name =
			arena_strdup(&c->arena, labels_text(&reading->labels, HWT_LABEL_FUNCTION));
		return count.name ? vec_push(&contender->functions, count) : -ENOMEM;
	}
	return 0;
}

static uint64_t size_of(const struct hwt_function_change *change)
{
	return MAX(change->before, change->after) - MIN(change->before, change->after);
}

static int compare_changes(const void *first, const void *second)
{
	const struct hwt_function_change *a = first;
	const struct hwt_function_change *b = second;

	if (size_of(a) != size_of(b))
		return size_of(a) > size_of(b) ? -1 : 1;
	return strcmp(a->function, b->function);
}

/* @positions has the place of each function in @changes, from 1. NULL if memory runs out. */
static struct hwt_function_change *find_change(change_vec *changes, struct strmap *positions,
					       const struct hwt_verdict *verdict,
					       const char *function)
{
	struct strmap_entry *entry = strmap_add(positions, function);

	if (!entry || vec_reserve(changes, changes->count + 1))
		return NULL;
	if (!entry->number) {
		changes->items[changes->count++] =
			(struct hwt_function_change){ .a = verdict->a,
						      .b = verdict->b,
						      .reading = verdict->reading,
						      .name = verdict->name,
						      .function = function };
		entry->number = changes->count;
	}
	return &changes->items[entry->number - 1];
}

/* Gives each function that ran on either side one change, in no useful order. */
static int list_changes(const struct hwt_comparison *c, const struct hwt_verdict *verdict,
			change_vec *changes)
{
	struct strmap positions = { 0 };
	int err = 0;

	for (int is_after = 0; is_after <= 1; is_after++) {
		const struct contender *side =
			&c->contenders.items[is_after ? verdict->b : verdict->a];

		vec_for_each(count, &side->functions) {
			struct hwt_function_change *change;

			if (count->reading != verdict->reading)
				continue;
			change = find_change(changes, &positions, verdict, count->name);
			if (change)
				*(is_after ? &change->after : &change->before) += count->value;
			else
				err = -ENOMEM;
		}
	}
	strmap_free(&positions);
	return err;
}

static bool has_functions(const struct contender *contender, size_t reading)
{
	vec_for_each(count, &contender->functions) {
		if (count->reading == reading)
			return true;
	}
	return false;
}

/* Of the verdicts of a @pair, the first that fails the gate, or else the first. NULL if none. */
static const struct hwt_verdict *choose_verdict(const struct hwt_comparison *c,
						const struct hwt_verdict *pair)
{
	const struct hwt_verdict *chosen = NULL;

	for (size_t i = 0; i < c->reading_count; i++) {
		if (pair[i].method && has_functions(&c->contenders.items[pair->a], i) &&
		    has_functions(&c->contenders.items[pair->b], i) &&
		    (!chosen || pair[i].gate > chosen->gate))
			chosen = &pair[i];
	}
	return chosen;
}

int functions_find_changes(struct hwt_comparison *c)
{
	const size_t most = c->verdicts.count > c->reading_count ? MOST_FUNCTIONS_OF_SEVERAL_PAIRS
								 : MOST_FUNCTIONS;
	change_vec changes = { 0 };
	int err = 0;

	c->function_changes.count = 0;
	for (size_t pair = 0; !err && pair < c->verdicts.count; pair += c->reading_count) {
		const struct hwt_verdict *verdict = choose_verdict(c, &c->verdicts.items[pair]);

		changes.count = 0;
		err = verdict ? list_changes(c, verdict, &changes) : 0;
		vec_sort(&changes, compare_changes);
		for (size_t i = 0; !err && i < MIN(most, changes.count); i++) {
			if (size_of(&changes.items[i]) > size_of(changes.items) / NEGLIGIBLE)
				err = vec_push(&c->function_changes, changes.items[i]);
		}
	}
	vec_free(&changes);
	return err;
}

static void add_count(struct text *text, uint64_t count)
{
	const size_t start = text->length;

	text_add_u64(text, count);
	digits_group(text, start);
}

/* C++ has names of a thousand bytes. Records keep them whole. */
static void add_name(struct text *text, const char *function)
{
	text_printf(text, "%.*s%s", LONGEST_NAME, function,
		    strlen(function) > LONGEST_NAME ? "..." : "");
}

static void add_difference(struct text *text, const struct hwt_function_change *change)
{
	text_add_char(text, change->after > change->before ? '+' : '-');
	add_count(text, size_of(change));
}

void functions_add_cause(struct text *text, const struct hwt_comparison *c,
			 const struct hwt_verdict *verdict)
{
	vec_for_each(change, &c->function_changes) {
		if (change->a != verdict->a || change->b != verdict->b ||
		    change->reading != verdict->reading || change->after < change->before)
			continue;
		text_add(text, ", most in ");
		add_name(text, change->function);
		text_add(text, " (");
		add_difference(text, change);
		text_add_char(text, ')');
		return;
	}
}

/* Moves @text to the @table as its next cell. */
static void end_cell(struct listing *table, struct text *text)
{
	const char *cell = arena_take_text(&table->texts, text);

	text->failed |= vec_push(&table->fields, field_text(cell)) != 0;
}

int functions_make_table(const struct hwt_comparison *c, struct listing *table)
{
	const bool has_names = c->verdicts.count > c->reading_count;
	const bool has_events = c->reading_count > 1;
	const char *const headings[] = { has_names ? "name" : NULL,
					 has_events ? "event" : NULL,
					 "before",
					 "after",
					 "change",
					 "function" };
	struct listing_column *columns;
	struct text text = { 0 };
	int err;

	*table = (struct listing){ .never_wraps = true };
	table->columns = columns =
		arena_alloc(&table->texts, ARRAY_SIZE(headings) * sizeof(*columns));
	if (!columns)
		return -ENOMEM;
	for (size_t i = 0; i < ARRAY_SIZE(headings); i++) {
		if (headings[i])
			columns[table->column_count++].heading = headings[i];
	}
	vec_for_each(change, &c->function_changes) {
		const struct contender *b = &c->contenders.items[change->b];

		if (has_names) {
			text_printf(&text, b->parameter ? "%s (%s)" : "%s", b->tag, b->parameter);
			end_cell(table, &text);
		}
		if (has_events) {
			text_add(&text, change->name);
			end_cell(table, &text);
		}
		add_count(&text, change->before);
		end_cell(table, &text);
		add_count(&text, change->after);
		end_cell(table, &text);
		add_difference(&text, change);
		end_cell(table, &text);
		add_name(&text, change->function);
		end_cell(table, &text);
	}
	err = text_check(&text);
	text_free(&text);
	return err;
}

int hwt_comparison_function(const struct hwt_comparison *c, size_t position,
			    struct hwt_function_change *change)
{
	const int err = comparison_check_finished(c);

	if (err || position >= c->function_changes.count)
		return err;
	return options_fill(change, &c->function_changes.items[position], sizeof(*change)) ?: 1;
}
