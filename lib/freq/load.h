/* SPDX-License-Identifier: MIT */
/* How each CPU has spent its time, by /proc/stat. */
#pragma once

#include "freq/scene.h"

/* In the kernel's ticks of 10 ms, since boot. */
struct load {
	struct fault fault; /* the rest means nothing */
	uint64_t busy;
	uint64_t idle;
	uint64_t steal;
};

struct load_reader {
	struct kept_file *file;
	char *buffer;
	size_t size;
	bool has_steal; /* one of the scene's CPUs has had some */
};

int load_reader_init(struct load_reader *reader, struct scene *scene);

/* Fills in @loads, one for each CPU of the scene. */
void load_reader_read(struct load_reader *reader, struct scene *scene, struct load *loads);
