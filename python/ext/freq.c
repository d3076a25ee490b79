/* SPDX-License-Identifier: MIT */
/* Freq: CPUs and sensors that are being watched. A thread of the library's samples them. */
#include "frame.h"
#include "handle.h"

static void release(void *freq)
{
	hwt_freq_close(freq);
}

static PyObject *freq_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
	struct hwt_freq_options options = { .size = sizeof(options) };
	struct hwt_freq *freq = NULL;
	int err;

	if (!PyArg_ParseTupleAndKeywords(
		    args, kwargs, "O&O&O&O&O&KK",
		    KEYWORDS("cpus", "source", "sysfs", "procfs", "dev", "flags", "frame_ms"),
		    to_text, &options.cpus, to_text, &options.source, to_text, &options.sysfs,
		    to_text, &options.procfs, to_text, &options.dev, &options.flags,
		    &options.frame_ms))
		return NULL;
	options.flags |= HWT_FREQ_BACKGROUND;
	err = WITHOUT_GIL(hwt_freq_open(&options, &freq));
	return err ? raise_error(err) : (PyObject *)handle_new(type, freq, release, NULL);
}

static int read_copy(struct hwt_freq *freq, enum hwt_span span, struct hwt_frame **copy)
{
	const struct hwt_frame *frame;

	return hwt_freq_read(freq, span, &frame) ?: hwt_frame_copy(frame, copy);
}

static PyObject *freq_read(struct handle *self, PyObject *is_interval)
{
	const enum hwt_span span = is_interval == Py_True ? HWT_SPAN_INTERVAL : HWT_SPAN_TOTAL;
	struct hwt_frame *copy = NULL;
	const int err = WITHOUT_GIL(LOCKED(self, read_copy(self->object, span, &copy)));

	return frame_take(err, copy);
}

int freq_add(PyObject *module)
{
	static PyMethodDef methods[] = {
		{ "read", (PyCFunction)freq_read, METH_O, NULL },
		{ "close", (PyCFunction)handle_close, METH_NOARGS, NULL },
		{ 0 },
	};
	static PyType_Slot slots[] = {
		{ Py_tp_new, freq_new },
		{ Py_tp_dealloc, handle_dealloc },
		{ Py_tp_methods, methods },
		{ 0 },
	};
	static PyType_Spec spec = { "hwtally._hwtally.Freq", sizeof(struct handle),
				    .slots = slots };

	return add_type(module, &spec, NULL);
}
