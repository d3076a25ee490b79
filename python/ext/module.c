/* SPDX-License-Identifier: MIT */
/* The module: its parts and its constants. A new job is a file, and a row of `parts`. */
#include "module.h"

static int (*const parts[])(PyObject *module) = {
	bench_add,   catalogue_add, comparison_add, counters_add, events_add,
	frame_add,   freq_add,	    merge_add,	    points_add,	  reader_add,
	records_add, region_add,    topdown_add,    workload_add, writer_add,
};

#define CONSTANT(name)            \
	{                         \
#name, HWT_##name \
	}

static const struct {
	const char *name;
	long value;
} constants[] = {
	CONSTANT(BENCH_ASSEMBLY),
	CONSTANT(BENCH_BYTES),
	CONSTANT(BENCH_OBJECT),
	CONSTANT(COMPARISON_GATE),
	CONSTANT(COMPARISON_IGNORE_FAILURE),
	CONSTANT(COMPARISON_SEED),
	CONSTANT(COMPARISON_SHELL),
	CONSTANT(COMPARISON_SHOW_OUTPUT),
	CONSTANT(COUNTERS_ALL_PROGRAMS),
	CONSTANT(COUNTERS_KEEP_EXITED),
	CONSTANT(COUNTERS_LIVE),
	CONSTANT(COUNTERS_NO_INHERIT),
	CONSTANT(COUNTERS_STOPPED),
	CONSTANT(EVENTS_KEEP_GOING),
	CONSTANT(EVENTS_SIMULATE),
	CONSTANT(FREQ_IDLE_STATES),
	CONSTANT(FREQ_INTERRUPTS),
	CONSTANT(FREQ_NO_SENSORS),
	CONSTANT(FREQ_RAW),
	CONSTANT(SHARING_AUTO),
	CONSTANT(SHARING_TURNS),
	CONSTANT(WRITER_APPEND),
	CONSTANT(WRITER_ATOMIC),
};

void object_free(PyObject *object)
{
	PyTypeObject *type = Py_TYPE(object);

	PyObject_Free(object);
	Py_DECREF(type);
}

int add_type(PyObject *module, PyType_Spec *spec, PyTypeObject **type)
{
	PyTypeObject *made = (PyTypeObject *)PyType_FromSpec(spec);

	if (type)
		*type = made;
	return made ? PyModule_AddType(module, made) : -1;
}

static int add_constants(PyObject *module)
{
	OWNED PyObject *labels = PyList_New(0);
	int err = labels ? 0 : -1;

	for (enum hwt_label label = 0; !err && hwt_label_name(label); label++)
		err = list_take(labels, from_text(hwt_label_name(label)));
	for (size_t i = 0; !err && i < ARRAY_SIZE(constants); i++)
		err = PyModule_AddIntConstant(module, constants[i].name, constants[i].value);
	return err || PyModule_AddObjectRef(module, "LABELS", labels) ||
	       PyModule_AddStringConstant(module, "VERSION", hwt_version()) ||
	       PyModule_AddStringConstant(module, "DEFAULT_EVENTS", HWT_DEFAULT_EVENTS) ||
	       PyModule_AddStringConstant(module, "COMPARISON_EVENTS", HWT_COMPARISON_EVENTS);
}

PyMODINIT_FUNC PyInit__hwtally(void);

PyMODINIT_FUNC PyInit__hwtally(void)
{
	/* Its types, like the library's regions, belong to the whole process. */
	static struct PyModuleDef definition = { PyModuleDef_HEAD_INIT,
						 .m_name = "hwtally._hwtally", .m_size = -1 };
	OWNED PyObject *module = PyModule_Create(&definition);
	int err = !module || add_constants(module);

	for (size_t i = 0; !err && i < ARRAY_SIZE(parts); i++)
		err = parts[i](module);
	return err ? NULL : Py_NewRef(module);
}
