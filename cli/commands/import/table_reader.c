/* SPDX-License-Identifier: MIT */
#include "commands/import/table_reader.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/match.h"
#include "base/number.h"
#include "frame/expr.h"

enum {
	LONGEST_NAME = 255
};

static const struct {
	const char *one;
	const char *many;
} phrases[NOTE_KINDS] = {
	[NOTE_ABSENT] = { "table that the mapfile names is absent",
			  "tables that the mapfile names are absent" },
	[NOTE_UNKNOWN_TYPE] = { "row of the mapfile has an unknown type and is skipped",
				"rows of the mapfile have an unknown type and are skipped" },
	[NOTE_THRESHOLD] = { "threshold does not parse and is skipped",
			     "thresholds do not parse and are skipped" },
	[NOTE_METRIC] = { "metric does not parse and is skipped",
			  "metrics do not parse and are skipped" },
	[NOTE_NO_STANDARD] = { "entry lacks its ArchStdEvent and is skipped",
			       "entries lack their ArchStdEvent and are skipped" },
	[NOTE_DAMAGED] = { "entry is damaged and is skipped",
			   "entries are damaged and are skipped" },
};

void import_notes_add(struct import_notes *notes, enum note_kind kind, const char *format, ...)
{
	char note[NOTE_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(note, sizeof(note), format, args);
	va_end(args);
	*strchrnul(note, '\n') = '\0';
	if (!notes->counts[kind]++)
		memcpy(notes->first[kind], note, strlen(note) + 1);
	if (notes->verbose) {
		progress_erase(&notes->progress);
		command_say("%s: %s", kind == NOTE_ABSENT ? "absent" : "skipped", note);
	}
}

void import_notes_summarise(const struct import_notes *notes)
{
	for (int kind = 0; kind < NOTE_KINDS; kind++) {
		size_t count = notes->counts[kind];
		const char *phrase = count == 1 ? phrases[kind].one : phrases[kind].many;

		if (count && notes->verbose)
			command_say("%zu %s", count, phrase);
		else if (count)
			command_say("%zu %s%s: %s", count, phrase,
				    count > 1 ? " (-v shows all); the first" : "",
				    notes->first[kind]);
	}
}

/* Linux's files are an array of entries, and Intel's have one as a member. */
static struct json_object *entries_of(struct json_object *root)
{
	return json_is_array(root) ? root : json_member(root, "Events");
}

int table_reader_parse(const char *path, struct json_object **root)
{
	struct stat status;

	*root = NULL;
	/* Opening a FIFO would block for ever. */
	if (!stat(path, &status) && !S_ISREG(status.st_mode))
		return error_set(EINVAL, "'%s' is not a file; move it away", path);
	return json_read_file(path, root);
}

static int read_entries(const char *path, struct json_object **root)
{
	int err = table_reader_parse(path, root);

	if (!err && !json_is_array(entries_of(*root))) {
		json_free(*root);
		*root = NULL;
		err = error_set(EINVAL, "%s:1: not a list of events or metrics; " FIX_OR_FETCH,
				path);
	}
	return err;
}

int table_reader_add_standards(struct table_reader *reader, const char *path)
{
	struct json_object *root;
	int err = read_entries(path, &root) ?: vec_push(&reader->standards, root);

	if (err)
		json_free(root);
	return err;
}

static struct json_object *find_standard(const struct table_reader *reader, const char *name)
{
	vec_for_each(file, &reader->standards) {
		for (size_t i = 0; i < json_count(*file); i++) {
			struct json_object *item = json_item(*file, i);
			const char *known =
				json_text(item, "EventName") ?: json_text(item, "MetricName");

			if (known && !match_compare_folded(known, name))
				return item;
		}
	}
	return NULL;
}

/* NULL if memory runs out. */
static struct pmu_counters *counters_of(struct table_reader *reader,
					const struct index_fields *fields)
{
	const char *pmu = INDEX_FIELD(fields, ENTRY_PMU) ?: "";
	struct pmu_counters fresh = { .general = -1, .fixed = -1 };

	vec_for_each(counters, &reader->pmus) {
		if (!strcmp(counters->pmu, pmu))
			return counters;
	}
	fresh.pmu = arena_strdup(&reader->arena, pmu);
	return !fresh.pmu || vec_push(&reader->pmus, fresh) ? NULL : vec_last(&reader->pmus);
}

static uint64_t mask_in(const char *field)
{
	uint64_t mask = 0;

	number_parse_u64(field ?: "", 10, &mask);
	return mask;
}

static int write_entry(struct table_reader *reader, enum table_tag kind,
		       const struct index_fields *fields)
{
	if (strlen(INDEX_FIELD(fields, ENTRY_NAME)) > LONGEST_NAME)
		return error_set(EINVAL, "its name is over the limit of %d bytes", LONGEST_NAME);
	part_add_entry(&reader->writer, kind, fields);
	reader->entry_count++;
	return 0;
}

int table_reader_add_event(struct table_reader *reader, const struct index_fields *fields)
{
	struct pmu_counters *counters = counters_of(reader, fields);

	if (!counters)
		return -ENOMEM;
	counters->general_mask |= mask_in(INDEX_FIELD(fields, EVENT_GENERAL));
	counters->fixed_mask |= mask_in(INDEX_FIELD(fields, EVENT_FIXED));
	return write_entry(reader, TABLE_EVENTS, fields);
}

int table_reader_add_latency(struct table_reader *reader, const char *event, const char *pmu,
			     const char *mean)
{
	struct index_fields fields = { 0 };
	double cycles;

	if (number_parse_double(mean ?: "", &cycles) || cycles < 0)
		return error_set(EINVAL, "its mean latency is not a number of cycles");
	INDEX_FIELD(&fields, ENTRY_NAME) = event;
	INDEX_FIELD(&fields, ENTRY_PMU) = pmu;
	INDEX_FIELD(&fields, LATENCY_MEAN) = mean;
	return write_entry(reader, TABLE_LATENCIES, &fields);
}

static int add_event(struct table_reader *reader, const struct vendor_entry *entry)
{
	const char *latency = vendor_text(entry, "RetirementLatencyMean");
	struct index_fields fields;
	int err = vendor_event(entry, &fields);

	if (!err && latency)
		err = table_reader_add_latency(reader, INDEX_FIELD(&fields, ENTRY_NAME),
					       INDEX_FIELD(&fields, ENTRY_PMU), latency);
	return err ?: table_reader_add_event(reader, &fields);
}

static int check_expression(const char *text)
{
	struct expr expr = { 0 };
	const int err = expr_parse(text, &expr);
	const char *caret = err ? strchr(strchrnul(error_message(), '\n'), '^') : NULL;

	expr_free(&expr);
	/* A syntax error follows the caret, on the message's second line. */
	if (err == -EINVAL && caret)
		error_describe("%s", caret + 1 + strspn(caret + 1, " "));
	return err;
}

int table_reader_skip(struct table_reader *reader, int err, enum note_kind kind, const char *path,
		      const char *name)
{
	if (err != -EINVAL)
		return err;
	import_notes_add(reader->notes, kind, "%s: %.80s: %s", path, name ?: "an entry",
			 error_message());
	return 0;
}

int table_reader_add_metric(struct table_reader *reader, const char *path,
			    struct index_fields *fields)
{
	int err = check_expression(INDEX_FIELD(fields, METRIC_EXPRESSION) ?: "");

	if (!err && INDEX_FIELD(fields, METRIC_THRESHOLD)) {
		err = check_expression(INDEX_FIELD(fields, METRIC_THRESHOLD));
		if (err)
			INDEX_FIELD(fields, METRIC_THRESHOLD) = NULL;
		err = table_reader_skip(reader, err, NOTE_THRESHOLD, path,
					INDEX_FIELD(fields, ENTRY_NAME));
	}
	return err ?: write_entry(reader, TABLE_METRICS, fields);
}

static int add_counters(struct table_reader *reader, const struct vendor_entry *entry)
{
	struct index_fields fields;
	struct pmu_counters *counters =
		vendor_counters(entry, &fields) ? NULL : counters_of(reader, &fields);

	if (!counters)
		return -ENOMEM;
	if (number_parse_int(INDEX_FIELD(&fields, EVENT_GENERAL), 0, INT16_MAX,
			     &counters->general) ||
	    number_parse_int(INDEX_FIELD(&fields, EVENT_FIXED) ?: "0", 0, INT16_MAX,
			     &counters->fixed))
		return error_set(EINVAL, "its numbers of counters are not numbers");
	return 0;
}

static int add_entry(struct table_reader *reader, const char *path, struct vendor_entry *entry,
		     enum note_kind *kind)
{
	struct index_fields fields;
	const char *standard = json_text(entry->object, "ArchStdEvent");

	entry->standard = standard ? find_standard(reader, standard) : NULL;
	if (standard && !entry->standard) {
		*kind = NOTE_NO_STANDARD;
		return error_set(EINVAL, "no file beside the mapfile defines it");
	}
	if (vendor_text(entry, "EventName")) {
		int err = add_event(reader, entry);

		/* Older tables give an event and a metric of it in one entry. */
		if (err || !vendor_text(entry, "MetricName"))
			return err;
	}
	if (vendor_text(entry, "MetricName")) {
		*kind = NOTE_METRIC;
		return vendor_metric(entry, &fields)
			       ?: table_reader_add_metric(reader, path, &fields);
	}
	if (vendor_text(entry, "CountersNumGeneric"))
		return add_counters(reader, entry);
	/* The bits of offcore events. The core's file has their useful combinations by name. */
	if (json_member(entry->object, "MATRIX_VALUE"))
		return 0;
	return error_set(EINVAL, "it has no EventName or MetricName");
}

static void note_skipped(struct table_reader *reader, enum note_kind kind, const char *path,
			 const struct vendor_entry *entry, size_t index)
{
	const char *name = vendor_text(entry, "EventName") ?: vendor_text(entry, "MetricName") ?: vendor_text(entry, "ArchStdEvent");
	size_t line = json_line(entry->object);
	char place[32];

	snprintf(place, sizeof(place), line ? "%zu" : " entry %zu", line ?: index + 1);
	import_notes_add(reader->notes, kind, "%s:%s: %.80s%s%s", path, place, name ?: "",
			 name ? ": " : "", error_message());
}

int table_reader_add_file(struct table_reader *reader, const char *path, const char *topic,
			  const char *core_pmu)
{
	struct arena texts = { 0 };
	struct vendor_entry entry = {
		.dialect = reader->dialect, .core_pmu = core_pmu, .topic = topic, .arena = &texts
	};
	struct json_object *root;
	int err = read_entries(path, &root);

	progress_show(&reader->notes->progress, "%zu events and metrics are read",
		      reader->entry_count);
	for (size_t i = 0; !err && i < json_count(entries_of(root)); i++) {
		enum note_kind kind = NOTE_DAMAGED;

		entry.object = json_item(entries_of(root), i);
		err = add_entry(reader, path, &entry, &kind);
		if (err == -EINVAL) {
			note_skipped(reader, kind, path, &entry, i);
			err = 0;
		}
	}
	json_free(root);
	arena_free(&texts);
	return err;
}

/* A PMU has at least the highest general counter that an event names. */
static void write_counters(struct table_reader *reader, struct pmu_counters counters)
{
	struct index_fields fields = { 0 };
	char general[16];
	char fixed[16];

	if (counters.general < 0 && counters.general_mask)
		counters.general = 64 - __builtin_clzll(counters.general_mask);
	if (counters.fixed < 0 && counters.fixed_mask)
		counters.fixed = __builtin_popcountll(counters.fixed_mask);
	if (counters.general < 0 && counters.fixed < 0)
		return;
	snprintf(general, sizeof(general), "%d", counters.general);
	snprintf(fixed, sizeof(fixed), "%d", counters.fixed);
	INDEX_FIELD(&fields, ENTRY_NAME) = "counters";
	INDEX_FIELD(&fields, ENTRY_PMU) = *counters.pmu ? counters.pmu : NULL;
	INDEX_FIELD(&fields, EVENT_GENERAL) = counters.general < 0 ? NULL : general;
	INDEX_FIELD(&fields, EVENT_FIXED) = counters.fixed < 0 ? NULL : fixed;
	part_add_entry(&reader->writer, TABLE_COUNTERS, &fields);
}

uint32_t table_reader_end_table(struct table_reader *reader, const char *name)
{
	vec_for_each(counters, &reader->pmus)
		write_counters(reader, *counters);
	reader->pmus.count = 0;
	return part_end_table(&reader->writer, name);
}

void table_reader_free(struct table_reader *reader)
{
	vec_for_each(file, &reader->standards)
		json_free(*file);
	vec_free(&reader->standards);
	vec_free(&reader->pmus);
	part_writer_free(&reader->writer);
	arena_free(&reader->arena);
}
