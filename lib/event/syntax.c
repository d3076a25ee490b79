/* SPDX-License-Identifier: MIT */
/*
 * list       = item { "," item }
 * item       = event | [ word ] "{" event { "," event } "}" [ ":" modifiers ]
 * event      = body [ ":" modifiers | "/" [ term { "," term } ] "/" [ modifiers ] ]
 * body       = word | number ":" number | word ":" word
 *            | vendor-name { ":" qualifier }
 *            | "mem:" number [ "/" number ] [ ":" access ]
 * term       = word [ "=" value ]
 */
#include "event/syntax.h"

#include <string.h>

#include "base/match.h"
#include "base/number.h"
#include "base/text.h"
#include "event/generic.h"

#define SYNTAX_SPACES " \t\r\n"
#define MODIFIER_LETTERS "ukhIGHpPSDWebR"

/* The first of @stops that is not in quotes, or the end. A quote that never closes is a letter. */
static const char *find_unquoted(const char *text, const char *stops)
{
	for (; *text && !strchr(stops, *text); text++) {
		const char *closing =
			*text == '\'' || *text == '"' ? strchr(text + 1, *text) : NULL;

		if (closing)
			text = closing;
	}
	return text;
}

/*
 * Commas between slashes separate terms, but the error may be that the second slash is missing.
 * The next slash then belongs to a later event, and shows it by having a partner of its own. What
 * is left of this event is the run of TERM=VALUE.
 */
static const char *skip_terms(const char *text, const char *ends)
{
	const char *slash = find_unquoted(text, "/{}");

	if (*slash == '/' && !strchr("/=", slash[1 + strcspn(slash + 1, "/=,}")] ?: ','))
		return slash + 1;
	text = find_unquoted(text, ends);
	while (*text == ',' && text[1 + strcspn(text + 1, "=,/{}")] == '=')
		text = find_unquoted(text + 1, ends);
	return text;
}

static const char *skip_braces(const char *text)
{
	for (size_t depth = 1; *text && depth; text++) {
		depth += *text == '{';
		depth -= *text == '}';
	}
	return text;
}

/* How much of @text belongs to the malformed event at its start, without spaces at the end. */
static size_t malformed_event_length(const char *text, bool in_group)
{
	const char *ends = in_group ? ",}" : ",";
	const char *end = text + strcspn(text, in_group ? "/{,}" : "/,");

	if (*end == '{')
		end = skip_braces(end + 1);
	/* A breakpoint's length follows a slash that has no partner. */
	else if (*end == '/' && !match_has_prefix(text, "mem:"))
		end = skip_terms(end + 1, ends);
	end += strcspn(end, ends);
	while (end > text && strchr(SYNTAX_SPACES, end[-1]))
		end--;
	return (size_t)(end - text);
}

const char *syntax_copy_error(struct arena *arena)
{
	const char *message = error_message();
	const char *second = strchr(message, '\n');
	char *copy;

	if (second)
		second += strspn(second, "\n ");
	copy = arena_strdup(arena, second && match_has_prefix(second, "^ ") ? second + 2 : message);
	for (char *at = copy; at && (at = strchr(at, '\n'));)
		*at = ' ';
	return copy;
}

/*
 * What Intel's metrics and libpfm4 write after a name in place of terms: ":c1", ":e=1". A number
 * follows each. "u0x" keeps its "0x", which distinguishes it from libpfm4's "u=1".
 */
static const struct {
	const char *prefix;
	size_t value_at;
	const char *term;
} shorthands[] = {
	{ "c", 1, "cmask" }, { "c=", 2, "cmask" }, { "e", 1, "edge" },	  { "e=", 2, "edge" },
	{ "i", 1, "inv" },   { "i=", 2, "inv" },   { "u0x", 1, "umask" },
};

/* False if @qualifier is no shorthand. The term's value points into it. */
static bool shorthand_expand(struct token qualifier, struct term *term)
{
	for (size_t i = 0; i < ARRAY_SIZE(shorthands); i++) {
		size_t at = shorthands[i].value_at;
		uint64_t value;

		if (!match_has_prefix(qualifier.text, shorthands[i].prefix) ||
		    number_parse_u64(qualifier.text + at, NUMBER_DECIMAL_OR_HEX, &value) == -EINVAL)
			continue;
		term->name = (struct token){ shorthands[i].term, qualifier.at };
		term->value = (struct token){ qualifier.text + at, qualifier.at + at };
		return true;
	}
	return false;
}

#define ENDS_WORD SYNTAX_SPACES ",:/{}='\""
#define ENDS_VALUE SYNTAX_SPACES ",/{}'\""

/* Far above any PMU's fields. Terms are compared with each other, so there must be a limit. */
enum {
	MOST_TERMS = 100
};

struct syntax_parser {
	struct event_list_syntax *list;
	const char *text;
	size_t at;
};

#define parse_error(parser, at, ...) error_at(EINVAL, (parser)->text, at, __VA_ARGS__)

static char peek(const struct syntax_parser *parser)
{
	return parser->text[parser->at];
}

static bool accept(struct syntax_parser *parser, char wanted)
{
	if (peek(parser) != wanted)
		return false;
	parser->at++;
	return true;
}

static void skip_spaces(struct syntax_parser *parser)
{
	parser->at += strspn(parser->text + parser->at, SYNTAX_SPACES);
}

static int take(struct syntax_parser *parser, size_t length, struct token *token)
{
	token->at = parser->at;
	token->text = arena_strndup(&parser->list->arena, parser->text + parser->at, length);
	parser->at += length;
	return token->text ? 0 : -ENOMEM;
}

static int take_until(struct syntax_parser *parser, const char *ends, const char *what,
		      struct token *token)
{
	size_t length = strcspn(parser->text + parser->at, ends);

	return length ? take(parser, length, token)
		      : parse_error(parser, parser->at, "expected %s", what);
}

static int parse_value(struct syntax_parser *parser, struct token *value)
{
	const char *start = parser->text + parser->at;
	const char *end;
	int err;

	if (*start != '\'' && *start != '"')
		return take_until(parser, ENDS_VALUE, "a value after '='", value);
	end = strchr(start + 1, *start);
	if (!end)
		return parse_error(parser, parser->at, "this quote is never closed");
	parser->at++;
	err = take(parser, (size_t)(end - start - 1), value);
	parser->at++;
	return err;
}

static int parse_term(struct syntax_parser *parser)
{
	struct term term = { 0 };
	int err;

	skip_spaces(parser);
	err = take_until(parser, ENDS_WORD, "a term, such as event=0x3c", &term.name);
	skip_spaces(parser);
	if (!err && accept(parser, '=')) {
		skip_spaces(parser);
		err = parse_value(parser, &term.value);
		skip_spaces(parser);
	}
	return err ? err : vec_push(&parser->list->terms, term);
}

static int parse_terms(struct syntax_parser *parser)
{
	int err;

	do {
		err = parse_term(parser);
	} while (!err && accept(parser, ','));
	return err;
}

static size_t occurrences(char letter, const char *letters, size_t length)
{
	size_t count = 0;

	for (size_t i = 0; i < length; i++)
		count += letters[i] == letter;
	return count;
}

/* Checks the @length letters at @text + @at. */
static int modifiers_check(const char *text, size_t at, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		char letter = text[at + i];
		size_t before = occurrences(letter, text + at, i);

		if (!strchr(MODIFIER_LETTERS, letter))
			return error_at(EINVAL, text, at + i,
					"unknown modifier; choose from u k h I G H p P S D W e b");
		if (letter == 'R')
			return error_at(EINVAL, text, at + i,
					"retire latency (R) needs sampling, and hwtally counts");
		if (letter == 'p' && before == 3)
			return error_at(EINVAL, text, at + i, "the highest precision is ppp");
		if (letter != 'p' && before)
			return error_at(EINVAL, text, at + i, "the modifier '%c' is given twice",
					letter);
	}
	return 0;
}

static int parse_modifiers(struct syntax_parser *parser, const char **modifiers)
{
	struct token token;
	int err = take_until(parser, ENDS_WORD, "modifiers, such as u or k, after ':'", &token);

	if (err)
		return err;
	*modifiers = token.text;
	return modifiers_check(parser->text, token.at, strlen(token.text));
}

/* What follows the first slash. */
static int parse_slashes(struct syntax_parser *parser, struct event_syntax *event)
{
	int err = 0;

	event->has_slashes = true;
	if (peek(parser) != '/')
		err = parse_terms(parser);
	if (err)
		return err;
	if (!accept(parser, '/'))
		return parse_error(parser, parser->at,
				   "expected ',' or the '/' that ends the terms");
	if (peek(parser) == ':')
		return parse_error(parser, parser->at, "modifiers follow the '/' without a colon");
	return strchr(ENDS_WORD, peek(parser)) ? 0 : parse_modifiers(parser, &event->modifiers);
}

static bool next_is(const struct syntax_parser *parser, char separator, const char *letters)
{
	return peek(parser) == separator && strspn(parser->text + parser->at + 1, letters) > 0;
}

static int parse_breakpoint(struct syntax_parser *parser, struct event_syntax *event)
{
	int err = take_until(parser, ENDS_WORD, "an address after 'mem:'", &event->tail);

	if (!err && next_is(parser, '/', "0123456789")) {
		parser->at++;
		err = take_until(parser, ENDS_WORD, "a length", &event->length);
	}
	if (!err && next_is(parser, ':', "rwx")) {
		parser->at++;
		err = take_until(parser, ENDS_WORD, "r, w or x", &event->access);
	}
	return err;
}

/* The parser is at the colon after @head. Is "a:b" a tracepoint, or a name with modifiers? */
static enum event_form form_before_colon(const struct syntax_parser *parser, const char *head)
{
	const char *tail = parser->text + parser->at + 1;
	size_t length = strcspn(tail, ENDS_WORD);
	struct generic_event generic;
	uint64_t number;

	if (!strcmp(head, "mem"))
		return FORM_BREAKPOINT;
	if (number_parse_u64(head, NUMBER_DECIMAL_OR_HEX, &number) != -EINVAL)
		return FORM_NUMERIC;
	if (generic_find(head, &generic) || generic_is_raw(head))
		return FORM_NAME;
	if (tail[length] != ':' && strspn(tail, MODIFIER_LETTERS) == length)
		return FORM_NAME;
	return FORM_TRACEPOINT;
}

/* No tracepoint's subsystem has a dot, or only capitals. "::" follows libpfm4's name of a PMU. */
static bool is_vendor_name(const struct syntax_parser *parser, const char *head)
{
	return parser->text[parser->at + 1] == ':' || strchr(head, '.') ||
	       (*head >= 'A' && *head <= 'Z' && !strpbrk(head, "abcdefghijklmnopqrstuvwxyz*?["));
}

/* The length of what follows the colon that the parser is at; 0 if that is no qualifier. */
static size_t qualifier_length(const struct syntax_parser *parser)
{
	const char *start = parser->text + parser->at + 1;
	size_t length;

	if (peek(parser) != ':')
		return 0;
	length = *start == ':';
	length += strcspn(start + length, ENDS_VALUE ":");
	return start[length] != ':' && strspn(start, MODIFIER_LETTERS) == length ? 0 : length;
}

/* "NAME:UMASK:c1": Intel's shorthands become terms, and the rest is a part of the name. */
static int parse_qualifiers(struct syntax_parser *parser, struct event_syntax *event)
{
	struct text name = { 0 };
	size_t length;
	int err = 0;

	text_add(&name, event->head.text);
	while (!err && (length = qualifier_length(parser))) {
		struct token qualifier;
		struct term term;

		parser->at++;
		err = take(parser, length, &qualifier);
		if (!err && shorthand_expand(qualifier, &term))
			err = vec_push(&parser->list->terms, term);
		else if (!err)
			text_printf(&name, ":%s", qualifier.text);
	}
	event->head.text = arena_take_text(&parser->list->arena, &name);
	return event->head.text ? err : -ENOMEM;
}

static int parse_body(struct syntax_parser *parser, struct event_syntax *event)
{
	int err = take_until(parser, ENDS_WORD, "an event", &event->head);

	if (err || peek(parser) != ':')
		return err;
	if (is_vendor_name(parser, event->head.text))
		return parse_qualifiers(parser, event);
	event->form = form_before_colon(parser, event->head.text);
	if (event->form == FORM_NAME)
		return 0;
	parser->at++;
	if (event->form == FORM_BREAKPOINT)
		return parse_breakpoint(parser, event);
	return take_until(parser, ENDS_WORD,
			  event->form == FORM_NUMERIC ? "a config after the type" : "a tracepoint",
			  &event->tail);
}

static int parse_event(struct syntax_parser *parser, size_t group)
{
	struct event_syntax event = { .group = group, .modifiers = "", .group_modifiers = "" };
	size_t start = parser->at;
	int err;

	event.first_term = parser->list->terms.count;
	err = parse_body(parser, &event);
	if (!err && accept(parser, '/'))
		err = parse_slashes(parser, &event);
	else if (!err && accept(parser, ':'))
		err = parse_modifiers(parser, &event.modifiers);
	if (err)
		return err;
	event.term_count = parser->list->terms.count - event.first_term;
	if (event.term_count > MOST_TERMS)
		return parse_error(parser, start, "an event may have at most %d terms", MOST_TERMS);
	event.text = arena_strndup(&parser->list->arena, parser->text + start, parser->at - start);
	return event.text ? vec_push(&parser->list->events, event) : -ENOMEM;
}

/* Moves past the brace, and the group's name before it, which nothing shows. */
static bool accept_group(struct syntax_parser *parser)
{
	size_t name_length = strcspn(parser->text + parser->at, ENDS_WORD);

	if (parser->text[parser->at + name_length] != '{')
		return false;
	parser->at += name_length + 1;
	return true;
}

static bool can_recover(const struct syntax_parser *parser, int err)
{
	return err && err != -ENOMEM && parser->list->keeps_going;
}

/* Adds the text from @start to the next event as a malformed event, and moves past it. */
static int add_malformed(struct syntax_parser *parser, size_t start, size_t group)
{
	struct event_syntax event = {
		.form = FORM_MALFORMED,
		.error = syntax_copy_error(&parser->list->arena),
		.modifiers = "",
		.group_modifiers = "",
	};
	size_t length = malformed_event_length(parser->text + start, group);

	event.text = arena_strndup(&parser->list->arena, parser->text + start, length);
	parser->at = start + length;
	skip_spaces(parser);
	return event.text && event.error ? vec_push(&parser->list->events, event) : -ENOMEM;
}

static int expect_end(struct syntax_parser *parser, size_t group)
{
	skip_spaces(parser);
	if (!peek(parser) || peek(parser) == ',' || (group && peek(parser) == '}'))
		return 0;
	return parse_error(parser, parser->at, "expected ',' or the %s",
			   group ? "'}' that ends the group" : "end of the events");
}

/* An event and the spaces around it. */
static int parse_whole_event(struct syntax_parser *parser, size_t group)
{
	size_t count = parser->list->events.count;
	size_t start;
	int err;

	skip_spaces(parser);
	/* perf skips it, and so scripts have "/software/config=3/". */
	accept(parser, '/');
	start = parser->at;
	if (accept_group(parser))
		err = parse_error(parser, parser->at - 1, "a group cannot hold another group");
	else
		err = parse_event(parser, group);
	if (!err)
		err = expect_end(parser, group);
	if (!can_recover(parser, err))
		return err;
	parser->list->events.count = count;
	return add_malformed(parser, start, group);
}

static int parse_group_end(struct syntax_parser *parser, const char **modifiers)
{
	int err = 0;

	if (!accept(parser, '}'))
		return parse_error(parser, parser->at,
				   "expected ',' or the '}' that ends the group");
	if (accept(parser, ':'))
		err = parse_modifiers(parser, modifiers);
	return err ? err : expect_end(parser, 0);
}

/* What the group's end would have asked of its members is unknown, so none can be counted. */
static int invalidate_group(struct syntax_parser *parser, size_t first)
{
	struct event_list_syntax *list = parser->list;
	const char *message = syntax_copy_error(&list->arena);

	for (size_t i = first; i < list->events.count; i++) {
		list->events.items[i].form = FORM_MALFORMED;
		list->events.items[i].error = message;
	}
	parser->at += strcspn(parser->text + parser->at, ",");
	return message ? 0 : -ENOMEM;
}

static int inherit_modifiers(struct arena *arena, struct event_syntax *event, const char *group)
{
	const char *own = event->modifiers;
	char *added = arena_alloc(arena, strlen(group) + 1);

	event->group_modifiers = added;
	for (size_t i = 0; added && group[i]; i++) {
		if (occurrences(group[i], group, i) >= occurrences(group[i], own, strlen(own)))
			*added++ = group[i];
	}
	return added ? 0 : -ENOMEM;
}

static int parse_group(struct syntax_parser *parser)
{
	struct event_list_syntax *list = parser->list;
	size_t first = list->events.count;
	const char *modifiers = "";
	int err;

	list->group_count++;
	do {
		err = parse_whole_event(parser, list->group_count);
	} while (!err && accept(parser, ','));
	if (!err)
		err = parse_group_end(parser, &modifiers);
	if (can_recover(parser, err))
		return invalidate_group(parser, first);
	for (size_t i = first; !err && i < list->events.count; i++)
		err = inherit_modifiers(&list->arena, &list->events.items[i], modifiers);
	return err;
}

int syntax_parse(const char *text, struct event_list_syntax *list)
{
	struct syntax_parser parser = { .list = list, .text = text };
	int err;

	list->text = text;
	do {
		skip_spaces(&parser);
		err = accept_group(&parser) ? parse_group(&parser) : parse_whole_event(&parser, 0);
	} while (!err && accept(&parser, ','));
	return err;
}

int syntax_parse_terms(const char *text, struct event_list_syntax *list)
{
	struct syntax_parser parser = { .list = list, .text = text };
	int err;

	list->text = text;
	err = parse_terms(&parser);
	if (!err && peek(&parser))
		return parse_error(&parser, parser.at, "expected ',' or the end of the terms");
	return err;
}

void syntax_free(struct event_list_syntax *list)
{
	vec_free(&list->events);
	vec_free(&list->terms);
	arena_free(&list->arena);
}
