/* SPDX-License-Identifier: MIT */
/* --regions: the workload's processes count their regions, and append the totals to our file. */
#pragma once

#include "event_request.h"
#include "measurement.h"

/* A zeroed one has no file, and a NULL environment. */
struct region_file {
	char *directory;
	char *path;
	string_vec environment; /* for the workload, ending with NULL */
	struct arena arena;
};

/* Asks the workload for the metrics of @request, and for its events if @passes_events. */
int region_file_request(struct region_file *file, const struct event_request *request,
			bool passes_events);

/* Makes a private directory, and names the file in `environment`. */
int region_file_create(struct region_file *file);

/* The same for "trace record", whose workload writes a trace into the directory. */
int region_file_create_trace(struct region_file *file);

/* Once the workload has ended, writes the regions of all its processes as one frame. */
int region_file_print(const struct region_file *file, struct measurement *m);

/* Removes the directory, with the files in it. */
void region_file_free(struct region_file *file);
