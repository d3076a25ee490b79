/* SPDX-License-Identifier: MIT */
#include "format/footnotes.h"

#include <search.h>
#include <string.h>

#include "format/escape.h"

struct footnote {
	const char *reason;
	size_t number;
	unsigned int next_edition; /* the first in which it has not been told */
	struct footnote *next_due;
};

static int compare_reasons(const void *a, const void *b)
{
	return strcmp(((const struct footnote *)a)->reason, ((const struct footnote *)b)->reason);
}

static struct footnote *find_or_make(struct footnotes *footnotes, const char *reason)
{
	struct footnote key = { .reason = reason };
	struct footnote **found = tfind(&key, &footnotes->tree, compare_reasons);
	struct footnote *note;

	if (found)
		return *found;
	note = arena_alloc(&footnotes->arena, sizeof(*note));
	if (!note)
		return NULL;
	note->reason = arena_strdup(&footnotes->arena, reason);
	if (!note->reason || !tsearch(note, &footnotes->tree, compare_reasons))
		return NULL;
	note->number = ++footnotes->count;
	return note;
}

int footnotes_refer(struct footnotes *footnotes, const char *reason, size_t *number)
{
	struct footnote *note = find_or_make(footnotes, reason);

	if (!note)
		return error_no_memory();
	*number = note->number;
	if (note->next_edition > footnotes->edition)
		return 0;

	note->next_edition = footnotes->edition + 1;
	note->next_due = NULL;
	if (footnotes->first_due)
		footnotes->last_due->next_due = note;
	else
		footnotes->first_due = note;
	footnotes->last_due = note;
	return 0;
}

void footnotes_add_due(struct footnotes *footnotes, struct write_buffer *page)
{
	struct text *text = &page->text;

	for (const struct footnote *note = footnotes->first_due; note; note = note->next_due) {
		size_t start = text->length;

		text_add_char(text, '[');
		text_add_u64(text, note->number);
		text_add(text, "] ");
		wrap_add(text, note->reason, text->length - start, text->length - start,
			 page->width);
	}
	footnotes->first_due = NULL;
}

void footnotes_start_again(struct footnotes *footnotes)
{
	footnotes->edition++;
	footnotes->first_due = NULL;
}

static void leave_to_arena(void *note UNUSED)
{
}

void footnotes_free(struct footnotes *footnotes)
{
	tdestroy(footnotes->tree, leave_to_arena);
	arena_free(&footnotes->arena);
}
