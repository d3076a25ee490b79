/* SPDX-License-Identifier: MIT */
/* Searching an index: precedence, kinds of core, and damage. */
#include "unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "event/metric_tree.h"
#include "event/table.h"
#include "event/table_index.h"
#include "mock_machine.h"

#define PMUS "sys/bus/event_source/devices/"
#define MIDR "sys/devices/system/cpu/cpu%d/regs/identification/midr_el1"

static const char toy_cpu[] = "GenuineIntel-6-F0-1";

static void add_event(struct part_writer *writer, const char *name, const char *pmu,
		      const char *terms)
{
	struct index_fields fields = { 0 };

	INDEX_FIELD(&fields, ENTRY_NAME) = name;
	INDEX_FIELD(&fields, ENTRY_PMU) = pmu;
	INDEX_FIELD(&fields, EVENT_TERMS) = terms;
	INDEX_FIELD(&fields, 'y') = "a field of a later version";
	part_add_entry(writer, TABLE_EVENTS, &fields);
}

static void end_table(struct part_writer *writer, const char *pattern)
{
	part_add_head_field(writer, HEAD_PATTERN, pattern);
	part_add_head_table(writer, HEAD_TABLE, part_end_table(writer, "toy"));
}

static void end_part(struct part_writer *writer, struct text *index)
{
	assert_ok(part_end(writer, index));
	part_writer_free(writer);
	*writer = (struct part_writer){ 0 };
}

static struct text toy_index(void)
{
	struct part_writer writer = { 0 };
	struct text index = { 0 };

	index_begin(&index);
	add_event(&writer, "Shared", "cpu_core", "event=1");
	end_table(&writer, "GenuineIntel-6-F0");
	end_part(&writer, &index);
	add_event(&writer, "SHARED", "cpu_core", "event=2");
	add_event(&writer, "SHARED", "cpu_atom", "event=3");
	add_event(&writer, "alone", NULL, "event=4");
	end_table(&writer, "GenuineIntel-6-F[01]");
	add_event(&writer, "cycles", NULL, "event=5");
	end_table(&writer, "0x00000000990f0010");
	add_event(&writer, "cycles", NULL, "event=6");
	end_table(&writer, "0x00000000990f0020");
	end_part(&writer, &index);
	assert_ok(index_end(&index));
	return index;
}

/* Returns a machine that has not opened the index yet. */
static struct machine *install(const char *bytes, size_t length, const char *cpuid)
{
	char path[4096];
	FILE *file;

	mock_write("", "sys/hwtally/" INDEX_FILE_NAME);
	snprintf(path, sizeof(path), "%s/sys", mock_root());
	setenv("XDG_DATA_HOME", path, 1);
	snprintf(path, sizeof(path), "%s/sys/hwtally/" INDEX_FILE_NAME, mock_root());
	file = fopen(path, "we");
	assert_non_null(file);
	assert_int_equal(fwrite(bytes, 1, length, file), length);
	assert_int_equal(fclose(file), 0);
	mock_machine()->cpuid = cpuid;
	return mock_machine();
}

static struct machine *install_toy(const char *cpuid)
{
	struct text index = toy_index();
	struct machine *machine = install(index.bytes, index.length, cpuid);

	text_free(&index);
	return machine;
}

/* The events called @name, or all, as "PMU/TERMS PMU/TERMS "; NULL after a failure. */
static const char *found(struct machine *machine, const char *name)
{
	table_event_vec events = { 0 };
	int err = name ? table_find_events(machine, name, &events)
		       : table_find_events(machine, NULL, &events);
	const char *text = "";

	vec_for_each(event, &events)
		text = arena_printf(&machine->arena, "%s%s/%s ", text, event->scope.pmu ?: "",
				    event->terms);
	vec_free(&events);
	return err ? NULL : text;
}

TEST(an_earlier_part_overrides_a_name_on_the_same_pmu_only)
{
	struct machine *machine = install_toy(toy_cpu);

	assert_int_equal(table_state(machine, NULL), TABLE_READY);
	assert_string_equal(found(machine, "sHaReD"), "cpu_atom/event=3 cpu_core/event=1 ");
	assert_string_equal(found(machine, "share"), "");
	assert_string_equal(found(machine, NULL), "/event=4 cpu_atom/event=3 cpu_core/event=1 ");
	assert_string_equal(found(install_toy("GenuineIntel-6-F1"), "shared"),
			    "cpu_atom/event=3 cpu_core/event=2 ");
}

TEST(the_state_says_why_nothing_is_found)
{
	const char *why;

	setenv("XDG_DATA_HOME", scratch_folder(), 1);
	assert_int_equal(table_state(mock_machine(), &why), TABLE_NOTHING_IMPORTED);
	assert_string_equal(found(mock_machine(), "alone"), "");
	assert_int_equal(table_state(install_toy("GenuineIntel-6-F2-0"), &why), TABLE_OTHER_CPUS);
	assert_contains(why, "GenuineIntel-6-F2-0");
	assert_int_equal(table_state(install_toy("Pentium"), &why), TABLE_UNUSABLE);
	assert_contains(why, "malformed");
}

TEST(each_kind_of_arm_core_gets_its_own_table)
{
	for (int cpu = 0; cpu < 2; cpu++) {
		mock_write(cpu ? "9" : "8", PMUS "armv8_pmuv3_%d/type", cpu);
		mock_write(cpu ? "1" : "0", PMUS "armv8_pmuv3_%d/cpus", cpu);
		mock_write(cpu ? "0x00000000993f0012" : "0x00000000991f0020", MIDR, cpu);
	}
	mock_write("0-1", "sys/devices/system/cpu/online");
	assert_string_equal(found(install_toy(NULL), "cycles"),
			    "armv8_pmuv3_0/event=6 armv8_pmuv3_1/event=5 ");
}

TEST(cpuinfo_gives_the_identity_of_another_machine)
{
	mock_write("vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 241\nstepping\t: 10\n",
		   "proc/cpuinfo");
	assert_string_equal(found(install_toy(NULL), "shared"),
			    "cpu_atom/event=3 cpu_core/event=2 ");
	mock_write("CPU implementer\t: 0x99\nCPU part\t: 0x002\n", "proc/cpuinfo");
	assert_string_equal(found(install_toy(NULL), "cycles"), "/event=6 ");
}

TEST(a_scope_tells_pmus_by_family_and_identifier)
{
	pmu_vec pmus = { 0 };

	mock_write("20", PMUS "arm_cmn_0/type");
	mock_write("0", PMUS "arm_cmn_0/cpumask");
	mock_write("43c02", PMUS "arm_cmn_0/identifier");
	assert_ok(pmu_match(mock_machine(), "arm_cmn", &pmus));
	assert_int_equal(pmus.count, 1);
	vec_for_each(pmu, &pmus) {
		assert_true(
			table_scope_has(&(struct table_scope){ "arm_cmn", "(434|43c).*" }, *pmu));
		assert_true(table_scope_has(&(struct table_scope){ "arm*_0*", NULL }, *pmu));
		assert_false(table_scope_has(&(struct table_scope){ "arm_cmn", "43c" }, *pmu));
		assert_false(table_scope_has(&(struct table_scope){ "arm", NULL }, *pmu));
		assert_false(table_scope_has(&(struct table_scope){ NULL, NULL }, *pmu));
	}
	vec_free(&pmus);
}

TEST(a_newer_version_is_refused_by_name)
{
	struct text index = toy_index();

	index.bytes[INDEX_VERSION_AT] = 7;
	assert_null(found(install(index.bytes, index.length, toy_cpu), "alone"));
	assert_contains(error_message(), "format version 7");
	text_free(&index);
}

TEST(damage_to_any_byte_gives_an_error_or_the_right_answer)
{
	struct text index = toy_index();
	uint64_t seed = 1;

	for (size_t i = 0; i < index.length; i++) {
		char former = index.bytes[i];
		const char *text;

		index.bytes[i] = (char)(former ^ (char)(1 + random_below(&seed, 255)));
		text = found(install(index.bytes, index.length, toy_cpu), NULL);
		if (text)
			assert_string_equal(text, "/event=4 cpu_atom/event=3 cpu_core/event=1 ");
		else
			assert_contains(error_message(), INDEX_FILE_NAME);
		index.bytes[i] = former;
		assert_null(found(install(index.bytes, i, toy_cpu), NULL));
		assert_contains(error_message(), "is damaged at byte");
	}
	text_free(&index);
}

/* With checksums that agree, only the checks of bounds stand between damage and a crash. */
TEST(damage_behind_a_right_checksum_stays_in_bounds)
{
	uint64_t seed = 2;
	int refused = 0;

	for (int round = 0; round < 1000; round++) {
		struct text index = toy_index();

		for (size_t at = INDEX_HEADER_SIZE; at < index.length;) {
			uint32_t length = index_word(index.bytes + at);
			char *payload = index.bytes + at + INDEX_BLOCK_HEADER_SIZE;
			uint32_t sum;

			if (!random_below(&seed, 8))
				payload[random_below(&seed, length)] = (char)random_next(&seed);
			sum = index_checksum(payload, length);
			memcpy(payload - sizeof(sum), &sum, sizeof(sum));
			at += INDEX_BLOCK_HEADER_SIZE + length;
		}
		if (!found(install(index.bytes, index.length, toy_cpu), NULL)) {
			assert_contains(error_message(), "is damaged at byte");
			refused++;
		}
		text_free(&index);
	}
	assert_in_range(refused, 100, 900);
}

/* Users keep their indexes, so these bytes must mean the same for good. */
TEST(an_index_of_version_1_stays_readable)
{
	static const char bytes[] =
		"\x48\x57\x54\x41\x4c\x4c\x59\x54\x01\x00\x00\x00\x80\x00\x00\x00"
		"\x08\x00\x00\x00\x58\x69\x96\x7b\x70\x00\x00\x00\x50\x00\x00\x00"
		"\x14\x00\x00\x00\x0e\x68\x97\xfb\x6e\x6f\x6c\x64\x00\x74\x65\x76"
		"\x65\x6e\x74\x3d\x30\x78\x32\x00\x00\x00\x00\x00\x08\x00\x00\x00"
		"\x88\x20\xd7\x6e\xd6\x9b\x2b\xbd\x10\x00\x00\x00\x0c\x00\x00\x00"
		"\xd7\x55\xcf\x32\x6e\x74\x6f\x79\x00\x65\x34\x34\x00\x00\x00\x00"
		"\x18\x00\x00\x00\x5d\xa1\xbc\x2d\x70\x47\x65\x6e\x75\x69\x6e\x65"
		"\x49\x6e\x74\x65\x6c\x2d\x36\x2d\x46\x30\x00\x74\x36\x30\x00\x00";

	assert_string_equal(found(install(bytes, sizeof(bytes) - 1, toy_cpu), "OLD"),
			    "/event=0x2 ");
}

static void add_node(struct part_writer *writer, const char *name, const char *groups,
		     const char *details)
{
	struct index_fields fields = { 0 };

	INDEX_FIELD(&fields, ENTRY_NAME) = name;
	INDEX_FIELD(&fields, ENTRY_DETAILS) = details;
	INDEX_FIELD(&fields, METRIC_EXPRESSION) = "1";
	INDEX_FIELD(&fields, METRIC_GROUPS) = groups;
	INDEX_FIELD(&fields, METRIC_SCALE_UNIT) = "100%";
	part_add_entry(writer, TABLE_METRICS, &fields);
}

/* These fields are all that the first release stored. */
TEST(groups_give_the_tree_of_the_latest_import)
{
	struct hwt_events_options options = { sizeof(options), .cpuid = toy_cpu };
	struct part_writer writer = { 0 };
	metric_node_vec nodes = { 0 };
	struct text index = { 0 };
	struct text tree = { 0 };
	struct hwt_events *events;

	index_begin(&index);
	add_node(&writer, "top", "TopdownL1;tma_L1_group",
		 "It is. Sample with: A.B_PS;C.D. Related");
	add_node(&writer, "child", "PipelineL2;top_group", "Sample with: E.F_PSEUDO");
	add_node(&writer, "leaf", "child_group;TopdownL3", NULL);
	add_node(&writer, "orphan", "TopdownL2;absent_group", NULL);
	end_table(&writer, "GenuineIntel-6-F0");
	end_part(&writer, &index);
	add_node(&writer, "top", "TopdownL1", NULL);
	add_node(&writer, "child_by_its_former_name", "TopdownL2;top_group", NULL);
	end_table(&writer, "GenuineIntel-6-F0");
	end_part(&writer, &index);
	assert_ok(index_end(&index));
	options.sysfs = install(index.bytes, index.length, toy_cpu)->sysfs;

	assert_ok(hwt_events_new(&options, &events));
	assert_ok(metric_list_nodes(events, &nodes));
	vec_for_each(node, &nodes)
		text_printf(&tree, "%u %s<%s %s; ", node->depth, node->definition.name,
			    node->parent ?: "", node->sample_events ?: "");
	assert_string_equal(text_string(&tree),
			    "1 top< A.B,C.D; 2 child<top E.F_PSEUDO; 3 leaf<child ; ");
	hwt_events_free(events);
	vec_free(&nodes);
	text_free(&index);
	text_free(&tree);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(an_earlier_part_overrides_a_name_on_the_same_pmu_only,
					  mock_release),
		cmocka_unit_test_teardown(the_state_says_why_nothing_is_found, mock_release),
		cmocka_unit_test_teardown(each_kind_of_arm_core_gets_its_own_table, mock_release),
		cmocka_unit_test_teardown(cpuinfo_gives_the_identity_of_another_machine,
					  mock_release),
		cmocka_unit_test_teardown(a_scope_tells_pmus_by_family_and_identifier,
					  mock_release),
		cmocka_unit_test_teardown(a_newer_version_is_refused_by_name, mock_release),
		cmocka_unit_test_teardown(damage_to_any_byte_gives_an_error_or_the_right_answer,
					  mock_release),
		cmocka_unit_test_teardown(damage_behind_a_right_checksum_stays_in_bounds,
					  mock_release),
		cmocka_unit_test_teardown(an_index_of_version_1_stays_readable, mock_release),
		cmocka_unit_test_teardown(groups_give_the_tree_of_the_latest_import, mock_release),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
