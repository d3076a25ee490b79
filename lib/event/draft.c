/* SPDX-License-Identifier: MIT */
#include "event/draft.h"

#include <string.h>

#include "base/number.h"
#include "event/arm_common.h"
#include "event/modifiers.h"
#include "event/traits.h"

enum {
	MOST_SUGGESTED = 20
};

static void choose_modifiers(struct draft *draft)
{
	struct event_modifiers *modifiers = &draft->event.modifiers;
	char inherited[MODIFIERS_SIZE];

	modifiers_inherit(draft->syntax->modifiers, draft->syntax->group_modifiers, inherited);
	modifiers_apply(draft->syntax->modifiers, modifiers);
	modifiers_apply(inherited, modifiers);
	if (!modifiers->levels && draft->events->level != HWT_LEVEL_ALL) {
		modifiers->levels =
			draft->events->level == HWT_LEVEL_USER ? LEVEL_USER : LEVEL_KERNEL;
		modifiers->level_is_default = true;
	}
}

void draft_begin(struct draft *draft, const struct event_list_syntax *list,
		 const struct event_syntax *syntax)
{
	draft->machine = &draft->events->machine;
	draft->text = list->text;
	draft->syntax = syntax;
	draft->terms = syntax->term_count ? &list->terms.items[syntax->first_term] : NULL;
	draft->instances.count = 0;
	draft->event = (struct event){
		.unit = "",
		.group = syntax->group ? draft->events->group_count + syntax->group : 0,
	};
	choose_modifiers(draft);
}

int draft_add_instance(struct draft *draft, const struct pmu *pmu, uint32_t type, uint64_t config)
{
	struct event_instance instance = {
		.pmu = pmu, .type = type, .config = { config }, .scale = 1
	};
	int err = traits_fill(draft->machine, &instance);

	return err ? err : vec_push(&draft->instances, instance);
}

int draft_add_generic(struct draft *draft, const struct pmu *core,
		      const struct generic_event *generic)
{
	struct generic_event encoded = *generic;
	int err = 0;

	draft->event.kind = generic->kind;
	draft->event.role = generic_role(generic);
	if (generic->kind == EVENT_PEAK_MEMORY)
		draft->event.unit = "bytes";
	else if (draft->event.role == ROLE_CPU_TIME || generic->kind != EVENT_COUNTER)
		draft->event.unit = "ns";
	if (generic->kind != EVENT_COUNTER)
		return 0;
	if (core && pmu_is_big_little(draft->machine, core))
		err = arm_make_raw(core, &encoded);
	/* The kernel finds the PMU of a generic event in the upper half of its config. */
	if (core && core->is_hybrid && encoded.type != core->type)
		encoded.config |= (uint64_t)core->type << 32;
	return err ? err : draft_add_instance(draft, core, encoded.type, encoded.config);
}

int draft_set_unavailable(struct draft *draft, enum hwt_status status, const char *reason)
{
	draft->event.kind = EVENT_UNAVAILABLE;
	draft->event.status = status;
	draft->event.reason = reason;
	draft->instances.count = 0;
	return reason ? 0 : -ENOMEM;
}

bool draft_may_suggest(const struct draft *draft)
{
	return draft->events->bad_count < MOST_SUGGESTED;
}

int draft_read_number(const struct draft *draft, struct token token, uint64_t *number)
{
	int err = number_parse_u64(token.text, NUMBER_DECIMAL_OR_HEX, number);

	if (err == -ERANGE)
		return draft_fault(draft, ERANGE, token, "this number does not fit in 64 bits");
	if (err)
		return draft_fault(draft, EINVAL, token, "expected a number, such as 60 or 0x3c");
	return 0;
}

/* A PMU whose CPUs are all offline counts nothing, and has no CPU on which it could be opened. */
static int drop_offline_instances(struct draft *draft)
{
	const struct pmu *offline = NULL;
	size_t kept = 0;

	vec_for_each(instance, &draft->instances) {
		if (instance->pmu && instance->pmu->is_offline)
			offline = instance->pmu;
		else
			draft->instances.items[kept++] = *instance;
	}
	draft->instances.count = kept;
	if (kept || !offline)
		return 0;
	return draft_set_unavailable(draft, HWT_STATUS_UNSUPPORTED,
				     arena_printf(&draft->machine->arena,
						  "every CPU of %s is offline; bring one online",
						  offline->name));
}

static const char *name_with_group_modifiers(struct draft *draft, const char *name)
{
	const struct event_syntax *syntax = draft->syntax;
	char inherited[MODIFIERS_SIZE];

	modifiers_inherit(syntax->modifiers, syntax->group_modifiers, inherited);
	if (!*inherited)
		return arena_strdup(&draft->machine->arena, name);
	return arena_printf(&draft->machine->arena, "%s%s%s", name,
			    *syntax->modifiers || syntax->has_slashes ? "" : ":", inherited);
}

int draft_commit(struct draft *draft, const char *name)
{
	int err = drop_offline_instances(draft);
	size_t size = draft->instances.count * sizeof(*draft->instances.items);
	struct event event = draft->event;

	if (err)
		return err;
	if (!event.name)
		event.name = name_with_group_modifiers(draft, name ? name : draft->syntax->text);
	if (size) {
		void *copy = arena_alloc(&draft->machine->arena, size);

		if (!copy)
			return -ENOMEM;
		event.instances = memcpy(copy, draft->instances.items, size);
		event.instance_count = draft->instances.count;
		event.names_pmu = event.instances[0].pmu && draft->syntax->has_slashes &&
				  !strcmp(event.instances[0].pmu->name, draft->syntax->head.text);
	}
	draft->instances.count = 0;
	return event.name ? vec_push(&draft->events->list, event) : -ENOMEM;
}
