/* SPDX-License-Identifier: MIT */
#include "handle.h"

int handle_lock(struct handle *handle)
{
	/* This comes first, since a child may have copied the lock while it was held. */
	if (handle->owner != getpid())
		return ERROR_FORKED;
	pthread_mutex_lock(handle->lock);
	return handle->object ? 0 : handle_unlock(handle, ERROR_CLOSED);
}

int handle_unlock(struct handle *handle, int result)
{
	pthread_mutex_unlock(handle->lock);
	return result;
}

struct handle *handle_new(PyTypeObject *type, void *object, void (*release)(void *object),
			  PyObject *needs)
{
	struct handle *handle = (struct handle *)PyType_GenericAlloc(type, 0);

	if (!handle) {
		release(object);
		return NULL;
	}
	handle->object = object;
	handle->release = release;
	handle->needs = Py_XNewRef(needs);
	handle->owner = getpid();
	handle->lock = &handle->own_lock;
	pthread_mutex_init(handle->lock, NULL);
	return handle;
}

static int release_object(struct handle *handle)
{
	handle->release(handle->object);
	handle->object = NULL;
	return 0;
}

PyObject *handle_close(struct handle *handle, PyObject *unused UNUSED)
{
	(void)WITHOUT_GIL(LOCKED(handle, release_object(handle)));
	Py_RETURN_NONE;
}

void handle_dealloc(struct handle *handle)
{
	(void)LOCKED(handle, release_object(handle));
	Py_XDECREF(handle->needs);
	object_free(&handle->ob_base);
}
