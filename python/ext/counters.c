/* SPDX-License-Identifier: MIT */
/* Counters: events that are being counted on a target. A thread of the library's serves them. */
#include "frame.h"
#include "handle.h"

static void release(void *counters)
{
	hwt_counters_close(counters);
}

/* Ids come as the bytes of an array of int. */
static PyObject *counters_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
	struct hwt_counters_options options = { .size = sizeof(options) };
	OWNED_TEXTS struct texts programs = { 0 };
	OWNED PyObject *needs = NULL;
	struct handle *workload = NULL;
	struct hwt_counters *counters = NULL;
	struct hwt_events *events;
	struct handle *self;
	PyObject *list;
	int err;

	if (!PyArg_ParseTupleAndKeywords(
		    args, kwargs, "OO|y#y#O&O&KKIII",
		    KEYWORDS("events", "workload", "pids", "tids", "cpus", "programs", "split",
			     "flags", "sharing", "turn_events", "frame_ms"),
		    &list, &workload, &options.pids, &options.pid_count, &options.tids,
		    &options.tid_count, to_text, &options.cpus, to_texts, &programs, &options.split,
		    &options.flags, &options.sharing, &options.turn_events, &options.frame_ms) ||
	    !to_events(list, &events) || !(needs = PyTuple_Pack(2, list, workload)))
		return NULL;
	if (!Py_IS_TYPE(&workload->ob_base, workload_type))
		workload = NULL;
	options.workload = workload ? workload->object : NULL;
	options.pid_count /= sizeof(int);
	options.tid_count /= sizeof(int);
	options.programs = programs.items;
	options.program_count = programs.count;
	options.flags |= HWT_COUNTERS_BACKGROUND;

	err = WITHOUT_GIL(hwt_counters_open(events, &options, &counters));
	if (err)
		return raise_error(err);
	self = handle_new(type, counters, release, needs);
	/* A read looks at the workload, which a wait changes. */
	if (self && workload)
		self->lock = workload->lock;
	return (PyObject *)self;
}

/* These two keep the GIL, since the wait to get it back would be counted. */
static PyObject *counters_start(struct handle *self, PyObject *unused UNUSED)
{
	return none_or_raise(LOCKED(self, hwt_counters_start(self->object)));
}

static PyObject *counters_stop(struct handle *self, PyObject *unused UNUSED)
{
	return none_or_raise(LOCKED(self, hwt_counters_stop(self->object)));
}

static PyObject *counters_have_ended(struct handle *self, PyObject *unused UNUSED)
{
	const int result = WITHOUT_GIL(LOCKED(self, hwt_counters_service(self->object)));

	return result < 0 ? raise_error(result) : PyBool_FromLong(result);
}

static int read_copy(struct hwt_counters *counters, enum hwt_span span, struct hwt_frame **copy)
{
	const struct hwt_frame *frame;

	return hwt_counters_read(counters, span, &frame) ?: hwt_frame_copy(frame, copy);
}

static PyObject *counters_read(struct handle *self, PyObject *is_interval)
{
	const enum hwt_span span = is_interval == Py_True ? HWT_SPAN_INTERVAL : HWT_SPAN_TOTAL;
	struct hwt_frame *copy = NULL;
	const int err = WITHOUT_GIL(LOCKED(self, read_copy(self->object, span, &copy)));

	return frame_take(err, copy);
}

static int query_copy(struct hwt_counters *counters, const char *program, uint64_t split,
		      struct hwt_frame **copy)
{
	const struct hwt_frame *frame;

	return hwt_counters_query(counters, program, split, &frame) ?: hwt_frame_copy(frame, copy);
}

static PyObject *counters_query(struct handle *self, PyObject *args)
{
	struct hwt_frame *copy = NULL;
	const char *program;
	uint64_t split;
	int err;

	if (!PyArg_ParseTuple(args, "O&K", to_text, &program, &split))
		return NULL;
	err = WITHOUT_GIL(LOCKED(self, query_copy(self->object, program, split, &copy)));
	return frame_take(err, copy);
}

int counters_add(PyObject *module)
{
	static PyMethodDef methods[] = {
		{ "start", (PyCFunction)counters_start, METH_NOARGS, NULL },
		{ "stop", (PyCFunction)counters_stop, METH_NOARGS, NULL },
		{ "have_ended", (PyCFunction)counters_have_ended, METH_NOARGS, NULL },
		{ "read", (PyCFunction)counters_read, METH_O, NULL },
		{ "query", (PyCFunction)counters_query, METH_VARARGS, NULL },
		{ "close", (PyCFunction)handle_close, METH_NOARGS, NULL },
		{ 0 },
	};
	static PyType_Slot slots[] = {
		{ Py_tp_new, counters_new },
		{ Py_tp_dealloc, handle_dealloc },
		{ Py_tp_methods, methods },
		{ 0 },
	};
	static PyType_Spec spec = { "hwtally._hwtally.Counters", sizeof(struct handle),
				    .slots = slots };

	return add_type(module, &spec, NULL);
}
