/* SPDX-License-Identifier: MIT */
#include "commands/import/notes.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "command.h"

static const struct {
	const char *one;
	const char *many;
} phrases[NOTE_KINDS] = {
	[NOTE_ABSENT] = { "table that the mapfile names is absent",
			  "tables that the mapfile names are absent" },
	[NOTE_METRIC] = { "metric does not parse and is skipped",
			  "metrics do not parse and are skipped" },
	[NOTE_NO_STANDARD] = { "entry lacks its ArchStdEvent and is skipped",
			       "entries lack their ArchStdEvent and are skipped" },
	[NOTE_DAMAGED] = { "entry is damaged and is skipped",
			   "entries are damaged and are skipped" },
};

void notes_add(struct notes *notes, enum note_kind kind, const char *format, ...)
{
	char note[NOTE_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(note, sizeof(note), format, args);
	va_end(args);
	*strchrnul(note, '\n') = '\0';
	if (!notes->counts[kind]++)
		memcpy(notes->first[kind], note, strlen(note) + 1);
	if (notes->verbose) {
		progress_erase(&notes->progress);
		command_say("%s: %s", kind == NOTE_ABSENT ? "absent" : "skipped", note);
	}
}

void notes_summarise(const struct notes *notes)
{
	for (int kind = 0; kind < NOTE_KINDS; kind++) {
		size_t count = notes->counts[kind];
		const char *phrase = count == 1 ? phrases[kind].one : phrases[kind].many;

		if (count && notes->verbose)
			command_say("%zu %s", count, phrase);
		else if (count)
			command_say("%zu %s%s: %s", count, phrase,
				    count > 1 ? " (-v shows all); the first" : "",
				    notes->first[kind]);
	}
}
