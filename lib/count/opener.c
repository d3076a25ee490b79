/* SPDX-License-Identifier: MIT */
#include "count/opener.h"

#include <string.h>
#include <unistd.h>

#include "count/describe.h"
#include "kernel/ring.h"
#include "machine/cgroup.h"
#include "machine/permissions.h"
#include "machine/refusal.h"

static bool is_software(const struct event_instance *instance, uint64_t id)
{
	return instance->type == PERF_TYPE_SOFTWARE && instance->config[0] == id;
}

/* The kernel ignores a clock's exclude bits. */
static bool is_clock(const struct event_instance *instance)
{
	return is_software(instance, PERF_COUNT_SW_CPU_CLOCK) ||
	       is_software(instance, PERF_COUNT_SW_TASK_CLOCK);
}

static bool shows_in_switch_records(const struct event_instance *instance)
{
	return is_software(instance, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
	       is_software(instance, PERF_COUNT_SW_CPU_MIGRATIONS);
}

/* These are the scheduler's work, so counting them in user mode alone gives a certain 0. */
static bool is_scheduling(const struct event_instance *instance)
{
	return shows_in_switch_records(instance) ||
	       is_software(instance, PERF_COUNT_SW_CGROUP_SWITCHES);
}

static bool knows_no_level(const struct event_instance *instance)
{
	return is_clock(instance) || is_scheduling(instance);
}

static int open_cgroup(struct opener *opener, struct request *request)
{
	const char *name = request->event->cgroup;
	const struct request *previous = request - 1;

	request->cgroup_fd = -1;
	if (!name || !request->instance)
		return 0;
	if (request > opener->requests && previous->cgroup_fd >= 0 &&
	    !strcmp(previous->event->cgroup, name)) {
		request->cgroup_fd = previous->cgroup_fd;
		return 0;
	}
	if (vec_reserve(&opener->cgroup_fds, opener->cgroup_fds.count + 1))
		return -ENOMEM;
	request->cgroup_fd = cgroup_open(opener->machine, name);
	return request->cgroup_fd < 0 ? request->cgroup_fd
				      : vec_push(&opener->cgroup_fds, request->cgroup_fd);
}

static union perf_attr make_attr(const struct request *request, struct concessions concessions)
{
	union perf_attr made;
	struct perf_event_attr *attr = &made.attr;

	event_make_attr(request->event, request->instance, &made);
	attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	if (concessions.default_level || knows_no_level(request->instance))
		attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = 0;
	if (concessions.kernel_mode)
		attr->exclude_kernel = attr->exclude_hv = 1;
	if (concessions.guest_filter)
		attr->exclude_guest = 0;
	attr->precise_ip = (attr->precise_ip - concessions.precision) & 3U;
	return made;
}

/* Labels the series with what its counter has turned out to count. */
static void settle(struct request *request, struct concessions concessions)
{
	const struct perf_event_attr attr = make_attr(request, concessions).attr;
	const unsigned int levels = request->event->modifiers.levels;

	request->is_settled = true;
	request->concessions = concessions;
	request->needs_records = concessions.kernel_mode && is_scheduling(request->instance);
	if (!knows_no_level(request->instance)) {
		if (attr.exclude_user != attr.exclude_kernel)
			request->info->level = attr.exclude_kernel ? "user" : "kernel";
	} else if (levels && !(levels & LEVEL_USER && levels & LEVEL_KERNEL)) {
		request->info->caveat.reason =
			"this event knows no privilege level, so all of it is counted";
	}
}

int opener_init(struct opener *opener, struct hwt_events *events, const struct plan *plan,
		struct counter_info *info, const struct log *log)
{
	int err = 0;

	*opener = (struct opener){ .machine = &events->machine, .plan = plan, .log = log };
	opener->requests = calloc(plan->counters.count + 1, sizeof(*opener->requests));
	opener->helper_infos =
		calloc(plan->counters.count - plan->asked_count, sizeof(*opener->helper_infos));
	if (!opener->requests || !opener->helper_infos)
		return error_no_memory();

	for (size_t i = 0; !err && i < plan->counters.count; i++) {
		const struct plan_counter *counter = &plan->counters.items[i];
		struct request *request = &opener->requests[i];

		request->event = counter->spec;
		request->instance = counter->instance;
		if (i < plan->asked_count) {
			request->info = &info[i];
			err = describe_counter(events, plan, counter, request->info);
		} else {
			request->info = &opener->helper_infos[i - plan->asked_count];
		}
		if (!err)
			err = open_cgroup(opener, request);
	}
	return err;
}

static int open_as(const struct request *request, struct concessions concessions,
		   const struct placement *placement)
{
	union perf_attr attr = make_attr(request, concessions);
	const bool leads = placement->leader_fd < 0;
	const bool in_cgroup = request->cgroup_fd >= 0 && !placement->is_fit_test;

	/* Toggling the members too loses counts where they belong to different software PMUs. */
	attr.attr.disabled = leads;
	attr.attr.enable_on_exec = leads && placement->enable_on_exec;
	attr.attr.inherit = placement->inherit;
	attr.attr.inherit_thread = placement->threads_alone;
	attr.attr.inherit_stat = attr.attr.watermark = placement->exit_watermark > 0;
	attr.attr.wakeup_watermark = placement->exit_watermark;
	if (placement->has_records_clock)
		record_prepare_attr(&attr.attr);
	if (leads && placement->reads_group)
		attr.attr.read_format |= PERF_FORMAT_GROUP;
	attr.attr.pinned |= placement->is_fit_test;
	if (!leads)
		attr.attr.pinned = attr.attr.exclusive = 0;
	return perf_open(&attr, in_cgroup ? request->cgroup_fd : placement->tid, placement->cpu,
			 placement->leader_fd, in_cgroup ? PERF_FLAG_PID_CGROUP : 0);
}

/* Gives up one more wish that the user did not insist on. Returns false if there is none. */
static bool concede(const struct request *request, struct concessions *concessions)
{
	const struct perf_event_attr attr = make_attr(request, *concessions).attr;
	const struct event_modifiers *modifiers = &request->event->modifiers;
	const struct pmu *pmu = request->instance->pmu;

	if (modifiers->most_precise && attr.precise_ip)
		concessions->precision++;
	else if (attr.exclude_guest && !modifiers->host)
		concessions->guest_filter = true;
	/* --all-user is not meant for a PMU outside the cores, which knows no levels. */
	else if (modifiers->level_is_default && pmu && pmu->kind != PMU_CORE &&
		 !concessions->default_level)
		concessions->default_level = true;
	else
		return false;
	return true;
}

static bool may_refuse_a_filter(int err)
{
	return err == -EINVAL || err == -EOPNOTSUPP;
}

static int open_conceding(const struct request *request, bool kernel_mode,
			  struct concessions *concessions, const struct placement *placement)
{
	int fd;

	*concessions = (struct concessions){ .kernel_mode = kernel_mode };
	do
		fd = open_as(request, *concessions, placement);
	while (may_refuse_a_filter(fd) && concede(request, concessions));
	return fd;
}

/* Whether the counter would still tell the truth if it left out kernel mode. */
static bool can_do_without_kernel(const struct request *request, const struct placement *placement)
{
	const struct event_instance *instance = request->instance;

	if (placement->tid < 0)
		return false;
	if (knows_no_level(instance))
		return is_clock(instance) || shows_in_switch_records(instance);
	if (instance->type == PERF_TYPE_TRACEPOINT && !request->event->fires_in_user_mode)
		return false;
	return !request->event->modifiers.levels;
}

static bool takes_exclude_bits(const struct event_instance *instance)
{
	return !instance->pmu || instance->pmu->kind == PMU_CORE;
}

static int negotiate(struct opener *opener, const struct request *request,
		     struct concessions *concessions, const struct placement *placement)
{
	const bool may_narrow = can_do_without_kernel(request, placement);
	int narrow = -EINVAL;
	int whole;

	if (may_narrow && opener->kernel_is_denied) {
		narrow = open_conceding(request, true, concessions, placement);
		if (narrow >= 0)
			return narrow;
	}
	whole = open_conceding(request, false, concessions, placement);
	if (!may_narrow || (whole != -EACCES && whole != -EPERM))
		return whole;

	if (!opener->kernel_is_denied)
		narrow = open_conceding(request, true, concessions, placement);
	if (narrow >= 0) {
		opener->kernel_is_denied = true;
		log_line(opener->log, "this user may not count kernel mode; leaving it out");
	}
	if (takes_exclude_bits(request->instance))
		return narrow;
	/* A PMU that takes no exclude bits could have counted, given the permission. */
	return may_refuse_a_filter(narrow) ? whole : narrow;
}

static void log_open(const struct opener *opener, const struct request *request,
		     const struct placement *placement, int fd)
{
	const union perf_attr made = make_attr(request, request->concessions);
	const struct perf_event_attr *attr = &made.attr;

	log_line(opener->log,
		 "%s: type %u, config %#llx, config1 %#llx, config2 %#llx%s%s, thread %d, CPU %d, "
		 "leader %d: %s",
		 request->event->name, attr->type, attr->config, attr->config1, attr->config2,
		 attr->exclude_user ? ", no user mode" : "",
		 attr->exclude_kernel ? ", no kernel mode" : "", placement->tid, placement->cpu,
		 placement->leader_fd, fd < 0 ? error_text(-fd) : "opened");
}

int opener_open(struct opener *opener, size_t counter, const struct placement *placement)
{
	struct request *request = &opener->requests[counter];
	struct concessions concessions = request->concessions;
	int fd;

	if (request->instance->absence)
		return -ENOENT;
	fd = request->is_settled ? open_as(request, concessions, placement)
				 : negotiate(opener, request, &concessions, placement);
	if (fd >= 0 && !request->is_settled) {
		settle(request, concessions);
		opener->has_news = true;
	}
	if (opener->log->write && !placement->is_fit_test)
		log_open(opener, request, placement, fd);
	return fd;
}

/* The attr of the last try, so that no filter that the user did not ask for gets the blame. */
static union perf_attr refused_attr(const struct request *request, int err)
{
	struct concessions concessions = request->concessions;

	concessions.guest_filter |= !request->event->modifiers.host;
	while (may_refuse_a_filter(err) && concede(request, &concessions))
		;
	return make_attr(request, concessions);
}

/*
 * ENOENT is about the event or about its cgroup, and every kernel has the dummy event. cgroup2
 * gives cgroups the implicit perf_event controller only once some controller has been enabled.
 */
static bool is_cgroup_countable(const struct request *request, const struct placement *placement)
{
	const union perf_attr dummy = { .attr = { .type = PERF_TYPE_SOFTWARE,
						  .config = PERF_COUNT_SW_DUMMY,
						  .disabled = 1,
						  .exclude_kernel = 1 } };
	const int fd =
		perf_open(&dummy, request->cgroup_fd, placement->cpu, -1, PERF_FLAG_PID_CGROUP);

	if (fd >= 0)
		perf_close(fd);
	return fd != -ENOENT;
}

struct caveat opener_explain(struct opener *opener, size_t counter,
			     const struct placement *placement, int err)
{
	const struct request *request = &opener->requests[counter];
	union perf_attr attr = refused_attr(request, err);
	struct refused_open open = {
		.code = -err,
		.attr = &attr,
		.pmu = request->instance->pmu,
		.pid = placement->tid,
		.cpu = placement->cpu,
		.in_group = placement->leader_fd >= 0,
	};

	if (request->instance->absence)
		return (struct caveat){ HWT_STATUS_UNSUPPORTED, request->instance->absence };
	if (err == -ENOENT && request->cgroup_fd >= 0 && !is_cgroup_countable(request, placement))
		return (struct caveat){
			HWT_STATUS_GONE,
			"the cgroup was removed, or has no perf_event controller; "
			"if it exists, write +pids to the root's cgroup.subtree_control"
		};
	/* Where kernel mode could have been left out, it is not what stood in the way. */
	if (can_do_without_kernel(request, placement) && takes_exclude_bits(request->instance) &&
	    (err == -EACCES ||
	     !permissions_allow(permissions_of(opener->machine), ACCESS_KERNEL_MODE)))
		attr.attr.exclude_kernel = 1;
	return refusal_diagnose(opener->machine, &open);
}

void opener_release(struct opener *opener)
{
	vec_for_each(fd, &opener->cgroup_fds)
		close(*fd);
	vec_free(&opener->cgroup_fds);
	free(opener->requests);
	free(opener->helper_infos);
}
