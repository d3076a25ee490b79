/* SPDX-License-Identifier: MIT */
/* Counts the parts of a program. Run it as: HWTALLY_OUTPUT=- ./regions */
#include <stdio.h>
#include <stdlib.h>

#include <hwtally/hwtally.h>

enum {
	COUNT = 1000000,
	PASSES = 10
};

int main(void)
{
	long *numbers = malloc(COUNT * sizeof(*numbers));
	long sum = 0;

	if (!numbers)
		return 1;

	hwt_region_begin("fill");
	for (long i = 0; i < COUNT; i++)
		numbers[i] = i;
	hwt_region_end("fill");

	hwt_region_begin("sum");
	for (int pass = 0; pass < PASSES; pass++) {
		hwt_region_begin("pass");
		for (long i = 0; i < COUNT; i++)
			sum += numbers[i];
		hwt_region_end("pass");
	}
	hwt_region_end("sum");

	printf("%ld\n", sum);
	free(numbers);
	return 0;
}
