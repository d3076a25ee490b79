/* SPDX-License-Identifier: MIT */
/* Workload: a command that waits before its exec. */
#include "handle.h"

#include <poll.h>
#include <sys/syscall.h>

enum {
	POLL_WITHOUT_PIDFD_MS = 1
};

struct workload {
	struct handle handle;
	int pid;
};

PyTypeObject *workload_type;

static void release(void *workload)
{
	hwt_workload_free(workload);
}

static PyObject *workload_new(PyTypeObject *type, PyObject *args, PyObject *kwargs UNUSED)
{
	OWNED_TEXTS struct texts environment = { 0 };
	OWNED_TEXTS struct texts argv = { 0 };
	int stdio[3];
	struct hwt_workload_options options = { .size = sizeof(options),
						.stdio = stdio,
						.flags = HWT_WORKLOAD_HOLD_MEMORY };
	struct hwt_workload *workload;
	struct workload *self;
	int err;

	if (!PyArg_ParseTuple(args, "O&O&O&(iii)", to_texts, &argv, to_texts, &environment, to_text,
			      &options.directory, &stdio[0], &stdio[1], &stdio[2]))
		return NULL;
	options.environment = environment.items;
	/* With the GIL, no os.fork() can copy the socket whose closing tells of the exec. */
	err = hwt_workload_new(argv.items, &options, &workload);
	if (err)
		return raise_error(err);
	self = (struct workload *)handle_new(type, workload, release, NULL);
	if (self)
		self->pid = hwt_workload_pid(workload);
	return (PyObject *)self;
}

static PyObject *workload_pid(struct workload *self, PyObject *unused UNUSED)
{
	return PyLong_FromLong(self->pid);
}

static PyObject *workload_start(struct handle *self, PyObject *unused UNUSED)
{
	return none_or_raise(WITHOUT_GIL(LOCKED(self, hwt_workload_start(self->object))));
}

static PyObject *workload_signal(struct handle *self, PyObject *args)
{
	int number;
	int result;

	if (!PyArg_ParseTuple(args, "i", &number))
		return NULL;
	result = WITHOUT_GIL(LOCKED(self, hwt_workload_signal(self->object, number)));
	return result < 0 ? raise_error(result) : PyBool_FromLong(result);
}

static int reap(struct handle *handle, int *status)
{
	return LOCKED(handle, hwt_workload_wait(handle->object, 0, status));
}

/* It sleeps without the lock, so that the counters can be read meanwhile. */
static int await_exit(struct workload *self, int timeout_ms, int *status)
{
	const int err = reap(&self->handle, status);
	struct pollfd end = { .events = POLLIN };

	if (err != -ETIMEDOUT)
		return err;
	end.fd = (int)syscall(SYS_pidfd_open, self->pid, 0);
	poll(&end, 1, end.fd < 0 ? POLL_WITHOUT_PIDFD_MS : timeout_ms);
	if (end.fd >= 0)
		close(end.fd);
	return reap(&self->handle, status);
}

static PyObject *workload_wait(struct workload *self, PyObject *args)
{
	int timeout_ms;
	int status = 0;
	int err;

	if (!PyArg_ParseTuple(args, "i", &timeout_ms))
		return NULL;
	err = WITHOUT_GIL(await_exit(self, timeout_ms, &status));
	if (err == -ETIMEDOUT)
		Py_RETURN_NONE;
	return err ? raise_error(err) : PyLong_FromLong(status);
}

int workload_add(PyObject *module)
{
	static PyMethodDef methods[] = {
		{ "pid", (PyCFunction)workload_pid, METH_NOARGS, NULL },
		{ "start", (PyCFunction)workload_start, METH_NOARGS, NULL },
		{ "signal", (PyCFunction)workload_signal, METH_VARARGS, NULL },
		{ "wait", (PyCFunction)workload_wait, METH_VARARGS, NULL },
		{ "close", (PyCFunction)handle_close, METH_NOARGS, NULL },
		{ 0 },
	};
	static PyType_Slot slots[] = {
		{ Py_tp_new, workload_new },
		{ Py_tp_dealloc, handle_dealloc },
		{ Py_tp_methods, methods },
		{ 0 },
	};
	static PyType_Spec spec = { "hwtally._hwtally.Workload", sizeof(struct workload),
				    .slots = slots };

	return add_type(module, &spec, &workload_type);
}
