/* SPDX-License-Identifier: MIT */
#include "event/builder.h"

#include <string.h>

#include "base/number.h"
#include "event/instance.h"

enum {
	MOST_SUGGESTED = 20
};

/* S (read in samples) and b (gather through BPF) change no count, and so set nothing. */
static void modifiers_apply(const char *letters, struct event_modifiers *modifiers)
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

static void choose_modifiers(struct event_builder *builder)
{
	struct event_modifiers *modifiers = &builder->event.modifiers;

	modifiers_apply(builder->syntax->modifiers, modifiers);
	modifiers_apply(builder->syntax->group_modifiers, modifiers);
	if (!modifiers->levels && builder->events->level != HWT_LEVEL_ALL) {
		modifiers->levels =
			builder->events->level == HWT_LEVEL_USER ? LEVEL_USER : LEVEL_KERNEL;
		modifiers->level_is_default = true;
	}
}

void builder_begin(struct event_builder *builder, const struct event_list_syntax *list,
		   const struct event_syntax *syntax)
{
	builder->machine = &builder->events->machine;
	builder->text = list->text;
	builder->syntax = syntax;
	builder->terms = syntax->term_count ? &list->terms.items[syntax->first_term] : NULL;
	builder->instances.count = 0;
	builder->event = (struct event){
		.unit = "",
		.group = syntax->group ? builder->events->group_count + syntax->group : 0,
	};
	choose_modifiers(builder);
}

int builder_add_instance(struct event_builder *builder, const struct pmu *pmu, uint32_t type,
			 uint64_t config)
{
	struct event_instance instance = {
		.pmu = pmu, .type = type, .config = { config }, .scale = 1
	};
	int err = instance_classify(builder->machine, &instance);

	return err ? err : vec_push(&builder->instances, instance);
}

int builder_add_generic(struct event_builder *builder, const struct pmu *core,
			const struct generic_event *generic)
{
	struct generic_event encoded = *generic;
	int err = 0;

	builder->event.kind = generic->kind;
	builder->event.role = generic_role(generic);
	if (generic->kind == EVENT_PEAK_MEMORY)
		builder->event.unit = "bytes";
	else if (builder->event.role == ROLE_CPU_TIME || generic->kind != EVENT_COUNTER)
		builder->event.unit = "ns";
	if (generic->kind != EVENT_COUNTER)
		return 0;
	if (core && pmu_is_big_little(builder->machine, core))
		err = arm_make_raw(core, &encoded);
	/* The kernel finds the PMU of a generic event in the upper half of its config. */
	if (core && core->is_hybrid && encoded.type != core->type)
		encoded.config |= (uint64_t)core->type << 32;
	return err ? err : builder_add_instance(builder, core, encoded.type, encoded.config);
}

int builder_set_unavailable(struct event_builder *builder, enum hwt_status status,
			    const char *reason)
{
	builder->event.kind = EVENT_UNAVAILABLE;
	builder->event.status = status;
	builder->event.reason = reason;
	builder->instances.count = 0;
	return reason ? 0 : -ENOMEM;
}

bool builder_may_suggest(const struct event_builder *builder)
{
	return builder->events->bad_count < MOST_SUGGESTED;
}

int builder_read_number(const struct event_builder *builder, struct token token, uint64_t *number)
{
	int err = number_parse_u64(token.text, NUMBER_DECIMAL_OR_HEX, number);

	if (err == -ERANGE)
		return builder_error(builder, ERANGE, token, "this number does not fit in 64 bits");
	if (err)
		return builder_error(builder, EINVAL, token,
				     "expected a number, such as 60 or 0x3c");
	return 0;
}

/* A PMU whose CPUs are all offline counts nothing, and has no CPU on which it could be opened. */
static int drop_offline_instances(struct event_builder *builder)
{
	const struct pmu *offline = NULL;
	size_t kept = 0;

	vec_for_each(instance, &builder->instances) {
		if (instance->pmu && instance->pmu->is_offline)
			offline = instance->pmu;
		else
			builder->instances.items[kept++] = *instance;
	}
	builder->instances.count = kept;
	if (kept || !offline)
		return 0;
	return builder_set_unsupported(builder, "every CPU of %s is offline; bring one online",
				       offline->name);
}

/* A counter or a clock would measure the simulator, and not the program that it runs. */
static int drop_unsimulated(struct event_builder *builder)
{
	const enum event_kind kind = builder->event.kind;

	if (!builder->events->simulates || kind == EVENT_SIMULATED || kind == EVENT_UNAVAILABLE)
		return 0;
	return builder_set_unavailable(builder, HWT_STATUS_UNSUPPORTED,
				       "a simulation has only instructions, branches, loads and "
				       "stores; count this in a run of its own");
}

static const char *name_with_group_modifiers(struct event_builder *builder, const char *name)
{
	const struct event_syntax *syntax = builder->syntax;

	if (!*syntax->group_modifiers)
		return arena_strdup(&builder->machine->arena, name);
	return arena_printf(&builder->machine->arena, "%s%s%s", name,
			    *syntax->modifiers || syntax->has_slashes ? "" : ":",
			    syntax->group_modifiers);
}

/* An event that names a PMU stays there, and one that has a name= term keeps its name. */
static int keep_to_cputype(const struct event_builder *builder, struct event *event)
{
	const char *name = event->name;
	int err;

	if (!builder->events->cputype || event->names_pmu || !name)
		return 0;
	err = event_narrow(&builder->machine->arena, event, builder->events->cputype);
	if (builder->event.name || !event->name || builder->syntax->has_slashes)
		event->name = name;
	return err;
}

int builder_commit(struct event_builder *builder, const char *name)
{
	int err = drop_unsimulated(builder) ?: drop_offline_instances(builder);
	size_t size = builder->instances.count * sizeof(*builder->instances.items);
	struct event event = builder->event;

	if (err)
		return err;
	if (!event.name)
		event.name =
			name_with_group_modifiers(builder, name ? name : builder->syntax->text);
	if (size) {
		void *copy = arena_alloc(&builder->machine->arena, size);

		if (!copy)
			return -ENOMEM;
		event.instances = memcpy(copy, builder->instances.items, size);
		event.instance_count = builder->instances.count;
		event.names_pmu = event.instances[0].pmu && builder->syntax->has_slashes &&
				  !strcmp(event.instances[0].pmu->name, builder->syntax->head.text);
	}
	builder->instances.count = 0;
	err = keep_to_cputype(builder, &event);
	if (err)
		return err;
	return event.name ? vec_push(&builder->events->list, event) : -ENOMEM;
}
