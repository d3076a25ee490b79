/* SPDX-License-Identifier: MIT */
#include "event/table.h"

#include <string.h>

#include "base/match.h"
#include "base/number.h"
#include "event/table_index.h"
#include "event/table_pattern.h"
#include "kernel/files.h"
#include "machine/cpu_identity.h"

struct chosen_table {
	struct chosen_table *next; /* of lower precedence */
	struct index_part part;
	struct index_fields fields;
	const struct pmu *core; /* on big.LITTLE, the kind of core that it was chosen for */
};

struct table_choice {
	enum table_state state;
	const char *why;
	int err;
	index_file_vec files; /* those that exist */
	const char *unreadable; /* the path of one that this user may not read */
	struct chosen_table *first;
	struct chosen_table **end;
};

static int add_table(struct machine *machine, const struct index_part *part, const char *reference,
		     const struct pmu *core)
{
	struct chosen_table *table = arena_alloc(&machine->arena, sizeof(*table));
	uint32_t place;
	int err = table ? index_place(part, reference, &place) : -ENOMEM;

	if (err)
		return err;
	table->part = *part;
	table->core = core;
	*machine->tables->end = table;
	machine->tables->end = &table->next;
	return index_read_fields(part, place, &table->fields);
}

static int add_tables_of_cpu(struct machine *machine, const struct index_part *part,
			     const char *field, const struct cpu_identity *cpu)
{
	bool stops_at_first = false;
	bool matches = false;
	uint64_t revision;
	int err = 0;

	for (; *field && !err; field = index_next_field(field)) {
		if (*field == HEAD_FIRST_MATCH) {
			stops_at_first = true;
		} else if (*field == HEAD_PATTERN) {
			if (matches && stops_at_first)
				break;
			matches = pattern_matches_cpu(field + 1, cpu->text);
		} else if (*field == HEAD_REVISION) {
			matches &= !number_parse_u64(field + 1, 10, &revision) &&
				   cpu->revision >= revision;
		} else if (*field == HEAD_TABLE && matches) {
			machine->tables->state = TABLE_READY;
			err = add_table(machine, part, field + 1, cpu->pmu);
		}
	}
	return err;
}

static int add_part(struct machine *machine, const struct index_part *part,
		    const cpu_identity_vec *cpus)
{
	const char *field;
	int err = index_record(part, part->head, &field);

	for (size_t i = 0; !err && i < cpus->count; i++)
		err = add_tables_of_cpu(machine, part, field, &cpus->items[i]);
	/* A pattern for all CPUs needs no identity. */
	if (!err && !cpus->count)
		err = add_tables_of_cpu(machine, part, field, &(struct cpu_identity){ 0 });
	for (; *field && !err; field = index_next_field(field)) {
		if (*field == HEAD_COMMON_TABLE)
			err = add_table(machine, part, field + 1, NULL);
	}
	return err;
}

static const char *fetch_command(struct machine *machine)
{
	const char *command = "hwtally import --fetch";

	if (!machine->cpuid)
		return command;
	return arena_printf(&machine->arena, "%s --cpuid %.64s", command, machine->cpuid)
		       ?: command;
}

static const char *explain_absence(struct machine *machine, const cpu_identity_vec *cpus)
{
	const struct table_choice *choice = machine->tables;
	const char *fetch = fetch_command(machine);
	struct arena *arena = &machine->arena;

	if (choice->files.count && !cpus->count)
		return "this CPU's identity is unknown, so no imported table applies; give it with "
		       "--cpuid";
	if (choice->files.count)
		return arena_printf(arena, "no imported table is for the CPU %s; run '%s'",
				    cpus->items[0].text, fetch);
	if (choice->unreadable)
		return arena_printf(
			arena,
			"no vendor tables are imported that this user may read ('%s'); run '%s'",
			choice->unreadable, fetch);
	return arena_printf(arena, "no vendor tables are imported; run '%s'", fetch);
}

static int add_parts(struct machine *machine, const struct index_file *file,
		     const cpu_identity_vec *cpus)
{
	struct index_part part = { 0 };
	int err = 0;

	while (!err && (err = index_next_part(file, &part)) > 0)
		err = add_part(machine, &part, cpus);
	return err;
}

static void release(struct table_choice *choice)
{
	vec_for_each(file, &choice->files)
		index_close(file);
	vec_free(&choice->files);
}

static bool is_open(const struct index_file *files, size_t count, const char *path)
{
	while (count && strcmp(files[count - 1].path, path) != 0)
		count--;
	return count;
}

static int open_indexes(struct machine *machine)
{
	struct table_choice *choice = machine->tables;
	struct index_file *files;
	size_t kept = 0;
	int err = index_locate(&machine->arena, &choice->files);

	files = choice->files.items;
	for (size_t i = 0; !err && i < choice->files.count; i++) {
		err = is_open(files, kept, files[i].path) ? -ENOENT : index_open(&files[i]);
		/* A process that dropped its privileges often keeps a $HOME that it may not enter.
		 */
		if (err == -EACCES && !choice->unreadable)
			choice->unreadable = files[i].path;
		if (err == -ENOENT || err == -ENOTDIR || err == -EACCES)
			err = 0;
		else
			files[kept++] = files[i];
	}
	choice->files.count = kept;
	return err;
}

static int choose(struct machine *machine)
{
	struct table_choice *choice = machine->tables;
	cpu_identity_vec cpus = { 0 };
	int err = open_indexes(machine);

	if (!err && choice->files.count) {
		choice->state = TABLE_OTHER_CPUS;
		err = cpu_identities(machine, &cpus);
	}
	for (size_t i = 0; !err && i < choice->files.count; i++)
		err = add_parts(machine, &choice->files.items[i], &cpus);
	if (!err && choice->state != TABLE_READY) {
		choice->why = explain_absence(machine, &cpus);
		err = choice->why ? 0 : -ENOMEM;
	}
	vec_free(&cpus);
	return err;
}

/* Chooses once, and repeats a failure. Only if memory runs out is *@choice NULL. */
static int table_choose(struct machine *machine, const struct table_choice **choice)
{
	struct table_choice *made = machine->tables;

	if (!made) {
		made = machine->tables = arena_alloc(&machine->arena, sizeof(*made));
		if (!made) {
			*choice = NULL;
			return -ENOMEM;
		}
		machine->release_tables = release;
		made->end = &made->first;
		made->err = choose(machine);
		if (made->err) {
			made->state = TABLE_UNUSABLE;
			made->why =
				arena_strdup(&machine->arena, error_message()) ?: "out of memory";
		}
	}
	*choice = made;
	return made->err ? error_set(-made->err, "%s", made->why) : 0;
}

struct table_entry {
	struct index_fields fields;
	struct table_scope scope;
	const char *source;
	size_t rank; /* the lowest takes precedence */
};

typedef VEC(struct table_entry) entry_vec;

#define FIELD(entry, tag) INDEX_FIELD(&(entry)->fields, tag)

enum table_state table_state(struct machine *machine, const char **why)
{
	const struct table_choice *choice;

	table_choose(machine, &choice);
	if (why)
		*why = choice ? choice->why : "out of memory";
	return choice ? choice->state : TABLE_UNUSABLE;
}

const char *table_advice(struct machine *machine, struct suggestions *suggestions,
			 const char *otherwise)
{
	const char *near = suggest_sentence(suggestions, otherwise);
	const char *why;

	if (table_state(machine, &why) != TABLE_READY)
		return suggestions->count
			       ? arena_printf(&machine->arena, "%s Also, %s", near, why) ?: why
			       : why;
	if (suggestions->count)
		return near;
	return arena_printf(&machine->arena, "%s, or run '%s' for newer tables", near,
			    fetch_command(machine))
		       ?: near;
}

static uint32_t hash_at(const struct index_directory *directory, size_t i)
{
	return index_word(directory->pairs + i * INDEX_PAIR_SIZE);
}

static size_t first_with_hash(const struct index_directory *directory, uint32_t hash)
{
	size_t low = 0;

	for (size_t high = directory->count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (hash_at(directory, middle) < hash)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Appends the table's entries of one kind that are called @name, or all if that is NULL. */
static int gather_from(const struct chosen_table *table, enum table_tag kind, const char *name,
		       entry_vec *entries)
{
	uint32_t hash = name ? index_hash(name) : 0;
	struct index_directory directory;
	int err = index_directory(&table->part, &table->fields, kind, &directory);

	for (size_t i = first_with_hash(&directory, hash);
	     !err && i < directory.count && (!name || hash_at(&directory, i) == hash); i++) {
		uint32_t place = index_word(directory.pairs + i * INDEX_PAIR_SIZE + sizeof(hash));
		struct table_entry entry = { .source = table->part.file->bytes + table->part.start,
					     .rank = entries->count };

		err = index_read_fields(&table->part, place, &entry.fields);
		if (err || !FIELD(&entry, ENTRY_NAME))
			return index_damaged(&table->part, place);
		if (name && match_compare_folded(name, FIELD(&entry, ENTRY_NAME)) != 0)
			continue;
		entry.scope.pmu = FIELD(&entry, ENTRY_PMU);
		entry.scope.compat = FIELD(&entry, ENTRY_COMPAT);
		if (!entry.scope.pmu && table->core)
			entry.scope.pmu = table->core->name;
		err = vec_push(entries, entry);
	}
	return err;
}

static int compare_identities(const struct table_entry *a, const struct table_entry *b)
{
	return match_compare_folded(FIELD(a, ENTRY_NAME), FIELD(b, ENTRY_NAME)) ?:
	       strcmp(a->scope.pmu ?: "", b->scope.pmu ?: "") ?:
	       strcmp(a->scope.compat ?: "", b->scope.compat ?: "");
}

static int compare_entries(const void *left, const void *right)
{
	const struct table_entry *a = left;
	const struct table_entry *b = right;

	return compare_identities(a, b) ?:
	       !FIELD(b, ENTRY_UNAVAILABLE) - !FIELD(a, ENTRY_UNAVAILABLE) ?:
	       (a->rank > b->rank) - (a->rank < b->rank);
}

/* Sources disagree on the PMU of a free-running counter, so this does not compare PMUs. */
static bool has_available_duplicate(const entry_vec *entries, size_t kept, size_t i)
{
	const char *name = FIELD(&entries->items[i], ENTRY_NAME);

	for (size_t j = kept;
	     j-- && !match_compare_folded(name, FIELD(&entries->items[j], ENTRY_NAME));) {
		if (!FIELD(&entries->items[j], ENTRY_UNAVAILABLE))
			return true;
	}
	while (++i < entries->count &&
	       !match_compare_folded(name, FIELD(&entries->items[i], ENTRY_NAME))) {
		if (!FIELD(&entries->items[i], ENTRY_UNAVAILABLE))
			return true;
	}
	return false;
}

static void drop_overridden(entry_vec *entries)
{
	size_t kept = 0;

	vec_sort(entries, compare_entries);
	for (size_t i = 0; i < entries->count; i++) {
		const struct table_entry *entry = &entries->items[i];

		if (kept && !compare_identities(&entries->items[kept - 1], entry))
			continue;
		if (FIELD(entry, ENTRY_UNAVAILABLE) && FIELD(entry, EVENT_FREE_RUNNING) &&
		    has_available_duplicate(entries, kept, i))
			continue;
		entries->items[kept++] = *entry;
	}
	entries->count = kept;
}

static int gather(struct machine *machine, enum table_tag kind, const char *name,
		  entry_vec *entries)
{
	const struct table_choice *choice;
	int err = table_choose(machine, &choice);

	if (err)
		return err;
	for (const struct chosen_table *table = choice->first; table && !err; table = table->next)
		err = gather_from(table, kind, name, entries);
	if (!err)
		drop_overridden(entries);
	return err;
}

/*
 * The tables give made-up codes to the top-down events of the E-cores' fixed counters 4 to 6. Linux
 * knows them by the codes of the general counters. An index holds what the tables gave.
 */
static const char *terms_of(const struct table_entry *entry)
{
	static const char *const codes[][2] = {
		{ "event=0x0,umask=0x5", "event=0x73" },
		{ "event=0x0,umask=0x6", "event=0x9c,umask=0x1" },
		{ "event=0x0,umask=0x7", "event=0xc2,umask=0x2" },
	};
	const char *terms = FIELD(entry, EVENT_TERMS) ?: "";

	for (size_t i = 0; FIELD(entry, EVENT_FIXED) && i < ARRAY_SIZE(codes); i++) {
		if (!strcmp(terms, codes[i][0]))
			return codes[i][1];
	}
	return terms;
}

static struct table_event event_of(const struct table_entry *entry)
{
	const char *mask = FIELD(entry, EVENT_FIXED) ?: FIELD(entry, EVENT_GENERAL);
	struct table_event event = {
		.name = FIELD(entry, ENTRY_NAME),
		.scope = entry->scope,
		.terms = terms_of(entry),
		.unavailable = FIELD(entry, ENTRY_UNAVAILABLE),
		.description = FIELD(entry, ENTRY_DESCRIPTION) ?: "",
		.details = FIELD(entry, ENTRY_DETAILS),
		.topic = FIELD(entry, EVENT_TOPIC) ?: "",
		.unit = FIELD(entry, EVENT_UNIT) ?: "",
		.scale = 1,
		.knows_need = mask || FIELD(entry, EVENT_FREE_RUNNING),
		.per_package = FIELD(entry, EVENT_PER_PACKAGE),
		.deprecated = FIELD(entry, EVENT_DEPRECATED),
	};

	if (FIELD(entry, EVENT_SCALE) &&
	    number_parse_double(FIELD(entry, EVENT_SCALE), &event.scale))
		event.unavailable =
			"its scale in the index is no number; run 'hwtally import DIR' again";
	if (mask && !FIELD(entry, EVENT_FREE_RUNNING)) {
		event.need = FIELD(entry, EVENT_FIXED) ? NEED_FIXED : NEED_GENERAL;
		number_parse_u64(mask, 10, &event.counter_mask);
	}
	return event;
}

static struct table_metric metric_of(const struct table_entry *entry)
{
	return (struct table_metric){
		.name = FIELD(entry, ENTRY_NAME),
		.scope = entry->scope,
		.source = entry->source,
		.expression = FIELD(entry, METRIC_EXPRESSION) ?: "",
		.groups = FIELD(entry, METRIC_GROUPS) ?: "",
		.scale_unit = FIELD(entry, METRIC_SCALE_UNIT),
		.constraint = FIELD(entry, METRIC_CONSTRAINT),
		.threshold = FIELD(entry, METRIC_THRESHOLD),
		.description = FIELD(entry, ENTRY_DESCRIPTION) ?: "",
		.details = FIELD(entry, ENTRY_DETAILS),
	};
}

int table_find_events(struct machine *machine, const char *name, table_event_vec *events)
{
	entry_vec entries = { 0 };
	int err = gather(machine, TABLE_EVENTS, name, &entries);

	for (size_t i = 0; !err && i < entries.count; i++)
		err = vec_push(events, event_of(&entries.items[i]));
	vec_free(&entries);
	return err;
}

int table_find_metrics(struct machine *machine, const char *name, table_metric_vec *metrics)
{
	entry_vec entries = { 0 };
	int err = gather(machine, TABLE_METRICS, name, &entries);

	for (size_t i = 0; !err && i < entries.count; i++)
		err = vec_push(metrics, metric_of(&entries.items[i]));
	vec_free(&entries);
	return err;
}

int table_find_latency(struct machine *machine, const char *event, const struct pmu *pmu,
		       double *cycles)
{
	entry_vec entries = { 0 };
	int result = gather(machine, TABLE_LATENCIES, event, &entries);

	for (size_t i = 0; !result && i < entries.count; i++) {
		const struct table_entry *entry = &entries.items[i];

		if (!pmu || table_scope_has(&entry->scope, pmu))
			result = !number_parse_double(FIELD(entry, LATENCY_MEAN) ?: "", cycles);
	}
	vec_free(&entries);
	return result;
}

/* The units of Intel's tables whose PMUs have other names, depending on the model. */
static bool is_renamed_unit(const char *unit, const struct pmu *pmu)
{
	static const char *const names[][2] = {
		{ "uncore_hac_cbo", "uncore_hac_cbox" }, { "uncore_mdf", "uncore_mdf_sbo" },
		{ "uncore_ncu", "uncore_clock" },	 { "uncore_ncu", "uncore_cncu" },
		{ "uncore_clock", "uncore_cncu" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(unit, names[i][0]) && pmu_name_matches(names[i][1], pmu->name))
			return true;
	}
	/* Before Ice Lake, the uncore's clock is a fixed counter of the first C-box. */
	return !strcmp(unit, "uncore_ncu") && !strcmp(pmu->name, "uncore_cbox_0") &&
	       file_exists("%s/events/clockticks", pmu->directory);
}

bool table_scope_has(const struct table_scope *scope, const struct pmu *pmu)
{
	char identifier[PATTERN_LONGEST_TEXT + 2];

	if (scope->pmu
		    ? !pmu_name_matches(scope->pmu, pmu->name) && !is_renamed_unit(scope->pmu, pmu)
		    : pmu->kind != PMU_CORE)
		return false;
	return !scope->compat ||
	       (!file_read(identifier, sizeof(identifier), "%s/identifier", pmu->directory) &&
		pattern_matches(scope->compat, identifier));
}

int table_count_counters(struct machine *machine, const struct pmu *pmu,
			 struct table_counters *counters)
{
	entry_vec entries = { 0 };
	int err = gather(machine, TABLE_COUNTERS, NULL, &entries);

	*counters = (struct table_counters){ -1, -1 };
	vec_for_each(entry, &entries) {
		if (err || !table_scope_has(&entry->scope, pmu))
			continue;
		number_parse_int(FIELD(entry, EVENT_GENERAL) ?: "", 0, INT16_MAX,
				 &counters->general);
		number_parse_int(FIELD(entry, EVENT_FIXED) ?: "", 0, INT16_MAX, &counters->fixed);
	}
	vec_free(&entries);
	return err;
}

int table_index_files(struct machine *machine, const struct index_file **files, size_t *count)
{
	const struct table_choice *choice;
	const int err = table_choose(machine, &choice);

	*files = err ? NULL : choice->files.items;
	*count = err ? 0 : choice->files.count;
	return err;
}
