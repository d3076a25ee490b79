/* SPDX-License-Identifier: MIT */
/*
 * Intel's formulas use aliases for events, constants and other metrics. Once those are replaced,
 * little differs from perf's language. Names, groups and scales become those of Linux's tables.
 */
#include "commands/import/intel_metrics.h"

#include <string.h>

#include "base/match.h"
#include "base/number.h"
#include "frame/expr.h"

#define ALIAS_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.#"
#define LATENCY_SUFFIX ":retire_latency"

/* Where the CPU does not report the TSC's frequency, it is counted. */
#define TSC_HZ "(#system_tsc_freq if #has_tsc_freq else 1e9 * msr@tsc@ / task\\-clock)"

/* Linux's energy events count 2^-32 J. The formulas expect the register's units, 61 or 15.6 uJ. */
#define ENERGY(domain, microjoules) "(power@energy\\-" domain "@ / 4294.967296 / " microjoules ")"

/* Events and constants that perf's language has under other names. */
static const char *const translations[][2] = {
	{ "PERF_METRICS.RETIRING", "topdown\\-retiring" },
	{ "PERF_METRICS.BAD_SPECULATION", "topdown\\-bad\\-spec" },
	{ "PERF_METRICS.FRONTEND_BOUND", "topdown\\-fe\\-bound" },
	{ "PERF_METRICS.BACKEND_BOUND", "topdown\\-be\\-bound" },
	{ "PERF_METRICS.HEAVY_OPERATIONS", "topdown\\-heavy\\-ops" },
	{ "PERF_METRICS.BRANCH_MISPREDICTS", "topdown\\-br\\-mispredict" },
	{ "PERF_METRICS.FETCH_LATENCY", "topdown\\-fetch\\-lat" },
	{ "PERF_METRICS.MEMORY_BOUND", "topdown\\-mem\\-bound" },
	{ "TSC", "msr@tsc@" },
	{ "UNC_PKG_ENERGY_STATUS", ENERGY("pkg", "61") },
	{ "FREERUN_PKG_ENERGY_STATUS", ENERGY("pkg", "61") },
	{ "FREERUN_DRAM_ENERGY_STATUS", ENERGY("ram", "15.6") },
	{ "DURATIONTIMEINSECONDS", "duration_time" },
	{ "DURATIONTIMEINMILLISECONDS", "(1000 * duration_time)" },
	{ "HYPERTHREADING_ON", "#smt_on" },
	{ "THREADS_PER_CORE", "(1 + #smt_on)" },
	{ "SOCKET_COUNT", "#num_packages" },
	{ "CORES_PER_SOCKET", "(#num_cores / #num_packages)" },
	{ "CHAS_PER_SOCKET", "source_count(UNC_CHA_CLOCKTICKS)" },
	{ "system.sockets[0].cpus.count * system.socket_count", "#num_cpus_online" },
	{ "SYSTEM_TSC_FREQ", TSC_HZ },
	{ "#NA", "NaN" },
};

/* What may follow an event's name and a colon. A prefix is followed by the term's value. */
static const struct event_suffix {
	const char *text;
	const char *term;
	const char *modifier;
	bool is_prefix;
	bool is_one_box;
} suffixes[] = {
	{ .text = "perf_metrics" },
	{ "one_unit", .is_one_box = true },
	{ "SUP", .modifier = "k" },
	{ "USER", .modifier = "u" },
	{ "retire_latency", .modifier = "R" },
	{ "percore", .term = "percore" },
	{ "ocr_msr_val=", "offcore_rsp\\=", .is_prefix = true },
	{ "eq", "eq\\=", .is_prefix = true },
	{ "c", "cmask\\=", .is_prefix = true },
	{ "e", "edge\\=", .is_prefix = true },
	{ "i", "inv\\=", .is_prefix = true },
	{ "u", "umask\\=", .is_prefix = true },
};

struct translator {
	struct json_object *metrics; /* all of the file */
	struct json_object *metric;
	const char *core_pmu;
	struct arena arena;
	struct text out;
};

static bool member_is(struct json_object *object, const char *name, const char *value)
{
	return match_equal(json_text(object, name), value);
}

/* Any one sign will do, so that a renamed Category takes no metric out of the top-down tree. */
static bool is_tma(struct json_object *metric)
{
	return member_is(metric, "Category", "TMA") ||
	       match_has_prefix(json_text(metric, "LegacyName") ?: "", "metric_TMA_") ||
	       *(json_text(metric, "ParentCategory") ?: "");
}

/* As in Linux's tables, such a metric is stored as a fraction, with a scale of 100. */
static bool is_percentage(struct json_object *metric)
{
	return member_is(metric, "UnitOfMeasure", "percent");
}

static struct json_object *find_item(struct json_object *array, const char *member,
				     const char *value)
{
	for (size_t i = 0; value && i < json_count(array); i++) {
		if (member_is(json_item(array, i), member, value))
			return json_item(array, i);
	}
	return NULL;
}

static void add_name(struct text *out, struct json_object *metric)
{
	const size_t start = out->length;

	text_printf(out, "%s%s", is_tma(metric) ? "tma_" : "",
		    json_text(metric, "MetricName") ?: "");
	if (is_tma(metric) && !out->failed)
		text_lower(out->bytes + start);
}

/* Formulas */

static const char *translation_of(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(translations); i++) {
		if (!strcmp(name, translations[i][0]))
			return translations[i][1];
	}
	return NULL;
}

static const struct event_suffix *find_suffix(const char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		const struct event_suffix *suffix = &suffixes[i];
		const size_t length = strlen(suffix->text);

		if (!suffix->is_prefix ? !match_compare_folded(text, suffix->text)
				       : !strncmp(text, suffix->text, length) &&
						 text[length] >= '0' && text[length] <= '9')
			return suffix;
	}
	return NULL;
}

/* A formula that asks for one box of an uncore unit gets the mean of the boxes. */
static int add_event(struct translator *translator, const char *given, bool is_one_box)
{
	struct arena *arena = &translator->arena;
	char *rest = arena_strdup(arena, given);
	const char *name = strsep(&rest, ":");
	const char *modifier = "";
	const char *terms = "";

	while (rest && terms) {
		const char *text = strsep(&rest, ":");
		const struct event_suffix *suffix = find_suffix(text);

		if (!suffix)
			return error_set(EINVAL, "the suffix of %.80s is unknown", given);
		is_one_box |= suffix->is_one_box;
		modifier = suffix->modifier ?: modifier;
		if (suffix->term)
			terms = arena_printf(arena, "%s\\,%s%s", terms, suffix->term,
					     text + strlen(suffix->text));
	}
	if (!name || !terms)
		return -ENOMEM;
	if (!*terms)
		name = arena_printf(arena, "%s%s%s", translation_of(name) ?: name,
				    *modifier ? ":" : "", modifier);
	else if (match_has_prefix(name, "UNC_"))
		name = arena_printf(arena, "%s@%s@", name, terms + strlen("\\,"));
	else
		name = arena_printf(arena, "%s@%s%s@%s", translator->core_pmu ?: "cpu", name, terms,
				    modifier);
	if (name && is_one_box)
		text_printf(&translator->out, "(%s / source_count(%s))", name, name);
	else if (name)
		text_add(&translator->out, name);
	return name ? 0 : -ENOMEM;
}

static int add_constant(struct translator *translator, const char *name)
{
	const char *text = translation_of(name);

	/* The top-down formulas mean by it the ticks of one CPU in the whole span. */
	if (is_tma(translator->metric) && !strcmp(name, "SYSTEM_TSC_FREQ"))
		text = "(duration_time * " TSC_HZ ")";
	if (!text && !name[strspn(name, "0123456789.e")])
		text = name;
	if (!text)
		return error_set(EINVAL, "the constant %.80s is unknown", name);
	text_add(&translator->out, text);
	return 0;
}

/* Moves *@at past @expected, if that follows with any blanks in it. */
static bool take(const char **at, const char *expected)
{
	const char *next = *at;

	for (; *expected; expected++) {
		next += strspn(next, " ");
		if (*next++ != *expected)
			return false;
	}
	*at = next;
	return true;
}

/* Adds what @word of the metric's formula stands for. *@at is what follows it. */
static int add_operand(struct translator *translator, const char *word, const char **at)
{
	struct json_object *metric = translator->metric;
	const char *event =
		json_text(find_item(json_member(metric, "Events"), "Alias", word), "Name");
	const char *constant =
		json_text(find_item(json_member(metric, "Constants"), "Alias", word), "Name");
	int err;

	if (!event)
		return add_constant(translator, constant ?: word);
	/* "latency >= 0" asks whether the latency is known. */
	if (!strstr(event, LATENCY_SUFFIX) || !take(at, ">=0"))
		return add_event(translator, event, take(at, "[0]"));
	text_add(&translator->out, "has_event(");
	err = add_event(translator, event, false);
	text_add_char(&translator->out, ')');
	return err;
}

static int add_threshold_operand(struct translator *translator, const char *word,
				 const char **at UNUSED)
{
	struct json_object *aliases =
		json_member(json_member(translator->metric, "Threshold"), "ThresholdMetrics");
	struct json_object *metric =
		find_item(translator->metrics, "LegacyName",
			  json_text(find_item(aliases, "Alias", word), "Value"));

	if (!metric)
		return add_constant(translator, word);
	text_add(&translator->out, is_percentage(metric) ? "(100 * " : "(");
	add_name(&translator->out, metric);
	text_add_char(&translator->out, ')');
	return 0;
}

static int add_formula(struct translator *translator, const char *at,
		       int (*add)(struct translator *translator, const char *word, const char **at))
{
	int err = 0;

	while (!err && *at) {
		const size_t length = strspn(at, ALIAS_CHARACTERS);
		const char *word;

		if (!length) {
			text_add_char(&translator->out, *at);
			at += match_has_prefix(at, "&&") || match_has_prefix(at, "||") ? 2 : 1;
			continue;
		}
		word = arena_strndup(&translator->arena, at, length);
		at += length;
		if (!word)
			err = -ENOMEM;
		else if (match_list("if,else,min,max", word, false))
			text_add(&translator->out, word);
		else
			err = add(translator, word, &at);
	}
	return err;
}

/* The other fields */

/* Moves the text that was built into a field, which stays absent if that is empty. */
static int set_field(struct translator *translator, struct index_fields *fields, enum entry_tag tag)
{
	if (translator->out.length)
		INDEX_FIELD(fields, tag) = arena_take_text(&translator->arena, &translator->out);
	return text_check(&translator->out);
}

/* 0 if @metric is NULL or has none. */
static int level_of(struct json_object *metric)
{
	int level = 0;

	number_parse_int(json_text(metric, "Level") ?: "", 1, INT8_MAX, &level);
	return level;
}

/* The groups by which lib/event/metric_tree.c finds a node's depth and parent. */
static int add_tree_groups(struct translator *translator)
{
	struct json_object *metric = translator->metric;
	const char *parent_name = json_text(metric, "ParentCategory") ?: "";
	struct json_object *parent = find_item(translator->metrics, "MetricName", parent_name);
	const int level = level_of(metric);
	struct text *out = &translator->out;

	if (!is_percentage(metric))
		return error_set(EINVAL,
				 "it is a top-down node, but its UnitOfMeasure is not percent");
	if (!level)
		return error_set(EINVAL, "its Level is not a number");
	if (level != level_of(parent) + 1)
		return error_set(EINVAL,
				 "its ParentCategory, '%.80s', is no node of the level above",
				 parent_name);
	text_printf(out, "%sTopdownL%d;tma_L%d_group", out->length ? ";" : "", level, level);
	if (parent) {
		text_add_char(out, ';');
		add_name(out, parent);
		text_add(out, "_group");
	}
	return 0;
}

static int set_groups(struct translator *translator, struct index_fields *fields)
{
	const char *name = json_text(translator->metric, "MetricName");
	/* The others have a Level of 1 too. */
	const bool is_node = is_tma(translator->metric) && !match_has_prefix(name, "Info_") &&
			     !match_has_prefix(name, "Bottleneck_");

	text_add(&translator->out, json_text(translator->metric, "MetricGroup") ?: "");
	return (is_node ? add_tree_groups(translator) : 0)
		       ?: set_field(translator, fields, METRIC_GROUPS);
}

static int set_descriptions(struct translator *translator, struct index_fields *fields)
{
	const char *sample = json_text(translator->metric, "LocateWith") ?: "";

	return vendor_describe(&translator->arena,
			       json_text(translator->metric, "BriefDescription"),
			       *sample && *sample != '#' ? sample : NULL, fields);
}

static int translate(struct translator *translator, struct index_fields *fields)
{
	struct json_object *metric = translator->metric;
	const char *unit = json_text(metric, "UnitOfMeasure") ?: "";
	const char *formula = json_text(metric, "Formula");
	struct text *out = &translator->out;
	int err;

	if (!formula || !*(json_text(metric, "MetricName") ?: ""))
		return error_set(EINVAL, "it has no MetricName or Formula");
	INDEX_FIELD(fields, ENTRY_PMU) = translator->core_pmu;
	text_truncate(out, 0);
	add_name(out, metric);
	err = set_field(translator, fields, ENTRY_NAME);
	if (*unit)
		text_printf(out, "%s%s", is_percentage(metric) ? "100" : "1 ",
			    is_percentage(metric) ? "%" : unit);
	err = err ?: set_field(translator, fields, METRIC_SCALE_UNIT);
	text_add(out, is_percentage(metric) ? "(" : "");
	err = err ?: add_formula(translator, formula, add_operand);
	/* A sum of many metrics is spelled out in its Formula, and by their names in this one. */
	if (out->length > EXPR_LONGEST && !is_percentage(metric) &&
	    json_text(metric, "BaseFormula")) {
		text_truncate(out, 0);
		text_add(out, json_text(metric, "BaseFormula"));
	}
	text_add(out, is_percentage(metric) ? ") / 100" : "");
	return err ?: set_field(translator, fields, METRIC_EXPRESSION) ?:
	      set_groups(translator, fields) ?: set_descriptions(translator, fields);
}

static int set_threshold(struct translator *translator, struct index_fields *fields)
{
	const char *formula = json_text(json_member(translator->metric, "Threshold"), "Formula");

	return add_formula(translator, formula ?: "", add_threshold_operand)
		       ?: set_field(translator, fields, METRIC_THRESHOLD);
}

int intel_metrics_add(struct table_reader *reader, const char *path, struct json_object *root,
		      const char *core_pmu)
{
	struct translator translator = { .metrics = json_member(root, "Metrics"),
					 .core_pmu = core_pmu };
	int err = 0;

	if (!json_is_array(translator.metrics))
		return error_set(EINVAL, "%s:1: it has no list of Metrics; " FIX_OR_FETCH, path);
	for (size_t i = 0; !err && i < json_count(translator.metrics); i++) {
		struct index_fields fields = { 0 };
		const char *name;

		translator.metric = json_item(translator.metrics, i);
		name = json_text(translator.metric, "MetricName");
		err = translate(&translator, &fields) ?:
		      table_reader_skip(reader, set_threshold(&translator, &fields), NOTE_THRESHOLD, path, name) ?:
		      table_reader_add_metric(reader, path, &fields);
		err = table_reader_skip(reader, err, NOTE_METRIC, path, name);
		arena_free(&translator.arena);
	}
	text_free(&translator.out);
	return err;
}

int intel_latencies_add(struct table_reader *reader, const char *path, struct json_object *root,
			const char *core_pmu)
{
	struct json_object *data = json_member(root, "Data");
	string_vec events = { 0 };
	int err = json_is_object(data)
			  ? json_names(data, &events)
			  : error_set(EINVAL, "%s:1: it has no Data; " FIX_OR_FETCH, path);

	for (size_t i = 0; !err && i < events.count; i++) {
		const char *event = events.items[i];

		err = table_reader_add_latency(reader, event, core_pmu,
					       json_text(json_member(data, event), "MEAN"));
		err = table_reader_skip(reader, err, NOTE_DAMAGED, path, event);
	}
	vec_free(&events);
	return err;
}
