/* SPDX-License-Identifier: MIT */
#include "options.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "base/match.h"
#include "base/number.h"
#include "freq/source.h"

enum {
	HELP_COLUMN = 28,
	HELP_WIDTH = 80
};

/* --no-OPTION, which cancels that option wherever it comes earlier on the line. */
struct negation {
	const struct option *option;
	char **next; /* the word after it */
};

struct option_parser {
	const struct option_syntax *syntax;
	void *settings; /* NULL in the pass that only finds the negations */
	char **next;
	VEC(struct negation) negations;
};

/* How an option was written: by its letter, or else by its name. */
struct spelling {
	const char *dashes;
	char letter;
	const char *name;
	size_t length;
	bool is_negated;
};

int option_set_flag(void *field, const char *value UNUSED)
{
	*(bool *)field = true;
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

int option_parse_duration(const char *value, uint64_t bare_ns, uint64_t *ns)
{
	const int err = number_parse_duration(value, bare_ns, ns);

	if (err == -EINVAL)
		return error_set(EINVAL, "expected %s, or a time such as 500ms, 2s or 5m, not '%s'",
				 bare_ns == NS_PER_MS ? "milliseconds" : "seconds", value);
	if (err || *ns > INT_MAX * NS_PER_MS)
		return error_set(ERANGE, "'%s' is too long; the limit is 24 days", value);
	return 0;
}

int option_set_ms(void *field, const char *value)
{
	uint64_t ns;
	const int err = option_parse_duration(value, NS_PER_MS, &ns);

	if (err)
		return err;
	if (!ns || ns % NS_PER_MS)
		return error_set(EINVAL,
				 "expected whole milliseconds from 1, as in 500 or 0.5s, not '%s'",
				 value);
	*(int *)field = (int)(ns / NS_PER_MS);
	return 0;
}

int option_add_ids(void *field, const char *value)
{
	/* pgrep and pidof separate their ids with newlines and spaces. */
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

int option_add_names(void *field, const char *value)
{
	struct option_names *list = field;
	char *rest = arena_strdup(&list->arena, value);
	int err = rest ? 0 : -ENOMEM;

	while (!err && rest)
		err = vec_push(&list->names, strsep(&rest, ","));
	return err;
}

int option_add_programs(void *field, const char *value)
{
	const int err = option_add_names(field, value);

	vec_for_each(name, &((struct option_names *)field)->names) {
		if (!**name || (*name)[strlen(*name) - 1] == '/')
			return error_set(
				EINVAL,
				"a program's name is empty in '%s'; give names such as make,cc1",
				value);
	}
	return err;
}

void option_names_free(struct option_names *list)
{
	vec_free(&list->names);
	arena_free(&list->arena);
}

const char *option_freq_source(size_t position)
{
	return position ? freq_source_name(position - 1) : "auto";
}

static bool starts_name(const struct option_syntax *syntax, const struct spelling *spelling,
			const char *name)
{
	for (size_t i = 0; i < spelling->length; i++) {
		const char c = spelling->name[i];

		if (c != name[i] && !(syntax->one_dash_groups && strchr("-_", c) && name[i] &&
				      strchr("-_", name[i])))
			return false;
	}
	return true;
}

static bool is_spelt(const struct option_syntax *syntax, const struct spelling *spelling,
		     char letter, const char *name)
{
	if (spelling->letter)
		return spelling->letter == letter;
	return starts_name(syntax, spelling, name) && !name[spelling->length];
}

static const struct option *find(const struct option_syntax *syntax,
				 const struct spelling *spelling, size_t *offset)
{
	for (const struct option_group *group = syntax->groups; group->options; group++) {
		for (const struct option *option = group->options; option->name; option++) {
			if (!is_spelt(syntax, spelling, option->letter, option->name))
				continue;
			*offset = group->offset + option->offset;
			return option;
		}
	}
	return NULL;
}

const struct option *options_find(const struct option_syntax *syntax, const char *name,
				  size_t *offset)
{
	return find(syntax, &(struct spelling){ .name = name, .length = strlen(name) }, offset);
}

/* Expands a unique prefix to its name. Returns 1 for a known name, and 0 for an unknown one. */
static int complete(const struct option_syntax *syntax, struct spelling *spelling)
{
	struct text names = { 0 };
	const char *name = NULL;
	size_t count = 0;
	size_t offset;

	if (find(syntax, spelling, &offset) || is_spelt(syntax, spelling, 0, "help"))
		return 1;
	for (size_t i = 0; spelling->length && i < syntax->one_dash_groups; i++) {
		for (const struct option *flag = syntax->groups[i].options; flag->name; flag++) {
			if (!starts_name(syntax, spelling, flag->name))
				continue;
			name = flag->name;
			text_printf(&names, "%s-%s", count++ ? ", " : "", name);
		}
	}
	if (count > 1) {
		error_describe("%s%.*s is ambiguous; write one of %s", spelling->dashes,
			       (int)spelling->length, spelling->name, text_string(&names));
	} else if (count) {
		spelling->name = name;
		spelling->length = strlen(name);
	}
	text_free(&names);
	return count > 1 ? -EINVAL : (int)count;
}

#define NO "no-"

/* Spells the @length bytes of @name, or their negation, which for "no-merge" is "merge". */
static void spell_form(struct text *form, const char *name, size_t length, bool is_negated)
{
	const size_t skipped = is_negated && match_has_prefix(name, NO) ? strlen(NO) : 0;

	text_truncate(form, 0);
	text_add(form, is_negated && !skipped ? NO : "");
	text_add_bytes(form, name + skipped, length - skipped);
}

/* Expands a name that is no option's own, if it is a prefix of one of perf's or of its negation. */
static int complete_as_perf(const struct option_syntax *syntax, struct spelling *spelling)
{
	struct spelling found = *spelling;
	struct text forms = { 0 };
	struct text form = { 0 };
	bool is_whole = false;
	size_t count = 0;
	int err;

	for (const char *name = syntax->perf_names; *name && !is_whole && !(*name == '|' && count);
	     name = strchr(name, ' ') + 1) {
		for (int is_negated = 0; is_negated <= 1 && !is_whole && *name != '|';
		     is_negated++) {
			spell_form(&form, name, strcspn(name, " "), is_negated);
			if (!starts_name(syntax, spelling, text_string(&form)))
				continue;
			found = (struct spelling){ "--", 0, name, strcspn(name, " "), is_negated };
			is_whole = form.length == spelling->length;
			text_printf(&forms, "%s--%s", count++ ? ", " : "", text_string(&form));
		}
	}
	err = text_check(&form);
	if (!err && count > 1 && !is_whole)
		err = error_set(EINVAL, "--%.*s is ambiguous; write one of %s",
				(int)spelling->length, spelling->name, text_string(&forms));
	*spelling = found;
	text_free(&forms);
	text_free(&form);
	return err;
}

static const char *dashes_of(const struct option_syntax *syntax, const char *name)
{
	for (size_t i = 0; i < syntax->one_dash_groups; i++) {
		for (const struct option *flag = syntax->groups[i].options; flag->name; flag++) {
			if (!strcmp(flag->name, name))
				return "-";
		}
	}
	return "--";
}

static int refuse(const struct option_syntax *syntax, const struct spelling *spelling)
{
	const char *dashes = spelling->dashes;
	struct suggestions near;

	for (const struct lacking_option *lack = syntax->lacking; lack && *lack->name; lack++) {
		if (is_spelt(syntax, spelling, lack->letter, lack->name))
			return error_set(EINVAL, "%s does not have %s's option %s%.*s; %s",
					 syntax->command, syntax->peer ? syntax->peer : "perf",
					 dashes, (int)spelling->length, spelling->name,
					 lack->advice);
	}

	suggest_begin(&near, spelling->name, spelling->length);
	for (const struct option_group *group = syntax->groups; group->options; group++) {
		for (const struct option *option = group->options; option->name; option++) {
			if (!spelling->letter && option->help)
				suggest_offer(&near, option->name);
		}
	}
	if (near.count)
		return error_set(EINVAL, "unknown option %s%.*s; did you mean %s%s?", dashes,
				 (int)spelling->length, spelling->name,
				 dashes_of(syntax, near.names[0]), near.names[0]);
	return error_set(EINVAL, "unknown option %s%.*s; see 'hwtally %s --help'", dashes,
			 (int)spelling->length, spelling->name, syntax->command);
}

/* Appends "a, b or c". */
static void list_choices(const struct option *option, struct text *out)
{
	for (size_t i = 0; option->choices(i); i++) {
		if (i)
			text_add(out, option->choices(i + 1) ? ", " : " or ");
		text_add(out, option->choices(i));
	}
}

static int set_choice(const struct option *option, void *field, const char *value)
{
	struct text message = { 0 };

	for (size_t i = 0; option->choices(i); i++) {
		if (strcmp(option->choices(i), value) != 0)
			continue;
		if (option->set)
			return option->set(field, value);
		*(int *)field = (int)i;
		return 0;
	}
	for (const char *at = option->value_name; *at; at++)
		text_add_char(&message, (char)tolower(*at));
	text_printf(&message, " '%s' here; choose ", value);
	list_choices(option, &message);
	error_describe("there is no %s", text_string(&message));
	text_free(&message);
	return -EINVAL;
}

static bool is_cancelled(const struct option_parser *parser, const struct option *option)
{
	vec_for_each(negation, &parser->negations) {
		if (negation->option == option && negation->next > parser->next)
			return true;
	}
	return !parser->settings;
}

/* The negation of an option that we lack asks for what is done anyway. */
static int negate(struct option_parser *parser, const struct spelling *spelling,
		  const char *attached)
{
	size_t offset;
	const struct negation negation = { find(parser->syntax, spelling, &offset), parser->next };

	if (attached)
		return error_set(EINVAL, "the negation of --%.*s takes no value",
				 (int)spelling->length, spelling->name);
	return parser->settings ? 0 : vec_push(&parser->negations, negation);
}

/* @attached is the value that is in the same word, if any. Sets @took_value if one is used. */
static int apply(struct option_parser *parser, const struct spelling *spelling,
		 const char *attached, bool *took_value)
{
	const char *dashes = spelling->dashes;
	const int length = (int)spelling->length;
	const char *value = NULL;
	const struct option_syntax *syntax = parser->syntax;
	size_t offset;
	const struct option *option = find(syntax, spelling, &offset);
	void *field;
	int err;

	if (!option)
		return is_spelt(syntax, spelling, 'h', "help") ? OPTIONS_WANT_HELP
							       : refuse(syntax, spelling);
	*took_value = option->value_name;
	if (option_needs_value(option)) {
		if (!attached && !*parser->next)
			return error_set(EINVAL, "%s%.*s needs a value: %s", dashes, length,
					 spelling->name, option->value_name);
		value = attached ? attached : *parser->next++;
	} else if (option->value_name) {
		value = attached;
	} else if (attached && !spelling->letter) {
		return error_set(EINVAL, "%s%s takes no value", dashes, option->name);
	}

	if (is_cancelled(parser, option))
		return 0;
	field = (char *)parser->settings + offset;
	err = value && option->choices ? set_choice(option, field, value)
				       : option->set(field, value);
	for (const char *more = option->value_name;
	     !err && more && (more = strchr(more + 1, ' '));) {
		if (!*parser->next)
			return error_set(EINVAL, "%s%.*s needs the values %s", dashes, length,
					 spelling->name, option->value_name);
		err = option->set(field, *parser->next++);
	}
	if (err)
		error_describe("%s%.*s: %s", dashes, length, spelling->name, error_message());
	return err;
}

static int parse_letters(struct option_parser *parser, const char *letters)
{
	bool took_value = false;
	int result = 0;

	for (; *letters && !result && !took_value; letters++) {
		struct spelling spelling = { "-", *letters, letters, 1 };

		result = apply(parser, &spelling, letters[1] ? letters + 1 : NULL, &took_value);
	}
	return result;
}

/* Among one-dash names, letters are known by a value in the same word, or by repeating: -vv. */
static bool looks_like_letters(const struct option_syntax *syntax, const char *word)
{
	size_t offset;
	const struct option *option = find(syntax, &(struct spelling){ .letter = *word }, &offset);

	return option ? option->value_name || !word[strspn(word, (char[]){ *word, 0 })]
		      : !strcmp(word, "h");
}

static int parse_word(struct option_parser *parser, const char *word)
{
	const struct option_syntax *syntax = parser->syntax;
	const bool one_dash = word[1] != '-';
	const char *name = word + (one_dash ? 1 : 2);
	const size_t length = strcspn(name, "=");
	struct spelling spelling = { one_dash ? "-" : "--", 0, name, length };
	const char *attached = name[length] ? name + length + 1 : NULL;
	bool may_be_letters;
	bool took_value;
	int known;

	if (one_dash && !syntax->one_dash_groups)
		return parse_letters(parser, name);

	/* A letter alone is never a prefix: -o is not -os. */
	may_be_letters = one_dash && looks_like_letters(syntax, name);
	known = may_be_letters && length == 1 ? 0 : complete(syntax, &spelling);
	if (known < 0)
		return known;
	if (!known && may_be_letters)
		return parse_letters(parser, name);
	if (!known && syntax->perf_names && length && complete_as_perf(syntax, &spelling))
		return -EINVAL;
	return spelling.is_negated ? negate(parser, &spelling, attached)
				   : apply(parser, &spelling, attached, &took_value);
}

/* An error is left to the second pass, which reports the first on the line. */
static int find_negations(struct option_parser *parser)
{
	int result = 0;

	while (!result && *parser->next && **parser->next == '-' && (*parser->next)[1] &&
	       strcmp(*parser->next, "--") != 0)
		result = parse_word(parser, *parser->next++);
	return result == -ENOMEM ? result : 0;
}

int options_parse(const struct option_syntax *syntax, char **argv, void *settings)
{
	struct option_parser parser = { .syntax = syntax, .next = argv };
	bool options_ended = false;
	char **operands = argv;
	int result = syntax->perf_names ? find_negations(&parser) : 0;

	parser.settings = settings;
	parser.next = argv;
	while (*parser.next && !result) {
		char *word = *parser.next++;

		if (options_ended || word[0] != '-' || !word[1]) {
			*operands++ = word;
			options_ended |= syntax->operands_end_options;
		} else if (!strcmp(word, "--")) {
			options_ended = true;
		} else {
			result = parse_word(&parser, word);
		}
	}
	*operands = NULL;
	vec_free(&parser.negations);
	return result;
}

static void describe_option(const struct option *option, bool one_dash, struct text *out)
{
	size_t line = out->length;
	struct text help = { 0 };

	text_add(&help, option->help);
	if (option->choices) {
		text_add(&help, help.length ? ": " : "");
		list_choices(option, &help);
	}
	if (option->letter)
		text_printf(out, "  -%c, %s%s", option->letter, one_dash ? "-" : "--",
			    option->name);
	else if (one_dash)
		text_printf(out, "  -%s", option->name);
	else
		text_printf(out, "      --%s", option->name);
	if (option->value_name)
		text_printf(out, "%s%s", option_needs_value(option) ? " " : "", option->value_name);

	for (const char *word = text_string(&help); *word; word += strspn(word, " ")) {
		size_t length = strcspn(word, " ");
		size_t column = out->length - line;

		if (word == help.bytes ? column + 2 > HELP_COLUMN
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
	out->failed |= help.failed;
	text_free(&help);
}

static bool is_duration(const struct option *option)
{
	return option->value_name &&
	       (!strcmp(option->value_name, "MS") || !strcmp(option->value_name, "SECONDS"));
}

void options_describe(const struct option_syntax *syntax, struct text *out)
{
	const char *duration = NULL;

	for (const struct option_group *group = syntax->groups; group->options; group++) {
		if (group->title)
			text_printf(out, "\n%s:\n", group->title);
		for (const struct option *option = group->options; option->name; option++) {
			if (option->help)
				describe_option(option,
						group < syntax->groups + syntax->one_dash_groups,
						out);
			if (is_duration(option))
				duration = option->value_name;
		}
	}
	if (duration)
		text_printf(out, "\n%s may also be a time with its unit: 500ms, 2s, 5m, 1h.\n",
			    duration);
}

const struct option machine_option_table[] = {
	{ "sysfs", 0, "DIR", "read DIR in place of /sys", option_set_text,
	  offsetof(struct hwt_events_options, sysfs) },
	{ "procfs", 0, "DIR", "read DIR in place of /proc", option_set_text,
	  offsetof(struct hwt_events_options, procfs) },
	{ "cpuid", 0, "ID", "take the vendor's tables for this CPU, as in GenuineIntel-6-8F-8",
	  option_set_text, offsetof(struct hwt_events_options, cpuid) },
	{ 0 },
};

const struct option verbose_option_table[] = {
	{ "verbose", 'v', NULL, "say what is opened, and why", option_set_flag, 0 },
	{ 0 },
};
