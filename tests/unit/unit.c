/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/arena.h"
#include "base/error.h"

static struct arena names;
static char *scratch_root;

/* The tables that the developer has imported would change what names mean. */
__attribute__((constructor)) static void hide_imported_tables(void)
{
	setenv("XDG_DATA_HOME", "/dev/null", 1);
	setenv("XDG_DATA_DIRS", "/dev/null", 1);
}

void check_ok(int result, const char *file, int line)
{
	if (result < 0) {
		print_error("failed with %d: %s\n", result, error_message());
		_fail(file, line);
	}
}

void check_contains(const char *text, const char *part, const char *file, int line)
{
	if (!text || !strstr(text, part)) {
		print_error("\"%s\" does not contain \"%s\"\n", text ? text : "(null)", part);
		_fail(file, line);
	}
}

void check_near(double value, double wanted, double tolerance, const char *file, int line)
{
	if (!(value >= wanted - tolerance && value <= wanted + tolerance)) {
		print_error("%.17g is not within %g of %.17g\n", value, tolerance, wanted);
		_fail(file, line);
	}
}

uint64_t random_next(uint64_t *seed)
{
	*seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
	/* The low bits of a congruential generator are poor, so stir the high ones in. */
	return (*seed ^ *seed >> 32) * UINT64_C(0x9e3779b97f4a7c15) ^ *seed >> 29;
}

uint64_t random_below(uint64_t *seed, uint64_t limit)
{
	return random_next(seed) % limit;
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int type UNUSED,
			struct FTW *walk UNUSED)
{
	return remove(path);
}

static void remove_scratch(void)
{
	nftw(scratch_root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
	arena_free(&names);
}

static char *make_folder_in(const char *parent)
{
	char *folder = arena_printf(&names, "%s/hwtally-XXXXXX", parent);

	assert_non_null(folder);
	assert_non_null(mkdtemp(folder));
	return folder;
}

const char *scratch_folder(void)
{
	if (!scratch_root) {
		const char *temporary = getenv("TMPDIR");

		scratch_root = make_folder_in(temporary ? temporary : "/tmp");
		atexit(remove_scratch);
	}
	return make_folder_in(scratch_root);
}

void scratch_write(const char *root, const char *path, const char *contents)
{
	char full[PATH_MAX];
	FILE *file;

	snprintf(full, sizeof(full), "%s/%s", root, path);
	for (char *slash = full + strlen(root); (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(full, 0755);
		*slash = '/';
	}
	file = fopen(full, "we");
	assert_non_null(file);
	fputs(contents, file);
	assert_int_equal(fclose(file), 0);
}
