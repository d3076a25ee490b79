/* SPDX-License-Identifier: MIT */
/* Output paths: their placeholders, the MPI rank, and a safe walk through symbolic links. */
#pragma once

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/text.h"

/* This process's place in an MPI or Slurm job. It is zeroed if no launcher started the process. */
struct job_rank {
	bool is_launched;
	int number;
	int count; /* of the job's ranks; 0 if the launcher does not say */
	int local; /* its number on this host; -1 if the launcher does not say */
	char job[256]; /* the same in all ranks of one launch, such as "7.0"; or empty */
};

struct job_rank rank_from_environment(void);

/* Whether it measures what the ranks of its host share. Without a local rank, it does. */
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

/* Adds @pattern with the host, the pid, the MPI rank and "%" in place of %h, %p, %r and %%. */
int path_expand(struct text *path, const char *pattern);

/* The descriptor that "-", /dev/stdout, /dev/stderr or /dev/fd/N refers to, or -1. */
int path_descriptor(const char *path);

/* Where a path leads once its symbolic links have been followed. */
struct path_target {
	int directory; /* an O_PATH descriptor, which the caller closes */
	char name[NAME_MAX + 1];
	bool exists;
	bool is_proc_link; /* such as /proc/1/fd/2, which only the kernel can follow */
	struct stat status; /* if it exists */
	int descriptor; /* path_descriptor() of a link on the way, or -1 */
};

enum {
	PATH_UNTRUSTED_LINK = ENOLINK, /* the errno for a link that is not to be trusted */
	PATH_TEMPORARY_SIZE = 32,
};

/*
 * Refuses a link that another user left in a shared directory, whatever fs.protected_symlinks is.
 * Root follows only its own links, and those of the user who called sudo.
 */
int path_resolve(const char *path, struct path_target *target);

/* Opens what was resolved, and no link that has taken its place since. Sets no message. */
int path_open(const struct path_target *target, int flags);

/*
 * Returns an O_PATH descriptor of a directory, by the same rule for links, having made what was
 * missing of it. It sets no message, and may be called in a signal handler.
 */
int path_make_directory(const char *path, mode_t mode);

/* A hidden name that nobody can guess. */
void path_name_temporary(char name[PATH_TEMPORARY_SIZE]);

/* Says that @path cannot be written because of the errno @code, and what to do. Returns -@code. */
int path_error(const char *path, int code);
