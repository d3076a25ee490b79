/* SPDX-License-Identifier: MIT */
#include "count/track/roster.h"

#include <stdio.h>
#include <string.h>

struct sheet_kind {
	const struct roster *roster;
	size_t cgroup;
};

static bool is_of_kind(const void *context, size_t info)
{
	const struct sheet_kind *kind = context;

	return kind->roster->cgroup_of[info] == kind->cgroup;
}

static int find_cgroup(struct roster *roster, const char *name, size_t *position)
{
	for (*position = roster->cgroups.count; (*position)--;) {
		const char *known = roster->cgroups.items[*position];

		if (known && name ? !strcmp(known, name) : known == name)
			return 0;
	}
	*position = roster->cgroups.count;
	return vec_push(&roster->cgroups, name);
}

static int sort_counters(struct roster *roster)
{
	const struct plan *plan = roster->plan;
	size_t *sizes = calloc(plan->asked_count + 1, sizeof(*sizes));
	int err = sizes ? 0 : -ENOMEM;

	for (size_t i = 0; !err && i < plan->asked_count; i++) {
		const size_t group = plan->counters.items[i].group;
		size_t *cgroup = &roster->cgroup_of[i];

		*cgroup = SIZE_MAX;
		if (group == PLAN_NO_GROUP || plan_group_is_uncore(&plan->groups.items[group]))
			continue;
		err = find_cgroup(roster, plan->groups.items[group].cgroup, cgroup);
		if (!err)
			roster->slot_of[i] = sizes[*cgroup]++;
	}
	free(sizes);
	return err || roster->cgroups.count ? err : vec_push(&roster->cgroups, NULL);
}

int roster_init(struct roster *roster, struct aggregator *aggregator, const struct plan *plan,
		const struct target *target, const char *procfs)
{
	*roster = (struct roster){
		.aggregator = aggregator,
		.plan = plan,
		.target = target,
		.procfs = procfs,
		.cgroup_of = calloc(plan->asked_count + 1, sizeof(size_t)),
		.slot_of = calloc(plan->asked_count + 1, sizeof(size_t)),
		.threads = IDMAP_OF(struct thread_entry *),
		.processes = IDMAP_OF(struct process_entry *),
		.nobody = { .pid = NO_ID, .living = 1 },
	};
	if (!roster->cgroup_of || !roster->slot_of || sort_counters(roster))
		return error_no_memory();
	roster->absent = roster_add(roster, &roster->nobody, NO_ID, NO_ID, "");
	for (size_t i = 0; roster->absent && i < roster->cgroups.count; i++)
		roster_totals(roster, roster->absent, i);
	return roster->failure;
}

static void *find(const struct idmap *map, pid_t id)
{
	void *const *slot = id < 0 ? NULL : idmap_find(map, id);

	return slot ? *slot : NULL;
}

struct thread_entry *roster_thread(const struct roster *roster, pid_t tid)
{
	return find(&roster->threads, tid);
}

struct process_entry *roster_process(const struct roster *roster, pid_t pid)
{
	return find(&roster->processes, pid);
}

static void enter(struct roster *roster, struct idmap *map, pid_t id, void *entry)
{
	void **slot = idmap_add(map, id);

	if (slot)
		*slot = entry;
	else
		roster->failure = error_no_memory();
}

static void leave(struct idmap *map, pid_t id, const void *entry)
{
	if (id >= 0 && find(map, id) == entry)
		idmap_remove(map, id);
}

static struct process_entry *add_process(struct roster *roster, pid_t pid)
{
	struct process_entry *earlier = roster_process(roster, pid);
	struct process_entry *process = calloc(1, sizeof(*process));

	if (!process)
		return NULL;
	process->pid = pid;
	process->is_whole = true;
	if (earlier) {
		process->generation = earlier->generation + 1;
		roster_end_process(roster, earlier);
	}
	enter(roster, &roster->processes, pid, process);
	return process;
}

void roster_renumber(struct roster *roster, struct thread_entry *thread, pid_t tid)
{
	struct thread_entry *earlier = roster_thread(roster, tid);

	leave(&roster->threads, thread->tid, thread);
	if (earlier) {
		thread->generation = earlier->generation + 1;
		roster_end_thread(earlier);
	}
	thread->tid = tid;
	enter(roster, &roster->threads, tid, thread);
}

struct thread_entry *roster_add(struct roster *roster, struct process_entry *process, pid_t pid,
				pid_t tid, const char *comm)
{
	struct thread_entry *thread =
		calloc(1, sizeof(*thread) + roster->cgroups.count * sizeof(struct place_totals *));

	if (!thread || vec_reserve(&roster->entries, roster->entries.count + 1) ||
	    (!process && !(process = add_process(roster, pid)))) {
		free(thread);
		roster->failure = error_no_memory();
		return NULL;
	}
	roster->entries.items[roster->entries.count++] = thread;
	thread->tid = NO_ID;
	thread->process = process;
	process->entries++;
	if (tid != NO_ID) {
		process->living++;
		roster_renumber(roster, thread, tid);
	}
	roster_rename(thread, comm);

	/* A task that was named and did nothing reads 0. On CPUs, only what ran there is shown. */
	if (tid != NO_ID && roster->target->kind != TARGET_CPUS &&
	    !roster_totals(roster, thread, 0))
		return NULL;
	return thread;
}

static struct place_totals *add_totals(struct roster *roster, size_t cgroup)
{
	const struct sheet_kind kind = { roster, cgroup };
	struct place_totals *totals =
		aggregator_add_place(roster->aggregator, &(struct labels){ 0 }, is_of_kind, &kind);

	if (totals)
		totals->is_hidden = true;
	else
		roster->failure = -ENOMEM;
	return totals;
}

struct place_totals *roster_totals(struct roster *roster, struct thread_entry *thread,
				   size_t cgroup)
{
	if (!thread->places[cgroup])
		thread->places[cgroup] = add_totals(roster, cgroup);
	return thread->places[cgroup];
}

struct place_totals *roster_hidden_totals(struct roster *roster)
{
	return add_totals(roster, 0);
}

void roster_rename(struct thread_entry *thread, const char *comm)
{
	struct program *program = &thread->process->program;

	snprintf(thread->comm, sizeof(thread->comm), "%s", comm);
	if (thread->tid != NO_ID && (thread->tid == thread->process->pid || !*program->comm))
		program_set_comm(program, comm);
}

void roster_move(struct thread_entry *thread, struct process_entry *process)
{
	thread->process->entries--;
	thread->process = process;
	process->entries++;
}

void roster_end_thread(struct thread_entry *thread)
{
	if (!thread->has_exited && thread->tid != NO_ID)
		thread->process->living--;
	thread->has_exited = true;
}

void roster_end_process(struct roster *roster, struct process_entry *process)
{
	process->has_left = true;
	for (size_t i = roster->entries.count; process->living && i--;) {
		struct thread_entry *thread = roster->entries.items[i];

		if (thread->process == process && thread->tid != NO_ID)
			roster_end_thread(thread);
	}
}

struct caveat roster_caveat(const struct thread_entry *thread)
{
	const struct caveat of_process = thread->process->caveat;

	return of_process.reason && !status_is_worse(thread->caveat.status, of_process.status)
		       ? of_process
		       : thread->caveat;
}

const struct caveat roster_name_caveat = {
	HWT_STATUS_PARTIAL,
	"only the first 15 bytes of the name that the process was run by are known, so it may be "
	"another program; use --name as root, with tracefs"
};

bool roster_may_be_called(const struct program *program, const char *name)
{
	const size_t length = COMM_SIZE - 1;

	return strlen(program->comm) == length && !strncmp(program->comm, name, length) &&
	       (!program->invoked || strncmp(program->comm, program->invoked, length) != 0);
}

static void remove_entry(struct roster *roster, struct thread_entry *thread)
{
	struct process_entry *process = thread->process;

	for (size_t i = 0; i < roster->cgroups.count; i++) {
		if (thread->places[i])
			aggregator_remove_place(roster->aggregator, thread->places[i]);
	}
	leave(&roster->threads, thread->tid, thread);
	if (process->former == thread)
		process->former = NULL;
	free(thread);
	if (--process->entries || process == &roster->nobody)
		return;
	leave(&roster->processes, process->pid, process);
	program_free(&process->program);
	free(process);
}

static void add_to_former(struct roster *roster, const struct thread_entry *thread)
{
	struct process_entry *heir = thread->process->living ? thread->process : &roster->nobody;

	for (size_t i = 0; i < roster->cgroups.count; i++) {
		struct place_totals *sum;

		if (!thread->places[i])
			continue;
		if (!heir->former)
			heir->former = roster_add(roster, heir, NO_ID, NO_ID, "(exited)");
		if (!heir->former || !(sum = roster_totals(roster, heir->former, i)))
			return;
		heir->former->is_former = true;
		for (size_t at = 0; at < sum->count; at++)
			counter_total_absorb(&sum->counters[at], &thread->places[i]->counters[at],
					     roster_caveat(thread));
	}
}

void roster_fold(struct roster *roster)
{
	size_t kept = 0;

	/* The sums that this adds go to the end of the list, and stay. */
	for (size_t i = 0; i < roster->entries.count; i++) {
		struct thread_entry *thread = roster->entries.items[i];

		if (thread->was_last_reported) {
			add_to_former(roster, thread);
			remove_entry(roster, thread);
		} else {
			roster->entries.items[kept++] = thread;
		}
	}
	roster->entries.count = kept;
}

void roster_release(struct roster *roster)
{
	while (roster->entries.count)
		remove_entry(roster, roster->entries.items[--roster->entries.count]);
	vec_free(&roster->entries);
	idmap_free(&roster->threads);
	idmap_free(&roster->processes);
	vec_free(&roster->cgroups);
	text_free(&roster->absence);
	free(roster->cgroup_of);
	free(roster->slot_of);
}
