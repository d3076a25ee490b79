/* SPDX-License-Identifier: MIT */
/* The share of the time in each idle state: from Intel's residency counters, or else cpuidle. */
#include <stdio.h>
#include <sys/param.h>

#include "freq/sensor.h"
#include "freq/source.h"
#include "kernel/files.h"

#define STATE_FILE(name) CPU_FILE("cpuidle/state%d/" name)

enum {
	DEEPEST_STATE = 10, /* of Intel's, and the most that cpuidle has */
	NAME_SIZE = 32,
};

/* "idle_c1e_percent". NULL if memory runs out. */
static const char *reading_name(struct freq_context *context, char *state)
{
	for (char *c = state; *c; c++) {
		if (*c >= 'A' && *c <= 'Z')
			*c += 'a' - 'A';
		else if ((*c < 'a' || *c > 'z') && (*c < '0' || *c > '9'))
			*c = '_';
	}
	return arena_printf(&context->machine.arena, IDLE_PREFIX "%s" IDLE_SUFFIX, state);
}

/* @scope is "core" or "pkg". The counters tick at the TSC's rate. */
static int add_residencies(struct freq_context *context, channel_vec *counters, const char *scope,
			   const struct tsc *tsc)
{
	struct sensor_channel counter = { "perf-cstate", .scale = tsc->ns_per_tick };
	const bool is_of_cores = *scope == 'c';
	char name[NAME_SIZE];
	int err = 0;

	snprintf(name, sizeof(name), "cstate_%s", scope);
	counter.pmu = freq_find_pmu(context, name);
	counter.is_listed = is_of_cores && !(context->flags & HWT_FREQ_NO_CPUS);
	for (int state = 1; !err && counter.pmu && state <= DEEPEST_STATE; state++) {
		snprintf(name, sizeof(name), "c%d-residency", state);
		err = pmu_find_alias(counter.pmu, name, &counter.alias);
		snprintf(name, sizeof(name), "%s_c%d", scope, state);
		counter.name = reading_name(context, name);
		err = counter.name ? err : -ENOMEM;
		for (size_t i = 0; !err && counter.alias && i < counter.pmu->cpus.cpus.count; i++) {
			counter.cpu = counter.pmu->cpus.cpus.items[i];
			err = topology_place(&context->machine, counter.cpu, &counter.place);
			if (!is_of_cores)
				counter.place.core = PLACE_WHOLE;
			if (err || !place_is_chosen(context, &counter.place))
				continue;
			if (!context->has_dies)
				counter.place.die = PLACE_WHOLE;
			err = vec_push(counters, counter);
		}
	}
	return err == -ENOMEM ? err : 0;
}

static int add_cpuidle_states(struct freq_context *context, channel_vec *states,
			      const struct freq_cpu *cpu)
{
	const char *sysfs = context->machine.sysfs;
	struct sensor_channel state = sensor_channel_of_cpu(context, cpu);
	char name[NAME_SIZE];

	state.source = "cpuidle";
	state.scale = NS_PER_US;
	state.is_listed = !(context->flags & HWT_FREQ_NO_CPUS);
	for (int i = 0; i < DEEPEST_STATE &&
			!file_read(name, sizeof(name), STATE_FILE("name"), sysfs, cpu->number, i);
	     i++) {
		state.name = reading_name(context, name);
		state.file =
			kept_files_add(&context->files, STATE_FILE("time"), sysfs, cpu->number, i);
		if (!state.name || !state.file || vec_push(states, state))
			return -ENOMEM;
	}
	return 0;
}

static int find_idle_states(struct freq_context *context, struct open_sensor *open)
{
	struct tsc tsc;
	int err = 0;

	if (freq_find_pmu(context, "cstate_core") && !tsc_init(&tsc).status)
		err = add_residencies(context, &open->channels, "core", &tsc)
			      ?: add_residencies(context, &open->channels, "pkg", &tsc)
			      ?: sensor_open_events(open, context);
	if (err || open->perf.counters)
		return err;
	/* If cpuidle has no state, the refused events are kept, so that readings say why. */
	if (file_exists(STATE_FILE("name"), context->machine.sysfs, context->cpus.items->number, 0))
		open->channels.count = 0;
	vec_for_each(cpu, &context->cpus)
		err = err ?: add_cpuidle_states(context, &open->channels, cpu);
	return err;
}

static void poll_idle_state(struct freq_context *context, struct sensor_channel *state)
{
	if (context->was_suspended)
		sensor_total_note_loss(&state->total, CAVEAT_SUSPENDED);
	if (state->file)
		sensor_poll_count(context, state);
	else if (!context->was_suspended)
		sensor_total_add(&state->total, state->count.raw, state->count.running_ns);
}

static void read_idle_state(struct freq_context *context UNUSED, struct sensor_channel *state,
			    enum hwt_span span, struct hwt_reading *reading)
{
	const uint64_t ns = sensor_total_read(&state->total, span, reading);

	if (!reading_has_value(reading))
		return;
	if (!ns) {
		reading_degrade(reading, HWT_STATUS_NOT_COUNTED, "no time passed in this span");
		return;
	}
	reading_set_value(reading, MIN(100 * reading->value * state->scale / (double)ns, 100));
	if (state->file)
		reading_degrade(reading, HWT_STATUS_ESTIMATED,
				"cpuidle adds a stay in an idle state only when the CPU wakes");
}

const struct sensor idle_sensor = {
	.column = SENSOR_IDLE_PERCENT,
	.summary = SUMMARY_MEAN,
	.flag = HWT_FREQ_IDLE_STATES,
	.absence_code = "no_idle_states",
	.absence = "there is no cstate PMU, and no CPU has a cpuidle state",
	.remedy = "it takes a cpuidle driver",
	.find = find_idle_states,
	.poll = poll_idle_state,
	.read = read_idle_state,
};
