/* SPDX-License-Identifier: MIT */
/* The simulator's log. */
#include <fcntl.h>

#include "count/simulator_log.h"
#include "fuzz.h"

void fuzz_simulator_logs(const struct input *input)
{
	struct simulator_log log = { .fd = open(write_file("log", input->bytes, input->size),
						O_RDONLY) };
	struct simulator_record record;
	size_t lines = 0;

	for (size_t start = 0, i = 0; i < input->size; i++) {
		if (input->bytes[i] == '\n') {
			lines += i > start && input->bytes[start];
			start = i + 1;
		}
	}
	for (; simulator_log_next(&log, &record) > 0; lines--) {
		CHECK(record.pid >= 0 && record.tid >= 0);
		touch(record.text);
	}
	CHECK(!lines);
	simulator_log_release(&log);
}
