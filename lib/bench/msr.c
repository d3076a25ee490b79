/* SPDX-License-Identifier: MIT */
#include "bench/msr.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernel/msr.h"

/* Takes the last error's message as the reason. */
static struct caveat caveat_of(struct msr_device *device, int err)
{
	const char *reason = arena_strdup(&device->arena, error_message());

	return (struct caveat){
		.status = err == -EACCES || err == -EPERM ? HWT_STATUS_DENIED
							  : HWT_STATUS_UNSUPPORTED,
		.reason = reason ? reason : "the register cannot be reached",
	};
}

struct caveat msr_refusal(struct msr_device *device, int err, const char *verb, uint32_t address)
{
	const char *why = error_text(-err);

	if (err == -EIO)
		why = "this CPU refuses it; take a config for this CPU";
	else if (err == -EPERM || err == -EACCES)
		why = "the kernel forbids it; see its lockdown mode, msr.allow_writes or "
		      "msr-safe's list";
	error_describe("cannot %s MSR %#x: %s", verb, address, why);
	return caveat_of(device, err);
}

static bool is_saved(const struct msr_device *device, uint32_t address)
{
	vec_for_each(saved, &device->saved) {
		if (saved->address == address)
			return true;
	}
	return false;
}

/* A register that cannot be read is left out, and so will never be written. */
static int save(struct msr_device *device, const struct msr_config *config)
{
	vec_for_each(line, &config->lines) {
		for (size_t i = 0; i < line->write_count; i++) {
			struct msr_write old = { .address = line->writes[i].address };

			if (!is_saved(device, old.address) &&
			    !msr_device_read(device->fd, old.address, &old.value) &&
			    vec_push(&device->saved, old))
				return -ENOMEM;
		}
	}
	return 0;
}

/*
 * Last to first, since a config usually ends by enabling what it has set up. A register that has
 * its old value is left alone: it may be one that refused the write. It is async-signal-safe.
 */
static int restore_saved(const struct msr_device *device, const struct msr_write **failed)
{
	int result = 0;

	for (size_t i = device->saved.count; i--;) {
		const struct msr_write *old = &device->saved.items[i];
		uint64_t now;
		int err = msr_device_read(device->fd, old->address, &now);

		if (err || now != old->value)
			err = msr_device_write(device->fd, old->address, old->value);
		if (err) {
			result = err;
			*failed = old;
		}
	}
	return result;
}

/* The pipe gives EOF once the caller and the snippet's process are gone, whatever killed them. */
static _Noreturn void run_restorer(const struct msr_device *device, const int pipe_fds[2])
{
	const struct msr_write *failed;
	char byte;

	close(pipe_fds[1]);
	setsid();
	while (read(pipe_fds[0], &byte, 1) > 0)
		continue;
	_exit(restore_saved(device, &failed) != 0);
}

/* A library may install no signal handler, and none would see a SIGKILL. */
static int start_restorer(struct msr_device *device)
{
	sigset_t before;
	sigset_t all;
	int fds[2];
	int err = 0;
	pid_t pid;

	if (pipe2(fds, O_CLOEXEC))
		return error_from_errno("cannot make a pipe");
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	pid = fork();
	if (!pid)
		run_restorer(device, fds);
	if (pid < 0) {
		err = error_from_errno("cannot start the process that puts the MSRs back");
		close(fds[1]);
	} else {
		device->restorer_pid = pid;
		device->restorer_fd = fds[1];
	}
	sigprocmask(SIG_SETMASK, &before, NULL);
	close(fds[0]);
	return err;
}

static const struct msr_line *first_that_writes(const struct msr_config *config)
{
	vec_for_each(line, &config->lines) {
		if (line->write_count)
			return line;
	}
	return NULL;
}

int msr_open(struct msr_device *device, const struct msr_config *config, const char *path, int cpu,
	     bool may_write)
{
	const struct msr_line *writer = first_that_writes(config);
	int result;

	*device = (struct msr_device){ .fd = -1 };
	if (!config->lines.count)
		return 0;
	if (writer && !may_write)
		return error_set(EPERM,
				 "the MSR config writes register %#x for '%s', which can upset the "
				 "whole machine; give --allow-msr-writes if that is meant",
				 writer->writes[0].address, writer->name);
	result = msr_device_open(path, cpu, writer);
	if (result < 0) {
		device->caveat = caveat_of(device, result);
		return 0;
	}
	device->fd = result;
	result = save(device, config);
	return result || !device->saved.count ? result : start_restorer(device);
}

struct caveat msr_prepare(struct msr_device *device, const struct msr_line *line)
{
	uint64_t value;
	int err;

	if (device->fd < 0)
		return device->caveat;
	for (size_t i = 0; i < line->write_count; i++) {
		const uint32_t address = line->writes[i].address;

		if (!is_saved(device, address))
			return msr_refusal(device,
					   msr_device_read(device->fd, address, &value) ?: -EIO,
					   "save", address);
	}
	for (size_t i = 0; i < line->write_count; i++) {
		err = msr_device_write(device->fd, line->writes[i].address, line->writes[i].value);
		if (err)
			return msr_refusal(device, err, "write", line->writes[i].address);
	}
	err = msr_device_read(device->fd, line->address, &value);
	return err ? msr_refusal(device, err, "read", line->address) : (struct caveat){ 0 };
}

int msr_restore(const struct msr_device *device)
{
	const struct msr_write *failed;
	int err = restore_saved(device, &failed);

	if (!err)
		return 0;
	return error_set(-err, "cannot put %#llx back into MSR %#x: %s; do so with wrmsr",
			 (unsigned long long)failed->value, failed->address, error_text(-err));
}

void msr_close(struct msr_device *device)
{
	const struct msr_write *failed;

	restore_saved(device, &failed);
	if (device->restorer_pid) {
		kill(device->restorer_pid, SIGKILL);
		while (waitpid(device->restorer_pid, NULL, 0) < 0 && errno == EINTR)
			continue;
		close(device->restorer_fd);
	}
	if (device->fd >= 0)
		close(device->fd);
	vec_free(&device->saved);
	arena_free(&device->arena);
	*device = (struct msr_device){ .fd = -1 };
}
