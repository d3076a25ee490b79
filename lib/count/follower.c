/* SPDX-License-Identifier: MIT */
#include "count/follower.h"

#include <signal.h>
#include <sys/wait.h>

#include "count/workload.h"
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
	AUDIT_SLACK_MS = 10,
	UNKNOWN_CPU = -1,
};

struct task {
	pid_t pid;
	pid_t tid;
	size_t lineage;
	int cpu;
	bool is_in_exec; /* it has its new name, but has mapped no code yet */
};

void follower_init(struct follower *follower, const struct opener *opener)
{
	*follower = (struct follower){ .opener = opener, .tasks = IDMAP_OF(struct task) };
}

int follower_add(struct follower *follower, struct thread_id root, struct place_totals *totals)
{
	return vec_push(&follower->lineages, (struct lineage){ .root = root, .totals = totals });
}

static const struct counter_request *request_of(const struct follower *follower,
						const struct counter_total *total)
{
	return &follower->opener->requests[opener_counter_of(follower->opener, total->info)];
}

static void qualify_lineage(const struct lineage *lineage, enum hwt_status status,
			    const char *reason)
{
	for (size_t i = 0; i < lineage->totals->count; i++)
		counter_total_add_caveat(&lineage->totals->counters[i], status, reason);
}

static void qualify_switches(const struct follower *follower, const struct lineage *lineage,
			     enum hwt_status status, const char *reason)
{
	for (size_t i = 0; i < lineage->totals->count; i++) {
		struct counter_total *total = &lineage->totals->counters[i];

		if (!request_of(follower, total)->needs_switch_records)
			continue;
		if (status_has_value(status))
			counter_total_add_past_caveat(total, status, reason);
		else
			counter_total_add_caveat(total, status, reason);
	}
}

/* A child is still there, or was waited for and left its page faults, or was discarded. */
static bool may_have_had_children(const struct follower *follower)
{
	struct sigaction action;
	struct rusage usage;
	siginfo_t info;

	return !waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) ||
	       getrusage(RUSAGE_CHILDREN, &usage) || usage.ru_minflt != follower->child_faults ||
	       sigaction(SIGCHLD, NULL, &action) || action.sa_handler == SIG_IGN ||
	       action.sa_flags & SA_NOCLDWAIT;
}

static void note_loss(struct follower *follower)
{
	/* A program that counts itself has not called exec, so only a child process can have. */
	const bool may_hide_exec = !follower->is_self || may_have_had_children(follower);

	follower->sees_every_exec = false;
	vec_for_each(lineage, &follower->lineages) {
		qualify_switches(follower, lineage, HWT_STATUS_PARTIAL,
				 "switches came faster than their records could be read; "
				 "root needs no records");
		if (may_hide_exec)
			qualify_lineage(
				lineage, HWT_STATUS_PARTIAL,
				"records were lost, so the exec of a setuid or unreadable program, "
				"which drops the counters, may have gone unseen; leave a CPU free "
				"for reading them");
	}
	/* A lost mapping would make an ordinary exit look like a dropped task. */
	size_t cursor = 0;

	for (struct task *task; (task = idmap_next(&follower->tasks, &cursor));)
		task->is_in_exec = false;
}

static struct task *add_task(struct follower *follower, struct thread_id id, size_t lineage)
{
	struct task *task = idmap_add(&follower->tasks, id.tid);

	if (task)
		*task = (struct task){ id.pid, id.tid, lineage, UNKNOWN_CPU, false };
	else
		note_loss(follower);
	return task;
}

/* A thread that execs takes the id of its process's first thread, which has ended by then. */
static size_t retire_former_id(struct follower *follower, pid_t pid)
{
	size_t cursor = 0;

	for (struct task *task; (task = idmap_next(&follower->tasks, &cursor));) {
		const size_t lineage = task->lineage;

		if (task->pid == pid) {
			idmap_remove(&follower->tasks, task->tid);
			return lineage;
		}
	}
	return 0;
}

static void note_switch(struct follower *follower, struct task *task,
			const struct task_record *record)
{
	struct lineage *lineage = &follower->lineages.items[task->lineage];

	if (follower->is_counting && record->kind == RECORD_SWITCH_OUT)
		lineage->switches++;
	else if (follower->is_counting && task->cpu != UNKNOWN_CPU && task->cpu != record->cpu)
		lineage->migrations++;
	task->cpu = record->cpu;
}

static void note_exit(struct follower *follower, const struct task *task)
{
	/* Every program maps its code. The kernel drops a task's events just before that. */
	if (task->is_in_exec)
		qualify_lineage(
			&follower->lineages.items[task->lineage], HWT_STATUS_NOT_COUNTED,
			"the kernel dropped the counters at the exec of a setuid, privileged or "
			"unreadable program; count its CPUs with -a, or attach with -p as root");
	idmap_remove(&follower->tasks, task->tid);
}

static void visit(void *context, const struct task_record *record)
{
	struct follower *follower = context;
	const struct thread_id id = { record->pid, record->tid };
	struct task *task;

	if (record->kind == RECORD_LOST) {
		note_loss(follower);
		return;
	}
	/* An exiting task has no id any more. */
	if (record->kind == RECORD_OTHER || record->tid <= 0)
		return;

	task = idmap_find(&follower->tasks, record->kind == RECORD_FORK ? record->creator : id.tid);
	if (record->kind == RECORD_FORK) {
		follower->has_nested_forks |=
			task && task->tid != follower->lineages.items[task->lineage].root.tid;
		if (follower->reader.options.inherit && follower->reader.options.cpus)
			add_task(follower, id, task ? task->lineage : 0);
		return;
	}
	if (!task && record->kind == RECORD_EXEC)
		task = add_task(follower, id, retire_former_id(follower, id.pid));
	if (!task)
		return;

	switch (record->kind) {
	case RECORD_EXEC:
		task->is_in_exec = true;
		task->cpu = record->cpu;
		break;
	case RECORD_RENAME:
		break;
	case RECORD_MAP:
		task->is_in_exec = false;
		break;
	case RECORD_EXIT:
		note_exit(follower, task);
		break;
	default:
		note_switch(follower, task, record);
		break;
	}
}

void follower_catch_up(struct follower *follower)
{
	record_reader_drain(&follower->reader, visit, follower);
	if (!follower->counts_switches)
		return;

	vec_for_each(lineage, &follower->lineages) {
		for (size_t i = 0; i < lineage->totals->count; i++) {
			struct counter_total *total = &lineage->totals->counters[i];
			const struct counter_request *request = request_of(follower, total);

			if (!request->needs_switch_records)
				continue;
			total->count.raw =
				request->instance->config[0] == PERF_COUNT_SW_CPU_MIGRATIONS
					? lineage->migrations
					: lineage->switches;
		}
	}
}

static bool claim_switch_series(const struct opener *opener)
{
	bool any = false;

	for (size_t i = 0; i < opener->plan->counters.count; i++) {
		if (opener->requests[i].needs_switch_records) {
			opener->requests[i].info->source = "switch-records";
			any = true;
		}
	}
	return any;
}

static const char *explain_unfollowed(int err)
{
	if (err == -EMFILE || err == -ENFILE)
		return "an ordinary user needs a descriptor for each thread and CPU to count this; "
		       "raise ulimit -n";
	if (err == -EPERM)
		return "an ordinary user needs locked memory to count this; raise ulimit -l";
	return "the kernel gives this user no switch records; run as root";
}

static const char *explain_unwatched(int err)
{
#define UNWATCHED "the exec of a setuid or unreadable program, which drops the counters, "
	if (err == -EMFILE || err == -ENFILE)
		return UNWATCHED "cannot be seen for lack of file descriptors; raise ulimit -n";
	if (err == -EPERM)
		return UNWATCHED "cannot be seen for lack of locked memory; raise ulimit -l";
	return UNWATCHED "cannot be seen, as the kernel gives no records; count CPUs with -a";
#undef UNWATCHED
}

static int follow(struct follower *follower, const struct target *target, size_t at)
{
	const struct lineage *lineage = &follower->lineages.items[at];
	int err = record_reader_follow(&follower->reader, lineage->root.tid);
	struct task *task;
	struct task_info info;

	if (err == -ENOMEM)
		return error_no_memory();
	if (err && err != -ESRCH) {
		log_line(follower->opener->log, "no records of thread %d: %s", lineage->root.tid,
			 error_text(-err));
		follower->sees_every_exec = follower->follows_all = false;
		qualify_switches(follower, lineage, HWT_STATUS_NOT_COUNTED,
				 explain_unfollowed(err));
		qualify_lineage(lineage, HWT_STATUS_PARTIAL, explain_unwatched(err));
	}
	if (err)
		return 0;

	task = add_task(follower, lineage->root, at);
	if (!task)
		return -ENOMEM;
	/* Its first wake-up may be a migration. */
	if (follower->counts_switches && target->kind != TARGET_WORKLOAD &&
	    !thread_info(follower->opener->machine->procfs, task->tid, &info))
		task->cpu = info.cpu;
	return 0;
}

static bool can_afford_all_cpus(const struct follower *follower, const struct cpuset *cpus)
{
	return (follower->must_know_tasks || cpus->cpus.count <= MOST_CPUS_FOR_EXECS) &&
	       cpus->cpus.count * follower->lineages.count <= MOST_EVENTS_FOR_EXECS;
}

int follower_open(struct follower *follower, const struct target *target, int epoll_fd)
{
	struct record_reader_options options = {
		.switches = claim_switch_series(follower->opener),
		.inherit = target->inherit,
		.enable_on_exec = target->kind == TARGET_WORKLOAD,
		.epoll_fd = epoll_fd,
	};
	struct rusage usage;
	int err;

	follower->counts_switches = options.switches;
	follower->is_self = target->kind == TARGET_SELF;
	/* A thread that counts itself alone will not be there to ask after an exec. */
	if (!follower->lineages.count ||
	    (target->kind == TARGET_SELF && !target->inherit && !options.switches))
		return 0;

	if (follower->is_self && !getrusage(RUSAGE_CHILDREN, &usage))
		follower->child_faults = usage.ru_minflt;
	err = machine_init(&follower->host, NULL, NULL);
	if (err)
		return err;
	if (topology_online(&follower->host, &options.cpus) ||
	    (!options.switches &&
	     (!target->inherit || !can_afford_all_cpus(follower, options.cpus))))
		options.cpus = NULL;
	options.ring_size = options.switches ? SWITCH_RING_SIZE : EXEC_RING_SIZE;
	if (options.ring_size < ring_page_size())
		options.ring_size = ring_page_size();
	record_reader_init(&follower->reader, &options);
	follower->sees_every_exec = options.cpus || !target->inherit;
	follower->follows_all = options.cpus && target->inherit;
	log_line(follower->opener->log, "reading records of %s",
		 options.switches ? "switches, as this user may not count them"
				  : "execs, at which the kernel may drop the counters");

	for (size_t i = 0; !err && i < follower->lineages.count; i++) {
		const struct lineage *lineage = &follower->lineages.items[i];

		if (options.cpus || lineage->root.pid == lineage->root.tid)
			err = follow(follower, target, i);
		if (!options.cpus)
			qualify_switches(follower, lineage, HWT_STATUS_NOT_COUNTED,
					 "counting this as an ordinary user needs /sys; mount it");
	}
	return err;
}

bool follower_knows_tasks(const struct follower *follower)
{
	return follower->follows_all;
}

bool follower_may_have_descendants(const struct follower *follower)
{
	return !follower->sees_every_exec || follower->tasks.count > follower->lineages.count;
}

bool follower_next_task(const struct follower *follower, size_t *cursor, pid_t *tid,
			struct place_totals **totals)
{
	const struct task *task = idmap_next(&follower->tasks, cursor);

	if (task) {
		*tid = task->tid;
		*totals = follower->lineages.items[task->lineage].totals;
	}
	return task;
}

/* A task's counters are enabled for as long as it runs, so they have seen its CPU time. */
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

const char *follower_audit(struct follower *follower, const struct hwt_workload *workload,
			   bool saw_whole_run)
{
	const struct lineage *lineage = follower->lineages.items;
	const uint64_t charged = workload_time_ns(workload->usage.ru_utime) +
				 workload_time_ns(workload->usage.ru_stime);

	if (!lineage)
		return NULL;
	if (follower->sees_every_exec && follower->tasks.count > (workload->spawner ? 1 : 0))
		return "the command left processes running; their later work is not counted";

	if (!follower->sees_every_exec && saw_whole_run &&
	    charged > 2 * counted_cpu_time(lineage->totals) + AUDIT_SLACK_MS * NS_PER_MS)
		qualify_lineage(lineage, HWT_STATUS_NOT_COUNTED,
				"most of the command ran without its counters, as after the "
				"exec of a setuid program; count its CPUs with -a");
	return NULL;
}

void follower_release(struct follower *follower)
{
	record_reader_release(&follower->reader);
	idmap_free(&follower->tasks);
	vec_free(&follower->lineages);
	if (follower->host.sysfs)
		machine_release(&follower->host);
}
