/* SPDX-License-Identifier: MIT */
/* The names that the simulator counts. To a list without HWT_EVENTS_SIMULATE, all are unknown. */
#include <string.h>

#include "event/builder.h"
#include "event/name_source.h"
#include "event/terms.h"

static const struct {
	const char *name;
	const char *other_name;
	enum role role;
} names[SIMULATED_EVENT_COUNT] = {
	[SIMULATED_INSTRUCTIONS] = { "instructions", "instructions", ROLE_INSTRUCTIONS },
	[SIMULATED_BRANCHES] = { "branches", "branch-instructions", ROLE_BRANCHES },
	[SIMULATED_LOADS] = { "loads", "L1-dcache-loads", ROLE_L1D_LOADS },
	[SIMULATED_STORES] = { "stores", "L1-dcache-stores", ROLE_NONE },
};

static int resolve(struct event_builder *builder)
{
	const char *name = builder->syntax->head.text;
	struct event *event = &builder->event;

	for (size_t i = 0; builder->events->simulates && i < ARRAY_SIZE(names); i++) {
		if (strcmp(name, names[i].name) != 0 && strcmp(name, names[i].other_name) != 0)
			continue;
		if (event->modifiers.levels && !(event->modifiers.levels & LEVEL_USER))
			return builder_set_unsupported(builder, "only user mode is simulated");
		event->kind = EVENT_SIMULATED;
		event->simulated = (enum simulated_event)i;
		event->role = names[i].role;
		event->source = SOURCE_SIMULATED;
		event->status = HWT_STATUS_ESTIMATED;
		event->reason = "counted on a simulated CPU, without the kernel's work";
		return terms_refuse_others(builder);
	}
	return NAME_UNKNOWN;
}

const struct name_source simulated_source = { resolve, NULL, false };
