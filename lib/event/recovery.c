/* SPDX-License-Identifier: MIT */
#include "event/recovery.h"

#include <string.h>

#include "base/match.h"
#include "event/syntax.h"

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
 * Commas between slashes separate terms, but the fault may be that the second slash is missing.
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

size_t recovery_event_length(const char *text, bool in_group)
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

const char *recovery_complaint(struct arena *arena)
{
	const char *message = error_message();
	const char *second_line = strchr(message, '\n');

	if (second_line)
		message = second_line + strspn(second_line, "\n ^");
	return arena_strdup(arena, message);
}
