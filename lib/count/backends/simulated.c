/* SPDX-License-Identifier: MIT */
/* Has the workload run under the simulator, and takes its counts from the simulator's log. */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "base/match.h"
#include "base/strmap.h"
#include "count/backends/backend.h"
#include "count/simulator_log.h"
#include "machine/process.h"

struct simulated_process {
	pid_t pid;
	bool has_ended; /* its last record has come */
	bool is_gone; /* the kernel no longer runs it */
	bool has_counts;
	const char *loss; /* why a part of its work is not counted, or NULL */
	char comm[COMM_SIZE];
};

struct simulated_state {
	struct count_context *context;
	struct simulator_log log;
	/* A place's pid_generation is the position of its process. */
	VEC(struct simulated_process) processes;
	struct idmap position_by_pid;
	struct strmap places; /* by process, thread and function; its arena holds the reasons too */
	VEC(struct place_totals *) own_places;
	size_t forks; /* that parents have reported */
	const char *failure; /* the reason for a process that vanishes, once Valgrind has failed */
	label_set split;
	struct text key;
};

static const struct event *event_of(const struct count_context *context, size_t info)
{
	return context->plan.counters.items[info].spec;
}

static bool is_simulated(const void *context, size_t info)
{
	return event_of(context, info)->kind == EVENT_SIMULATED;
}

/* NULL if memory runs out. */
static struct place_totals *find_place(struct simulated_state *s, size_t process, pid_t tid,
				       const char *function)
{
	struct labels labels = { .pid_generation = (uint32_t)process };
	struct strmap_entry *entry;

	labels_set_number(&labels, HWT_LABEL_PID, s->processes.items[process].pid);
	if (s->split & BY(TID))
		labels_set_number(&labels, HWT_LABEL_TID, tid);
	text_truncate(&s->key, 0);
	text_printf(&s->key, "%zu %d %s", process, s->split & BY(TID) ? tid : 0, function);
	entry = text_check(&s->key) ? NULL : strmap_add(&s->places, text_string(&s->key));
	if (!entry || entry->pointer)
		return entry ? entry->pointer : NULL;
	if (s->split & BY(FUNCTION))
		labels_set_text(&labels, HWT_LABEL_FUNCTION,
				entry->key + s->key.length - strlen(function));
	if (vec_reserve(&s->own_places, s->own_places.count + 1))
		return NULL;
	entry->pointer =
		aggregator_add_place(&s->context->aggregator, &labels, is_simulated, s->context);
	if (entry->pointer)
		s->own_places.items[s->own_places.count++] = entry->pointer;
	return entry->pointer;
}

/* It gets a place at once, where its count can be missing. */
static int add_process(struct simulated_state *s, pid_t pid, const char *program)
{
	struct place_totals *place;
	size_t *position = idmap_add(&s->position_by_pid, pid);

	if (!position || vec_push(&s->processes, (struct simulated_process){ .pid = pid }))
		return -ENOMEM;
	*position = s->processes.count - 1;
	place = find_place(s, *position, pid, s->split & BY(FUNCTION) ? "[unknown]" : "");
	if (place)
		place_totals_set_comm(place, basename(program));
	return place ? 0 : -ENOMEM;
}

static int add_counts(struct simulated_state *s, size_t position,
		      const struct simulator_record *record)
{
	struct simulated_process *process = &s->processes.items[position];
	const bool is_function = record->type == SIMULATOR_FUNCTION;
	struct place_totals *place;

	if (record->tid == record->pid)
		memccpy(process->comm, record->text, '\0', sizeof(process->comm) - 1);
	process->has_counts = true;
	if (is_function != !!(s->split & BY(FUNCTION)))
		return 0;
	place = find_place(s, position, record->tid, is_function ? record->text : "");
	if (!place)
		return -ENOMEM;
	if (s->split & BY(TID))
		place_totals_set_comm(place, record->text);
	for (size_t i = 0; i < place->count; i++) {
		const size_t info =
			(size_t)(place->counters[i].info - s->context->aggregator.infos);

		place->counters[i].count.raw +=
			record->counts[event_of(s->context, info)->simulated];
	}
	return 0;
}

/* The first loss is kept, since it may be the cause of the others. */
static int note_loss(struct simulated_process *process, const char *reason)
{
	process->loss = process->loss ?: reason;
	return reason ? 0 : -ENOMEM;
}

/* Valgrind marks what it does not survive in these ways. Its other messages are warnings. */
static int take_message(struct simulated_state *s, const char *text)
{
	const bool is_fatal = match_has_prefix(text, "valgrind: ") ||
			      match_has_prefix(text, "vex: ") ||
			      strstr(text, "Use --max-threads") || strstr(text, "out of memory");

	log_line(s->context->opener.log, "%s", text);
	if (s->failure || !is_fatal)
		return 0;
	s->failure = arena_printf(&s->places.arena, "the simulator failed, and said: %.200s", text);
	return s->failure ? 0 : -ENOMEM;
}

static int take_record(struct simulated_state *s, const struct simulator_record *record)
{
	const size_t *position = idmap_find(&s->position_by_pid, record->pid);
	struct simulated_process *process = position ? &s->processes.items[*position] : NULL;
	struct arena *arena = &s->places.arena;

	if (record->type == SIMULATOR_CHILD)
		return add_process(s, record->pid, record->text);
	if (!record->type || !process)
		return take_message(s, record->text);
	switch (record->type) {
	case SIMULATOR_THREAD:
	case SIMULATOR_FUNCTION:
		return add_counts(s, *position, record);
	case SIMULATOR_FORKED:
		s->forks++;
		return 0;
	case SIMULATOR_UNDECODED:
		return note_loss(
			process,
			arena_printf(arena,
				     "%s got SIGILL at an instruction that Valgrind lacks, "
				     "such as one of AVX-512; build it for an older CPU",
				     record->text));
	case SIMULATOR_NATIVE:
		process->has_ended = true;
		return note_loss(process, arena_printf(arena, "%s, so it ran outside the simulator",
						       record->text));
	case SIMULATOR_KILLED:
		process->has_ended = true;
		return note_loss(process, "a signal killed a process before it had finished");
	default:
		process->has_ended = true;
		return 0;
	}
}

static int take_records(struct simulated_state *s)
{
	struct simulator_record record;
	int result;

	while ((result = simulator_log_next(&s->log, &record)) > 0) {
		if (take_record(s, &record))
			return -ENOMEM;
	}
	return result;
}

static bool is_running(const struct simulated_process *process)
{
	return !process->has_ended && !process->is_gone;
}

static const char *still_running(const struct simulated_state *s)
{
	return s->context->target.workload->has_ended
		       ? "a process outlived the command, and is left out; have the command wait "
			 "for it"
		       : "a simulated process is counted only when it ends";
}

static struct caveat caveat_of(const struct simulated_state *s,
			       const struct simulated_process *process)
{
	const char *reason = process->loss;

	if (!reason && is_running(process))
		reason = still_running(s);
	else if (!reason && !process->has_ended)
		reason = s->failure
				 ?: "a process was killed by SIGKILL, or the simulator could not "
				    "start it, so its counts are lost";
	if (!reason)
		return (struct caveat){ HWT_STATUS_OK, NULL };
	return (struct caveat){ process->has_counts ? HWT_STATUS_PARTIAL : HWT_STATUS_NOT_COUNTED,
				reason };
}

static void label_place(struct simulated_state *s, struct place_totals *place)
{
	const struct simulated_process *process = &s->processes.items[place->labels.pid_generation];

	place->caveat = caveat_of(s, process);
	if (!(s->split & BY(TID)) && *process->comm)
		place_totals_set_comm(place, process->comm);
	labels_set_text(&place->labels, HWT_LABEL_STATE, is_running(process) ? NULL : "exited");
}

static int simulated_read(void *state, struct frame_request *request)
{
	struct simulated_state *s = state;
	struct aggregator *aggregator = &s->context->aggregator;
	int err = take_records(s);
	bool has_running;

	vec_for_each(process, &s->processes) {
		struct task_info info;

		if (is_running(process))
			process->is_gone =
				process_info("/proc", process->pid, &info) || info.has_ended;
	}
	/* One that is gone now may have ended properly since the log was read. */
	err = err ?: take_records(s);

	has_running = s->forks >= s->processes.count;
	if (has_running)
		request->caveat = (struct caveat){ HWT_STATUS_PARTIAL, still_running(s) };
	vec_for_each(process, &s->processes) {
		const char *reason = caveat_of(s, process).reason;

		has_running |= is_running(process);
		/* Any function may have run in the process that is missing. */
		if (reason && s->split & BY(FUNCTION) && !request->caveat.reason)
			request->caveat = (struct caveat){ HWT_STATUS_PARTIAL, reason };
	}
	if (has_running && s->context->target.workload->has_ended)
		remarks_add(&aggregator->frame.remarks, "processes_left", PROCESSES_LEFT);
	vec_for_each(place, &s->own_places)
		label_place(s, *place);
	aggregator->laid_out = false;
	return err;
}

static void simulated_release(void *state)
{
	struct simulated_state *s = state;

	simulator_log_release(&s->log);
	vec_free(&s->processes);
	idmap_free(&s->position_by_pid);
	strmap_free(&s->places);
	vec_free(&s->own_places);
	text_free(&s->key);
}

static int open_log(struct simulated_state *s)
{
	s->log.fd = memfd_create("hwtally-simulation", MFD_CLOEXEC);
	if (s->log.fd < 0 || fcntl(s->log.fd, F_SETFL, O_APPEND))
		return error_from_errno("cannot make a file for the simulator's counts");
	return 0;
}

static int simulated_open(void *state, struct count_context *context)
{
	struct hwt_workload *workload = context->target.workload;
	struct simulated_state *s = state;
	struct simulator_command simulator = {
		.counts_functions = context->aggregator.frame.split & BY(FUNCTION),
	};
	int err;

	s->context = context;
	s->split = context->aggregator.frame.split;
	s->position_by_pid = IDMAP_OF(size_t);
	for (size_t i = 0; i < context->plan.asked_count; i++) {
		if (is_simulated(context, i))
			simulator.events |= 1U << event_of(context, i)->simulated;
	}
	err = open_log(s) ?: simulator_find(&simulator) ?: add_process(s, workload->pid, workload->program);
	if (!err)
		err = workload_simulate(workload, &simulator, s->log.fd);
	if (err)
		simulated_release(s);
	return err;
}

static void do_not_service(UNUSED void *state)
{
}

static void do_not_enable(UNUSED void *state, UNUSED bool enabled, UNUSED bool is_run_start)
{
}

int simulated_check_options(const struct target *target, const struct hwt_counters_options *options)
{
	if (target->kind != TARGET_WORKLOAD)
		return error_set(EINVAL, "only a command can be simulated, from its start");
	if (target->workload->spawner)
		return error_set(EXDEV, "a spawner's commands cannot be simulated; give each a "
					"workload of its own");
	if (options->flags & (HWT_COUNTERS_STOPPED | HWT_COUNTERS_NO_INHERIT) || options->sharing)
		return error_set(EINVAL, "a simulation counts all its events at once, from the "
					 "command's start, and in all its threads and children");
	if (options->split & ~(BY(PID) | BY(TID) | BY(FUNCTION)) ||
	    (options->split & BY(TID) && options->split & BY(FUNCTION)))
		return error_set(EINVAL, "a simulated count can be split by process, and by either "
					 "thread or function");
	return 0;
}

const struct backend_ops simulated_backend = {
	.state_size = sizeof(struct simulated_state),
	.open = simulated_open,
	.service = do_not_service,
	.enable = do_not_enable,
	.read = simulated_read,
	.release = simulated_release,
};
