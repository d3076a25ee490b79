/* SPDX-License-Identifier: MIT */
/*
 * What the files of hwtally._hwtally share. The module is private: the Python layer checks users'
 * arguments, and passes each text as bytes.
 */
#pragma once

#define PY_SSIZE_T_CLEAN
#define Py_LIMITED_API 0x030B0000
#include <Python.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <hwtally/hwtally.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define UNUSED __attribute__((unused))

/* Evaluates @call, which yields an int and touches no Python object, while other threads run. */
#define WITHOUT_GIL(call)                                   \
	({                                                  \
		PyThreadState *saved = PyEval_SaveThread(); \
		const int outcome = (call);                 \
                                                            \
		PyEval_RestoreThread(saved);                \
		outcome;                                    \
	})

/* A variable that owns a reference until its scope ends. */
#define OWNED __attribute__((cleanup(release_reference)))

static inline void release_reference(PyObject **object)
{
	Py_XDECREF(*object);
}

/* Frees an object of one of our types, once it has released what it holds. */
void object_free(PyObject *object);

/* Errors */

/* Beside a negative errno, a function may fail with one of these. */
enum {
	ERROR_RAISED = -5000, /* a Python exception is set */
	ERROR_CLOSED,
	ERROR_FORKED,
};

/* These raise the hwtally.Error for @err, and return NULL. The first has the library's message. */
PyObject *raise_error(int err);
PyObject *raise_message(int err, const char *message);

/* Raises if @result is negative, and otherwise returns None. */
PyObject *none_or_raise(int result);

/* Arguments */

/* Python's own declaration lacks the const. */
#define KEYWORDS(...) ((char **)(const char *[]){ __VA_ARGS__, NULL })

/* For a PyMethodDef whose function takes keywords. */
#define WITH_KEYWORDS(function) \
	(PyCFunction)(void (*)(void))(function), METH_VARARGS | METH_KEYWORDS

/* A tuple of bytes, as an array that ends with NULL. For None, `items` is NULL. */
struct texts {
	const char **items;
	size_t count;
};

#define OWNED_TEXTS __attribute__((cleanup(release_texts)))

static inline void release_texts(struct texts *texts)
{
	PyMem_Free((void *)texts->items);
}

/* Converters for "O&". They borrow from the argument, and take None for NULL. */
int to_text(PyObject *bytes, void *text);
int to_texts(PyObject *tuple, void *texts);
int to_events(PyObject *object, void *events);
int to_machine(PyObject *tuple, void *events_options);

/* A str in which bytes that are not UTF-8 survive, as in file names. None for NULL. */
PyObject *from_text(const char *text);

/* A list of the @texts up to a NULL. */
PyObject *from_texts(const char *const *texts);

/* Appends @item, whose reference it takes. Returns 0, or ERROR_RAISED, also for a NULL @item. */
int list_take(PyObject *list, PyObject *item);

/*
 * Runs @work, which must end soon after @interrupt_fd becomes readable, without the GIL. That
 * descriptor is an eventfd, and is written if a signal's handler raises. Returns whether it worked;
 * otherwise an exception is set.
 */
bool run_interruptibly(int (*work)(void *data), void *data, int interrupt_fd);

/* What each file adds to the module. Each returns 0, or -1 with an exception. */

int add_type(PyObject *module, PyType_Spec *spec, PyTypeObject **type);

int bench_add(PyObject *module);
int catalogue_add(PyObject *module);
int comparison_add(PyObject *module);
int counters_add(PyObject *module);
int events_add(PyObject *module);
int frame_add(PyObject *module);
int freq_add(PyObject *module);
int merge_add(PyObject *module);
int points_add(PyObject *module);
int reader_add(PyObject *module);
int records_add(PyObject *module);
int region_add(PyObject *module);
int topdown_add(PyObject *module);
int workload_add(PyObject *module);
int writer_add(PyObject *module);
