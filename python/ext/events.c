/* SPDX-License-Identifier: MIT */
/* Events: a list of events and metrics. It never changes, and serves one job. */
#include "handle.h"

static PyTypeObject *events_type;

int to_events(PyObject *object, void *events)
{
	const bool is_events = Py_IS_TYPE(object, events_type);

	*(void **)events = is_events ? ((struct handle *)object)->object : NULL;
	return is_events || object == Py_None || PyErr_BadArgument();
}

int to_machine(PyObject *tuple, void *events_options)
{
	struct hwt_events_options *options = events_options;

	options->size = sizeof(*options);
	return PyArg_ParseTuple(tuple, "O&O&O&II", to_text, &options->sysfs, to_text,
				&options->procfs, to_text, &options->cpuid, &options->level,
				&options->flags);
}

static void release(void *events)
{
	hwt_events_free(events);
}

/* @definitions has a name, an expression, a name, and so on. */
static int fill(struct hwt_events *events, struct texts names, struct texts definitions,
		const char *metrics)
{
	int err = 0;

	for (size_t i = 0; !err && i < names.count; i++)
		err = hwt_events_add(events, names.items[i]);
	for (size_t i = 0; !err && i + 1 < definitions.count; i += 2)
		err = hwt_events_define_metric(events, definitions.items[i],
					       definitions.items[i + 1], NULL);
	return err || !metrics ? err : hwt_events_add_metrics(events, metrics);
}

static PyObject *events_new(PyTypeObject *type, PyObject *args, PyObject *kwargs UNUSED)
{
	OWNED_TEXTS struct texts definitions = { 0 };
	OWNED_TEXTS struct texts names = { 0 };
	struct hwt_events_options machine = { 0 };
	struct hwt_events *events = NULL;
	const char *metrics;
	int err;

	if (!PyArg_ParseTuple(args, "O&O&O&O&", to_machine, &machine, to_texts, &names, to_texts,
			      &definitions, to_text, &metrics))
		return NULL;
	err = hwt_events_new(&machine, &events) ?: fill(events, names, definitions, metrics);
	if (!err)
		return (PyObject *)handle_new(type, events, release, NULL);
	raise_error(err);
	hwt_events_free(events);
	return NULL;
}

static PyObject *events_size(struct handle *self, PyObject *unused UNUSED)
{
	return PyLong_FromSize_t(hwt_events_size(self->object));
}

int events_add(PyObject *module)
{
	static PyMethodDef methods[] = { { "size", (PyCFunction)events_size, METH_NOARGS, NULL },
					 { 0 } };
	static PyType_Slot slots[] = {
		{ Py_tp_new, events_new },
		{ Py_tp_dealloc, handle_dealloc },
		{ Py_tp_methods, methods },
		{ 0 },
	};
	static PyType_Spec spec = { "hwtally._hwtally.Events", sizeof(struct handle),
				    .slots = slots };

	return add_type(module, &spec, &events_type);
}
