/* SPDX-License-Identifier: MIT */
#include "event/modifiers.h"

#include <string.h>

static size_t occurrences(char letter, const char *letters, size_t length)
{
	size_t count = 0;

	for (size_t i = 0; i < length; i++)
		count += letters[i] == letter;
	return count;
}

int modifiers_check(const char *text, size_t at, size_t length)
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

void modifiers_inherit(const char *own, const char *group, char added[static MODIFIERS_SIZE])
{
	for (size_t i = 0; group[i]; i++) {
		if (occurrences(group[i], group, i) >= occurrences(group[i], own, strlen(own)))
			*added++ = group[i];
	}
	*added = '\0';
}

/* S (read in samples) and b (gather through BPF) change no count, and so set nothing. */
void modifiers_apply(const char *letters, struct event_modifiers *modifiers)
{
	for (; *letters; letters++) {
		char letter = *letters;

		modifiers->levels |= letter == 'u' ? LEVEL_USER : 0;
		modifiers->levels |= letter == 'k' ? LEVEL_KERNEL : 0;
		modifiers->levels |= letter == 'h' ? LEVEL_HYPERVISOR : 0;
		modifiers->precise += letter == 'p';
		modifiers->most_precise |= letter == 'P';
		modifiers->not_idle |= letter == 'I';
		modifiers->guest |= letter == 'G';
		modifiers->host |= letter == 'H';
		modifiers->pinned |= letter == 'D';
		modifiers->exclusive |= letter == 'e';
		modifiers->weak |= letter == 'W';
	}
}
