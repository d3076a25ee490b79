/* SPDX-License-Identifier: MIT */
#include "freq/rows.h"

#include <math.h>
#include <sys/param.h>

enum {
	CLOCK_COLUMNS = COLUMN_BUSY_MHZ + 1, /* those that have statistics */
	FEW_TICKS =
		5, /* with fewer of /proc/stat for each CPU, a load may be off by over a fifth */
};

enum statistic {
	MEAN,
	STD,
	LEAST,
	MOST,
	STATISTICS
};

static const char *const statistic_names[STATISTICS] = { "mean", "std", "min", "max" };

/* The values of a package's CPUs, as distances from the first so that the squares stay exact. */
struct spread {
	size_t count;
	double first;
	double distances;
	double squares;
	double least;
	double most;
};

/* One column over several CPUs. */
struct column_sum {
	double over;
	double under;
	uint64_t count;
	unsigned int parts; /* how many CPUs had a value to add */
	struct fault fault; /* of the first CPU that had one */
};

struct sum {
	int package;
	unsigned int cpus;
	struct figures {
		struct column_sum columns[CPU_COLUMNS];
		struct spread spreads[CLOCK_COLUMNS];
		bool is_scaled;
	} figures;
};

/* Layout */

static int compare_packages(const void *left, const void *right)
{
	const int a = ((const struct sum *)left)->package;
	const int b = ((const struct sum *)right)->package;

	return (a > b) - (a < b);
}

static struct sum *find_package(const struct rows *rows, int package)
{
	for (size_t i = 1; i < rows->sum_count; i++) {
		if (rows->sums[i].package == package)
			return &rows->sums[i];
	}
	return NULL;
}

int rows_init(struct rows *rows, struct scene *scene)
{
	struct arena *arena = &scene->machine.arena;
	const size_t count = scene->cpus.count;

	*rows = (struct rows){ .scene = scene,
			       .sums = arena_alloc(arena, (count + 1) * sizeof(struct sum)),
			       .sum_count = 1,
			       .sum_of_cpu = arena_alloc(arena, count * sizeof(size_t)) };
	if (!rows->sums || !rows->sum_of_cpu)
		return -ENOMEM;
	vec_for_each(cpu, &scene->cpus) {
		if (!find_package(rows, cpu->place.package))
			rows->sums[rows->sum_count++].package = cpu->place.package;
		rows->has_dies |= cpu->place.die != 0 && cpu->place.die != cpu->place.package;
	}
	qsort(rows->sums + 1, rows->sum_count - 1, sizeof(struct sum), compare_packages);
	for (size_t i = 0; i < count; i++) {
		struct sum *sum = find_package(rows, scene->cpus.items[i].place.package);

		sum->cpus++;
		rows->sum_of_cpu[i] = (size_t)(sum - rows->sums);
	}
	rows->sums[0].cpus = (unsigned int)count;
	return 0;
}

#define IDLE "idle throughout this span, so there was no clock to measure"
#define NO_TIME "no time passed in this span"
#define NO_TICK "/proc/stat did not move in this span; it counts in steps of 10 ms"
#define COARSE "the span is short for /proc/stat, which counts in steps of 10 ms"
#define PROC_STAT "proc-stat"

/* A NULL source stands for the one that was chosen. */
static const struct rule rules_by_method[][COLUMN_BUSY_PERCENT + 1] = {
	[METHOD_APERF] = {
		{ COLUMN_AVG_MHZ, .too_little = NO_TIME },
		{ COLUMN_BUSY_MHZ, .too_little = IDLE },
		{ COLUMN_BUSY_PERCENT, .too_little = NO_TIME },
	},
	[METHOD_CYCLES] = {
		{ COLUMN_AVG_MHZ, .too_little = NO_TIME },
		{ COLUMN_BUSY_MHZ, NULL, HWT_STATUS_ESTIMATED,
		  "cycles over the busy time of /proc/stat", 25000,
		  .too_little = "busy for too little of this span: /proc/stat counts in steps of 10 ms" },
		{ COLUMN_BUSY_PERCENT, PROC_STAT, .too_little = NO_TICK, .is_in_ticks = true },
	},
	[METHOD_FEEDBACK] = {
		{ COLUMN_AVG_MHZ, NULL, HWT_STATUS_ESTIMATED,
		  "the busy clock times the load of /proc/stat", .too_little = NO_TICK, .is_in_ticks = true },
		{ COLUMN_BUSY_MHZ, .too_little = IDLE },
		{ COLUMN_BUSY_PERCENT, PROC_STAT, .too_little = NO_TICK, .is_in_ticks = true },
	},
	[METHOD_SPOT] = {
		{ COLUMN_AVG_MHZ, NULL, HWT_STATUS_ESTIMATED, .too_little = NO_TICK, .is_in_ticks = true },
		{ COLUMN_BUSY_MHZ, NULL, HWT_STATUS_ESTIMATED, .too_little = NO_TIME },
		{ COLUMN_BUSY_PERCENT, PROC_STAT, .too_little = NO_TICK, .is_in_ticks = true },
	},
};

static size_t statistics_per_package(const struct rows *rows)
{
	return rows->scene->flags & HWT_FREQ_NO_STATISTICS ? 0 : CLOCK_COLUMNS * STATISTICS;
}

static size_t rows_before_cpus(const struct rows *rows)
{
	return rows->sum_count * rows->rule_count +
	       (rows->sum_count - 1) * statistics_per_package(rows);
}

static size_t cpus_shown(const struct rows *rows)
{
	return rows->scene->flags & HWT_FREQ_NO_CPUS ? 0 : rows->scene->cpus.count;
}

size_t rows_choose(struct rows *rows, const struct tap *tap, bool with_steal)
{
	const bool with_raw =
		(rows->scene->flags & HWT_FREQ_RAW) && tap->source && tap->source->has_registers;
	size_t count = 0;

	for (; count <= COLUMN_BUSY_PERCENT; count++)
		rows->rules[count] = rules_by_method[tap->method][count];
	if (with_steal)
		rows->rules[count++] = (struct rule){ COLUMN_STEAL_PERCENT, PROC_STAT,
						      .too_little = NO_TICK, .is_in_ticks = true };
	for (enum column column = COLUMN_APERF; with_raw && column <= COLUMN_TSC; column++)
		rows->rules[count++] = (struct rule){ .column = column };
	for (size_t i = 0; i < count; i++) {
		if (!rows->rules[i].source)
			rows->rules[i].source = tap->source ? tap->source->name : "none";
	}
	rows->rule_count = count;
	return rows_before_cpus(rows) + cpus_shown(rows) * count;
}

static void lay_out_row(struct hwt_reading *row, const struct rule *rule,
			const struct labels *labels, unsigned int cpus)
{
	*row = column_reading(rule->column, rule->source);
	row->labels = *labels;
	row->cpus = cpus;
}

void rows_lay_out(struct rows *rows, struct hwt_reading *readings)
{
	struct hwt_reading *row = rows->readings = readings;

	for (size_t i = 0; i < rows->sum_count; i++) {
		const struct sum *sum = &rows->sums[i];
		struct labels labels = { 0 };

		if (i)
			labels_set_number(&labels, HWT_LABEL_PACKAGE, sum->package);
		for (size_t j = 0; j < rows->rule_count; j++)
			lay_out_row(row++, &rows->rules[j], &labels, sum->cpus);
		for (size_t j = 0; i && j < statistics_per_package(rows); j++) {
			labels_set_text(&labels, HWT_LABEL_STATISTIC,
					statistic_names[j % STATISTICS]);
			lay_out_row(row++, &rows->rules[j / STATISTICS], &labels, sum->cpus);
		}
	}
	for (size_t i = 0; i < cpus_shown(rows); i++) {
		const struct scene_cpu *cpu = &rows->scene->cpus.items[i];
		struct labels labels = { 0 };

		labels_set_number(&labels, HWT_LABEL_CPU, cpu->number);
		labels_set_number(&labels, HWT_LABEL_CORE, cpu->place.core);
		labels_set_number(&labels, HWT_LABEL_PACKAGE, cpu->place.package);
		if (rows->has_dies)
			labels_set_number(&labels, HWT_LABEL_DIE, cpu->place.die);
		for (size_t j = 0; j < rows->rule_count; j++)
			lay_out_row(row++, &rows->rules[j], &labels, 1);
	}
}

/* Values */

static bool is_raw(const struct rule *rule)
{
	return rule->column >= COLUMN_APERF;
}

static void set_status(struct hwt_reading *row, const struct rule *rule, struct fault fault,
		       bool is_scaled)
{
	row->status = fault.status ? fault.status : rule->status;
	row->reason = fault.status ? fault.reason : rule->remark;
	if (is_scaled && row->status == HWT_STATUS_OK && rule->column <= COLUMN_BUSY_PERCENT)
		row->status = HWT_STATUS_SCALED;
}

/* Six decimals, so that 2400 does not come back from its sums as 2399.9999999999995. */
static double rounded(double value)
{
	return (double)(int64_t)(value * 1e6 + 0.5) / 1e6;
}

/* Gets the quotient, unless @fault leaves it none, and returns the fault that it has. */
static struct fault divide(const struct rule *rule, double over, double under, struct fault fault,
			   double *value)
{
	if (!status_has_value(fault.status))
		return fault;
	if (under <= rule->least_under)
		return (struct fault){ HWT_STATUS_NOT_COUNTED, rule->too_little };
	if (over > MOST_MHZ * under)
		return FAULT_ABSURD;
	*value = over / under;
	return fault;
}

static void spread_add(struct spread *spread, double value)
{
	if (!spread->count++)
		spread->first = spread->least = spread->most = value;
	spread->distances += value - spread->first;
	spread->squares += (value - spread->first) * (value - spread->first);
	spread->least = MIN(spread->least, value);
	spread->most = MAX(spread->most, value);
}

static void add_part(struct column_sum *sum, const struct column_sum *part)
{
	if (!sum->fault.status)
		sum->fault = part->fault;
	if (!part->parts)
		return;
	sum->parts += part->parts;
	sum->over += part->over;
	sum->under += part->under;
	sum->count += part->count;
}

static bool is_coarse(const struct rule *rule, const struct column_sum *sum)
{
	return rule->is_in_ticks && sum->under < FEW_TICKS * sum->parts;
}

/* Returns whether the reading has a value. */
static inline bool fill(struct hwt_reading *row, const struct rule *rule,
			const struct column_sum *sum, bool is_scaled)
{
	struct fault fault = sum->fault;
	double value = 0;

	if (fault.status && sum->parts)
		fault.status = HWT_STATUS_PARTIAL;
	if (is_raw(rule)) {
		reading_set_whole(row, sum->count);
	} else {
		fault = divide(rule, sum->over, sum->under, fault, &value);
		row->value = rounded(value);
	}
	if (!fault.status && is_coarse(rule, sum))
		fault = (struct fault){ HWT_STATUS_ESTIMATED, COARSE };
	set_status(row, rule, fault, is_scaled);
	return reading_has_value(row);
}

void rows_begin(struct rows *rows, uint64_t elapsed_ns)
{
	const size_t count = rows_before_cpus(rows) + cpus_shown(rows) * rows->rule_count;

	for (size_t i = 0; rows->has_own_spans && i < count; i++)
		rows->readings[i].elapsed_ns = 0;
	rows->has_own_spans = false;
	rows->elapsed_ns = elapsed_ns;
	for (size_t i = 0; i < rows->sum_count; i++)
		rows->sums[i].figures = (struct figures){ 0 };
}

void rows_add_cpu(struct rows *rows, size_t position, const struct tally *tally)
{
	struct figures *package = &rows->sums[rows->sum_of_cpu[position]].figures;
	const size_t first = rows_before_cpus(rows) + position * rows->rule_count;
	struct hwt_reading unshown;

	package->is_scaled |= tally->is_scaled;
	for (size_t i = 0; i < rows->rule_count; i++) {
		const struct rule *rule = &rows->rules[i];
		const struct ratio *ratio =
			is_raw(rule) ? &tally->counted : &tally->ratios[rule->column];
		struct hwt_reading *row = cpus_shown(rows) ? &rows->readings[first + i] : &unshown;
		struct column_sum part = { ratio->over, ratio->under,
					   is_raw(rule) ? tally->counts[rule->column - COLUMN_APERF]
							: 0,
					   status_has_value(ratio->fault.status), ratio->fault };

		if (fill(row, rule, &part, tally->is_scaled)) {
			if (i < CLOCK_COLUMNS)
				spread_add(&package->spreads[i], row->value);
		} else if (part.parts && part.under > rule->least_under) {
			part = (struct column_sum){ .fault = { row->status, row->reason } };
		}
		/* After a failed read, the span reaches back to the last good one. */
		if (ratio->covered_ns > rows->elapsed_ns) {
			row->elapsed_ns = ratio->covered_ns;
			rows->has_own_spans = true;
		}
		add_part(&package->columns[i], &part);
	}
}

/* An idle CPU has no busy clock to take part with, and is not missed. */
static void fill_statistics(struct hwt_reading *row, const struct rule *rule,
			    const struct figures *figures)
{
	const struct spread *spread = &figures->spreads[rule->column];
	const double count = (double)MAX(spread->count, 1);
	const double shift = spread->distances / count;
	const double values[STATISTICS] = {
		[MEAN] = spread->first + shift,
		[STD] = sqrt(MAX(spread->squares / count - shift * shift, 0)),
		[LEAST] = spread->least,
		[MOST] = spread->most,
	};
	struct fault fault = figures->columns[rule->column].fault;

	if (spread->count && fault.status)
		fault.status = HWT_STATUS_PARTIAL;
	else if (!spread->count && status_has_value(fault.status))
		fault = (struct fault){ HWT_STATUS_NOT_COUNTED, rule->too_little };
	for (size_t i = 0; i < STATISTICS; i++) {
		row[i].value = rounded(values[i]);
		set_status(&row[i], rule, fault, figures->is_scaled);
	}
}

void rows_end(struct rows *rows)
{
	struct figures *machine = &rows->sums[0].figures;
	struct hwt_reading *row = rows->readings;

	for (size_t i = 1; i < rows->sum_count; i++) {
		machine->is_scaled |= rows->sums[i].figures.is_scaled;
		for (size_t j = 0; j < rows->rule_count; j++)
			add_part(&machine->columns[j], &rows->sums[i].figures.columns[j]);
	}
	for (size_t i = 0; i < rows->sum_count; i++) {
		const struct figures *figures = &rows->sums[i].figures;

		for (size_t j = 0; j < rows->rule_count; j++)
			fill(row++, &rows->rules[j], &figures->columns[j], figures->is_scaled);
		for (size_t j = 0; i && j < statistics_per_package(rows); j += STATISTICS) {
			fill_statistics(row, &rows->rules[j / STATISTICS], figures);
			row += STATISTICS;
		}
	}
}
