/* SPDX-License-Identifier: MIT */
#include "points.h"

static PyTypeObject *points_type;

struct points *points_new(size_t capacity)
{
	struct points *self = (struct points *)PyType_GenericAlloc(points_type, 0);

	if (!self || (self->items = reallocarray(NULL, capacity, sizeof(*self->items))))
		return self;
	Py_DECREF(&self->ob_base);
	return (struct points *)PyErr_NoMemory();
}

static void points_dealloc(struct points *self)
{
	free(self->items);
	object_free(&self->ob_base);
}

static Py_ssize_t points_length(struct points *self)
{
	return self->count;
}

static PyObject *points_item(struct points *self, Py_ssize_t position)
{
	const struct hwt_point *point;

	if (position < 0 || position >= self->count)
		return PyErr_Format(PyExc_IndexError, "the batch has %zd points", self->count);
	point = &self->items[position];
	return Py_BuildValue("KLII", point->time, point->value, point->source, point->series);
}

static int points_get_buffer(struct points *self, Py_buffer *view, int flags)
{
	static char format[] = "T{Q:time:q:value:I:source:I:series:}";
	const Py_ssize_t size = sizeof(*self->items);

	if (PyBuffer_FillInfo(view, &self->ob_base, self->items, self->count * size, true, flags))
		return -1;
	/* Whoever asks for no format gets plain bytes. */
	if (flags & PyBUF_FORMAT && view->shape) {
		view->format = format;
		view->itemsize = size;
		view->shape = &self->count;
	}
	return 0;
}

int points_add(PyObject *module)
{
	static PyType_Slot slots[] = {
		{ Py_tp_doc, (void *)"Points in time order, each (time, value, source, series).\n\n"
				     "numpy.asarray() gives an array with those fields." },
		{ Py_tp_dealloc, points_dealloc },
		{ Py_sq_length, points_length },
		{ Py_sq_item, points_item },
		{ Py_bf_getbuffer, points_get_buffer },
		{ 0 },
	};
	static PyType_Spec spec = { "hwtally.Points", sizeof(struct points),
				    .flags = Py_TPFLAGS_DISALLOW_INSTANTIATION, .slots = slots };

	return add_type(module, &spec, &points_type);
}
