/* SPDX-License-Identifier: MIT */
/*
 * A merge reads all its input into the sorter's runs before it gives a point. So disorder at the
 * end of the last file is in time, damage is told once, and one input is open at a time.
 */
#pragma once

#include "trace/inputs.h"
#include "trace/tournament.h"

enum merge_state {
	MERGE_NEW,
	MERGE_LOADED,
	MERGE_FAILED,
};

struct hwt_merge {
	enum merge_state state;
	struct inputs inputs;
	struct intake intake;
	enum hwt_clock clock;
	struct tournament tournament;
	uint64_t from;
	uint64_t to;
};
