/* SPDX-License-Identifier: MIT */
/*
 * Only files and lines that are listed here are taken, so that no serial number or name gets in.
 * The headers are written here too, since tar would record the user's name and needs a copy on
 * disk.
 */
#include "commands/doctor/doctor.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <tar.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "base/match.h"
#include "format/destination.h"
#include "kernel/files.h"
#include "machine/cpu_identity.h"
#include "process.h"

#define PMUS "bus/event_source/devices/*/"
#define CPUS "devices/system/cpu/"
#define EACH_CPU CPUS "cpu[0-9]*/"

static const struct {
	const char *pattern;
	bool is_marker; /* only its presence matters, so it is stored empty */
} sysfs_files[] = {
	{ .pattern = PMUS "type" },
	{ .pattern = PMUS "cpus" },
	{ .pattern = PMUS "cpumask" },
	{ .pattern = PMUS "alias" },
	{ .pattern = PMUS "identifier" },
	{ .pattern = PMUS "caps/*" },
	{ .pattern = PMUS "format/*" },
	{ .pattern = PMUS "events/*" },
	{ .pattern = CPUS "online" },
	{ .pattern = CPUS "possible" },
	{ .pattern = CPUS "present" },
	{ .pattern = CPUS "smt/active" },
	{ .pattern = EACH_CPU "online" },
	{ .pattern = EACH_CPU "topology/*_id" },
	{ .pattern = EACH_CPU "topology/*_list" },
	{ .pattern = EACH_CPU "topology/thread_siblings" },
	{ .pattern = EACH_CPU "cache/index3/shared_cpu_list" },
	{ .pattern = EACH_CPU "regs/identification/midr_el1" },
	{ .pattern = EACH_CPU "acpi_cppc/nominal_freq" },
	{ .pattern = EACH_CPU "cpufreq/base_frequency" },
	{ .pattern = EACH_CPU "cpufreq/cpuinfo_max_freq" },
	{ .pattern = EACH_CPU "node[0-9]*", .is_marker = true },
	{ .pattern = "devices/system/node/node[0-9]*/cpulist" },
	{ .pattern = "devices/system/node/node[0-9]*/cpumap" },
	{ .pattern = "firmware/acpi/tables/NFIT", .is_marker = true },
};

static const char *const cpuinfo_lines[] = {
	"vendor_id",	   "cpu family",  "model",    "model name",   "stepping",
	"CPU implementer", "CPU variant", "CPU part", "CPU revision",
};

/* The header of a file in a POSIX ustar archive. Numbers are in octal. */
struct ustar_header {
	char name[100], mode[8], uid[8], gid[8], size[12], mtime[12], checksum[8], type;
	char link[100], magic[6], version[2], user[32], group[32], major[8], minor[8];
	char prefix[155], padding[12];
};

enum {
	BLOCK = sizeof(struct ustar_header)
};

/* Adds @contents and a newline, unless it is NULL, as the file machine/@root/@path. */
static int add_member(struct text *tar, const char *root, const char *path, const char *contents)
{
	const char *name = strrchr(path, '/') + 1;
	const size_t size = contents ? strlen(contents) + 1 : 0;
	struct ustar_header header = { .mode = "0000644",
				       .uid = "0000000",
				       .gid = "0000000",
				       .type = REGTYPE,
				       .magic = TMAGIC,
				       .version = { '0', '0' } };
	unsigned int sum = 0;

	if (snprintf(header.name, sizeof(header.name), "%s", name) >= (int)sizeof(header.name) ||
	    snprintf(header.prefix, sizeof(header.prefix), "machine/%s%.*s", root,
		     (int)(name - 1 - path), path) >= (int)sizeof(header.prefix))
		return error_set(ENAMETOOLONG, "the path %s is too long for an archive", path);
	snprintf(header.size, sizeof(header.size), "%011o", (unsigned int)size);
	snprintf(header.mtime, sizeof(header.mtime), "%011o", (unsigned int)time(NULL));
	memset(header.checksum, ' ', sizeof(header.checksum));
	for (size_t i = 0; i < sizeof(header); i++)
		sum += ((const unsigned char *)&header)[i];
	snprintf(header.checksum, sizeof(header.checksum), "%06o", sum & 0777777);

	text_add_bytes(tar, (const char *)&header, sizeof(header));
	if (contents)
		text_printf(tar, "%s\n", contents);
	text_add_repeated(tar, '\0', -size % BLOCK);
	return text_check(tar);
}

/* What cannot be read is left out, as the code that reads the tree skips it too. */
static int add_file(struct text *tar, const char *root, const char *directory, const char *path,
		    bool is_marker)
{
	struct text contents = { 0 };
	int err = 0;

	if (is_marker ? file_exists("%s%s", directory, path)
		      : !file_read_all(&contents, "%s%s", directory, path))
		err = add_member(tar, root, path, is_marker ? NULL : text_string(&contents));
	text_free(&contents);
	return err;
}

/* Adds the files under the directory @path of sysfs that match @pattern, a component at a time. */
static int add_matches(struct text *tar, const char *sysfs, const char *path, const char *pattern,
		       bool is_marker)
{
	const size_t length = strcspn(pattern, "/");
	struct arena arena = { 0 };
	const char *component = arena_strndup(&arena, pattern, length);
	string_vec names = { 0 };
	int err = component ? 0 : -ENOMEM;

	if (!err && match_is_glob(component))
		directory_list(&arena, &names, "%s%s", sysfs, path);
	else if (!err)
		err = vec_push(&names, component);
	for (size_t i = 0; !err && i < names.count; i++) {
		const char *inner = arena_printf(&arena, "%s/%s", path, names.items[i]);

		if (!inner)
			err = -ENOMEM;
		else if (!match_glob(component, names.items[i]))
			continue;
		else if (pattern[length])
			err = add_matches(tar, sysfs, inner, pattern + length + 1, is_marker);
		else
			err = add_file(tar, "sys", sysfs, inner, is_marker);
	}
	vec_free(&names);
	arena_free(&arena);
	return err;
}

static int add_cpuinfo(struct text *tar, struct machine *machine)
{
	struct text kept = { 0 };
	const char *cpuinfo = machine_cpuinfo(machine);
	int err;

	if (!*cpuinfo)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(cpuinfo_lines); i++) {
		const char *value = line_value(cpuinfo, cpuinfo_lines[i]);

		if (value)
			text_printf(&kept, "%s\t: %.*s\n", cpuinfo_lines[i],
				    (int)strcspn(value, "\n"), value);
	}
	err = text_check(&kept) ?: add_member(tar, "proc", "/cpuinfo", text_string(&kept));
	text_free(&kept);
	return err;
}

/* x86 has no file in sysfs with the whole identity. Several kinds of Arm core each have a MIDR. */
static int add_cpuid(struct text *tar, struct machine *machine)
{
	cpu_identity_vec identities = { 0 };
	int err = cpu_identities(machine, &identities);

	if (!err && identities.count == 1 && !identities.items->pmu)
		err = add_member(tar, "sys", "/hwtally/cpuid", identities.items->text);
	vec_free(&identities);
	return err;
}

static int make_tar(struct text *tar, struct machine *machine)
{
	const unsigned int mark = shortage_mark();
	int err = 0;

	for (size_t i = 0; !err && i < ARRAY_SIZE(sysfs_files); i++)
		err = add_matches(tar, machine->sysfs, "", sysfs_files[i].pattern,
				  sysfs_files[i].is_marker);
	if (!err && !tar->length)
		err = error_set(ENOENT, "'%s' has no PMU and no CPU; is sysfs mounted there?",
				machine->sysfs);
	if (!err)
		err = add_cpuid(tar, machine) ?: add_cpuinfo(tar, machine);
	if (!err)
		err = add_file(tar, "proc", machine->procfs, "/sys/kernel/osrelease", false);
	if (!err)
		err = add_file(tar, "proc", machine->procfs, "/sys/kernel/nmi_watchdog", false);
	text_add_repeated(tar, '\0', (size_t)2 * BLOCK);
	return shortage_check(mark, err ?: text_check(tar));
}

/* With one write, which replaces a file whole or not at all. */
static int copy_out(int fd, struct destination *destination)
{
	const size_t size = (size_t)lseek(fd, 0, SEEK_END);
	void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	int err;

	if (bytes == MAP_FAILED)
		return error_from_errno("cannot read what gzip wrote");
	err = destination_write(destination, bytes, size);
	munmap(bytes, size);
	return err;
}

static int write_compressed(const struct text *tar, struct destination *destination)
{
	static const char *const argv[] = { "gzip", "-c", NULL };
	int fds[] = { memfd_create("tar", MFD_CLOEXEC), memfd_create("tar.gz", MFD_CLOEXEC), -1 };
	const struct hwt_workload_options options = { .size = sizeof(options), .stdio = fds };
	struct hwt_workload *gzip = NULL;
	int status = 0;
	int err = 0;

	if (fds[0] < 0 || fds[1] < 0 ||
	    pwrite(fds[0], tar->bytes, tar->length, 0) != (ssize_t)tar->length)
		err = error_from_errno("cannot hold the archive in memory");
	if (!err)
		err = hwt_workload_new(argv, &options, &gzip) ?: hwt_workload_start(gzip);
	if (!err)
		err = hwt_workload_wait(gzip, -1, &status);
	if (!err && status)
		err = error_set(EIO, "gzip failed with status %d", status);
	if (!err)
		err = copy_out(fds[1], destination);
	hwt_workload_free(gzip);
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		if (fds[i] >= 0)
			close(fds[i]);
	}
	return err;
}

int capture_write(struct machine *machine, const char *path)
{
	struct destination destination;
	struct text tar = { 0 };
	int err = process_reserve_standard_fds();

	if (err)
		return err;
	err = destination_open(&destination, path, -1, false);
	if (!err)
		err = make_tar(&tar, machine) ?: write_compressed(&tar, &destination);
	const int closed = destination_close(&destination);

	text_free(&tar);
	return err ? err : closed;
}
