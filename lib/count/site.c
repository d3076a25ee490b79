/* SPDX-License-Identifier: MIT */
#include "count/site.h"

#include <sys/ioctl.h>
#include <time.h>

#include "count/kind_clock.h"

/* What read() gives. A lone counter has its value in place of the number of members. */
enum {
	WORD_COUNT = 0,
	WORD_ENABLED = 1,
	WORD_RUNNING = 2,
	WORDS_OF_HEAD = 3
};

/* A thread that forks while a group is being built spoils it, so a group gets several tries. */
enum {
	GROUP_TRIES = 8
};

/* For a group that a child is copying or taking apart. The child may have to wait for a CPU. */
enum {
	QUICK_READ_TRIES = 100,
	READ_TRIES = 1000,
	READ_RETRY_NS = 200 * 1000,
};

static const char cannot_toggle[] = "the kernel refused to start or stop the counter";
static const char no_counter_to_pin[] =
	"the pinned event found no free counter; drop its D modifier";

/* A group of the plan on its way to being open. */
struct attempt {
	struct site *site;
	struct opener *opener;
	const struct plan_group *planned;
	bool apart; /* each member leads a group of its own */
	size_t first_group; /* of the site's, where this attempt began */
};

struct site site_like(const struct site *site)
{
	return (struct site){
		.tid = site->tid,
		.cpu = site->cpu,
		.is_uncore = site->is_uncore,
		.inherit = site->inherit,
		.enable_on_exec = site->enable_on_exec,
		.sheet = site->sheet,
	};
}

bool site_takes(const struct site *site, const struct plan_group *group)
{
	if (site->tid >= 0)
		return !group->cpus &&
		       (site->cpu < 0 || !group->pmu || cpuset_has(&group->pmu->cpus, site->cpu));
	if (!group->cpus)
		return false;
	return plan_group_is_uncore(group) == site->is_uncore && cpuset_has(group->cpus, site->cpu);
}

size_t site_buffer_words(const struct plan *plan)
{
	return WORDS_OF_HEAD + plan->largest_group + plan->times_kinds;
}

static ssize_t read_group(const struct site *site, const struct site_group *group, uint64_t *buffer)
{
	size_t words = WORDS_OF_HEAD + (group->reads_group ? group->count : 0);

	return perf_read(site->members.items[group->first].fd, buffer, words * sizeof(*buffer));
}

static void close_groups_from(struct site *site, size_t first_group)
{
	size_t first_member = first_group < site->groups.count
				      ? site->groups.items[first_group].first
				      : site->members.count;

	/* Members go before their leader, or the kernel would schedule each of them anew. */
	while (site->members.count > first_member) {
		const int last = vec_last(&site->members)->fd;
		int first = last;

		while (--site->members.count > first_member &&
		       vec_last(&site->members)->fd == first - 1)
			first--;
		perf_close_range(first, last);
	}
	site->groups.count = first_group;
}

static bool ends_the_open(int err)
{
	return err == -EMFILE || err == -ENFILE || err == -ENOMEM || err == -ESRCH;
}

static int keep_member(struct site *site, int fd, struct account *account,
		       const struct placement *placement, const struct event *event)
{
	struct site_group group = { .first = site->members.count,
				    .is_pinned = event->modifiers.pinned && !event->cgroup,
				    .reads_group = placement->reads_group };

	if (vec_reserve(&site->members, site->members.count + 1) ||
	    (placement->leader_fd < 0 && vec_push(&site->groups, group))) {
		perf_close(fd);
		return -ENOMEM;
	}
	vec_last(&site->groups)->count++;
	return vec_push(&site->members, (struct site_member){ .fd = fd, .account = account });
}

static bool is_apart(const struct attempt *attempt, size_t position)
{
	return attempt->apart && position >= attempt->planned->welded;
}

static struct account *account_at(const struct attempt *attempt, size_t position)
{
	const struct opener *opener = attempt->opener;
	const size_t counter = plan_member(opener->plan, attempt->planned, position);

	return counter < opener->plan->asked_count
		       ? sheet_find(attempt->site->sheet, opener->requests[counter].series)
		       : NULL;
}

/* Top-down shares cannot do without `slots`, so they get its reason too. */
static void note_refusal(const struct attempt *attempt, size_t position,
			 const struct placement *placement, int err)
{
	struct opener *opener = attempt->opener;
	const size_t counter = plan_member(opener->plan, attempt->planned, position);
	const struct doubt why = opener_explain(opener, counter, placement, err);
	const size_t end =
		!position && attempt->planned->welded ? attempt->planned->welded : position + 1;

	for (size_t i = position; i < end; i++) {
		struct account *account = account_at(attempt, i);

		if (account)
			account_doubt(account, why.status, why.reason);
	}
	/* No PMU has claimed the event, and none will on the next thread or CPU. */
	if (err == -ENOENT && !opener->requests[counter].is_settled)
		opener->requests[counter].series->doubt = why;
}

static int open_member(struct attempt *attempt, size_t position)
{
	struct site *site = attempt->site;
	struct opener *opener = attempt->opener;
	const size_t counter = plan_member(opener->plan, attempt->planned, position);
	struct series *series = opener->requests[counter].series;
	struct account *account = account_at(attempt, position);
	struct placement placement = {
		.tid = site->tid,
		.cpu = site->cpu,
		.leader_fd = -1,
		.reads_group =
			position + 1 < attempt->planned->count && !is_apart(attempt, position + 1),
		.inherit = site->inherit,
		.threads_alone = site->threads_alone,
		.enable_on_exec = site->enable_on_exec,
		.exit_watermark = site->exit_watermark,
	};
	int fd = -EINVAL;

	if (account ? !account_can_count(account) : !status_has_value(series->doubt.status))
		return 0;
	if (!is_apart(attempt, position) && site->groups.count > attempt->first_group) {
		placement.leader_fd = site->members.items[vec_last(&site->groups)->first].fd;
		fd = opener_open(opener, counter, &placement);
	}
	if (fd < 0 && !ends_the_open(fd)) {
		/* If it opens alone, only the group was at fault, and the rest may follow it. */
		placement.leader_fd = -1;
		fd = opener_open(opener, counter, &placement);
	}
	if (fd >= 0)
		return keep_member(site, fd, account, &placement, opener->requests[counter].event);
	if (ends_the_open(fd))
		return fd;
	/* The CPU has just gone offline. It has worked before, and may again. */
	if (fd == -ENODEV && site->cpu >= 0 && account && account->total.enabled_ns)
		return -ESRCH;
	if (account || attempt->planned->welded)
		note_refusal(attempt, position, &placement, fd);
	return 0;
}

/* A child that inherited half of a group makes the whole unreadable for as long as it lives. */
static bool was_spoilt(const struct attempt *attempt, uint64_t *buffer)
{
	const struct site *site = attempt->site;

	if (!site->inherit || site->enable_on_exec)
		return false;
	for (size_t i = attempt->first_group; i < site->groups.count; i++) {
		const struct site_group *group = &site->groups.items[i];

		if (group->count > 1 && read_group(site, group, buffer) == -ECHILD)
			return true;
	}
	return false;
}

static void remark_on_split(const struct attempt *attempt)
{
	const struct site *site = attempt->site;

	if (attempt->planned->bond != BOND_ASKED || site->groups.count <= attempt->first_group + 1)
		return;
	for (size_t i = site->groups.items[attempt->first_group].first; i < site->members.count;
	     i++) {
		if (site->members.items[i].account)
			account_doubt(site->members.items[i].account, HWT_STATUS_OK,
				      "the kernel refused the group as a whole, so it was counted "
				      "in parts");
	}
}

static int open_group(struct attempt *attempt, uint64_t *buffer)
{
	for (int try = 1;; try++) {
		int err = 0;

		attempt->apart = try == GROUP_TRIES;
		for (size_t i = 0; !err && i < attempt->planned->count; i++)
			err = open_member(attempt, i);
		if (err)
			return err;
		if (!was_spoilt(attempt, buffer))
			break;
		close_groups_from(attempt->site, attempt->first_group);
	}
	remark_on_split(attempt);
	return 0;
}

/* The counters do without their clocks, and then say what they cannot know. */
static void open_kind_clocks(struct site *site, const struct plan *plan)
{
	const size_t first_group = site->groups.count;
	bool is_hybrid = false;

	vec_for_each(member, &site->members)
		is_hybrid |= member->account && member->account->series->kind;
	if (is_hybrid && kind_clocks_open(site, plan))
		close_groups_from(site, first_group);
}

int site_open(struct site *site, struct opener *opener, const group_list *groups, uint64_t *buffer)
{
	vec_for_each(at, groups) {
		const struct plan_group *planned = &opener->plan->groups.items[*at];
		struct attempt attempt = { site, opener, planned, false, site->groups.count };
		int err = site_takes(site, planned) ? open_group(&attempt, buffer) : 0;

		if (err)
			return err;
	}
	if (opener->plan->times_kinds && site->cpu < 0)
		open_kind_clocks(site, opener->plan);
	if (site->stays_enabled && !site->enable_on_exec) {
		site_enable(site, true);
		site->is_paused = true;
	}
	return 0;
}

static void doubt_group(const struct site *site, const struct site_group *group,
			enum hwt_status status, const char *reason)
{
	for (size_t i = 0; i < group->count; i++) {
		struct account *account = site->members.items[group->first + i].account;

		if (account)
			account_lapse(account, status, reason);
	}
}

static void set_unread(const struct site *site, struct site_group *group, bool is_unread)
{
	group->was_unread = is_unread;
	for (size_t i = 0; i < group->count; i++) {
		struct account *account = site->members.items[group->first + i].account;

		if (account)
			account_set_unread(account, is_unread);
	}
}

/* The groups begin to count one after the other, so each has a slightly different span. */
static void allow_for_skew(const struct site *site)
{
	vec_for_each(member, &site->members) {
		if (member->account)
			member->account->kind_time.skew_ns += START_SKEW_NS;
	}
}

void site_enable(const struct site *site, bool enabled)
{
	if (enabled)
		allow_for_skew(site);
	vec_for_each(group, &site->groups) {
		if (perf_ioctl(site->members.items[group->first].fd,
			       enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0))
			doubt_group(site, group, HWT_STATUS_NOT_COUNTED, cannot_toggle);
	}
}

static void update_kind_time(struct site *site, const struct site_group *clock, uint64_t running_ns)
{
	uint64_t *seen_ns = &site->members.items[clock->first].seen.running_ns;

	if (running_ns <= *seen_ns)
		return;
	vec_for_each(member, &site->members) {
		if (member->account)
			account_add_kind_time(member->account, clock->timed_kind,
					      running_ns - *seen_ns);
	}
	*seen_ns = running_ns;
}

static void update_group(struct site *site, struct site_group *group, const uint64_t *buffer)
{
	const uint64_t *values = group->reads_group ? buffer + WORDS_OF_HEAD : buffer;
	const size_t count = group->reads_group ? buffer[WORD_COUNT] : 1;

	/* When a CPU goes offline, each member of its groups is left alone. */
	site->was_broken_up |= count < group->count;
	if (site->is_paused)
		group->paused_ns += buffer[WORD_ENABLED] - group->enabled_ns;
	group->enabled_ns = buffer[WORD_ENABLED];
	for (size_t i = 0; i < count && i < group->count; i++) {
		struct site_member *member = &site->members.items[group->first + i];
		struct count total = { values[i], buffer[WORD_ENABLED], buffer[WORD_RUNNING] };

		if (site->is_paused)
			member->seen = total;
		else if (member->account)
			account_advance(member->account, &member->seen, &total);
	}
	if (group->timed_kind)
		update_kind_time(site, group, buffer[WORD_RUNNING]);
}

/*
 * A pinned group that finds no counter is switched off. It cannot be read until its task has
 * exited, and then its times stand where they stopped, as if all were well.
 */
static void check_pinned(const struct site *site, const struct site_group *group,
			 uint64_t enabled_ns)
{
	const uint64_t slack_ns = site->clock_ns / 100 + START_SKEW_NS;

	for (size_t i = 0; i < group->count && enabled_ns + slack_ns < site->clock_ns; i++) {
		struct account *account = site->members.items[group->first + i].account;

		if (account)
			account_doubt(account,
				      enabled_ns ? HWT_STATUS_PARTIAL : HWT_STATUS_NOT_COUNTED,
				      no_counter_to_pin);
	}
}

/* A group cannot be read while a child has only some of its members, at a fork or an exit. */
static ssize_t read_whole_group(const struct site *site, const struct site_group *group,
				uint64_t *buffer)
{
	const int tries = group->was_unread ? QUICK_READ_TRIES : READ_TRIES;
	ssize_t length = read_group(site, group, buffer);

	for (int try = 1; length == -ECHILD && try < tries; try++) {
		if (try >= QUICK_READ_TRIES)
			nanosleep(&(struct timespec){ .tv_nsec = READ_RETRY_NS }, NULL);
		length = read_group(site, group, buffer);
	}
	return length;
}

static void read_groups(struct site *site, uint64_t *buffer)
{
	site->has_clock = false;
	vec_for_each(group, &site->groups) {
		const ssize_t length = read_whole_group(site, group, buffer);

		if (group->was_unread != (length <= 0))
			set_unread(site, group, length <= 0);
		if (!length)
			doubt_group(site, group, HWT_STATUS_NOT_COUNTED, no_counter_to_pin);
		if (length <= 0)
			continue;
		update_group(site, group, buffer);
		if (!site->has_clock) {
			site->has_clock = true;
			site->clock_ns = group->enabled_ns - group->paused_ns;
		} else if (group->is_pinned && site->cpu < 0) {
			check_pinned(site, group, group->enabled_ns - group->paused_ns);
		}
	}
}

void site_read(struct site *site, uint64_t *buffer)
{
	if (!site->is_paused)
		read_groups(site, buffer);
}

uint64_t site_read_paused_ns(struct site *site, uint64_t *buffer)
{
	read_groups(site, buffer);
	return site->has_clock ? site->groups.items[0].paused_ns : UINT64_MAX;
}

void site_set_counting(struct site *site, bool counting, uint64_t *buffer)
{
	if (!counting && !site->stays_enabled)
		site_enable(site, false);
	if (site->inherit && site->is_paused == counting) {
		read_groups(site, buffer);
		site->is_paused = !counting;
		vec_for_each(group, &site->groups) {
			if (group->was_unread)
				doubt_group(site, group, HWT_STATUS_NOT_COUNTED, cannot_toggle);
			if (counting)
				group->resumed_ns = group->enabled_ns;
		}
	}
	if (counting && site->stays_enabled)
		allow_for_skew(site);
	else if (counting)
		site_enable(site, true);
}

void site_check_start(const struct site *site, const struct site *reference)
{
	const struct site_group *clock = reference->groups.items;

	vec_for_each(group, &site->groups) {
		if (reference->has_clock && !group->was_unread &&
		    group->enabled_ns - group->resumed_ns < clock->enabled_ns - clock->resumed_ns)
			doubt_group(site, group, HWT_STATUS_PARTIAL,
				    "a thread or process that was created at the moment of the "
				    "start was missed; take intervals in place of stopping");
	}
}

void site_close(struct site *site)
{
	close_groups_from(site, 0);
	vec_free(&site->groups);
	vec_free(&site->members);
	site->is_paused = site->has_clock = site->was_broken_up = false;
}
