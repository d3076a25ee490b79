/* SPDX-License-Identifier: MIT */
#include "base/cpuset.h"

#include <string.h>

#include "base/number.h"

struct range {
	int first;
	int last;
};

typedef VEC(struct range) range_vec;

/* The position of the first CPU that is not below @cpu. */
static size_t lower_bound(const struct cpuset *set, int cpu)
{
	size_t low = 0;
	size_t high = set->cpus.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (set->cpus.items[middle] < cpu)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static int add_range(struct cpuset *set, int first, int last)
{
	size_t start = lower_bound(set, first);
	size_t end = lower_bound(set, last + 1);
	size_t length = (size_t)(last - first) + 1;
	size_t after = set->cpus.count - end;

	if (vec_reserve(&set->cpus, start + length + after))
		return -ENOMEM;
	memmove(set->cpus.items + start + length, set->cpus.items + end, after * sizeof(int));
	for (size_t i = 0; i < length; i++)
		set->cpus.items[start + i] = first + (int)i;
	set->cpus.count = start + length + after;
	return 0;
}

int cpuset_add(struct cpuset *set, int cpu)
{
	return add_range(set, cpu, cpu);
}

bool cpuset_has(const struct cpuset *set, int cpu)
{
	size_t position = lower_bound(set, cpu);

	return position < set->cpus.count && set->cpus.items[position] == cpu;
}

static int scan_cpu(const char *list, const char **at, int *cpu)
{
	size_t offset = (size_t)(*at - list);
	uint64_t number;
	int err = number_scan_u64(at, 10, &number);

	if (err == -EINVAL)
		return error_at(EINVAL, list, offset, "expected a CPU number, as in 0,4-7");
	if (err || number > CPUSET_HIGHEST_CPU)
		return error_at(EINVAL, list, offset, "no machine has a CPU with this number");
	*cpu = (int)number;
	return 0;
}

static int scan_range(range_vec *ranges, const char *list, const char **at)
{
	size_t offset = (size_t)(*at - list);
	struct range range;
	int err = scan_cpu(list, at, &range.first);

	if (err)
		return err;
	range.last = range.first;
	if (**at == '-') {
		++*at;
		err = scan_cpu(list, at, &range.last);
		if (err)
			return err;
	}
	if (range.last < range.first)
		return error_at(EINVAL, list, offset, "this range of CPUs runs backwards");
	return vec_push(ranges, range);
}

static int scan_list(range_vec *ranges, const char *list)
{
	for (const char *at = list;; at++) {
		int err = scan_range(ranges, list, &at);

		if (err || !*at)
			return err;
		if (*at != ',')
			return error_at(EINVAL, list, (size_t)(at - list),
					"expected a comma between CPUs, as in 0,4-7");
	}
}

static int compare_ranges(const void *left, const void *right)
{
	return ((const struct range *)left)->first - ((const struct range *)right)->first;
}

int cpuset_parse(struct cpuset *set, const char *list)
{
	range_vec ranges = { 0 };
	int err = *list ? scan_list(&ranges, list) : 0;
	int next = 0;

	/* In rising order each CPU is written once, however the ranges overlap. */
	vec_sort(&ranges, compare_ranges);
	for (size_t i = 0; !err && i < ranges.count; i++) {
		const struct range range = ranges.items[i];

		if (range.last < next)
			continue;
		err = add_range(set, range.first > next ? range.first : next, range.last);
		next = range.last + 1;
	}
	vec_free(&ranges);
	return err;
}

void cpuset_format(const struct cpuset *set, struct text *out)
{
	const int *cpus = set->cpus.items;

	for (size_t first = 0, last; first < set->cpus.count; first = last + 1) {
		for (last = first; last + 1 < set->cpus.count && cpus[last + 1] == cpus[last] + 1;)
			last++;
		if (first)
			text_add_char(out, ',');
		text_add_i64(out, cpus[first]);
		if (last > first) {
			text_add_char(out, '-');
			text_add_i64(out, cpus[last]);
		}
	}
}

void cpuset_free(struct cpuset *set)
{
	vec_free(&set->cpus);
}
