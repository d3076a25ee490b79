/* SPDX-License-Identifier: MIT */
/* The format for people. It chooses a layout for each frame, and adds titles, times and notes. */
#include "format/table.h"

#include <string.h>
#include <sys/param.h>

#include "format/cell.h"
#include "format/count_finding.h"
#include "format/escape.h"
#include "format/record.h"
#include "frame/throttling.h"

enum {
	TIME_WIDTH = 8,
	VALUE_WIDTH = 14,
	DERIVED_WIDTH = 7,
	SECONDS_DECIMALS = 6,
	MOST_SNIPPET_COLUMNS = 12,
	MOST_PLACES_UNCHARTED = 10, /* so few rows can be compared at a glance */
	BAR_WIDTH = 40,
};

struct table_layouts {
	struct grid counts; /* its widths last from one interval to the next */
	struct grid pivot_grid;
	struct thread_table threads;
	struct sensor_table sensors;
	frame_vec snippets; /* that are not written yet */
	bool shows_bounds; /* in the rows of counts, which are then a snippet's */
	struct rate_range rates; /* of the intervals since the last total */
	struct forest forest;
	struct hwt_frame beside_trees; /* the readings that are no nodes */
	struct footnotes footnotes;
	struct text printed_legend;
	struct text printed_remarks; /* each ends with a NUL */
	bool has_column_headings;

	/* For a frame that has to be reordered */
	VEC(const struct hwt_reading *) order;
	VEC(struct hwt_reading) readings;
	label_set heading_labels; /* those that the line above the table names */
};

static const struct count_column {
	const char *heading; /* in a stream */
	struct grid_column shape;
	size_t stream_width; /* room for what later frames are likely to bring */
} columns[] = {
	{ "time", { .to_right = true }, TIME_WIDTH },
	{ "", { 0 }, 0 }, /* the place */
	{ "value", { .to_right = true, .width = VALUE_WIDTH }, VALUE_WIDTH },
	{ "", { .is_suffix = true }, 0 }, /* its unit */
	{ "event", { 0 }, 0 },
	{ "", { 0 }, 0 }, /* the cgroup */
	{ "", { .to_right = true }, 0 }, /* the standard error of a mean, or an interval */
	{ "", { .to_right = true }, DERIVED_WIDTH },
	{ "", { .is_suffix = true }, 0 }, /* its unit */
	{ "", { 0 }, 0 }, /* the marks */
};

/* The host and rank of a reading, unless the meta record or the title names them. */
static label_set origin_of(const struct hwt_meta *meta, const struct hwt_reading *reading)
{
	label_set origin = reading->labels.present & BY_ORIGIN;

	if (origin & BY(HOST) && meta->host &&
	    !strcmp(labels_text(&reading->labels, HWT_LABEL_HOST), meta->host))
		origin &= ~BY(HOST);
	if (meta->flags & HWT_META_HAS_RANK && !(meta->flags & HWT_META_SAVED))
		origin &= ~BY(RANK);
	return origin;
}

static void add_place(struct text *text, const struct aggregation *mode,
		      const struct hwt_reading *reading)
{
	cell_add_place(text, aggregation_of_row(mode, reading), &reading->labels, escape_plain);
	if (mode->counts_cpus && reading->cpus) {
		text_add(text, " (");
		text_add_u64(text, reading->cpus);
		text_add(text, reading->cpus == 1 ? " CPU)" : " CPUs)");
	}
}

/* The name, with the labels that no column shows. */
static void add_event(const struct write_buffer *buffer, const struct aggregation *mode,
		      const struct hwt_reading *reading)
{
	struct table_layouts *table = buffer->state;
	struct text *text = &table->counts.text;
	const char *pmu = labels_text(&reading->labels, HWT_LABEL_PMU);
	const label_set tasks = PIVOT_TASK_LABELS | BY(REGION);
	label_set shown = BY(PMU) | BY(CGROUP) | BY(LEVEL) | BY(STATE) | BY_ORIGIN;

	escape_plain(text, reading->name);
	cell_add_suffix(text, pmu, escape_plain);
	if (reading->role != ROLE_SENSOR)
		shown |= mode && HWT_BY(mode->label) & tasks ? tasks : TOPOLOGY_LABELS;
	cell_add_bracketed(text, &reading->labels,
			   (~shown | origin_of(&buffer->meta, reading)) & ~table->heading_labels);
}

static void add_error(struct text *text, double percent)
{
	text_add(text, "+-");
	text_add_fixed(text, percent, 2);
	text_add_char(text, '%');
}

/* "scaled 50% user [1]". The share is rounded down, so that it never reads 100. */
static void add_marks(struct table_layouts *table, const struct hwt_reading *reading)
{
	const char *level = labels_text(&reading->labels, HWT_LABEL_LEVEL);
	const double share = cell_running_percent(reading);
	struct text *text = &table->counts.text;
	const size_t start = text->length;

	if (cell_has_value(reading) && reading->status != HWT_STATUS_OK) {
		text_add(text, hwt_status_name(reading->status));
		if (share < 100) {
			text_add(text, share < 1 ? " <" : " ");
			text_add_u64(text, share < 1 ? 1 : (uint64_t)share);
			text_add_char(text, '%');
		}
	}
	if (level && cell_has_value(reading)) {
		text_add(text, text->length > start ? " " : "");
		escape_plain(text, level);
	}
	if (reading->reason) {
		text_add(text, text->length > start ? " " : "");
		footnotes_add_mark(&table->footnotes, text, reading->reason);
	}
}

static void add_bounds(struct text *text, const struct hwt_reading *reading)
{
	text_add_char(text, '[');
	cell_add_hundredths(text, reading->low);
	text_add(text, "; ");
	cell_add_hundredths(text, reading->high);
	text_add_char(text, ']');
}

/* Adds a cell for each of the `columns`. @mode is NULL if the rows have no place. */
static void add_count(const struct write_buffer *buffer, const struct hwt_frame *frame,
		      const struct aggregation *mode, const struct hwt_reading *reading)
{
	const unsigned int derived_decimals = cell_derived_decimals(reading);
	const bool has_value = cell_has_value(reading);
	struct table_layouts *table = buffer->state;
	struct grid *grid = &table->counts;
	struct text *text = &grid->text;

	if (frame->span == HWT_SPAN_INTERVAL)
		digits_add_seconds(text, frame->time_ns, 3);
	grid_end_number(grid, STYLE_PLAIN);
	if (mode)
		add_place(text, mode, reading);
	grid_end_cell(grid, STYLE_PLAIN);

	if (has_value)
		cell_add_value(text, reading, !buffer_has_flag(buffer, HWT_WRITER_PLAIN_DIGITS));
	else
		text_add(text, cell_missing_status(reading));
	grid_end_number(grid, has_value ? STYLE_PLAIN : STYLE_WARNING);
	grid_add_word(grid, has_value ? cell_unit(reading) : NULL, STYLE_PLAIN);
	add_event(buffer, mode, reading);
	grid_end_cell(grid, STYLE_PLAIN);
	grid_add_word(grid, labels_text(&reading->labels, HWT_LABEL_CGROUP), STYLE_PLAIN);

	if (has_value && reading->has_bounds && table->shows_bounds)
		add_bounds(text, reading);
	else if (has_value && reading->runs > 1 && !reading_is_median(reading))
		add_error(text, cell_error_percent(reading->value, reading->stddev, reading->runs));
	else if (has_value && reading->status == HWT_STATUS_SCALED && reading->has_bounds &&
		 reading->value > 0)
		add_error(text,
			  100 * MAX(reading->high - reading->value, reading->value - reading->low) /
				  reading->value);
	grid_end_number(grid, STYLE_PLAIN);
	if (derived_decimals) {
		text_add_fixed(text, reading->derived.value, derived_decimals);
		text_add(text, reading->derived.is_percent ? "%" : "");
	}
	grid_end_number(grid, STYLE_FAINT);
	grid_add_word(grid, derived_decimals ? cell_derived_unit(reading) : NULL, STYLE_FAINT);
	add_marks(table, reading);
	grid_end_cell(grid, reading->status == HWT_STATUS_OK ? STYLE_PLAIN : STYLE_WARNING);
}

/* An interval keeps the widths of the one before it. */
static int start_grid(struct table_layouts *table, const struct hwt_frame *frame)
{
	bool is_interval = frame->span == HWT_SPAN_INTERVAL;
	struct grid *grid = &table->counts;

	if (!is_interval || !table->has_column_headings) {
		grid->columns.count = 0;
		for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
			if (vec_push(&grid->columns, columns[i].shape))
				return -ENOMEM;
			if (is_interval)
				vec_last(&grid->columns)->width = columns[i].stream_width;
		}
	}
	if (grid_start(grid, frame->readings.count + 1))
		return -ENOMEM;

	for (size_t i = 0; is_interval && !table->has_column_headings && i < ARRAY_SIZE(columns);
	     i++)
		grid_add_word(grid, columns[i].heading, STYLE_HEADING);
	table->has_column_headings = is_interval;
	return 0;
}

static int add_counts(struct write_buffer *buffer, const struct hwt_frame *frame)
{
	const struct aggregation *mode = aggregation_of(frame->split);
	struct table_layouts *table = buffer->state;
	struct grid *grid = &table->counts;

	if (start_grid(table, frame))
		return -ENOMEM;
	vec_for_each(reading, &frame->readings)
		add_count(buffer, frame, mode, reading);
	if (text_check(&grid->text))
		return -ENOMEM;

	grid_arrange(grid, buffer->width);
	for (size_t i = 0; i < grid->cells.count / ARRAY_SIZE(columns); i++)
		grid_add_row(buffer, grid, i);
	return 0;
}

static struct pivot_table pivot_table_of(struct write_buffer *buffer, const struct hwt_frame *frame)
{
	struct table_layouts *table = buffer->state;

	return (struct pivot_table){ .buffer = buffer,
				     .grid = &table->pivot_grid,
				     .footnotes = &table->footnotes,
				     .frame = frame };
}

static int add_counts_and_sensors(struct write_buffer *buffer, const struct hwt_frame *frame)
{
	const struct hwt_frame counts = frame_counts(frame);
	struct hwt_frame sensors = frame_sensors(frame);
	struct table_layouts *table = buffer->state;
	int err = -E2BIG;

	if (frame_is_of_tasks(frame))
		err = thread_table_add(&table->threads, pivot_table_of(buffer, &counts));
	/* Tasks that have few events in common also get a row for each reading. */
	if (err == -E2BIG)
		err = counts.readings.count || !sensors.readings.count ? add_counts(buffer, &counts)
								       : 0;
	if (err || !sensors.readings.count)
		return err;
	if (counts.readings.count && frame->span == HWT_SPAN_TOTAL)
		text_add_char(&buffer->text, '\n');
	table->has_column_headings = false;
	err = sensor_table_add(&table->sensors, pivot_table_of(buffer, &sensors));
	if (err || !table->sensors.pivot.others.count)
		return err;
	sensors.readings.items = table->sensors.pivot.others.items;
	sensors.readings.count = table->sensors.pivot.others.count;
	sensors.split = 0;
	err = add_counts(buffer, &sensors);
	table->has_column_headings = false;
	return err;
}

static int add_readings(struct write_buffer *buffer, const struct hwt_frame *frame)
{
	struct table_layouts *table = buffer->state;
	struct hwt_frame *others = &table->beside_trees;
	int err = forest_build(&table->forest, frame);

	if (err || !table->forest.trees.count)
		return err ?: add_counts_and_sensors(buffer, frame);
	frame_reset(others, frame);
	vec_for_each(reading, &frame->readings) {
		if (!reading->node.depth && vec_push(&others->readings, *reading))
			return -ENOMEM;
	}
	if (others->readings.count) {
		err = add_counts_and_sensors(buffer, others);
		text_add_char(&buffer->text, '\n');
	}
	table->has_column_headings = false;
	return err ?: tree_table_add(&table->forest, pivot_table_of(buffer, frame));
}

/* A sum of saved results may have the counts of the whole command beside its regions. */
static int add_regions(struct write_buffer *buffer, const struct hwt_frame *frame)
{
	struct hwt_frame others = { 0 };
	int err = region_table_add(pivot_table_of(buffer, frame));

	frame_reset(&others, frame);
	vec_for_each(reading, &frame->readings) {
		if (!err && !labels_have(&reading->labels, HWT_LABEL_REGION))
			err = vec_push(&others.readings, *reading);
	}
	frame_find_split(&others);
	if (!err && others.readings.count) {
		text_add(&buffer->text, others.readings.count < frame->readings.count ? "\n" : "");
		err = add_readings(buffer, &others);
	}
	vec_free(&others.readings);
	return err;
}

static const char *title_word(const struct write_buffer *buffer, const struct hwt_frame *frame)
{
	if (!strcmp(buffer->meta.command, "topdown") ||
	    (frame && frame->readings.count && frame->readings.items->node.depth))
		return "Top-down analysis";
	if (frame && frame->readings.count)
		return frame->readings.items->role == ROLE_SENSOR ? "Frequency" : "Counts";
	return buffer_has_flag(buffer, HWT_WRITER_ONLY_SENSORS) ? "Frequency" : "Counts";
}

static void add_title(struct write_buffer *buffer, const char *kind, const struct hwt_frame *frame)
{
	struct text *text = &buffer->text;

	style_set(buffer, STYLE_HEADING);
	text_add(text, kind);
	if (buffer->meta.subject) {
		text_add(text, " for ");
		escape_plain(text, buffer->meta.subject);
	}
	if (frame && frame->runs > 1)
		text_printf(text, " (%s of %u runs)",
			    frame->readings.count && reading_is_median(frame->readings.items)
				    ? "median"
				    : "mean",
			    frame->runs);
	text_add_char(text, ':');
	style_set(buffer, STYLE_PLAIN);
	text_add(text, "\n\n");
}

static void add_seconds(struct write_buffer *buffer, const char *what,
			const struct frame_time *time, unsigned int runs)
{
	struct text *text = &buffer->text;
	size_t width = SECONDS_DECIMALS + 2;

	for (uint64_t rest = time->ns / NS_PER_SECOND; rest > 9 && width < VALUE_WIDTH; rest /= 10)
		width++;
	text_add_repeated(text, ' ', VALUE_WIDTH - width);
	digits_add_seconds(text, time->ns, SECONDS_DECIMALS);
	text_add(text, " seconds ");
	text_add(text, what);
	/* Saved records have no deviation of the times. */
	if (runs > 1 && time->stddev_ns > 0) {
		text_add_repeated(text, ' ', sizeof("elapsed ") - strlen(what));
		add_error(text, cell_error_percent((double)time->ns, time->stddev_ns, runs));
	}
	text_add_char(text, '\n');
}

static bool is_new_remark(const struct table_layouts *table, const char *remark)
{
	const struct text *printed = &table->printed_remarks;

	return !memmem(text_string(printed), printed->length, remark, strlen(remark) + 1);
}

static void add_remarks(struct write_buffer *buffer, const struct remarks *remarks)
{
	static const char lead[] = "Note: ";
	struct table_layouts *table = buffer->state;
	const size_t start = buffer->text.length;

	vec_for_each(remark, remarks) {
		if (!is_new_remark(table, remark->text))
			continue;
		text_add(&buffer->text, lead);
		wrap_add(&buffer->text, remark->text, strlen(lead), strlen(lead), buffer->width);
	}
	if (buffer->text.length == start)
		return;
	text_truncate(&table->printed_remarks, 0);
	vec_for_each(remark, remarks)
		text_add_bytes(&table->printed_remarks, remark->text, strlen(remark->text) + 1);
}

/* Adds the legend, footnotes and remarks that are new. Returns whether there were any. */
static bool add_notes(struct write_buffer *buffer, const struct hwt_frame *frame)
{
	struct table_layouts *table = buffer->state;
	const char *legend = text_string(&table->sensors.legend);
	const size_t start = buffer->text.length;

	if (*legend && strcmp(legend, text_string(&table->printed_legend)) != 0) {
		wrap_add(&buffer->text, legend, 0, 0, buffer->width);
		text_truncate(&table->printed_legend, 0);
		text_add(&table->printed_legend, legend);
	}
	footnotes_print(&table->footnotes, buffer);
	add_remarks(buffer, &frame->remarks);
	return buffer->text.length > start;
}

/* The next table has all its notes, so that it can be read alone. */
static void restart_notes(struct table_layouts *table)
{
	text_truncate(&table->sensors.legend, 0);
	text_truncate(&table->printed_legend, 0);
	text_truncate(&table->printed_remarks, 0);
	footnotes_restart(&table->footnotes);
}

static void add_finding(struct write_buffer *buffer, struct text *sentences)
{
	pivot_table_add_finding(&(struct pivot_table){ .buffer = buffer }, sentences);
}

/* A bar for each of the largest places, since a long table hides them. */
static void add_shares(struct write_buffer *buffer, const struct count_finding *finding)
{
	const size_t width = MIN(BAR_WIDTH, buffer->width / 2);
	struct text name = { 0 };

	for (size_t i = 0; i < LARGEST_PLACES && finding->largest[i].value > 0; i++) {
		const double percent = count_finding_add_place(&name, finding, i);
		const size_t length = (size_t)(finding->largest[i].value / finding->largest->value *
					       (double)width);

		text_printf(&buffer->text, "%6.1f%%  ", percent);
		text_add_repeated(&buffer->text, '#', length);
		text_add_repeated(&buffer->text, ' ', width - length + 2);
		text_printf(&buffer->text, "%s\n", text_string(&name));
		text_truncate(&name, 0);
	}
	text_add_char(&buffer->text, '\n');
	buffer->text.failed |= name.failed;
	text_free(&name);
}

static bool has_trees(const struct hwt_frame *frame)
{
	vec_for_each(reading, &frame->readings) {
		if (reading->node.depth)
			return true;
	}
	return false;
}

/* The first line of a top-down finding names the bottleneck, and opens the table of totals. */
static size_t opening_length(const struct hwt_frame *frame, const struct finding *finding)
{
	if (frame->span != HWT_SPAN_TOTAL || frame->ranks || frame_is_of_regions(frame) ||
	    finding_is_of_throttling(finding) || !has_trees(frame))
		return 0;
	return strcspn(finding->text, "\n");
}

static void add_bottlenecks(struct write_buffer *buffer, const struct hwt_frame *frame)
{
	struct text sentences = { 0 };

	vec_for_each(finding, &frame->findings) {
		const size_t length = opening_length(frame, finding);

		text_add(&sentences, sentences.length && length ? "\n" : "");
		text_add_bytes(&sentences, finding->text, length);
	}
	add_finding(buffer, &sentences);
}

static void add_count_finding(struct write_buffer *buffer, const struct hwt_frame *frame)
{
	struct table_layouts *table = buffer->state;
	struct count_finding finding = { 0 };
	struct text sentences = { 0 };

	count_finding_add_frame(&finding, frame);
	count_finding_write(&sentences, &finding, &table->rates);
	rate_range_free(&table->rates);
	add_finding(buffer, &sentences);
	if (count_finding_is_uneven(&finding) && finding.place_count > MOST_PLACES_UNCHARTED)
		add_shares(buffer, &finding);
	count_finding_free(&finding);
}

static int add_total(struct write_buffer *buffer, const struct hwt_frame *frame)
{
	const bool in_stream = buffer_has_flag(buffer, HWT_WRITER_STREAM);
	const bool has_regions = frame_is_of_regions(frame);
	struct text *text = &buffer->text;
	int err;

	if (!in_stream)
		restart_notes(buffer->state);
	/* An empty line sets the table off from what the workload or the stream wrote. */
	if (in_stream || !buffer->options.path)
		text_add_char(text, '\n');
	add_title(buffer, in_stream ? "Totals" : title_word(buffer, frame), frame);
	if (!has_regions)
		(has_trees(frame) ? add_bottlenecks : add_count_finding)(buffer, frame);
	err = (has_regions ? add_regions : add_readings)(buffer, frame);
	if (err)
		return err;

	if (frame->readings.count)
		text_add_char(text, '\n');
	/* In saved regions, `elapsed` is only that of the longest. */
	if (frame->elapsed.ns)
		add_seconds(buffer, "elapsed",
			    has_regions && frame->time_ns
				    ? &(struct frame_time){ .ns = frame->time_ns }
				    : &frame->elapsed,
			    frame->runs);
	if (frame->has_cpu_times) {
		add_seconds(buffer, "user", &frame->user, frame->runs);
		add_seconds(buffer, "sys", &frame->system, frame->runs);
	}
	text_add_char(text, '\n');
	if (add_notes(buffer, frame))
		text_add_char(text, '\n');
	return 0;
}

/* The readings of @frame's sensors come last. */
static int add_frame(struct write_buffer *buffer, const struct hwt_frame *frame)
{
	int err;

	if (frame->span == HWT_SPAN_TOTAL)
		return add_total(buffer, frame);
	err = add_readings(buffer, frame);
	if (err)
		return err;
	add_notes(buffer, frame);
	rate_range_add_frame(&((struct table_layouts *)buffer->state)->rates, frame);
	/* Each interval of threads, sensors or trees is a table of its own. */
	if (frame_is_of_tasks(frame) || frame_sensors(frame).readings.count ||
	    ((struct table_layouts *)buffer->state)->forest.trees.count)
		text_add_char(&buffer->text, '\n');
	return 0;
}

static int add_ranks(struct write_buffer *buffer, const struct hwt_frame *frame)
{
	struct text *text = &buffer->text;
	struct hwt_frame rest = *frame;
	int err;

	restart_notes(buffer->state);
	if (frame->span == HWT_SPAN_INTERVAL)
		text_printf(text, "Until %.3f seconds:\n\n",
			    (double)frame->time_ns / (double)NS_PER_SECOND);
	else
		text_printf(text, "Counts for %u rank%s:\n\n", frame->ranks,
			    frame->ranks == 1 ? "" : "s");
	err = rank_table_add(pivot_table_of(buffer, frame), &rest.remarks);
	text_add_char(text, '\n');
	add_notes(buffer, &rest);
	return err;
}

static int compare_origins(const struct hwt_meta *meta, const struct hwt_reading *a,
			   const struct hwt_reading *b)
{
	const label_set of_a = origin_of(meta, a);
	const label_set of_b = origin_of(meta, b);

	if (of_a != of_b)
		return of_a < of_b ? -1 : 1;
	return labels_compare(&a->labels, &b->labels, of_a);
}

/* By host and rank, then counts before sensors, and otherwise as in the frame. */
static int compare_readings(const void *first, const void *second, void *meta)
{
	const struct hwt_reading *a = *(const struct hwt_reading *const *)first;
	const struct hwt_reading *b = *(const struct hwt_reading *const *)second;
	const int order =
		compare_origins(meta, a, b) ?: (a->role == ROLE_SENSOR) - (b->role == ROLE_SENSOR);

	return order ? order : (a > b) - (a < b);
}

/* A table of threads or of sensors is of one machine, so each host and rank gets its own. */
static int add_sorted(struct write_buffer *buffer, const struct hwt_frame *frame)
{
	struct table_layouts *table = buffer->state;
	const size_t count = frame->readings.count;
	struct hwt_frame part = *frame;
	int err = vec_reserve(&table->order, count) ?: vec_reserve(&table->readings, count);
	const struct hwt_reading **order = table->order.items;

	for (size_t i = 0; !err && i < count; i++)
		order[i] = &frame->readings.items[i];
	if (!err)
		qsort_r(order, count, sizeof(void *), compare_readings, &buffer->meta);
	part.readings.items = table->readings.items;
	for (size_t next = 0; !err && next < count;) {
		const struct hwt_reading *first = order[next];

		part.readings.count = 0;
		while (next < count && !compare_origins(&buffer->meta, first, order[next]))
			part.readings.items[part.readings.count++] = *order[next++];
		table->heading_labels = origin_of(&buffer->meta, first);
		cell_add_labels(&buffer->text, &first->labels, table->heading_labels);
		text_add(&buffer->text, table->heading_labels ? "\n" : "");
		err = add_frame(buffer, &part);
	}
	table->heading_labels = 0;
	return err;
}

static bool needs_sorting(const struct write_buffer *buffer, const struct hwt_frame *frame)
{
	bool has_sensors = false;
	bool has_origins = false;

	vec_for_each(reading, &frame->readings) {
		if (has_sensors && reading->role != ROLE_SENSOR)
			return true;
		has_sensors |= reading->role == ROLE_SENSOR;
		has_origins |=
			reading->labels.present & BY_ORIGIN && origin_of(&buffer->meta, reading);
	}
	return has_origins && (has_sensors || frame_is_of_tasks(frame));
}

int frame_vec_add(frame_vec *frames, const struct hwt_frame *frame)
{
	const int err = vec_reserve(frames, frames->count + 1)
				?: hwt_frame_copy(frame, &frames->items[frames->count]);

	frames->count += !err;
	return err;
}

void frame_vec_free(frame_vec *frames)
{
	vec_for_each(frame, frames)
		hwt_frame_free(*frame);
	vec_free(frames);
}

/* One snippet with more events than make a readable row gets a line for each. */
static int add_snippets(struct write_buffer *buffer)
{
	struct table_layouts *table = buffer->state;
	const struct hwt_frame *first = table->snippets.count ? *table->snippets.items : NULL;
	int err;

	if (!first)
		return 0;
	restart_notes(table);
	table->shows_bounds =
		table->snippets.count == 1 && first->readings.count > MOST_SNIPPET_COLUMNS;
	if (table->shows_bounds) {
		err = add_counts(buffer, first);
		add_notes(buffer, first);
	} else {
		err = snippet_table_add(&table->snippets, pivot_table_of(buffer, NULL));
		text_add(&buffer->text, table->footnotes.pending.count ? "\n" : "");
		footnotes_print(&table->footnotes, buffer);
	}
	table->shows_bounds = false;
	frame_vec_free(&table->snippets);
	return err;
}

static int add_layout(struct write_buffer *buffer, const struct hwt_frame *frame)
{
	struct table_layouts *table = buffer->state;
	int err;

	if (!frame->ranks && frame_is_of_snippet(&buffer->meta, frame)) {
		err = frame->readings.count ? frame_vec_add(&table->snippets, frame) : 0;
		return err || buffer->holds_snippets ? err : add_snippets(buffer);
	}
	err = add_snippets(buffer);
	if (err || frame->ranks)
		return err ?: add_ranks(buffer, frame);
	return (needs_sorting(buffer, frame) ? add_sorted : add_frame)(buffer, frame);
}

static int table_frame(struct write_buffer *buffer, const struct hwt_frame *frame)
{
	const int err =
		frame->readings.count || !frame->findings.count ? add_layout(buffer, frame) : 0;

	vec_for_each(finding, &frame->findings) {
		const char *rest = finding->text + opening_length(frame, finding);

		if (!*rest)
			continue;
		wrap_add(&buffer->text, rest + (*rest == '\n'), 0, 0, buffer->width);
		text_add_char(&buffer->text, '\n');
	}
	return err;
}

static void table_heading(struct write_buffer *buffer)
{
	struct table_layouts *table = buffer->state;

	table->has_column_headings = false;
	restart_notes(table);
	meta_add_started(buffer);
	if (buffer_has_flag(buffer, HWT_WRITER_STREAM))
		add_title(buffer, title_word(buffer, NULL), NULL);
}

/* Intervals are written as they come, so their finding comes last. */
static void table_ending(struct write_buffer *buffer)
{
	struct table_layouts *table = buffer->state;
	struct text finding = { 0 };

	buffer->text.failed |= add_snippets(buffer) != 0;
	rate_range_write(&finding, &table->rates);
	if (finding.length) {
		text_add(&buffer->text, table->has_column_headings ? "\n" : "");
		wrap_add(&buffer->text, text_string(&finding), 0, 0, buffer->width);
	}
	buffer->text.failed |= finding.failed;
	text_free(&finding);
}

static void table_free(void *state)
{
	struct table_layouts *table = state;

	forest_free(&table->forest);
	vec_free(&table->beside_trees.readings);
	grid_free(&table->counts);
	grid_free(&table->pivot_grid);
	pivot_free(&table->threads.pivot);
	vec_free(&table->threads.shown);
	sensor_pivot_free(&table->sensors.pivot);
	text_free(&table->sensors.legend);
	frame_vec_free(&table->snippets);
	rate_range_free(&table->rates);
	footnotes_free(&table->footnotes);
	text_free(&table->printed_legend);
	text_free(&table->printed_remarks);
	vec_free(&table->order);
	vec_free(&table->readings);
}

const struct format table_format = {
	.name = "table",
	.contents = FORMAT_RECORDS & ~FORMAT_TRACE_POINTS,
	.for_people = true,
	.state_size = sizeof(struct table_layouts),
	.heading = table_heading,
	.frame = table_frame,
	.ending = table_ending,
	.listing = table_listing,
	.free_state = table_free,
};
