/* SPDX-License-Identifier: MIT */
#include "format/utf8.h"

#include "base/macros.h"

/* wcwidth() needs a locale. These are the large blocks of marks, East Asian scripts and emoji. */
static const struct {
	uint32_t first;
	uint32_t last;
	size_t width;
} unusual_widths[] = {
	{ 0x0300, 0x036f, 0 },	 { 0x1100, 0x115f, 2 },	  { 0x200b, 0x200f, 0 },
	{ 0x2e80, 0xa4cf, 2 },	 { 0xac00, 0xd7a3, 2 },	  { 0xf900, 0xfaff, 2 },
	{ 0xfe00, 0xfe0f, 0 },	 { 0xfe30, 0xfe6f, 2 },	  { 0xff01, 0xff60, 2 },
	{ 0xffe0, 0xffe6, 2 },	 { 0x1f300, 0x1f64f, 2 }, { 0x1f680, 0x1f6ff, 2 },
	{ 0x1f900, 0x1faff, 2 }, { 0x20000, 0x3fffd, 2 },
};

size_t utf8_decode(const char *bytes, size_t length, uint32_t *code)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	uint32_t lead = (unsigned char)bytes[0];
	size_t size = 2 + (size_t)(lead >= 0xe0) + (size_t)(lead >= 0xf0);

	*code = lead;
	if (lead < 0x80)
		return 1;
	if (lead < 0xc0 || lead > 0xf4 || size > length)
		return 0;

	*code = lead & (0x7fU >> size);
	for (size_t i = 1; i < size; i++) {
		uint32_t byte = (unsigned char)bytes[i];

		if ((byte & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (byte & 0x3f);
	}
	if (*code < least[size] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return size;
}

static size_t code_width(uint32_t code)
{
	for (size_t i = 0; i < ARRAY_SIZE(unusual_widths) && code >= unusual_widths[i].first; i++)
		if (code <= unusual_widths[i].last)
			return unusual_widths[i].width;
	return 1;
}

size_t utf8_width(const char *bytes, size_t length)
{
	size_t at = 0;
	size_t width;

	while (at < length && (unsigned char)bytes[at] < 0x80)
		at++;
	for (width = at; at < length;) {
		uint32_t code;
		size_t size = utf8_decode(bytes + at, length - at, &code);

		width += size ? code_width(code) : 1;
		at += size ? size : 1;
	}
	return width;
}
