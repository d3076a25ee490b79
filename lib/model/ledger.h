/* SPDX-License-Identifier: MIT */
/*
 * The pipeline from counts to frames. Sources write into accounts; the ledger takes their
 * differences, scales them, adds them up by label and derives the metrics and the ratios.
 */
#pragma once

#include "model/account.h"
#include "model/derive.h"
#include "model/evaluation.h"

struct ledger_entry {
	const struct sheet *sheet;
	const struct account *account;
	bool starts_row;
};

struct ledger {
	struct series *series; /* in the order of their index */
	size_t series_count;
	VEC(struct sheet *) sheets;

	/* Every account, in the order of the rows. It is stale while `laid_out` is false. */
	VEC(struct ledger_entry) entries;
	bool laid_out;
	bool is_hybrid;
	struct derivation derivation;
	struct hwt_frame frame;

	/* With metrics or hidden series, the frame's readings are picked from two sets of rows. */
	bool picks_rows;
	struct hwt_frame sums;
	struct evaluation evaluation;
	VEC(const struct hwt_reading *) picked;
};

/* The series start zeroed, for the caller to fill in. */
int ledger_init(struct ledger *ledger, size_t series_count, label_set split);

/* Adds a sheet with an account for each series that @wants. Returns NULL if memory runs out. */
struct sheet *ledger_add_sheet(struct ledger *ledger, const struct labels *labels,
			       bool (*wants)(const void *context, size_t series),
			       const void *context);

void ledger_remove_sheet(struct ledger *ledger, struct sheet *sheet);

/* Decides which accounts make up which row. Reading allocates nothing until the sheets change. */
int ledger_lay_out(struct ledger *ledger);

/* Fills in the frame's readings. The caller has set its span and times. */
int ledger_read(struct ledger *ledger, struct doubt about_span);

void ledger_release(struct ledger *ledger);
