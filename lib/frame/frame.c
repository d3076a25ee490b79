/* SPDX-License-Identifier: MIT */
#include "frame/frame.h"

#include <math.h>
#include <string.h>

#include "base/options.h"
#include "frame/evaluation.h"

struct frame_copy {
	struct hwt_frame frame;
	struct arena texts;
};

size_t hwt_frame_size(const struct hwt_frame *frame)
{
	return frame->readings.count;
}

const struct hwt_reading *hwt_frame_reading(const struct hwt_frame *frame, size_t position)
{
	return position < frame->readings.count ? &frame->readings.items[position] : NULL;
}

uint64_t hwt_frame_time_ns(const struct hwt_frame *frame)
{
	return frame->time_ns;
}

uint64_t hwt_frame_elapsed_ns(const struct hwt_frame *frame)
{
	return frame->elapsed.ns;
}

int hwt_frame_find(const struct hwt_frame *frame, const char *name, int pid,
		   const struct hwt_reading **reading)
{
	bool is_known = false;

	vec_for_each(row, &frame->readings) {
		if (strcmp(row->name, name) != 0)
			continue;
		is_known = true;
		if (pid == -1 || (labels_have(&row->labels, HWT_LABEL_PID) &&
				  row->labels.values[HWT_LABEL_PID].number == pid)) {
			*reading = row;
			return 0;
		}
	}
	if (is_known)
		return error_set(ESRCH, "%s has no reading of process %d", name, pid);
	return error_set(ENOENT, "'%s' is not being counted; add it to the events first", name);
}

int hwt_frame_get_info(const struct hwt_frame *frame, struct hwt_frame_info *info)
{
	const struct hwt_frame_info all = {
		.span = frame->span,
		.run = frame->run,
		.runs = frame->runs,
		.has_cpu_times = frame->has_cpu_times,
		.split = frame->split,
		.ranks = frame->ranks,
		.start_ns = frame->start_ns,
		.unix_ns = frame->unix_ns,
		.user_ns = frame->user.ns,
		.system_ns = frame->system.ns,
		.elapsed_stddev_ns = frame->elapsed.stddev_ns,
		.user_stddev_ns = frame->user.stddev_ns,
		.system_stddev_ns = frame->system.stddev_ns,
	};

	return options_fill(info, &all, sizeof(all));
}

void frame_reset(struct hwt_frame *frame, const struct hwt_frame *like)
{
	struct hwt_frame empty = like ? *like : (struct hwt_frame){ 0 };

	empty.readings = frame->readings;
	empty.readings.count = 0;
	*frame = empty;
}

void frame_find_split(struct hwt_frame *frame)
{
	label_set split = 0;

	vec_for_each(reading, &frame->readings)
		split |= reading->role == ROLE_SENSOR ? 0 : reading->labels.present;
	frame->split = split & BY(REGION) ? BY(REGION) : split;
}

static size_t remark_position(const struct remarks *remarks, const char *code)
{
	size_t position = 0;

	while (position < remarks->count && strcmp(remarks->items[position].code, code) != 0)
		position++;
	return position;
}

void remarks_add(struct remarks *remarks, const char *code, const char *text)
{
	const size_t position = text ? remark_position(remarks, code) : SIZE_MAX;

	if (position >= ARRAY_SIZE(remarks->items))
		return;
	remarks->items[position] = (struct remark){ code, text };
	remarks->count += position == remarks->count;
}

void remarks_add_all(struct remarks *remarks, const struct remarks *more)
{
	vec_for_each(remark, more)
		remarks_add(remarks, remark->code, remark->text);
}

const char *remarks_find(const struct remarks *remarks, const char *code)
{
	const size_t position = remark_position(remarks, code);

	return position < remarks->count ? remarks->items[position].text : NULL;
}

const char *hwt_frame_remark(const struct hwt_frame *frame, size_t position, const char **code)
{
	if (position >= frame->remarks.count)
		return NULL;
	if (code)
		*code = frame->remarks.items[position].code;
	return frame->remarks.items[position].text;
}

const char *hwt_frame_finding(const struct hwt_frame *frame, size_t position, const char **name)
{
	if (position >= frame->findings.count)
		return NULL;
	if (name)
		*name = frame->findings.items[position].name;
	return frame->findings.items[position].text;
}

static void fill_value(const struct hwt_reading *reading, struct hwt_record *record)
{
	record->value = reading->value;
	record->is_whole = reading->is_whole;
	record->whole = reading->is_whole ? reading->whole : 0;
	/* A median over a mean time would be the rate of no run. */
	if (reading_has_rate(reading) && record->elapsed_ns && !reading_is_median(reading))
		record->rate = reading->value * (double)NS_PER_SECOND / (double)record->elapsed_ns;
	if (reading->runs > 1)
		record->stddev = reading->stddev;
	if (reading->has_bounds) {
		record->low = reading->low;
		record->high = reading->high;
	}
	if (reading->derived.unit && isfinite(reading->derived.value)) {
		record->derived = reading->derived.value;
		record->derived_unit = reading->derived.unit;
	}
}

void frame_fill_record(const struct hwt_frame *frame, const struct hwt_reading *reading,
		       struct hwt_record *record)
{
	const struct count count = reading->has_count ? reading->count : (struct count){ 0 };

	*record = (struct hwt_record){
		.name = reading->name,
		.unit = reading->unit,
		.reason = reading->reason,
		.source = reading->source,
		.role = role_name(reading->role),
		.index = reading->index,
		.status = reading->status,
		.kind = reading->kind,
		.runs = reading->runs,
		.has_raw = reading->has_count,
		.raw = count.raw,
		.enabled_ns = count.enabled_ns,
		.running_ns = count.running_ns,
		.elapsed_ns = frame_span_ns(frame, reading),
		.labels = reading->labels.present,
		.label_values = reading->labels.values,
		.parent = reading->node.parent,
		.depth = reading->node.depth,
		.above_threshold = reading->node.threshold,
	};
	record->value = record->rate = record->stddev = NAN;
	record->low = record->high = record->derived = NAN;
	if (reading_has_value(reading))
		fill_value(reading, record);
}

size_t hwt_frame_export(const struct hwt_frame *frame, size_t first, struct hwt_record *records,
			size_t count, size_t record_size)
{
	size_t filled = 0;

	for (; filled < count && first < frame->readings.count; filled++, first++) {
		struct hwt_record record;

		frame_fill_record(frame, &frame->readings.items[first], &record);
		options_copy_out((char *)records + filled * record_size, record_size, &record,
				 sizeof(record));
	}
	return filled;
}

static int copy_text(const char **text, struct arena *arena)
{
	if (!*text)
		return 0;
	*text = arena_strdup(arena, *text);
	return *text ? 0 : -ENOMEM;
}

int remarks_copy_texts(struct remarks *remarks, struct arena *arena)
{
	vec_for_each(remark, remarks) {
		if (copy_text(&remark->code, arena) || copy_text(&remark->text, arena))
			return -ENOMEM;
	}
	return 0;
}

static int copy_label_texts(struct labels *labels, struct arena *arena)
{
	int err = 0;

	for (enum hwt_label label = 0; !err && labels->present >> label; label++) {
		if (labels_have(labels, label) && label_is_text(label))
			err = copy_text(&labels->values[label].text, arena);
	}
	return err;
}

int reading_copy_texts(struct hwt_reading *reading, struct arena *arena)
{
	const char **texts[] = { &reading->name,   &reading->unit,	   &reading->reason,
				 &reading->source, &reading->derived.unit, &reading->node.parent };
	int err = 0;

	for (size_t i = 0; !err && i < ARRAY_SIZE(texts); i++)
		err = copy_text(texts[i], arena);
	return err ?: copy_label_texts(&reading->labels, arena);
}

static void *copy_bytes(const void *bytes, size_t size, struct arena *arena)
{
	void *copy = arena_alloc(arena, size);

	return copy && size ? memcpy(copy, bytes, size) : copy;
}

int findings_copy(struct findings *findings, struct arena *arena)
{
	struct finding *copies;

	if (!findings->count)
		return 0;
	copies = copy_bytes(findings->items, findings->count * sizeof(*copies), arena);
	for (size_t i = 0; copies && i < findings->count; i++) {
		if (copy_text(&copies[i].name, arena) || copy_text(&copies[i].text, arena) ||
		    copy_label_texts(&copies[i].labels, arena))
			return -ENOMEM;
	}
	findings->items = copies;
	return copies ? 0 : -ENOMEM;
}

static const struct formula *copy_formula(const struct formula *formula, struct arena *arena)
{
	struct formula *copy = copy_bytes(formula, sizeof(*copy), arena);
	struct expr_node *nodes =
		copy_bytes(formula->nodes, formula->node_count * sizeof(*nodes), arena);
	struct formula_input *inputs =
		copy_bytes(formula->inputs, formula->input_count * sizeof(*inputs), arena);
	bool failed = !copy || !nodes || !inputs || copy_text(&copy->name, arena) ||
		      copy_text(&copy->unit, arena) || copy_text(&copy->pmu, arena) ||
		      copy_text(&copy->remark, arena);

	for (size_t i = 0; !failed && i < formula->node_count; i++)
		failed = copy_text(&nodes[i].name, arena) || copy_text(&nodes[i].reason, arena);
	for (size_t i = 0; !failed && i < formula->input_count; i++)
		failed = copy_text(&inputs[i].name, arena);
	if (failed)
		return NULL;
	copy->nodes = nodes;
	copy->inputs = inputs;
	copy->next = NULL;
	return copy;
}

int reading_copy_formula(struct hwt_reading *reading, struct idmap *copies, struct arena *arena)
{
	const struct formula **copy;
	struct hwt_reading *inputs;

	if (!reading->formula) {
		reading->inputs = NULL;
		return 0;
	}
	copies->record_size = sizeof(const struct formula *);
	copy = idmap_add(copies, (int64_t)((uintptr_t)reading->formula >> 1));
	if (!copy || (!*copy && !(*copy = copy_formula(reading->formula, arena))))
		return -ENOMEM;
	reading->formula = *copy;
	if (!reading->inputs)
		return 0;
	inputs = copy_bytes(reading->inputs, (*copy)->input_count * sizeof(*inputs), arena);
	reading->inputs = inputs;
	for (size_t i = 0; inputs && i < (*copy)->input_count; i++) {
		inputs[i].formula = NULL;
		inputs[i].inputs = NULL;
		if (reading_copy_texts(&inputs[i], arena))
			return -ENOMEM;
	}
	return inputs ? 0 : -ENOMEM;
}

int hwt_frame_copy(const struct hwt_frame *frame, struct hwt_frame **copy)
{
	struct frame_copy *new = frame ? calloc(1, sizeof(*new)) : NULL;
	struct idmap formulas = { 0 };
	int err;

	if (!frame)
		return error_set(EINVAL, "the frame to copy is NULL");
	if (!new)
		return error_no_memory();
	frame_reset(&new->frame, frame);
	err = remarks_copy_texts(&new->frame.remarks, &new->texts)
		      ?: findings_copy(&new->frame.findings, &new->texts);
	if (!err)
		err = vec_reserve(&new->frame.readings, frame->readings.count);
	for (size_t i = 0; !err && i < frame->readings.count; i++) {
		struct hwt_reading *reading =
			&new->frame.readings.items[new->frame.readings.count++];

		*reading = frame->readings.items[i];
		err = reading_copy_texts(reading, &new->texts);
		/* A table needs these to compute a metric for a process and for the total. */
		if (!err)
			err = reading_copy_formula(reading, &formulas, &new->texts);
	}
	idmap_free(&formulas);
	if (err)
		hwt_frame_free(&new->frame);
	else
		*copy = &new->frame;
	return err;
}

void hwt_frame_free(struct hwt_frame *copy)
{
	struct frame_copy *whole = (struct frame_copy *)copy;

	if (!whole)
		return;
	vec_free(&whole->frame.readings);
	arena_free(&whole->texts);
	free(whole);
}
