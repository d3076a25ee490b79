/* SPDX-License-Identifier: MIT */
/* Between the library's errors and texts, and Python's. */
#include "module.h"

PyObject *raise_message(int err, const char *message)
{
	/* An import may run any code, which could replace the library's message. */
	OWNED PyObject *text =
		PyUnicode_DecodeUTF8(message, (Py_ssize_t)strlen(message), "backslashreplace");
	OWNED PyObject *errors = text ? PyImport_ImportModule("hwtally._errors") : NULL;
	OWNED PyObject *error =
		errors ? PyObject_CallMethod(errors, "from_errno", "iO", -err, text) : NULL;

	if (error)
		PyErr_SetObject((PyObject *)Py_TYPE(error), error);
	return NULL;
}

PyObject *raise_error(int err)
{
	if (err == ERROR_CLOSED)
		return raise_message(-ESHUTDOWN, "this was closed; make another");
	if (err == ERROR_FORKED)
		return raise_message(-ESHUTDOWN, "this belongs to the parent process; make another "
						 "after the fork");
	return err == ERROR_RAISED ? NULL : raise_message(err, hwt_error_message());
}

PyObject *none_or_raise(int result)
{
	return result < 0 ? raise_error(result) : Py_NewRef(Py_None);
}

int to_text(PyObject *bytes, void *text)
{
	*(char **)text = NULL;
	return bytes == Py_None || !PyBytes_AsStringAndSize(bytes, text, NULL);
}

int to_texts(PyObject *tuple, void *texts)
{
	const Py_ssize_t count = tuple == Py_None ? -1 : PyTuple_Size(tuple);
	struct texts *array = texts;

	if (count < 0)
		return tuple == Py_None;
	array->count = (size_t)count;
	array->items = PyMem_Calloc(array->count + 1, sizeof(*array->items));
	if (!array->items)
		PyErr_NoMemory();
	for (Py_ssize_t i = 0; array->items && i < count; i++) {
		if (!to_text(PyTuple_GetItem(tuple, i), (void *)&array->items[i]))
			return false;
	}
	return array->items != NULL;
}

PyObject *from_text(const char *text)
{
	return text ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "surrogateescape")
		    : Py_NewRef(Py_None);
}

PyObject *from_texts(const char *const *texts)
{
	OWNED PyObject *list = PyList_New(0);

	for (; list && texts && *texts; texts++) {
		if (list_take(list, from_text(*texts)))
			return NULL;
	}
	return Py_XNewRef(list);
}

int list_take(PyObject *list, PyObject *item)
{
	const bool failed = !item || PyList_Append(list, item);

	Py_XDECREF(item);
	return failed ? ERROR_RAISED : 0;
}
