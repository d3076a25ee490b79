/* SPDX-License-Identifier: MIT */
#include "options.h"

#include <limits.h>
#include <string.h>

#include "base/number.h"
#include "base/suggest.h"
#include "base/vec.h"

enum {
	HELP_COLUMN = 28,
	HELP_WIDTH = 80
};

struct parser {
	const struct option_syntax *syntax;
	void *settings;
	char **next;
};

/* How an option was written: by its letter, or else by its name. */
struct spelling {
	char letter;
	const char *name;
	size_t length;
};

int option_set_flag(void *field, const char *value UNUSED)
{
	*(bool *)field = true;
	return 0;
}

int option_clear_flag(void *field, const char *value UNUSED)
{
	*(bool *)field = false;
	return 0;
}

int option_count(void *field, const char *value UNUSED)
{
	++*(int *)field;
	return 0;
}

int option_set_text(void *field, const char *value)
{
	*(const char **)field = value;
	return 0;
}

int option_add_text(void *field, const char *value)
{
	return vec_push((string_vec *)field, value);
}

static int set_int(int *field, const char *value, int least)
{
	if (number_parse_int(value, least, INT_MAX, field))
		return error_set(EINVAL, "expected a whole number from %d to %d, not '%s'", least,
				 INT_MAX, value);
	return 0;
}

int option_set_natural(void *field, const char *value)
{
	return set_int(field, value, 0);
}

int option_set_positive(void *field, const char *value)
{
	return set_int(field, value, 1);
}

int option_add_ids(void *field, const char *value)
{
	/* pgrep and pidof part their ids with newlines and spaces. */
	static const char separators[] = ", \n";
	const char *at = value;

	do {
		uint64_t id;

		if (number_scan_u64(&at, 10, &id) || id < 1 || id > INT_MAX ||
		    (*at && !strchr(separators, *at)))
			return error_set(EINVAL, "expected ids such as 1234,1240, not '%s'", value);
		if (vec_push((int_vec *)field, (int)id))
			return -ENOMEM;
		at += strspn(at, separators);
	} while (*at);
	return 0;
}

static bool is_spelt(const struct spelling *spelling, char letter, const char *name)
{
	if (spelling->letter)
		return spelling->letter == letter;
	return !strncmp(name, spelling->name, spelling->length) && !name[spelling->length];
}

static const struct option *find(const struct parser *parser, const struct spelling *spelling,
				 void **field)
{
	for (const struct option_group *group = parser->syntax->groups; group->options; group++) {
		for (const struct option *option = group->options; option->name; option++) {
			if (!is_spelt(spelling, option->letter, option->name))
				continue;
			*field = (char *)parser->settings + group->offset + option->offset;
			return option;
		}
	}
	return NULL;
}

static int refuse(const struct option_syntax *syntax, const struct spelling *spelling)
{
	const char *dashes = spelling->letter ? "-" : "--";
	struct suggestions near;

	for (const struct lacking_option *lack = syntax->lacking; lack && lack->name; lack++) {
		if (is_spelt(spelling, lack->letter, lack->name))
			return error_set(EINVAL, "%s does not have perf's option %s%.*s; %s",
					 syntax->command, dashes, (int)spelling->length,
					 spelling->name, lack->advice);
	}

	suggest_begin(&near, spelling->name, spelling->length);
	for (const struct option_group *group = syntax->groups; group->options; group++) {
		for (const struct option *option = group->options; option->name; option++) {
			if (!spelling->letter && option->help)
				suggest_offer(&near, option->name);
		}
	}
	if (near.count)
		return error_set(EINVAL, "unknown option --%.*s; did you mean --%s?",
				 (int)spelling->length, spelling->name, near.names[0]);
	return error_set(EINVAL, "unknown option %s%.*s; see 'hwtally %s --help'", dashes,
			 (int)spelling->length, spelling->name, syntax->command);
}

/* @attached is the value that stands in the same word, if any. Sets @took_value if one is used. */
static int apply(struct parser *parser, const struct spelling *spelling, const char *attached,
		 bool *took_value)
{
	const char *dashes = spelling->letter ? "-" : "--";
	const int length = (int)spelling->length;
	const char *value = NULL;
	void *field;
	const struct option *option = find(parser, spelling, &field);
	int err;

	if (!option)
		return is_spelt(spelling, 'h', "help") ? OPTIONS_WANT_HELP
						       : refuse(parser->syntax, spelling);
	*took_value = option->value_name;
	if (option->value_name) {
		if (!attached && !*parser->next)
			return error_set(EINVAL, "%s%.*s needs a value: %s", dashes, length,
					 spelling->name, option->value_name);
		value = attached ? attached : *parser->next++;
	} else if (attached && !spelling->letter) {
		return error_set(EINVAL, "--%s takes no value", option->name);
	}

	err = option->set(field, value);
	if (err)
		error_describe("%s%.*s: %s", dashes, length, spelling->name, error_message());
	return err;
}

static int parse_long(struct parser *parser, const char *word)
{
	struct spelling spelling = { .name = word, .length = strcspn(word, "=") };
	bool took_value;

	return apply(parser, &spelling, word[spelling.length] ? word + spelling.length + 1 : NULL,
		     &took_value);
}

static int parse_letters(struct parser *parser, const char *letters)
{
	bool took_value = false;
	int result = 0;

	for (; *letters && !result && !took_value; letters++) {
		struct spelling spelling = { .letter = *letters, .name = letters, .length = 1 };

		result = apply(parser, &spelling, letters[1] ? letters + 1 : NULL, &took_value);
	}
	return result;
}

int options_parse(const struct option_syntax *syntax, char **argv, void *settings)
{
	struct parser parser = { syntax, settings, argv };
	bool options_ended = false;
	char **operands = argv;
	int result = 0;

	while (*parser.next && !result) {
		char *word = *parser.next++;

		if (options_ended || word[0] != '-' || !word[1]) {
			*operands++ = word;
			options_ended |= syntax->operands_end_options;
		} else if (!strcmp(word, "--")) {
			options_ended = true;
		} else if (word[1] == '-') {
			result = parse_long(&parser, word + 2);
		} else {
			result = parse_letters(&parser, word + 1);
		}
	}
	*operands = NULL;
	return result;
}

static void describe_option(const struct option *option, struct text *out)
{
	size_t line = out->length;

	if (option->letter)
		text_printf(out, "  -%c, --%s", option->letter, option->name);
	else
		text_printf(out, "      --%s", option->name);
	if (option->value_name)
		text_printf(out, " %s", option->value_name);

	for (const char *word = option->help; *word; word += strspn(word, " ")) {
		size_t length = strcspn(word, " ");
		size_t column = out->length - line;

		if (word == option->help ? column + 2 > HELP_COLUMN
					 : column + 1 + length > HELP_WIDTH) {
			text_add_char(out, '\n');
			line = out->length;
			column = 0;
		}
		text_add_repeated(out, ' ', column < HELP_COLUMN ? HELP_COLUMN - column : 1);
		text_add_bytes(out, word, length);
		word += length;
	}
	text_add_char(out, '\n');
}

void options_describe(const struct option_syntax *syntax, struct text *out)
{
	for (const struct option_group *group = syntax->groups; group->options; group++) {
		if (group->title)
			text_printf(out, "\n%s:\n", group->title);
		for (const struct option *option = group->options; option->name; option++) {
			if (option->help)
				describe_option(option, out);
		}
	}
}
