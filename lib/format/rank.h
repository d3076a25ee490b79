/* SPDX-License-Identifier: MIT */
/* This process's place in a parallel job, as mpirun or srun tells it. */
#pragma once

#include <stdbool.h>

/* A zeroed one is a process that no launcher started. */
struct job_rank {
	bool is_launched;
	int number;
	int count; /* of the job's ranks; 0 if the launcher does not say */
	int local; /* its number on this host; -1 if the launcher does not say */
};

struct job_rank rank_from_environment(void);

/* Whether it measures what the ranks of its host share. If in doubt, it does. */
static inline bool rank_leads_host(const struct job_rank *rank)
{
	return rank->local <= 0;
}

/* For a rank that leaves the readings to another: /dev/null, if @pattern is that rank's file. */
const char *rank_path_without_readings(const struct job_rank *rank, const char *pattern);

/*
 * Fails if other ranks would write the file that @pattern names. Devices, FIFOs and descriptors
 * may be shared.
 */
int rank_check_path(const struct job_rank *rank, const char *pattern);
