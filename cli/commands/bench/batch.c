/* SPDX-License-Identifier: MIT */
/* --batch: a table of snippets, whose further columns are flags. */
#include <ctype.h>
#include <string.h>

#include "commands/bench/bench.h"

/* A column that is a flag. */
struct flag_column {
	int position;
	const struct option *option;
	size_t offset; /* in a struct bench_request */
};

struct bench_batch {
	struct bench_runner *runner;
	struct table table;
	VEC(struct flag_column) columns;
	int code_position; /* -1 if the command line gives the code */
	size_t rows_done;
	struct text default_name; /* the name of a row that has none */
};

_Static_assert(offsetof(struct bench_settings, request) == 0, "a flag's offset serves for both");

/* Headings that are no flag's name. With a dash, "-code" is the flag, which takes a file. */
static const struct {
	char heading[16];
	char flag[24];
} synonyms[] = {
	{ "code", "asm" },
	{ "init", "asm_init" },
	{ "late_init", "asm_late_init" },
	{ "one_time_init", "asm_one_time_init" },
	{ "e", "event" },
	{ "events", "event" },
	{ "m", "metrics" },
};

/* Only whole names count, since a column of notes could be any flag's prefix. */
static bool find_flag(const char *heading, struct flag_column *column)
{
	static const struct option_syntax syntax = { .groups = bench_option_groups,
						     .one_dash_groups = BENCH_ONE_DASH_GROUPS };
	const bool has_dash = *heading == '-';
	char folded[32] = "";
	const char *name = folded;

	heading += strspn(heading, "-");
	for (size_t i = 0; heading[i] && i < sizeof(folded) - 1; i++)
		folded[i] = (char)(heading[i] == ' ' ? '_' : tolower((unsigned char)heading[i]));
	for (size_t i = 0; i < ARRAY_SIZE(synonyms); i++) {
		if (!strcmp(folded, synonyms[i].heading) && !(has_dash && !strcmp(folded, "code")))
			name = synonyms[i].flag;
	}
	/* Tables that are older than --kernel use this word for their notes. */
	if (!has_dash && !strcmp(name, "kernel"))
		return false;
	column->option = options_find(&syntax, name, &column->offset);
	return column->option &&
	       column->offset < offsetof(struct bench_request, events.metric_files);
}

static int read_columns(struct bench_batch *batch)
{
	const size_t code_offset = offsetof(struct bench_request, pieces[HWT_BENCH_CODE]);
	const struct table *table = &batch->table;
	struct text others = { 0 };
	int err = 0;

	batch->code_position = -1;
	for (size_t i = 0; !err && i < table->columns.count; i++) {
		struct flag_column column = { .position = (int)i };
		const char *heading = table->columns.items[i];

		if (!find_flag(heading, &column)) {
			if (*heading)
				text_printf(&others, "%s%s", others.length ? ", " : "", heading);
			continue;
		}
		if (column.offset == code_offset && batch->code_position < 0)
			batch->code_position = column.position;
		err = vec_push(&batch->columns, column);
	}
	if (!err && batch->code_position < 0 &&
	    !batch->runner->settings->request.pieces[HWT_BENCH_CODE].source)
		err = table_blame(table, error_set(EINVAL, "no column is called 'code'; start the "
							   "table with the line: name,init,code"));
	if (!err && others.length)
		command_say("%s: skipping the columns that are no flag of a snippet: %s",
			    table->name, text_string(&others));
	text_free(&others);
	return err;
}

/* A cell takes the place of the command line's flag; an empty one leaves that alone. */
static int read_cells(const struct bench_batch *batch, struct bench_request *request)
{
	const struct table *table = &batch->table;

	vec_for_each(column, &batch->columns) {
		const char *cell = table_cell(table, column->position);
		int err = *cell ? column->option->set((char *)request + column->offset, cell) : 0;

		if (err) {
			error_describe("%s: %s", table->columns.items[column->position],
				       error_message());
			return err;
		}
	}
	/* With a cell left out, the code would be taken for the init, and nothing be measured. */
	if (batch->code_position >= (int)table->cells.count)
		return error_set(EINVAL,
				 "the row ends before the column '%s'; keep the separator "
				 "of each empty cell",
				 table->columns.items[batch->code_position]);
	return 0;
}

static const char *name_of_row(struct bench_batch *batch, bool has_cells)
{
	const char *name =
		has_cells ? table_cell(&batch->table, table_column(&batch->table, "name")) : "";

	if (*name)
		return name;
	text_truncate(&batch->default_name, 0);
	text_printf(&batch->default_name, "line %zu", batch->table.line);
	return text_string(&batch->default_name);
}

static int run_row(struct bench_batch *batch)
{
	const struct bench_request *common = &batch->runner->settings->request;
	struct bench_request own = *common;
	struct bench_request request;
	int err;

	own.events.events = own.events.metrics = (string_vec){ 0 };
	own.name = name_of_row(batch, true);
	err = read_cells(batch, &own);
	request = own;
	if (!own.events.events.count)
		request.events.events = common->events.events;
	if (!own.events.metrics.count)
		request.events.metrics = common->events.metrics;

	err = err ? sweep_points_write_failure(batch->runner, &request, &batch->table, err)
		  : sweep_points_run(batch->runner, &request, &batch->table);
	vec_free(&own.events.events);
	vec_free(&own.events.metrics);
	return err;
}

static int run_rows(struct bench_batch *batch)
{
	int result;

	for (; (result = table_next(&batch->table)); batch->rows_done++) {
		if (result == -EBADMSG)
			result = runner_write_failure(batch->runner, name_of_row(batch, false),
						      NULL);
		else if (result > 0)
			result = run_row(batch);
		if (result)
			return result;
	}
	return 0;
}

int batch_run(struct bench_runner *runner)
{
	struct bench_batch batch = { .runner = runner };
	int err = table_open(&batch.table, runner->settings->batch);

	/* The runner catches signals, which must end the wait for a row. */
	batch.table.input.is_interruptible = true;
	if (!err)
		err = read_columns(&batch);
	if (!err)
		err = run_rows(&batch);
	if (!err && !batch.rows_done)
		command_say("%s has no rows", batch.table.name);
	else if (!err)
		err = sweep_check_used(&runner->settings->sweep);
	table_close(&batch.table);
	vec_free(&batch.columns);
	text_free(&batch.default_name);
	return err;
}
