/* SPDX-License-Identifier: MIT */
/* --freq: the frequencies and sensors that go beside the counts. Without it, these do nothing. */
#pragma once

#include "commands/stat/settings.h"
#include "frame/join.h"

/* A zeroed one is closed. */
struct sensors {
	struct hwt_freq *freq; /* for as long as the counters are open */
	const struct hwt_frame *frame; /* that was read, and awaits its counts; or NULL */
	struct hwt_accumulator *summary; /* of -r N */
	struct join join;
	bool has_opened;
};

/* Starts the span that the sensors cover, or starts it again. */
int sensors_open(struct sensors *sensors, const struct stat_settings *settings);

int sensors_read(struct sensors *sensors, enum hwt_span span);

/* Keeps the frame that was read, as one run of several. */
int sensors_add_run(struct sensors *sensors);

/* Takes the mean of those runs as the frame that was read. */
int sensors_read_mean(struct sensors *sensors);

/* Points *@frame at one that also holds what was read, with indices from @first_index. */
int sensors_join(struct sensors *sensors, size_t first_index, const struct hwt_frame **frame);

void sensors_close(struct sensors *sensors);
void sensors_free(struct sensors *sensors);
