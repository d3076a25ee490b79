/* SPDX-License-Identifier: MIT */
/* How fast each event counts. */
#include "state.h"

static bool is_software(const struct sim_pmu *pmu, uint64_t config, uint64_t id)
{
	return pmu->driver == DRIVER_SOFTWARE && config == id;
}

static bool is_clock(const struct sim_pmu *pmu, uint64_t config)
{
	return is_software(pmu, config, PERF_COUNT_SW_CPU_CLOCK) ||
	       is_software(pmu, config, PERF_COUNT_SW_TASK_CLOCK);
}

static uint64_t rate_of(const struct sim_pmu *pmu, uint64_t config, int cpu)
{
	uint64_t seed = config * 64 + pmu->type;

	for (size_t i = pmu->rates.count; i--;) {
		const struct rate *rate = &pmu->rates.items[i];

		if (rate->config == config && (rate->cpu == SIM_ANY_CPU || rate->cpu == cpu))
			return rate->per_us;
	}
	if (is_clock(pmu, config))
		return NS_PER_US;
	if (is_software(pmu, config, PERF_COUNT_SW_DUMMY))
		return 0;
	return 4 * (25 + random_below(&seed, 1000));
}

uint64_t event_rate(const struct sim_event *event, int cpu)
{
	const uint64_t all = rate_of(event->pmu, event->config, cpu);
	uint64_t in_kernel = all / 4;

	if (is_clock(event->pmu, event->config))
		return all;
	if (is_software(event->pmu, event->config, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
	    is_software(event->pmu, event->config, PERF_COUNT_SW_CPU_MIGRATIONS))
		in_kernel = all;
	return (event->attr.exclude_kernel ? 0 : in_kernel) +
	       (event->attr.exclude_user ? 0 : all - in_kernel);
}

uint64_t sim_rate(const char *pmu, uint64_t config, int cpu)
{
	return rate_of(pmu_named(pmu), config, cpu);
}

void sim_set_rate(const char *pmu, uint64_t config, int cpu, uint64_t per_us)
{
	struct sim_pmu *named = pmu_named(pmu);

	sync_all();
	assert_ok(vec_push(&named->rates, (struct rate){ config, cpu, per_us }));
	schedule_all();
}
