/* SPDX-License-Identifier: MIT */
/* Topdown: gives each run of a top-down analysis its events, and analyses their frames. */
#include "frame.h"
#include "handle.h"

static void release(void *topdown)
{
	hwt_topdown_free(topdown);
}

/* Ids come as the bytes of an array of int. */
static PyObject *topdown_new(PyTypeObject *type, PyObject *args, PyObject *kwargs UNUSED)
{
	struct hwt_counters_options target = { .size = sizeof(target) };
	struct hwt_topdown_options options = { .size = sizeof(options), .counters = &target };
	OWNED_TEXTS struct texts argv = { 0 };
	struct hwt_topdown *topdown;
	int drills;
	int err;

	if (!PyArg_ParseTuple(args, "IpO&y#y#O&", &options.level, &drills, to_texts, &argv,
			      &target.pids, &target.pid_count, &target.tids, &target.tid_count,
			      to_text, &target.cpus))
		return NULL;
	options.flags = drills ? HWT_TOPDOWN_DRILL : 0;
	options.argv = argv.items;
	target.pid_count /= sizeof(int);
	target.tid_count /= sizeof(int);
	err = hwt_topdown_new(&options, &topdown);
	return err ? raise_error(err) : (PyObject *)handle_new(type, topdown, release, NULL);
}

static PyObject *topdown_add_nodes(struct handle *self, PyObject *list)
{
	struct hwt_events *events = NULL;

	if (list == Py_None ? !PyErr_BadArgument() : !to_events(list, &events))
		return NULL;
	return none_or_raise(LOCKED(self, hwt_topdown_add_nodes(self->object, events)));
}

/* Returns whether to drill on, which must be decided while @frame is there. */
static int analyse_copy(struct hwt_topdown *topdown, const struct hwt_frame *frame,
			struct hwt_frame **copy)
{
	return hwt_topdown_analyse(topdown, frame, &frame) ?: hwt_frame_copy(frame, copy) ?: hwt_topdown_drill(topdown);
}

static PyObject *topdown_analyse(struct handle *self, PyObject *object)
{
	const struct frame *frame = frame_cast(object);
	struct hwt_frame *copy = NULL;
	int result;

	if (!frame)
		return NULL;
	result = LOCKED(self, analyse_copy(self->object, frame->copy, &copy));
	if (result < 0) {
		hwt_frame_free(copy);
		return raise_error(result);
	}
	return Py_BuildValue("NO", frame_take(0, copy), result ? Py_True : Py_False);
}

int topdown_add(PyObject *module)
{
	static PyMethodDef methods[] = {
		{ "add_nodes", (PyCFunction)topdown_add_nodes, METH_O, NULL },
		{ "analyse", (PyCFunction)topdown_analyse, METH_O, NULL },
		{ 0 },
	};
	static PyType_Slot slots[] = {
		{ Py_tp_new, topdown_new },
		{ Py_tp_dealloc, handle_dealloc },
		{ Py_tp_methods, methods },
		{ 0 },
	};
	static PyType_Spec spec = { "hwtally._hwtally.Topdown", sizeof(struct handle),
				    .slots = slots };

	return add_type(module, &spec, NULL);
}
