/* SPDX-License-Identifier: MIT */
/* Measures a snippet of assembly. A new parameter is a row of `settings`. */
#include "frame.h"

#include <sys/eventfd.h>

/* @value is (form, code or path, is_path). */
static int set_piece(struct hwt_bench *bench, unsigned int piece, PyObject *value)
{
	enum hwt_bench_form form;
	const char *bytes;
	Py_ssize_t size;
	int is_path;

	if (!PyArg_ParseTuple(value, "Iy#p", &form, &bytes, &size, &is_path))
		return ERROR_RAISED;
	return is_path ? WITHOUT_GIL(hwt_bench_load_code(bench, piece, form, bytes))
		       : hwt_bench_set_code(bench, piece, form, bytes, (size_t)size);
}

/* @value is (text or path, is_path). */
static int set_text(struct hwt_bench *bench, unsigned int which, PyObject *value)
{
	const char *text;
	int is_path;

	if (!PyArg_ParseTuple(value, "yp", &text, &is_path))
		return ERROR_RAISED;
	return is_path ? WITHOUT_GIL(hwt_bench_load_text(bench, which, text))
		       : hwt_bench_set_text(bench, which, text);
}

static int set_number(struct hwt_bench *bench, unsigned int which, PyObject *value)
{
	const long long number = PyLong_AsLongLong(value);

	return PyErr_Occurred() ? ERROR_RAISED : hwt_bench_set_number(bench, which, number);
}

static const struct setting {
	const char *name;
	int (*set)(struct hwt_bench *bench, unsigned int which, PyObject *value);
	unsigned int which;
} settings[] = {
	{ "code", set_piece, HWT_BENCH_CODE },
	{ "init", set_piece, HWT_BENCH_INIT },
	{ "late_init", set_piece, HWT_BENCH_LATE_INIT },
	{ "one_time_init", set_piece, HWT_BENCH_ONE_TIME_INIT },
	{ "name", set_text, HWT_BENCH_NAME },
	{ "assembler", set_text, HWT_BENCH_ASSEMBLER },
	{ "config", set_text, HWT_BENCH_CONFIG },
	{ "msr_config", set_text, HWT_BENCH_MSR_CONFIG },
	{ "msr_device", set_text, HWT_BENCH_MSR_DEVICE },
	{ "measurements", set_number, HWT_BENCH_MEASUREMENTS },
	{ "warm_up_count", set_number, HWT_BENCH_WARM_UP_COUNT },
	{ "initial_warm_up_count", set_number, HWT_BENCH_INITIAL_WARM_UP_COUNT },
	{ "unroll_count", set_number, HWT_BENCH_UNROLL_COUNT },
	{ "loop_count", set_number, HWT_BENCH_LOOP_COUNT },
	{ "alignment_offset", set_number, HWT_BENCH_ALIGNMENT_OFFSET },
	{ "aggregate", set_number, HWT_BENCH_AGGREGATE },
	{ "cpu", set_number, HWT_BENCH_CPU },
	{ "user_mode", set_number, HWT_BENCH_USER_MODE },
	{ "kernel_mode", set_number, HWT_BENCH_KERNEL_MODE },
	{ "memory_size", set_number, HWT_BENCH_MEMORY_SIZE },
	{ "timeout", set_number, HWT_BENCH_TIMEOUT_MS },
	{ "fixed_counters", set_number, HWT_BENCH_FIXED_COUNTERS },
	{ "range", set_number, HWT_BENCH_RANGE },
	{ "basic_mode", set_number, HWT_BENCH_BASIC_MODE },
	{ "no_mem", set_number, HWT_BENCH_NO_MEM },
	{ "no_normalization", set_number, HWT_BENCH_NO_NORMALIZATION },
	{ "drain_front_end", set_number, HWT_BENCH_DRAIN_FRONT_END },
	{ "remove_empty_events", set_number, HWT_BENCH_REMOVE_EMPTY_EVENTS },
	{ "allow_msr_writes", set_number, HWT_BENCH_ALLOW_MSR_WRITES },
	{ "code_offset", set_number, HWT_BENCH_CODE_OFFSET },
	{ "memory_from_start", set_number, HWT_BENCH_MEMORY_FROM_START },
	{ "keep_registers", set_number, HWT_BENCH_KEEP_REGISTERS },
	{ "ring_0", set_number, HWT_BENCH_RING_0 },
	{ "keep_memory", set_number, HWT_BENCH_KEEP_MEMORY },
};

/* It takes each setting that it knows out of the dict @given. */
static int configure(struct hwt_bench *bench, PyObject *given)
{
	OWNED PyObject *message = NULL;
	Py_ssize_t position = 0;
	PyObject *unknown;
	int err = 0;

	for (size_t i = 0; !err && i < ARRAY_SIZE(settings); i++) {
		PyObject *value = PyDict_GetItemString(given, settings[i].name);

		if (value && !(err = settings[i].set(bench, settings[i].which, value)))
			PyDict_DelItemString(given, settings[i].name);
	}
	if (err || !PyDict_Next(given, &position, &unknown, NULL))
		return err;
	message = PyUnicode_FromFormat("bench() has no parameter %A; see help(hwtally.bench)",
				       unknown);
	if (message)
		raise_message(-EINVAL, PyUnicode_AsUTF8AndSize(message, NULL));
	return ERROR_RAISED;
}

/* The handle that has the memory of the last call with keep_memory. The GIL guards it. */
static struct hwt_bench *keeper;

/* Whatever it returns, end *@bench with close_bench(). */
static int open_bench(PyObject *given, struct hwt_bench **bench, bool *keeps)
{
	PyObject *value = PyDict_GetItemString(given, "keep_memory");

	*keeps = value && PyObject_IsTrue(value) > 0;
	if (!*keeps || !keeper)
		return hwt_bench_new(bench) ?: configure(*bench, given);
	*bench = keeper;
	keeper = NULL;
	return configure(*bench, given);
}

static void close_bench(struct hwt_bench *bench, bool keeps)
{
	if (bench && keeps && !keeper) {
		hwt_bench_reset(bench);
		keeper = bench;
	} else {
		hwt_bench_free(bench);
	}
}

struct run {
	struct hwt_bench *bench;
	const struct hwt_frame *frame;
};

static int measure(void *data)
{
	struct run *run = data;

	return hwt_bench_run(run->bench, &run->frame);
}

static PyObject *bench_function(PyObject *module UNUSED, PyObject *args)
{
	struct hwt_events *events;
	struct run run = { 0 };
	PyObject *frame = NULL;
	PyObject *given;
	bool keeps;
	int err;

	if (!PyArg_ParseTuple(args, "O!O&", &PyDict_Type, &given, to_events, &events))
		return NULL;
	err = open_bench(given, &run.bench, &keeps);
	if (err) {
		raise_error(err);
	} else {
		const int interrupt_fd = eventfd(0, EFD_CLOEXEC);

		hwt_bench_set_events(run.bench, events);
		hwt_bench_set_interrupt_fd(run.bench, interrupt_fd);
		if (run_interruptibly(measure, &run, interrupt_fd))
			frame = frame_copy(0, run.frame);
		close(interrupt_fd);
	}
	close_bench(run.bench, keeps);
	return frame;
}

static PyObject *bench_address(PyObject *module UNUSED, PyObject *args)
{
	struct hwt_bench *bench = NULL;
	uint64_t address = 0;
	const char *name;
	PyObject *given;
	bool keeps;
	int err;

	if (!PyArg_ParseTuple(args, "O!s", &PyDict_Type, &given, &name))
		return NULL;
	err = open_bench(given, &bench, &keeps);
	if (!err)
		err = hwt_bench_get_address(bench, name, &address);
	close_bench(bench, keeps);
	return err ? raise_error(err) : PyLong_FromUnsignedLongLong(address);
}

static PyObject *bench_code(PyObject *module UNUSED, PyObject *args)
{
	struct hwt_bench *bench = NULL;
	const void *bytes = NULL;
	const char *assembly;
	PyObject *code;
	size_t size = 0;
	int err;

	if (!PyArg_ParseTuple(args, "s", &assembly))
		return NULL;
	err = hwt_bench_new(&bench);
	if (!err)
		err = hwt_bench_set_code(bench, HWT_BENCH_CODE, HWT_BENCH_ASSEMBLY, assembly,
					 strlen(assembly));
	if (!err)
		err = WITHOUT_GIL(hwt_bench_get_code(bench, HWT_BENCH_CODE, &bytes, &size));
	code = err ? raise_error(err) : PyBytes_FromStringAndSize(bytes, (Py_ssize_t)size);
	hwt_bench_free(bench);
	return code;
}

int bench_add(PyObject *module)
{
	static PyMethodDef functions[] = {
		{ "bench", bench_function, METH_VARARGS, NULL },
		{ "bench_address", bench_address, METH_VARARGS, NULL },
		{ "bench_code", bench_code, METH_VARARGS, NULL },
		{ 0 },
	};

	return PyModule_AddFunctions(module, functions);
}
