/* SPDX-License-Identifier: MIT */
/*
 * list       = item { "," item }
 * item       = event | [ word ] "{" event { "," event } "}" [ ":" modifiers ]
 * event      = body [ ":" modifiers | "/" [ term { "," term } ] "/" [ modifiers ] ]
 * body       = word | number ":" number | word ":" word
 *            | "mem:" number [ "/" number ] [ ":" access ]
 * term       = word [ "=" value ]
 */
#include "event/syntax.h"

#include <string.h>

#include "base/number.h"
#include "event/generic.h"
#include "event/modifiers.h"

#define SPACES " \t\r\n"
#define ENDS_WORD SPACES ",:/{}='\""
#define ENDS_VALUE SPACES ",/{}'\""

struct parser {
	struct event_list_syntax *list;
	const char *text;
	size_t at;
};

#define fault(parser, at, ...) error_at(EINVAL, (parser)->text, at, __VA_ARGS__)

static char peek(const struct parser *parser)
{
	return parser->text[parser->at];
}

static bool accept(struct parser *parser, char wanted)
{
	if (peek(parser) != wanted)
		return false;
	parser->at++;
	return true;
}

static void skip_spaces(struct parser *parser)
{
	parser->at += strspn(parser->text + parser->at, SPACES);
}

static int take(struct parser *parser, size_t length, struct token *token)
{
	token->at = parser->at;
	token->text = arena_strndup(&parser->list->arena, parser->text + parser->at, length);
	parser->at += length;
	return token->text ? 0 : -ENOMEM;
}

static int take_until(struct parser *parser, const char *ends, const char *what,
		      struct token *token)
{
	size_t length = strcspn(parser->text + parser->at, ends);

	return length ? take(parser, length, token)
		      : fault(parser, parser->at, "expected %s", what);
}

static int parse_value(struct parser *parser, struct token *value)
{
	const char *start = parser->text + parser->at;
	const char *end;
	int err;

	if (*start != '\'' && *start != '"')
		return take_until(parser, ENDS_VALUE, "a value after '='", value);
	end = strchr(start + 1, *start);
	if (!end)
		return fault(parser, parser->at, "this quote is never closed");
	parser->at++;
	err = take(parser, (size_t)(end - start - 1), value);
	parser->at++;
	return err;
}

static int parse_term(struct parser *parser)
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

static int parse_terms(struct parser *parser)
{
	int err;

	do {
		err = parse_term(parser);
	} while (!err && accept(parser, ','));
	return err;
}

static int parse_modifiers(struct parser *parser, const char **modifiers)
{
	struct token token;
	int err = take_until(parser, ENDS_WORD, "modifiers, such as u or k, after ':'", &token);

	if (err)
		return err;
	*modifiers = token.text;
	return modifiers_check(parser->text, token.at, strlen(token.text));
}

/* What follows the first slash. */
static int parse_slashes(struct parser *parser, struct event_syntax *event)
{
	int err = 0;

	event->has_slashes = true;
	event->first_term = parser->list->terms.count;
	if (peek(parser) != '/')
		err = parse_terms(parser);
	if (err)
		return err;
	event->term_count = parser->list->terms.count - event->first_term;
	if (!accept(parser, '/'))
		return fault(parser, parser->at, "expected ',' or the '/' that ends the terms");
	if (peek(parser) == ':')
		return fault(parser, parser->at, "modifiers follow the '/' without a colon");
	return strchr(ENDS_WORD, peek(parser)) ? 0 : parse_modifiers(parser, &event->modifiers);
}

static bool next_is(const struct parser *parser, char separator, const char *letters)
{
	return peek(parser) == separator && strspn(parser->text + parser->at + 1, letters) > 0;
}

static int parse_breakpoint(struct parser *parser, struct event_syntax *event)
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

/* The parser stands at the colon after @head. Is "a:b" a tracepoint, or a name with modifiers? */
static enum event_form form_before_colon(const struct parser *parser, const char *head)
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

static int parse_body(struct parser *parser, struct event_syntax *event)
{
	int err = take_until(parser, ENDS_WORD, "an event", &event->head);

	if (err || peek(parser) != ':')
		return err;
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

static int parse_event(struct parser *parser, size_t group)
{
	struct event_syntax event = { .group = group, .modifiers = "", .group_modifiers = "" };
	size_t start = parser->at;
	int err = parse_body(parser, &event);

	if (!err && accept(parser, '/'))
		err = parse_slashes(parser, &event);
	else if (!err && accept(parser, ':'))
		err = parse_modifiers(parser, &event.modifiers);
	if (err)
		return err;
	event.text = arena_strndup(&parser->list->arena, parser->text + start, parser->at - start);
	return event.text ? vec_push(&parser->list->events, event) : -ENOMEM;
}

/* Moves past the brace, and the group's name before it, which nothing shows. */
static bool accept_group(struct parser *parser)
{
	size_t name_length = strcspn(parser->text + parser->at, ENDS_WORD);

	if (parser->text[parser->at + name_length] != '{')
		return false;
	parser->at += name_length + 1;
	return true;
}

static int parse_member(struct parser *parser)
{
	int err;

	skip_spaces(parser);
	if (accept_group(parser))
		return fault(parser, parser->at - 1, "a group cannot hold another group");
	err = parse_event(parser, parser->list->group_count);
	skip_spaces(parser);
	return err;
}

static int parse_group(struct parser *parser)
{
	struct event_list_syntax *list = parser->list;
	size_t first = list->events.count;
	const char *modifiers = "";
	int err;

	list->group_count++;
	do {
		err = parse_member(parser);
	} while (!err && accept(parser, ','));
	if (!err && !accept(parser, '}'))
		return fault(parser, parser->at, "expected ',' or the '}' that ends the group");
	if (!err && accept(parser, ':'))
		err = parse_modifiers(parser, &modifiers);
	for (size_t i = first; i < list->events.count; i++)
		list->events.items[i].group_modifiers = modifiers;
	return err;
}

int syntax_parse(const char *text, struct event_list_syntax *list)
{
	struct parser parser = { .list = list, .text = text };
	int err;

	list->text = text;
	do {
		skip_spaces(&parser);
		err = accept_group(&parser) ? parse_group(&parser) : parse_event(&parser, 0);
		skip_spaces(&parser);
	} while (!err && accept(&parser, ','));
	if (!err && peek(&parser))
		return fault(&parser, parser.at, "expected ',' or the end of the events");
	return err;
}

int syntax_parse_terms(const char *text, struct event_list_syntax *list)
{
	struct parser parser = { .list = list, .text = text };
	int err;

	list->text = text;
	err = parse_terms(&parser);
	if (!err && peek(&parser))
		return fault(&parser, parser.at, "expected ',' or the end of the terms");
	return err;
}

void syntax_free(struct event_list_syntax *list)
{
	vec_free(&list->events);
	vec_free(&list->terms);
	arena_free(&list->arena);
}
