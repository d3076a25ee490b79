// SPDX-License-Identifier: MIT
#include "space.h"

#include <linux/highmem.h>
#include <linux/memory_hotplug.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "entry.h"

/* No page is a user's, or SMEP and SMAP would keep ring 0 out of it. */
#define CODE_FLAGS (_PAGE_PRESENT | _PAGE_ACCESSED)
#define TABLE_FLAGS (CODE_FLAGS | _PAGE_RW)
#define DATA_FLAGS (TABLE_FLAGS | _PAGE_DIRTY | (_PAGE_NX & __supported_pte_mask))
#define GFP_SNIPPET (GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)
#define LEVEL_BITS (PMD_SHIFT - PAGE_SHIFT)

static u64 *new_table(struct snippet_space *space)
{
	struct page *page = alloc_page(GFP_SNIPPET);

	if (!page)
		return NULL;
	list_add(&page->lru, &space->tables);
	return page_address(page);
}

/*
 * The entry for @address at the level of @shift, or the huge page's above it. A missing table is
 * added if @creates. Otherwise, or without memory, the result is NULL.
 */
static u64 *find_entry(struct snippet_space *space, unsigned long address, unsigned int shift,
		       bool creates)
{
	u64 *table = space->root;

	for (unsigned int level = PGDIR_SHIFT;; level -= LEVEL_BITS) {
		u64 *entry = &table[(address >> level) % PTRS_PER_PTE];

		if (level == shift || *entry & _PAGE_PSE)
			return entry;
		if (!*entry) {
			table = creates ? new_table(space) : NULL;
			if (!table)
				return NULL;
			*entry = __sme_pa(table) | TABLE_FLAGS;
		}
		table = __va(*entry & PTE_PFN_MASK);
	}
}

static int set_entry(struct snippet_space *space, unsigned long address, struct page *page,
		     u64 flags)
{
	u64 *entry = find_entry(space, address, flags & _PAGE_PSE ? PMD_SHIFT : PAGE_SHIFT, true);

	if (!entry)
		return -ENOMEM;
	*entry = __sme_set(PFN_PHYS(page_to_pfn(page))) | flags;
	return 0;
}

static void put_pages(struct page *first, unsigned long count)
{
	for (unsigned long i = 0; i < count; i++)
		put_page(nth_page(first, i));
}

/* An entry holds a reference to each of its pages, whatever the process does to its mapping. */
static void clear_range(struct snippet_space *space, unsigned long start, unsigned long end)
{
	for (unsigned long address = start; address < end; address += PAGE_SIZE) {
		u64 *entry = find_entry(space, address, PAGE_SHIFT, false);

		if (entry && *entry) {
			put_pages(pfn_to_page(PHYS_PFN(*entry & PTE_PFN_MASK)),
				  *entry & _PAGE_PSE ? PTRS_PER_PTE : 1);
			*entry = 0;
		}
		cond_resched();
	}
}

struct snippet_space *snippet_space_new(void)
{
	struct snippet_space *space = kzalloc(sizeof(*space), GFP_KERNEL_ACCOUNT);

	if (!space)
		return NULL;
	mutex_init(&space->lock);
	INIT_LIST_HEAD(&space->tables);
	space->root = new_table(space);
	if (space->root &&
	    !set_entry(space, (unsigned long)entry_call, vmalloc_to_page(entry_call), CODE_FLAGS) &&
	    !set_entry(space, (unsigned long)&entry_data, vmalloc_to_page(&entry_data), DATA_FLAGS))
		return space;
	snippet_space_free(space);
	return NULL;
}

void snippet_space_free(struct snippet_space *space)
{
	struct page *page;
	struct page *next;

	list_for_each_entry_safe(page, next, &space->tables, lru)
		__free_page(page);
	kfree(space);
}

bool snippet_space_has_code(struct snippet_space *space, unsigned long address)
{
	const u64 *entry =
		address < TASK_SIZE_MAX ? find_entry(space, address, PAGE_SHIFT, false) : NULL;

	return entry && *entry && !(*entry & _PAGE_RW);
}

/* Has the kernel move other pages out of a range of this node. alloc_contig_pages() is private. */
static struct page *alloc_by_migration(unsigned long count)
{
#ifdef CONFIG_CONTIG_ALLOC
	const int node = numa_mem_id();
	unsigned long start = ALIGN(node_start_pfn(node), PTRS_PER_PTE);

	for (unsigned long pfn = start;
	     pfn < node_end_pfn(node) && !fatal_signal_pending(current);) {
		struct page *page = pfn_to_online_page(pfn++);

		cond_resched();
		if (page && !PageReserved(page) && !PageSlab(page) && page_to_nid(page) == node &&
		    page_zone(page) == page_zone(pfn_to_page(start))) {
			if (pfn - start < count)
				continue;
			if (!alloc_contig_range(start, pfn, MIGRATE_MOVABLE,
						GFP_KERNEL | __GFP_NOWARN))
				return pfn_to_page(start);
		}
		start = pfn = ALIGN(pfn, PTRS_PER_PTE);
	}
#endif
	return NULL;
}

/* Returns the first of @count zeroed pages that are freed one by one, or NULL. */
static struct page *alloc_contiguous(unsigned long count)
{
	void *start = alloc_pages_exact(count * PAGE_SIZE, GFP_SNIPPET);
	struct page *first = start ? virt_to_page(start) : alloc_by_migration(count);

	for (unsigned long i = 0; !start && first && i < count; i++) {
		clear_highpage(nth_page(first, i));
		cond_resched();
	}
	return first;
}

/* Maps @count new pages at @address. The entries take over their references. */
static int map_new_pages(struct snippet_space *space, struct vm_area_struct *vma,
			 unsigned long address, unsigned long count, u64 flags)
{
	struct page *first = alloc_contiguous(count);
	const bool is_huge =
		first && IS_ALIGNED(PHYS_PFN(address) | page_to_pfn(first) | count, PTRS_PER_PTE);
	unsigned long done = 0;
	int err = 0;

	if (!first)
		return -ENOMEM;
	mutex_lock(&space->lock);
	clear_range(space, address, address + count * PAGE_SIZE);
	while (!err && done < count) {
		err = set_entry(space, address + done * PAGE_SIZE, nth_page(first, done),
				is_huge ? flags | _PAGE_PSE : flags);
		if (!err)
			done += is_huge ? PTRS_PER_PTE : 1;
	}
	put_pages(nth_page(first, done), count - done);
	for (unsigned long i = 0; !err && i < count; i++)
		err = vm_insert_page(vma, address + i * PAGE_SIZE, nth_page(first, i));
	mutex_unlock(&space->lock);
	return err;
}

static void close_mapping(struct vm_area_struct *vma)
{
	struct snippet_space *space = vma->vm_private_data;

	mutex_lock(&space->lock);
	clear_range(space, vma->vm_start, vma->vm_end);
	mutex_unlock(&space->lock);
}

int snippet_space_map(struct snippet_space *space, struct vm_area_struct *vma,
		      enum hwtally_bench_mapping mapping)
{
	static const struct vm_operations_struct operations = { .close = close_mapping };
	const unsigned long count = mapping == HWTALLY_BENCH_CONTIGUOUS_DATA ? vma_pages(vma) : 1;
	const u64 flags = mapping == HWTALLY_BENCH_CODE ? CODE_FLAGS : DATA_FLAGS;
	int err = 0;

	vma->vm_private_data = space;
	for (unsigned long at = vma->vm_start; !err && at < vma->vm_end; at += count * PAGE_SIZE)
		err = fatal_signal_pending(current) ? -EINTR
						    : map_new_pages(space, vma, at, count, flags);
	if (err)
		close_mapping(vma);
	else
		vma->vm_ops = &operations;
	return err;
}
