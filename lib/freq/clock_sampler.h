/* SPDX-License-Identifier: MIT */
/* The frequency and load of the chosen CPUs: a source, /proc/stat, and the sums between reads. */
#pragma once

#include "freq/rows.h"

/* /proc/stat */
struct load_reader {
	struct kept_file *file;
	char *buffer;
	size_t size;
	bool has_steal; /* one of the chosen CPUs has had some */
};

struct clock_sampler {
	struct freq_context *context;
	struct source_handle handle;
	struct load_reader load_reader;
	struct caveat no_load; /* why /proc/stat is not read, though the source needs it */
	bool reads_load;
	bool has_begun;
	struct freq_rows rows;

	struct kept_file *online_file;
	char *online_list;
	size_t online_size;

	/* One for each CPU. */
	struct cpu_sample *samples;
	struct cpu_load *loads;
	struct cpu_history *histories;
};

/* @source is as in struct hwt_freq_options. Close the sampler after a failure too. */
int clock_sampler_open(struct clock_sampler *sampler, struct freq_context *context,
		       const char *source);

/* The longest time between samples, if a frame lasts @frame_ms; 0 for no limit. */
uint64_t clock_sampler_pause_ms(const struct clock_sampler *sampler, uint64_t frame_ms);

/* Takes a sample at scene->now_ns. */
void clock_sampler_sample(struct clock_sampler *sampler);

/* Fills in the readings of rows_lay_out(), for the @span that ends at the last sample. */
void clock_sampler_read(struct clock_sampler *sampler, enum hwt_span span, uint64_t elapsed_ns);

void clock_sampler_close(struct clock_sampler *sampler);
