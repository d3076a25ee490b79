/* SPDX-License-Identifier: MIT */
#include "event/tracepoint.h"

#include <string.h>

#include "base/match.h"
#include "event/terms.h"
#include "kernel/tracefs.h"

struct tracefs_walk {
	struct tracefs *tracefs;
	struct arena names;
	tracepoint_visitor *visit;
	void *data;
};

/* These files lie among the tracepoints' directories. Skipping them by name saves an open(). */
static bool is_control_file(const char *name)
{
	return !strcmp(name, "enable") || !strcmp(name, "filter");
}

static int walk_system(struct tracefs_walk *walk, const char *system, const char *pattern)
{
	struct tracepoint tracepoint = { system, pattern };
	string_vec names = { 0 };
	int err;
	int id;

	if (!match_is_glob(pattern)) {
		err = tracefs_read_id(walk->tracefs, system, pattern, &id);
		if (err)
			return err == -ENOENT ? 0 : err;
		return walk->visit(walk->data, &tracepoint);
	}
	err = tracefs_list(walk->tracefs, system, &walk->names, &names);
	if (err == -ENOENT)
		err = 0;
	for (size_t i = 0; !err && i < names.count; i++) {
		tracepoint.name = names.items[i];
		if (!is_control_file(tracepoint.name) && match_glob(pattern, tracepoint.name))
			err = walk->visit(walk->data, &tracepoint);
	}
	vec_free(&names);
	return err;
}

int tracepoint_for_each(struct machine *machine, const struct tracepoint *pattern,
			tracepoint_visitor *visit, void *data)
{
	struct tracefs_walk walk = { .visit = visit, .data = data };
	string_vec systems = { 0 };
	int err;

	if (!machine->tracefs && tracefs_new(machine->sysfs, machine->procfs, &machine->tracefs))
		return error_no_memory();
	walk.tracefs = machine->tracefs;
	if (match_is_glob(pattern->system))
		err = tracefs_list(walk.tracefs, "", &walk.names, &systems);
	else
		err = walk_system(&walk, pattern->system, pattern->name);
	for (size_t i = 0; !err && i < systems.count; i++) {
		if (match_glob(pattern->system, systems.items[i]))
			err = walk_system(&walk, systems.items[i], pattern->name);
	}
	vec_free(&systems);
	arena_free(&walk.names);
	return err;
}

struct caveat tracepoint_obstacle(int err)
{
	struct caveat obstacle = { err == -ENODEV ? HWT_STATUS_UNSUPPORTED : HWT_STATUS_DENIED,
				   NULL };

	if (err == -EACCES)
		obstacle.reason =
			"this user may not read tracefs, which names the tracepoints; run as "
			"root, or remount /sys/kernel/tracing with -o mode=750,gid=GROUP";
	else if (err == -EPERM)
		obstacle.reason =
			"tracefs is not mounted, and this process may not mount it; run as "
			"root with CAP_SYS_ADMIN, or mount it on /sys/kernel/tracing with "
			"-o mode=750,gid=GROUP";
	else if (err == -ENODEV)
		obstacle.reason = "this kernel has no tracefs; use one that is built with "
				  "CONFIG_EVENT_TRACING";
	return obstacle;
}

static int add_tracepoint(void *data, const struct tracepoint *tracepoint)
{
	struct event_builder *builder = data;
	const struct event_syntax *syntax = builder->syntax;
	const size_t glob_length = syntax->tail.at + strlen(syntax->tail.text) - syntax->head.at;
	struct tracefs *tracefs = builder->machine->tracefs;
	const char *name;
	int id;
	int err = tracefs_read_id(tracefs, tracepoint->system, tracepoint->name, &id);

	/* Some of ftrace's own records have a directory, but no id. */
	if (err)
		return err == -ENOENT ? 0 : err;
	/* The kernel hands these two kinds the user's registers, and all others its own. */
	builder->event.fires_in_user_mode =
		!strcmp(tracepoint->system, "syscalls") ||
		tracefs_is_uprobe(tracefs, tracepoint->system, tracepoint->name);
	name = arena_printf(&builder->machine->arena, "%s:%s%s", tracepoint->system,
			    tracepoint->name, syntax->text + glob_length);
	err = name ? builder_add_instance(builder, NULL, PERF_TYPE_TRACEPOINT, (uint64_t)id)
		   : -ENOMEM;
	return err ? err : builder_commit(builder, name);
}

struct tracepoint_search {
	const char *system;
	bool system_exists;
	struct suggestions systems;
	struct suggestions names; /* within the system */
};

static int offer_tracepoint(void *data, const struct tracepoint *tracepoint)
{
	struct tracepoint_search *search = data;

	suggest_offer(&search->systems, tracepoint->system);
	if (match_glob(search->system, tracepoint->system)) {
		search->system_exists = true;
		suggest_offer(&search->names, tracepoint->name);
	}
	return 0;
}

static int fail_unknown(const struct event_builder *builder)
{
	static const struct tracepoint all = { "*", "*" };
	static const char advice[] = "see 'hwtally list tracepoint'";
	struct token system = builder->syntax->head;
	struct token name = builder->syntax->tail;
	struct tracepoint_search search = { .system = system.text };

	if (!builder_may_suggest(builder))
		return builder_error(builder, ENOENT, system, "unknown tracepoint '%s:%s'; %s",
				     system.text, name.text, advice);
	suggest_begin(&search.systems, system.text, strlen(system.text));
	suggest_begin(&search.names, name.text, strlen(name.text));
	tracepoint_for_each(builder->machine, &all, offer_tracepoint, &search);
	if (!search.system_exists)
		return builder_error(builder, ENOENT, system,
				     "unknown tracepoint subsystem '%s'; %s", system.text,
				     suggest_sentence(&search.systems, advice));
	return builder_error(builder, ENOENT, name, "%s has no tracepoint '%s'; %s", system.text,
			     name.text, suggest_sentence(&search.names, advice));
}

int resolve_tracepoint(struct event_builder *builder)
{
	struct tracepoint pattern = { builder->syntax->head.text, builder->syntax->tail.text };
	size_t before = builder->events->list.count;
	struct caveat obstacle;
	int err = terms_refuse_others(builder);

	if (err)
		return err;
	err = tracepoint_for_each(builder->machine, &pattern, add_tracepoint, builder);
	obstacle = tracepoint_obstacle(err);
	if (obstacle.reason) {
		builder->events->list.count = before;
		err = builder_set_unavailable(builder, obstacle.status, obstacle.reason);
		return err ? err : builder_commit(builder, NULL);
	}
	if (err)
		return builder_error(builder, -err, builder->syntax->head,
				     "cannot read this tracepoint's id from tracefs: %s",
				     error_text(-err));
	return builder->events->list.count > before ? 0 : fail_unknown(builder);
}
