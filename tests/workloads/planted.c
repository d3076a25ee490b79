/* SPDX-License-Identifier: MIT */
/*
 * planted ROUNDS EXTRA: parse() and render() each take ROUNDS rounds of the same loop, and parse()
 * EXTRA more. So 2000000 8000 is a regression of 0.2 % in parse(), against 2000000 0000.
 */
#include <stdlib.h>

static volatile unsigned long sink;

static __attribute__((noinline)) void parse(unsigned long rounds)
{
	while (rounds--)
		sink += 3;
}

static __attribute__((noinline)) void render(unsigned long rounds)
{
	while (rounds--)
		sink += 5;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	parse(strtoul(argv[1], NULL, 10) + strtoul(argv[2], NULL, 10));
	render(strtoul(argv[1], NULL, 10));
	return 0;
}
