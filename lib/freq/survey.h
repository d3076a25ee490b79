/* SPDX-License-Identifier: MIT */
/* Which sources of frequency work here, and why the others do not. */
#pragma once

#include <hwtally/hwtally.h>

/* The sources' names, best first. NULL past the last. */
const char *freq_source_name(size_t position);

/*
 * Tries each source, best first, and calls @tell for it. @reason is NULL and @status is OK if it
 * works; else they give cause and remedy, for the length of the call. @options may be NULL.
 */
int freq_survey(const struct hwt_freq_options *options,
		void (*tell)(void *data, const char *source, enum hwt_status status,
			     const char *reason),
		void *data);
