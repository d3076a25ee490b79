/* SPDX-License-Identifier: MIT */
#include "bench/snippet_memory.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "bench/ring0.h"
#include "kernel/descriptor.h"

#define HUGE_PAGE ((size_t)2 << 20)
#define PRIVATE (MAP_PRIVATE | MAP_ANONYMOUS)

static size_t round_up(size_t size, size_t unit)
{
	return (size + unit - 1) / unit * unit;
}

static bool map_at(uint8_t *start, size_t size, int flags)
{
	return mmap(start, size, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | MAP_FIXED | flags, -1,
		    0) != MAP_FAILED;
}

static void touch_pages(volatile uint8_t *start, size_t size)
{
	for (size_t at = 0; at < size; at += 4096)
		start[at] = start[at];
}

/* Every page is there before the first run, so that none faults or is the shared zero page. */
static bool fill(struct snippet_memory *memory, uint8_t *start, size_t size)
{
	const int sharing = memory->is_kept ? MAP_SHARED : MAP_PRIVATE;

	if (size == AREA_SIZE)
		return map_at(start, size, sharing | MAP_POPULATE);
	if (map_at(start, size, sharing | MAP_POPULATE | MAP_HUGETLB)) {
		memory->pages = "huge pages";
		return true;
	}
	if (!map_at(start, size, sharing))
		return false;
	if (!madvise(start, size, MADV_HUGEPAGE))
		memory->pages = "transparent huge pages, as far as the kernel gives them";
	for (size_t at = 0; at < size; at += 4096)
		((volatile uint8_t *)start)[at] = 0;
	return true;
}

static bool fill_for_ring_0(struct snippet_memory *memory, size_t which, uint8_t *start,
			    size_t size)
{
	if (!which) {
		memory->is_scattered =
			!ring0_map(memory->device, start, size, HWTALLY_BENCH_CONTIGUOUS_DATA);
		if (!memory->is_scattered) {
			memory->pages = "physically contiguous pages";
			return true;
		}
	}
	return ring0_map(memory->device, start, size, HWTALLY_BENCH_DATA);
}

static struct area_extent extent_of(const int64_t *numbers, size_t which)
{
	const size_t wanted = which ? AREA_SIZE : (size_t)numbers[HWT_BENCH_MEMORY_SIZE];
	const size_t unit = wanted == AREA_SIZE ? AREA_SIZE / 2 : HUGE_PAGE;
	const size_t half = round_up((wanted + 1) / 2, unit);

	if (!which && numbers[HWT_BENCH_MEMORY_FROM_START])
		return (struct area_extent){ 0, round_up(wanted, unit) };
	return (struct area_extent){ half, 2 * half };
}

static uint8_t *start_of(uint64_t address, size_t below)
{
	return (uint8_t *)(address - below); /* NOLINT(performance-no-int-to-ptr) */
}

/* Nothing may be mapped next to an area either, so that a snippet that runs off it is caught. */
static bool is_free(uint64_t address, struct area_extent extent)
{
	const size_t size = extent.size + 2 * HUGE_PAGE;
	void *wanted = start_of(address, extent.below + HUGE_PAGE);
	void *got = mmap(wanted, size, PROT_NONE, PRIVATE | MAP_NORESERVE, -1, 0);

	if (got != MAP_FAILED)
		munmap(got, size);
	return got == wanted;
}

/*
 * The addresses are fixed, since breakpoints and generated snippets need them beforehand. The
 * first base is within the 39 bits of the smallest address space of arm64. The second is for an
 * area that does not fit there, and for a caller that has the first, as AddressSanitizer does.
 * Kept memory lies higher, so that it does not take those addresses from the caller's other runs.
 */
int snippet_memory_plan(const int64_t *numbers, uint64_t areas[AREA_COUNT])
{
	static const uint64_t bases[] = { UINT64_C(0x2000000000), UINT64_C(0x400000000000) };

	for (size_t i = 0; i < ARRAY_SIZE(bases); i++) {
		const uint64_t base =
			bases[i] + (numbers[HWT_BENCH_KEEP_MEMORY] ? bases[0] / 2 : 0);
		bool fits = extent_of(numbers, 0).below <= base / 4;

		/* The small areas differ in bits 21 to 27, which AMD's way predictor hashes. */
		for (size_t area = 0; fits && area < AREA_COUNT; area++) {
			areas[area] = area ? base / 2 + 2 * area * HUGE_PAGE : base;
			fits = is_free(areas[area], extent_of(numbers, area));
		}
		if (fits)
			return 0;
	}
	return error_set(ENOMEM,
			 "cannot get %" PRId64 " MiB of addresses for the snippet's memory; lower "
			 "--memory, or raise ulimit -v",
			 numbers[HWT_BENCH_MEMORY_SIZE] >> 20);
}

int snippet_memory_open(struct snippet_memory *memory, const int64_t *numbers)
{
	int err;

	*memory = (struct snippet_memory){
		.pid = getpid(),
		.pages = "ordinary pages",
		.device = -1,
		.is_kept = numbers[HWT_BENCH_KEEP_MEMORY],
	};
	if (numbers[HWT_BENCH_RING_0]) {
		const int device = ring0_open();

		if (device < 0)
			return device;
		memory->device = descriptor_move_up(device, LOWEST_KEPT_DEVICE);
		if (memory->device < 0)
			return error_set(-memory->device,
					 "cannot keep the module's device open: %s",
					 error_text(-memory->device));
	}
	err = snippet_memory_plan(numbers, memory->areas);
	for (size_t i = 0; !err && i < AREA_COUNT; i++) {
		const struct area_extent extent = extent_of(numbers, i);
		uint8_t *start = start_of(memory->areas[i], extent.below);

		memory->extents[i] = extent;
		if (is_in_ring_0(memory) ? !fill_for_ring_0(memory, i, start, extent.size)
					 : !fill(memory, start, extent.size))
			err = error_from_errno("cannot get %zu MiB of memory for the snippet",
					       extent.size >> 20);
		/* The module takes pages from ring 0 as soon as any copy of their mapping ends. */
		else if (is_in_ring_0(memory))
			madvise(start, extent.size, MADV_DONTFORK);
	}
	return err;
}

int snippet_memory_enter(struct snippet_memory *memory, const int64_t *numbers)
{
	const int err = memory->is_kept ? 0 : snippet_memory_open(memory, numbers);

	memory->pid = getpid();
	memory->timeout_ms = (uint32_t)numbers[HWT_BENCH_TIMEOUT_MS];
	/* fork() does not copy the page tables of shared memory. */
	for (size_t i = 0; !err && memory->is_kept && !is_in_ring_0(memory) && i < AREA_COUNT; i++)
		touch_pages(start_of(memory->areas[i], memory->extents[i].below),
			    memory->extents[i].size);
	return err;
}

static bool is_as_asked(const struct snippet_memory *memory, const int64_t *numbers)
{
	const struct area_extent asked = extent_of(numbers, 0);

	return numbers[HWT_BENCH_KEEP_MEMORY] && memory->pid == getpid() &&
	       is_in_ring_0(memory) == (bool)numbers[HWT_BENCH_RING_0] &&
	       memory->extents[0].below == asked.below && memory->extents[0].size == asked.size;
}

void snippet_memory_release(struct snippet_memory *memory, const int64_t *numbers)
{
	if (!memory->is_kept || (numbers && is_as_asked(memory, numbers)))
		return;
	for (size_t i = 0; i < AREA_COUNT && memory->extents[i].size; i++)
		munmap(start_of(memory->areas[i], memory->extents[i].below),
		       memory->extents[i].size);
	if (is_in_ring_0(memory))
		close(memory->device);
	*memory = (struct snippet_memory){ 0 };
}
