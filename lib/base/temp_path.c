/* SPDX-License-Identifier: MIT */
#include "base/temp_path.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

enum {
	MOST_OPEN_DIRECTORIES = 16
};

const char *temp_path_parent(void)
{
	const char *parent = getenv("TMPDIR");

	return parent && *parent == '/' && !strchr(parent, '%') ? parent : "/tmp";
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int type UNUSED,
			struct FTW *walk UNUSED)
{
	remove(path);
	return 0;
}

void temp_path_remove(const char *path)
{
	nftw(path, remove_entry, MOST_OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
}
