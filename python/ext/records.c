/* SPDX-License-Identifier: MIT */
/* The readings of frames for Python: as a dict for each, or as a column for each field. */
#include "row.h"

enum {
	CACHED_TEXTS = 256
};

/* The names of the fields, made when they are first needed. */
static PyObject *keys[MOST_FIELDS];

static PyObject *key_of(const struct cell *cell)
{
	if (!keys[cell->field])
		keys[cell->field] = PyUnicode_InternFromString(cell->name);
	return keys[cell->field];
}

/* Most texts repeat from row to row, so each is converted about once. */
struct text_pool {
	PyObject *strings; /* a list */
	struct pooled_text {
		const char *text;
		Py_ssize_t position;
	} cache[CACHED_TEXTS];
};

/* The position of @text among the pool's strings, or -1. */
static Py_ssize_t pool_text(struct text_pool *pool, const char *text)
{
	struct pooled_text *cached;
	size_t hash = 0;

	for (const char *at = text; *at; at++)
		hash = hash * 31 + (unsigned char)*at;
	cached = &pool->cache[hash % CACHED_TEXTS];
	if (cached->text && !strcmp(cached->text, text))
		return cached->position;
	*cached = (struct pooled_text){ text, PyList_Size(pool->strings) };
	return list_take(pool->strings, from_text(text)) ? -1 : cached->position;
}

/* Dicts */

struct dict_builder {
	PyObject *list;
	struct text_pool pool;
};

static PyObject *from_cell(struct text_pool *pool, const struct cell *cell)
{
	Py_ssize_t position;

	if (cell->type == CELL_WHOLE)
		return PyLong_FromUnsignedLongLong(cell->whole);
	if (cell->type == CELL_SIGNED)
		return PyLong_FromLongLong(cell->number);
	if (cell->type == CELL_REAL)
		return PyFloat_FromDouble(cell->real);
	if (cell->type == CELL_BOOLEAN)
		return PyBool_FromLong(cell->number);
	position = pool_text(pool, cell->text);
	return position < 0 ? NULL : Py_XNewRef(PyList_GetItem(pool->strings, position));
}

static int add_dict(void *data, const struct row *row, enum scope scope UNUSED)
{
	struct dict_builder *builder = data;
	OWNED PyObject *dict = PyDict_New();

	for (size_t i = 0; dict && i < row->count; i++) {
		OWNED PyObject *value = from_cell(&builder->pool, &row->cells[i]);
		PyObject *key = value ? key_of(&row->cells[i]) : NULL;

		if (!key || PyDict_SetItem(dict, key, value))
			return ERROR_RAISED;
	}
	return list_take(builder->list, Py_XNewRef(dict));
}

static PyObject *records(PyObject *module UNUSED, PyObject *frames)
{
	OWNED PyObject *list = PyList_New(0);
	OWNED PyObject *strings = PyList_New(0);
	struct dict_builder builder = { list, { .strings = strings } };

	return !list || !strings || rows_for_each(frames, add_dict, &builder) ? NULL
									      : Py_NewRef(list);
}

/* Columns */

/* Two bytearrays: an enum cell_type for each row, and its 8 bytes. A text is its position. */
struct column {
	const char *name;
	PyObject *types;
	PyObject *values;
	char *type_bytes;
	uint64_t *words;
};

struct column_builder {
	int scope; /* of the rows that are wanted, or -1 for all */
	size_t capacity;
	size_t count;
	char *scopes;
	struct column columns[MOST_FIELDS];
	struct text_pool pool;
};

static PyObject *zeroed_bytearray(size_t size)
{
	return PyObject_CallFunction((PyObject *)&PyByteArray_Type, "n", (Py_ssize_t)size);
}

static int open_column(struct column *column, const char *name, size_t capacity)
{
	column->name = name;
	column->types = zeroed_bytearray(capacity);
	column->values = column->types ? zeroed_bytearray(capacity * sizeof(uint64_t)) : NULL;
	if (!column->values)
		return ERROR_RAISED;
	column->type_bytes = PyByteArray_AsString(column->types);
	column->words = (uint64_t *)PyByteArray_AsString(column->values);
	return 0;
}

static int add_to_columns(void *data, const struct row *row, enum scope scope)
{
	struct column_builder *builder = data;

	if (builder->scope >= 0 && builder->scope != (int)scope)
		return 0;
	for (const struct cell *cell = row->cells; cell < row->cells + row->count; cell++) {
		struct column *column = &builder->columns[cell->field];
		const Py_ssize_t position =
			cell->type == CELL_TEXT ? pool_text(&builder->pool, cell->text) : 0;

		if (position < 0 ||
		    (!column->words && open_column(column, cell->name, builder->capacity)))
			return ERROR_RAISED;
		column->type_bytes[builder->count] = (char)cell->type;
		column->words[builder->count] =
			cell->type == CELL_TEXT ? (uint64_t)position : cell->whole;
	}
	builder->scopes[builder->count++] = (char)scope;
	return 0;
}

static int count_readings(PyObject *frames, size_t *count)
{
	for (Py_ssize_t i = 0; i < PyTuple_Size(frames); i++) {
		const struct frame *frame = frame_cast(PyTuple_GetItem(frames, i));

		if (!frame)
			return ERROR_RAISED;
		*count += hwt_frame_size(frame->copy);
	}
	return 0;
}

/* Returns (rows, scopes, texts, [(name, types, values)]). The arrays may have room for more rows.
 */
static PyObject *columns(PyObject *module UNUSED, PyObject *args)
{
	OWNED PyObject *list = PyList_New(0);
	OWNED PyObject *strings = Py_BuildValue("[O]", Py_None); /* for a cell that is absent */
	OWNED PyObject *scopes = NULL;
	struct column_builder builder = { .pool.strings = strings };
	PyObject *frames;
	int err;

	if (!list || !strings ||
	    !PyArg_ParseTuple(args, "O!i", &PyTuple_Type, &frames, &builder.scope) ||
	    count_readings(frames, &builder.capacity) ||
	    !(scopes = zeroed_bytearray(builder.capacity)))
		return NULL;
	builder.scopes = PyByteArray_AsString(scopes);
	err = rows_for_each(frames, add_to_columns, &builder);
	for (unsigned int field = 0; field < MOST_FIELDS; field++) {
		OWNED PyObject *types = builder.columns[field].types;
		OWNED PyObject *values = builder.columns[field].values;

		if (!err && values)
			err = list_take(list, Py_BuildValue("sOO", builder.columns[field].name,
							    types, values));
	}
	return err ? NULL : Py_BuildValue("nOOO", (Py_ssize_t)builder.count, scopes, strings, list);
}

int records_add(PyObject *module)
{
	static PyMethodDef functions[] = {
		{ "records", records, METH_O, NULL },
		{ "columns", columns, METH_VARARGS, NULL },
		{ 0 },
	};

	return PyModule_AddFunctions(module, functions);
}
