/* SPDX-License-Identifier: MIT */
/* Frames in the library's formats, as bytes or into a file. */
#include "writer.h"

#include "frame.h"

static int append_to_stream(void *stream, const char *bytes, size_t length)
{
	return fwrite(bytes, 1, length, stream) == length ? 0 : -ENOMEM;
}

static int write_all(const struct hwt_writer_options *options,
		     int (*fill)(void *data, struct hwt_writer *writer), void *data)
{
	struct hwt_writer *writer = NULL;
	const int err = hwt_writer_open(options, &writer) ?: fill(data, writer);
	const int close_err = hwt_writer_close(writer, err);

	return err ? err : close_err;
}

PyObject *write_with(struct hwt_writer_options options,
		     int (*fill)(void *data, struct hwt_writer *writer), void *data)
{
	char *text = NULL;
	size_t length = 0;
	FILE *stream = open_memstream(&text, &length);
	PyObject *bytes;
	int err;

	if (!stream)
		return PyErr_NoMemory();
	options.size = sizeof(options);
	options.write = options.path ? NULL : append_to_stream;
	options.write_data = stream;
	err = WITHOUT_GIL(write_all(&options, fill, data));
	if (fclose(stream))
		bytes = PyErr_NoMemory();
	else
		bytes = err ? raise_error(err)
			    : PyBytes_FromStringAndSize(text, (Py_ssize_t)length);
	free(text);
	return bytes;
}

static int write_frames(void *data, struct hwt_writer *writer)
{
	int err = 0;

	for (const struct hwt_frame **frame = data; !err && *frame; frame++)
		err = hwt_writer_write(writer, *frame);
	return err;
}

/* Fills @array, and makes the writer a stream if any frame is an interval. */
static bool list_frames(PyObject *frames, const struct hwt_frame **array, uint64_t *flags)
{
	struct hwt_frame_info info = { .size = sizeof(info) };

	for (Py_ssize_t i = 0; i < PyTuple_Size(frames); i++) {
		const struct frame *frame = frame_cast(PyTuple_GetItem(frames, i));

		if (!frame)
			return false;
		array[i] = frame->copy;
		hwt_frame_get_info(frame->copy, &info);
		*flags |= info.span == HWT_SPAN_INTERVAL ? HWT_WRITER_STREAM : 0;
	}
	return true;
}

static PyObject *write_function(PyObject *module UNUSED, PyObject *args, PyObject *kwargs)
{
	struct hwt_meta meta = { .size = sizeof(meta) };
	struct hwt_writer_options options = { .meta = &meta };
	OWNED_TEXTS struct texts argv = { 0 };
	const struct hwt_frame **array;
	PyObject *bytes = NULL;
	PyObject *frames;
	int is_saved = false;

	if (!PyArg_ParseTupleAndKeywords(
		    args, kwargs, "O!O&|O&KIO&O&O&O&O&O&Kp",
		    KEYWORDS("frames", "format", "path", "flags", "width", "command", "subject",
			     "argv", "host", "kernel", "cpu_model", "started_ns", "is_saved"),
		    &PyTuple_Type, &frames, to_text, &options.format, to_text, &options.path,
		    &options.flags, &options.width, to_text, &meta.command, to_text, &meta.subject,
		    to_texts, &argv, to_text, &meta.host, to_text, &meta.kernel, to_text,
		    &meta.cpu_model, &meta.started_unix_ns, &is_saved))
		return NULL;
	meta.argv = argv.items;
	meta.flags = is_saved ? HWT_META_SAVED : 0;
	array = PyMem_Calloc((size_t)PyTuple_Size(frames) + 1, sizeof(const struct hwt_frame *));
	if (!array)
		return PyErr_NoMemory();
	if (list_frames(frames, array, &options.flags))
		bytes = write_with(options, write_frames, (void *)array);
	PyMem_Free((void *)array);
	return bytes;
}

int writer_add(PyObject *module)
{
	static PyMethodDef functions[] = { { "write", WITH_KEYWORDS(write_function), NULL },
					   { 0 } };

	return PyModule_AddFunctions(module, functions);
}
