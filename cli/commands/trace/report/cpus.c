/* SPDX-License-Identifier: MIT */
/* The CPUs of a trace: which can exist, where they sit, and their lanes in pictures. */
#include "commands/trace/report/report.h"

static int make_cpus(struct report *report, size_t known_count)
{
	report->has_topology = known_count;
	report->cpu_count = known_count ? known_count : DEFAULT_CPUS;
	if (report->settings->cpu_count)
		report->cpu_count = (size_t)report->settings->cpu_count;
	report->cpus = sheet_array(&report->sheet, report->cpu_count, sizeof(*report->cpus));
	return report->cpus ? 0 : -ENOMEM;
}

static int place_by_sysfs(struct report *report, struct machine *machine)
{
	const struct cpuset *possible;
	const struct cpuset *online;
	int err = topology_online(machine, &online);

	if (!err)
		err = topology_possible(machine, &possible);
	if (!err)
		err = make_cpus(report,
				possible->cpus.count ? (size_t)*vec_last(&possible->cpus) + 1 : 0);
	if (err)
		return err;
	vec_for_each(cpu, &online->cpus) {
		if (err || (size_t)*cpu >= report->cpu_count)
			break;
		err = topology_place(machine, *cpu, &report->cpus[*cpu].place);
		report->cpus[*cpu].is_placed = true;
	}
	return err;
}

static int place_by_recording(struct report *report)
{
	const struct hwt_merge *merge = report->stream.merge;

	if (make_cpus(report, hwt_merge_cpu_count(merge)))
		return -ENOMEM;
	for (int cpu = 0; report->has_topology && cpu < (int)report->cpu_count; cpu++) {
		struct cpu_facts *facts = &report->cpus[cpu];

		facts->place = (struct cpu_place){
			.core = hwt_merge_cpu_place(merge, cpu, HWT_LABEL_CORE),
			.die = hwt_merge_cpu_place(merge, cpu, HWT_LABEL_DIE),
			.package = hwt_merge_cpu_place(merge, cpu, HWT_LABEL_PACKAGE),
			.node = hwt_merge_cpu_place(merge, cpu, HWT_LABEL_NODE),
		};
		facts->is_placed = facts->place.core != -ENODATA;
	}
	return 0;
}

int report_place_cpus(struct report *report)
{
	struct machine machine;
	int err;

	if (!report->settings->sysfs)
		return place_by_recording(report);
	err = machine_init(&machine, report->settings->sysfs, NULL);
	if (err)
		return err;
	err = place_by_sysfs(report, &machine);
	machine_release(&machine);
	return err;
}

/* An unused CPU among used ones is worth seeing, if there is room. Returns how many are shown. */
static size_t fill_gaps(struct report *report)
{
	size_t first = 0;
	size_t last = 0;
	size_t seen = 0;

	for (size_t cpu = 0; cpu < report->cpu_count; cpu++) {
		if (report->cpus[cpu].is_seen) {
			first = seen++ ? first : cpu;
			last = cpu;
		}
	}
	if (!seen || last - first >= CHART_MOST_SIDE || last - first >= 4 * seen)
		return seen;
	for (size_t cpu = first; cpu <= last; cpu++)
		report->cpus[cpu].is_seen = true;
	return last - first + 1;
}

int report_lay_lanes(struct report *report)
{
	struct sheet *sheet = &report->sheet;
	const size_t shown = fill_gaps(report);
	const size_t share = sheet->is_drawn && shown ? (shown - 1) / CHART_MOST_SIDE + 1 : 1;
	size_t placed = 0;
	size_t first = 0;

	report->lane_count = (shown + share - 1) / share;
	report->lane_names = sheet_array(sheet, report->lane_count, sizeof(*report->lane_names));
	report->lane_sizes = sheet_array(sheet, report->lane_count, sizeof(*report->lane_sizes));
	if (!report->lane_names || !report->lane_sizes)
		return -ENOMEM;
	for (size_t cpu = 0; cpu < report->cpu_count; cpu++) {
		const size_t lane = placed / share;

		if (!report->cpus[cpu].is_seen)
			continue;
		placed++;
		report->cpus[cpu].lane = (uint32_t)lane;
		first = report->lane_sizes[lane]++ ? first : cpu;
		report->lane_names[lane] = first == cpu ? sheet_text(sheet, "%zu", cpu)
							: sheet_text(sheet, "%zu-%zu", first, cpu);
	}
	if (share > 1)
		sheet_note(sheet, sheet_text(sheet,
					     "%s CPUs are drawn in groups of %zu. --format csv has "
					     "each of them.",
					     sheet_count(sheet, shown), share));
	return sheet->err;
}

struct heat_side report_cpu_side(const struct report *report, const char *label)
{
	return (struct heat_side){ .axis.label = label,
				   .count = report->lane_count,
				   .names = report->lane_names };
}
