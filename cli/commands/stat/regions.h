/* SPDX-License-Identifier: MIT */
/* --regions: the command's processes count their own regions, and leave the totals in our file. */
#pragma once

#include "base/text.h"
#include "run/event_source.h"
#include "run/metric_source.h"

struct job;

/* A zeroed one is off. */
struct regions {
	struct text folder;
	struct text path;
};

/* Hands the request on to the command. With neither, the library chooses. */
int regions_export_request(const struct event_source *events, const struct metric_source *metrics);

int regions_prepare(struct regions *regions);

/* Whether the children that are made from now on report to us. --pre and --post do not. */
int regions_invite(const struct regions *regions, bool is_invited);

/* Prints what the command has left, once it has ended. */
int regions_print(struct job *job);

void regions_free(struct regions *regions);
