/* SPDX-License-Identifier: MIT */
#include "base/error.h"

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <hwtally/hwtally.h>

#include "base/number.h"

enum {
	MESSAGE_SIZE = 1024,
	/* How much of a long text is shown on each side of the caret. */
	CONTEXT_BYTES = 32,
};

static _Thread_local char message[MESSAGE_SIZE];

void error_describe(const char *format, ...)
{
	char fresh[MESSAGE_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(fresh, sizeof(fresh), format, args);
	va_end(args);
	memcpy(message, fresh, strlen(fresh) + 1);
}

static bool continues_character(char byte)
{
	return ((unsigned char)byte & 0xc0) == 0x80;
}

void error_describe_at(const char *text, size_t offset, const char *format, ...)
{
	char complaint[MESSAGE_SIZE / 2];
	char shown[4 * CONTEXT_BYTES];
	size_t start = offset > CONTEXT_BYTES ? offset - CONTEXT_BYTES : 0;
	size_t length = 0;
	int column = 0;
	va_list args;

	va_start(args, format);
	vsnprintf(complaint, sizeof(complaint), format, args);
	va_end(args);

	while (start < offset && continues_character(text[start]))
		start++;
	for (size_t i = start; text[i] && length < sizeof(shown) - 1; i++) {
		if (i >= offset + CONTEXT_BYTES && !continues_character(text[i]))
			break;
		/* One column for each character, or the caret would miss. */
		shown[length] = text[i];
		if ((unsigned char)text[i] < ' ' || text[i] == '\x7f')
			shown[length] = '?';
		length++;
		column += i < offset && !continues_character(text[i]);
	}
	shown[length] = '\0';
	error_describe("%s%s%s\n%*s^ %s", start ? "..." : "", shown,
		       text[start + length] ? "..." : "", column + (start ? 3 : 0), "", complaint);
}

int error_from_errno(const char *format, ...)
{
	int code = errno > 0 ? errno : EIO;
	char what[MESSAGE_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(what, sizeof(what), format, args);
	va_end(args);
	return error_set(code, "%s: %s", what, error_text(code));
}

const char *error_text(int code)
{
	return strerror_l(code, number_c_locale());
}

const char *error_message(void)
{
	return message;
}

const char *hwt_error_message(void)
{
	return message;
}

static _Thread_local unsigned int count;
static _Thread_local int latest;

int shortage_note(int result)
{
	if (result == -ENOMEM || result == -EMFILE || result == -ENFILE) {
		count++;
		latest = result;
	}
	/* Callers pass -ENOMEM on as it is, since an allocator has always set the message. */
	return result == -ENOMEM ? error_no_memory() : result;
}

unsigned int shortage_mark(void)
{
	return count;
}

bool shortage_since(unsigned int mark)
{
	return count != mark;
}

int shortage_check(unsigned int mark, int result)
{
	if (!shortage_since(mark))
		return result;
	if (latest == -ENOMEM)
		return error_no_memory();
	return error_set(-latest, "too few file descriptors to read sysfs and procfs; raise %s",
			 latest == -EMFILE ? "ulimit -n" : "fs.file-max");
}
