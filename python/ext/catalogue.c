/* SPDX-License-Identifier: MIT */
/* The events and metrics that a machine knows by name, and its number of counters. */
#include "module.h"

static PyObject *from_entry(const struct hwt_entry *entry)
{
	const int takes_counter = hwt_entry_takes_counter(entry);

	return Py_BuildValue(
		"{sNsssNsNsssN}", "name", from_text(hwt_entry_name(entry)), "kind",
		hwt_entry_kind(entry) == HWT_KIND_METRIC ? "metric" : "event", "description",
		from_text(hwt_entry_description(entry)), "takes_counter",
		takes_counter < 0 ? Py_NewRef(Py_None) : PyBool_FromLong(takes_counter), "status",
		hwt_status_name(hwt_entry_status(entry)), "reason",
		from_text(hwt_entry_reason(entry)));
}

/* Only a PMU that was asked for by name must exist. */
static PyObject *from_counters(int result, const char *pmu)
{
	if (result == -ENODATA || (result == -ENODEV && !pmu))
		Py_RETURN_NONE;
	return result < 0 ? raise_error(result) : PyLong_FromLong(result);
}

/* Returns (entries, counters, fixed counters). */
static PyObject *describe(struct hwt_catalogue *catalogue, const char *pmu)
{
	OWNED PyObject *counters = from_counters(hwt_catalogue_counters(catalogue, pmu), pmu);
	OWNED PyObject *entries = counters ? PyList_New(0) : NULL;

	for (size_t i = 0; entries && i < hwt_catalogue_size(catalogue); i++) {
		if (list_take(entries, from_entry(hwt_catalogue_entry(catalogue, i))))
			return NULL;
	}
	if (!entries)
		return NULL;
	return Py_BuildValue("OON", entries, counters,
			     from_counters(hwt_catalogue_fixed_counters(catalogue, pmu), pmu));
}

static PyObject *catalogue_function(PyObject *module UNUSED, PyObject *args)
{
	struct hwt_events_options machine = { 0 };
	struct hwt_catalogue *catalogue = NULL;
	const char *pmu;
	PyObject *all;
	int err;

	if (!PyArg_ParseTuple(args, "O&O&", to_machine, &machine, to_text, &pmu))
		return NULL;
	err = WITHOUT_GIL(hwt_catalogue_new(&machine, &catalogue));
	all = err ? raise_error(err) : describe(catalogue, pmu);
	hwt_catalogue_free(catalogue);
	return all;
}

int catalogue_add(PyObject *module)
{
	static PyMethodDef functions[] = { { "catalogue", catalogue_function, METH_VARARGS, NULL },
					   { 0 } };

	return PyModule_AddFunctions(module, functions);
}
