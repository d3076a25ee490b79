/* SPDX-License-Identifier: MIT */
/* Hardware breakpoints: mem:ADDRESS[/LENGTH][:ACCESS]. */
#include <linux/hw_breakpoint.h>

#include "event/terms.h"

static uint32_t access_bit(char letter)
{
	switch (letter) {
	case 'r':
		return HW_BREAKPOINT_R;
	case 'w':
		return HW_BREAKPOINT_W;
	case 'x':
		return HW_BREAKPOINT_X;
	default:
		return 0;
	}
}

static int read_access(const struct draft *draft, uint32_t *access)
{
	struct token letter = draft->syntax->access;

	*access = letter.text ? 0 : HW_BREAKPOINT_RW;
	for (; letter.text && *letter.text; letter.text++, letter.at++) {
		uint32_t bit = access_bit(*letter.text);

		if (!bit || *access & bit)
			return draft_fault(
				draft, EINVAL, letter,
				"the access is r, w, rw or x; modifiers follow another ':'");
		*access |= bit;
		if (*access & HW_BREAKPOINT_X && *access != HW_BREAKPOINT_X)
			return draft_fault(draft, EINVAL, letter,
					   "x cannot be joined with r or w; use two breakpoints");
	}
	return 0;
}

/* Which lengths the CPU can watch is for the kernel to say. */
static int read_length(const struct draft *draft, uint32_t access, uint64_t *length)
{
	struct token token = draft->syntax->length;
	int err;

	*length = access == HW_BREAKPOINT_X ? sizeof(long) : HW_BREAKPOINT_LEN_4;
	if (!token.text)
		return 0;
	err = draft_read_number(draft, token, length);
	if (!err && !*length)
		return draft_fault(draft, EINVAL, token, "expected a length, such as 1, 2, 4 or 8");
	return err;
}

int resolve_breakpoint(struct draft *draft)
{
	struct event_instance instance = { .type = PERF_TYPE_BREAKPOINT, .scale = 1 };
	int err = draft_read_number(draft, draft->syntax->tail, &instance.config[1]);

	if (!err)
		err = read_access(draft, &instance.breakpoint_type);
	if (!err)
		err = read_length(draft, instance.breakpoint_type, &instance.config[2]);
	if (!err)
		err = terms_refuse_others(draft);
	if (!err)
		err = vec_push(&draft->instances, instance);
	return err ? err : draft_commit(draft, NULL);
}
