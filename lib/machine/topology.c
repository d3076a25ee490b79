/* SPDX-License-Identifier: MIT */
#include "machine/topology.h"

#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/number.h"
#include "kernel/files.h"

#define CPU_DIR "%s/devices/system/cpu"
#define NODE_DIR "%s/devices/system/node"

enum {
	UNKNOWN = -1
};

struct placed_cpu {
	int cpu;
	int first_sibling; /* the lowest CPU of the same core */
	struct cpu_place place;
};

/* Which CPUs there are */

/* Old kernels and some containers have a directory for each CPU, but no lists. */
static int scan_cpu_directories(const struct machine *machine, bool online_only, struct cpuset *set)
{
	int_vec cpus = { 0 };
	int err = directory_list_numbers(&cpus, "cpu", CPU_DIR, machine->sysfs);

	vec_for_each(cpu, &cpus) {
		int is_online = 1; /* a CPU that cannot be unplugged has no such file */

		if (online_only)
			file_read_int(&is_online, CPU_DIR "/cpu%d/online", machine->sysfs, *cpu);
		if (!err && is_online && *cpu <= CPUSET_HIGHEST_CPU)
			err = cpuset_add(set, *cpu);
	}
	vec_free(&cpus);
	return err;
}

static int read_cpus(const struct machine *machine, const char *name, struct cpuset *set)
{
	const unsigned int mark = shortage_mark();
	struct text list = { 0 };
	int err = file_read_all(&list, CPU_DIR "/%s", machine->sysfs, name);

	if (err == -ENOENT)
		err = scan_cpu_directories(machine, strcmp(name, "online") == 0, set);
	else if (!err)
		err = cpuset_parse(set, text_string(&list));
	text_free(&list);
	err = shortage_check(mark, err);
	if (!err && set->cpus.count)
		return 0;

	cpuset_free(set);
	if (!err || err == -EINVAL)
		return error_set(EINVAL, CPU_DIR "/%s is not a list of CPUs", machine->sysfs, name);
	return error_set(-err, "cannot find the %s CPUs in " CPU_DIR ": %s", name, machine->sysfs,
			 error_text(-err));
}

int topology_online(struct machine *machine, const struct cpuset **online)
{
	*online = &machine->online;
	return machine->online.cpus.count ? 0 : read_cpus(machine, "online", &machine->online);
}

int topology_possible(struct machine *machine, const struct cpuset **possible)
{
	*possible = &machine->possible;
	return machine->possible.cpus.count ? 0
					    : read_cpus(machine, "possible", &machine->possible);
}

static int refuse_cpu(const struct machine *machine, int cpu, const struct cpuset *online)
{
	bool exists = file_exists(CPU_DIR "/cpu%d", machine->sysfs, cpu);
	struct text list = { 0 };

	cpuset_format(online, &list);
	error_describe("CPU %d %s; the online CPUs are %s", cpu,
		       exists ? "is offline" : "does not exist", text_string(&list));
	text_free(&list);
	return -ENODEV;
}

static int parse_online(const struct machine *machine, const char *list,
			const struct cpuset *online, struct cpuset *set)
{
	int err = cpuset_parse(set, list);

	if (err)
		return err;
	if (!set->cpus.count)
		return error_set(EINVAL, "the list of CPUs is empty; write one such as 0,4-7");
	vec_for_each(cpu, &set->cpus) {
		if (!cpuset_has(online, *cpu))
			return refuse_cpu(machine, *cpu, online);
	}
	return 0;
}

int topology_select(struct machine *machine, const char *list, struct cpuset *selected)
{
	struct cpuset listed = { 0 };
	const struct cpuset *wanted;
	int err = topology_online(machine, &wanted);

	if (err)
		return err;
	if (strcmp(list, "all") != 0) {
		err = parse_online(machine, list, wanted, &listed);
		wanted = &listed;
	}
	for (size_t i = 0; !err && i < wanted->cpus.count; i++)
		err = cpuset_add(selected, wanted->cpus.items[i]);
	cpuset_free(&listed);
	return err;
}

/* Where each CPU sits */

/* A mask is 32-bit hexadecimal words between commas, with the highest word first. */
static int parse_mask(struct cpuset *set, const char *mask)
{
	int first = 0;

	for (const char *at = mask; *at && first <= CPUSET_HIGHEST_CPU; at++)
		first += *at == ',' ? 32 : 0;
	for (uint64_t word; first >= 0 && !number_scan_u64(&mask, 16, &word); first -= 32) {
		for (int bit = 0; bit < 32; bit++) {
			if ((word >> bit & 1) && cpuset_add(set, first + bit))
				return -ENOMEM;
		}
		mask += *mask == ',';
	}
	return 0;
}

/* A set that sysfs has as a list and, before Linux 2.6.26, only as a mask. */
struct set_files {
	const char *directory;
	const char *list;
	const char *mask;
};

static const struct set_files node_files = { "node/node", "cpulist", "cpumap" };
static const struct set_files sibling_files = { "cpu/cpu", "topology/thread_siblings_list",
						"topology/thread_siblings" };

/* Only a lack of memory is a failure: a file that is absent or damaged adds nothing. */
static int read_set(const struct machine *machine, const struct set_files *files, int number,
		    struct cpuset *set)
{
	struct text text = { 0 };
	int err = 0;

	if (!file_read_all(&text, "%s/devices/system/%s%d/%s", machine->sysfs, files->directory,
			   number, files->list))
		err = cpuset_parse(set, text_string(&text));
	else if (!file_read_all(&text, "%s/devices/system/%s%d/%s", machine->sysfs,
				files->directory, number, files->mask))
		err = parse_mask(set, text_string(&text));
	text_free(&text);
	return err == -ENOMEM ? err : 0;
}

/* The kernel writes -1 for an id that the firmware did not give. */
static int read_id(const struct machine *machine, int cpu, const char *name, int otherwise)
{
	int id = UNKNOWN;

	file_read_int(&id, CPU_DIR "/cpu%d/topology/%s", machine->sysfs, cpu, name);
	return id < 0 ? otherwise : id;
}

static int read_place(const struct machine *machine, int cpu, struct placed_cpu *placed)
{
	struct cpuset siblings = { 0 };
	int err = read_set(machine, &sibling_files, cpu, &siblings);

	*placed = (struct placed_cpu){
		.cpu = cpu,
		.first_sibling = siblings.cpus.count ? siblings.cpus.items[0] : UNKNOWN,
		.place.core = read_id(machine, cpu, "core_id", cpu),
		.place.die = read_id(machine, cpu, "die_id", 0),
		.place.package = read_id(machine, cpu, "physical_package_id", 0),
		.place.node = UNKNOWN,
	};
	cpuset_free(&siblings);
	return err;
}

static int compare_ints(int a, int b)
{
	return (a > b) - (a < b);
}

static int compare_cpus(const void *a, const void *b)
{
	return compare_ints(((const struct placed_cpu *)a)->cpu,
			    ((const struct placed_cpu *)b)->cpu);
}

static int compare_cores(const void *left, const void *right)
{
	const struct cpu_place *a = &((const struct placed_cpu *)left)->place;
	const struct cpu_place *b = &((const struct placed_cpu *)right)->place;

	if (a->package != b->package)
		return compare_ints(a->package, b->package);
	return a->die != b->die ? compare_ints(a->die, b->die) : compare_ints(a->core, b->core);
}

static struct placed_cpu *find_placed(const struct machine *machine, int cpu)
{
	const struct placed_cpu key = { .cpu = cpu };

	if (!machine->placed.count)
		return NULL;
	return bsearch(&key, machine->placed.items, machine->placed.count, sizeof(key),
		       compare_cpus);
}

/* Core ids start again in each node of some Opterons, and in each cluster of some Arm chips. */
static bool core_ids_repeat(struct machine *machine)
{
	const struct placed_cpu *cpus = machine->placed.items;
	bool repeat = false;

	vec_sort(&machine->placed, compare_cores);
	for (size_t i = 1; i < machine->placed.count; i++)
		repeat |= compare_cores(&cpus[i - 1], &cpus[i]) == 0 &&
			  cpus[i - 1].first_sibling != cpus[i].first_sibling;
	vec_sort(&machine->placed, compare_cpus);
	return repeat;
}

static int assign_nodes(const struct machine *machine)
{
	int_vec nodes = { 0 };
	int err = directory_list_numbers(&nodes, "node", NODE_DIR, machine->sysfs);

	for (size_t i = 0; !err && i < nodes.count; i++) {
		struct cpuset members = { 0 };

		err = read_set(machine, &node_files, nodes.items[i], &members);
		vec_for_each(cpu, &members.cpus) {
			struct placed_cpu *placed = find_placed(machine, *cpu);

			if (placed && placed->place.node == UNKNOWN)
				placed->place.node = nodes.items[i];
		}
		cpuset_free(&members);
	}
	vec_free(&nodes);
	return err == -ENOMEM ? err : 0;
}

static int place_online_cpus(struct machine *machine)
{
	const unsigned int mark = shortage_mark();
	const struct cpuset *online;
	int err = topology_online(machine, &online);

	if (err)
		return err;
	err = vec_reserve(&machine->placed, online->cpus.count);
	for (size_t i = 0; !err && i < online->cpus.count; i++)
		err = read_place(machine, online->cpus.items[i],
				 &machine->placed.items[machine->placed.count++]);
	if (!err)
		err = assign_nodes(machine);
	err = shortage_check(mark, err);
	if (err)
		vec_free(&machine->placed);
	machine->cores_named_by_cpu = core_ids_repeat(machine);
	return err;
}

/* A CPU links to its node even when the node is offline, and so has no directory of its own. */
static int linked_node(const struct machine *machine, int cpu)
{
	int_vec nodes = { 0 };
	int node;

	directory_list_numbers(&nodes, "node", CPU_DIR "/cpu%d", machine->sysfs, cpu);
	node = nodes.count ? nodes.items[0] : 0;
	vec_free(&nodes);
	return node;
}

int topology_place(struct machine *machine, int cpu, struct cpu_place *place)
{
	const unsigned int mark = shortage_mark();
	struct placed_cpu hotplugged;
	struct placed_cpu *placed;
	int err = machine->placed.count ? 0 : place_online_cpus(machine);

	if (err)
		return err;
	placed = find_placed(machine, cpu);
	if (!placed) {
		placed = &hotplugged;
		err = read_place(machine, cpu, placed);
	}
	*place = placed->place;
	if (place->node == UNKNOWN)
		place->node = linked_node(machine, cpu);
	if (!shortage_since(mark))
		placed->place.node = place->node;
	if (machine->cores_named_by_cpu)
		place->core = placed->first_sibling == UNKNOWN ? cpu : placed->first_sibling;
	return shortage_check(mark, err);
}

int topology_cluster(const struct machine *machine, int cpu, int *cluster)
{
	const unsigned int mark = shortage_mark();

	*cluster = read_id(machine, cpu, "cluster_id", 0);
	return shortage_check(mark, 0);
}

int topology_cache(struct machine *machine, int cpu, uint64_t level, const char **name)
{
	const unsigned int mark = shortage_mark();
	struct cpuset sharers = { 0 };
	char list[sizeof("cache/index2147483647/shared_cpu_list")] = "";
	char mask[sizeof(list)];
	int found = 0;
	int own;
	int err;

	for (int i = 0;
	     !file_read_int(&own, CPU_DIR "/cpu%d/cache/index%d/level", machine->sysfs, cpu, i);
	     i++) {
		if (own <= found || (level && (uint64_t)own != level))
			continue;
		found = own;
		snprintf(list, sizeof(list), "cache/index%d/shared_cpu_list", i);
		snprintf(mask, sizeof(mask), "cache/index%d/shared_cpu_map", i);
	}
	err = found ? read_set(machine, &(struct set_files){ "cpu/cpu", list, mask }, cpu, &sharers)
		    : 0;
	if (!err && !sharers.cpus.count)
		err = error_set(ENODEV,
				CPU_DIR "/cpu%d/cache shows no cache%s; add up by core or by die",
				machine->sysfs, cpu, level ? " of that level" : "");
	if (!err &&
	    !(*name = arena_printf(&machine->arena, "L%d-ID%d", found, sharers.cpus.items[0])))
		err = -ENOMEM;
	cpuset_free(&sharers);
	return shortage_check(mark, err);
}
