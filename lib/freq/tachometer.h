/* SPDX-License-Identifier: MIT */
/* The frequency and load of the scene's CPUs: a source, /proc/stat, and the sums between reads. */
#pragma once

#include "freq/rows.h"

struct tachometer {
	struct scene *scene;
	struct tap tap;
	struct load_reader load_reader;
	struct fault no_load; /* why /proc/stat is not read, though the source needs it */
	bool reads_load;
	bool has_begun;
	struct rows rows;

	struct kept_file *online_file;
	char *online_list;
	size_t online_size;

	/* One for each CPU. */
	struct sample *samples;
	struct load *loads;
	struct track *tracks;
};

/* @source is as in struct hwt_freq_options. Close the meter after a failure too. */
int tachometer_open(struct tachometer *meter, struct scene *scene, const char *source);

/* How often it wants a sample, if a frame lasts @frame_ms; 0 if it does not care. */
uint64_t tachometer_pause_ms(const struct tachometer *meter, uint64_t frame_ms);

/* Takes a sample at scene->now_ns. */
void tachometer_sample(struct tachometer *meter);

/* Fills in the readings of rows_lay_out(), for the @span that ends at the last sample. */
void tachometer_read(struct tachometer *meter, enum hwt_span span, uint64_t elapsed_ns);

void tachometer_close(struct tachometer *meter);
