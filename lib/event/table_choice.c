/* SPDX-License-Identifier: MIT */
#include "event/table_choice.h"

#include "event/table_pattern.h"
#include "machine/cpu_identity.h"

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
	int err = 0;

	for (; *field && !err; field = index_next_field(field)) {
		if (*field == HEAD_FIRST_MATCH) {
			stops_at_first = true;
		} else if (*field == HEAD_PATTERN) {
			if (matches && stops_at_first)
				break;
			matches = pattern_matches_cpu(field + 1, cpu->text);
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
	for (; *field && !err; field = index_next_field(field)) {
		if (*field == HEAD_COMMON_TABLE)
			err = add_table(machine, part, field + 1, NULL);
	}
	return err;
}

static int explain_other_cpus(struct machine *machine, const cpu_identity_vec *cpus)
{
	const char *why = "this CPU's identity is unknown, so no imported table applies; give it "
			  "with --cpuid";

	if (cpus->count)
		why = arena_printf(&machine->arena,
				   "no imported table is for the CPU %s; 'hwtally import --list' "
				   "shows those that are there",
				   cpus->items[0].text);
	machine->tables->why = why;
	return why ? 0 : -ENOMEM;
}

static int add_parts(struct machine *machine)
{
	struct table_choice *choice = machine->tables;
	struct index_part part = { 0 };
	cpu_identity_vec cpus = { 0 };
	int err = cpu_identities(machine, &cpus);

	choice->state = TABLE_OTHER_CPUS;
	while (!err && (err = index_next_part(&choice->file, &part)) > 0)
		err = add_part(machine, &part, &cpus);
	if (!err && choice->state != TABLE_READY)
		err = explain_other_cpus(machine, &cpus);
	vec_free(&cpus);
	return err;
}

static void release(struct table_choice *choice)
{
	index_close(&choice->file);
}

static int open_index(struct machine *machine)
{
	struct index_file *file = &machine->tables->file;
	struct text folder = { 0 };
	int err = index_folder(&folder);

	if (!err) {
		file->path =
			arena_printf(&machine->arena, "%s/" INDEX_FILE_NAME, text_string(&folder));
		err = file->path ? index_open(file) : -ENOMEM;
	}
	text_free(&folder);
	return err;
}

static int choose(struct machine *machine)
{
	struct table_choice *choice = machine->tables;
	int err = open_index(machine);

	if (err == -ENOENT || err == -ENOTDIR) {
		choice->why = "no vendor tables are imported; see 'hwtally import --help'";
		return 0;
	}
	/* A process that dropped its privileges often keeps a $HOME that it may not enter. */
	if (err == -EACCES) {
		choice->why = arena_printf(&machine->arena,
					   "no vendor tables are imported that this user may read "
					   "('%s'); see 'hwtally import --help'",
					   choice->file.path);
		return choice->why ? 0 : -ENOMEM;
	}
	return err ? err : add_parts(machine);
}

int table_choose(struct machine *machine, const struct table_choice **choice)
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
