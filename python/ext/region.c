/* SPDX-License-Identifier: MIT */
/*
 * Regions and trace points. They are in C alone, since a Python function would double their cost.
 * They keep the GIL, which also guards the frame of hwt_regions_read().
 */
#include "frame.h"

struct region {
	PyObject ob_base;
	PyObject *name;
	const char *text; /* belongs to `name` */
};

static PyTypeObject *region_type;

/* NULL, with an exception, unless @name is a str that the library can take. */
static const char *name_text(PyObject *name)
{
	Py_ssize_t size;
	const char *text = PyUnicode_AsUTF8AndSize(name, &size);

	if (text && size && strlen(text) == (size_t)size)
		return text;
	PyErr_Clear();
	raise_message(-EINVAL,
		      "a name must be a str that is not empty, and has no NUL or surrogate");
	return NULL;
}

static PyObject *region(PyObject *module UNUSED, PyObject *name)
{
	const char *text = name_text(name);
	struct region *self = text ? PyObject_New(struct region, region_type) : NULL;

	if (self) {
		self->name = Py_NewRef(name);
		self->text = text;
	}
	return (PyObject *)self;
}

static void region_dealloc(struct region *self)
{
	Py_DECREF(self->name);
	object_free(&self->ob_base);
}

/* A failure must not stop the program that is being measured, and the totals tell of it. */
static PyObject *region_enter(struct region *self, PyObject *unused UNUSED)
{
	hwt_region_begin(self->text);
	Py_RETURN_NONE;
}

static PyObject *region_exit(struct region *self, PyObject *const *args UNUSED,
			     Py_ssize_t count UNUSED)
{
	hwt_region_end(self->text);
	Py_RETURN_NONE;
}

static PyObject *region_decorate(PyObject *self, PyObject *args, PyObject *kwargs UNUSED)
{
	OWNED PyObject *module = PyImport_ImportModule("hwtally._decorate");
	PyObject *function;

	if (!module || !PyArg_ParseTuple(args, "O:region", &function))
		return NULL;
	return PyObject_CallMethod(module, "in_region", "OO", self, function);
}

static PyObject *trace_value(PyObject *module UNUSED, PyObject *const *args, Py_ssize_t count)
{
	const char *series = count == 2 ? name_text(args[0]) : NULL;
	const long long value = series ? PyLong_AsLongLong(args[1]) : -1;

	if (count == 2 && !series)
		return NULL;
	if (count != 2 || (value == -1 && PyErr_Occurred())) {
		PyErr_Clear();
		return raise_message(-EINVAL, "trace_value() takes a name and an int of 64 bits");
	}
	hwt_trace_value(series, value);
	Py_RETURN_NONE;
}

static PyObject *enable_regions(PyObject *module UNUSED, PyObject *args)
{
	const char *events;
	const char *metrics;

	if (!PyArg_ParseTuple(args, "O&O&", to_text, &events, to_text, &metrics))
		return NULL;
	return none_or_raise(hwt_regions_enable(events, metrics));
}

static PyObject *read_regions(PyObject *module UNUSED, PyObject *unused UNUSED)
{
	const struct hwt_frame *frame = NULL;
	const int err = hwt_regions_read(&frame);

	if (err == -ENODATA)
		return raise_message(-ESHUTDOWN,
				     "regions are off; call enable_regions() before the "
				     "first, or set $HWTALLY_OUTPUT");
	return frame_copy(err, frame);
}

static PyObject *finish_regions(PyObject *module UNUSED, PyObject *unused UNUSED)
{
	return none_or_raise(hwt_regions_finish());
}

int region_add(PyObject *module)
{
	static PyMethodDef functions[] = {
		{ "region", region, METH_O,
		  "region(name, /)\n--\n\n"
		  "Marks a block or a function, whose counts in this thread add up under "
		  "`name`.\n\n"
		  "It does nothing without $HWTALLY_OUTPUT or enable_regions()." },
		{ "trace_value", (PyCFunction)(void (*)(void))trace_value, METH_FASTCALL,
		  "trace_value(series, value, /)\n--\n\n"
		  "Notes the time, this thread and an int in the directory $HWTALLY_TRACE, if "
		  "set." },
		{ "enable_regions", enable_regions, METH_VARARGS, NULL },
		{ "read_regions", read_regions, METH_NOARGS, NULL },
		{ "finish_regions", finish_regions, METH_NOARGS,
		  "finish_regions()\n--\n\n"
		  "Writes $HWTALLY_OUTPUT now, and switches regions off.\n\n"
		  "A worker of multiprocessing needs this, since it ends with os._exit()." },
		{ 0 },
	};
	static PyMethodDef methods[] = {
		{ "__enter__", (PyCFunction)region_enter, METH_NOARGS, NULL },
		{ "__exit__", (PyCFunction)(void (*)(void))region_exit, METH_FASTCALL, NULL },
		{ 0 },
	};
	static PyType_Slot slots[] = {
		{ Py_tp_call, region_decorate },
		{ Py_tp_dealloc, region_dealloc },
		{ Py_tp_methods, methods },
		{ 0 },
	};
	static PyType_Spec spec = { "hwtally._hwtally.Region", sizeof(struct region),
				    .flags = Py_TPFLAGS_DISALLOW_INSTANTIATION, .slots = slots };

	return add_type(module, &spec, &region_type) ?: PyModule_AddFunctions(module, functions);
}
