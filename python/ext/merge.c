/* SPDX-License-Identifier: MIT */
/* Merge: the points of traces, loaded and ready to be taken in time order. */
#include "handle.h"
#include "points.h"

#include <sys/eventfd.h>

struct load {
	struct hwt_merge *merge;
	struct texts paths;
	struct texts patterns;
	FILE *notices; /* each is its enum hwt_notice as a digit, its text, and a NUL */
};

static void release(void *merge)
{
	hwt_merge_free(merge);
}

static void keep_notice(void *data, enum hwt_notice kind, const char *message)
{
	const struct load *load = data;

	fprintf(load->notices, "%d%s%c", (int)kind, message, '\0');
}

static int load_all(void *data)
{
	const struct load *load = data;
	int err = 0;

	for (size_t i = 0; !err && i < load->paths.count; i++)
		err = hwt_merge_add(load->merge, load->paths.items[i]);
	for (size_t i = 0; !err && i < load->patterns.count; i++)
		err = hwt_merge_select(load->merge, load->patterns.items[i]);
	return err ? err : hwt_merge_load(load->merge);
}

static PyObject *from_id(int id)
{
	return id < 0 ? Py_NewRef(Py_None) : PyLong_FromLong(id);
}

static PyObject *from_source(const struct hwt_merge *merge, uint32_t source)
{
	return Py_BuildValue("{sNsNsNsNsNsN}", "name",
			     from_text(hwt_merge_source_name(merge, source)), "id",
			     from_text(hwt_merge_source_id(merge, source)), "pid",
			     from_id(hwt_merge_source_pid(merge, source)), "tid",
			     from_id(hwt_merge_source_tid(merge, source)), "host",
			     from_text(hwt_merge_source_host(merge, source)), "rank",
			     from_id(hwt_merge_source_rank(merge, source)));
}

static PyObject *describe(const struct hwt_merge *merge, const char *notices, size_t length)
{
	OWNED PyObject *sources = PyList_New(0);
	OWNED PyObject *series = PyList_New(0);
	int err = !sources || !series;

	for (uint32_t i = 0; !err && i < hwt_merge_source_count(merge); i++)
		err = list_take(sources, from_source(merge, i));
	for (uint32_t i = 0; !err && i < hwt_merge_series_count(merge); i++)
		err = list_take(series, from_text(hwt_merge_series_name(merge, i)));
	if (err)
		return NULL;
	return Py_BuildValue("{sOsOsKsKsKsKsssy#}", "sources", sources, "series", series, "size",
			     hwt_merge_size(merge), "damaged", hwt_merge_damaged(merge), "lost",
			     hwt_merge_lost(merge), "clock_hz", hwt_merge_clock_hz(merge), "clock",
			     hwt_merge_clock(merge) == HWT_CLOCK_NS ? "ns" : "ticks", "notices",
			     notices, (Py_ssize_t)length);
}

static PyTypeObject *merge_type;

/* Returns (Merge, what is known of it). */
static PyObject *merge_function(PyObject *module UNUSED, PyObject *args)
{
	OWNED_TEXTS struct texts patterns = { 0 };
	OWNED_TEXTS struct texts paths = { 0 };
	OWNED PyObject *facts = NULL;
	struct load load = { 0 };
	int interrupt_fd;
	struct hwt_merge_options options = { sizeof(options), .notice = keep_notice, .data = &load,
					     .interrupt_fd = &interrupt_fd };
	char *notices = NULL;
	size_t length = 0;
	int err;

	if (!PyArg_ParseTuple(args, "O&O&K", to_texts, &paths, to_texts, &patterns,
			      &options.tsc_hz))
		return NULL;
	load = (struct load){ NULL, paths, patterns, open_memstream(&notices, &length) };
	if (!load.notices)
		return PyErr_NoMemory();
	interrupt_fd = eventfd(0, EFD_CLOEXEC);
	err = hwt_merge_new(&options, &load.merge);
	if (err)
		raise_error(err);
	else if (run_interruptibly(load_all, &load, interrupt_fd))
		facts = fflush(load.notices) ? PyErr_NoMemory()
					     : describe(load.merge, notices, length);
	close(interrupt_fd);
	fclose(load.notices);
	free(notices);
	if (facts)
		return Py_BuildValue("NO", handle_new(merge_type, load.merge, release, NULL),
				     facts);
	hwt_merge_free(load.merge);
	return NULL;
}

static PyObject *merge_rewind(struct handle *self, PyObject *args)
{
	uint64_t from;
	uint64_t to;

	if (!PyArg_ParseTuple(args, "KK", &from, &to))
		return NULL;
	return none_or_raise(WITHOUT_GIL(LOCKED(self, hwt_merge_rewind(self->object, from, to))));
}

static PyObject *merge_next(struct handle *self, PyObject *size)
{
	const size_t capacity = PyLong_AsSize_t(size);
	struct points *points = PyErr_Occurred() ? NULL : points_new(capacity);

	if (!points)
		return NULL;
	points->count =
		WITHOUT_GIL(LOCKED(self, hwt_merge_next(self->object, points->items, capacity)));
	if (points->count >= 0)
		return &points->ob_base;
	raise_error((int)points->count);
	Py_DECREF(&points->ob_base);
	return NULL;
}

int merge_add(PyObject *module)
{
	static PyMethodDef functions[] = { { "merge", merge_function, METH_VARARGS, NULL }, { 0 } };
	static PyMethodDef methods[] = {
		{ "rewind", (PyCFunction)merge_rewind, METH_VARARGS, NULL },
		{ "next", (PyCFunction)merge_next, METH_O, NULL },
		{ "close", (PyCFunction)handle_close, METH_NOARGS, NULL },
		{ 0 },
	};
	static PyType_Slot slots[] = {
		{ Py_tp_dealloc, handle_dealloc },
		{ Py_tp_methods, methods },
		{ 0 },
	};
	static PyType_Spec spec = { "hwtally._hwtally.Merge", sizeof(struct handle),
				    .flags = Py_TPFLAGS_DISALLOW_INSTANTIATION, .slots = slots };

	return add_type(module, &spec, &merge_type) ?: PyModule_AddFunctions(module, functions);
}
