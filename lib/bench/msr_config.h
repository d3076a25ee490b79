/* SPDX-License-Identifier: MIT */
/* nanoBench's MSR configs: registers to write, and one to read around the snippet. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/vec.h"

enum {
	MSR_MOST_WRITES = 10
};

struct msr_write {
	uint32_t address;
	uint64_t value;
};

struct msr_line {
	const char *name;
	uint32_t address; /* of the register that is read */
	size_t write_count;
	struct msr_write writes[MSR_MOST_WRITES];
};

/* A zeroed one is empty. */
struct msr_config {
	VEC(struct msr_line) lines;
	struct arena arena;
};

/* @origin is the file's name, for messages. @config is zeroed, and to be freed in any case. */
int msr_config_parse(struct msr_config *config, const char *text, const char *origin);
void msr_config_free(struct msr_config *config);
