/* SPDX-License-Identifier: MIT */
/*
 * Runs commands in turn, in a fresh random order each round, and compares their medians:
 *
 *	race TITLE MEASURE TARGET ROUNDS :: floor COMMAND... :: hwtally COMMAND... [:: PEER ...]
 *
 * The first contender is the floor, and the second is held to TARGET: "<=1.3x" bounds its ratio
 * to the floor, "<=3" or ">=98" its own figure. MEASURE is one of:
 *
 *	cpu		user and system time in ms, with the children that it waited for
 *	memory		peak resident memory in MiB
 *	printed:UNIT	the number that the command writes to its standard output
 *
 * A missed target is a result. Only a contender that fails makes the race fail.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/number.h"
#include "base/vec.h"

enum measure {
	MEASURE_CPU,
	MEASURE_MEMORY,
	MEASURE_PRINTED,
};

struct target {
	double bound;
	bool is_upper;
	bool is_ratio;
};

struct contender {
	const char *name;
	char **argv;
	VEC(double) figures;
};

struct race {
	const char *title;
	enum measure measure;
	const char *unit;
	struct target target;
	int rounds;
	VEC(struct contender) contenders;
};

static void parse_measure(struct race *race, const char *text)
{
	static const char printed[] = "printed:";

	if (strcmp(text, "cpu") == 0) {
		race->measure = MEASURE_CPU;
		race->unit = "ms";
	} else if (strcmp(text, "memory") == 0) {
		race->measure = MEASURE_MEMORY;
		race->unit = "MiB";
	} else if (strncmp(text, printed, strlen(printed)) == 0) {
		race->measure = MEASURE_PRINTED;
		race->unit = text + strlen(printed);
	} else {
		errx(2, "the measure is cpu, memory or printed:UNIT, not %s", text);
	}
}

static struct target parse_target(const char *text)
{
	struct target target = { .is_upper = text[0] == '<' };

	if (strncmp(text, "<=", 2) == 0 || strncmp(text, ">=", 2) == 0) {
		const char *rest = text + 2;

		if (number_scan_double(&rest, &target.bound) == 0) {
			target.is_ratio = strcmp(rest, "x") == 0;
			if (target.is_ratio || !*rest)
				return target;
		}
	}
	errx(2, "a target looks like <=1.3x, <=3 or >=98, not %s", text);
}

static void parse_contenders(struct race *race, char **words)
{
	for (; *words; words++) {
		if (strcmp(*words, "::") != 0)
			continue;
		*words = NULL; /* ends the command before it */
		if (!words[1] || !words[2])
			errx(2, "each :: needs a name and a command");
		if (vec_push(&race->contenders, (struct contender){ words[1], words + 2, { 0 } }))
			errx(2, "%s", error_message());
	}
	if (race->contenders.count < 2)
		errx(2, "a race needs a floor and a contender");
}

/*
 * A child's peak memory starts at what it held before its exec. After fork() that is only the few
 * pages that we wrote, but after vfork() or posix_spawn() it would be all that we have mapped.
 */
static struct rusage run(const struct contender *contender, int output, int errors)
{
	struct rusage usage;
	pid_t child = fork();
	int status;

	if (child == 0) {
		dup2(output, STDOUT_FILENO);
		dup2(errors, STDERR_FILENO);
		execvp(contender->argv[0], contender->argv);
		_exit(127);
	}
	if (child < 0 || wait4(child, &status, 0, &usage) < 0)
		err(2, "cannot run %s", contender->name);
	if (status)
		errx(2, "%s failed with status %d: run %s alone to see why", contender->name,
		     WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
		     contender->argv[0]);
	return usage;
}

static double printed_figure(const struct contender *contender, int nowhere)
{
	int output = memfd_create("figure", MFD_CLOEXEC);
	char text[64] = "";
	const char *cursor = text;
	double figure;

	if (output < 0)
		err(2, "memfd_create");
	run(contender, output, nowhere);
	if (pread(output, text, sizeof(text) - 1, 0) < 0 || number_scan_double(&cursor, &figure))
		errx(2, "%s printed no number", contender->name);
	close(output);
	return figure;
}

static double milliseconds(struct timeval time)
{
	return (double)time.tv_sec * 1e3 + (double)time.tv_usec / 1e3;
}

static double take_figure(enum measure measure, const struct contender *contender, int nowhere)
{
	struct rusage usage;

	if (measure == MEASURE_PRINTED)
		return printed_figure(contender, nowhere);
	usage = run(contender, nowhere, nowhere);
	if (measure == MEASURE_MEMORY)
		return (double)usage.ru_maxrss / 1024;
	/* How the time is split is only sampled, but the sum is exact. */
	return milliseconds(usage.ru_utime) + milliseconds(usage.ru_stime);
}

/* Runs each contender once, drawing the next at random from those that are still waiting. */
static void run_round(struct race *race, size_t round, int nowhere)
{
	for (size_t done = 0; done < race->contenders.count; done++) {
		struct contender *next;
		double figure;

		do {
			next = &race->contenders.items[(size_t)random() % race->contenders.count];
		} while (next->figures.count > round);
		figure = take_figure(race->measure, next, nowhere);
		if (vec_push(&next->figures, figure))
			errx(2, "%s", error_message());
	}
}

static int compare_figures(const void *a, const void *b)
{
	double difference = *(const double *)a - *(const double *)b;

	return (difference > 0) - (difference < 0);
}

/* The figure that @share of the sorted figures lie below. */
static double quantile(const struct contender *contender, double share)
{
	const double *figures = contender->figures.items;
	double position = share * (double)(contender->figures.count - 1);
	size_t below = (size_t)position;
	double beyond = position - (double)below;

	return figures[below] + (beyond > 0 ? beyond * (figures[below + 1] - figures[below]) : 0);
}

static void print_verdict(const struct race *race, double median, double ratio)
{
	const struct target *target = &race->target;
	double figure = target->is_ratio ? ratio : median;
	bool met = target->is_upper ? figure <= target->bound : figure >= target->bound;

	printf("  target %s %g %s: %s", target->is_upper ? "<=" : ">=", target->bound,
	       target->is_ratio ? "x" : race->unit, met ? "met" : "MISSED");
}

static void print_results(struct race *race)
{
	const struct contender *first = race->contenders.items;

	printf("\n%s: median (quartiles) of %d runs\n", race->title, race->rounds);
	vec_for_each(contender, &race->contenders) {
		double median;
		double ratio;

		vec_sort(&contender->figures, compare_figures);
		median = quantile(contender, 0.5);
		ratio = median / quantile(first, 0.5);
		printf("  %-8s %7.2f %-3s (%6.2f to %6.2f) %6.2f x", contender->name, median,
		       race->unit, quantile(contender, 0.25), quantile(contender, 0.75), ratio);
		if (contender == first + 1)
			print_verdict(race, median, ratio);
		printf("\n");
	}
}

int main(int argc, char **argv)
{
	int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
	static struct race race;

	if (nowhere < 0)
		err(2, "/dev/null");
	if (argc < 6 || strcmp(argv[5], "::") != 0 ||
	    number_parse_int(argv[4], 1, INT32_MAX, &race.rounds))
		errx(2, "usage: race TITLE MEASURE TARGET ROUNDS :: NAME COMMAND... :: ...");
	race.title = argv[1];
	parse_measure(&race, argv[2]);
	race.target = parse_target(argv[3]);
	parse_contenders(&race, argv + 5);

	/* One run that does not count brings each program into the page cache. */
	vec_for_each(contender, &race.contenders)
		run(contender, nowhere, nowhere);
	srandom((unsigned int)getpid());
	for (size_t round = 0; round < (size_t)race.rounds; round++)
		run_round(&race, round, nowhere);
	print_results(&race);
	return 0;
}
