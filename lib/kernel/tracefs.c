/* SPDX-License-Identifier: MIT */
#include "kernel/tracefs.h"

#include <limits.h>
#include <linux/mount.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "kernel/descriptor.h"
#include "kernel/files.h"

struct tracefs {
	struct text root;
	int mount_fd; /* of our own mount, which ends when this is closed; or -1 */
	struct file_identity mount;
	int err; /* why there is no root */
	bool uprobes_are_read;
	struct text uprobes;
};

/* Keeps the path in `root` if its events can be read. */
static bool try_root(struct tracefs *tracefs)
{
	int fd = file_open("%s/events", text_string(&tracefs->root));

	if (fd >= 0) {
		close(fd);
		tracefs->err = 0;
		return true;
	}
	if (fd == -EACCES || fd == -EPERM)
		tracefs->err = -EACCES;
	text_truncate(&tracefs->root, 0);
	return false;
}

static bool try_mounts(struct tracefs *tracefs, const char *procfs)
{
	struct text mountinfo = { 0 };
	char *cursor = NULL;
	struct mount mount;
	bool found = false;

	if (!file_read_all(&mountinfo, "%s/self/mountinfo", procfs))
		cursor = mountinfo.bytes;
	while (!found && mounts_next(&cursor, &mount)) {
		/* debugfs mounts tracefs for whoever looks there, and keeps it while it is used. */
		if (strcmp(mount.type, "tracefs") != 0 || strstr(mount.point, "/debug/tracing"))
			continue;
		text_add(&tracefs->root, mount.point);
		found = try_root(tracefs);
	}
	text_free(&mountinfo);
	return found;
}

static int mount_detached(void)
{
	int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
	int fd = -1;

	if (context < 0)
		return -errno;
	/* All mounts share one superblock, so an option here would change it for everyone. */
	if (!syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		fd = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
	if (fd < 0)
		fd = -errno;
	close(context);
	return fd;
}

static void try_own_mount(struct tracefs *tracefs)
{
	int fd = descriptor_move_above_streams(mount_detached());

	if (fd < 0) {
		if (fd == -ENODEV)
			tracefs->err = fd;
		return;
	}
	tracefs->mount_fd = fd;
	descriptor_identify(fd, &tracefs->mount);
	/* The descriptor is this process's own, whichever procfs describes the machine. */
	text_printf(&tracefs->root, "/proc/self/fd/%d", fd);
	try_root(tracefs);
}

int tracefs_new(const char *sysfs, const char *procfs, struct tracefs **tracefs)
{
	struct tracefs *fresh = calloc(1, sizeof(*fresh));

	if (!fresh)
		return -ENOMEM;
	fresh->mount_fd = -1;
	fresh->err = -EPERM;
	text_printf(&fresh->root, "%s/kernel/tracing", sysfs);
	if (!try_root(fresh) && !try_mounts(fresh, procfs))
		try_own_mount(fresh);
	if (fresh->root.failed) {
		tracefs_free(fresh);
		return -ENOMEM;
	}
	*tracefs = fresh;
	return 0;
}

/* Files such as `enable` lie among the directories. */
static int absent_if_file(int err)
{
	return err == -ENOTDIR || err == -ENAMETOOLONG ? -ENOENT : err;
}

int tracefs_list(struct tracefs *tracefs, const char *system, struct arena *arena,
		 string_vec *names)
{
	if (tracefs->err)
		return tracefs->err;
	return absent_if_file(
		directory_list(arena, names, "%s/events/%s", text_string(&tracefs->root), system));
}

int tracefs_read_id(struct tracefs *tracefs, const char *system, const char *name, int *id)
{
	int err = tracefs->err;

	if (!err)
		err = file_read_int(id, "%s/events/%s/%s/id", text_string(&tracefs->root), system,
				    name);
	return !err && *id < 0 ? -ERANGE : absent_if_file(err);
}

/* Each line of uprobe_events reads "p:SYSTEM/NAME PATH:OFFSET". */
bool tracefs_is_uprobe(struct tracefs *tracefs, const char *system, const char *name)
{
	char wanted[2 * NAME_MAX + 4];

	if (!tracefs->err && !tracefs->uprobes_are_read) {
		file_read_all(&tracefs->uprobes, "%s/uprobe_events", text_string(&tracefs->root));
		tracefs->uprobes_are_read = true;
	}
	snprintf(wanted, sizeof(wanted), ":%s/%s ", system, name);
	return strstr(text_string(&tracefs->uprobes), wanted) != NULL;
}

void tracefs_free(struct tracefs *tracefs)
{
	if (!tracefs)
		return;
	if (descriptor_has_identity(tracefs->mount_fd, &tracefs->mount))
		close(tracefs->mount_fd);
	text_free(&tracefs->root);
	text_free(&tracefs->uprobes);
	free(tracefs);
}
