/* SPDX-License-Identifier: MIT */
#include "frame.h"

static PyTypeObject *frame_type;

PyObject *frame_take(int result, struct hwt_frame *copy)
{
	struct frame *frame;

	if (result < 0)
		return raise_error(result);
	frame = (struct frame *)PyType_GenericAlloc(frame_type, 0);
	if (frame)
		frame->copy = copy;
	else
		hwt_frame_free(copy);
	return (PyObject *)frame;
}

PyObject *frame_copy(int result, const struct hwt_frame *frame)
{
	struct hwt_frame *copy = NULL;

	if (result >= 0)
		result = hwt_frame_copy(frame, &copy);
	return frame_take(result, copy);
}

struct frame *frame_cast(PyObject *object)
{
	if (object && Py_IS_TYPE(object, frame_type))
		return (struct frame *)object;
	if (object)
		PyErr_BadArgument();
	return NULL;
}

static void frame_dealloc(struct frame *frame)
{
	hwt_frame_free(frame->copy);
	object_free(&frame->ob_base);
}

/* A list of (name, text), of remarks or findings. */
static PyObject *list_notes(const struct hwt_frame *frame,
			    const char *(*note)(const struct hwt_frame *, size_t, const char **))
{
	OWNED PyObject *list = PyList_New(0);
	const char *name;
	const char *text;

	for (size_t i = 0; list && (text = note(frame, i, &name)); i++) {
		if (list_take(list, Py_BuildValue("NN", from_text(name), from_text(text))))
			return NULL;
	}
	return Py_XNewRef(list);
}

static PyObject *frame_remarks(struct frame *self, PyObject *unused UNUSED)
{
	return list_notes(self->copy, hwt_frame_remark);
}

static PyObject *frame_findings(struct frame *self, PyObject *unused UNUSED)
{
	return list_notes(self->copy, hwt_frame_finding);
}

static PyObject *frame_info(struct frame *self, PyObject *unused UNUSED)
{
	struct hwt_frame_info info = { .size = sizeof(info) };

	hwt_frame_get_info(self->copy, &info);
	return Py_BuildValue("{sKsKsKsKsKsKsKsisi}", "size", hwt_frame_size(self->copy), "time_ns",
			     hwt_frame_time_ns(self->copy), "elapsed_ns",
			     hwt_frame_elapsed_ns(self->copy), "start_ns", info.start_ns, "unix_ns",
			     info.unix_ns, "user_ns", info.user_ns, "system_ns", info.system_ns,
			     "has_cpu_times", info.has_cpu_times, "is_repeated", self->is_repeated);
}

static PyObject *frame_mark_repeated(struct frame *self, PyObject *unused UNUSED)
{
	self->is_repeated = true;
	Py_RETURN_NONE;
}

PyObject *frame_list_sums(struct hwt_accumulator *accumulator)
{
	OWNED PyObject *list = PyList_New(0);
	const struct hwt_frame *sums = NULL;
	int result;

	while (list && (result = hwt_accumulator_next(accumulator, &sums))) {
		if (list_take(list, frame_copy(result, sums)))
			return NULL;
	}
	return Py_XNewRef(list);
}

/* Adds up frames that do not overlap, by some labels. */
static PyObject *add_up(PyObject *module UNUSED, PyObject *args)
{
	struct hwt_accumulator_options options = { .size = sizeof(options),
						   .flags = HWT_ACCUMULATOR_GROUP };
	struct hwt_accumulator *accumulator = NULL;
	PyObject *frames;
	PyObject *sums;
	int err;

	if (!PyArg_ParseTuple(args, "O!K", &PyTuple_Type, &frames, &options.by))
		return NULL;
	err = hwt_accumulator_new(&options, &accumulator);
	for (Py_ssize_t i = 0; !err && i < PyTuple_Size(frames); i++) {
		const struct frame *frame = frame_cast(PyTuple_GetItem(frames, i));

		err = frame ? hwt_accumulator_add(accumulator, frame->copy, NULL) : ERROR_RAISED;
	}
	sums = err ? raise_error(err) : frame_list_sums(accumulator);
	hwt_accumulator_free(accumulator);
	return sums;
}

int frame_add(PyObject *module)
{
	static PyMethodDef functions[] = { { "add_up", add_up, METH_VARARGS, NULL }, { 0 } };
	static PyMethodDef methods[] = {
		{ "info", (PyCFunction)frame_info, METH_NOARGS, NULL },
		{ "remarks", (PyCFunction)frame_remarks, METH_NOARGS, NULL },
		{ "findings", (PyCFunction)frame_findings, METH_NOARGS, NULL },
		{ "mark_repeated", (PyCFunction)frame_mark_repeated, METH_NOARGS, NULL },
		{ 0 },
	};
	static PyType_Slot slots[] = {
		{ Py_tp_dealloc, frame_dealloc },
		{ Py_tp_methods, methods },
		{ 0 },
	};
	static PyType_Spec spec = { "hwtally._hwtally.Frame", sizeof(struct frame),
				    .flags = Py_TPFLAGS_DISALLOW_INSTANTIATION, .slots = slots };

	return add_type(module, &spec, &frame_type) ?: PyModule_AddFunctions(module, functions);
}
