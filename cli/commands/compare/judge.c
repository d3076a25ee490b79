/* SPDX-License-Identifier: MIT */
#include "commands/compare/judge.h"

int judge_add_findings(struct study *study, size_t a, size_t b)
{
	int err = 0;

	for (size_t i = 0; !err && i < study->measure_count; i++)
		err = vec_push(&study->findings, (struct finding){ .a = a, .b = b, .measure = i });
	return err;
}

/* The findings share the risk, so that it is the chance that any of their intervals is wrong. */
static double risk_of_each(const struct study *study)
{
	return study->settings->risk / (double)(study->findings.count ? study->findings.count : 1);
}

size_t judge_least_rounds(const struct study *study, enum ratio_looks looks)
{
	size_t rounds = 1;

	while (!ratio_pairs_suffice(rounds, risk_of_each(study), looks))
		rounds++;
	return rounds;
}

/* Leaving out the runs without a value could hide just those that differ. */
static const char *find_obstacle(const struct hwt_reading *measure, const double *values,
				 size_t count)
{
	if (!reading_has_value(measure) || measure->status == HWT_STATUS_PARTIAL)
		return measure->reason ? measure->reason : "a run has no whole value";
	for (size_t i = 0; i < count; i++) {
		if (values[i] < 0)
			return "a value is negative, so a ratio means nothing; redefine the metric";
	}
	return NULL;
}

static enum gate pass_gate(const struct study *study, const struct finding *finding)
{
	const struct compare_settings *settings = study->settings;
	const struct hwt_reading *a = &study->sides.items[finding->a].measures[finding->measure];
	const bool is_asked = settings->events.count || settings->metrics.count;
	const bool is_saved = !study->sides.items[finding->a].command;

	if (!settings_have_gate(settings))
		return GATE_NONE;
	/* A default that the baseline lacks was never a part of the question. */
	if (finding->obstacle)
		return !is_asked && is_saved && a->status == HWT_STATUS_GONE ? GATE_NONE
									     : GATE_UNMEASURED;
	if (finding->ratio.low > 1 + settings->fail_above)
		return GATE_FAIL;
	if (is_asked && a->status == HWT_STATUS_ESTIMATED)
		return GATE_UNDECIDED;
	return finding->ratio.high <= 1 + settings->fail_above ? GATE_PASS : GATE_UNDECIDED;
}

static void judge(const struct study *study, struct finding *finding, enum ratio_looks looks,
		  double *a_values, double *b_values)
{
	const struct side *a = &study->sides.items[finding->a];
	const struct side *b = &study->sides.items[finding->b];
	const size_t a_count = study_values(study, a, finding->measure, a_values);
	const size_t b_count = study_values(study, b, finding->measure, b_values);
	const double risk = risk_of_each(study);

	finding->obstacle = find_obstacle(&b->measures[finding->measure], b_values, b_count);
	if (!finding->obstacle)
		finding->obstacle =
			find_obstacle(&a->measures[finding->measure], a_values, a_count);

	if (finding->obstacle) {
		finding->method = NULL;
		finding->ratio = (struct ratio){ NAN, 0, INFINITY };
	} else if (!a->command ||
		   (looks == RATIO_ONE_LOOK && !ratio_pairs_suffice(b_count, risk, looks))) {
		finding->method = "unpaired";
		finding->ratio = ratio_unpaired(a_values, a_count, b_values, b_count, risk);
	} else {
		for (size_t i = 0; i < b_count; i++)
			b_values[i] = ratio_of(a_values[i], b_values[i]);
		finding->method = looks == RATIO_ONE_LOOK ? "paired" : "sequential";
		finding->ratio = ratio_paired(b_values, b_count, risk, looks);
	}
	finding->verdict = ratio_judge(&finding->ratio, study->settings->tolerance);
	finding->gate = pass_gate(study, finding);
}

int judge_findings(struct study *study, enum ratio_looks looks)
{
	double *a_values = study_new_values(study);
	double *b_values = study_new_values(study);
	const int err = a_values && b_values ? 0 : -ENOMEM;

	for (size_t i = 0; !err && i < study->findings.count; i++)
		judge(study, &study->findings.items[i], looks, a_values, b_values);
	free(a_values);
	free(b_values);
	return err;
}

const struct finding *judge_worst(const struct study *study)
{
	const struct finding *worst = study->findings.items;

	vec_for_each(finding, &study->findings) {
		if (finding->gate > worst->gate)
			worst = finding;
	}
	return worst;
}

enum gate judge_gate(const struct study *study)
{
	const struct finding *worst = judge_worst(study);

	if (!settings_have_gate(study->settings))
		return GATE_NONE;
	if (!worst)
		return GATE_UNDECIDED;
	return worst->gate == GATE_NONE ? GATE_UNMEASURED : worst->gate;
}

bool judge_is_clear(const struct study *study)
{
	if (settings_have_gate(study->settings))
		return judge_gate(study) != GATE_UNDECIDED;
	vec_for_each(finding, &study->findings) {
		if (!finding->obstacle && finding->verdict == RATIO_INCONCLUSIVE)
			return false;
	}
	return true;
}
