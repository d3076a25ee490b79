/* SPDX-License-Identifier: MIT */
/* The user's index, as something to change: whole or not at all, and by one import at a time. */
#pragma once

#include "base/vec.h"
#include "event/table_index.h"

struct store {
	struct text path;
	int folder; /* locked; -1 unless store_lock() opened it */
};

/* Only finds the path. Close the store even after a failure. */
int store_locate(struct store *store);

/* Makes the folder if need be, and waits until no other import is at work. */
int store_lock(struct store *store);

/* Appends the stored parts that came from none of @folders. What is damaged goes, with a word. */
int store_keep_others(const struct store *store, const string_vec *folders, struct text *index);

int store_write(const struct store *store, const struct text *index);

void store_close(struct store *store);
