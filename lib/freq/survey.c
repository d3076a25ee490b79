/* SPDX-License-Identifier: MIT */
#include "freq/survey.h"

#include "base/macros.h"

const char *freq_source_name(size_t position UNUSED)
{
	return NULL;
}

int freq_survey(const struct hwt_freq_options *options UNUSED,
		void (*tell)(void *data, const char *source, enum hwt_status status,
			     const char *reason) UNUSED,
		void *data UNUSED)
{
	return 0;
}
