/* SPDX-License-Identifier: MIT */
/*
 * Lets Ctrl-C end a long call of the library. The call runs in a thread of its own, so that the
 * main thread can run Python's signal handlers. signal.set_wakeup_fd() is left to asyncio.
 */
#include "module.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>

enum {
	SIGNAL_CHECK_MS = 50
};

struct call {
	int (*work)(void *data);
	void *data;
	int done_fd;
	int result;
	char *message; /* hwt_error_message() is that of the thread */
};

static void *run_call(void *data)
{
	struct call *call = data;

	call->result = call->work(call->data);
	call->message = call->result < 0 ? strdup(hwt_error_message()) : NULL;
	eventfd_write(call->done_fd, 1);
	return NULL;
}

static int start_thread(struct call *call, pthread_t *thread)
{
	sigset_t all;
	sigset_t before;
	int code;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	code = pthread_create(thread, NULL, run_call, call);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return -code;
}

static void supervise(struct call *call, int interrupt_fd)
{
	struct pollfd done = { .fd = call->done_fd, .events = POLLIN };
	pthread_t thread;
	const int err = start_thread(call, &thread);
	bool is_interrupted = false;

	if (err) {
		raise_message(err, "cannot start a thread; raise ulimit -u");
		return;
	}
	while (!is_interrupted && !done.revents) {
		(void)WITHOUT_GIL(poll(&done, 1, SIGNAL_CHECK_MS));
		is_interrupted = PyErr_CheckSignals();
	}
	if (is_interrupted)
		eventfd_write(interrupt_fd, 1);
	(void)WITHOUT_GIL(pthread_join(thread, NULL));
	if (!is_interrupted && call->result < 0)
		raise_message(call->result, call->message ?: "out of memory");
}

bool run_interruptibly(int (*work)(void *data), void *data, int interrupt_fd)
{
	struct call call = { .work = work, .data = data };

	/* Python runs signal handlers only in the main thread. */
	if (gettid() != getpid()) {
		call.result = WITHOUT_GIL(work(data));
		return call.result >= 0 || raise_error(call.result);
	}
	call.done_fd = interrupt_fd < 0 ? -1 : eventfd(0, EFD_CLOEXEC);
	if (call.done_fd < 0)
		return raise_message(-EMFILE, "too many files are open; raise ulimit -n");
	supervise(&call, interrupt_fd);
	close(call.done_fd);
	free(call.message);
	return !PyErr_Occurred();
}
