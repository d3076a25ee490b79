/* SPDX-License-Identifier: MIT */
/* What the parts of the simulated kernel share. */
#pragma once

#include "base/arena.h"
#include "base/cpuset.h"
#include "kernel/perf.h"
#include "sim.h"
#include "unit.h"

enum driver {
	/* These are always scheduled, and may join any group. */
	DRIVER_SOFTWARE,
	DRIVER_TRACEPOINT,
	DRIVER_BREAKPOINT,
	DRIVER_MSR,
	/* Cores */
	DRIVER_INTEL,
	DRIVER_ATOM,
	DRIVER_AMD,
	DRIVER_ARM,
	/* Outside the cores */
	DRIVER_UNCORE,
	DRIVER_FREE_RUNNING,
	DRIVER_CMN,
};

/* A set of counters is a bit mask, with the general ones in its lower half. */
enum {
	FIRST_FIXED_COUNTER = 32,
	FIRST_METRIC_COUNTER = 48,
	COUNTER_BITS = 64,
};

struct constraint {
	uint64_t config;
	uint32_t counters;
};

struct rate {
	uint64_t config;
	int cpu;
	uint64_t per_us;
};

struct sim_pmu {
	const char *name;
	uint32_t type;
	enum driver driver;
	bool names_cpus;
	struct cpuset cpus; /* that a core PMU covers, or that read an uncore PMU */
	unsigned int general;
	unsigned int held;
	VEC(struct constraint) constraints;
	VEC(struct rate) rates;
};

typedef VEC(struct sim_event *) event_vec;

struct sim_event {
	struct perf_event_attr attr;
	uint64_t id;
	struct sim_pmu *pmu;
	uint64_t config; /* as the driver has it, for a generic event too */
	struct sim_task *task; /* NULL if it counts a CPU */
	int cpu; /* -1 if it follows its task everywhere */

	struct sim_event *leader; /* may be itself */
	event_vec group; /* of a leader: itself, then the members */
	event_vec children; /* the copies that all descendants have inherited */
	struct sim_event *parent; /* of a copy: the event that was opened */

	bool is_enabled;
	bool is_in_error; /* pinned, and found no room */
	bool is_detached; /* from its task or CPU, for good */
	bool is_scheduled; /* of a leader: the group is on the counters */

	uint64_t rate;
	uint64_t thousandths; /* of the count */
	uint64_t enabled_ns;
	uint64_t running_ns;
	struct perf_event_mmap_page *page;
};

struct sim_task {
	pid_t tid;
	int cpu; /* -1 while it sleeps */
	uint64_t arrival; /* the last to arrive on a CPU runs */
	bool has_exited;
	event_vec leaders; /* in the order of their turns */
};

struct sim_cpu {
	int number;
	int package;
	bool is_online;
	struct sim_task *current;
	event_vec leaders; /* in the order of their turns */
	uint64_t synced_ns; /* its events are up to date until then */
	uint64_t crowded; /* a bit for each PMU, by its position, that has groups waiting */
};

struct fault {
	size_t calls;
	size_t first;
	size_t times;
	int code;
};

struct sim_kernel {
	struct arena arena;
	const char *root;
	const char *sysfs;
	const char *procfs;

	VEC(struct sim_pmu) pmus;
	VEC(struct sim_cpu) cpus; /* by number */
	VEC(struct sim_task *) tasks; /* the caller is the first */
	event_vec by_fd;
	struct cpuset affinity;

	uint64_t now_ns;
	uint64_t call_cost_ns;
	uint64_t serial; /* for ids and arrivals */
	size_t descriptors;
	size_t mappings;
	bool has_watchdog;
	bool is_root;
	int paranoid;
	struct fault faults[SIM_CALL_KINDS];
};

extern struct sim_kernel kernel;

/* machine.c */
struct sim_pmu *pmu_named(const char *name);
struct sim_cpu *cpu_numbered(int number);
void write_cpus(const struct cpuset *cpus, const char *directory, const char *name);

/* drivers.c */
void driver_probe(struct sim_pmu *pmu, const char *machine);
bool driver_is_software(const struct sim_pmu *pmu);
bool driver_is_core(const struct sim_pmu *pmu);
bool driver_is_uncore(const struct sim_pmu *pmu);
bool driver_counts_a_level(const struct sim_event *event);
/* Finds the event's PMU, config and CPU, or refuses it. */
int driver_init_event(struct sim_event *event);
/* The counters that can count @config. None means that it needs none. */
uint64_t driver_counters(const struct sim_pmu *pmu, uint64_t config);
uint64_t driver_cycles_config(const struct sim_pmu *pmu);

/* counters.c: the counters of one PMU on one CPU. */
struct bank {
	uint64_t allowed_counters[COUNTER_BITS]; /* the counters that each one's user could have; 0
						    if free */
	bool is_used;
	bool is_exclusive;
};

/* Returns whether the group found room. If not, the bank is as it was. */
bool bank_add_group(struct bank *bank, const struct sim_event *leader);
/* Assigns counters to the watchdog and other users. */
void bank_init(struct bank *bank, const struct sim_pmu *pmu);
/* Whether the driver lets @event join its leader's group. */
bool group_has_room(const struct sim_event *event);
/* The PMU that schedules the group, or NULL if it is all software. */
struct sim_pmu *group_pmu(const struct sim_event *leader);

/* schedule.c: sync a CPU before anything on it changes, and schedule it afterwards. NULL is fine.
 */
void cpu_sync(struct sim_cpu *cpu);
void cpu_schedule(struct sim_cpu *cpu);
void sync_all(void);
void schedule_all(void);

/* rates.c */
uint64_t event_rate(const struct sim_event *event, int cpu);

/* events.c */
struct sim_event *event_of_fd(int fd);
/* Where the event's task or CPU is now. NULL if the task sleeps. */
struct sim_cpu *event_cpu(const struct sim_event *event);
/* Puts a copy of @model in its context, and in the group of its leader unless that is NULL. */
struct sim_event *event_install(const struct sim_event *model);
void event_enable(struct sim_event *event, bool enabled);
void event_detach(struct sim_event *event);
void event_free(struct sim_event *event);
void events_remove(event_vec *events, const struct sim_event *event);

/* tasks.c */
/* NULL if there is no such task. */
struct sim_task *task_find(pid_t tid);
void task_move(struct sim_task *task, int cpu);

/* calls.c: lets the call's time pass, and returns the failure that was asked for, or 0. */
int call_begin(enum sim_call call);
