/* SPDX-License-Identifier: MIT */
#include "machine/process.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "base/number.h"
#include "kernel/files.h"

/* The fields of /proc/PID/stat, numbered as in proc(5). */
enum {
	FIELD_STATE = 3,
	FIELD_PARENT = 4,
	FIELD_USER = 14,
	FIELD_SYSTEM = 15,
	FIELD_CHILDREN_USER = 16,
	FIELD_CHILDREN_SYSTEM = 17,
	FIELD_START = 22,
	FIELD_CPU = 39,
};

enum {
	STAT_SIZE = 1280,
	STATUS_SIZE = 16 << 10,
	PIDFD_OF_THREAD = O_EXCL
};

static int as_task_error(int err)
{
	return err == -ENOENT ? -ESRCH : err;
}

uint64_t process_ticks_ns(uint64_t ticks)
{
	return ticks * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

static int parse_stat(const char *line, struct task_info *info)
{
	/* The name may hold anything, parentheses too. */
	const char *name = strchr(line, '(');
	const char *at = strrchr(line, ')');
	uint64_t fields[FIELD_CPU + 1] = { 0 };
	size_t length;

	if (!name || !at || at < name || at[1] != ' ' || !at[2])
		return -ESRCH;
	length = (size_t)(at - ++name);
	*info = (struct task_info){ .has_ended = at[2] == 'Z' || at[2] == 'X',
				    .is_runnable = at[2] == 'R',
				    .is_sleeping = strchr("STt", at[2]) };
	memcpy(info->comm, name, length < sizeof(info->comm) ? length : sizeof(info->comm) - 1);

	at += 2;
	for (size_t field = FIELD_STATE + 1; field <= FIELD_CPU; field++) {
		at = strchr(at, ' ');
		if (!at)
			return -EINVAL;
		at++;
		/* The fields that can be negative are not among those that are used. */
		(void)number_scan_u64(&at, 10, &fields[field]);
	}
	info->parent = (pid_t)fields[FIELD_PARENT];
	info->cpu = (int)fields[FIELD_CPU];
	info->start_ticks = fields[FIELD_START];
	info->user_ns = process_ticks_ns(fields[FIELD_USER]);
	info->system_ns = process_ticks_ns(fields[FIELD_SYSTEM]);
	info->children_user_ns = process_ticks_ns(fields[FIELD_CHILDREN_USER]);
	info->children_system_ns = process_ticks_ns(fields[FIELD_CHILDREN_SYSTEM]);
	return 0;
}

int process_info(const char *procfs, pid_t pid, struct task_info *info)
{
	char line[STAT_SIZE];
	int err = file_read(line, sizeof(line), "%s/%d/stat", procfs, pid);

	return err ? as_task_error(err) : parse_stat(line, info);
}

int thread_info(const char *procfs, pid_t tid, struct task_info *info)
{
	char line[STAT_SIZE];
	int err = file_read(line, sizeof(line), "%s/%d/task/%d/stat", procfs, tid, tid);

	return err ? as_task_error(err) : parse_stat(line, info);
}

/* The number after the last @key and a colon. A task's name comes first, and may hold a key. */
static bool find_number(const char *text, const char *key, uint64_t *number)
{
	const char *at = NULL;

	for (const char *next = text; (next = strstr(next, key)); next++)
		at = next + strlen(key);
	if (!at)
		return false;
	at += strspn(at, " \t:");
	return !number_scan_u64(&at, 10, number);
}

int thread_switches(const char *procfs, pid_t tid, struct task_switches *switches)
{
	char text[STATUS_SIZE];
	uint64_t forced;
	int err = file_read(text, sizeof(text), "%s/%d/task/%d/sched", procfs, tid, tid);

	*switches = (struct task_switches){ 0 };
	if (!err && find_number(text, "\nnr_switches", &switches->switches)) {
		switches->knows_migrations =
			find_number(text, "\nse.nr_migrations", &switches->migrations);
		return 0;
	}
	err = file_read(text, sizeof(text), "%s/%d/task/%d/status", procfs, tid, tid);
	if (err || !find_number(text, "\nvoluntary_ctxt_switches", &switches->switches) ||
	    !find_number(text, "\nnonvoluntary_ctxt_switches", &forced))
		return -ESRCH;
	switches->switches += forced;
	return 0;
}

int thread_process(const char *procfs, pid_t tid, pid_t *pid)
{
	char status[256];
	uint64_t id;
	int err = file_read(status, sizeof(status), "%s/%d/status", procfs, tid);

	if (err)
		return as_task_error(err);
	if (!line_scan_value(status, "Tgid", 10, &id) || !id || id > INT_MAX)
		return -ESRCH;
	*pid = (pid_t)id;
	return 0;
}

int process_threads(const char *procfs, pid_t pid, int_vec *tids)
{
	return as_task_error(directory_list_numbers(tids, "", "%s/%d/task", procfs, pid));
}

struct process_parent {
	pid_t pid;
	pid_t parent;
};

typedef VEC(struct process_parent) process_parent_vec;

static bool is_listed(const int_vec *pids, pid_t pid)
{
	vec_for_each(listed, pids) {
		if (*listed == pid)
			return true;
	}
	return false;
}

static int list_others(const char *procfs, const int_vec *pids, process_parent_vec *others)
{
	int_vec all = { 0 };
	int err = directory_list_numbers(&all, "", "%s", procfs);

	for (size_t i = 0; !err && i < all.count; i++) {
		struct task_info info;

		if (!is_listed(pids, all.items[i]) && !process_info(procfs, all.items[i], &info))
			err = vec_push(others,
				       (struct process_parent){ all.items[i], info.parent });
	}
	vec_free(&all);
	return err;
}

int process_add_descendants(const char *procfs, int_vec *pids)
{
	process_parent_vec others = { 0 };
	int err = pids->count ? list_others(procfs, pids, &others) : 0;

	for (size_t next = 0; !err && next < pids->count; next++) {
		for (size_t i = 0; !err && i < others.count; i++) {
			if (others.items[i].parent == pids->items[next])
				err = vec_push(pids, others.items[i].pid);
		}
	}
	vec_free(&others);
	return err;
}

int process_open_pidfd(pid_t id, bool thread_alone)
{
	long fd = syscall(SYS_pidfd_open, id, thread_alone ? PIDFD_OF_THREAD : 0);

	return fd < 0 ? -errno : (int)fd;
}

size_t process_free_descriptors(size_t wanted)
{
	struct rlimit limit;
	int_vec open = { 0 };
	size_t used = 0;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return SIZE_MAX;
	if (wanted > limit.rlim_cur / 8 && !directory_list_numbers(&open, "", "/proc/self/fd"))
		used = open.count;
	vec_free(&open);
	return limit.rlim_cur > used ? limit.rlim_cur - used : 0;
}

static const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static void set_name(char **name, const char *text, size_t length)
{
	char *copy = length ? strndup(text, length) : NULL;

	if (copy) {
		free(*name);
		*name = copy;
	} else if (length) {
		shortage_note(-ENOMEM);
	}
}

void program_set_comm(struct program *program, const char *comm)
{
	snprintf(program->comm, sizeof(program->comm), "%s", comm);
}

void program_set_executable(struct program *program, const char *path)
{
	static const char deleted[] = " (deleted)";
	const char *name = base_name(path);
	size_t length = strlen(name);

	if (length > strlen(deleted) && !strcmp(name + length - strlen(deleted), deleted))
		length -= strlen(deleted);
	set_name(&program->executable, name, length);
}

void program_read_executable(struct program *program, const char *procfs, pid_t pid)
{
	char path[PATH_MAX];

	if (!file_read_link(path, sizeof(path), "%s/%d/exe", procfs, pid))
		program_set_executable(program, path);
}

static bool gave_comm(const struct program *program, const char *name)
{
	return !strncmp(name, program->comm, COMM_SIZE - 1);
}

void program_read_invoked(struct program *program, const char *procfs, pid_t pid)
{
	char words[2 * PATH_MAX] = { 0 };
	const char *name;
	struct task_info info;
	int fd = file_open("%s/%d/cmdline", procfs, pid);
	ssize_t length = fd < 0 ? 0 : read(fd, words, sizeof(words) - 1);

	if (length < 0)
		shortage_note(-errno);
	if (fd >= 0)
		close(fd);
	if (length <= 0 || process_info(procfs, pid, &info) ||
	    strcmp(info.comm, program->comm) != 0)
		return;

	/* The kernel puts a script's interpreter, and one option for it, before the script. */
	name = base_name(words);
	for (size_t at = 0, word = 0; word < 3 && at < (size_t)length; word++) {
		if (gave_comm(program, base_name(words + at))) {
			name = base_name(words + at);
			break;
		}
		at += strlen(words + at) + 1;
	}
	set_name(&program->invoked, name, strlen(name));
}

void program_copy(struct program *copy, const struct program *program)
{
	program_set_comm(copy, program->comm);
	if (program->executable)
		set_name(&copy->executable, program->executable, strlen(program->executable));
	if (program->invoked)
		set_name(&copy->invoked, program->invoked, strlen(program->invoked));
}

bool program_is(const struct program *program, const char *name)
{
	name = base_name(name);
	if ((program->executable && !strcmp(program->executable, name)) ||
	    (program->invoked && !strcmp(program->invoked, name)))
		return true;
	if (strcmp(program->comm, name) != 0)
		return false;
	/* A comm that is full may be the start of a longer name. */
	return strlen(name) < COMM_SIZE - 1 ||
	       !((program->executable && gave_comm(program, program->executable)) ||
		 (program->invoked && gave_comm(program, program->invoked)));
}

void program_free(struct program *program)
{
	free(program->executable);
	free(program->invoked);
	*program = (struct program){ 0 };
}
