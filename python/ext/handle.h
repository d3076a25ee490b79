/* SPDX-License-Identifier: MIT */
/*
 * A Python object that owns one of the library's handles, and keeps it from two threads at once,
 * from a forked child and from any use after close().
 *
 * No Python code runs while a lock is held, so a lock may be taken with or without the GIL, and
 * neither a signal handler nor the garbage collector can enter it again.
 */
#pragma once

#include "module.h"

#include <pthread.h>

struct handle {
	PyObject ob_base;
	void *object; /* the library's; NULL once it is closed */
	void (*release)(void *object);
	PyObject *needs; /* what must outlive it, or NULL */
	pid_t owner;
	pthread_mutex_t *lock; /* its own, or that of a handle in `needs` */
	pthread_mutex_t own_lock;
};

/* Yields the result of @call, which may use handle->object; or ERROR_CLOSED or ERROR_FORKED. */
#define LOCKED(handle, call) (handle_lock(handle) ?: handle_unlock(handle, (call)))

int handle_lock(struct handle *handle);

/* Returns @result. */
int handle_unlock(struct handle *handle, int result);

/* Makes an instance of @type that owns @object, which is released if that fails. */
struct handle *handle_new(PyTypeObject *type, void *object, void (*release)(void *object),
			  PyObject *needs);

/* The method close(), and the slot Py_tp_dealloc. In a forked child they release nothing. */
PyObject *handle_close(struct handle *handle, PyObject *unused);
void handle_dealloc(struct handle *handle);

/* The type of a struct handle that holds a struct hwt_workload. */
extern PyTypeObject *workload_type;
