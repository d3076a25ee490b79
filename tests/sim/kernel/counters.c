/* SPDX-License-Identifier: MIT */
/* Fitting events to counters. */
#include "state.h"

/* Finds a counter among @allowed, and moves other events aside if that makes room. */
/* NOLINTNEXTLINE(misc-no-recursion): each level takes one more counter out of @untried. */
static bool assign_counter(struct bank *bank, uint64_t allowed, uint64_t *untried)
{
	while (allowed & *untried) {
		const int counter = __builtin_ctzll(allowed & *untried);

		*untried &= ~(UINT64_C(1) << counter);
		if (!bank->allowed_counters[counter] ||
		    assign_counter(bank, bank->allowed_counters[counter], untried)) {
			bank->allowed_counters[counter] = allowed;
			return true;
		}
	}
	return false;
}

static bool bank_add(struct bank *bank, const struct sim_pmu *pmu, uint64_t config)
{
	const uint64_t allowed = driver_counters(pmu, config);
	uint64_t untried = UINT64_MAX;

	bank->is_used = true;
	return !allowed || assign_counter(bank, allowed, &untried);
}

void bank_init(struct bank *bank, const struct sim_pmu *pmu)
{
	*bank = (struct bank){ 0 };
	for (unsigned int i = 0; i < pmu->held; i++)
		bank->allowed_counters[i] = UINT64_C(1) << i;
	if (kernel.has_watchdog && driver_is_core(pmu))
		bank_add(bank, pmu, driver_cycles_config(pmu));
}

bool bank_add_group(struct bank *bank, const struct sim_event *leader)
{
	struct bank tried = *bank;

	if (bank->is_exclusive || (leader->attr.exclusive && bank->is_used))
		return false;
	vec_for_each(member, &leader->group) {
		if ((*member)->is_enabled && !bank_add(&tried, (*member)->pmu, (*member)->config))
			return false;
	}
	tried.is_exclusive = leader->attr.exclusive;
	*bank = tried;
	return true;
}

struct sim_pmu *group_pmu(const struct sim_event *leader)
{
	vec_for_each(member, &leader->group) {
		if (!driver_is_software((*member)->pmu))
			return (*member)->pmu;
	}
	return NULL;
}

/* Drivers overlook disabled members, and Arm's core PMU even a disabled leader. */
static bool is_validated(const struct sim_event *event, const struct sim_event *newcomer)
{
	if (event->pmu->driver == DRIVER_ARM)
		return event->is_enabled || event->attr.enable_on_exec;
	return event->is_enabled || event == newcomer || event == event->leader ||
	       event->pmu->driver == DRIVER_CMN;
}

bool group_has_room(const struct sim_event *event)
{
	struct bank empty = { 0 };

	vec_for_each(member, &event->leader->group) {
		if (is_validated(*member, event) &&
		    !bank_add(&empty, (*member)->pmu, (*member)->config))
			return false;
	}
	return !is_validated(event, event) || bank_add(&empty, event->pmu, event->config);
}

void sim_set_counters(const char *pmu, unsigned int general)
{
	assert_in_range(general, 1, FIRST_FIXED_COUNTER);
	sync_all();
	pmu_named(pmu)->general = general;
	schedule_all();
}

void sim_constrain(const char *pmu, uint64_t config, uint32_t counters)
{
	struct sim_pmu *named = pmu_named(pmu);

	sync_all();
	assert_ok(vec_push(&named->constraints, (struct constraint){ config, counters }));
	schedule_all();
}

void sim_hold_counters(const char *pmu, unsigned int count)
{
	assert_in_range(count, 0, pmu_named(pmu)->general);
	sync_all();
	pmu_named(pmu)->held = count;
	schedule_all();
}

void sim_set_watchdog(bool on)
{
	sync_all();
	kernel.has_watchdog = on;
	schedule_all();
	sim_write(on ? "1\n" : "0\n", "proc/sys/kernel/nmi_watchdog");
}
