/* SPDX-License-Identifier: MIT */
#include "frame/pivot.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/match.h"
#include "frame/evaluation.h"

enum {
	MOST_CELLS_PER_READING = 32,
	SPARE_CELLS = 1 << 16,
};

static int64_t hash_labels(int64_t hash, const struct labels *labels, label_set which)
{
	which &= labels->present;
	for (enum hwt_label label = 0; which >> label; label++) {
		if (!(which & HWT_BY(label)))
			continue;
		if (!label_is_text(label))
			hash = hash_mix(hash, (uint64_t)labels->values[label].number);
		for (const char *at = label_is_text(label) ? labels->values[label].text : ""; *at;
		     at++)
			hash = hash_mix(hash, (unsigned char)*at);
		hash = hash_mix(hash, label);
	}
	return hash;
}

static bool is_in_column(const struct hwt_reading *reading, const struct pivot_column *column)
{
	const struct hwt_reading *first = column->first;

	return reading->index == first->index &&
	       (!((reading->labels.present | first->labels.present) & PIVOT_COLUMN_LABELS) ||
		!labels_compare(&reading->labels, &first->labels, PIVOT_COLUMN_LABELS));
}

/* Gets or makes the column of @reading. *@at is that of the reading before, and usually right. */
static int find_column(struct pivot *pivot, const struct hwt_reading *reading, size_t *at)
{
	size_t *position;
	int64_t id;

	if (*at < pivot->columns.count && is_in_column(reading, &pivot->columns.items[*at]))
		return 0;
	id = hash_labels(hash_mix(0, reading->index), &reading->labels, PIVOT_COLUMN_LABELS);
	for (; (position = idmap_find(&pivot->by_column, id)); id++) {
		*at = *position;
		if (is_in_column(reading, &pivot->columns.items[*at]))
			return 0;
	}
	position = idmap_add(&pivot->by_column, id);
	if (!position)
		return -ENOMEM;
	*at = *position = pivot->columns.count;
	return vec_push(&pivot->columns, (struct pivot_column){ .first = reading });
}

static int list_columns(struct pivot *pivot, const struct hwt_frame *frame)
{
	size_t column = 0;

	pivot->columns.count = 0;
	pivot->by_column.record_size = sizeof(size_t);
	idmap_clear(&pivot->by_column);
	vec_for_each(reading, &frame->readings) {
		if (find_column(pivot, reading, &column))
			return -ENOMEM;
	}
	return 0;
}

static int add_cells(struct pivot *pivot, struct pivot_line *line)
{
	line->first_cell = pivot->cells.count;
	if (pivot->cells.count > pivot->most_cells)
		return error_set(E2BIG, "the tasks have too few events in common for one table; "
					"choose some events");
	if (vec_reserve(&pivot->cells, pivot->cells.count + pivot->columns.count))
		return -ENOMEM;
	for (size_t i = 0; i < pivot->columns.count; i++)
		pivot->cells.items[pivot->cells.count++] = NULL;
	return 0;
}

static int id_of(const struct labels *labels, enum hwt_label label)
{
	return labels_have(labels, label) ? (int)labels->values[label].number : PIVOT_NO_ID;
}

static bool has_room_for(const struct pivot *pivot, size_t at, const struct labels *labels,
			 size_t column)
{
	const struct pivot_line *line = &pivot->lines.items[at];
	const char *comm;

	if (line->tid != id_of(labels, HWT_LABEL_TID) ||
	    line->pid != id_of(labels, HWT_LABEL_PID) || pivot_cell(pivot, line, column))
		return false;
	comm = labels_text(labels, HWT_LABEL_COMM);
	return comm == line->comm || match_equal(comm, line->comm);
}

/* The lines of one pid, tid and comm: several if an id was reused. Positions are plus one. */
struct alike_lines {
	size_t first;
	size_t last;
};

/* Gets the line for a reading that is not where the column before had it, or makes one. */
static int find_line(struct pivot *pivot, const struct labels *labels, size_t column, size_t *at)
{
	struct pivot_line line = {
		.pid = id_of(labels, HWT_LABEL_PID),
		.tid = id_of(labels, HWT_LABEL_TID),
		.comm = labels_text(labels, HWT_LABEL_COMM),
		.has_exited = labels_have(labels, HWT_LABEL_STATE),
	};
	const int64_t id = line.tid == PIVOT_NO_ID ? hash_labels(0, labels, PIVOT_TASK_LABELS)
						   : hash_mix(line.pid, (uint64_t)line.tid << 32);
	struct alike_lines *alike = idmap_add(&pivot->by_id, id);
	size_t *last_found = NULL;
	size_t next;
	int err;

	if (!alike)
		return -ENOMEM;
	if (alike->first != alike->last &&
	    !(last_found = idmap_add(&pivot->last_found, hash_mix(id, column))))
		return -ENOMEM;
	next = last_found && *last_found ? *last_found : alike->first;
	while (next && !has_room_for(pivot, next - 1, labels, column))
		next = pivot->lines.items[next - 1].next_alike;
	if (!next) {
		err = add_cells(pivot, &line) ?: vec_push(&pivot->lines, line);
		if (err)
			return err;
		next = pivot->lines.count;
		*(alike->last ? &pivot->lines.items[alike->last - 1].next_alike : &alike->first) =
			next;
		alike->last = next;
	}
	if (last_found)
		*last_found = next;
	*at = next - 1;
	return 0;
}

static int list_lines(struct pivot *pivot, const struct hwt_frame *frame)
{
	size_t column = 0;
	size_t at = 0;

	pivot->last_found.record_size = sizeof(size_t);
	idmap_clear(&pivot->last_found);
	idmap_clear(&pivot->by_id);
	vec_for_each(reading, &frame->readings) {
		const struct labels *labels = &reading->labels;
		const size_t former = column;
		int err = find_column(pivot, reading, &column);

		if (err)
			return err;
		if (!(labels->present & PIVOT_TASK_LABELS)) {
			pivot->columns.items[column].whole = reading;
			continue;
		}
		if (column != former)
			at = 0;
		if (at >= pivot->lines.count || !has_room_for(pivot, at, labels, column))
			err = find_line(pivot, labels, column, &at);
		if (err)
			return err;
		pivot->cells.items[pivot->lines.items[at++].first_cell + column] = reading;
		pivot->columns.items[column].has_values |= reading_has_value(reading);
	}
	return 0;
}

/* The latest process of a pid. */
struct known_process {
	size_t place_plus_one;
	bool has_leader;
};

static int assign_process(struct pivot *pivot, struct pivot_line *line, bool of_threads)
{
	const bool is_leader = !of_threads || line->tid == line->pid;
	struct known_process unknown = { 0 };
	struct known_process *known =
		line->pid < 0 ? &unknown : idmap_add(&pivot->by_id, line->pid);
	struct pivot_process *process;

	if (!known)
		return -ENOMEM;
	/* A second thread-group leader means that the pid was reused. */
	if (!known->place_plus_one || (is_leader && known->has_leader)) {
		struct pivot_process fresh = { .sum = *line };

		fresh.sum.tid = PIVOT_NO_ID;
		fresh.sum.process = pivot->processes.count;
		if (add_cells(pivot, &fresh.sum) || vec_push(&pivot->processes, fresh))
			return -ENOMEM;
		*known = (struct known_process){ pivot->processes.count, false };
	}
	known->has_leader |= is_leader;
	line->process = known->place_plus_one - 1;
	process = &pivot->processes.items[line->process];
	process->thread_count++;
	if (is_leader)
		process->sum.comm = line->comm;
	if (line->tid != PIVOT_NO_ID)
		process->sum.has_exited &= line->has_exited;
	return 0;
}

static int list_processes(struct pivot *pivot, bool of_threads)
{
	pivot->most_cells = SIZE_MAX;
	idmap_clear(&pivot->by_id);
	vec_for_each(line, &pivot->lines) {
		if (assign_process(pivot, line, of_threads))
			return -ENOMEM;
	}
	if (vec_reserve(&pivot->threads, pivot->lines.count))
		return -ENOMEM;

	vec_for_each(process, &pivot->processes) {
		process->first_thread = pivot->threads.count;
		pivot->threads.count += process->thread_count;
		process->thread_count = 0;
	}
	vec_for_each(line, &pivot->lines) {
		struct pivot_process *process = &pivot->processes.items[line->process];

		pivot->threads.items[process->first_thread + process->thread_count++] = line;
	}
	return 0;
}

int pivot_build(struct pivot *pivot, const struct hwt_frame *frame)
{
	int err = list_columns(pivot, frame);

	pivot->by_id.record_size = MAX(sizeof(struct alike_lines), sizeof(struct known_process));
	pivot->most_cells = MOST_CELLS_PER_READING * frame->readings.count + SPARE_CELLS;
	pivot->lines.count = pivot->processes.count = pivot->threads.count = 0;
	pivot->cells.count = 0;
	pivot->total = (struct pivot_line){ .pid = PIVOT_NO_ID, .tid = PIVOT_NO_ID };
	if (!err)
		err = add_cells(pivot, &pivot->total);
	if (!err)
		err = list_lines(pivot, frame);
	return err ? err : list_processes(pivot, frame->split & BY(TID));
}

bool pivot_is_idle(const struct pivot *pivot, const struct pivot_line *line)
{
	bool has_zero = false;

	for (size_t i = 0; i < pivot->columns.count; i++) {
		const struct hwt_reading *cell = pivot_cell(pivot, line, i);

		if (!cell)
			continue;
		if (reading_has_value(cell) && cell->value != 0)
			return false;
		/* A metric of zeros has no value, and neither has an unsupported event. */
		if (!reading_has_value(cell) && cell->role != ROLE_METRIC &&
		    pivot->columns.items[i].has_values)
			return false;
		has_zero |= reading_has_value(cell);
	}
	return has_zero;
}

/* Some lines, and the line of their sum. */
struct subtotal {
	struct pivot *pivot;
	const struct pivot_line *const *parts;
	size_t part_count;
	const struct pivot_line *sum;
	double seconds;
	size_t column; /* that is being computed */
	const struct formula *formula;
	struct input_kinds kinds;
	bool lacks_input;
};

/* Whether the formula's value for a whole is the sum of its values for the parts. */
static bool only_adds(const struct formula *formula)
{
	for (size_t i = 0; i < formula->node_count; i++) {
		const struct expr_node *node = &formula->nodes[i];

		if (node->op == EXPR_NAME ? node->input == FORMULA_ELAPSED
					  : node->op != EXPR_ADD && node->op != EXPR_SUBTRACT)
			return false;
	}
	return true;
}

static bool can_be_added(const struct hwt_reading *reading)
{
	return reading->formula ? only_adds(reading->formula) : reading_adds_over_places(reading);
}

static void set_cell(const struct subtotal *subtotal, size_t column,
		     const struct hwt_reading *reading)
{
	subtotal->pivot->cells.items[subtotal->sum->first_cell + column] = reading;
}

/* The room was reserved, so no earlier sum moves. */
static struct hwt_reading *start_sum(const struct subtotal *subtotal, size_t column,
				     const struct hwt_reading *like)
{
	struct pivot *pivot = subtotal->pivot;
	struct hwt_reading *sum = &pivot->sums.items[pivot->sums.count++];

	*sum = *like;
	sum->derived = (struct derived){ 0 };
	sum->runs = 0;
	sum->inputs = NULL;
	set_cell(subtotal, column, sum);
	return sum;
}

static void add_column(const struct subtotal *subtotal, size_t column)
{
	struct hwt_reading *sum = NULL;

	for (size_t i = 0; i < subtotal->part_count; i++) {
		const struct hwt_reading *part =
			pivot_cell(subtotal->pivot, subtotal->parts[i], column);

		if (part && sum)
			reading_add(sum, part);
		else if (part)
			sum = start_sum(subtotal, column, part);
	}
}

/* An input such as duration_time belongs to no task. Every part has it, and it is not added up. */
static bool is_of_task(const struct hwt_reading *reading)
{
	return reading->labels.present & PIVOT_TASK_LABELS;
}

/* Adds up what the parts' own metrics read, which may be a count that has no column. */
static bool add_inputs(const struct subtotal *subtotal, size_t input, struct hwt_reading *sum)
{
	bool has_part = false;

	for (size_t i = 0; i < subtotal->part_count; i++) {
		const struct hwt_reading *part =
			pivot_cell(subtotal->pivot, subtotal->parts[i], subtotal->column);

		if (!part)
			continue;
		if (!part->inputs)
			return false;
		if (!has_part)
			*sum = part->inputs[input];
		else if (is_of_task(&part->inputs[input]) ||
			 !reading_has_value(&part->inputs[input]))
			reading_add(sum, &part->inputs[input]);
		has_part = true;
	}
	return has_part;
}

/* NULL if there is none, or one for each PMU, since it is then not known which is meant. */
static const struct hwt_reading *find_sum(const struct subtotal *subtotal, size_t index)
{
	const struct pivot *pivot = subtotal->pivot;
	const struct hwt_reading *found = NULL;

	for (size_t i = 0; i < pivot->columns.count; i++) {
		if (pivot->columns.items[i].first->index != index)
			continue;
		if (found)
			return NULL;
		found = pivot_cell(pivot, subtotal->sum, i);
	}
	return found;
}

static struct expr_value read_leaf(void *data, const struct expr_node *leaf)
{
	struct subtotal *subtotal = data;
	const struct formula_input *input;
	const struct hwt_reading *found;
	struct hwt_reading sum;

	if (leaf->op == EXPR_SOURCE_COUNT)
		return (struct expr_value){ .number = leaf->number };
	if (leaf->input == FORMULA_ELAPSED)
		return (struct expr_value){ .number = subtotal->seconds };

	input = &subtotal->formula->inputs[leaf->input];
	found = add_inputs(subtotal, leaf->input, &sum) ? &sum : find_sum(subtotal, input->index);
	if (!found) {
		subtotal->lacks_input = true;
		return (struct expr_value){ .status = HWT_STATUS_NOT_COUNTED };
	}
	return evaluation_take_input(&subtotal->kinds, input, found);
}

static int compute_column(struct subtotal *subtotal, size_t column)
{
	struct pivot *pivot = subtotal->pivot;
	const struct hwt_reading *metric = pivot->columns.items[column].first;
	const struct formula *formula = metric->formula;
	struct expr_value value;
	struct hwt_reading *sum;

	if (vec_reserve(&pivot->values, formula->node_count))
		return -ENOMEM;
	subtotal->column = column;
	subtotal->formula = formula;
	subtotal->lacks_input = false;
	subtotal->kinds = (struct input_kinds){ 0 };
	value = expr_evaluate(formula->nodes, formula->node_count, read_leaf, subtotal,
			      pivot->values.items);
	if (subtotal->lacks_input || !isfinite(value.number * formula->scale))
		return 0;
	sum = start_sum(subtotal, column, metric);
	sum->status = value.status;
	sum->reason = value.reason;
	evaluation_check_kinds(&subtotal->kinds, sum);
	reading_set_value(sum, value.number * formula->scale);
	return 0;
}

static int add_lines(struct subtotal *subtotal)
{
	const struct pivot *pivot = subtotal->pivot;
	const bool is_total = subtotal->sum == &pivot->total;
	int err = 0;

	for (size_t i = 0; i < pivot->columns.count; i++) {
		const struct pivot_column *column = &pivot->columns.items[i];

		if (is_total && column->whole)
			set_cell(subtotal, i, column->whole);
		else if (subtotal->part_count == 1)
			set_cell(subtotal, i, pivot_cell(pivot, subtotal->parts[0], i));
		else if (can_be_added(column->first))
			add_column(subtotal, i);
	}
	for (size_t i = 0; !err && subtotal->part_count > 1 && i < pivot->columns.count; i++) {
		if (!pivot_cell(pivot, subtotal->sum, i) && pivot->columns.items[i].first->formula)
			err = compute_column(subtotal, i);
	}
	return err;
}

int pivot_add_up(struct pivot *pivot, const struct hwt_frame *frame)
{
	struct subtotal subtotal = {
		.pivot = pivot,
		.parts = pivot->threads.items,
		.part_count = pivot->threads.count,
		.sum = &pivot->total,
		.seconds = (double)frame->elapsed.ns / (double)NS_PER_SECOND,
	};
	size_t sum_count = 1;
	int err;

	vec_for_each(process, &pivot->processes)
		sum_count += process->thread_count > 1;
	pivot->sums.count = 0;
	err = vec_reserve(&pivot->sums, sum_count * pivot->columns.count);
	if (!err)
		err = add_lines(&subtotal);
	for (size_t i = 0; !err && i < pivot->processes.count; i++) {
		const struct pivot_process *process = &pivot->processes.items[i];

		subtotal.parts = &pivot->threads.items[process->first_thread];
		subtotal.part_count = process->thread_count;
		subtotal.sum = &process->sum;
		err = add_lines(&subtotal);
	}
	return err;
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

struct line_order {
	const struct pivot *pivot;
	struct pivot_key key;
};

int pivot_find_key(const struct pivot *pivot, const char *name, struct pivot_key *key)
{
	static const char *const words[] = {
		[PIVOT_BY_PID] = "pid", [PIVOT_BY_TID] = "tid", [PIVOT_BY_COMM] = "comm"
	};
	struct suggestions near;

	for (size_t i = 0; i < pivot->columns.count; i++) {
		*key = (struct pivot_key){ .kind = PIVOT_BY_COLUMN, .column = i };
		if (!*name || !strcmp(pivot->columns.items[i].first->name, name))
			return 0;
	}
	for (enum pivot_key_kind kind = PIVOT_BY_PID; kind <= PIVOT_BY_COMM; kind++) {
		*key = (struct pivot_key){ .kind = kind };
		if (!strcmp(words[kind], name))
			return 0;
	}
	suggest_begin(&near, name, strlen(name));
	for (size_t i = 0; i < pivot->columns.count; i++) {
		*key = (struct pivot_key){ .kind = PIVOT_BY_COLUMN, .column = i };
		if (!match_compare_folded(pivot->columns.items[i].first->name, name))
			return 0;
		suggest_offer(&near, pivot->columns.items[i].first->name);
	}
	return error_set(ENOENT, "cannot sort by '%s', which is not being counted; %s", name,
			 suggest_sentence(&near, "name an event, a metric, pid, tid or comm"));
}

/* The lower, the earlier. All names rank alike. A process's tid is that of its leader. */
static double sort_rank(const struct line_order *ordering, const struct pivot_line *line)
{
	const struct pivot_key key = ordering->key;
	const int id = key.kind == PIVOT_BY_TID && line->tid != PIVOT_NO_ID ? line->tid : line->pid;

	if (key.kind == PIVOT_BY_COLUMN) {
		const struct hwt_reading *cell = pivot_cell(ordering->pivot, line, key.column);

		return cell && reading_has_value(cell) ? -cell->value : HUGE_VAL;
	}
	if (key.kind == PIVOT_BY_COMM)
		return line->comm ? 0 : HUGE_VAL;
	return id != PIVOT_NO_ID ? id : HUGE_VAL;
}

static int compare_lines(const struct line_order *ordering, const struct pivot_line *a,
			 const struct pivot_line *b)
{
	const double of_a = sort_rank(ordering, a);
	const double of_b = sort_rank(ordering, b);
	int order = COMPARE(of_a, of_b);

	if (ordering->key.kind == PIVOT_BY_COMM && a->comm && b->comm)
		order = strverscmp(a->comm, b->comm);
	return order ?: COMPARE(a->first_cell, b->first_cell);
}

static int compare_threads(const void *a, const void *b, void *ordering)
{
	return compare_lines(ordering, *(const struct pivot_line *const *)a,
			     *(const struct pivot_line *const *)b);
}

static int compare_processes(const void *a, const void *b, void *ordering)
{
	return compare_lines(ordering, &((const struct pivot_process *)a)->sum,
			     &((const struct pivot_process *)b)->sum);
}

int pivot_sort(struct pivot *pivot, const struct hwt_frame *frame, const char *name,
	       bool by_process)
{
	struct line_order ordering = { .pivot = pivot };
	int err = pivot_find_key(pivot, name, &ordering.key);

	if (err || !pivot->threads.count)
		return err;
	if (!by_process) {
		qsort_r(pivot->threads.items, pivot->threads.count, sizeof(void *), compare_threads,
			&ordering);
		return 0;
	}
	err = pivot_add_up(pivot, frame);
	qsort_r(pivot->processes.items, pivot->processes.count, sizeof(struct pivot_process),
		compare_processes, &ordering);
	vec_for_each(process, &pivot->processes)
		qsort_r(&pivot->threads.items[process->first_thread], process->thread_count,
			sizeof(void *), compare_threads, &ordering);
	return err;
}

void pivot_free(struct pivot *pivot)
{
	vec_free(&pivot->columns);
	vec_free(&pivot->lines);
	vec_free(&pivot->processes);
	vec_free(&pivot->threads);
	vec_free(&pivot->cells);
	vec_free(&pivot->sums);
	vec_free(&pivot->values);
	idmap_free(&pivot->by_id);
	idmap_free(&pivot->by_column);
	idmap_free(&pivot->last_found);
}
