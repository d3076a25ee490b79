/* SPDX-License-Identifier: MIT */
/* All the readings of a saved file in one frame. saved_file.h gives them frame by frame. */
#pragma once

#include "base/text.h"
#include "frame/frame.h"
#include "input/pool.h"

/* A zeroed one is empty. */
struct saved {
	/* Each reading keeps its own `elapsed`. The frame lasts until the latest `time`. */
	struct hwt_frame frame;
	struct text remarks; /* each once */
	struct pool pool;
	struct arena arena; /* for the caller's texts */
};

/* Adds the readings of a file, and passes over its other records. An error names the line. */
int saved_read(struct saved *saved, const char *path);

void saved_free(struct saved *saved);
