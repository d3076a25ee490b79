/* SPDX-License-Identifier: MIT */
/*
 * The page tables that a snippet runs on. They map its own memory, and of the kernel only the two
 * pages of entry.h, so a stray access faults and harms nothing.
 */
#pragma once

#include <linux/mm.h>
#include <linux/mutex.h>

#include "bench_device.h"

struct snippet_space {
	struct mutex lock; /* held to change the tables, and to run on them */
	u64 *root;
	struct list_head tables; /* their pages, which stay until the space is freed */
};

/* Returns NULL if there is no memory. */
struct snippet_space *snippet_space_new(void);
void snippet_space_free(struct snippet_space *space);

/* Fills @vma with new pages, which @space maps too until @vma is closed. */
int snippet_space_map(struct snippet_space *space, struct vm_area_struct *vma,
		      enum hwtally_bench_mapping mapping);

/* Whether @address is in HWTALLY_BENCH_CODE. The caller holds the lock. */
bool snippet_space_has_code(struct snippet_space *space, unsigned long address);
