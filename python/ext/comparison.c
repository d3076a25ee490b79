/* SPDX-License-Identifier: MIT */
/* Runs a whole comparison, of commands or of the caller's samples, and copies its result. */
#include "frame.h"
#include "writer.h"

#include <sys/eventfd.h>

static const char *const gates[] = {
	[HWT_GATE_PASS] = "pass",
	[HWT_GATE_UNDECIDED] = "undecided",
	[HWT_GATE_FAIL] = "fail",
	[HWT_GATE_UNMEASURED] = "unmeasured",
};

static const char *const tails[] = {
	[HWT_CHANGE_INCONCLUSIVE] = "inconclusive",
	[HWT_CHANGE_LOWER] = "lower",
	[HWT_CHANGE_SAME] = "same",
	[HWT_CHANGE_HIGHER] = "higher",
};

/* The runs */

static int run_commands(void *comparison)
{
	int result;

	while ((result = hwt_comparison_next(comparison, NULL)) > 0) {
		result = hwt_comparison_run(comparison);
		if (result < 0)
			break;
	}
	return result;
}

/* @sample takes the position of a contender, and returns the Frame of one run. */
static bool take_samples(struct hwt_comparison *comparison, PyObject *sample)
{
	struct hwt_comparison_step step = { .size = sizeof(step) };
	int result;

	while ((result = hwt_comparison_next(comparison, &step)) > 0) {
		OWNED PyObject *object = PyObject_CallFunction(sample, "n", step.contender);
		const struct frame *frame = frame_cast(object);

		result = frame ? hwt_comparison_add(comparison, frame->copy, NULL) : ERROR_RAISED;
		if (result < 0)
			break;
	}
	return !result || raise_error(result);
}

/* The result */

static PyObject *from_real(double real)
{
	return isnan(real) ? Py_NewRef(Py_None) : PyFloat_FromDouble(real);
}

static PyObject *list_verdicts(struct hwt_comparison *comparison, const char *const *names)
{
	struct hwt_verdict verdict = { .size = sizeof(verdict) };
	OWNED PyObject *list = PyList_New(0);

	for (size_t i = 0; list && hwt_comparison_verdict(comparison, i, &verdict) > 0; i++) {
		if (list_take(list,
			      Py_BuildValue("{sNszsNsNsNszsNsNsNsdszszsN}", "mean_ratio",
					    from_real(verdict.mean_ratio), "tail",
					    tails[verdict.tail], "name", from_text(verdict.name),
					    "baseline", from_text(names[verdict.a]), "benchmark",
					    from_text(names[verdict.b]), "verdict",
					    verdict.change_name, "ratio", from_real(verdict.ratio),
					    "low", from_real(verdict.low), "high",
					    from_real(verdict.high), "tolerance", verdict.tolerance,
					    "gate", gates[verdict.gate], "method", verdict.method,
					    "reason", from_text(verdict.reason))))
			return NULL;
	}
	return Py_XNewRef(list);
}

static PyObject *list_functions(struct hwt_comparison *comparison, const char *const *names)
{
	struct hwt_function_change change = { .size = sizeof(change) };
	OWNED PyObject *list = PyList_New(0);

	for (size_t i = 0; list && hwt_comparison_function(comparison, i, &change) > 0; i++) {
		if (list_take(list,
			      Py_BuildValue("{sNsNsNsNsKsK}", "name", from_text(change.name),
					    "baseline", from_text(names[change.a]), "benchmark",
					    from_text(names[change.b]), "function",
					    from_text(change.function), "baseline_value",
					    change.before, "value", change.after)))
			return NULL;
	}
	return Py_XNewRef(list);
}

/* The frames of the first @contenders, from run @first up to @last or their end, run by run. */
static PyObject *list_frames(struct hwt_comparison *comparison, size_t contenders, size_t first,
			     size_t last)
{
	OWNED PyObject *list = PyList_New(0);

	for (size_t i = 0; list && contenders && first + i / contenders <= last; i++) {
		const struct hwt_frame *frame = NULL;
		const int result = hwt_comparison_frame(comparison, i % contenders,
							first + i / contenders, &frame);

		if (!result)
			break;
		if (list_take(list, frame_copy(result, frame)))
			return NULL;
	}
	return Py_XNewRef(list);
}

static int write_result(void *comparison, struct hwt_writer *writer)
{
	return hwt_comparison_write(comparison, HWT_COMPARISON_RESULT, writer);
}

static PyObject *write_formats(struct hwt_comparison *comparison, uint32_t width)
{
	static const char *const formats[] = { "table", "markdown", "jsonl", "csv" };
	const struct hwt_meta meta = { .size = sizeof(meta), .command = "compare" };
	OWNED PyObject *dict = PyDict_New();

	for (size_t i = 0; dict && i < ARRAY_SIZE(formats); i++) {
		const struct hwt_writer_options options = { .format = formats[i],
							    .width = width,
							    .meta = &meta };
		OWNED PyObject *text = write_with(options, write_result, comparison);

		if (!text || PyDict_SetItemString(dict, formats[i], text))
			return NULL;
	}
	return Py_XNewRef(dict);
}

static PyObject *list_cells(const char *const *cells, size_t count)
{
	OWNED PyObject *list = PyList_New(0);

	for (size_t i = 0; list && i < count; i++) {
		if (list_take(list, from_text(cells[i] ?: "")))
			return NULL;
	}
	return Py_XNewRef(list);
}

static PyObject *finish(struct hwt_comparison *comparison, size_t count, uint32_t width)
{
	struct hwt_comparison_result result = { .size = sizeof(result) };
	const int err = WITHOUT_GIL(hwt_comparison_finish(comparison, &result));
	OWNED PyObject *texts = err ? raise_error(err) : write_formats(comparison, width);
	OWNED PyObject *runs = texts ? list_frames(comparison, count, 1, SIZE_MAX) : NULL;

	if (!runs)
		return NULL;
	return Py_BuildValue(
		"{sNsOsOsNsNsNsNsNsNsnszsNsNsNsN}", "finding", from_text(result.finding_text),
		"texts", texts, "runs", runs, "functions", list_functions(comparison, result.names),
		"medians", list_frames(comparison, result.contender_count, 0, 0), "verdicts",
		list_verdicts(comparison, result.names), "names",
		list_cells(result.names, result.contender_count), "tags",
		list_cells(result.tags, result.contender_count), "cells",
		list_cells(result.cells, result.row_count * result.column_count), "columns",
		result.column_count, "gate", gates[result.gate], "gate_text",
		from_text(result.gate_text), "method_text", from_text(result.method_text), "error",
		from_text(result.error), "warnings", from_texts(result.warnings));
}

static PyObject *run_all(const struct hwt_comparison_options *options, PyObject *sample,
			 uint32_t width)
{
	const int *interrupt_fd = options->workload->interrupt_fd;
	struct hwt_comparison *comparison = NULL;
	const int err = WITHOUT_GIL(hwt_comparison_new(options, &comparison));
	PyObject *result = NULL;

	if (err)
		return raise_error(err);
	if (options->commands ? run_interruptibly(run_commands, comparison, *interrupt_fd)
			      : take_samples(comparison, sample))
		result = finish(comparison, options->count, width);
	/* It may wait for a cleanup. */
	Py_BEGIN_ALLOW_THREADS;
	hwt_comparison_free(comparison);
	Py_END_ALLOW_THREADS;
	return result;
}

static PyObject *compare(PyObject *module UNUSED, PyObject *args, PyObject *kwargs)
{
	int interrupt_fd;
	struct hwt_events_options machine = { 0 };
	struct hwt_workload_options workload = { sizeof(workload), .interrupt_fd = &interrupt_fd,
						 .flags = HWT_WORKLOAD_HOLD_MEMORY };
	struct hwt_comparison_options options = { sizeof(options), .machine = &machine,
						  .workload = &workload };
	OWNED_TEXTS struct texts preparations = { 0 };
	OWNED_TEXTS struct texts environment = { 0 };
	OWNED_TEXTS struct texts setups = { 0 };
	OWNED_TEXTS struct texts cleanups = { 0 };
	OWNED_TEXTS struct texts inputs = { 0 };
	OWNED_TEXTS struct texts chosen = { 0 };
	OWNED_TEXTS struct texts commands = { 0 };
	OWNED_TEXTS struct texts names = { 0 };
	PyObject *sample = Py_None;
	PyObject *result;
	uint32_t width;

	if (!PyArg_ParseTupleAndKeywords(
		    args, kwargs, "O&O&O&KIiKKdddI|OKO&O&O&O&O&O&O&O&O&O&O&O&II",
		    KEYWORDS("names", "machine", "baseline", "flags", "runs", "warmup",
			     "max_time_ns", "seed", "confidence", "tolerance", "fail_above",
			     "width", "sample", "loops", "commands", "preparations", "events",
			     "environment", "directory", "setups", "cleanups", "inputs", "cpus",
			     "region", "saved", "value_names", "least_runs", "most_runs"),
		    to_texts, &names, to_machine, &machine, to_text, &options.baseline,
		    &options.flags, &options.runs, &options.warmup, &options.max_time_ns,
		    &options.seed, &options.confidence, &options.tolerance, &options.fail_above,
		    &width, &sample, &options.loops, to_texts, &commands, to_texts, &preparations,
		    to_events, &options.events, to_texts, &environment, to_text,
		    &workload.directory, to_texts, &setups, to_texts, &cleanups, to_texts, &inputs,
		    to_text, &options.cpus, to_text, &options.region, to_text, &options.saved,
		    to_texts, &chosen, &options.least_runs, &options.most_runs))
		return NULL;
	options.count = names.count;
	options.names = names.items;
	options.commands = commands.items;
	options.preparations = preparations.items;
	options.setups = setups.items;
	options.cleanups = cleanups.items;
	options.inputs = inputs.items;
	options.value_names = chosen.items;
	options.value_count = chosen.count;
	workload.environment = environment.items;
	interrupt_fd = eventfd(0, EFD_CLOEXEC);
	if (interrupt_fd < 0)
		return raise_message(-EMFILE, "too many files are open; raise ulimit -n");
	result = run_all(&options, sample, width);
	close(interrupt_fd);
	return result;
}

int comparison_add(PyObject *module)
{
	static PyMethodDef functions[] = { { "compare", WITH_KEYWORDS(compare), NULL }, { 0 } };

	return PyModule_AddFunctions(module, functions);
}
