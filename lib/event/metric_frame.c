/* SPDX-License-Identifier: MIT */
#include "event/metric_frame.h"

#include <string.h>

#include "base/match.h"
#include "event/generic.h"

/* The readings that a name in an expression means. */
struct frame_input {
	/* One name, or with `has_prefix` one for each core PMU: "cpu_core/cycles/" for "cycles". */
	const char *names[MAX_CORE_KINDS];
	size_t name_count;
	bool has_prefix;
	bool is_clock;
	bool is_core_event; /* a generic one, which each kind of core counts */
	bool takes_units;
	bool is_per_pmu; /* the metric has a row for each kind of core */
	const char *pmu; /* if not NULL, the only kind of core that the metric is for */
};

struct frame_lookup {
	struct frame_metrics *metrics;
	const struct hwt_frame *frame;
	const char *only_pmu; /* an input was saved for this kind of core alone */
};

/* Kinds of core */

/* Gets the bit of the PMU whose name is the first @length bytes of @pmu; 0 if it is no core's. */
static int find_core_kind(struct frame_metrics *metrics, const char *pmu, size_t length,
			  kind_set *kind)
{
	size_t bit = 0;

	*kind = 0;
	if (!match_has_prefix(pmu, "cpu_") && !match_has_prefix(pmu, "armv") &&
	    !match_has_prefix(pmu, "apple_"))
		return 0;
	vec_for_each(known, &metrics->core_pmus) {
		if (!strncmp(*known, pmu, length) && !(*known)[length])
			break;
		bit++;
	}
	if (bit == MAX_CORE_KINDS)
		return error_set(E2BIG, "the readings are of over %d core PMUs; give fewer files",
				 MAX_CORE_KINDS);
	*kind = (kind_set)(1U << bit);
	if (bit < metrics->core_pmus.count)
		return 0;
	pmu = arena_strndup(&metrics->texts.arena, pmu, length);
	return pmu ? vec_push(&metrics->core_pmus, pmu) : -ENOMEM;
}

static void set_core_kinds(struct hwt_reading *reading, kind_set kinds)
{
	/* It is not saved where the target ran, so any difference in kinds is taken to matter. */
	reading->kinds = (struct core_kinds){
		.planned = kinds, .counted = kinds, .ran_on_counted = true, .ran_on_others = true
	};
}

int frame_metrics_mark_core_kind(struct frame_metrics *metrics, struct hwt_reading *reading)
{
	const char *pmu = labels_text(&reading->labels, HWT_LABEL_PMU);
	kind_set kind = 0;
	const int err = pmu && !reading->kinds.planned
				? find_core_kind(metrics, pmu, strlen(pmu), &kind)
				: 0;

	if (kind)
		set_core_kinds(reading, kind);
	return err;
}

/* Finding readings by name */

/* Whether the first @length bytes of @saved are @wanted or its alias, with or without ":u". */
static bool is_alias(const char *saved, size_t length, const char *wanted)
{
	char bare[GENERIC_NAME_SIZE] = { 0 };
	struct generic_event a;
	struct generic_event b;

	/* perf appends it when it may count user mode alone. */
	if (length > 2 && !strncmp(saved + length - 2, ":u", 2))
		length -= 2;
	if (strlen(wanted) == length && !strncmp(saved, wanted, length))
		return true;
	return length < sizeof(bare) && generic_find(wanted, &b) &&
	       generic_find(memcpy(bare, saved, length), &a) && generic_equal(&a, &b);
}

/* Whether @saved is "PMU/@wanted/", with or without "u". */
static bool is_alias_on_pmu(const char *saved, const char *wanted)
{
	const char *open = strchr(saved, '/');
	const char *close = open ? strchr(open + 1, '/') : NULL;

	return close && (!close[1] || !strcmp(close + 1, "u")) &&
	       is_alias(open + 1, (size_t)(close - open - 1), wanted);
}

static const struct hwt_reading *find_reading(const struct hwt_frame *frame, const char *name)
{
	vec_for_each(reading, &frame->readings) {
		if (!match_compare_folded(reading->name, name))
			return reading;
	}
	vec_for_each(reading, &frame->readings) {
		if (is_alias(reading->name, strlen(reading->name), name))
			return reading;
	}
	return NULL;
}

static int add_name(struct frame_metrics *metrics, struct frame_input *input, const char *name)
{
	input->names[input->name_count] = arena_strdup(&metrics->formula_arena, name);
	return input->names[input->name_count++] ? 0 : -ENOMEM;
}

/* Fills in the names of @input, which are none if the frame lacks it. */
static int find_input(const struct frame_lookup *lookup, const char *name,
		      struct frame_input *input)
{
	const struct hwt_reading *found = find_reading(lookup->frame, name);
	struct generic_event generic;
	kind_set seen = 0;

	input->is_core_event = generic_find(name, &generic) && generic_is_for_cores(&generic);
	if (found) {
		input->is_clock = found->kind == HWT_READING_CLOCK &&
				  labels_have(&found->labels, HWT_LABEL_PMU);
		return add_name(lookup->metrics, input, found->name);
	}
	input->has_prefix = true;
	vec_for_each(reading, &lookup->frame->readings) {
		kind_set kind = 0;
		int err = 0;

		if (is_alias_on_pmu(reading->name, name))
			err = find_core_kind(lookup->metrics, reading->name,
					     strcspn(reading->name, "/"), &kind);
		if (!err && kind & ~seen)
			err = add_name(lookup->metrics, input, reading->name);
		if (err)
			return err;
		seen |= kind;
	}
	return 0;
}

/* Binding */

/* Returns 1 if the frame has each event of @expression, else 0; or a negative errno. */
static int has_all_inputs(const struct frame_lookup *lookup, const char *expression)
{
	struct expr expr = { 0 };
	bool has_all = true;
	int err = expr_parse(expression, &expr);

	for (size_t i = 0; !err && has_all && i < expr.nodes.count; i++) {
		const struct expr_node *node = &expr.nodes.items[i];
		struct frame_input input = { 0 };

		if (node->op != EXPR_NAME || !strcmp(node->name, "duration_time"))
			continue;
		err = find_input(lookup, node->name, &input);
		has_all = input.name_count;
	}
	expr_free(&expr);
	return err ? err : has_all;
}

/* As metric_find(), but a built-in metric takes the variant whose events the frame has. */
static int find_definitions(const struct frame_lookup *lookup, const char *name, metric_vec *found)
{
	int result = metric_find(lookup->metrics->events, name, found);
	const struct builtin_metric *metric =
		!result && found->count ? found->items->builtin : NULL;
	const struct metric_variant *variant;

	if (!metric)
		return result;
	for (variant = metric->variants; variant->expression && variant->hardware; variant++) {
		result = variant->hardware->cpuid ? 0 : has_all_inputs(lookup, variant->expression);
		if (result)
			break;
	}
	found->count = 1;
	*found->items = metric_define_builtin(metric, variant);
	found->items->missing =
		(struct caveat){ HWT_STATUS_NOT_COUNTED,
				 "its events were not saved, or it depends on the CPU's model; "
				 "give -M to stat, or write the formula as NAME=EXPRESSION" };
	return result < 0 ? result : 0;
}

/* Within an expression, an event of the frame hides a metric of the same name. */
static int find_nested_metric(void *data, const char *name, metric_vec *found)
{
	const struct frame_lookup *lookup = data;
	const struct hwt_reading *reading = find_reading(lookup->frame, name);

	return reading && reading->role != ROLE_METRIC ? 0 : find_definitions(lookup, name, found);
}

static int describe_input(struct frame_lookup *lookup, const char *name,
			  const struct frame_input *found, struct formula_input *input)
{
	struct frame_metrics *metrics = lookup->metrics;
	struct generic_event generic;
	const bool is_tool_event = generic_find(name, &generic) && generic.kind != EVENT_COUNTER;
	kind_set kind = 0;

	if (found->has_prefix && found->name_count == 1 &&
	    !find_core_kind(metrics, found->names[0], strcspn(found->names[0], "/"), &kind))
		lookup->only_pmu = metrics->core_pmus.items[__builtin_ctz(kind)];
	*input = (struct formula_input){
		.name = found->name_count > 1 ? arena_strdup(&metrics->formula_arena, name)
					      : found->names[0],
		.index = metrics->inputs.count,
		.factor = is_tool_event ? 1 / (double)NS_PER_SECOND : 1,
		.stays_apart = found->is_clock,
		.names_pmu = strchr(name, '/'),
	};
	return input->name ? vec_push(&metrics->inputs, *found) : -ENOMEM;
}

static int resolve_leaf(void *data, const struct metric_definition *definition,
			struct expr_node *leaf, struct formula_input *input)
{
	struct frame_lookup *lookup = data;
	struct frame_input found = {
		.takes_units = definition->takes_units,
		.is_per_pmu = definition->builtin && definition->builtin->for_each_pmu,
		.pmu = definition->pmu ? definition->pmu->name : NULL,
	};
	const int err = find_input(lookup, leaf->name, &found);

	if (err)
		return err;
	if (leaf->op == EXPR_HAS_EVENT)
		*leaf = expr_number(found.name_count != 0);
	else if (leaf->op != EXPR_NAME)
		*leaf = expr_missing(leaf->name, HWT_STATUS_NOT_COUNTED,
				     "this fact of the machine is not saved; write its number");
	else if (!strcmp(leaf->name, "duration_time") && lookup->frame->elapsed.ns)
		leaf->input = FORMULA_ELAPSED;
	else if (!found.name_count)
		*leaf = expr_missing(
			leaf->name, HWT_STATUS_NOT_COUNTED,
			"no reading of this name was saved; in a name, write '-' as '\\-'");
	else
		return describe_input(lookup, leaf->name, &found, input);
	return 0;
}

/* Binds the metric @name. With @saved, only if it surely gave that reading and has all inputs. */
static int bind_metric(struct frame_metrics *metrics, const struct hwt_frame *frame,
		       const char *name, size_t index, const struct hwt_reading *saved)
{
	struct frame_lookup data = { .metrics = metrics, .frame = frame };
	const struct metric_lookup lookup = { &data, &metrics->formula_arena, find_nested_metric,
					      resolve_leaf };
	const struct formula *first = NULL;
	metric_vec found = { 0 };
	int err = find_definitions(&data, name, &found);

	for (size_t i = found.count; !err && i--;) {
		struct bound_metric bound;

		data.only_pmu = NULL;
		err = metric_bind(&lookup, &found.items[i], &bound);
		/* This machine's vendor tables need not be those of the one that measured. */
		if (err || (saved && (found.items[i].origin == METRIC_IMPORTED ||
				      formula_find_missing(bound.formula) ||
				      strcmp(bound.formula->unit, saved->unit) != 0))) {
			first = NULL;
			break;
		}
		bound.formula->name = saved ? found.items[i].name : name;
		bound.formula->index = index;
		bound.formula->pmu = bound.formula->pmu ? bound.formula->pmu : data.only_pmu;
		bound.formula->next = first;
		first = bound.formula;
	}
	vec_free(&found);
	return err || !first ? err : vec_push(&metrics->formulas, first);
}

static bool is_bound(const struct frame_metrics *metrics, size_t index)
{
	vec_for_each(formula, &metrics->formulas) {
		if ((*formula)->index == index)
			return true;
	}
	return false;
}

static int bind_all(struct frame_metrics *metrics, const struct hwt_frame *frame, bool is_summed)
{
	size_t last = SIZE_MAX;
	size_t end = 0;
	int err = 0;

	metrics->formulas.count = metrics->inputs.count = 0;
	arena_free(&metrics->formula_arena);
	vec_for_each(reading, &frame->readings) {
		if (reading->index >= end)
			end = reading->index + 1;
		if (!err && is_summed && reading->role == ROLE_METRIC && reading->index != last &&
		    !is_bound(metrics, reading->index))
			err = bind_metric(metrics, frame, reading->name, reading->index, reading);
		last = reading->index;
	}
	for (size_t i = 0; !err && i < metrics->names.count; i++)
		err = bind_metric(metrics, frame, metrics->names.items[i], end + i, NULL);
	return err;
}

/* A hash of all that binding depends on. It is never 0. */
static uint64_t hash_shape(const struct hwt_frame *frame, bool is_summed)
{
	int64_t hash = hash_mix(hash_mix(1, is_summed), frame->elapsed.ns != 0);

	vec_for_each(reading, &frame->readings) {
		if (reading != frame->readings.items && reading->index == reading[-1].index &&
		    reading->name == reading[-1].name)
			continue;
		hash = hash_mix(hash, reading->index << 16 | reading->role << 8 | reading->kind);
		for (const char *at = reading->name; *at; at++)
			hash = hash_mix(hash, (unsigned char)*at);
		for (const char *at = reading->unit; *at; at++)
			hash = hash_mix(hash, (unsigned char)*at);
	}
	return (uint64_t)hash + 1;
}

/* The rows of the inputs */

/* As in perf, a name in an expression means the count without the event's scale. */
static void remove_scale(struct hwt_reading *row)
{
	const struct count *count = &row->count;
	const double value = row->value;

	if (!*row->unit || !strcmp(row->unit, "ns") || row->source || !reading_has_value(row) ||
	    row->value == 0)
		return;
	if (!row->has_count || !count->running_ns)
		reading_degrade(row, HWT_STATUS_NOT_COUNTED,
				"a formula needs its raw count, which was not saved");
	else if (row->status == HWT_STATUS_SCALED)
		reading_set_value(row, (double)count->raw * (double)count->enabled_ns /
					       (double)count->running_ns);
	else
		reading_set_whole(row, count->raw);
	row->low *= row->value / value;
	row->high *= row->value / value;
}

static int add_input_row(struct frame_metrics *metrics, const struct frame_input *input,
			 struct hwt_reading row)
{
	kind_set kind = 0;
	int err = input->has_prefix
			  ? find_core_kind(metrics, row.name, strcspn(row.name, "/"), &kind)
			  : frame_metrics_mark_core_kind(metrics, &row);
	const char *pmu = labels_text(&row.labels, HWT_LABEL_PMU);

	if (err)
		return err;
	if (kind) {
		pmu = metrics->core_pmus.items[__builtin_ctz(kind)];
		set_core_kinds(&row, kind);
		labels_set_text(&row.labels, HWT_LABEL_PMU, input->is_per_pmu ? pmu : NULL);
	}
	if (input->pmu && (row.kinds.planned || input->is_core_event) &&
	    (!pmu || strcmp(pmu, input->pmu) != 0))
		return 0;
	if (input->name_count > 1 && !input->is_per_pmu && !input->pmu &&
	    row.status == HWT_STATUS_SCALED)
		reading_degrade(
			&row, HWT_STATUS_ESTIMATED,
			"this adds up kinds of core whose counts were each scaled, by perf to "
			"the whole run; name one PMU in the formula");
	if (!input->takes_units)
		remove_scale(&row);
	return vec_push(&metrics->input_rows.readings, row);
}

static int compare_copies(const void *left, const void *right)
{
	const struct hwt_reading *a = left;
	const struct hwt_reading *b = right;
	const int order = labels_compare(&a->labels, &b->labels, BY(CGROUP));

	return order ? order : (a->index > b->index) - (a->index < b->index);
}

/* Copies the rows called @name. Of an event counted twice in a cgroup, the first is used. */
static int add_input_rows(struct frame_metrics *metrics, const struct hwt_frame *frame,
			  const struct frame_input *input, const char *name)
{
	struct hwt_frame *rows = &metrics->input_rows;
	const size_t first = rows->readings.count;
	struct hwt_reading leader = { 0 };
	size_t end;

	vec_for_each(reading, &frame->readings) {
		const int err =
			strcmp(reading->name, name) ? 0 : add_input_row(metrics, input, *reading);

		if (err)
			return err;
	}
	end = rows->readings.count;
	if (end > first)
		qsort(rows->readings.items + first, end - first, sizeof(leader), compare_copies);
	rows->readings.count = first;
	for (size_t i = first; i < end; i++) {
		struct hwt_reading row = rows->readings.items[i];

		if (i == first || labels_compare(&leader.labels, &row.labels, BY(CGROUP)))
			leader = row;
		if (row.index != leader.index)
			continue;
		row.index = (size_t)(input - metrics->inputs.items);
		rows->readings.items[rows->readings.count++] = row;
	}
	return 0;
}

static int collect_inputs(struct frame_metrics *metrics, const struct hwt_frame *frame)
{
	struct hwt_frame *rows = &metrics->input_rows;
	bool has_prefix = false;
	size_t known;

	rows->readings.count = 0;
	rows->split = frame->split;
	rows->elapsed = frame->elapsed;
	vec_for_each(input, &metrics->inputs) {
		has_prefix |= input->has_prefix;
		for (size_t i = 0; i < input->name_count; i++) {
			const int err = add_input_rows(metrics, frame, input, input->names[i]);

			if (err)
				return err;
		}
	}
	/* A generic event that names no PMU is a sum over all kinds of core, seen or not. */
	known = metrics->core_pmus.count;
	vec_for_each(row, &rows->readings) {
		if (has_prefix && !row->kinds.planned &&
		    metrics->inputs.items[row->index].is_core_event)
			set_core_kinds(row, (kind_set)(known > 1 ? (1U << known) - 1 : ~0U));
	}
	return 0;
}

/* The result */

/* Appends the results from *@next on, as long as they have @index; with SIZE_MAX, all. */
static int append_results(struct frame_metrics *metrics, size_t index, size_t *next)
{
	for (; *next < metrics->evaluation.readings.count; ++*next) {
		struct hwt_reading reading = metrics->evaluation.readings.items[*next];

		if (index != SIZE_MAX && reading.index != index)
			break;
		/* These do not outlive the next frame. */
		reading.formula = NULL;
		reading.inputs = NULL;
		if (vec_push(&metrics->merged.readings, reading))
			return -ENOMEM;
	}
	return 0;
}

/* The results are in the order of the formulas, which is that of the rows that they replace. */
static int merge_results(struct frame_metrics *metrics, struct hwt_frame *frame)
{
	struct hwt_frame *merged = &metrics->merged;
	const struct hwt_frame before = *frame;
	size_t next = 0;
	int err = 0;

	merged->readings.count = 0;
	for (size_t i = 0; !err && i < frame->readings.count; i++) {
		const struct hwt_reading *reading = &frame->readings.items[i];

		if (reading->role == ROLE_METRIC && is_bound(metrics, reading->index))
			err = append_results(metrics, reading->index, &next);
		else
			err = vec_push(&merged->readings, *reading);
	}
	if (!err)
		err = append_results(metrics, SIZE_MAX, &next);
	if (!err) {
		frame->readings = merged->readings;
		merged->readings = before.readings;
	}
	return err;
}

int frame_metrics_apply(struct frame_metrics *metrics, struct hwt_frame *frame, bool is_summed)
{
	size_t kept = 0;
	uint64_t shape;
	int err = 0;

	if (!frame->readings.count || (!metrics->names.count && !is_summed))
		return 0;
	vec_for_each(reading, &frame->readings) {
		if (!frame_metrics_is_selected(metrics, reading))
			frame->readings.items[kept++] = *reading;
	}
	frame->readings.count = kept;
	shape = hash_shape(frame, is_summed);
	if (shape != metrics->shape)
		err = bind_all(metrics, frame, is_summed);
	metrics->shape = err ? 0 : shape;
	if (err || !metrics->formulas.count)
		return err;

	metrics->evaluation.splits_cgroups = true;
	err = collect_inputs(metrics, frame);
	if (!err)
		err = evaluation_prepare(&metrics->evaluation, &metrics->input_rows,
					 &metrics->formulas);
	if (err)
		return err;
	evaluation_apply(&metrics->evaluation, &metrics->input_rows);
	return merge_results(metrics, frame);
}

/* Selecting */

static bool is_among(const char *const *names, size_t count, const char *name)
{
	while (count && match_compare_folded(names[count - 1], name))
		count--;
	return count;
}

static int select_name(struct frame_metrics *metrics, const char *name)
{
	metric_vec found = { 0 };
	const size_t before = metrics->names.count;
	int err = metric_find(metrics->events, name, &found);

	if (!err)
		err = found.count ? vec_push(&metrics->names, strmap_intern(&metrics->texts, name))
				  : metric_find_group(metrics->events, name, &metrics->names);
	vec_free(&found);
	return err || metrics->names.count > before ? err : metric_unknown(metrics->events, name);
}

/* A name may hold spaces, so they separate names only if @item as a whole is unknown. */
static int select_item(struct frame_metrics *metrics, char *item)
{
	int err;

	item += strspn(item, " ");
	for (size_t end = strlen(item); end && item[end - 1] == ' ';)
		item[--end] = '\0';
	err = *item ? select_name(metrics, item) : 0;
	if (err != -ENOENT)
		return err;
	err = 0;
	for (const char *word; !err && (word = strsep(&item, " "));)
		err = *word ? select_name(metrics, word) : 0;
	return err;
}

int frame_metrics_select(struct frame_metrics *metrics, const char *names)
{
	char *copy = strdup(names);
	char *rest = copy;
	size_t kept = 0;
	int err = 0;

	while (!err && rest)
		err = select_item(metrics, strsep(&rest, ","));
	if (!copy || metrics->texts.failed)
		err = error_no_memory();
	free(copy);
	vec_for_each(name, &metrics->names) {
		if (!is_among(metrics->names.items, kept, *name))
			metrics->names.items[kept++] = *name;
	}
	metrics->names.count = kept;
	metrics->shape = 0;
	return err;
}

bool frame_metrics_is_selected(const struct frame_metrics *metrics,
			       const struct hwt_reading *reading)
{
	return reading->role == ROLE_METRIC &&
	       is_among(metrics->names.items, metrics->names.count, reading->name);
}

void frame_metrics_free(struct frame_metrics *metrics)
{
	vec_free(&metrics->names);
	vec_free(&metrics->core_pmus);
	vec_free(&metrics->formulas);
	vec_free(&metrics->inputs);
	vec_free(&metrics->input_rows.readings);
	vec_free(&metrics->merged.readings);
	strmap_free(&metrics->texts);
	arena_free(&metrics->formula_arena);
	evaluation_free(&metrics->evaluation);
}

/* The public call */

struct metric_cache {
	struct frame_metrics metrics;
	const char *names; /* as they were given; NULL until they are selected */
	size_t definition_count; /* of the events, at that time */
	struct hwt_frame result;
};

void metric_cache_free(struct metric_cache *cache)
{
	if (!cache)
		return;
	frame_metrics_free(&cache->metrics);
	vec_free(&cache->result.readings);
	free(cache);
}

static int update_cache(struct hwt_events *events, const char *names)
{
	struct metric_cache *cache = events->metric_cache;
	int err;

	if (!cache)
		cache = events->metric_cache = calloc(1, sizeof(*cache));
	if (!cache)
		return error_no_memory();
	if (cache->names && !strcmp(cache->names, names) &&
	    cache->definition_count == events->definition_count)
		return 0;
	cache->metrics.events = events;
	cache->metrics.names.count = 0;
	cache->definition_count = events->definition_count;
	cache->names = strmap_intern(&cache->metrics.texts, names);
	err = frame_metrics_select(&cache->metrics, names);
	if (err)
		cache->names = NULL;
	return err;
}

int hwt_events_compute_metrics(struct hwt_events *events, const char *names,
			       const struct hwt_frame *frame, const struct hwt_frame **result)
{
	struct hwt_frame *own;
	struct hwt_frame given;
	int err = update_cache(events, names ? names : "");

	if (result)
		*result = NULL;
	if (err || !frame)
		return err;
	given = *frame; /* It may be the last result. */
	own = &events->metric_cache->result;
	frame_reset(own, &given);
	for (size_t i = 0; !err && i < given.readings.count; i++)
		err = vec_push(&own->readings, given.readings.items[i]);
	if (!err)
		err = frame_metrics_apply(&events->metric_cache->metrics, own, false);
	if (!err && result)
		*result = own;
	return err;
}
