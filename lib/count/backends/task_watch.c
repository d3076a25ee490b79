/* SPDX-License-Identifier: MIT */
#include "count/backends/task_watch.h"

#include <signal.h>
#include <sys/wait.h>

#include "count/backends/backend.h"
#include "machine/process.h"
#include "machine/topology.h"

enum {
	/* Half of what an ordinary user may lock for each CPU; it holds 5000 switches. */
	SWITCH_RING_SIZE = 256 << 10,
	EXEC_RING_SIZE = 32 << 10,
	/* Beyond these, a ring for each CPU costs too much if it only serves to watch execs. */
	MOST_CPUS_FOR_EXECS = 16,
	MOST_EVENTS_FOR_EXECS = 1024,
	/* CPU time that a workload may have outside its counters, for its exec and its exit. */
	UNCOUNTED_SLACK_MS = 10,
};

struct followed_task {
	struct task_state state;
	size_t root; /* its position in `roots` */
};

int task_watch_add(struct task_watch *watch, struct thread_id id, struct place_totals *totals)
{
	return vec_push(&watch->roots, (struct watched_root){ .id = id, .totals = totals });
}

static void add_switch_caveat(const struct watched_root *root, enum hwt_status status,
			      const char *reason)
{
	for (size_t i = 0; i < root->totals->count; i++) {
		struct counter_total *total = &root->totals->counters[i];

		if (!total->info->from_switch_records)
			continue;
		if (status_has_value(status))
			counter_total_add_past_caveat(total, status, reason);
		else
			counter_total_add_caveat(total, status, reason);
	}
}

/* A child still exists, or was reaped and added its page faults, or SIGCHLD is ignored. */
static bool may_have_had_children(const struct task_watch *watch)
{
	struct sigaction action;
	struct rusage usage;
	siginfo_t info;

	return !waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) ||
	       getrusage(RUSAGE_CHILDREN, &usage) || usage.ru_minflt != watch->child_faults ||
	       sigaction(SIGCHLD, NULL, &action) || action.sa_handler == SIG_IGN ||
	       action.sa_flags & SA_NOCLDWAIT;
}

static void note_loss(struct task_watch *watch)
{
	/* A program that counts itself has not called exec, so only a child process can have. */
	const bool may_hide_exec = !watch->is_self || may_have_had_children(watch);

	watch->sees_every_exec = false;
	vec_for_each(root, &watch->roots) {
		add_switch_caveat(root, HWT_STATUS_PARTIAL,
				  "switches came faster than their records could be read; "
				  "root needs no records");
		if (may_hide_exec)
			place_totals_add_caveat(
				root->totals, HWT_STATUS_PARTIAL,
				"records were lost, so the exec of a setuid or unreadable program, "
				"which drops the counters, may have gone unseen; leave a CPU free "
				"for reading them");
	}
}

static void visit(void *context, const struct task_event *event)
{
	struct task_watch *watch = context;
	const enum record_kind kind = event->record->kind;
	const struct followed_task *task = (const void *)event->task;
	const struct followed_task *creator = (const void *)event->creator;
	struct watched_root *root = task ? &watch->roots.items[task->root] : NULL;

	if (kind == RECORD_LOST || (event->is_new && !task))
		note_loss(watch);
	if (creator && creator->state.tid != watch->roots.items[creator->root].id.tid)
		watch->has_nested_forks = true;
	if (!root)
		return;
	if (event->dropped_events)
		place_totals_add_caveat(root->totals, HWT_STATUS_NOT_COUNTED, DROPPED_AT_EXEC);
	if (watch->is_counting) {
		root->counted.switches += kind == RECORD_SWITCH_OUT;
		root->counted.migrations += kind == RECORD_SWITCH_IN && event->migrated_from >= 0;
	}
}

void task_watch_update(struct task_watch *watch)
{
	task_decoder_drain(&watch->decoder, visit, watch);
	for (size_t i = 0; watch->counts_switches && i < watch->roots.count; i++)
		opener_store_switches(watch->opener, watch->roots.items[i].totals,
				      &watch->roots.items[i].counted);
}

static const char *explain_missing_switches(int err)
{
	if (err == -EMFILE || err == -ENFILE)
		return "an ordinary user needs a descriptor for each thread and CPU to count this; "
		       "raise ulimit -n";
	if (err == -EPERM)
		return "an ordinary user needs locked memory to count this; raise ulimit -l";
	return "the kernel gives this user no switch records; run as root";
}

static const char *explain_missing_execs(int err)
{
#define UNWATCHED "the exec of a setuid or unreadable program, which drops the counters, "
	if (err == -EMFILE || err == -ENFILE)
		return UNWATCHED "cannot be seen for lack of file descriptors; raise ulimit -n";
	if (err == -EPERM)
		return UNWATCHED "cannot be seen for lack of locked memory; raise ulimit -l";
	return UNWATCHED "cannot be seen, as the kernel gives no records; count CPUs with -a";
#undef UNWATCHED
}

static int follow(struct task_watch *watch, const struct target *target, size_t at)
{
	const struct watched_root *root = &watch->roots.items[at];
	int err = task_decoder_follow(&watch->decoder, root->id.tid);
	struct followed_task *task;
	struct task_info info;

	if (err == -ENOMEM)
		return error_no_memory();
	if (err && err != -ESRCH) {
		log_line(watch->opener->log, "no records of thread %d: %s", root->id.tid,
			 error_text(-err));
		watch->sees_every_exec = watch->follows_all = false;
		add_switch_caveat(root, HWT_STATUS_NOT_COUNTED, explain_missing_switches(err));
		place_totals_add_caveat(root->totals, HWT_STATUS_PARTIAL,
					explain_missing_execs(err));
	}
	if (err)
		return 0;

	task = (void *)task_decoder_add(&watch->decoder, root->id.pid, root->id.tid);
	if (!task)
		return -ENOMEM;
	task->root = at;
	/* Its first wake-up may be a migration. */
	if (watch->counts_switches && target->kind != TARGET_WORKLOAD &&
	    !thread_info(watch->opener->machine->procfs, task->state.tid, &info))
		task->state.cpu = info.cpu;
	return 0;
}

static bool can_afford_all_cpus(const struct task_watch *watch, const struct cpuset *cpus)
{
	return (watch->must_know_tasks || cpus->cpus.count <= MOST_CPUS_FOR_EXECS) &&
	       cpus->cpus.count * watch->roots.count <= MOST_EVENTS_FOR_EXECS;
}

int task_watch_open(struct task_watch *watch, const struct target *target, int epoll_fd)
{
	struct task_decoder_options options = {
		.switches = opener_set_switch_source(watch->opener, "switch-records"),
		.inherit = target->inherit,
		.enable_on_exec = target->kind == TARGET_WORKLOAD,
		.epoll_fd = epoll_fd,
	};
	struct rusage usage;
	int err;

	watch->counts_switches = options.switches;
	watch->is_self = target->kind == TARGET_SELF;
	/* A thread that counts only itself cannot read the counters after an exec. */
	if (!watch->roots.count ||
	    (target->kind == TARGET_SELF && !target->inherit && !options.switches))
		return 0;

	if (watch->is_self && !getrusage(RUSAGE_CHILDREN, &usage))
		watch->child_faults = usage.ru_minflt;
	err = machine_init(&watch->host, NULL, NULL);
	if (err)
		return err;
	if (topology_online(&watch->host, &options.cpus) ||
	    (!options.switches && (!target->inherit || !can_afford_all_cpus(watch, options.cpus))))
		options.cpus = NULL;
	options.ring_size = options.switches ? SWITCH_RING_SIZE : EXEC_RING_SIZE;
	if (options.ring_size < ring_page_size())
		options.ring_size = ring_page_size();
	task_decoder_init(&watch->decoder, sizeof(struct followed_task));
	watch->decoder.options = options;
	watch->sees_every_exec = options.cpus || !target->inherit;
	watch->follows_all = options.cpus && target->inherit;
	log_line(watch->opener->log, "reading records of %s",
		 options.switches ? "switches, as this user may not count them"
				  : "execs, at which the kernel may drop the counters");

	for (size_t i = 0; !err && i < watch->roots.count; i++) {
		const struct watched_root *root = &watch->roots.items[i];

		if (options.cpus || root->id.pid == root->id.tid)
			err = follow(watch, target, i);
		if (!options.cpus)
			add_switch_caveat(root, HWT_STATUS_NOT_COUNTED,
					  "counting this as an ordinary user needs /sys; mount it");
	}
	return err;
}

bool task_watch_may_have_descendants(const struct task_watch *watch)
{
	return !watch->sees_every_exec || watch->decoder.tasks.count > watch->roots.count;
}

bool task_watch_next_task(const struct task_watch *watch, size_t *cursor, pid_t *tid,
			  struct place_totals **totals)
{
	const struct followed_task *task = idmap_next(&watch->decoder.tasks, cursor);

	if (task) {
		*tid = task->state.tid;
		*totals = watch->roots.items[task->root].totals;
	}
	return task;
}

/* A task's time_enabled advances while it runs, so it is the CPU time that was counted. */
static uint64_t counted_cpu_time(const struct place_totals *totals)
{
	uint64_t longest = 0;

	for (size_t i = 0; i < totals->count; i++) {
		const struct counter_total *total = &totals->counters[i];
		const uint64_t seen_ns = total->info->no_slice_reason ? total->coverage.whole_ns
								      : total->count.enabled_ns;

		if (seen_ns > longest)
			longest = seen_ns;
	}
	return longest;
}

bool task_watch_check_workload(struct task_watch *watch, const struct hwt_workload *workload,
			       bool saw_whole_run)
{
	const struct watched_root *root = watch->roots.items;
	const uint64_t charged = workload_time_ns(workload->usage.ru_utime) +
				 workload_time_ns(workload->usage.ru_stime);

	if (!root)
		return false;
	if (watch->sees_every_exec && watch->decoder.tasks.count > (workload->spawner ? 1 : 0))
		return true;

	if (!watch->sees_every_exec && saw_whole_run &&
	    charged > 2 * counted_cpu_time(root->totals) + UNCOUNTED_SLACK_MS * NS_PER_MS)
		place_totals_add_caveat(
			root->totals, HWT_STATUS_NOT_COUNTED,
			"most of the command ran without its counters, as after the "
			"exec of a setuid program; count its CPUs with -a");
	return false;
}

void task_watch_release(struct task_watch *watch)
{
	task_decoder_release(&watch->decoder);
	vec_free(&watch->roots);
	if (watch->host.sysfs)
		machine_release(&watch->host);
	*watch = (struct task_watch){ 0 };
}
