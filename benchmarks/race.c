/* SPDX-License-Identifier: MIT */
/*
 * Runs commands in turn, in a fresh random order each round, and compares their medians:
 *
 *	race TITLE MEASURE TARGET... ROUNDS :: floor COMMAND... :: hwtally COMMAND... [:: PEER ...]
 *
 * The first contender is the floor, and the second, or the only one, is held to TARGET: "<=1.3x"
 * bounds its ratio to the floor, "<=3" or ">=98" its own figure, and "none" nothing. The first
 * three words may be repeated, to ask more of the same runs. MEASURE is one of:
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
#include "race.h"

static void parse_measure(struct question *question, const char *text)
{
	static const char printed[] = "printed:";

	if (strcmp(text, "cpu") == 0) {
		question->measure = MEASURE_CPU;
		question->unit = "ms";
	} else if (strcmp(text, "memory") == 0) {
		question->measure = MEASURE_MEMORY;
		question->unit = "MiB";
	} else if (strncmp(text, printed, strlen(printed)) == 0) {
		question->measure = MEASURE_PRINTED;
		question->unit = text + strlen(printed);
	} else {
		errx(2, "the measure is cpu, memory or printed:UNIT, not %s", text);
	}
}

static struct target parse_target(const char *text)
{
	struct target target = { .exists = true, .is_upper = text[0] == '<' };

	if (strcmp(text, "none") == 0)
		return (struct target){ 0 };
	if (strncmp(text, "<=", 2) == 0 || strncmp(text, ">=", 2) == 0) {
		const char *rest = text + 2;

		if (number_scan_double(&rest, &target.bound) == 0) {
			target.is_ratio = strcmp(rest, "x") == 0;
			if (target.is_ratio || !*rest)
				return target;
		}
	}
	errx(2, "a target looks like <=1.3x, <=3, >=98 or none, not %s", text);
}

static void parse_contenders(struct race *race, char **words)
{
	for (; *words; words++) {
		if (strcmp(*words, "::") != 0)
			continue;
		*words = NULL; /* ends the command before it */
		if (!words[1] || !words[2])
			errx(2, "each :: needs a name and a command");
		if (vec_push(&race->contenders,
			     (struct contender){ .name = words[1], .argv = words + 2 }))
			errx(2, "%s", error_message());
	}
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

static double printed_figure(const struct contender *contender, int output)
{
	char text[64] = "";
	const char *cursor = text;
	double figure;

	if (pread(output, text, sizeof(text) - 1, 0) < 0 || number_scan_double(&cursor, &figure))
		errx(2, "%s printed no number", contender->name);
	return figure;
}

static double milliseconds(struct timeval time)
{
	return (double)time.tv_sec * 1e3 + (double)time.tv_usec / 1e3;
}

static bool reads_output(const struct race *race)
{
	vec_for_each(question, &race->questions) {
		if (question->measure == MEASURE_PRINTED)
			return true;
	}
	return false;
}

static void take_figures(const struct race *race, struct contender *contender, int nowhere)
{
	const int output = reads_output(race) ? memfd_create("figure", MFD_CLOEXEC) : nowhere;
	double figures[MEASURE_COUNT] = { 0 };
	struct rusage usage;

	if (output < 0)
		err(2, "memfd_create");
	usage = run(contender, output, nowhere);
	/* How the time is split is only sampled, but the sum is exact. */
	figures[MEASURE_CPU] = milliseconds(usage.ru_utime) + milliseconds(usage.ru_stime);
	figures[MEASURE_MEMORY] = (double)usage.ru_maxrss / 1024;
	if (output != nowhere) {
		figures[MEASURE_PRINTED] = printed_figure(contender, output);
		close(output);
	}
	for (size_t i = 0; i < MEASURE_COUNT; i++) {
		if (vec_push(&contender->figures[i], figures[i]))
			errx(2, "%s", error_message());
	}
}

/* Runs each contender once, drawing the next at random from those that are still waiting. */
static void run_round(struct race *race, size_t round, int nowhere)
{
	for (size_t done = 0; done < race->contenders.count; done++) {
		struct contender *next;

		do {
			next = &race->contenders.items[(size_t)random() % race->contenders.count];
		} while (next->figures[MEASURE_CPU].count > round);
		take_figures(race, next, nowhere);
	}
}

static void parse_race(struct race *race, int count, char **words)
{
	for (; count > 3 && strcmp(words[1], "::") != 0; count -= 3, words += 3) {
		struct question question = { .title = words[0], .target = parse_target(words[2]) };

		parse_measure(&question, words[1]);
		if (vec_push(&race->questions, question))
			errx(2, "%s", error_message());
	}
	if (!race->questions.count || count < 4 ||
	    number_parse_int(words[0], 1, INT32_MAX, &race->rounds))
		errx(2, "usage: race TITLE MEASURE TARGET... ROUNDS :: NAME COMMAND... :: ...");
	parse_contenders(race, words + 1);
}

int main(int argc, char **argv)
{
	int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
	static struct race race;

	if (nowhere < 0)
		err(2, "/dev/null");
	parse_race(&race, argc - 1, argv + 1);

	/* No run warms up: a median is deaf to one run that finds the page cache cold. */
	srandom((unsigned int)getpid());
	for (size_t round = 0; round < (size_t)race.rounds; round++)
		run_round(&race, round, nowhere);
	vec_for_each(question, &race.questions)
		race_report(&race, question);
	return 0;
}
