/* SPDX-License-Identifier: MIT */
/* The two calls. A begin reads the counters last and an end first, so that little of us is counted.
 */
#include "instrument/region.h"

#define RARE __attribute__((cold, noinline))

static void note_misuse(struct region_log *log, struct region *region, enum misuse kind)
{
	SHARE(log->misuses[kind], log->misuses[kind] + 1);
	if (region)
		SHARE(region->misuses, region->misuses | 1U << kind);
}

static RARE int refuse_name(struct region_log *log)
{
	if (log)
		note_misuse(log, NULL, MISUSE_NO_NAME);
	return error_set(EINVAL, "a region needs a name, and this one is NULL or empty");
}

static struct region *add_region(struct region_log *log, const char *name)
{
	const size_t words = log->probe.words;
	const int saved = errno;
	struct region *region =
		names_add(&log->names, name, sizeof(*region) + 2 * words * sizeof(uint64_t));

	errno = saved;
	if (!region)
		return NULL;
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
	return probe_read(&log->probe, region->start, true);
}

/* Does all that the common begin need not. Gets the region, unless it is not to be entered. */
static RARE int prepare_begin(const char *name, struct region **entered)
{
	int err = region_log ? 0 : region_log_open();
	struct region_log *log = region_log;
	struct region *region;

	if (!name || !*name)
		return refuse_name(log);
	if (!log)
		return err;
	region = names_find(&log->names, name);
	if (!region)
		region = add_region(log, name);
	if (!region || !make_room(log)) {
		log->refused++;
		note_misuse(log, region, MISUSE_NO_ROOM);
		return refuse_depth();
	}
	*entered = region;
	return log->complaint ? error_set(log->complaint_code, "%s", log->complaint) : 0;
}

static __attribute__((noinline)) int begin(const char *name)
{
	struct region_log *log = region_log;
	struct region *region = log && name ? names_find(&log->names, name) : NULL;
	int complaint = 0;
	int err;

	if (!region || log->open.count == log->open.capacity || log->refused || log->complaint) {
		struct region *entered = NULL;

		complaint = prepare_begin(name, &entered);
		if (!entered)
			return complaint;
		log = region_log;
		region = entered;
	}
	err = enter(log, region);
	return err ? err : complaint;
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
		const size_t words = log->probe.words;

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
	const char *inner = (*last)->name.text;
	struct region **at = last;

	while (*at != region)
		at--;
	memmove(at, at + 1, (size_t)(last - at) * sizeof(struct region *));
	log->open.count--;
	leave(log, region);
	note_misuse(log, region, MISUSE_CROSSED);
	return error_set(EINVAL,
			 "region '%s' was ended while '%s' was open inside it; end that first",
			 region->name.text, inner);
}

static RARE int end_badly(const char *name)
{
	int err = region_log ? 0 : region_log_open();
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
	region = names_find(&log->names, name);
	if (region && region->depth)
		return end_crossed(log, region);
	note_misuse(log, region ? region : add_region(log, name), MISUSE_NO_BEGIN);
	return error_set(ENOENT, "region '%s' was ended, but is not open in this thread", name);
}

static __attribute__((noinline)) int end(const char *name)
{
	struct region_log *log = region_log;
	struct region *region;
	int err;

	if (!log || !log->open.count || !name)
		return end_badly(name);
	err = probe_read_end(&log->probe, log->sample);
	log->sample[SAMPLE_CLOCK] = user_clock_now();
	region = *vec_last(&log->open);
	if (log->refused || !name_is(&region->name, name))
		return end_badly(name);
	log->open.count--;
	leave(log, region);
	return err;
}

int hwt_region_end(const char *name)
{
	if (__atomic_load_n(&regions_are_off, __ATOMIC_RELAXED))
		return name && *name ? 0 : refuse_name(NULL);
	return end(name);
}
