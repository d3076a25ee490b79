/* SPDX-License-Identifier: MIT */
#include "format/rank.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/number.h"
#include "format/escape.h"
#include "format/path.h"

/* Slurm comes last: an mpirun inside an allocation hands on the variables of its own daemons. */
static const struct launcher {
	const char *number;
	const char *count;
	const char *local;
} launchers[] = {
	{ "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK" },
	{ "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_RANK" },
	{ "PALS_RANKID", NULL, "PALS_LOCAL_RANKID" },
	{ "PMIX_RANK", NULL, NULL },
	{ "PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID" },
	{ "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID" },
	{ "SLURM_PROCID", "SLURM_NTASKS", NULL },
};

/* -1 if there is no such number. */
static int read_variable(const char *name)
{
	const char *value = name ? getenv(name) : NULL;
	int number = -1;

	return value && !number_parse_int(value, 0, INT_MAX, &number) ? number : -1;
}

/* sbatch gives its script the variables of a task, though the script is none. */
static bool is_batch_script(const struct launcher *launcher, int number)
{
	return !number && !strcmp(launcher->number, "SLURM_PROCID") && getenv("SLURM_JOB_ID") &&
	       !getenv("SLURM_STEP_ID") && !getenv("SLURM_STEP_NUM_TASKS");
}

struct job_rank rank_from_environment(void)
{
	struct job_rank rank = { .local = -1 };

	for (size_t i = 0; i < ARRAY_SIZE(launchers); i++) {
		const struct launcher *launcher = &launchers[i];
		const int number = read_variable(launcher->number);

		if (number < 0 || is_batch_script(launcher, number))
			continue;
		/* One that agrees on the rank may fill in what another leaves out. */
		if (rank.is_launched && number != rank.number)
			continue;
		rank.is_launched = true;
		rank.number = number;
		if (!rank.count && read_variable(launcher->count) > number)
			rank.count = read_variable(launcher->count);
		if (rank.local < 0)
			rank.local = read_variable(launcher->local);
	}
	return rank;
}

static bool is_own(const struct job_rank *rank, const char *pattern)
{
	if (!rank->number && rank->count <= 1)
		return true;
	return path_mentions(pattern, 'r') || path_mentions(pattern, 'p') ||
	       (path_mentions(pattern, 'h') && rank_leads_host(rank));
}

int rank_check_path(const struct job_rank *rank, const char *pattern)
{
	struct text name = { 0 };
	struct stat status;

	if (!pattern || is_own(rank, pattern) || path_descriptor(pattern) >= 0 ||
	    (!stat(pattern, &status) && !S_ISREG(status.st_mode)))
		return 0;
	escape_plain(&name, pattern);
	error_describe("cannot write to %s: other ranks would replace it; put %%r, the rank, in "
		       "its name",
		       text_string(&name));
	text_free(&name);
	return -EINVAL;
}

const char *rank_path_without_readings(const struct job_rank *rank, const char *pattern)
{
	return pattern && path_mentions(pattern, 'h') && rank_check_path(rank, pattern)
		       ? "/dev/null"
		       : pattern;
}
