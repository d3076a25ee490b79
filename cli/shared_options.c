/* SPDX-License-Identifier: MIT */
#include "shared_options.h"

static int set_format(void *field, const char *value)
{
	return output_parse_format(value, field);
}

const struct option output_option_table[] = {
	{ "format", 0, "FORMAT", "table, jsonl or csv", set_format,
	  offsetof(struct output_options, format) },
	{ "output", 'o', "FILE", "write to FILE; %h, %p and %r are the host, pid and MPI rank",
	  option_set_text, offsetof(struct output_options, path) },
	{ "append", 0, NULL, "add to FILE instead of replacing it", option_set_flag,
	  offsetof(struct output_options, append) },
	{ 0 },
};

const struct option machine_option_table[] = {
	{ "sysfs", 0, "DIR", "read DIR in place of /sys", option_set_text,
	  offsetof(struct hwt_events_options, sysfs) },
	{ "procfs", 0, "DIR", "read DIR in place of /proc", option_set_text,
	  offsetof(struct hwt_events_options, procfs) },
	{ "cpuid", 0, "ID", "take the vendor's tables for this CPU, as in GenuineIntel-6-8F-8",
	  option_set_text, offsetof(struct hwt_events_options, cpuid) },
	{ 0 },
};
