/* SPDX-License-Identifier: MIT */
/* Counts the events of a job in rounds. */
#include <stdio.h>
#include <sys/ioctl.h>

#include "bench/job.h"
#include "count/fit_test.h"

/* Each kind has its own rounds: a system call or a breakpoint's trap disturbs what else is read. */
enum round_kind {
	ROUND_HARDWARE,
	ROUND_OTHER,
	ROUND_BREAKPOINT,
	ROUND_COUNT,
};

struct counter_rounds {
	const struct bench_job *job;
	struct run_context *context;
	struct plan plan;
	struct opener opener;
	group_list pending;
	bool needs_ticks;

	/* Of the present round. */
	VEC(struct measured_counter) measured;
	int_vec helper_fds;
};

#define COARSEST_CLOCK_NS (20 * NS_PER_MS)

static const struct plan_counter *member_of(const struct counter_rounds *rounds, size_t group,
					    size_t at)
{
	const struct plan *plan = &rounds->plan;

	return &plan->counters.items[plan_member(plan, &plan->groups.items[group], at)];
}

static enum round_kind round_kind_of(const struct counter_rounds *rounds, size_t group)
{
	enum round_kind kind = ROUND_OTHER;

	for (size_t i = 0; i < rounds->plan.groups.items[group].count; i++) {
		const struct event_instance *instance = member_of(rounds, group, i)->instance;

		if (instance->type == PERF_TYPE_BREAKPOINT)
			return ROUND_BREAKPOINT;
		if (plan_takes_counter(instance) && !rounds->plan.groups.items[group].cpus)
			kind = ROUND_HARDWARE;
	}
	return kind;
}

static bool is_taken_alone(const struct counter_rounds *rounds, size_t group)
{
	const struct plan_counter *leader = member_of(rounds, group, 0);

	return leader->spec->modifiers.exclusive ||
	       (leader->event != SIZE_MAX && rounds->job->layout.taken_alone[leader->event]);
}

static int list_pending(struct counter_rounds *rounds)
{
	struct fit_test fit_test = { .opener = &rounds->opener };
	int err = fit_test_split_groups(&fit_test, &rounds->plan);

	fit_test_release(&fit_test);
	for (size_t i = 0; !err && i < rounds->plan.groups.count; i++) {
		const struct pmu *pmu = rounds->plan.groups.items[i].pmu;

		if (i != rounds->plan.clock_group &&
		    (!pmu || !pmu->is_hybrid || cpuset_has(&pmu->cpus, rounds->job->cpu)))
			err = vec_push(&rounds->pending, i);
	}
	return err;
}

/* Moves to @chosen those pending groups of @kind that run together, and at least one. */
static int choose_round(struct counter_rounds *rounds, enum round_kind kind, group_list *chosen)
{
	struct fit_test fit_test = { .opener = &rounds->opener };
	bool is_full = false;
	size_t left = 0;
	int err = 0;

	chosen->count = 0;
	vec_for_each(number, &rounds->pending) {
		const struct plan_group *group = &rounds->plan.groups.items[*number];
		bool joins = !err && !is_full && round_kind_of(rounds, *number) == kind &&
			     !(chosen->count && is_taken_alone(rounds, *number));
		size_t fitting = group->count;

		if (joins && (kind != ROUND_OTHER || group->cpus))
			err = fit_test_add(&fit_test, group, &fitting);
		if (joins)
			is_full = fitting < group->count || is_taken_alone(rounds, *number);
		if (!err && joins && (!chosen->count || !is_full))
			err = vec_push(chosen, *number);
		else
			rounds->pending.items[left++] = *number;
	}
	rounds->pending.count = left;
	fit_test_release(&fit_test);
	return err;
}

static void note_failure(struct counter_rounds *rounds, size_t position, struct caveat caveat)
{
	if (position < rounds->plan.asked_count)
		shared_result_add(rounds->job->shared, rounds->plan.counters.items[position].event,
				  NULL, caveat);
}

/* Returns the descriptor, or -1 with the reason in the shared result. */
static int open_counter(struct counter_rounds *rounds, size_t position,
			const struct placement *placement)
{
	const struct counter_request *request = &rounds->opener.requests[position];
	struct caveat caveat = request->info->caveat;

	if (status_has_value(caveat.status)) {
		const int fd = opener_open(&rounds->opener, position, placement);

		if (fd >= 0 && !request->needs_switch_records)
			return fd;
		if (fd < 0) {
			caveat = opener_explain(&rounds->opener, position, placement, fd);
		} else {
			perf_close(fd);
			caveat.status = HWT_STATUS_DENIED;
			caveat.reason = "it happens in kernel mode, which this user may not count; "
					"set kernel.perf_event_paranoid to 1, or run as root";
		}
	}
	note_failure(rounds, position, caveat);
	return -1;
}

static int open_group(struct counter_rounds *rounds, size_t number, int cpu)
{
	const struct plan_group *group = &rounds->plan.groups.items[number];
	/* The registers behind Intel's shares of slots hold fractions, not counts. */
	const bool may_map =
		round_kind_of(rounds, number) == ROUND_HARDWARE && !group->unsplittable_count;
	/* As in a fit test it is pinned: it is never multiplexed, but runs or cannot be read. */
	struct placement placement = {
		.tid = cpu < 0 ? 0 : -1, .cpu = cpu, .leader_fd = -1, .is_fit_test = true
	};
	int err = 0;

	for (size_t i = 0; !err && i < group->count; i++) {
		const size_t position = plan_member(&rounds->plan, group, i);
		const int fd = open_counter(rounds, position, &placement);
		const struct measured_counter counter = {
			.name = rounds->plan.counters.items[position].spec->name,
			.read = { .kind = READ_SYSCALL, .fd = fd },
			.position = position,
		};

		if (fd < 0)
			continue;
		if (placement.leader_fd < 0)
			placement.leader_fd = fd;
		if (position >= rounds->plan.asked_count) {
			err = vec_push(&rounds->helper_fds, fd);
			continue;
		}
		err = vec_push(&rounds->measured, counter);
		if (!err && may_map)
			vec_last(&rounds->measured)->page = user_counter_map(fd);
	}
	if (placement.leader_fd >= 0)
		perf_ioctl(placement.leader_fd, PERF_EVENT_IOC_ENABLE, 0);
	return err;
}

/* Why the counter's result is invalid, or NULL. */
static const char *why_invalid(int fd)
{
	const uint64_t start_ns = perf_now_ns();
	struct count before;
	struct count after;
	bool is_late;
	const ssize_t length = perf_read(fd, &before, sizeof(before));

	if (length < 0)
		return "the snippet has closed the counter's descriptor";
	if (length != sizeof(before) || before.running_ns != before.enabled_ns)
		return "it did not have a counter all the time; stop other users of the PMU";
	/* Only a counter that is still enabled gains time. */
	do {
		is_late = perf_now_ns() - start_ns > COARSEST_CLOCK_NS;
		if (perf_read(fd, &after, sizeof(after)) == sizeof(after) &&
		    after.enabled_ns != before.enabled_ns)
			return NULL;
	} while (!is_late);
	return "the snippet has switched the counter off";
}

static void record_counter(struct counter_rounds *rounds, const struct measured_counter *counter)
{
	const size_t position = counter->position;
	const struct counter_info *info = rounds->opener.requests[position].info;
	const char *invalid = why_invalid(counter->read.fd);
	struct event_result *result = &rounds->job->shared->results[info->index];
	const struct bounded_value scaled = bounded_scale(counter->cost, info->scale);
	const bool is_read_outside =
		is_in_ring_0(rounds->context->memory) && counter->method == READ_SYSCALL;
	struct caveat caveat = info->caveat;

	if (!invalid && is_read_outside && snippet_has_markers(rounds->context->snippet))
		invalid = "it cannot be read in ring 0, so it cannot be paused; leave out the "
			  "markers";
	if (invalid) {
		note_failure(rounds, position, (struct caveat){ HWT_STATUS_NOT_COUNTED, invalid });
		return;
	}
	if (info->kind == HWT_READING_CLOCK && result->is_known) {
		result->status = HWT_STATUS_NOT_COUNTED;
		snprintf(result->reason, sizeof(result->reason),
			 "its PMUs' counts cannot be added up; name one of the PMUs");
		return;
	}
	if (is_read_outside && !caveat.reason)
		caveat.reason = "it cannot be read in ring 0, so it was read around each whole run";
	if (counter->called_kernel && counter->page && !caveat.reason &&
	    rounds->context->snippet->numbers[HWT_BENCH_NO_MEM])
		caveat.reason = "it was read by read(), which touches memory in spite of no_mem";
	shared_result_add(rounds->job->shared, info->index, &scaled, caveat);
	snprintf(result->level, sizeof(result->level), "%s", info->level ? info->level : "");
}

static void close_round(struct counter_rounds *rounds)
{
	vec_for_each(counter, &rounds->measured) {
		user_counter_unmap(counter->page);
		if (counter->read.kind == READ_SYSCALL)
			perf_close(counter->read.fd);
	}
	vec_for_each(fd, &rounds->helper_fds)
		perf_close(*fd);
	rounds->measured.count = rounds->helper_fds.count = 0;
}

static int run_round(struct counter_rounds *rounds, const group_list *groups)
{
	int err = 0;

	if (rounds->needs_ticks)
		err = vec_push(&rounds->measured,
			       (struct measured_counter){ .name = ISA_NATIVE->ticks_name });
	rounds->needs_ticks = false;
	vec_for_each(number, groups) {
		const struct cpuset *cpus = rounds->plan.groups.items[*number].cpus;

		for (size_t i = 0; !err && i < (cpus ? cpus->cpus.count : 1); i++)
			err = open_group(rounds, *number, cpus ? cpus->cpus.items[i] : -1);
	}
	if (!err && rounds->measured.count) {
		log_line(rounds->context->log, "a round of %zu", rounds->measured.count);
		err = difference_measure(rounds->context, rounds->measured.items,
					 rounds->measured.count);
	}
	for (size_t i = 0; !err && i < rounds->measured.count; i++) {
		const struct measured_counter *counter = &rounds->measured.items[i];

		if (counter->read.kind == READ_TICKS)
			shared_result_add(rounds->job->shared, rounds->job->layout.ticks,
					  &counter->cost, (struct caveat){ 0 });
		else
			record_counter(rounds, counter);
	}
	close_round(rounds);
	return err;
}

static int run_rounds(struct counter_rounds *rounds)
{
	group_list chosen = { 0 };
	int err = list_pending(rounds);

	for (size_t i = 0; i < rounds->plan.asked_count; i++) {
		const struct event *event = rounds->plan.counters.items[i].spec;

		if (event->kind == EVENT_UNAVAILABLE)
			note_failure(rounds, i, (struct caveat){ event->status, event->reason });
	}
	for (enum round_kind kind = 0; !err && kind < ROUND_COUNT; kind++) {
		do {
			err = choose_round(rounds, kind, &chosen);
			if (!err)
				err = run_round(rounds, &chosen);
		} while (!err && chosen.count);
	}
	vec_free(&chosen);
	return err;
}

int rounds_measure(const struct bench_job *job, struct run_context *context)
{
	const struct event_layout *layout = &job->layout;
	struct counter_rounds rounds = { job, context, .needs_ticks = layout->has_fixed };
	struct counter_info *info = NULL;
	int err = plan_make(&rounds.plan, layout->events, NULL);

	if (!err) {
		info = calloc(rounds.plan.asked_count + 1, sizeof(*info));
		err = info ? opener_init(&rounds.opener, layout->events, &rounds.plan, info,
					 context->log)
			   : error_no_memory();
	}
	if (!err)
		err = run_rounds(&rounds);
	vec_free(&rounds.measured);
	vec_free(&rounds.helper_fds);
	vec_free(&rounds.pending);
	opener_release(&rounds.opener);
	plan_release(&rounds.plan);
	free(info);
	return err;
}
