/* SPDX-License-Identifier: MIT */
#include "instrument/region.h"

#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "instrument/environment.h"
#include "instrument/trace.h"
#include "kernel/timer.h"

/* Regions: switching them on and off and each thread's log, under the lock; then the two calls. */

#define DEFAULT_EVENTS "task-clock,context-switches,page-faults,cycles,instructions"

/* Atomic. It is false until the first call has read the environment. */
static bool regions_are_off;

/* Both atomic: whether calls leave spans in a trace, and whether they do nothing else. */
static bool is_traced;
static bool is_only_traced;

/* NULL until the thread's first call. */
static _Thread_local struct region_log *region_log;

/* The same for the fast paths, but NULL if each call has a span to trace or an error to return. */
static _Thread_local struct region_log *fast_log;

/* The parent of the outermost regions. It is always open. */
static const struct region root = { .depth = 1 };

enum region_state {
	UNDECIDED,
	OFF,
	ON,
	FINISHED
};

/* For all the slow paths. It is held across a fork, and its holder cannot be cancelled. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool holds_lock;
static int fork_error;

/* All these are under the lock. */
static int holders_errno;
static int holders_cancel_state;
static pthread_key_t thread_key;
static bool has_thread_key; /* atomic too */
static bool has_ended;
static pid_t process;
static enum region_state state;
static struct region_registry registry;
static struct region_report fetched;

/* The parent's logs may be half changed, so a child cannot free them. */
static struct region_log *inherited;

static void set_state(enum region_state next)
{
	if (state == UNDECIDED)
		__atomic_store_n(&is_traced, trace_is_wanted(), __ATOMIC_RELAXED);
	state = next;
	__atomic_store_n(&is_only_traced, state == OFF && is_traced, __ATOMIC_RELAXED);
	__atomic_store_n(&regions_are_off, state != ON && !is_only_traced, __ATOMIC_RELAXED);
}

static void start_clocks(void)
{
	registry.started_ns = perf_now_ns();
	registry.started_unix_ns = timer_unix_ns();
}

static void watch_forks(void);

static void lock(void)
{
	static pthread_once_t fork_once = PTHREAD_ONCE_INIT;
	const int saved = errno;
	int cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_once(&fork_once, watch_forks);
	holds_lock = true;
	pthread_mutex_lock(&mutex);
	holders_errno = saved;
	holders_cancel_state = cancel_state;
}

/* Gives errno the value that it had before the lock. */
static void unlock(void)
{
	const int saved = holders_errno;
	const int cancel_state = holders_cancel_state;

	pthread_mutex_unlock(&mutex);
	holds_lock = false;
	pthread_setcancelstate(cancel_state, NULL);
	errno = saved;
}

/* In the only thread of a forked child. */
static void begin_child(void)
{
	while (registry.newest) {
		struct region_log *log = registry.newest;

		thread_reader_close(&log->reader, true);
		registry.newest = log->older;
		log->older = inherited;
		inherited = log;
	}
	region_log = fast_log = NULL;
	registry.unlogged = 0;
	start_clocks();
	process = getpid();
	unlock();
}

static void watch_forks(void)
{
	fork_error = pthread_atfork(lock, unlock, begin_child);
}

/* In a thread that is ending, but never for exit(). */
static void end_thread(UNUSED void *value)
{
	lock();
	if (region_log) {
		prctl(PR_GET_NAME, region_log->comm);
		thread_reader_close(&region_log->reader, false);
		vec_free(&region_log->open);
		region_log = fast_log = NULL;
	}
	unlock();
}

static int finish(void)
{
	const bool has_totals = state == ON && (registry.newest || registry.unlogged);

	set_state(FINISHED);
	return has_totals ? region_output_write(&registry) : 0;
}

/* The lowest priority runs last, so the program's own destructors can still be measured. */
__attribute__((destructor(101))) static void end_process(void)
{
	/* A signal's handler may call exit() from the middle of our own work. */
	if (holds_lock || !__atomic_load_n(&has_thread_key, __ATOMIC_RELAXED))
		return;
	lock();
	/* A child of clone() or _Fork() ran no atfork handler, and holds its parent's state. */
	if (process == getpid())
		finish();
	/* After dlclose(), a thread that ends would call code that is gone. */
	pthread_key_delete(thread_key);
	has_ended = true;
	unlock();
}

/* Has end_thread() called when this thread exits. It may be repeated. */
static int watch_thread(void)
{
	int code = fork_error;

	if (has_ended)
		return error_set(ESHUTDOWN, "the program is exiting, and measuring has ended");
	if (!code && !has_thread_key) {
		code = pthread_key_create(&thread_key, end_thread);
		__atomic_store_n(&has_thread_key, !code, __ATOMIC_RELAXED);
		process = getpid();
	}
	if (!code)
		code = pthread_setspecific(thread_key, &thread_key);
	if (code)
		return error_set(code, "cannot follow the program's threads: %s", error_text(code));
	return 0;
}

/* The program goes on. Each begin returns the error, and the report has it as a remark. */
static void keep_variable_error(const char *variable, int err)
{
	if (err >= 0)
		return;
	text_printf(&registry.variable_error, "%s%s: %s",
		    registry.variable_error.length ? "; " : "", variable, error_message());
	registry.variable_errno = -err;
}

static void add_events_of_variables(void)
{
	const char *events = environment_get("HWTALLY_EVENTS");
	const char *metrics = environment_get("HWTALLY_METRICS");
	const char *defaults = registry.events->simulates ? "instructions" : DEFAULT_EVENTS;

	registry.has_default_events = !events && !metrics;
	if (events || !metrics)
		keep_variable_error("HWTALLY_EVENTS",
				    hwt_events_add(registry.events, events ? events : defaults));
	if (metrics)
		keep_variable_error("HWTALLY_METRICS",
				    hwt_events_add_metrics(registry.events, metrics));
}

static int choose_events(const char *events, const char *metrics)
{
	const struct hwt_events_options options = {
		.size = sizeof(options),
		.flags = (events || metrics ? 0 : HWT_EVENTS_KEEP_GOING) |
			 (thread_plan_ask_simulator() ? HWT_EVENTS_SIMULATE : 0),
	};
	int err = hwt_events_new(&options, &registry.events);

	if (!err && events)
		err = hwt_events_add(registry.events, events);
	if (!err && metrics)
		err = hwt_events_add_metrics(registry.events, metrics);
	if (!err && !events && !metrics)
		add_events_of_variables();
	return err;
}

static int switch_on(const char *events, const char *metrics)
{
	int err = watch_thread();

	if (!err)
		err = choose_events(events, metrics);
	if (!err)
		err = thread_plan_init(&registry.thread_plan, registry.events, true);
	if (err) {
		thread_plan_release(&registry.thread_plan);
		hwt_events_free(registry.events);
		text_free(&registry.variable_error);
		registry = (struct region_registry){ 0 };
		return err;
	}
	keep_variable_error("HWTALLY_OUTPUT", region_output_prepare());
	start_clocks();
	set_state(ON);
	return 0;
}

static int decide(void)
{
	if (state == UNDECIDED && environment_get("HWTALLY_OUTPUT"))
		return switch_on(NULL, NULL);
	if (state == UNDECIDED)
		set_state(OFF);
	return 0;
}

/* However many threads there are, a quarter of the descriptors is left to the program. */
static int highest_fd(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur > INT_MAX)
		return INT_MAX;
	return (int)(limit.rlim_cur - limit.rlim_cur / 4);
}

static int set_begin_error(struct region_log *log)
{
	int err = 0;

	if (registry.variable_errno)
		err = error_set(registry.variable_errno, "%s",
				text_string(&registry.variable_error));
	else if (!registry.has_default_events)
		thread_reader_find_missing(&log->reader, &err);
	if (!err)
		return 0;
	log->begin_errno = -err;
	log->begin_error = arena_strdup(&log->reader.arena, error_message());
	return log->begin_error ? 0 : -ENOMEM;
}

static int fill_log(struct region_log *log)
{
	int err = watch_thread();

	if (!err)
		err = thread_reader_open(&log->reader, &registry.thread_plan, highest_fd());
	if (!err)
		err = set_begin_error(log);
	if (err)
		return err;
	log->sample = arena_alloc(&log->reader.arena, log->reader.words * sizeof(uint64_t));
	if (!log->sample)
		return -ENOMEM;
	/* The first read faults its code and its memory in, which no region should be charged. */
	(void)thread_reader_read(&log->reader, log->sample, true);
	log->tid = gettid();
	prctl(PR_GET_NAME, log->comm);
	return 0;
}

static int add_log(void)
{
	struct region_log *log = calloc(1, sizeof(*log));
	int err = log ? fill_log(log) : error_no_memory();

	if (!err) {
		log->older = registry.newest;
		registry.newest = region_log = log;
		fast_log = is_traced || log->begin_error ? NULL : log;
		return 0;
	}
	registry.unlogged++;
	if (log) {
		thread_reader_close(&log->reader, false);
		thread_reader_release(&log->reader);
		free(log);
	}
	return err;
}

/* Gives the calling thread a log, unless it fails or regions turn out to be off. */
static int region_log_open(void)
{
	bool is_first;
	int err;

	lock();
	is_first = state == UNDECIDED;
	err = decide();
	if (!err && state == ON)
		err = add_log();
	/* The first open of a counter can take milliseconds, which would lower every share. */
	if (is_first && state == ON)
		start_clocks();
	unlock();
	return err;
}

int hwt_regions_enable(const char *events, const char *metrics)
{
	int err = 0;

	lock();
	if (state == FINISHED)
		err = error_set(ESHUTDOWN, "regions have been finished, and cannot start again");
	else if (state != ON)
		err = switch_on(events, metrics);
	else if (events || metrics)
		err = error_set(EBUSY, "regions are being counted already; choose their events "
				       "before the first one begins");
	unlock();
	return err;
}

int hwt_regions_read(const struct hwt_frame **frame)
{
	int err;

	lock();
	err = decide();
	if (!err && !registry.events)
		err = error_set(ENODATA, "regions are off; call hwt_regions_enable() before the "
					 "first one, or set HWTALLY_OUTPUT");
	if (!err)
		err = region_report_make(&fetched, &registry, NULL);
	if (!err)
		*frame = &fetched.frame;
	unlock();
	return err;
}

int hwt_regions_finish(void)
{
	int err;

	lock();
	err = finish();
	unlock();
	return err;
}

/* A begin reads the counters last and an end first, so that little of our own code is counted. */

static void note_misuse(struct region_log *log, struct region *region, enum misuse kind)
{
	SHARE(log->misuses[kind], log->misuses[kind] + 1);
	if (region)
		SHARE(region->misuses, region->misuses | 1U << kind);
}

static COLD int refuse_name(struct region_log *log)
{
	if (log)
		note_misuse(log, NULL, MISUSE_NO_NAME);
	return error_set(EINVAL, "a region needs a name, and this one is NULL or empty");
}

static inline struct region **cache_slot(struct region_log *log, const char *name)
{
	return &log->cache[(uintptr_t)name * UINT64_C(0x9e3779b97f4a7c15) >>
			   (64 - REGION_CACHE_BITS)];
}

static inline bool is_named(const struct region *region, const char *name)
{
	return region->literal == name || !strcmp(region->name, name);
}

static NOINLINE struct region *search(struct region_log *log, const char *name)
{
	const struct strmap_entry *entry = strmap_find(&log->by_name, name);

	return entry ? *cache_slot(log, name) = entry->pointer : NULL;
}

/* NULL if the thread has no such region. */
static inline struct region *find_region(struct region_log *log, const char *name)
{
	struct region *hint = *cache_slot(log, name);

	return hint && is_named(hint, name) ? hint : search(log, name);
}

static struct region *add_region(struct region_log *log, const char *name)
{
	const size_t words = log->reader.words;
	const int saved = errno;
	struct region *region =
		arena_alloc(&log->by_name.arena, sizeof(*region) + 2 * words * sizeof(uint64_t));
	struct strmap_entry *entry = region ? strmap_add(&log->by_name, name) : NULL;

	errno = saved;
	if (!entry)
		return NULL;
	entry->pointer = *cache_slot(log, name) = region;
	region->name = entry->key;
	region->literal = environment_is_literal(name) ? name : entry->key;
	region->parent = log->open.count ? *vec_last(&log->open) : &root;
	region->start = region->totals + words;
	/* Fresh memory would take its page fault after the counters were read. */
	explicit_bzero(region->totals, 2 * words * sizeof(uint64_t));
	region->older = log->newest;
	SHARE(log->newest, region);
	return region;
}

static bool make_room(struct region_log *log)
{
	const int saved = errno;
	const bool has_room = !log->refused && log->open.count < REGION_MOST_DEPTH &&
			      !vec_reserve(&log->open, log->open.count + 1);

	errno = saved;
	return has_room;
}

static int refuse_depth(void)
{
	return error_set(ENOMEM, "no room for another region: memory is short, or %d are open",
			 REGION_MOST_DEPTH);
}

static ALWAYS_INLINE int enter(struct region_log *log, struct region *region)
{
	const uint64_t depth = region->depth;

	log->open.items[log->open.count++] = region;
	SHARE(region->depth, depth + 1);
	/* The outermost call of a recursion includes the others, which must not count again. */
	if (depth)
		return 0;
	region->start[SAMPLE_CLOCK] = user_clock_now();
	return thread_reader_read(&log->reader, region->start, true);
}

/* Regions that are only traced have no log, and take no lock. */
static int need_log(void)
{
	return region_log || __atomic_load_n(&is_only_traced, __ATOMIC_RELAXED) ? 0
										: region_log_open();
}

static void trace(const char *name, bool is_begin)
{
	if (name && *name && __atomic_load_n(&is_traced, __ATOMIC_RELAXED))
		trace_region(name, is_begin);
}

/* Gets the region, unless it is not to be entered. */
static int prepare_begin(const char *name, struct region **entered)
{
	int err = need_log();
	struct region_log *log = region_log;
	struct region *region;

	if (!name || !*name)
		return refuse_name(log);
	if (!log)
		return err;
	region = find_region(log, name);
	if (!region)
		region = add_region(log, name);
	if (!region || !make_room(log)) {
		log->refused++;
		note_misuse(log, region, MISUSE_NO_ROOM);
		return refuse_depth();
	}
	while (!region->parent->depth)
		SHARE(region->parent, region->parent->parent);
	*entered = region;
	return log->begin_error ? error_set(log->begin_errno, "%s", log->begin_error) : 0;
}

static NOINLINE int begin_slowly(const char *name)
{
	struct region *region = NULL;
	const int err = prepare_begin(name, &region);

	trace(name, true);
	return region ? enter(region_log, region) ?: err : err;
}

static NOINLINE int begin(const char *name)
{
	struct region_log *log = fast_log;
	struct region *region = log && name ? find_region(log, name) : NULL;

	if (!region || log->open.count == log->open.capacity || log->refused ||
	    !region->parent->depth)
		return begin_slowly(name);
	return enter(log, region);
}

int hwt_region_begin(const char *name)
{
	if (__atomic_load_n(&regions_are_off, __ATOMIC_RELAXED))
		return name && *name ? 0 : refuse_name(NULL);
	return begin(name);
}

static ALWAYS_INLINE void leave(const struct region_log *log, struct region *region)
{
	const uint64_t version = region->version;
	const uint64_t depth = region->depth - 1;

	if (!depth) {
		const uint64_t *start = region->start;
		const uint64_t *sample = log->sample;
		const size_t words = log->reader.words;

		SHARE(region->version, version + 1);
		for (size_t i = 0; i < words; i++)
			SHARE(region->totals[i], region->totals[i] + sample[i] - start[i]);
	}
	SHARE(region->version, version + 2);
	SHARE(region->depth, depth);
}

/* Its counts are still those from its begin to its end, so they are kept. */
static int end_crossed(struct region_log *log, struct region *region)
{
	struct region **last = vec_last(&log->open);
	const char *inner = (*last)->name;
	struct region **at = last;

	while (*at != region)
		at--;
	memmove(at, at + 1, (size_t)(last - at) * sizeof(struct region *));
	log->open.count--;
	leave(log, region);
	note_misuse(log, region, MISUSE_CROSSED);
	return error_set(EINVAL,
			 "region '%s' was ended while '%s' was open inside it; end that first",
			 region->name, inner);
}

static COLD int end_badly(const char *name)
{
	int err = need_log();
	struct region_log *log = region_log;
	struct region *region;

	if (!name || !*name)
		return refuse_name(log);
	if (!log)
		return err;
	if (log->refused) {
		log->refused--;
		return refuse_depth();
	}
	region = find_region(log, name);
	if (region && region->depth)
		return end_crossed(log, region);
	note_misuse(log, region ? region : add_region(log, name), MISUSE_NO_BEGIN);
	return error_set(ENOENT, "region '%s' was ended, but is not open in this thread", name);
}

static ALWAYS_INLINE int count_end(struct region_log *log, const char *name)
{
	struct region *region;
	int err;

	if (!log || !log->open.count || !name)
		return end_badly(name);
	err = thread_reader_read_end(&log->reader, log->sample);
	log->sample[SAMPLE_CLOCK] = user_clock_now();
	region = *vec_last(&log->open);
	if (log->refused || !is_named(region, name))
		return end_badly(name);
	log->open.count--;
	leave(log, region);
	return err;
}

static NOINLINE int end_slowly(const char *name)
{
	const int err = count_end(region_log, name);

	trace(name, false);
	return err;
}

static NOINLINE int end(const char *name)
{
	struct region_log *log = fast_log;

	return log ? count_end(log, name) : end_slowly(name);
}

int hwt_region_end(const char *name)
{
	if (__atomic_load_n(&regions_are_off, __ATOMIC_RELAXED))
		return name && *name ? 0 : refuse_name(NULL);
	return end(name);
}
