/* SPDX-License-Identifier: MIT */
#include "machine/cgroup.h"

#include <string.h>

#include "kernel/files.h"

/* A controller belongs to one hierarchy. cgroup2 has perf_event unless a v1 mount took it. */
static bool find_mount(char *mountinfo, struct mount *found)
{
	struct mount mount;
	bool has_v2 = false;

	while (mounts_next(&mountinfo, &mount)) {
		if (strcmp(mount.type, "cgroup") == 0 &&
		    list_has_word(mount.options, ',', "perf_event")) {
			*found = mount;
			return true;
		}
		if (strcmp(mount.type, "cgroup2") == 0 && !has_v2) {
			*found = mount;
			has_v2 = true;
		}
	}
	return has_v2;
}

/* What is left of @path below @directory, or NULL if it is not in there. */
static const char *path_below(const char *path, const char *directory)
{
	size_t length = strlen(directory);

	if (strncmp(path, directory, length) != 0 || (path[length] && path[length] != '/'))
		return NULL;
	return path + length;
}

static int open_in_mount(const struct mount *mount, const char *name)
{
	const char *below = path_below(name, mount->point);
	int fd;

	/* /proc/PID/cgroup names a cgroup from the top, even where only a part is mounted. */
	if (!below)
		below = path_below(name, mount->root);
	if (!*name || list_has_word(name, '/', ".."))
		return error_set(EINVAL, "'%s' is not a cgroup; name a directory under %s", name,
				 mount->point);

	fd = file_open("%s/%s/.", mount->point, below ? below : name);
	if (fd == -ENOENT || fd == -ENOTDIR)
		return error_set(ENOENT, "there is no cgroup '%s'; name a directory under %s", name,
				 mount->point);
	if (fd < 0)
		return error_set(-fd, "cannot open the cgroup '%s' under %s: %s", name,
				 mount->point, error_text(-fd));
	return fd;
}

int cgroup_open(struct machine *machine, const char *name)
{
	struct text mountinfo = { 0 };
	struct mount mount;
	int result = file_read_all(&mountinfo, "%s/self/mountinfo", machine->procfs);

	if (result)
		error_describe("cannot find the cgroup mount in %s/self/mountinfo: %s",
			       machine->procfs, error_text(-result));
	else if (find_mount(mountinfo.bytes, &mount))
		result = open_in_mount(&mount, name);
	else
		result = error_set(ENOENT, "no cgroup hierarchy with perf_event is mounted; "
					   "run 'sudo mount -t cgroup2 none /sys/fs/cgroup'");
	text_free(&mountinfo);
	return result;
}
