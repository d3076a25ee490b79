/* SPDX-License-Identifier: MIT */
/* What the command needs of a struct hwt_writer, beyond the public API. */
#pragma once

#include "format/destination.h"
#include "format/format.h"
#include "format/record.h"

/* Writes all the rows with one write(). perf's layouts and documents hold no listings. */
int writer_listing(struct hwt_writer *writer, const struct listing *listing);

/* Writes a paragraph, wrapped like a listing. Only a table shows it. "" is an empty line. */
int writer_note(struct hwt_writer *writer, const char *note);

/* The same for "[3] @note", whose later lines are indented. */
int writer_footnote(struct hwt_writer *writer, size_t number, const char *note);

/* Writes @text as it is, for a format that its command makes by itself. */
int writer_text(struct hwt_writer *writer, const struct text *text);

/* Sets or clears HWT_WRITER_BOUNDS, for the frames that follow. */
void writer_set_bounds(struct hwt_writer *writer, bool shows_bounds);

/* Makes one table of all snippets. Otherwise each is written at once, as a table of its own. */
void writer_hold_snippets(struct hwt_writer *writer);

const struct format *writer_format(const struct hwt_writer *writer);

/* For destination_reserve(), on a writer with HWT_WRITER_ATOMIC and no callback. */
struct destination *writer_destination(struct hwt_writer *writer);

/* The meta record, as it was filled in. */
const struct hwt_meta *writer_meta(const struct hwt_writer *writer);

/* Does what HWT_WRITER_RANK does, but refuses no path. It must precede the first write. */
int writer_set_rank(struct hwt_writer *writer, const struct job_rank *rank);

/* Whether @fd is a terminal. If so, gets its @width if it has one, and whether to use @colour. */
bool terminal_probe(int fd, size_t *width, bool *colour);
