/* SPDX-License-Identifier: MIT */
#pragma once

/* Executes two instructions in each round, of which one is a branch. */
static inline void loop(unsigned long rounds)
{
#ifdef __x86_64__
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds) : : "cc");
#else
	__asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(rounds) : : "cc");
#endif
}
