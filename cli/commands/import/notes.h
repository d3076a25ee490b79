/* SPDX-License-Identifier: MIT */
/* What an import passed over. People get the first of each kind and a total, or all with -v. */
#pragma once

#include "run/progress.h"

#include <stddef.h>

enum note_kind {
	NOTE_ABSENT,
	NOTE_METRIC,
	NOTE_NO_STANDARD,
	NOTE_DAMAGED,
	NOTE_KINDS,
};

enum {
	NOTE_SIZE = 1024
};

struct notes {
	bool verbose;
	struct progress progress;
	size_t counts[NOTE_KINDS];
	char first[NOTE_KINDS][NOTE_SIZE];
};

/* Only the first line of the text is kept. */
void notes_add(struct notes *notes, enum note_kind kind, const char *format, ...) PRINTF_LIKE(3, 4);

void notes_summarise(const struct notes *notes);
