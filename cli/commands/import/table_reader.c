/* SPDX-License-Identifier: MIT */
#include "commands/import/table_reader.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/match.h"
#include "base/number.h"
#include "frame/expr.h"

/* Linux's files are a list, and Intel's hold one. */
static struct json_object *entries_of(struct json_object *root)
{
	return json_is_array(root) ? root : json_member(root, "Events");
}

static int read_entries(const char *path, struct json_object **root)
{
	struct stat status;
	int err;

	*root = NULL;
	/* A FIFO would be waited on for ever. */
	if (!stat(path, &status) && !S_ISREG(status.st_mode))
		return error_set(EINVAL, "'%s' is not a file; move it away", path);
	err = json_read_file(path, root);
	if (!err && !json_is_array(entries_of(*root))) {
		json_free(*root);
		*root = NULL;
		err = error_set(
			EINVAL,
			"%s:1: not a list of events or metrics; mend the file or fetch it again",
			path);
	}
	return err;
}

int reader_add_standards(struct table_reader *reader, const char *path)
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
static struct counter_tally *tally_of(struct table_reader *reader,
				      const struct index_fields *fields)
{
	const char *pmu = INDEX_FIELD(fields, ENTRY_PMU) ?: "";
	struct counter_tally fresh = { .general = -1, .fixed = -1 };

	vec_for_each(tally, &reader->tallies) {
		if (!strcmp(tally->pmu, pmu))
			return tally;
	}
	fresh.pmu = arena_strdup(&reader->arena, pmu);
	return !fresh.pmu || vec_push(&reader->tallies, fresh) ? NULL : vec_last(&reader->tallies);
}

static uint64_t mask_in(const char *field)
{
	uint64_t mask = 0;

	number_parse_u64(field ?: "", 10, &mask);
	return mask;
}

static int add_event(struct table_reader *reader, const struct vendor_entry *entry)
{
	struct counter_tally *tally;
	struct index_fields fields;
	int err = vendor_event(entry, &fields);

	if (err)
		return err;
	tally = tally_of(reader, &fields);
	if (!tally)
		return -ENOMEM;
	tally->general_mask |= mask_in(INDEX_FIELD(&fields, EVENT_GENERAL));
	tally->fixed_mask |= mask_in(INDEX_FIELD(&fields, EVENT_FIXED));
	part_add_entry(&reader->writer, TABLE_EVENTS, &fields);
	reader->entry_count++;
	return 0;
}

static int add_metric(struct table_reader *reader, const struct vendor_entry *entry)
{
	struct index_fields fields;
	struct expr expr = { 0 };
	int err = vendor_metric(entry, &fields);

	if (err)
		return err;
	err = expr_parse(INDEX_FIELD(&fields, METRIC_EXPRESSION) ?: "", &expr);
	expr_free(&expr);
	if (err && err != -ENOMEM) {
		/* The complaint follows the caret, on the second line. */
		const char *caret = strchr(strchrnul(error_message(), '\n'), '^');

		return error_set(EINVAL, "%s",
				 caret ? caret + 1 + strspn(caret + 1, " ") : error_message());
	}
	if (!err) {
		part_add_entry(&reader->writer, TABLE_METRICS, &fields);
		reader->entry_count++;
	}
	return err;
}

static int add_counters(struct table_reader *reader, const struct vendor_entry *entry)
{
	struct index_fields fields;
	struct counter_tally *tally =
		vendor_counters(entry, &fields) ? NULL : tally_of(reader, &fields);

	if (!tally)
		return -ENOMEM;
	if (number_parse_int(INDEX_FIELD(&fields, EVENT_GENERAL), 0, INT16_MAX, &tally->general) ||
	    number_parse_int(INDEX_FIELD(&fields, EVENT_FIXED) ?: "0", 0, INT16_MAX, &tally->fixed))
		return error_set(EINVAL, "its numbers of counters are not numbers");
	return 0;
}

static int add_entry(struct table_reader *reader, struct vendor_entry *entry, enum note_kind *fault)
{
	const char *standard = json_text(entry->object, "ArchStdEvent");

	entry->standard = standard ? find_standard(reader, standard) : NULL;
	if (standard && !entry->standard) {
		*fault = NOTE_NO_STANDARD;
		return error_set(EINVAL, "no file beside the mapfile defines it");
	}
	if (vendor_text(entry, "EventName")) {
		int err = add_event(reader, entry);

		/* Older tables give an event and a metric of it in one entry. */
		if (err || !vendor_text(entry, "MetricName"))
			return err;
	}
	if (vendor_text(entry, "MetricName")) {
		*fault = NOTE_METRIC;
		return add_metric(reader, entry);
	}
	if (vendor_text(entry, "CountersNumGeneric"))
		return add_counters(reader, entry);
	/* The bits of offcore events. The core's file has their useful combinations by name. */
	if (json_member(entry->object, "MATRIX_VALUE"))
		return 0;
	return error_set(EINVAL, "it has no EventName or MetricName");
}

static void note_fault(struct table_reader *reader, enum note_kind fault, const char *path,
		       const struct vendor_entry *entry, size_t index)
{
	const char *name = vendor_text(entry, "EventName") ?: vendor_text(entry, "MetricName") ?: vendor_text(entry, "ArchStdEvent");
	size_t line = json_line(entry->object);
	char place[32];

	snprintf(place, sizeof(place), line ? "%zu" : " entry %zu", line ?: index + 1);
	notes_add(reader->notes, fault, "%s:%s: %.80s%s%s", path, place, name ?: "",
		  name ? ": " : "", error_message());
}

int reader_add_file(struct table_reader *reader, const char *path, const char *topic,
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
		enum note_kind fault = NOTE_DAMAGED;

		entry.object = json_item(entries_of(root), i);
		err = add_entry(reader, &entry, &fault);
		if (err == -EINVAL) {
			note_fault(reader, fault, path, &entry, i);
			err = 0;
		}
	}
	json_free(root);
	arena_free(&texts);
	return err;
}

/* A PMU has at least the highest general counter that an event names. */
static void write_tally(struct table_reader *reader, struct counter_tally tally)
{
	struct index_fields fields = { 0 };
	char general[16];
	char fixed[16];

	if (tally.general < 0 && tally.general_mask)
		tally.general = 64 - __builtin_clzll(tally.general_mask);
	if (tally.fixed < 0 && tally.fixed_mask)
		tally.fixed = __builtin_popcountll(tally.fixed_mask);
	if (tally.general < 0 && tally.fixed < 0)
		return;
	snprintf(general, sizeof(general), "%d", tally.general);
	snprintf(fixed, sizeof(fixed), "%d", tally.fixed);
	INDEX_FIELD(&fields, ENTRY_NAME) = "counters";
	INDEX_FIELD(&fields, ENTRY_PMU) = *tally.pmu ? tally.pmu : NULL;
	INDEX_FIELD(&fields, EVENT_GENERAL) = tally.general < 0 ? NULL : general;
	INDEX_FIELD(&fields, EVENT_FIXED) = tally.fixed < 0 ? NULL : fixed;
	part_add_entry(&reader->writer, TABLE_COUNTERS, &fields);
}

uint32_t reader_end_table(struct table_reader *reader, const char *name)
{
	vec_for_each(tally, &reader->tallies)
		write_tally(reader, *tally);
	reader->tallies.count = 0;
	return part_end_table(&reader->writer, name);
}

void reader_free(struct table_reader *reader)
{
	vec_for_each(file, &reader->standards)
		json_free(*file);
	vec_free(&reader->standards);
	vec_free(&reader->tallies);
	part_writer_free(&reader->writer);
	arena_free(&reader->arena);
}
