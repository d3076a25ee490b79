/* SPDX-License-Identifier: MIT */
#include "commands/trace/merge_writer.h"

#include <sys/param.h>

int phrases_make(struct phrases *phrases, const struct hwt_merge *merge, size_t count,
		 phrase_speller *spell)
{
	struct text text = { 0 };
	int err;

	phrases->items = arena_alloc(&phrases->arena, (count + 1) * sizeof(*phrases->items));
	err = phrases->items ? 0 : -ENOMEM;
	for (uint32_t i = 0; !err && i < count; i++) {
		char *bytes;

		text_truncate(&text, 0);
		spell(&text, merge, i);
		phrases->room = MAX(phrases->room, MAX(text.length, PHRASE_STEP));
		bytes = arena_alloc(&phrases->arena, MAX(text.length, PHRASE_STEP));
		err = bytes ? text_check(&text) : -ENOMEM;
		if (!err)
			phrases->items[i] = (struct phrase){
				memcpy(bytes, text_string(&text), text.length),
				text.length,
			};
	}
	text_free(&text);
	return err;
}

void phrases_free(struct phrases *phrases)
{
	arena_free(&phrases->arena);
}

/* Returns the whole seconds. */
static uint64_t split_time(uint64_t time, uint64_t hz, uint32_t *ns)
{
	if (hz == NS_PER_SECOND) {
		*ns = (uint32_t)(time % NS_PER_SECOND);
		return time / NS_PER_SECOND;
	}
	*ns = (uint32_t)((unsigned __int128)(time % hz) * NS_PER_SECOND / hz);
	return time / hz;
}

char *put_seconds(char *out, uint64_t time, uint64_t hz)
{
	uint32_t ns;

	out = decimal_put_u64(out, split_time(time, hz, &ns));
	return decimal_put_fraction(out, ns, 9);
}

char *put_microseconds(char *out, uint64_t time, uint64_t hz)
{
	uint32_t ns;
	const uint64_t seconds = split_time(time, hz, &ns);

	if (seconds) {
		/* Six digits, with their leading zeros. */
		out = decimal_put_eight(decimal_put_u64(out, seconds), ns / 1000 * 100) - 2;
	} else {
		out = decimal_put_u64(out, ns / 1000);
	}
	return decimal_put_fraction(out, ns % 1000 * 1000000, 3);
}
