/* SPDX-License-Identifier: MIT */
/* Readings that were saved as JSON Lines, read back into a frame. */
#pragma once

#include "base/arena.h"
#include "base/text.h"
#include "model/frame.h"

/* A zeroed one is empty. */
struct saved {
	/* Each reading keeps its own `elapsed`. The frame lasts until the latest `time`. */
	struct hwt_frame frame;
	struct text remarks; /* each once */
	struct arena arena;
};

/* Adds the readings of a file, and passes over its other records. An error names the line. */
int saved_read(struct saved *saved, const char *path);

void saved_free(struct saved *saved);
