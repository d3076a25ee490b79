/* SPDX-License-Identifier: MIT */
#include "sweep.h"

#include <string.h>

#include "base/number.h"
#include "format/cell.h"

#define FIELD(name) offsetof(struct sweep, name)

const struct option sweep_option_table[] = {
	{ "parameter-scan", 'P', "NAME MIN MAX", "put each number from MIN to MAX for {NAME}",
	  option_add_text, FIELD(scans) },
	{ "parameter-step-size", 'D', "STEP",
	  "the step of -P; the default is 1, and x2 doubles. Numbers may end in K, M or G",
	  option_set_text, FIELD(step) },
	{ "parameter-list", 'L', "NAME A,B",
	  "put each of these for {NAME}. Several parameters give every combination, up to 1000",
	  option_add_text, FIELD(lists) },
	{ 0 },
};

/* Moves @text to the sweep. */
static int take_text(struct sweep *sweep, struct text *text, const char **copy)
{
	*copy = arena_take_text(&sweep->arena, text);
	return *copy ? 0 : -ENOMEM;
}

static int add_parameter(struct sweep *sweep, const char *name)
{
	if (!*name || strpbrk(name, "{}=,\\ "))
		return error_set(EINVAL,
				 "'%s' cannot name a parameter; give a word, as in -P n 1 8", name);
	vec_for_each(parameter, &sweep->parameters) {
		if (!strcmp(parameter->name, name))
			return error_set(EINVAL, "two parameters are called '%s'; rename one",
					 name);
	}
	return vec_push(&sweep->parameters, (struct sweep_parameter){ .name = name });
}

/* Gives the latest parameter another value. `point_count` is still that of the others. */
static int add_value(struct sweep *sweep, struct text *text)
{
	struct sweep_parameter *parameter = vec_last(&sweep->parameters);
	const char *value;
	const int err = take_text(sweep, text, &value);

	if (err)
		return err;
	/* Results are matched by their parameters, so two such points would pass for one. */
	vec_for_each(earlier, &parameter->values) {
		if (!strcmp(*earlier, value))
			return error_set(EINVAL,
					 "{%s} would be '%s' twice; list each value once, or take "
					 "larger steps with -D",
					 parameter->name, value);
	}
	if ((parameter->values.count + 1) * sweep->point_count > SWEEP_MOST_POINTS)
		return error_set(E2BIG,
				 "a sweep has at most %d points, and {%s} makes more; take fewer "
				 "values, or larger steps with -D",
				 SWEEP_MOST_POINTS, parameter->name);
	return vec_push(&parameter->values, value);
}

static int add_scan(struct sweep *sweep, const char *least, const char *most)
{
	const char *step_text = sweep->step ?: "1";
	const bool multiplies = *step_text == 'x';
	double first;
	double last;
	double step;
	double value;
	int err = 0;

	if (number_parse_size(least, &first) || number_parse_size(most, &last) || first > last)
		return error_set(EINVAL,
				 "-P: expected two numbers, the lower first, not '%s' and '%s'; -L "
				 "takes any values",
				 least, most);
	if (number_parse_size(step_text + multiplies, &step) || step <= multiplies)
		return error_set(EINVAL,
				 "-D: expected a step above 0, or a factor such as x2, not '%s'",
				 step_text);
	if (multiplies && first <= 0)
		return error_set(EINVAL, "-D %s multiplies, so start -P above 0", step_text);

	/* Decimal steps are not exact in binary, so a rounding error must not lose the last. */
	last += (multiplies ? last : step) * 1e-9;
	value = first;
	for (size_t steps = 1; !err && value <= last; steps++) {
		struct text text = { 0 };

		text_add_fixed(&text, value, 9);
		while (text.length && text.bytes[text.length - 1] == '0')
			text_truncate(&text, text.length - 1);
		if (text.length && text.bytes[text.length - 1] == '.')
			text_truncate(&text, text.length - 1);
		err = add_value(sweep, &text);
		value = multiplies ? value * step : first + (double)steps * step;
	}
	return err;
}

/* As in hyperfine, "\," is a comma within a value, and a value may be empty. */
static int add_list(struct sweep *sweep, const char *at)
{
	int err;

	do {
		struct text text = { 0 };

		for (; *at && *at != ','; at++) {
			at += *at == '\\' && (at[1] == ',' || at[1] == '\\');
			text_add_char(&text, *at);
		}
		err = add_value(sweep, &text);
	} while (!err && *at++);
	return err;
}

int sweep_resolve(struct sweep *sweep)
{
	const char *const *scans = sweep->scans.items;
	const char *const *lists = sweep->lists.items;
	int err = 0;

	sweep->point_count = 1;
	if (sweep->step && !sweep->scans.count)
		return error_set(EINVAL, "-D is the step of -P; add -P NAME MIN MAX");
	for (size_t i = 0; !err && i < sweep->scans.count; i += 3) {
		err = add_parameter(sweep, scans[i]) ?: add_scan(sweep, scans[i + 1], scans[i + 2]);
		sweep->point_count *= err ? 1 : vec_last(&sweep->parameters)->values.count;
	}
	for (size_t i = 0; !err && i < sweep->lists.count; i += 2) {
		err = add_parameter(sweep, lists[i]) ?: add_list(sweep, lists[i + 1]);
		sweep->point_count *= err ? 1 : vec_last(&sweep->parameters)->values.count;
	}
	return err;
}

static const char *value_at(const struct sweep *sweep, const struct sweep_parameter *parameter,
			    size_t point)
{
	for (const struct sweep_parameter *faster = sweep->parameters.items; faster < parameter;
	     faster++)
		point /= faster->values.count;
	return parameter->values.items[point % parameter->values.count];
}

/* The parameter whose {NAME} starts @text, or NULL. */
static struct sweep_parameter *find_placeholder(const struct sweep *sweep, const char *text)
{
	vec_for_each(parameter, &sweep->parameters) {
		const size_t length = strlen(parameter->name);

		if (*text == '{' && !strncmp(text + 1, parameter->name, length) &&
		    text[1 + length] == '}')
			return parameter;
	}
	return NULL;
}

int sweep_expand(struct sweep *sweep, size_t point, const char **text)
{
	struct text expanded = { 0 };

	if (!*text || !sweep->parameters.count)
		return 0;
	for (const char *at = *text; *at; at++) {
		struct sweep_parameter *parameter = find_placeholder(sweep, at);

		if (parameter) {
			parameter->is_used = true;
			text_add(&expanded, value_at(sweep, parameter, point));
			at = strchr(at, '}');
		} else {
			text_add_char(&expanded, *at);
		}
	}
	return take_text(sweep, &expanded, text);
}

int sweep_check_used(const struct sweep *sweep)
{
	vec_for_each(parameter, &sweep->parameters) {
		if (!parameter->is_used)
			return error_set(EINVAL,
					 "nothing uses the parameter '%s'; write {%s} where its "
					 "value belongs",
					 parameter->name, parameter->name);
	}
	return 0;
}

int sweep_label(struct sweep *sweep, size_t point, const char **label)
{
	struct text text = { 0 };

	*label = NULL;
	vec_for_each(parameter, &sweep->parameters) {
		text_printf(&text, "%s%s=", text.length ? "," : "", parameter->name);
		cell_add_parameter(&text, value_at(sweep, parameter, point));
	}
	return sweep->parameters.count ? take_text(sweep, &text, label) : 0;
}

void sweep_free(struct sweep *sweep)
{
	vec_for_each(parameter, &sweep->parameters)
		vec_free(&parameter->values);
	vec_free(&sweep->parameters);
	vec_free(&sweep->scans);
	vec_free(&sweep->lists);
	arena_free(&sweep->arena);
}
