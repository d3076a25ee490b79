/* SPDX-License-Identifier: MIT */
#include "commands/import/arm_telemetry.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/match.h"
#include "base/number.h"
#include "base/text_input.h"

enum {
	DEEPEST_LEVEL = 9
};

bool arm_telemetry_is_file(const char *path)
{
	struct text contents = { 0 };
	struct text_input input;
	struct stat status;
	bool is_one;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return false;
	is_one = !text_input_open(&input, path) &&
		 !text_input_read_all(&input, JSON_MOST_MIB, &contents) &&
		 strstr(text_string(&contents), "\"product_configuration\"");
	text_input_close(&input);
	text_free(&contents);
	return is_one;
}

bool arm_telemetry_identify(struct json_object *root, struct cpu_identity *cpu)
{
	static const struct {
		const char *member;
		unsigned int shift;
		uint64_t most;
	} parts[] = {
		{ "implementer", 24, 0xff },
		{ "major_revision", 20, 0xf },
		{ "part_num", 4, 0xfff },
		{ "minor_revision", 0, 0xf },
	};
	struct json_object *product = json_member(root, "product_configuration");
	uint64_t midr = MIDR_ARCHITECTURE;
	char text[CPU_IDENTITY_SIZE];

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		uint64_t value;

		if (number_parse_u64(json_text(product, parts[i].member) ?: "",
				     NUMBER_DECIMAL_OR_HEX, &value) ||
		    value > parts[i].most)
			return false;
		midr |= value << parts[i].shift;
	}
	snprintf(text, sizeof(text), "0x%" PRIx64, midr);
	return !cpu_identity_parse(text, cpu);
}

struct telemetry {
	struct table_reader *reader;
	const char *path;
	struct json_object *root;
	struct json_object *tree;
	struct arena arena;
};

static bool has_name(struct json_object *array, const char *name)
{
	for (size_t i = 0; i < json_count(array); i++) {
		if (match_equal(json_string(json_item(array, i)), name))
			return true;
	}
	return false;
}

/* Appends the groups of one @kind whose @list has @name. */
static int add_groups(const struct telemetry *file, const char *kind, const char *list,
		      const char *name, struct text *out)
{
	struct json_object *groups = json_member(json_member(file->root, "groups"), kind);
	string_vec names = { 0 };
	const int err = json_names(groups, &names);

	vec_for_each(group, &names) {
		if (has_name(json_member(json_member(groups, *group), list), name))
			text_printf(out, "%s%s", out->length ? ";" : "", *group);
	}
	vec_free(&names);
	return err ?: text_check(out);
}

static int add_event(struct telemetry *file, const char *name, struct json_object *event)
{
	const char *code = json_text(event, "code") ?: "";
	struct index_fields fields = { 0 };
	struct text topic = { 0 };
	char terms[32];
	uint64_t number;
	int err;

	if (number_parse_u64(code, NUMBER_DECIMAL_OR_HEX, &number))
		return error_set(EINVAL, "its code, '%.40s', is not a number of 64 bits", code);
	snprintf(terms, sizeof(terms), "event=0x%" PRIx64, number);
	err = add_groups(file, "function", "events", name, &topic);
	INDEX_FIELD(&fields, ENTRY_NAME) = name;
	INDEX_FIELD(&fields, ENTRY_DESCRIPTION) = json_text(event, "title");
	INDEX_FIELD(&fields, ENTRY_DETAILS) = json_text(event, "description");
	INDEX_FIELD(&fields, EVENT_TERMS) = terms;
	INDEX_FIELD(&fields, EVENT_TOPIC) = text_string(&topic);
	err = err ?: table_reader_add_event(file->reader, &fields);
	text_free(&topic);
	return err;
}

/* The first node of the decision tree that is called @name, or that leads to it. */
static struct json_object *find_node(const struct telemetry *file, const char *name, bool as_parent)
{
	struct json_object *nodes = json_member(file->tree, "metrics");

	for (size_t i = 0; name && i < json_count(nodes); i++) {
		struct json_object *node = json_item(nodes, i);

		if (as_parent ? has_name(json_member(node, "next_items"), name)
			      : match_equal(json_text(node, "name"), name))
			return node;
	}
	return NULL;
}

/* Appends the groups that give a metric's place in the tree, if a root leads to it. */
static void add_place(const struct telemetry *file, const char *name, struct text *groups)
{
	const char *parent = json_text(find_node(file, name, true), "name");

	for (int depth = 1; name && depth <= DEEPEST_LEVEL; depth++) {
		if (has_name(json_member(file->tree, "root_nodes"), name)) {
			text_printf(groups, "%sTopdownL%d", groups->length ? ";" : "", depth);
			if (depth > 1)
				text_printf(groups, ";%s_group", parent);
			return;
		}
		name = json_text(find_node(file, name, true), "name");
	}
}

static int add_metric(struct telemetry *file, const char *name, struct json_object *metric)
{
	struct json_object *events = json_member(find_node(file, name, false), "sample_events");
	const char *unit = json_text(metric, "units") ?: "";
	struct index_fields fields = { 0 };
	struct text samples = { 0 };
	struct text groups = { 0 };
	int err = add_groups(file, "metrics", "metrics", name, &groups);

	add_place(file, name, &groups);
	if (!json_count(events))
		events = json_member(metric, "sample_events");
	for (size_t i = 0; i < json_count(events); i++)
		text_printf(&samples, "%s%s", i ? ";" : "",
			    json_string(json_item(events, i)) ?: "");
	INDEX_FIELD(&fields, ENTRY_NAME) = name;
	INDEX_FIELD(&fields, METRIC_EXPRESSION) = json_text(metric, "formula");
	INDEX_FIELD(&fields, METRIC_GROUPS) = text_string(&groups);
	INDEX_FIELD(&fields, METRIC_SCALE_UNIT) = arena_printf(&file->arena, "1 %s", unit);
	if (!INDEX_FIELD(&fields, METRIC_SCALE_UNIT))
		err = -ENOMEM;
	err = err ?: text_check(&groups) ?: text_check(&samples) ?:
	      vendor_describe(&file->arena, json_text(metric, "description"), samples.bytes, &fields) ?:
	      table_reader_add_metric(file->reader, file->path, &fields);
	text_free(&samples);
	text_free(&groups);
	return err;
}

static int add_all(struct telemetry *file, const char *member, enum note_kind kind,
		   int (*add)(struct telemetry *file, const char *name, struct json_object *entry))
{
	struct json_object *entries = json_member(file->root, member);
	string_vec names = { 0 };
	int err = json_names(entries, &names);

	for (size_t i = 0; !err && i < names.count; i++) {
		err = add(file, names.items[i], json_member(entries, names.items[i]));
		err = table_reader_skip(file->reader, err, kind, file->path, names.items[i]);
	}
	vec_free(&names);
	return err;
}

int arm_telemetry_add(struct table_reader *reader, const char *path, struct json_object *root)
{
	struct json_object *method =
		json_member(json_member(root, "methodologies"), "topdown_methodology");
	struct telemetry file = { .reader = reader,
				  .path = path,
				  .root = root,
				  .tree = json_member(method, "decision_tree") };
	const int err = add_all(&file, "events", NOTE_DAMAGED, add_event)
				?: add_all(&file, "metrics", NOTE_METRIC, add_metric);

	arena_free(&file.arena);
	return err;
}
