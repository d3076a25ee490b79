/* SPDX-License-Identifier: MIT */
#include "count/counters.h"

#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

#include "base/options.h"
#include "count/workload.h"

#define KNOWN_FLAGS ((uint64_t)HWT_COUNTERS_STOPPED | HWT_COUNTERS_NO_INHERIT)
#define KNOWN_LABELS (HWT_BY(LABEL_COUNT) - 1)

static enum event_kind kind_of(const struct hwt_counters *counters, const struct account *account)
{
	return counters->events->list.items[account->series->index].kind;
}

static int check_something_counts(const struct hwt_counters *counters)
{
	struct hwt_reading first = { 0 };

	vec_for_each(entry, &counters->ledger.entries) {
		if (account_can_count(entry->account))
			return 0;
		if (!first.name) {
			first.name = entry->account->series->name;
			account_read(entry->sheet, entry->account, HWT_SPAN_TOTAL, &first);
		}
	}
	if (!first.name)
		return 0;
	return error_set(first.status == HWT_STATUS_DENIED ? EACCES : EOPNOTSUPP,
			 "cannot count %s%s: %s", first.name,
			 counters->events->list.count > 1 ? ", nor any other event" : "",
			 first.reason);
}

static int open_cputime(struct hwt_counters *counters)
{
	vec_for_each(event, &counters->events->list) {
		if (event->kind == EVENT_USER_TIME || event->kind == EVENT_SYSTEM_TIME)
			return cputime_open(&counters->cputime, &counters->target,
					    counters->events->machine.procfs);
	}
	return 0;
}

static int prepare(struct hwt_counters *counters, const struct hwt_counters_options *options)
{
	struct hwt_events *events = counters->events;
	struct target *target = &counters->target;
	int err = target_resolve(target, &events->machine, options);

	if (!err)
		err = plan_make(&counters->plan, events,
				target->kind == TARGET_CPUS ? &target->cpus : NULL);
	if (!err)
		err = ledger_init(&counters->ledger, counters->plan.counters.count, options->split);
	if (!err)
		err = opener_init(&counters->opener, events, &counters->plan,
				  counters->ledger.series, &counters->log);
	if (err)
		return err;

	counters->was_stopped = options->flags & HWT_COUNTERS_STOPPED;
	counters->starts_at_exec = target->kind == TARGET_WORKLOAD && !counters->was_stopped;
	follower_init(&counters->follower, &counters->opener);
	counters->buffer = calloc(site_buffer_words(&counters->plan), sizeof(*counters->buffer));
	if (!counters->buffer)
		return error_no_memory();
	counters->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	return counters->epoll_fd < 0 ? error_from_errno("cannot open the counters") : 0;
}

static int open_sources(struct hwt_counters *counters)
{
	const struct target *target = &counters->target;
	int err = counters_place(counters);

	if (!err && target->kind == TARGET_ATTACHED)
		err = vigil_open(&counters->vigil, target, counters->events->machine.procfs,
				 counters->epoll_fd);
	if (!err)
		err = follower_open(&counters->follower, target, counters->epoll_fd);
	if (!err)
		err = open_cputime(counters);
	if (!err)
		err = ledger_lay_out(&counters->ledger);
	return err ? err : check_something_counts(counters);
}

/* Times are taken before the sites are walked, so that each site's span has the same length. */
static void set_running(struct hwt_counters *counters, bool running, bool but_for_exec)
{
	if (counters->cputime.target && !(but_for_exec && counters->starts_at_exec))
		cputime_sample(&counters->cputime, !running);
	follower_catch_up(&counters->follower);
	counters->follower.is_counting = running;
	stopwatch_set_running(&counters->watch, perf_now_ns(), running);
	vec_for_each(site, &counters->sites) {
		if (!(but_for_exec && site->enable_on_exec))
			site_enable(site, running);
	}
}

int hwt_counters_open(struct hwt_events *events, const struct hwt_counters_options *options,
		      struct hwt_counters **counters)
{
	struct hwt_counters_options ours;
	struct hwt_counters *made;
	int err = options_copy(&ours, sizeof(ours), options);

	if (err)
		return err;
	if (ours.flags & ~KNOWN_FLAGS || ours.split & ~KNOWN_LABELS)
		return error_set(EINVAL,
				 "the options hold a flag or label that libhwtally %s lacks",
				 HWTALLY_VERSION);
	made = calloc(1, sizeof(*made));
	if (!made)
		return error_no_memory();
	made->events = events;
	made->log = (struct log){ ours.log, ours.log_data };
	made->epoll_fd = -1;

	err = prepare(made, &ours);
	if (!err)
		err = open_sources(made);
	if (err) {
		hwt_counters_close(made);
		return err;
	}
	stopwatch_begin(&made->watch, perf_now_ns(), false);
	if (!made->was_stopped)
		set_running(made, true, true);
	made->waits_for_start = made->starts_at_exec && !made->has_cpu_sites;
	*counters = made;
	return 0;
}

/* The time, as the span has it: one that counts a workload alone lasts as long as the workload. */
static uint64_t span_now(struct hwt_counters *counters)
{
	const struct hwt_workload *workload = counters->target.workload;

	if (counters->waits_for_start) {
		if (!workload->started_ns)
			return counters->watch.origin_ns;
		stopwatch_begin(&counters->watch, workload->started_ns, true);
		counters->waits_for_start = false;
	}
	if (counters->target.kind == TARGET_WORKLOAD && !counters->has_cpu_sites &&
	    workload->has_ended)
		return workload->ended_ns;
	return perf_now_ns();
}

int hwt_counters_start(struct hwt_counters *counters)
{
	if (!counters->watch.is_running)
		set_running(counters, true, false);
	return 0;
}

int hwt_counters_stop(struct hwt_counters *counters)
{
	if (counters->starts_at_exec && !counters->target.workload->started_ns)
		return error_set(EBUSY, "the exec would start these counters again; open them with "
					"HWT_COUNTERS_STOPPED instead");
	span_now(counters);
	counters->was_stopped = true;
	if (counters->watch.is_running)
		set_running(counters, false, false);
	return 0;
}

static void read_tool_events(struct hwt_counters *counters, uint64_t now_ns)
{
	const uint64_t elapsed = stopwatch_elapsed(&counters->watch, now_ns);
	struct cputime *times = &counters->cputime;

	if (times->target && counters->watch.is_running)
		cputime_sample(times, true);

	for (size_t i = 0; i < counters->unplaced->count; i++) {
		struct account *account = &counters->unplaced->accounts[i];
		const enum event_kind kind = kind_of(counters, account);
		struct count total = { elapsed, elapsed, elapsed };

		if (kind == EVENT_USER_TIME || kind == EVENT_SYSTEM_TIME) {
			total.raw = kind == EVENT_USER_TIME ? times->total.user_ns
							    : times->total.system_ns;
			account->lasting = times->doubt;
		} else if (kind != EVENT_DURATION_TIME) {
			continue;
		}
		account_update(account, &total);
	}
}

static void describe_workload(struct hwt_counters *counters, struct hwt_frame *frame)
{
	const struct hwt_workload *workload = counters->target.workload;

	frame->has_cpu_times = false;
	if (!workload || !workload->has_ended || workload->status < 0)
		return;
	frame->has_cpu_times = frame->span == HWT_SPAN_TOTAL;
	frame->user.ns = workload_time_ns(workload->usage.ru_utime);
	frame->system.ns = workload_time_ns(workload->usage.ru_stime);
	if (counters->target.kind == TARGET_WORKLOAD && counters->target.inherit)
		frame->remark =
			follower_audit(&counters->follower, workload, !counters->was_stopped);
}

static uint64_t unix_now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

int hwt_counters_read(struct hwt_counters *counters, enum hwt_span span,
		      const struct hwt_frame **frame)
{
	struct hwt_frame *ours = &counters->ledger.frame;
	struct doubt about_span = { HWT_STATUS_OK, NULL };
	uint64_t now_ns;
	int err;

	if (span != HWT_SPAN_TOTAL && span != HWT_SPAN_INTERVAL)
		return error_set(EINVAL, "%d is no hwt_span", (int)span);

	now_ns = span_now(counters);
	ours->unix_ns = unix_now_ns();
	vec_for_each(site, &counters->sites)
		site_read(site, counters->buffer);
	follower_catch_up(&counters->follower);
	read_tool_events(counters, now_ns);

	stopwatch_stamp(&counters->watch, now_ns, span, ours);
	describe_workload(counters, ours);
	if (!ours->elapsed.ns && (counters->was_stopped || counters->waits_for_start))
		about_span = (struct doubt){ HWT_STATUS_NOT_COUNTED,
					     "counting was disabled for the whole of this span" };
	err = ledger_read(&counters->ledger, about_span);
	if (!err)
		*frame = ours;
	return err;
}

int hwt_counters_fd(const struct hwt_counters *counters)
{
	return counters->epoll_fd;
}

int hwt_counters_service(struct hwt_counters *counters)
{
	feed_skip_ended(&counters->follower.feed);
	follower_catch_up(&counters->follower);
	return counters->target.kind == TARGET_ATTACHED && vigil_is_over(&counters->vigil);
}

void hwt_counters_close(struct hwt_counters *counters)
{
	if (!counters)
		return;
	vec_for_each(site, &counters->sites)
		site_close(site);
	vec_free(&counters->sites);
	follower_release(&counters->follower);
	vigil_release(&counters->vigil);
	cputime_release(&counters->cputime);
	if (counters->epoll_fd >= 0)
		close(counters->epoll_fd);
	free(counters->buffer);
	opener_release(&counters->opener);
	ledger_release(&counters->ledger);
	plan_release(&counters->plan);
	target_release(&counters->target);
	free(counters);
}
