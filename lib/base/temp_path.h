/* SPDX-License-Identifier: MIT */
/* Temporary files and directories whose names are given to other programs. */
#pragma once

/*
 * $TMPDIR, or else /tmp. A program may change its directory, and takes a "%" in the name of an
 * output for a placeholder, so $TMPDIR must be absolute and have none.
 */
const char *temp_path_parent(void);

/* Removes a directory with all that it holds, as far as that is possible. */
void temp_path_remove(const char *path);
