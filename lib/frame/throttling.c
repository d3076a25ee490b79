/* SPDX-License-Identifier: MIT */
#include "frame/throttling.h"

#include <string.h>
#include <sys/param.h>

enum {
	/* Without a cause, a low clock is noise unless it lasts for both of these, */
	LEAST_SPANS = 3,
	LEAST_MS = 200,
	LEAST_COUNTED_MS = 2000, /* or for this long by counters, which have no noise */

	AT_CAP_PERCENT = 95,
	/* A fall from an earlier clock needs this on top of the margin, since both have noise. */
	FALL_PERCENT = 5,

	LEAST_STEAL_PERCENT = 10,
	LEAST_STOLEN_MS = 50, /* /proc/stat counts in steps of 10 ms */

	/* Below this load, neither steal nor a low clock is evidence: an idle CPU has both. */
	WORKING_PERCENT = 50,
};

/* A slowdown that is still going on. It joins the evidence only once it is more than noise. */
struct open_slowdown {
	struct slowdown pending;
	bool is_confirmed;
	bool has_fallen; /* below the base clock, from above it */
	bool has_cause;
	enum slowdown_cause cause;
};

/* A CPU or a package. A value that is unknown is 0. */
struct throttling_place {
	int64_t id;
	size_t package; /* its position, which is its own for a package */
	struct span_values {
		double mhz;
		double load;
		double steal;
		bool is_estimate;
		/* Of a package, and of all its cores */
		double events;
		double celsius;
		double watts;
		double cap_watts;
	} now;
	double base_mhz;
	double max_mhz;
	bool had_events; /* in the span before */

	/* Since it last became busy */
	double last_mhz;
	double held_mhz; /* the highest clock that it kept for two spans */

	unsigned int counted_causes; /* a bit for each slowdown whose `places` include it */
	struct open_slowdown slow;
	struct open_slowdown stolen;
};

static int64_t place_id(const struct labels *labels, enum hwt_label label)
{
	const uint32_t number =
		labels_have(labels, label) ? (uint32_t)labels->values[label].number : 0;

	return (int64_t)number * 2 + (label == HWT_LABEL_CPU);
}

static bool is_cpu(const struct throttling_place *place)
{
	return place->id & 1;
}

/* The result is valid until the next call. NULL if memory runs out. */
static struct throttling_place *look_up(struct throttling *throttling, int64_t id, size_t package)
{
	const size_t count = throttling->places.count;
	size_t *position;

	throttling->positions.record_size = sizeof(*position);
	position = idmap_find(&throttling->positions, id);
	if (!position) {
		const struct throttling_place place = { .id = id, .package = MIN(package, count) };

		if (vec_reserve(&throttling->places, count + 1) ||
		    !(position = idmap_add(&throttling->positions, id)))
			return NULL;
		throttling->places.items[throttling->places.count++] = place;
		*position = count;
	}
	return &throttling->places.items[*position];
}

/* A reading that is evidence: its position in the frame, and that of its place. */
struct throttling_input {
	uint32_t reading;
	uint32_t place;
	enum sensor_id sensor;
};

/* Returns 1 if @reading is evidence, and then sets the place and the sensor of @input. */
static int find_input(struct throttling *throttling, const struct hwt_reading *reading,
		      struct throttling_input *input)
{
	const enum sensor_id sensor = sensor_find(reading->name);
	const struct labels *labels = &reading->labels;
	const char *domain = labels_text(labels, HWT_LABEL_DOMAIN);
	const struct throttling_place *place;

	if (sensor == SENSOR_AVG_MHZ || sensor == SENSOR_COUNT || labels->present & BY(STATISTIC) ||
	    !(labels->present & (BY(PACKAGE) | BY(CPU))) ||
	    (domain && strcmp(domain, "package") != 0))
		return 0;
	place = look_up(throttling, place_id(labels, HWT_LABEL_PACKAGE), SIZE_MAX);
	if (place && labels_have(labels, HWT_LABEL_CPU))
		place = look_up(throttling, place_id(labels, HWT_LABEL_CPU), place->package);
	if (!place)
		return -ENOMEM;
	input->place = (uint32_t)(place - throttling->places.items);
	input->sensor = sensor;
	return 1;
}

static inline void take_value(struct throttling *throttling, const struct throttling_input *input,
			      const struct hwt_reading *reading)
{
	struct throttling_place *place = &throttling->places.items[input->place];
	const enum sensor_id sensor = input->sensor;
	const double value = reading->value;

	/* A cap has a reason if it is not enabled, and a power if its span is too short. */
	if (!reading_has_value(reading) ||
	    ((sensor == SENSOR_POWER || sensor == SENSOR_POWER_CAP) && reading->reason))
		return;
	throttling->seen.has[sensor] = true;
	switch (sensor) {
	case SENSOR_BUSY_MHZ:
		place->now.mhz = value;
		place->now.is_estimate = reading->status && sensor_is_estimate(reading);
		throttling->has_cpus |= is_cpu(place);
		break;
	case SENSOR_BUSY_PERCENT:
		place->now.load = value;
		break;
	case SENSOR_STEAL_PERCENT:
		place->now.steal = value;
		break;
	case SENSOR_BASE_MHZ:
		place->base_mhz = value;
		break;
	case SENSOR_MAX_MHZ:
		place->max_mhz = value;
		break;
	case SENSOR_THROTTLE_COUNT:
		place->now.events += value;
		break;
	case SENSOR_TEMPERATURE:
		place->now.celsius = MAX(place->now.celsius, value);
		break;
	case SENSOR_POWER:
		place->now.watts = value;
		break;
	case SENSOR_POWER_CAP:
		place->now.cap_watts = value;
		break;
	default:
		break;
	}
}

int throttling_add_reading(struct throttling *throttling, const struct hwt_reading *reading)
{
	struct throttling_input input;
	const int result = find_input(throttling, reading, &input);

	if (result > 0)
		take_value(throttling, &input, reading);
	return MIN(result, 0);
}

struct judged_span {
	uint64_t start_ns;
	uint64_t end_ns;
	double seconds;
};

static void add_clock(struct clock_sum *sum, double seconds, double value, double reference)
{
	sum->seconds += seconds;
	sum->value += seconds * value;
	sum->reference += seconds * reference;
}

/* Time that several CPUs were slow for counts once. */
static void add_time(struct slowdown *slowdown, uint64_t start_ns, uint64_t end_ns)
{
	if (!slowdown->spans++)
		slowdown->start_ns = slowdown->end_ns = start_ns;
	if (start_ns < slowdown->start_ns) {
		slowdown->duration_ns += slowdown->start_ns - start_ns;
		slowdown->start_ns = start_ns;
	}
	if (end_ns > slowdown->end_ns) {
		slowdown->duration_ns += end_ns - MAX(start_ns, slowdown->end_ns);
		slowdown->end_ns = end_ns;
	}
}

/* Moves what is pending to the evidence. */
static void confirm(struct throttling_evidence *seen, struct throttling_place *place,
		    struct open_slowdown *open, enum slowdown_cause cause)
{
	struct slowdown *all = &seen->slowdowns[cause];

	add_time(all, open->pending.start_ns, open->pending.end_ns);
	for (size_t i = 0; i < REFERENCE_COUNT; i++) {
		all->sums[i].seconds += open->pending.sums[i].seconds;
		all->sums[i].value += open->pending.sums[i].value;
		all->sums[i].reference += open->pending.sums[i].reference;
	}
	all->places += !(place->counted_causes & 1U << cause);
	place->counted_causes |= 1U << cause;
	open->pending = (struct slowdown){ 0 };
	open->is_confirmed = true;
}

static void end_slowdown(struct open_slowdown *open)
{
	if (open->pending.spans || open->is_confirmed)
		*open = (struct open_slowdown){ 0 };
}

static void judge_steal(struct throttling_evidence *seen, struct throttling_place *place,
			const struct judged_span *span)
{
	struct open_slowdown *stolen = &place->stolen;
	struct clock_sum *sum = stolen->pending.sums;

	if (place->now.steal < LEAST_STEAL_PERCENT ||
	    place->now.steal + place->now.load < WORKING_PERCENT) {
		end_slowdown(stolen);
		return;
	}
	add_time(&stolen->pending, span->start_ns, span->end_ns);
	add_clock(sum, span->seconds, place->now.steal, 100);
	if (stolen->is_confirmed || sum->value / 100 >= LEAST_STOLEN_MS / 1e3)
		confirm(seen, place, stolen, CAUSE_STEAL);
}

static bool is_at_cap(const struct span_values *package)
{
	return package->cap_watts > 0 &&
	       100 * package->watts >= AT_CAP_PERCENT * package->cap_watts;
}

/* The kernel counts an event only when throttling begins, which may be late in the span before. */
static bool has_events(const struct throttling_place *package)
{
	return package->now.events > 0 || package->had_events;
}

/* A cause holds for as long as the clock stays low. */
static void find_cause(struct throttling_evidence *seen, struct open_slowdown *slow,
		       const struct throttling_place *package)
{
	const struct span_values *now = &package->now;

	if (has_events(package) ||
	    (!slow->has_cause && !is_at_cap(now) && now->celsius >= THROTTLING_HOT_CELSIUS)) {
		slow->has_cause = true;
		slow->cause = CAUSE_HEAT;
	} else if (is_at_cap(now)) {
		slow->has_cause = true;
		slow->cause = CAUSE_POWER_CAP;
		seen->watts = now->watts;
		seen->cap_watts = now->cap_watts;
	}
	if (slow->has_cause && slow->cause == CAUSE_HEAT)
		seen->hottest = MAX(seen->hottest, now->celsius);
}

static bool has_lasted(const struct open_slowdown *slow, bool is_estimate)
{
	const uint64_t ms = slow->pending.duration_ns / NS_PER_MS;

	if (ms < LEAST_MS)
		return false;
	if (slow->pending.spans >= LEAST_SPANS)
		return true;
	/* A governor may still be raising a low clock, but it lowers none under full load. */
	return !is_estimate && (slow->has_fallen || ms >= LEAST_COUNTED_MS);
}

static double own_or_package(double own, double of_package)
{
	return own > 0 ? own : of_package;
}

/* For a CPU that was busy throughout @span. */
static void judge_clock(struct throttling_evidence *seen, struct throttling_place *place,
			const struct throttling_place *package, const struct judged_span *span)
{
	const double mhz = place->now.mhz;
	const double least = 1 - throttling_margin(place->now.is_estimate);
	const double references[REFERENCE_COUNT] = {
		own_or_package(place->base_mhz, package->base_mhz), place->held_mhz,
		own_or_package(place->max_mhz, package->max_mhz)
	};
	const double base = references[REFERENCE_BASE];
	const bool is_limited = has_events(package) || is_at_cap(&package->now);
	const bool has_fallen = mhz < (least - FALL_PERCENT / 100.0) * place->held_mhz;
	struct open_slowdown *slow = &place->slow;
	enum clock_reference reference;

	seen->busy_celsius = MAX(seen->busy_celsius, package->now.celsius);
	seen->is_mean[REFERENCE_BASE] |= is_cpu(place) && place->base_mhz > 0;
	seen->is_mean[REFERENCE_HIGHEST] |= is_cpu(place) && place->max_mhz > 0;
	add_clock(&seen->busy, span->seconds, mhz, base);
	add_clock(&seen->busy_highest, span->seconds, mhz, references[REFERENCE_HIGHEST]);
	/* Above the base clock, a fall without a cause is turbo yielding as more cores wake. */
	if (mhz < least * base) {
		reference = REFERENCE_BASE;
	} else if (has_fallen && (base <= 0 || is_limited || slow->has_cause)) {
		reference = REFERENCE_EARLIER;
	} else if (base <= 0 && is_limited && mhz < least * references[REFERENCE_HIGHEST]) {
		reference = REFERENCE_HIGHEST;
	} else {
		end_slowdown(slow);
		return;
	}
	add_time(&slow->pending, span->start_ns, span->end_ns);
	add_clock(&slow->pending.sums[reference], span->seconds, mhz, references[reference]);
	slow->has_fallen |=
		has_fallen && reference == REFERENCE_BASE && place->held_mhz >= least * base;
	find_cause(seen, slow, package);
	if (slow->is_confirmed || is_limited || (slow->has_cause && !place->now.is_estimate) ||
	    has_lasted(slow, place->now.is_estimate))
		confirm(seen, place, slow,
			slow->has_cause	   ? slow->cause
			: slow->has_fallen ? CAUSE_UNSEEN
					   : CAUSE_DOUBTFUL);
}

/* What does not prove throttling may still forbid to rule it out. */
static void note_work(struct throttling_evidence *seen, const struct throttling_place *place,
		      const struct throttling_place *package, const struct judged_span *span)
{
	const double base = own_or_package(place->base_mhz, package->base_mhz);

	seen->is_estimate |= place->now.is_estimate;
	seen->was_at_cap |= is_at_cap(&package->now);
	seen->working_seconds += span->seconds;
	if (place->now.mhz < (1 - throttling_margin(place->now.is_estimate)) * base)
		seen->low_seconds += span->seconds;
}

static void judge_place(struct throttling *throttling, struct throttling_place *place,
			const struct judged_span *span)
{
	struct throttling_evidence *seen = &throttling->seen;
	const struct throttling_place *package = &throttling->places.items[place->package];
	const struct span_values *now = &place->now;
	const bool has_clock = now->mhz > 0 && now->load > 0;

	seen->most_load = MAX(seen->most_load, now->load);
	judge_steal(seen, place, span);
	if (has_clock && now->load + now->steal >= WORKING_PERCENT)
		note_work(seen, place, package, span);
	if (has_clock && now->load + now->steal >= THROTTLING_BUSY_PERCENT) {
		judge_clock(seen, place, package, span);
		place->held_mhz = MAX(place->held_mhz, MIN(place->last_mhz, now->mhz));
		place->last_mhz = now->mhz;
	} else {
		end_slowdown(&place->slow);
		place->held_mhz = place->last_mhz = 0;
	}
}

void throttling_end_span(struct throttling *throttling, const struct hwt_frame *frame)
{
	struct throttling_evidence *seen = &throttling->seen;
	const uint64_t start_ns =
		MAX(frame->time_ns - MIN(frame->elapsed.ns, frame->time_ns), seen->end_ns);
	const uint64_t end_ns = MAX(frame->time_ns, start_ns);
	const struct judged_span span = { start_ns, end_ns,
					  (double)(end_ns - start_ns) / NS_PER_SECOND };

	if (!seen->start_unix_ns && frame->unix_ns > frame->time_ns)
		seen->start_unix_ns = frame->unix_ns - frame->time_ns;
	seen->end_ns = end_ns;
	vec_for_each(place, &throttling->places) {
		if (end_ns > start_ns && is_cpu(place) == throttling->has_cpus)
			judge_place(throttling, place, &span);
	}
	vec_for_each(place, &throttling->places) {
		place->had_events = place->now.events > 0;
		if (place->had_events) {
			add_time(&seen->thermal_events, start_ns, end_ns);
			seen->event_count += place->now.events;
		}
		place->now = (struct span_values){ 0 };
	}
}

static int find_inputs(struct throttling *throttling, const struct hwt_frame *frame)
{
	throttling->inputs.count = throttling->frame_size = 0;
	for (uint32_t i = 0; i < frame->readings.count; i++) {
		struct throttling_input input = { .reading = i };
		const int result = find_input(throttling, &frame->readings.items[i], &input);

		if (result < 0 || (result && vec_push(&throttling->inputs, input)))
			return -ENOMEM;
	}
	throttling->frame_size = frame->readings.count;
	return 0;
}

int throttling_add(struct throttling *throttling, const struct hwt_frame *frame)
{
	if (frame->readings.count != throttling->frame_size && find_inputs(throttling, frame))
		return -ENOMEM;
	vec_for_each(input, &throttling->inputs)
		take_value(throttling, input, &frame->readings.items[input->reading]);
	throttling_end_span(throttling, frame);
	return 0;
}

void throttling_free(struct throttling *throttling)
{
	vec_free(&throttling->places);
	vec_free(&throttling->inputs);
	idmap_free(&throttling->positions);
	*throttling = (struct throttling){ 0 };
}
