/* SPDX-License-Identifier: MIT */
/* Reads saved results, and adds them up over time while the reader can still tell of damage. */
#include "frame.h"

#include <sys/mman.h>

enum {
	/* Getting the GIL back may take 5 ms, so it is released once for so many frames. */
	BATCH_FRAMES = 1024
};

struct loader {
	struct hwt_reader *reader;
	struct hwt_accumulator *labeller; /* adds the host, and numbers the runs of several files */
	struct hwt_accumulator *totals;
	struct hwt_frame *batch[BATCH_FRAMES];
	size_t batch_count;
	PyObject *frames;
	PyObject *records;
	PyObject *damage;
	PyObject *meta;
	/* Of the current file: its last interval, and its last total. */
	const struct frame *interval;
	struct frame *total;
};

static PyObject *from_field(const struct hwt_saved_field *field)
{
	if (!field->value || field->is_text)
		return from_text(field->value);
	if (*field->value == 't' || *field->value == 'f')
		return PyBool_FromLong(*field->value == 't');
	return PyObject_CallFunction(
		(PyObject *)(strpbrk(field->value, ".eE") ? &PyFloat_Type : &PyLong_Type), "s",
		field->value);
}

static PyObject *from_record(const char *type, const struct hwt_saved_field *fields, size_t count)
{
	OWNED PyObject *dict = Py_BuildValue("{sN}", "record", from_text(type));

	for (size_t i = 0; dict && i < count; i++) {
		OWNED PyObject *key = from_text(fields[i].name);
		OWNED PyObject *value = key ? from_field(&fields[i]) : NULL;

		if (!value || PyDict_SetItem(dict, key, value))
			return NULL;
	}
	return Py_XNewRef(dict);
}

static int keep_record(void *data, const char *type, const struct hwt_saved_field *fields,
		       size_t count)
{
	const PyGILState_STATE state = PyGILState_Ensure();
	const struct loader *loader = data;
	const int err = list_take(loader->records, from_record(type, fields, count));

	PyGILState_Release(state);
	return err;
}

static int keep_meta(struct loader *loader)
{
	struct hwt_reader_info info = { .size = sizeof(info) };

	if (loader->meta)
		return 0;
	hwt_reader_get_info(loader->reader, &info);
	loader->meta = Py_BuildValue(
		"{sNsNsNsNsNsK}", "command", from_text(info.meta->command), "argv",
		from_texts(info.meta->argv), "host", from_text(info.meta->host), "kernel",
		from_text(info.meta->kernel), "cpu_model", from_text(info.meta->cpu_model),
		"started_ns", info.meta->started_unix_ns);
	return loader->meta ? 0 : ERROR_RAISED;
}

static int add_to_batch(struct loader *loader, const struct hwt_frame *frame)
{
	const struct hwt_frame *labelled = frame;
	int result =
		loader->labeller ? hwt_accumulator_add(loader->labeller, frame, loader->reader) : 1;

	if (result > 0 && loader->labeller)
		result = hwt_accumulator_next(loader->labeller, &labelled);
	if (result > 0 && !(result = hwt_frame_copy(labelled, &loader->batch[loader->batch_count])))
		loader->batch_count++;
	return result ? result : hwt_accumulator_add(loader->totals, frame, loader->reader);
}

/* Returns 1 if the batch is full, and 0 at the end of the file. */
static int fill_batch(struct loader *loader, size_t size)
{
	while (loader->batch_count < size) {
		const struct hwt_frame *frame;
		int result = hwt_reader_next(loader->reader, &frame);

		if (result <= 0 || (result = add_to_batch(loader, frame)) < 0)
			return result;
	}
	return 1;
}

static struct hwt_frame_info info_of(const struct frame *frame)
{
	struct hwt_frame_info info = { .size = sizeof(info) };

	hwt_frame_get_info(frame->copy, &info);
	return info;
}

/* Each benchmark and each process's regions have runs of their own, and so has each rank. */
static bool are_of_one_run(const struct frame *earlier, const struct frame *later)
{
	const uint64_t own_runs = HWT_BY(HWT_LABEL_BENCHMARK) | HWT_BY(HWT_LABEL_REGION);
	const struct hwt_reading *a = earlier ? hwt_frame_reading(earlier->copy, 0) : NULL;
	const struct hwt_reading *b = hwt_frame_reading(later->copy, 0);
	int64_t ranks[2] = { -1, -1 };

	if (!a || !b || info_of(earlier).run != info_of(later).run ||
	    (info_of(earlier).split | info_of(later).split) & own_runs)
		return false;
	hwt_reading_label_number(a, HWT_LABEL_RANK, &ranks[0]);
	hwt_reading_label_number(b, HWT_LABEL_RANK, &ranks[1]);
	return ranks[0] == ranks[1] && !strcmp(hwt_reading_label_text(a, HWT_LABEL_HOST) ?: "",
					       hwt_reading_label_text(b, HWT_LABEL_HOST) ?: "");
}

/* The total of a stream repeats its intervals, and that of a query is a part of the next total. */
static void mark_repeats(struct loader *loader, struct frame *frame)
{
	struct frame *total = loader->total;

	if (are_of_one_run(total, frame) &&
	    (info_of(frame).span == HWT_SPAN_INTERVAL ||
	     (info_of(frame).start_ns <= info_of(total).start_ns &&
	      hwt_frame_time_ns(frame->copy) > hwt_frame_time_ns(total->copy))))
		total->is_repeated = true;
	if (info_of(frame).span == HWT_SPAN_INTERVAL) {
		loader->interval = frame;
	} else {
		frame->is_repeated = are_of_one_run(loader->interval, frame);
		loader->total = frame;
	}
}

static int keep_batch(struct loader *loader)
{
	int err = loader->batch_count ? keep_meta(loader) : 0;

	for (size_t i = 0; i < loader->batch_count; i++) {
		PyObject *frame = frame_take(0, loader->batch[i]);

		if (!list_take(loader->frames, frame))
			mark_repeats(loader, (struct frame *)frame);
		else
			err = ERROR_RAISED;
	}
	loader->batch_count = 0;
	return err;
}

static int read_frames(struct loader *loader)
{
	int result;

	loader->interval = loader->total = NULL;
	do {
		/* The first frame comes alone, since the reader has only the latest meta record. */
		result = WITHOUT_GIL(fill_batch(loader, loader->meta ? BATCH_FRAMES : 1));
		if (result == -EBADMSG || result == -EEXIST)
			result = list_take(loader->damage, from_text(hwt_error_message())) ?: 1;
		if (result < 0 && result != -EINTR)
			return result;
		if (keep_batch(loader) || PyErr_CheckSignals())
			return ERROR_RAISED;
	} while (result);
	if (loader->labeller)
		result = hwt_accumulator_add(loader->labeller, NULL, loader->reader);
	return result ?: hwt_accumulator_add(loader->totals, NULL, loader->reader) ?: keep_meta(loader);
}

/* A reader takes only files. Returns the descriptor of one that holds @contents. */
static int open_contents(PyObject *contents)
{
	const int fd = memfd_create("hwtally", MFD_CLOEXEC);
	const Py_ssize_t size = PyByteArray_Size(contents);

	if (fd >= 0 && pwrite(fd, PyByteArray_AsString(contents), (size_t)size, 0) == size)
		return fd;
	raise_message(fd < 0 ? -errno : -ENOMEM, "cannot hold the input in a temporary file");
	if (fd >= 0)
		close(fd);
	return ERROR_RAISED;
}

/* @source is a path as bytes, or the contents as a bytearray. */
static int read_source(struct loader *loader, PyObject *source)
{
	struct hwt_reader_options options = { sizeof(options), keep_record, loader, .fd = -1 };
	const char *path = NULL;
	int err = 0;

	if (PyByteArray_Check(source) ? (options.fd = open_contents(source)) < 0
				      : !to_text(source, (void *)&path))
		return ERROR_RAISED;
	/* The open of a FIFO waits for its writer. */
	do
		err = PyErr_CheckSignals()
			      ? ERROR_RAISED
			      : WITHOUT_GIL(hwt_reader_open(path, &options, &loader->reader));
	while (err == -EINTR);
	if (!err)
		err = read_frames(loader);
	hwt_reader_close(loader->reader);
	loader->reader = NULL;
	if (options.fd >= 0)
		close(options.fd);
	return err;
}

static int new_accumulators(struct loader *loader, bool has_several_files)
{
	struct hwt_accumulator_options options = { .size = sizeof(options) };
	int err;

	if (has_several_files)
		options.flags = HWT_ACCUMULATOR_SEVERAL_FILES | HWT_ACCUMULATOR_EACH_RANK;
	options.flags |= HWT_ACCUMULATOR_THROTTLING;
	err = hwt_accumulator_new(&options, &loader->totals);
	options.flags &= ~(uint32_t)HWT_ACCUMULATOR_THROTTLING;
	options.mode = HWT_ACCUMULATE_FRAMES;
	return err || !has_several_files ? err : hwt_accumulator_new(&options, &loader->labeller);
}

/* Returns (frames, totals, records, damage, meta). */
static PyObject *read_function(PyObject *module UNUSED, PyObject *sources)
{
	OWNED PyObject *frames = PyList_New(0);
	OWNED PyObject *records = PyList_New(0);
	OWNED PyObject *damage = PyList_New(0);
	struct loader loader = { .frames = frames, .records = records, .damage = damage };
	const Py_ssize_t count = frames && records && damage ? PyTuple_Size(sources) : -1;
	int err = count < 0 ? ERROR_RAISED : new_accumulators(&loader, count > 1);
	PyObject *all;

	for (Py_ssize_t i = 0; !err && i < count; i++)
		err = read_source(&loader, PyTuple_GetItem(sources, i));
	all = err ? raise_error(err)
		  : Py_BuildValue("ONOOO", frames, frame_list_sums(loader.totals), records, damage,
				  loader.meta);
	while (loader.batch_count)
		hwt_frame_free(loader.batch[--loader.batch_count]);
	hwt_accumulator_free(loader.labeller);
	hwt_accumulator_free(loader.totals);
	Py_XDECREF(loader.meta);
	return all;
}

int reader_add(PyObject *module)
{
	static PyMethodDef functions[] = { { "read", read_function, METH_O, NULL }, { 0 } };

	return PyModule_AddFunctions(module, functions);
}
