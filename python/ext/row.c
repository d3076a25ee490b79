/* SPDX-License-Identifier: MIT */
#include "row.h"

#define BY(label) HWT_BY(HWT_LABEL_##label)
#define NUMBER_LABELS ((BY(TID) * 2 - 1) | BY(RANK) | BY(CLUSTER))

enum {
	MOST_SENSORS = 64 /* names and domains */
};

/* Cells. Each call takes the next field, whether that applies or not. */

static void add_cell(struct row *row, struct cell cell, bool applies)
{
	cell.field = row->next_field++;
	if (applies)
		row->cells[row->count++] = cell;
}

static void add_whole(struct row *row, const char *name, uint64_t whole, bool applies)
{
	add_cell(row, (struct cell){ name, .type = CELL_WHOLE, .whole = whole }, applies);
}

static void add_real(struct row *row, const char *name, double real)
{
	add_cell(row, (struct cell){ name, .type = CELL_REAL, .real = real }, !isnan(real));
}

static void add_seconds(struct row *row, const char *name, uint64_t ns, bool applies)
{
	add_real(row, name, applies ? (double)ns / 1e9 : NAN);
}

static void add_text(struct row *row, const char *name, const char *text)
{
	add_cell(row, (struct cell){ name, .type = CELL_TEXT, .text = text }, text);
}

/* @sign is positive for true, negative for false, and 0 if the field does not apply. */
static void add_boolean(struct row *row, const char *name, int sign)
{
	add_cell(row, (struct cell){ name, .type = CELL_BOOLEAN, .whole = sign > 0 }, sign);
}

static void add_labels(struct row *row, const struct hwt_record *record)
{
	const unsigned int first_field = row->next_field;

	for (uint64_t rest = record->labels; rest; rest &= rest - 1) {
		const enum hwt_label label = (enum hwt_label)__builtin_ctzll(rest);
		const union hwt_label_value value = record->label_values[label];
		const char *name = hwt_label_name(label);

		row->next_field = first_field + label;
		if (NUMBER_LABELS & HWT_BY(label))
			add_cell(row,
				 (struct cell){ name, .type = CELL_SIGNED, .number = value.number },
				 true);
		else
			add_text(row, name, value.text);
	}
}

/* A new field of struct hwt_record needs a line here, and one in hwtally/_reading.py. */
static void row_fill(struct row *row, const struct hwt_frame *frame,
		     const struct hwt_frame_info *info, const struct hwt_record *record)
{
	static const char *const kinds[] = { "count", "level", "ratio", "clock" };

	row->count = row->next_field = 0;
	add_text(row, "name", record->name);
	if (record->is_whole)
		add_whole(row, "value", record->whole, true);
	else
		add_real(row, "value", record->value);
	add_text(row, "unit", record->unit);
	add_text(row, "status", hwt_status_name(record->status));
	add_text(row, "reason", record->reason);
	add_real(row, "rate", record->rate);
	add_seconds(row, "time", hwt_frame_time_ns(frame), hwt_frame_time_ns(frame));
	add_seconds(row, "start", info->start_ns, true);
	add_seconds(row, "elapsed", record->elapsed_ns, record->elapsed_ns);
	add_seconds(row, "unix_time", info->unix_ns, info->unix_ns);
	add_whole(row, "run", info->run, info->run);
	add_whole(row, "index", record->index, true);
	add_text(row, "kind", record->kind < ARRAY_SIZE(kinds) ? kinds[record->kind] : NULL);
	add_text(row, "role", record->role);
	add_text(row, "source", record->source);
	add_whole(row, "raw", record->raw, record->has_raw);
	add_whole(row, "enabled_ns", record->enabled_ns, record->has_raw);
	add_whole(row, "running_ns", record->running_ns, record->has_raw);
	add_whole(row, "runs", record->runs, record->runs);
	add_real(row, "stddev", record->stddev);
	add_real(row, "low", record->low);
	add_real(row, "high", record->high);
	add_real(row, "derived", record->derived);
	add_text(row, "derived_unit", record->derived_unit);
	add_text(row, "parent", record->parent);
	add_whole(row, "depth", record->depth, record->depth);
	add_boolean(row, "above_threshold", record->above_threshold);
	add_labels(row, record);
}

/* Scopes. Only sensors, regions and functions have sums beside their parts in one frame. */

struct sensor {
	const char *name;
	const char *domain;
	int depth; /* of its finest readings */
};

struct survey {
	bool has_plain_readings; /* that are no statistics */
	uint64_t part_labels; /* the sums are the readings without these */
	size_t sensor_count;
	struct sensor sensors[MOST_SENSORS];
};

static const char *label_text(const struct hwt_record *record, enum hwt_label label)
{
	return record->labels & HWT_BY(label) ? record->label_values[label].text : "";
}

static int depth_of(const struct hwt_record *record)
{
	return __builtin_popcountll(record->labels & (BY(CPU) | BY(CORE) | BY(DIE) | BY(PACKAGE)));
}

/* NULL if @record is no sensor's. */
static struct sensor *find_sensor(struct survey *survey, const struct hwt_record *record)
{
	const char *domain = label_text(record, HWT_LABEL_DOMAIN);
	struct sensor *sensor = survey->sensors;

	if (!record->role || strcmp(record->role, "sensor") != 0)
		return NULL;
	for (; sensor < survey->sensors + survey->sensor_count; sensor++) {
		if (!strcmp(sensor->name, record->name) && !strcmp(sensor->domain, domain))
			return sensor;
	}
	if (survey->sensor_count == MOST_SENSORS)
		return NULL;
	survey->sensor_count++;
	*sensor = (struct sensor){ record->name, domain, 0 };
	return sensor;
}

static void survey_frame(struct survey *survey, const struct hwt_frame *frame)
{
	struct hwt_record record;

	survey->has_plain_readings = false;
	survey->part_labels = 0;
	survey->sensor_count = 0;
	for (size_t i = 0; hwt_frame_export(frame, i, &record, 1, sizeof(record)); i++) {
		struct sensor *sensor = find_sensor(survey, &record);

		survey->has_plain_readings |= !(record.labels & BY(STATISTIC));
		survey->part_labels |=
			record.labels & (record.labels & BY(REGION) ? BY(TID) : BY(FUNCTION));
		if (sensor && depth_of(&record) > sensor->depth)
			sensor->depth = depth_of(&record);
	}
}

static enum scope scope_of(struct survey *survey, const struct hwt_record *record)
{
	const char *statistic = label_text(record, HWT_LABEL_STATISTIC);
	const struct sensor *sensor = find_sensor(survey, record);

	/* Where the ranks or the runs themselves are missing, one statistic stands for them. */
	if (*statistic)
		return !survey->has_plain_readings &&
				       (!strcmp(statistic, "sum") || !strcmp(statistic, "median"))
			       ? SCOPE_PART
			       : SCOPE_STATISTIC;
	if (sensor)
		return depth_of(record) < sensor->depth ? SCOPE_SUM : SCOPE_PART;
	return survey->part_labels & ~record->labels ? SCOPE_SUM : SCOPE_PART;
}

int rows_for_each(PyObject *frames,
		  int (*visit)(void *data, const struct row *row, enum scope scope), void *data)
{
	const bool has_several = PyTuple_Size(frames) > 1;
	struct hwt_frame_info info = { .size = sizeof(info) };
	struct hwt_record record;
	struct survey survey;
	struct row row;
	int err = 0;

	for (Py_ssize_t at = 0; !err && at < PyTuple_Size(frames); at++) {
		const struct frame *frame = frame_cast(PyTuple_GetItem(frames, at));

		if (!frame || PyErr_CheckSignals())
			return ERROR_RAISED;
		hwt_frame_get_info(frame->copy, &info);
		survey_frame(&survey, frame->copy);
		for (size_t i = 0;
		     !err && hwt_frame_export(frame->copy, i, &record, 1, sizeof(record)); i++) {
			const enum scope scope = scope_of(&survey, &record);

			row_fill(&row, frame->copy, &info, &record);
			err = visit(data, &row,
				    frame->is_repeated && has_several && scope == SCOPE_PART
					    ? SCOPE_SUM
					    : scope);
		}
	}
	return PyErr_Occurred() ? ERROR_RAISED : err;
}
