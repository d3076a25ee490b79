/* SPDX-License-Identifier: MIT */
/* Random events, groups and counters: each event gets one reading, in order, and it is right. */
#include <inttypes.h>
#include <linux/perf_event.h>

#include "base/text.h"
#include "tally.h"

enum {
	ROUNDS = 150,
	MOST_EVENTS = 24,
	CONFIGS = 12,
	RUN_MS = 300,
};

struct source {
	const char *pmu;
	unsigned int boxes; /* how often the whole machine has it; 0 if it counts the target */
};

struct model {
	const char *tree;
	struct source sources[3]; /* the cores come first */
	const char *two_cpus; /* one of each package, if there are two */
};

struct request {
	struct text events;
	size_t count;
	double truths[MOST_EVENTS];
};

static void draw_counters(const struct model *model, uint64_t *seed)
{
	const unsigned int general = 2 + (unsigned int)random_below(seed, 7);
	const unsigned int held = (unsigned int)random_below(seed, general - 1);

	sim_hold_counters(model->sources[0].pmu, 0);
	sim_set_counters(model->sources[0].pmu, general);
	sim_hold_counters(model->sources[0].pmu, random_below(seed, 2) ? held : 0);
	sim_set_watchdog(random_below(seed, 2));
	/* These two compete for the last counter. */
	for (size_t i = 0; i < 2; i++)
		sim_constrain(model->sources[0].pmu, nth_config(i), 1U << (general - 1));
}

static void draw_event(struct request *request, const struct model *model, size_t places,
		       uint64_t *seed)
{
	const struct source *source =
		&model->sources[random_below(seed, 2) ? 0 : random_below(seed, 3)];
	const bool is_software = source == &model->sources[1];
	const uint64_t config = is_software ? random_below(seed, PERF_COUNT_SW_PAGE_FAULTS + 1)
					    : nth_config(random_below(seed, CONFIGS));

	text_printf(&request->events, "%s/config=%#" PRIx64 "/", source->pmu, config);
	request->truths[request->count++] = true_count(source->pmu, config, RUN_MS) *
					    (double)(source->boxes ? source->boxes : places);
}

static void draw_request(struct request *request, const struct model *model, size_t places,
			 uint64_t *seed)
{
	const size_t count = 1 + random_below(seed, MOST_EVENTS);

	while (request->count < count) {
		const size_t members =
			random_below(seed, 3) ? 0 : 1 + random_below(seed, count - request->count);

		text_add(&request->events, request->count ? "," : "");
		text_add(&request->events, members ? "{" : "");
		draw_event(request, model, places, seed);
		for (size_t i = 1; i < members; i++) {
			text_add(&request->events, ",");
			draw_event(request, model, places, seed);
		}
		text_add(&request->events, members ? "}" : "");
	}
}

static size_t measure(const char *events, const char *cpus, enum hwt_sharing sharing)
{
	if (sharing != HWT_SHARING_RUNS) {
		tally_open(events, .cpus = cpus, .sharing = sharing);
		return tally_measure(RUN_MS);
	}
	tally_open(events, .cpus = cpus, .sharing = sharing, .flags = HWT_COUNTERS_STOPPED);
	tally_rerun(RUN_MS);
	return tally_read(HWT_SPAN_TOTAL);
}

static void check_round(const struct model *model, uint64_t round)
{
	const enum hwt_sharing sharing = (enum hwt_sharing)(round % (HWT_SHARING_RUNS + 1));
	const enum hwt_status worst =
		sharing == HWT_SHARING_RUNS ? HWT_STATUS_OK : HWT_STATUS_SCALED;
	uint64_t seed = round;
	const size_t places = random_below(&seed, 2) ? 1 : 2;
	struct request request = { 0 };

	draw_counters(model, &seed);
	draw_request(&request, model, places, &seed);
	assert_int_equal(measure(text_string(&request.events), places == 1 ? NULL : model->two_cpus,
				 sharing),
			 request.count);
	for (size_t i = 0; i < request.count; i++) {
		if (hwt_reading_status(tally_reading(i)) > worst)
			fail_msg("round %" PRIu64 ", event %zu of %s: %s", round, i,
				 text_string(&request.events), tally_reason(i));
		assert_int_equal(hwt_reading_index(tally_reading(i)), i);
		assert_right(i, request.truths[i], 1e-6);
	}
	text_free(&request.events);
	tally_close();
	assert_int_equal(sim_descriptors(), 0);
}

static void check_model(const struct model *model)
{
	sim_boot(model->tree);
	for (uint64_t round = 0; round < ROUNDS; round++)
		check_round(model, round);
}

TEST(on_intel)
{
	check_model(&(struct model){
		SIM_SPR, { { "cpu", 0 }, { "software", 0 }, { "uncore_cha_1", 2 } }, "0,6" });
}

TEST(on_amd)
{
	check_model(&(struct model){
		SIM_ZEN, { { "cpu", 0 }, { "software", 0 }, { "amd_df", 1 } }, "0,2" });
}

TEST(on_arm)
{
	check_model(
		&(struct model){ SIM_ARM,
				 { { "armv8_pmuv3_0", 0 }, { "software", 0 }, { "arm_cmn_1", 1 } },
				 "0,2" });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(on_intel),
		SIM_TEST(on_amd),
		SIM_TEST(on_arm),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
