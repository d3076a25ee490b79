/* SPDX-License-Identifier: MIT */
/*
 * retire-on CPU:N...: waits for a byte or the end of standard input. Then it moves to each CPU in
 * turn, and executes N instructions there. It has no libc, so a step adds under 200 of its own.
 */
#include <asm/unistd.h>

#include "../loop.h"

enum {
	FAILED = 99
};

void take_steps(char **stack);

__asm__(".globl _start; _start: mov %rsp, %rdi; call take_steps");

static long system_call(long number, long first, long second, long third)
{
	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(first), "S"(second), "d"(third)
			 : "rcx", "r11", "memory");
	return number;
}

static unsigned long read_number(const char *text)
{
	unsigned long number = 0;

	for (; *text; text++)
		number = number * 10 + (unsigned long)(*text - '0');
	return number;
}

/* The stack begins with argc and argv. A CPU is one digit. */
void take_steps(char **stack)
{
	char byte;

	system_call(__NR_read, 0, (long)&byte, 1);
	for (char **step = stack + 2; *step; step++) {
		const unsigned long cpus = 1UL << (**step - '0');

		if (system_call(__NR_sched_setaffinity, 0, sizeof(cpus), (long)&cpus))
			system_call(__NR_exit, FAILED, 0, 0);
		loop(read_number(*step + 2) / 2);
	}
	system_call(__NR_exit, 0, 0, 0);
}
