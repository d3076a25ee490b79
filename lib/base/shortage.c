/* SPDX-License-Identifier: MIT */
#include "base/shortage.h"

#include "base/error.h"

static _Thread_local unsigned int count;
static _Thread_local int latest;

int shortage_note(int result)
{
	if (result == -ENOMEM || result == -EMFILE || result == -ENFILE) {
		count++;
		latest = result;
	}
	return result;
}

unsigned int shortage_mark(void)
{
	return count;
}

bool shortage_since(unsigned int mark)
{
	return count != mark;
}

int shortage_check(unsigned int mark, int result)
{
	if (!shortage_since(mark))
		return result;
	if (latest == -ENOMEM)
		return error_no_memory();
	return error_set(-latest, "too few file descriptors to read sysfs and procfs; raise %s",
			 latest == -EMFILE ? "ulimit -n" : "fs.file-max");
}
