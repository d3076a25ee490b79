/* SPDX-License-Identifier: MIT */
#include "commands/compare/rounds.h"

#include "commands/compare/baseline.h"
#include "commands/compare/judge.h"
#include "commands/compare/launcher.h"
#include "commands/compare/weather.h"
#include "run/loop.h"
#include "run/progress.h"
#include "run/ticker.h"

enum {
	DEFAULT_SECONDS = 10,
	/* How long a round that began in time may outlast --max-time. */
	OVERTIME_SECONDS = 1,
	/* Where no verdict says when to stop. */
	SAVED_ROUNDS = 100,
	LEAST_SAVED_ROUNDS = 10,
	/* A look sorts all the runs, so looks become rarer: after a 32nd more rounds. */
	LOOK_SHARE = 32,
};

struct rounds {
	struct study *study;
	struct launcher launcher;
	struct weather weather;
	struct progress progress;
	uint64_t random;
	size_t *order;

	size_t done;
	size_t planned; /* 0: until the answer is clear */
	size_t least; /* however long they take, unless --max-time was given */
	size_t next_look;
	uint64_t deadline_ns;
};

/* SplitMix64. */
static uint64_t draw(uint64_t *state)
{
	uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);

	bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
	return bits ^ bits >> 31;
}

static void shuffle(struct rounds *rounds)
{
	for (size_t i = 0; i < rounds->study->command_count; i++) {
		const size_t other = draw(&rounds->random) % (i + 1);

		rounds->order[i] = rounds->order[other];
		rounds->order[other] = i;
	}
}

static int plan(struct rounds *rounds)
{
	struct study *study = rounds->study;
	const bool has_baseline = study->settings->baseline;
	int err = has_baseline ? baseline_add(study) : 0;

	for (size_t i = 1; !err && !has_baseline && i < study->command_count; i++)
		err = judge_add_findings(study, 0, i);

	rounds->least = judge_least_rounds(study, RATIO_ANY_LOOKS);
	if (study->settings->runs) {
		rounds->planned = (size_t)study->settings->runs;
	} else if (has_baseline || study->command_count == 1) {
		rounds->planned = SAVED_ROUNDS;
		rounds->least = LEAST_SAVED_ROUNDS;
	}
	return err;
}

static void show_progress(struct rounds *rounds, bool is_warmup)
{
	size_t open = 0;

	vec_for_each(finding, &rounds->study->findings)
		open += finding->verdict == RATIO_INCONCLUSIVE;
	if (rounds->study->settings->show_output)
		return;
	if (is_warmup)
		progress_show(&rounds->progress, "warming up");
	else if (rounds->planned)
		progress_show(&rounds->progress, "round %zu of %zu; Ctrl-C stops here",
			      rounds->done + 1, rounds->planned);
	else
		progress_show(&rounds->progress,
			      "round %zu, %zu of %zu verdicts open; Ctrl-C stops here",
			      rounds->done + 1, open, rounds->study->findings.count);
}

/* A round that is cut short counts for no command, so that the runs stay paired. */
static int run_round(struct rounds *rounds, bool is_warmup)
{
	struct study *study = rounds->study;
	int err = 0;

	show_progress(rounds, is_warmup);
	shuffle(rounds);
	for (size_t i = 0; !err && i < study->command_count; i++) {
		rounds->launcher.was_interrupted =
			loop_pending_interruption(&rounds->launcher.process);
		if (rounds->launcher.was_interrupted)
			return -ECANCELED;
		err = launcher_run(&rounds->launcher, &study->sides.items[rounds->order[i]]);
	}
	if (err || is_warmup)
		return err;
	rounds->done++;
	for (size_t i = 0; i < study->command_count; i++)
		study->sides.items[i].run_count = rounds->done;
	return 0;
}

static bool is_out_of_time(const struct rounds *rounds)
{
	return ticker_now_ns() >= rounds->deadline_ns &&
	       (rounds->study->settings->max_time_ns || rounds->done >= rounds->least);
}

/* Sets the study's ending if this round was the last. */
static int look(struct rounds *rounds)
{
	struct study *study = rounds->study;
	int err;

	if (rounds->done == rounds->planned) {
		study->ending = "as planned";
		return 0;
	}
	if (rounds->done < rounds->next_look || (rounds->planned && rounds->done > 1))
		return 0;
	rounds->next_look = rounds->done + 1 + rounds->done / LOOK_SHARE;
	err = judge_findings(study, RATIO_ANY_LOOKS);
	if (!err && judge_gate(study) == GATE_UNMEASURED)
		study->ending = "until a reading was missing";
	else if (!err && !rounds->planned && judge_is_clear(study))
		study->ending = "until the answer was clear";
	return err;
}

static int run_all(struct rounds *rounds)
{
	struct study *study = rounds->study;
	const struct compare_settings *settings = study->settings;
	int err = 0;

	rounds->deadline_ns = rounds->launcher.origin_ns + DEFAULT_SECONDS * NS_PER_SECOND;
	if (settings->runs)
		rounds->deadline_ns = UINT64_MAX;
	if (settings->max_time_ns) {
		rounds->deadline_ns = rounds->launcher.origin_ns + settings->max_time_ns;
		rounds->launcher.timeout_at_ns =
			rounds->deadline_ns + OVERTIME_SECONDS * NS_PER_SECOND;
	}
	for (int i = 0; !err && i < settings->warmup && !is_out_of_time(rounds); i++)
		err = run_round(rounds, true);
	while (!err && !study->ending && !is_out_of_time(rounds)) {
		err = run_round(rounds, false);
		if (!err)
			err = look(rounds);
		weather_check(&rounds->weather);
	}
	if (!study->ending)
		study->ending = rounds->launcher.was_interrupted ? "until a signal came"
								 : "until the time was up";
	if (err && err != -ECANCELED)
		return err;
	return judge_findings(study, rounds->planned && rounds->done == rounds->planned
					     ? RATIO_ONE_LOOK
					     : RATIO_ANY_LOOKS);
}

int rounds_run(struct study *study)
{
	struct rounds rounds = {
		.study = study,
		.random = study->settings->seed,
		.order = arena_alloc(&study->arena, study->command_count * sizeof(size_t)),
	};
	int err;

	if (!rounds.order)
		return -ENOMEM;
	err = launcher_open(&rounds.launcher, study);
	if (!err)
		err = plan(&rounds);
	if (!err) {
		weather_open(&rounds.weather, &study->settings->machine);
		progress_begin(&rounds.progress);
		err = run_all(&rounds);
		progress_erase(&rounds.progress);
		if (weather_close(&rounds.weather, study) && !err)
			err = -ENOMEM;
	}
	launcher_close(&rounds.launcher);
	return err;
}
