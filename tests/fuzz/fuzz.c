/* SPDX-License-Identifier: MIT */
/* libFuzzer's entry points. $FUZZ_TARGET names the target, as its directory in seeds/ does. */
#include "fuzz.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "kernel/perf.h"

static const struct {
	const char *name;
	fuzz_target *run;
} targets[] = {
	{ "bench-configs", fuzz_bench_configs },
	{ "cpu-lists", fuzz_cpu_lists },
	{ "simulator-logs", fuzz_simulator_logs },
	{ "elf", fuzz_elf },
	{ "events", fuzz_events },
	{ "expressions", fuzz_expressions },
	{ "index", fuzz_index },
	{ "macros", fuzz_macros },
	{ "mapfiles", fuzz_mapfiles },
	{ "metric-files", fuzz_metric_files },
	{ "msr-configs", fuzz_msr_configs },
	{ "recordings", fuzz_recordings },
	{ "saved", fuzz_saved },
	{ "stat-arrays", fuzz_stat_arrays },
	{ "sweeps", fuzz_sweeps },
	{ "user-tables", fuzz_user_tables },
	{ "vendor-files", fuzz_vendor_files },
};

static fuzz_target *chosen;
static char scratch[PATH_MAX];

/* A list of events can open keep-alive counters, so these must link. No target may reach them. */
int perf_open(const union perf_attr *attr UNUSED, pid_t pid UNUSED, int cpu UNUSED,
	      int group_fd UNUSED, unsigned long flags UNUSED)
{
	abort();
}

void perf_close(int fd UNUSED)
{
	abort();
}

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

void fuzz_fail(const char *condition, const char *file, int line)
{
	fprintf(stderr, "%s:%d: not true: %s\nThe last message: %s\n", file, line, condition,
		error_message());
	abort();
}

bool accepted(int result)
{
	if (result >= 0)
		return true;
	CHECK(*error_message());
	CHECK(strchr(error_message(), '\n') == strrchr(error_message(), '\n'));
	return false;
}

void touch(const char *text)
{
	volatile size_t length UNUSED = text ? strlen(text) : 0;
}

const char *write_file(const char *name, const void *bytes, size_t size)
{
	static char path[2 * PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/hwtally/%s", scratch, name);
	/* Some file systems flush a file that was cut to nothing and written again. */
	fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	CHECK(fd >= 0 && write(fd, bytes, size) == (ssize_t)size);
	CHECK(!ftruncate(fd, (off_t)size) && !close(fd));
	return path;
}

char *copy_input(const struct input *input)
{
	char *copy = malloc(input->size ? input->size : 1);

	CHECK(copy);
	return memcpy(copy, input->bytes, input->size);
}

struct hwt_events *new_events(size_t choice)
{
	static const struct {
		const char *sysfs;
		const char *cpuid; /* one that the seeds of the index have tables for */
	} machines[] = {
		{ MACHINES_DIR "/intel-spr-2s/sys", "GenuineIntel-6-F0-1" },
		{ MACHINES_DIR "/intel-adl-hybrid/sys", "GenuineIntel-6-F1-1" },
		{ MACHINES_DIR "/arm-cmn700-2mesh/sys", "0x00000000410fd4f0" },
	};
	const struct hwt_events_options options = {
		.size = sizeof(options),
		.sysfs = machines[choice % ARRAY_SIZE(machines)].sysfs,
		.procfs = scratch,
		.cpuid = machines[choice % ARRAY_SIZE(machines)].cpuid,
		.flags = choice % 2 ? HWT_EVENTS_KEEP_GOING : 0,
	};
	struct hwt_events *events;

	CHECK(!hwt_events_new(&options, &events));
	return events;
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int kind UNUSED,
			struct FTW *place UNUSED)
{
	return remove(path);
}

static void remove_scratch(void)
{
	nftw(scratch, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
}

/* It is also the home of the index, so that the developer's own tables play no part. */
static void make_scratch(void)
{
	char directory[2 * PATH_MAX];

	snprintf(scratch, sizeof(scratch), "%s/hwtally-fuzz-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	CHECK(mkdtemp(scratch) && !atexit(remove_scratch));
	snprintf(directory, sizeof(directory), "%s/hwtally", scratch);
	CHECK(!mkdir(directory, 0700) && !setenv("XDG_DATA_HOME", scratch, 1));
	CHECK(!setenv("XDG_DATA_DIRS", "/dev/null", 1));
}

int LLVMFuzzerInitialize(int *argc UNUSED, char ***argv UNUSED)
{
	const char *name = getenv("FUZZ_TARGET") ?: "";

	for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
		if (!strcmp(name, targets[i].name))
			chosen = targets[i].run;
	}
	if (!chosen) {
		fputs("set FUZZ_TARGET to the name of a directory in tests/fuzz/seeds\n", stderr);
		exit(2);
	}
	make_scratch();
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);

	CHECK(text);
	error_describe("%s", "");
	chosen(&(struct input){ (const char *)data, size, text });
	free(text);
	return 0;
}
