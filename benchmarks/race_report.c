/* SPDX-License-Identifier: MIT */
#include <stdio.h>
#include <string.h>

#include "race.h"

static int compare_figures(const void *a, const void *b)
{
	double difference = *(const double *)a - *(const double *)b;

	return (difference > 0) - (difference < 0);
}

/* The figure that @share of the sorted figures lie below. */
static double quantile(const struct contender *contender, enum measure measure, double share)
{
	const double *figures = contender->figures[measure].items;
	double position = share * (double)(contender->figures[measure].count - 1);
	size_t below = (size_t)position;
	double beyond = position - (double)below;

	return figures[below] + (beyond > 0 ? beyond * (figures[below + 1] - figures[below]) : 0);
}

static double median(const struct contender *contender, enum measure measure)
{
	return quantile(contender, measure, 0.5);
}

static double ratio(const struct race *race, const struct contender *contender,
		    enum measure measure)
{
	return median(contender, measure) / median(race->contenders.items, measure);
}

static const struct contender *held_to_target(const struct race *race)
{
	return &race->contenders.items[race->contenders.count > 1];
}

static const char *verdict(const struct race *race, const struct question *question)
{
	const struct target *target = &question->target;
	const struct contender *ours = held_to_target(race);
	double figure = target->is_ratio ? ratio(race, ours, question->measure)
					 : median(ours, question->measure);

	if (target->is_upper ? figure <= target->bound : figure >= target->bound)
		return "met";
	return "MISSED";
}

static void print_target(const struct question *question)
{
	const struct target *target = &question->target;

	printf("%s %g %s", target->is_upper ? "<=" : ">=", target->bound,
	       target->is_ratio ? "x" : question->unit);
}

static void print_line(const struct race *race, const struct question *question,
		       const struct contender *contender)
{
	const enum measure measure = question->measure;

	printf("  %-12s %8.2f %-3s", contender->name, median(contender, measure), question->unit);
	if (race->rounds > 1)
		printf(" (%7.2f to %7.2f)", quantile(contender, measure, 0.25),
		       quantile(contender, measure, 0.75));
	if (race->contenders.count > 1 && median(race->contenders.items, measure) > 0)
		printf(" %6.2f x", ratio(race, contender, measure));
	if (contender == held_to_target(race) && question->target.exists) {
		printf("  target ");
		print_target(question);
		printf(": %s", verdict(race, question));
	}
	printf("\n");
}

static void print_figure(const struct question *question, const struct contender *contender)
{
	const double figure = median(contender, question->measure);

	if (strcmp(contender->name, "hwtally") != 0)
		printf("%s: ", contender->name);
	printf(figure < 100 ? "%.3g %s" : "%.0f %s", figure, question->unit);
}

static void print_summary_row(const struct race *race, const struct question *question)
{
	const struct contender *ours = held_to_target(race);
	const char *separator = " ";

	printf("| %s | ", question->title);
	print_figure(question, ours);
	if (question->target.is_ratio)
		printf(", **%.2f x**", ratio(race, ours, question->measure));
	printf(" |");
	vec_for_each(contender, &race->contenders) {
		if (contender == ours)
			continue;
		printf("%s", separator);
		print_figure(question, contender);
		separator = "; ";
	}
	printf(" | ");
	if (question->target.exists) {
		print_target(question);
		printf(" | %s |\n", verdict(race, question));
	} else {
		printf("| |\n");
	}
}

void race_report(struct race *race, const struct question *question)
{
	vec_for_each(contender, &race->contenders)
		vec_sort(&contender->figures[question->measure], compare_figures);

	printf("\n%s", question->title);
	if (race->rounds > 1)
		printf(": median (quartiles) of %d runs", race->rounds);
	printf("\n");
	vec_for_each(contender, &race->contenders)
		print_line(race, question, contender);
	print_summary_row(race, question);
}
