/* SPDX-License-Identifier: MIT */
#include "base/text_input.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/*
 * glibc's UTF-16 is a module, which a static program cannot count on. UCS-2 is built in, but a
 * character above U+FFFF then damages its line.
 */
#ifdef HWTALLY_FULLY_STATIC
#define UTF16 "UCS-2"
#else
#define UTF16 "UTF-16"
#endif

enum {
	BLOCK_BYTES = 32 << 10
};

int text_input_open(struct text_input *input, const char *path)
{
	*input = (struct text_input){ .name = "standard input", .fd = STDIN_FILENO };
	if (!strcmp(path, "-"))
		return 0;
	input->name = path;
	input->fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	input->owns_fd = input->fd >= 0;
	return input->owns_fd ? 0 : error_from_errno("cannot read '%s'", path);
}

static ssize_t read_raw(struct text_input *input, char *bytes, size_t size)
{
	ssize_t got;

	if (input->at_end)
		return 0;
	if (input->memory) {
		got = (ssize_t)MIN(size, input->memory_size - input->offset);
		memcpy(bytes, input->memory + input->offset, (size_t)got);
	} else {
		while ((got = read(input->fd, bytes, size)) < 0) {
			if (errno != EINTR || input->is_interruptible)
				return error_from_errno("cannot read '%s'", input->name);
		}
	}
	input->offset += (uint64_t)got;
	input->at_end = !got;
	return got;
}

/* Decodes what was read before, and returns the length of the result. */
static size_t decode(struct text_input *input, char *bytes, size_t size)
{
	struct text *raw = &input->undecoded;
	size_t left = raw->length;
	char *from = raw->bytes;
	char *to = bytes;

	if (iconv(input->decoder, &from, &left, &to, &size) == SIZE_MAX && to == bytes &&
	    (errno == EILSEQ || input->at_end)) {
		*to++ = '\0';
		left -= MIN(left, 2);
	}
	memmove(raw->bytes, raw->bytes + raw->length - left, left);
	text_truncate(raw, left);
	return (size_t)(to - bytes);
}

ssize_t text_input_read(struct text_input *input, char *bytes, size_t size)
{
	for (;;) {
		const bool is_first = !input->offset;
		ssize_t got = input->decoder ? (ssize_t)decode(input, bytes, size) : 0;

		if (got)
			return got;
		got = read_raw(input, bytes, size);
		/* A UTF-16 mark starts with 0xff or 0xfe, neither of which occurs in UTF-8. */
		if (got > 0 && is_first && (unsigned char)*bytes >= 0xfe &&
		    (got == 1 || (char)(bytes[0] ^ 1) == bytes[1])) {
			input->decoder = iconv_open("UTF-8", *bytes & 1 ? UTF16 "LE" : UTF16 "BE");
			if ((intptr_t)input->decoder == -1) {
				input->decoder = NULL;
				return error_from_errno("cannot decode the UTF-16 of '%s'",
							input->name);
			}
		}
		if (got < 0 || !input->decoder || (!got && !input->undecoded.length))
			return got;
		text_add_bytes(&input->undecoded, bytes, (size_t)got);
		if (text_check(&input->undecoded))
			return -ENOMEM;
	}
}

size_t text_mark_length(const char *text)
{
	size_t length = 0;

	while (text[length] == '\xef' && !strncmp(text + length + 1, "\xbb\xbf", 2))
		length += 3;
	return length;
}

/* Drops the lines that were taken, and reads on. A NUL follows the buffer's bytes. */
static int refill(struct text_input *input)
{
	const size_t kept = input->buffer.count - input->next;
	ssize_t got;

	if (vec_reserve(&input->buffer, kept + BLOCK_BYTES))
		return -ENOMEM;
	if (input->next)
		memmove(input->buffer.items, input->buffer.items + input->next, kept);
	input->next = 0;
	got = text_input_read(input, input->buffer.items + kept, BLOCK_BYTES - 1);
	input->buffer.count = kept + (size_t)MAX(got, 0);
	input->buffer.items[input->buffer.count] = '\0';
	return (int)got;
}

/*
 * Takes as `line` the bytes up to a line end, a NUL or the end of the file, or somewhat more than
 * @most of them. Returns '\n' if it took a line end too. At a NUL it sets `in_bad_line`.
 */
static int take_line(struct text_input *input, size_t most)
{
	int got = 1;
	char stop;

	input->length = 0;
	do {
		if (input->next + input->length == input->buffer.count && (got = refill(input)) < 0)
			return got;
		input->next += input->after_return && input->buffer.items[input->next] == '\n';
		input->after_return = false;
		input->line = input->buffer.items + input->next;
		input->length += strcspn(input->line + input->length, "\r\n");
	} while (got && input->next + input->length == input->buffer.count &&
		 input->length <= most);

	input->next += input->length;
	if (input->next == input->buffer.count)
		return 0;
	stop = input->buffer.items[input->next++];
	input->line[input->length] = '\0';
	input->after_return = stop == '\r';
	input->in_bad_line = !stop;
	return stop ? '\n' : 0;
}

int text_input_read_all(struct text_input *input, size_t most_mib, struct text *text)
{
	int end;

	do {
		end = take_line(input, most_mib << 20);
		if (end < 0)
			return end;
		if (input->in_bad_line)
			return error_set(EINVAL, "'%s' is binary; save it as UTF-8 text",
					 input->name);
		if (text->length + input->length > most_mib << 20)
			return error_set(EFBIG, "'%s' is over the limit of %zu MiB; split it",
					 input->name, most_mib);
		text_add(text, input->line + text_mark_length(input->line));
		text_add(text, end ? "\n" : "");
	} while (end && !text->failed);
	return text_check(text);
}

static int skip_bad_line(struct text_input *input)
{
	const uint64_t start = input->offset;
	struct stat status;
	const bool may_be_endless =
		!input->memory && !fstat(input->fd, &status) && !S_ISREG(status.st_mode);
	int end = 0;

	while (!end && (!input->at_end || input->next < input->buffer.count)) {
		if (may_be_endless && input->offset - start > TEXT_LINE_ENDLESS_MIB << 20) {
			error_describe("the line has no end within %d MiB; give lines of text",
				       TEXT_LINE_ENDLESS_MIB);
			return text_input_blame(input, -EFBIG);
		}
		end = take_line(input, 0);
	}
	input->in_bad_line = end < 0;
	return MIN(end, 0);
}

int text_input_next_line(struct text_input *input)
{
	/* Not sooner, so that a caller who gives up does not wait for an endless line. */
	int end = input->in_bad_line ? skip_bad_line(input) : 0;
	size_t mark;

	end = end ? end : take_line(input, TEXT_LINE_MOST_BYTES);
	if (end < 0)
		return end;
	input->number++;
	if (input->length > TEXT_LINE_MOST_BYTES) {
		input->in_bad_line = !end;
		error_describe("the line is over %d MiB long; break it up", TEXT_LINE_MOST_MIB);
		return text_input_blame(input, -EBADMSG);
	}
	if (input->in_bad_line) {
		error_describe(
			"there is a NUL byte or a bad character; save the file as UTF-8 text");
		return text_input_blame(input, -EBADMSG);
	}
	mark = text_mark_length(input->line);
	input->line += mark;
	input->length -= mark;
	return end || input->length;
}

int text_input_next_content(struct text_input *input)
{
	int result;

	while ((result = text_input_next_line(input)) > 0) {
		while (input->length && strchr(" \t", input->line[input->length - 1]))
			input->line[--input->length] = '\0';
		input->line += strspn(input->line, " \t");
		input->length = strlen(input->line);
		if (input->length && *input->line != '#')
			break;
	}
	return result;
}

int text_input_blame(const struct text_input *input, int err)
{
	error_describe("%s:%zu: %s", input->name, input->number, error_message());
	return err;
}

void text_input_close(struct text_input *input)
{
	if (input->owns_fd)
		close(input->fd);
	if (input->decoder)
		iconv_close(input->decoder);
	text_free(&input->undecoded);
	vec_free(&input->buffer);
}

/* Cells */

void cells_guess_separator(struct cells *cells, const char *header)
{
	static const char candidates[] = "\t,;|";
	size_t counts[sizeof(candidates)] = { 0 };
	size_t length = strlen(header);
	size_t best = 0;
	bool is_quoted = false;

	while (length && strchr(" \t", header[length - 1]))
		length--;
	for (size_t i = 0; i < length; i++) {
		is_quoted ^= header[i] == '"';
		counts[strchrnul(candidates, header[i]) - candidates] += !is_quoted;
	}
	/* Names hold no tabs. With one column a tab is safest, since its cells may hold commas. */
	for (size_t i = 1; candidates[i] && !counts[0]; i++)
		best = counts[i] > counts[best] ? i : best;
	cells->separator[0] = candidates[best];
	cells->separator[1] = '\0';
}

bool cells_is_separator_hint(const char *line)
{
	return !strncmp(line, "sep=", strlen("sep=")) && strlen(line) == strlen("sep=;");
}

static bool is_padding(const struct cells *cells, char c)
{
	return cells->trims && (c == ' ' || c == '\t') && c != *cells->separator;
}

static bool ends_cell(const struct cells *cells, const char *at)
{
	const char *separator = cells->separator;

	return !*at ||
	       (*at == *separator && (!separator[1] || !strncmp(at, separator, strlen(separator))));
}

/* Moves a quoted text from @at to @out. Returns what follows its closing quote, or NULL. */
static char *unquote(struct cells *cells, char *at, char *out)
{
	for (; *at && (*at != '"' || at[1] == '"'); at++) {
		at += *at == '"';
		*out++ = *at;
	}
	cells->is_open = !*at;
	*out = '\0';
	if (cells->is_open) {
		cells->bytes.count = (size_t)(out - cells->bytes.items);
		return NULL;
	}
	while (is_padding(cells, *++at))
		continue;
	return at;
}

/* Starts a cell at @at. Returns what follows it, or NULL if its quote is not closed. */
static char *take_cell(struct cells *cells, char *at)
{
	const char first = *cells->separator;
	char *cell;

	while (is_padding(cells, *at))
		at++;
	cell = cells->items[cells->count++] = at;
	if (*at == '"' && !cells->ignores_quotes)
		return unquote(cells, at + 1, cell);
	while (*at && (*at != first || !ends_cell(cells, at)))
		at++;
	for (char *end = at; end > cell && is_padding(cells, end[-1]);)
		*--end = '\0';
	return at;
}

static int split(struct cells *cells, char *at)
{
	for (const size_t length = strlen(cells->separator);; at += length) {
		if (cells->count == cells->capacity && vec_reserve(cells, cells->count + 1))
			return -ENOMEM;
		at = cells->is_open ? unquote(cells, at, at) : take_cell(cells, at);
		if (!at)
			return error_set(EBADMSG, "a quote is never closed");
		if (!ends_cell(cells, at))
			return error_set(EBADMSG, "a quote is not closed at the end of its cell; "
						  "write \"\" for a quote inside a cell");
		if (!*at)
			return 0;
		*at = '\0';
	}
}

int cells_split(struct cells *cells, const char *line)
{
	const size_t size = strlen(line) + 1;

	cells->count = 0;
	cells->is_open = false;
	if (vec_reserve(&cells->bytes, size))
		return -ENOMEM;
	return split(cells, memcpy(cells->bytes.items, line, size));
}

int cells_continue(struct cells *cells, const char *line)
{
	const uintptr_t before = (uintptr_t)cells->bytes.items;
	const size_t size = strlen(line) + 1;
	char *at;

	if (vec_reserve(&cells->bytes, cells->bytes.count + 1 + size))
		return -ENOMEM;
	for (size_t i = 0; before != (uintptr_t)cells->bytes.items && i < cells->count; i++)
		cells->items[i] = cells->bytes.items + ((uintptr_t)cells->items[i] - before);
	at = cells->bytes.items + cells->bytes.count;
	*at++ = '\n';
	return split(cells, memcpy(at, line, size));
}

size_t cells_width(const struct cells *cells, size_t least)
{
	size_t count = cells->count;

	while (count > least && !*cells->items[count - 1])
		count--;
	return count;
}

void cells_free(struct cells *cells)
{
	vec_free(cells);
	vec_free(&cells->bytes);
}
