/* SPDX-License-Identifier: MIT */
/* The lines of an input are a command, the step or nothing, a -P's three words, and a -L's two. */
#include <string.h>

#include "fuzz.h"
#include "sweep.h"

/* The sweep's table of options names these. The real ones would link in the sensors. */
int option_add_text(void *field UNUSED, const char *value UNUSED)
{
	abort();
}

int option_set_text(void *field UNUSED, const char *value UNUSED)
{
	abort();
}

static void check_points(struct sweep *sweep, const char *command)
{
	const char *first = NULL;

	CHECK(sweep->point_count >= 1 && sweep->point_count <= SWEEP_MOST_POINTS);
	for (size_t point = 0; point < sweep->point_count; point += 1 + point / 4) {
		const char *text = command;
		const char *label;

		CHECK(!sweep_expand(sweep, point, &text) && !sweep_label(sweep, point, &label));
		touch(text);
		CHECK(!first || strcmp(first, label) != 0);
		first = first ?: label;
	}
}

void fuzz_sweeps(const struct input *input)
{
	char *copy = strdup(input->text);
	char *rest = copy;
	const char *command = strsep(&rest, "\n");
	struct sweep sweep = { .step = strsep(&rest, "\n") };

	sweep.step = sweep.step && *sweep.step ? sweep.step : NULL;
	for (const char *word; (word = strsep(&rest, "\n"));) {
		string_vec *words = sweep.scans.count < 3 ? &sweep.scans : &sweep.lists;

		CHECK(!vec_push(words, word));
	}
	/* The parser of options takes only whole ones. */
	sweep.scans.count -= sweep.scans.count % 3;
	sweep.lists.count -= sweep.lists.count % 2;
	if (accepted(sweep_resolve(&sweep)))
		check_points(&sweep, command);
	sweep_free(&sweep);
	free(copy);
}
