/* SPDX-License-Identifier: MIT */
/*
 * A simulated kernel, which replaces lib/kernel/perf.c and lib/kernel/affinity.c. It shows
 * what no test machine has: hybrid cores, top-down, uncore boxes, 512 CPUs, hot-plug, any errno.
 *
 * Time passes only in sim_advance(), and by a microsecond in each call. Every event counts at a
 * known rate, so a test knows the true answer. It serves one thread, and a misuse fails the test.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/macros.h"

/*
 * The machine
 *
 * PMU                       General counters   Others
 * Intel cpu, cpu_core       8                  instructions, cycles, ref-cycles, slots; top-down
 * Intel cpu_atom            6                  instructions, cycles, ref-cycles
 * AMD cpu                   6
 * armv8_pmuv3               6                  cycles
 * arm_cmn                   4                  dtc_cycles; the mesh is a single crosspoint
 * Other uncore              4
 * power, *_free_running     no limit
 * msr, software, tracepoint no limit           they may join any group
 * breakpoint                4 slots, which are taken at the open
 */

#define SIM_SPR "intel-spr-2s" /* CPUs 0-3 and 4-7 are the packages */
#define SIM_HYBRID "intel-adl-hybrid" /* CPUs 0-3 are cpu_core, 4-7 cpu_atom */
#define SIM_ZEN "amd-zen4" /* CPUs 0-3 */
#define SIM_ARM "arm-cmn700-2mesh" /* CPUs 0-7; the meshes are read on 0 and 4 */

/* Starts afresh on a tree of tests/data/machines. The caller is root, and runs on CPU 0. */
void sim_boot(const char *machine);

/* Starts afresh on a Sapphire Rapids of any size, with two threads in a core. */
void sim_boot_large(int packages, int cpus_per_package);

/* A cmocka teardown. It fails if a descriptor or a mapping was left open. */
int sim_halt(void **state);

/* The roots for struct hwt_events_options. */
const char *sim_sysfs(void);
const char *sim_procfs(void);

/* Writes a file, whose path starts with "sys/" or "proc/". */
void sim_write(const char *contents, const char *path_format, ...) PRINTF_LIKE(2, 3);

void sim_set_counters(const char *pmu, unsigned int general);

/* Lets the event @config use only the general counters in the bit mask @counters. */
void sim_constrain(const char *pmu, uint64_t config, uint32_t counters);

/* Gives the first @count general counters to someone else. An open does not notice. */
void sim_hold_counters(const char *pmu, unsigned int count);

/* The NMI watchdog is a pinned cycles event on each CPU. */
void sim_set_watchdog(bool on);

/* Sets kernel.perf_event_paranoid, and makes the caller an ordinary user. */
void sim_set_paranoid(int level);

/*
 * A CPU that goes offline loses its events for good: they freeze, and their groups fall apart.
 * Uncore events move to another CPU of the package, if there is one. sysfs follows.
 */
void sim_set_online(int cpu, bool online);

/*
 * Time and rates
 */

/* Groups that wait for counters are rotated this often. */
#define SIM_ROTATION_NS NS_PER_MS

void sim_advance(uint64_t ns);

/* The time, without the cost of a call. */
uint64_t sim_now(void);

void sim_set_call_cost(uint64_t ns);

/* The configs that generic events have on Intel's cores. */
enum {
	SIM_CYCLES = 0x3c,
	SIM_INSTRUCTIONS = 0xc0,
	SIM_BRANCHES = 0xc4,
	SIM_BRANCH_MISSES = 0xc5,
	SIM_REF_CYCLES = 0x300,
	SIM_SLOTS = 0x400,
};

enum {
	SIM_ANY_CPU = -1
};

/*
 * Events in a microsecond, of which a quarter happen in kernel mode. Until it is set, the rate
 * differs from one PMU and config to the next. For msr's thermal margin it is the level.
 */
uint64_t sim_rate(const char *pmu, uint64_t config, int cpu);
void sim_set_rate(const char *pmu, uint64_t config, int cpu, uint64_t per_us);

/*
 * Tasks
 *
 * Any real task can be counted, and sleeps until the test runs it. The caller runs on the first
 * CPU of the affinity that it last set. A task that comes to a CPU preempts the one that is there.
 */

enum {
	SIM_SELF = 0
};

void sim_task_run(pid_t tid, int cpu);
void sim_task_sleep(pid_t tid);
void sim_task_exec(pid_t tid);
void sim_task_exit(pid_t tid);

/* Returns the id of a new task that exists only here, and that inherits from @parent. */
pid_t sim_task_fork(pid_t parent);

/*
 * Calls
 */

enum sim_call {
	SIM_OPEN,
	SIM_READ,
	SIM_IOCTL,
	SIM_MAP,
	SIM_AFFINITY, /* affinity_set() */
	SIM_CALL_KINDS,
};

#define SIM_FOR_EVER SIZE_MAX

/* Makes @times calls fail with the errno @code, from the @nth on. The next call is the 1st. */
void sim_fail(enum sim_call call, size_t nth, size_t times, int code);

/* How many calls there have been since the boot. */
size_t sim_calls(enum sim_call call);

/* How many events are open. */
size_t sim_descriptors(void);
