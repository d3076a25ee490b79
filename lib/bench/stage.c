/* SPDX-License-Identifier: MIT */
#include "bench/stage.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"

/*
 * The middle of the first area, if that is free: a breakpoint needs an address that is known
 * beforehand. It is within the 39 bits of the smallest address space of arm64.
 */
#define USUAL_MIDDLE UINT64_C(0x2000000000)
#define HUGE_PAGE ((size_t)2 << 20)
#define PRIVATE (MAP_PRIVATE | MAP_ANONYMOUS)

static size_t round_up(size_t size, size_t unit)
{
	return (size + unit - 1) / unit * unit;
}

static bool map_at(uint8_t *start, size_t size, int flags)
{
	return mmap(start, size, PROT_READ | PROT_WRITE, PRIVATE | MAP_FIXED | flags, -1, 0) !=
	       MAP_FAILED;
}

/* Every page is there before the first run, so that none faults or is the shared page of zeros. */
static bool fill(struct stage *stage, uint8_t *start, size_t size)
{
	if (size == AREA_SIZE)
		return map_at(start, size, MAP_POPULATE);
	if (map_at(start, size, MAP_POPULATE | MAP_HUGETLB)) {
		stage->pages = "huge pages";
		return true;
	}
	if (!map_at(start, size, 0))
		return false;
	if (!madvise(start, size, MADV_HUGEPAGE))
		stage->pages = "transparent huge pages, as far as the kernel gives them";
	for (size_t at = 0; at < size; at += 4096)
		((volatile uint8_t *)start)[at] = 0;
	return true;
}

/* Nothing is mapped next to an area, so that a snippet that runs off it is caught. */
static int open_area(struct stage *stage, size_t which, size_t wanted)
{
	const size_t unit = wanted == AREA_SIZE ? AREA_SIZE / 2 : HUGE_PAGE;
	const size_t half = round_up((wanted + 1) / 2, unit);
	const size_t reserved = 2 * half + 4 * HUGE_PAGE;
	const uintptr_t hint = which || half > USUAL_MIDDLE / 2 ? 0 : USUAL_MIDDLE - reserved / 2;
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	uint8_t *start = mmap((void *)hint, reserved, PROT_NONE, PRIVATE | MAP_NORESERVE, -1, 0);

	if (start != MAP_FAILED) {
		uint8_t *middle = start + reserved / 2;

		middle -= (uintptr_t)middle % HUGE_PAGE;
		stage->mappings[which].start = start;
		stage->mappings[which].size = reserved;
		stage->areas[which] = (uintptr_t)middle;
		if (fill(stage, middle - half, 2 * half))
			return 0;
	}
	return error_from_errno("cannot get %zu MiB of memory for the snippet", wanted >> 20);
}

int stage_open(struct stage *stage, size_t size)
{
	int err = 0;

	*stage = (struct stage){ .pid = getpid(), .pages = "ordinary pages" };
	for (size_t i = 0; !err && i < AREA_COUNT; i++)
		err = open_area(stage, i, i ? AREA_SIZE : size);
	return err;
}

void stage_close(struct stage *stage)
{
	for (size_t i = 0; i < AREA_COUNT && stage->mappings[i].start; i++)
		munmap(stage->mappings[i].start, stage->mappings[i].size);
}
