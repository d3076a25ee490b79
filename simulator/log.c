/* SPDX-License-Identifier: MIT */
#include "simulator.h"

enum {
	MOST_RECORD_BYTES = 2048
};

/* One write() keeps it whole among those of other processes, which may have left a line open. */
void log_write(enum simulator_record_type type, Int tid, const struct counts *counts,
	       const HChar *text)
{
	const ULong *of = (counts ?: &(const struct counts){ 0 })->of;
	HChar line[MOST_RECORD_BYTES];
	SizeT length;

	(void)VG_(snprintf)(line, sizeof(line), "\n@%c %d %d %llu %llu %llu %llu %s", (HChar)type,
			    VG_(getpid)(), tid, of[0], of[1], of[2], of[3], text);
	for (length = 1; line[length]; length++) {
		if (line[length] == '\n')
			line[length] = ' ';
	}
	line[length++] = '\n';
	VG_(write)(options.log_fd, line, (Int)length);
}
