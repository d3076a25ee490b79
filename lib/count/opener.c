/* SPDX-License-Identifier: MIT */
#include "count/opener.h"

#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "kernel/ring.h"
#include "machine/cgroup.h"
#include "machine/permissions.h"
#include "machine/refusal.h"

/* For the output, timers and procfs. */
enum {
	SPARE_DESCRIPTORS = 4
};

static bool has_cpu_of(const struct cpuset *cpus, const struct pmu *pmu)
{
	vec_for_each(cpu, &pmu->cpus.cpus) {
		if (cpuset_has(cpus, *cpu))
			return true;
	}
	return false;
}

static void describe_core_kind(const struct plan *plan, const struct plan_counter *counter,
			       struct counter_info *info)
{
	const struct cpuset *target = plan->groups.items[plan->clock_group].cpus;
	const struct event *event = counter->spec;
	kind_set counted = 0;

	for (size_t i = 0; i < event->instance_count; i++) {
		if (event->instances[i].addend == info->addend)
			counted |= plan_core_kind(plan, event->instances[i].pmu);
	}
	info->core_kind = plan_core_kind(plan, counter->instance->pmu);
	info->names_core_kind = event->names_pmu;
	info->is_optional = event->names_pmu && event->is_metric_input;
	info->has_no_cpus = target && !plan->groups.items[counter->group].cpus->cpus.count;
	if (!target)
		info->idle_cause = IDLE_OTHER_CORE_KIND;
	vec_for_each(pmu, &plan->core_pmus) {
		if (!(counted & plan_core_kind(plan, *pmu)))
			info->lacks_core_kind |= !target || has_cpu_of(target, *pmu);
	}
}

static enum hwt_reading_kind reading_kind_of(const struct plan_counter *counter)
{
	const struct event_instance *instance = counter->instance;

	if (instance ? instance->snapshot : counter->spec->kind == EVENT_PEAK_MEMORY)
		return HWT_READING_LEVEL;
	if (instance ? instance->is_clock : counter->spec->kind == EVENT_DURATION_TIME)
		return HWT_READING_CLOCK;
	return HWT_READING_COUNT;
}

static void describe_counter(const struct plan *plan, const struct plan_counter *counter,
			     struct counter_info *info)
{
	const struct event *event = counter->spec;
	const struct event_instance *instance = counter->instance;

	*info = (struct counter_info){
		.name = event->name,
		.unit = event->unit,
		.cgroup = event->cgroup,
		.index = counter->event,
		.role = event->role,
		.scale = instance ? instance->scale : 1,
		.kind = reading_kind_of(counter),
		.counts_slots = instance && plan_is_topdown(instance),
		.per_core = event->per_core,
		.hidden = event->is_hidden,
		.formula = event->formula,
		.source = event->source,
		.addend = instance ? instance->addend : 0,
		.level = event->kind == EVENT_SIMULATED ? "user" : NULL,
		.is_substitute = event->source != NULL,
		.caveat = { event->status, event->reason },
	};
	if (instance && instance->pmu)
		info->pmu = instance->pmu->name;
	if (instance && plan_core_kind(plan, instance->pmu))
		describe_core_kind(plan, counter, info);
}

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

/* These occur in the scheduler, so with exclude_kernel they always read 0. */
static bool is_scheduling(const struct event_instance *instance)
{
	return shows_in_switch_records(instance) ||
	       is_software(instance, PERF_COUNT_SW_CGROUP_SWITCHES);
}

static bool ignores_exclude_bits(const struct event_instance *instance)
{
	return is_clock(instance) || is_scheduling(instance);
}

static int open_cgroup(struct opener *opener, struct counter_request *request)
{
	const char *name = request->event->cgroup;
	const struct counter_request *previous = request - 1;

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

static union perf_attr make_attr(const struct counter_request *request, struct fallbacks fallbacks)
{
	union perf_attr result;
	struct perf_event_attr *attr = &result.attr;

	event_make_attr(request->event, request->instance, &result);
	attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	if (fallbacks.include_all_levels || ignores_exclude_bits(request->instance))
		attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = 0;
	if (fallbacks.exclude_kernel)
		attr->exclude_kernel = attr->exclude_hv = 1;
	if (fallbacks.include_guest)
		attr->exclude_guest = 0;
	attr->precise_ip = (attr->precise_ip - fallbacks.precise_ip_decrease) & 3U;
	return result;
}

/* Keeps the fallbacks for all later opens, and labels the counter with its privilege level. */
static void fix_fallbacks(struct counter_request *request, struct fallbacks fallbacks)
{
	const struct perf_event_attr attr = make_attr(request, fallbacks).attr;
	const unsigned int levels = request->event->modifiers.levels;

	request->has_opened = true;
	request->fallbacks = fallbacks;
	request->needs_switch_records =
		fallbacks.exclude_kernel && is_scheduling(request->instance);
	if (!ignores_exclude_bits(request->instance)) {
		if (attr.exclude_user != attr.exclude_kernel)
			request->info->level = attr.exclude_kernel ? "user" : "kernel";
	} else if (levels && !(levels & LEVEL_USER && levels & LEVEL_KERNEL)) {
		request->info->caveat.reason =
			"this event knows no privilege level, so all of it is counted";
	}
}

int opener_init(struct opener *opener, struct hwt_events *events, const struct plan *plan,
		struct counter_info *infos, const struct log *log)
{
	int err = 0;

	*opener = (struct opener){ .machine = &events->machine, .plan = plan, .log = log };
	opener->requests = calloc(plan->counters.count + 1, sizeof(*opener->requests));
	opener->helper_infos =
		calloc(plan->counters.count - plan->asked_count, sizeof(*opener->helper_infos));
	/* A core clock has two members. */
	opener->buffer = calloc(READ_HEADER_WORDS + plan->largest_group + 1, sizeof(uint64_t));
	if (!opener->requests || !opener->helper_infos || !opener->buffer)
		return error_no_memory();

	for (size_t i = 0; !err && i < plan->counters.count; i++) {
		const struct plan_counter *counter = &plan->counters.items[i];
		struct counter_request *request = &opener->requests[i];

		request->event = counter->spec;
		request->instance = counter->instance;
		if (i < plan->asked_count) {
			request->info = &infos[i];
			describe_counter(plan, counter, request->info);
		} else {
			request->info = &opener->helper_infos[i - plan->asked_count];
		}
		err = open_cgroup(opener, request);
	}
	return err;
}

static int open_as(const struct counter_request *request, struct fallbacks fallbacks,
		   const struct placement *placement)
{
	union perf_attr attr = make_attr(request, fallbacks);
	const bool leads = placement->leader_fd < 0;
	const bool in_cgroup = request->cgroup_fd >= 0 && !placement->is_fit_test;

	/* Toggling the members too loses counts where they belong to different software PMUs. */
	attr.attr.disabled = leads;
	attr.attr.enable_on_exec = leads && placement->enable_on_exec;
	attr.attr.inherit = placement->inherit;
	attr.attr.inherit_thread = placement->inherit_thread;
	attr.attr.inherit_stat = attr.attr.watermark = placement->exit_watermark > 0;
	attr.attr.wakeup_watermark = placement->exit_watermark;
	if (placement->uses_record_clock)
		record_prepare_attr(&attr.attr);
	if (leads && placement->reads_group)
		attr.attr.read_format |= PERF_FORMAT_GROUP;
	attr.attr.pinned |= placement->is_fit_test;
	if (!leads)
		attr.attr.pinned = attr.attr.exclusive = 0;
	return perf_open(&attr, in_cgroup ? request->cgroup_fd : placement->tid, placement->cpu,
			 placement->leader_fd, in_cgroup ? PERF_FLAG_PID_CGROUP : 0);
}

/* Drops one more attribute that the user did not ask for. Returns false if there is none. */
static bool try_next_fallback(const struct counter_request *request, struct fallbacks *fallbacks)
{
	const struct perf_event_attr attr = make_attr(request, *fallbacks).attr;
	const struct event_modifiers *modifiers = &request->event->modifiers;
	const struct pmu *pmu = request->instance->pmu;

	if (modifiers->most_precise && attr.precise_ip)
		fallbacks->precise_ip_decrease++;
	else if (attr.exclude_guest && !modifiers->host)
		fallbacks->include_guest = true;
	/* --all-user does not apply to a PMU outside the cores, which has no privilege levels. */
	else if (modifiers->level_is_default && pmu && pmu->kind != PMU_CORE &&
		 !fallbacks->include_all_levels)
		fallbacks->include_all_levels = true;
	else
		return false;
	return true;
}

static bool may_refuse_a_filter(int err)
{
	return err == -EINVAL || err == -EOPNOTSUPP;
}

static int open_with_fallbacks(const struct counter_request *request, bool exclude_kernel,
			       struct fallbacks *fallbacks, const struct placement *placement)
{
	int fd;

	*fallbacks = (struct fallbacks){ .exclude_kernel = exclude_kernel };
	do
		fd = open_as(request, *fallbacks, placement);
	while (may_refuse_a_filter(fd) && try_next_fallback(request, fallbacks));
	return fd;
}

/* Whether the count would still be meaningful with exclude_kernel. */
static bool can_do_without_kernel(const struct counter_request *request,
				  const struct placement *placement)
{
	const struct event_instance *instance = request->instance;

	if (placement->tid < 0)
		return false;
	if (ignores_exclude_bits(instance))
		return is_clock(instance) || shows_in_switch_records(instance);
	if (instance->type == PERF_TYPE_TRACEPOINT && !request->event->fires_in_user_mode)
		return false;
	return !request->event->modifiers.levels;
}

static bool takes_exclude_bits(const struct event_instance *instance)
{
	return !instance->pmu || instance->pmu->kind == PMU_CORE;
}

static int open_first_time(struct opener *opener, const struct counter_request *request,
			   struct fallbacks *fallbacks, const struct placement *placement)
{
	const bool may_exclude_kernel = can_do_without_kernel(request, placement);
	int user_fd = -EINVAL;
	int full_fd;

	if (may_exclude_kernel && opener->kernel_is_denied) {
		user_fd = open_with_fallbacks(request, true, fallbacks, placement);
		if (user_fd >= 0)
			return user_fd;
	}
	full_fd = open_with_fallbacks(request, false, fallbacks, placement);
	if (!may_exclude_kernel || (full_fd != -EACCES && full_fd != -EPERM))
		return full_fd;

	if (!opener->kernel_is_denied)
		user_fd = open_with_fallbacks(request, true, fallbacks, placement);
	if (user_fd >= 0) {
		opener->kernel_is_denied = true;
		log_line(opener->log, "this user may not count kernel mode; leaving it out");
	}
	if (takes_exclude_bits(request->instance))
		return user_fd;
	/* A PMU that takes no exclude bits could have counted, given the permission. */
	return may_refuse_a_filter(user_fd) ? full_fd : user_fd;
}

static void log_open(const struct opener *opener, const struct counter_request *request,
		     const struct placement *placement, int fd)
{
	const union perf_attr result = make_attr(request, request->fallbacks);
	const struct perf_event_attr *attr = &result.attr;

	log_line(opener->log,
		 "%s: type %u, config %#llx, config1 %#llx, config2 %#llx%s%s, thread %d, CPU %d, "
		 "leader %d: %s",
		 request->event->name, attr->type, attr->config, attr->config1, attr->config2,
		 attr->exclude_user ? ", no user mode" : "",
		 attr->exclude_kernel ? ", no kernel mode" : "", placement->tid, placement->cpu,
		 placement->leader_fd, fd < 0 ? error_text(-fd) : "opened");
}

/* Returns @fd, or closes it and returns an error. Its group is still disabled. */
static int set_filter(struct counter_request *request, int fd)
{
	const int err =
		perf_ioctl(fd, PERF_EVENT_IOC_SET_FILTER, (unsigned long)request->event->filter);

	request->is_filter_refused = err;
	if (err)
		perf_close(fd);
	return err ?: fd;
}

int opener_open(struct opener *opener, size_t counter, const struct placement *placement)
{
	struct counter_request *request = &opener->requests[counter];
	struct fallbacks fallbacks = request->fallbacks;
	int fd;

	if (request->instance->absence)
		return -ENOENT;
	fd = request->has_opened ? open_as(request, fallbacks, placement)
				 : open_first_time(opener, request, &fallbacks, placement);
	if (fd >= 0 && request->event->filter)
		fd = set_filter(request, fd);
	if (fd >= 0 && !request->has_opened) {
		fix_fallbacks(request, fallbacks);
		opener->labels_changed = true;
	}
	if (opener->log->write && !placement->is_fit_test)
		log_open(opener, request, placement, fd);
	return fd;
}

/* The attr of the last try, so that the diagnosis blames no attribute that has a fallback. */
static union perf_attr refused_attr(const struct counter_request *request, int err)
{
	struct fallbacks fallbacks = request->fallbacks;

	fallbacks.include_guest |= !request->event->modifiers.host;
	while (may_refuse_a_filter(err) && try_next_fallback(request, &fallbacks))
		;
	return make_attr(request, fallbacks);
}

/*
 * ENOENT is about the event or about its cgroup, and every kernel has the dummy event. cgroup2
 * gives cgroups the implicit perf_event controller only once some controller has been enabled.
 */
static bool is_cgroup_countable(const struct counter_request *request,
				const struct placement *placement)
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
	const struct counter_request *request = &opener->requests[counter];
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
	if (request->is_filter_refused)
		return machine_caveat(opener->machine, HWT_STATUS_NOT_COUNTED,
				      "the kernel refused the filter '%s'; the tracepoint's file "
				      "'format' in tracefs has the fields that it may use",
				      request->event->filter);
	if (err == -ENOENT && request->cgroup_fd >= 0 && !is_cgroup_countable(request, placement))
		return (struct caveat){
			HWT_STATUS_GONE,
			"the cgroup was removed, or has no perf_event controller; "
			"if it exists, write +pids to the root's cgroup.subtree_control"
		};
	/* If exclude_kernel was an option, the permission for kernel mode is not the cause. */
	if (can_do_without_kernel(request, placement) && takes_exclude_bits(request->instance) &&
	    (err == -EACCES ||
	     !permissions_allow(permissions_of(opener->machine), ACCESS_KERNEL_MODE)))
		attr.attr.exclude_kernel = 1;
	return refusal_diagnose(opener->machine, &open);
}

int open_error_explain_shortage(int err, size_t needed, size_t held)
{
	struct rlimit limit = { 0 };
	size_t others;

	if (err == -ENOMEM)
		return error_no_memory();
	if (err == -ENFILE)
		return error_set(ENFILE, "the machine has run out of file descriptors; "
					 "raise fs.file-max, or count fewer events");
	if (err != -EMFILE)
		return err;
	getrlimit(RLIMIT_NOFILE, &limit);
	others = limit.rlim_cur - process_free_descriptors(SIZE_MAX);
	others -= held < others ? held : others;
	return error_set(EMFILE,
			 "too few file descriptors: the counters need %zu, the process %zu in all, "
			 "and the limit is %llu; raise ulimit -n, or count fewer events",
			 needed, needed + others + SPARE_DESCRIPTORS,
			 (unsigned long long)limit.rlim_cur);
}

bool opener_can_open_clock(struct opener *opener, const struct placement *placement)
{
	const struct plan *plan = opener->plan;
	const int fd = opener_open(
		opener, plan_member(plan, &plan->groups.items[plan->clock_group], 0), placement);

	if (fd >= 0)
		perf_close(fd);
	return fd >= 0;
}

bool opener_set_switch_source(const struct opener *opener, const char *source)
{
	bool any = false;

	for (size_t i = 0; i < opener->plan->asked_count; i++) {
		if (opener->requests[i].needs_switch_records) {
			opener->requests[i].info->source = source;
			opener->requests[i].info->from_switch_records = true;
			any = true;
		}
	}
	return any;
}

void opener_store_switches(const struct opener *opener, struct place_totals *totals,
			   const struct task_switches *counted)
{
	for (size_t i = 0; i < totals->count; i++) {
		struct counter_total *total = &totals->counters[i];

		if (total->info->from_switch_records)
			total->count.raw = opener_counts_migrations(opener, total->info)
						   ? counted->migrations
						   : counted->switches;
	}
}

/* An event is bound to a cgroup and not to its name. Once that is removed, it seems to be idle. */
void opener_check_cgroups(const struct opener *opener)
{
	bool is_removed = false;
	int checked_fd = -1;

	for (size_t i = 0; opener->cgroup_fds.count && i < opener->plan->asked_count; i++) {
		const struct counter_request *request = &opener->requests[i];

		if (request->cgroup_fd < 0)
			continue;
		if (request->cgroup_fd != checked_fd)
			is_removed = faccessat(request->cgroup_fd, "cgroup.procs", F_OK, 0) &&
				     errno == ENOENT;
		checked_fd = request->cgroup_fd;
		if (is_removed && status_has_value(request->info->caveat.status))
			request->info->caveat = (struct caveat){
				HWT_STATUS_PARTIAL,
				"the cgroup was removed, and a new one of the same name is not "
				"counted; count its parent, or start again"
			};
	}
}

void opener_release(struct opener *opener)
{
	vec_for_each(fd, &opener->cgroup_fds)
		close(*fd);
	vec_free(&opener->cgroup_fds);
	free(opener->buffer);
	free(opener->requests);
	free(opener->helper_infos);
}
