/* SPDX-License-Identifier: MIT */
/* Energy and power, from RAPL's counters: through the power PMUs, or else through powercap. */
#include "freq/sensor.h"
#include "freq/sensors/rapl.h"
#include "freq/sensors/total.h"
#include "freq/sensors/uncore.h"

enum {
	/* The highest limit that RAPL's registers can express. No zone draws as much. */
	MOST_WATTS = 4096,
	/* No wrap is suspected between samples this close, however small the range. */
	TIMELY_MS = 2000,
	/* How often the hardware updates its counters, and the span in which that is 5 %. */
	UPDATE_MS = 1,
	COARSE_MS = 20,
	COARSE_JOULES = 20, /* the same, for a counter whose unit is a whole joule */
};

struct energy_counter {
	struct rapl_zone zone;
	struct sensor_total total;
	double joules; /* for each count */

	const struct uncore_event *event; /* or else: */
	struct kept_file *file;
	struct kept_file *range_file;
	uint64_t range; /* where it wraps; 0 while that is unknown */
};

struct energy {
	VEC(struct energy_counter) counters; /* in the order of their zones */
	struct uncore_counters uncore;
};

/* Finding the counters */

static int add_events(struct freq_context *context, struct energy *energy, const char *pmu_name,
		      const char *event, enum rapl_domain domain)
{
	const struct pmu_alias *alias = NULL;
	pmu_vec pmus = { 0 };
	int err = pmu_match(&context->machine, pmu_name, &pmus);
	const struct pmu *pmu = pmus.count ? pmus.items[0] : NULL;

	vec_free(&pmus);
	if (!err && pmu)
		err = pmu_find_alias(pmu, event, &alias);
	for (size_t i = 0; !err && alias && i < pmu->cpus.cpus.count; i++) {
		struct energy_counter counter = { .zone.domain = domain, .joules = alias->scale };
		const int cpu = pmu->cpus.cpus.items[i];

		/* Each package shows the platform's one counter. */
		if (domain == DOMAIN_PSYS && i > 0)
			break;
		err = topology_place(&context->machine, cpu, &counter.zone.place);
		counter.zone.place.core = PLACE_WHOLE;
		if (err || !place_is_wanted(context, &counter.zone.place))
			continue;
		err = vec_push(&energy->counters, counter);
		if (!err)
			err = uncore_add(&energy->uncore, pmu, alias, cpu);
	}
	return err == -ENOMEM ? err : 0;
}

static int open_events(struct freq_context *context, struct energy *energy)
{
	int err = 0;

	for (enum rapl_domain domain = 0; !err && domain < DOMAIN_COUNT; domain++)
		err = add_events(context, energy, "power", domain_event(domain), domain);
	/* AMD has a counter in each core. Those of a package are added up. */
	if (!err && energy->counters.count && rapl_is_per_core(context))
		err = add_events(context, energy, "power_core", "energy-core", DOMAIN_CORES);
	if (err)
		return err;
	for (size_t i = 0; i < energy->counters.count; i++)
		energy->counters.items[i].event = &energy->uncore.list.items[i];
	vec_sort(&energy->counters, zone_compare);
	return uncore_open(&energy->uncore, context);
}

/* If powercap has no zone, the refused events are kept, so that readings give their reason. */
static int open_files(struct freq_context *context, struct energy *energy)
{
	zone_vec zones = { 0 };
	int err = zones_find(context, &zones);

	if (zones.count) {
		energy->counters.count = 0;
		uncore_close(&energy->uncore);
	}
	for (size_t i = 0; !err && i < zones.count; i++) {
		const char *folder = zones.items[i].folder;
		const struct energy_counter counter = {
			.zone = zones.items[i],
			.joules = 1e-6,
			.file = zone_add_file(context, &zones.items[i], "energy_uj"),
			.range_file =
				kept_files_add(&context->files, "%s/max_energy_range_uj", folder),
		};

		log_line(&context->log, "energy is read from %s", folder);
		err = counter.file && counter.range_file ? vec_push(&energy->counters, counter)
							 : -ENOMEM;
	}
	vec_free(&zones);
	return err;
}

static bool begins_readings(const struct energy *energy, const struct energy_counter *counter)
{
	return counter == energy->counters.items ||
	       !zones_share_readings(&counter[-1].zone, &counter->zone);
}

static int energy_open(struct freq_context *context, void **state)
{
	struct energy *energy = *state = calloc(1, sizeof(*energy));
	int err = energy ? open_events(context, energy) : error_no_memory();
	int count = 0;

	if (!err && !energy->uncore.counters)
		err = open_files(context, energy);
	if (err)
		return err;
	vec_for_each(counter, &energy->counters)
		count += begins_readings(energy, counter) ? 2 : 0;
	return count;
}

/* Sampling */

/* With a second to spare, since the counter is not read at the very moment of the clock. */
static double most_joules(uint64_t ns)
{
	return MOST_WATTS * (1 + (double)ns / (double)NS_PER_SECOND);
}

/* A reset looks like a wrap, to the kernel too. It shows as an impossible amount. */
static void add_if_possible(const struct freq_context *context, struct energy_counter *counter,
			    uint64_t amount, uint64_t ns)
{
	if (context->was_suspended)
		sensor_total_note_loss(&counter->total, CAVEAT_SUSPENDED);
	else if ((double)amount * counter->joules > most_joules(ns))
		sensor_total_note_loss(
			&counter->total,
			(struct caveat){ HWT_STATUS_NOT_COUNTED,
					 "the energy counter was reset, or jumped, in this span" });
	else
		sensor_total_add(&counter->total, amount, ns);
}

static int read_file(struct energy_counter *counter, uint64_t *value)
{
	const int err = kept_file_read_u64(counter->file, value);

	if (err)
		return err;
	if (!counter->range && !kept_file_read_u64(counter->range_file, &counter->range))
		kept_file_close(counter->range_file);
	return counter->range && *value > counter->range ? -EBADMSG : 0;
}

static struct caveat file_caveat(struct freq_context *context, const struct kept_file *file,
				 int err)
{
	if (err != -EACCES)
		return freq_file_caveat(context, file, err);
	return machine_caveat(
		&context->machine, HWT_STATUS_DENIED,
		"only root may read RAPL's energy; run as root, or run 'sudo chmod a+r "
		"%s/class/powercap/*/energy_uj'",
		context->machine.sysfs);
}

static void follow_file(struct freq_context *context, struct energy_counter *counter)
{
	struct sensor_total *total = &counter->total;
	struct sensor_step step;
	uint64_t value;
	const int err = read_file(counter, &value);

	if (err) {
		total->outage = file_caveat(context, counter->file, err);
		if (context->was_suspended) {
			sensor_total_note_loss(total, CAVEAT_SUSPENDED);
			total->has_last = false;
		}
		return;
	}
	if (!sensor_total_step(total, value, context->now_ns, &step))
		return;
	if (step.to < step.from && step.from > counter->range) {
		sensor_total_note_loss(
			total, machine_caveat(&context->machine, HWT_STATUS_NOT_COUNTED,
					      "the energy counter fell, and %s does not say where "
					      "it wraps",
					      counter->range_file->path));
		return;
	}
	add_if_possible(context, counter,
			step.to - step.from + (step.to < step.from ? counter->range : 0), step.ns);
	if (counter->range && step.ns > TIMELY_MS * NS_PER_MS &&
	    most_joules(step.ns) >= (double)counter->range * counter->joules)
		sensor_total_add_caveat(
			total, (struct caveat){ HWT_STATUS_PARTIAL,
						"the energy counter went unread for so long "
						"that it may have wrapped unseen; sample it "
						"once a second" });
}

static void energy_poll(struct freq_context *context, void *state)
{
	struct energy *energy = state;

	uncore_sample(&energy->uncore);
	vec_for_each(counter, &energy->counters) {
		const struct uncore_event *event = counter->event;

		if (!event)
			follow_file(context, counter);
		else if (uncore_event_has_count(event, &counter->total))
			add_if_possible(context, counter, event->count.raw,
					event->count.running_ns);
	}
}

/* Readings */

static void read_counter(struct energy_counter *counter, enum hwt_span span,
			 struct hwt_reading *joules, struct hwt_reading *watts)
{
	const char *source = counter->file ? "powercap" : "perf-power";
	uint64_t ns;

	*joules = sensor_reading(SENSOR_ENERGY, source);
	*watts = sensor_reading(SENSOR_POWER, source);
	zone_set_labels(&counter->zone, &joules->labels);
	watts->labels = joules->labels;
	ns = sensor_total_read(&counter->total, span, joules);
	watts->elapsed_ns = joules->elapsed_ns;
	reading_degrade(watts, joules->status, joules->reason);
	if (!reading_has_value(joules))
		return;

	/* Dividing by a million is exact where multiplying by a millionth is not. */
	reading_set_value(joules, joules->value / (1 / counter->joules));
	if (ns >= UPDATE_MS * NS_PER_MS)
		reading_set_value(watts, joules->value * (double)NS_PER_SECOND / (double)ns);
	if (ns < COARSE_MS * NS_PER_MS)
		reading_degrade(watts,
				ns < UPDATE_MS * NS_PER_MS ? HWT_STATUS_NOT_COUNTED : HWT_STATUS_OK,
				"RAPL's counters move once a millisecond; measure for longer");
	/* Sapphire Rapids and later servers. A finer counter all but never gives a whole number. */
	else if (counter->zone.domain == DOMAIN_PSYS && joules->value > 0 &&
		 joules->value < COARSE_JOULES && joules->value == (int)joules->value)
		reading_degrade(watts, HWT_STATUS_OK,
				"this counter moves in whole joules; measure for longer");
}

static void energy_read(struct freq_context *context UNUSED, void *state, enum hwt_span span,
			struct hwt_reading *readings)
{
	struct energy *energy = state;

	vec_for_each(counter, &energy->counters) {
		struct hwt_reading joules;
		struct hwt_reading watts;

		read_counter(counter, span, &joules, &watts);
		if (begins_readings(energy, counter)) {
			*readings++ = joules;
			*readings++ = watts;
		} else {
			reading_add(&readings[-2], &joules);
			reading_add(&readings[-1], &watts);
		}
	}
}

static void energy_close(void *state)
{
	struct energy *energy = state;

	uncore_close(&energy->uncore);
	vec_free(&energy->counters);
	free(energy);
}

const struct sensor energy_sensor = {
	.column = SENSOR_ENERGY,
	.absence = "there is no power PMU and no RAPL zone in powercap",
	.remedy = "on x86, try 'sudo modprobe -a rapl intel_rapl_msr'",
	.open = energy_open,
	.poll = energy_poll,
	.read = energy_read,
	.close = energy_close,
};
