/* SPDX-License-Identifier: MIT */
/*
 * libhwtally: Linux performance counters whose every number is right, or says why it is missing.
 *
 * To count, make a list of events (hwt_events), open counters for them on a target (hwt_counters),
 * and read them. Each read gives a frame (hwt_frame), which has a reading (hwt_reading) for each
 * event: its value and status, or the reason why it has no value.
 *
 * These rules hold in all of hwtally's headers, unless a declaration says otherwise.
 *
 * - A function that can fail returns an int: 0 or more on success, or a negative errno. After a
 *   failure, hwt_error_message() names the cause and the remedy.
 * - An options struct starts with its own size. Zero it, set `size`, then set what you need.
 *   A field that is zero gets its default, and so does every field if you pass NULL.
 * - A handle may be used by one thread at a time. Functions that free a handle accept NULL.
 * - Enums only grow, so be ready for a value that you do not know.
 * - In your process, the library never exits, changes resource limits or installs signal handlers,
 *   and it ignores the locale. It prints only through a writer, or where $HWTALLY_OUTPUT asks.
 * - Its file descriptors are all close-on-exec. Do not close those of a handle that you still use.
 *   Only regions, meters and trace points notice if you do.
 * - Counters, meters, workloads, recorders, comparisons, readers and hwt_freq belong to the process
 *   that made them. In a forked child, a call that uses one fails with -ECHILD, and getters such as
 *   hwt_workload_pid() give what was known at the fork. Closing one in the child is safe and does
 *   not affect the parent, but it may release nothing until the child execs or exits. A child may
 *   go on using its copies of events, catalogues, benchmarks, merges and accumulators.
 */
#ifndef HWTALLY_HWTALLY_H
#define HWTALLY_HWTALLY_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/** The library's version, as "MAJOR.MINOR.PATCH". */
const char *hwt_version(void);

/** Why this thread's last failed call failed, and what to do: one or two lines, never NULL. */
const char *hwt_error_message(void);

/*
 * Readings and frames
 */

/** A value with its unit, status and labels. It belongs to its frame. */
struct hwt_reading;

/**
 * A span of time and the readings taken over it. It belongs to whatever measured it, unless it
 * comes from hwt_frame_copy().
 */
struct hwt_frame;

/** The time that a frame covers. */
enum hwt_span {
	HWT_SPAN_TOTAL, /**< Since the counters were opened. */
	HWT_SPAN_INTERVAL, /**< Since the last interval was read. */
};

/** What a value is, which says how values may be combined. */
enum hwt_reading_kind {
	HWT_READING_COUNT, /**< It adds up over time and over CPUs, tasks and hosts. */
	HWT_READING_LEVEL, /**< A state, such as a temperature. Over time it has a mean. */
	HWT_READING_RATIO, /**< A quotient, such as a metric. It is computed anew from sums. */
	/** Wall time, or a mesh's cycles. It adds up over time, but not over CPUs or hosts. */
	HWT_READING_CLOCK,
};

/** How far a reading can be trusted. */
enum hwt_status {
	HWT_STATUS_OK, /**< Counted all the time. An idle task is OK and 0. */
	HWT_STATUS_SCALED, /**< Counted for a part of the time, and extrapolated. */
	HWT_STATUS_ESTIMATED, /**< From a method other than a counter. */
	HWT_STATUS_PARTIAL, /**< Known to miss a part. */
	HWT_STATUS_CONTENDED, /**< The best estimate on a machine that was too noisy. */
	HWT_STATUS_NOT_COUNTED, /**< No value: the counter did not run. */
	HWT_STATUS_UNSUPPORTED, /**< No value: this machine cannot count the event. */
	HWT_STATUS_DENIED, /**< No value: this user may not count it. */
	HWT_STATUS_GONE, /**< No value: the task or CPU went away. */
};

/** What was measured. CPU to TID, RANK and CLUSTER are numbers, and the rest are strings. */
enum hwt_label {
	HWT_LABEL_CPU,
	HWT_LABEL_CORE,
	HWT_LABEL_DIE,
	HWT_LABEL_PACKAGE,
	HWT_LABEL_NODE,
	HWT_LABEL_PID,
	HWT_LABEL_TID,
	HWT_LABEL_COMM,
	HWT_LABEL_PMU,
	HWT_LABEL_CGROUP,
	HWT_LABEL_LEVEL, /**< "user" or "kernel", where only that mode was counted. */
	HWT_LABEL_STATE, /**< "exited", once a thread or process has ended. */
	HWT_LABEL_DOMAIN, /**< The part of a package that a sensor covers, such as "dram". */
	HWT_LABEL_STATISTIC, /**< How the value sums up several, such as "mean". */
	HWT_LABEL_REGION,
	HWT_LABEL_BENCHMARK,
	HWT_LABEL_HOST,
	HWT_LABEL_RANK,
	HWT_LABEL_CACHE, /**< The CPUs that share a cache, as perf names them: "L3-ID0". */
	HWT_LABEL_CLUSTER,
	HWT_LABEL_PARAMETER, /**< The point of a sweep: "size=4096", or "size=4096,cc=gcc". */
	HWT_LABEL_FUNCTION, /**< The function of a simulated count, without its callees. */
};

/** A label as a member of a set of labels. */
#define HWT_BY(label) (UINT64_C(1) << (label))

/** The status as records spell it: "ok", "not_counted" and so on. NULL if it is unknown. */
const char *hwt_status_name(enum hwt_status status);

/** The label as records spell it: "cpu", "comm" and so on. NULL if it is unknown. */
const char *hwt_label_name(enum hwt_label label);

/** The number of readings. */
size_t hwt_frame_size(const struct hwt_frame *frame);

/** The reading at @position, or NULL past the end. */
const struct hwt_reading *hwt_frame_reading(const struct hwt_frame *frame, size_t position);

/**
 * Finds the first reading called @name of the process @pid. A @pid of -1 matches any process.
 * Fails with -ENOENT if the frame has no such event or metric, and -ESRCH if no such process.
 */
int hwt_frame_find(const struct hwt_frame *frame, const char *name, int pid,
		   const struct hwt_reading **reading);

/** The end of the span, in nanoseconds since the measurement began. */
uint64_t hwt_frame_time_ns(const struct hwt_frame *frame);

/** The measured length of the span, in nanoseconds. Time spent stopped is left out. */
uint64_t hwt_frame_elapsed_ns(const struct hwt_frame *frame);

/** Facts about a whole frame. Times are in nanoseconds, and are means if `runs` is set. */
struct hwt_frame_info {
	size_t size; /**< Set by the caller. */
	enum hwt_span span;
	uint32_t run; /**< Which of several runs this is, from 1; or 0. */
	uint32_t runs; /**< How many runs the frame sums up; or 0. */
	uint32_t has_cpu_times; /**< The target was a command, and it has ended. */
	uint64_t split; /**< HWT_BY() of the labels that tell an event's readings apart. */
	uint64_t start_ns; /**< The start of the span, on the clock of hwt_frame_time_ns(). */
	uint64_t unix_ns; /**< The end of the span on the wall clock; 0 if that is unknown. */
	uint64_t user_ns; /**< What the kernel charged the command, if `has_cpu_times`. */
	uint64_t system_ns;
	double elapsed_stddev_ns; /**< Standard deviations, if `runs` is over 1. */
	double user_stddev_ns;
	double system_stddev_ns;
	uint64_t ranks; /**< How many ranks of a job were combined; or 0. */
};

int hwt_frame_get_info(const struct hwt_frame *frame, struct hwt_frame_info *info);

/**
 * The remark at @position, or NULL past the end. A remark is a line about the whole frame, such as
 * that the command left processes running; show it with the readings. Its words may change, but not
 * its @code, such as "processes_left", which may be NULL. docs/reference/output.md lists the codes.
 */
const char *hwt_frame_remark(const struct hwt_frame *frame, size_t position, const char **code);

/**
 * The finding at @position, or NULL past the end. A finding is a conclusion from the readings, in
 * whole sentences. Its @name, which may be NULL, says what it is about, such as "tma_memory_bound".
 */
const char *hwt_frame_finding(const struct hwt_frame *frame, size_t position, const char **name);

/** The value of a label. Which member holds it is told by enum hwt_label. */
union hwt_label_value {
	int64_t number;
	const char *text;
};

/** All that is known of a reading. A double that is missing is NaN, and a text NULL. */
struct hwt_record {
	const char *name;
	const char *unit;
	const char *reason;
	const char *source; /**< The origin of a value that is not a plain counter read. */
	const char *role; /**< What is measured, however it was named: "cycles", "sensor". */
	const char *derived_unit;
	size_t index;
	enum hwt_status status;
	enum hwt_reading_kind kind;
	uint32_t runs; /**< How many runs the value is the mean of; or 0. */
	uint16_t is_whole; /**< `whole` is the value, without the rounding of a double. */
	uint16_t has_raw; /**< `raw`, `enabled_ns` and `running_ns` are set. */
	double value;
	uint64_t whole;
	double rate; /**< The value for each second of `elapsed_ns`. */
	double stddev;
	double low;
	double high;
	double derived; /**< perf's comment column: 0.98, of "CPUs utilized". */
	uint64_t raw;
	uint64_t enabled_ns;
	uint64_t running_ns;
	uint64_t elapsed_ns; /**< The length of its own span, which may not be the frame's. */
	uint64_t labels; /**< HWT_BY() of each label that it has. */
	const union hwt_label_value *label_values; /**< Indexed by those labels. */
	const char *parent; /**< The node above it in a top-down tree, or the enclosing region. */
	uint32_t depth; /**< Its level in that tree, from 1; or 0 if it is no node. */
	int32_t above_threshold; /**< 1 if the node is worth a look, -1 if not, 0 if unknown. */
};

/**
 * Fills up to @count @records with the readings from position @first on, and returns how many it
 * filled. @record_size is sizeof(*records), since the struct may grow. The records' pointers are
 * valid as long as the frame.
 */
size_t hwt_frame_export(const struct hwt_frame *frame, size_t first, struct hwt_record *records,
			size_t count, size_t record_size);

/** Makes a copy that outlives whatever measured @frame. Threads may share it. */
int hwt_frame_copy(const struct hwt_frame *frame, struct hwt_frame **copy);

/** Frees a frame of hwt_frame_copy(). */
void hwt_frame_free(struct hwt_frame *copy);

/** The event as it was written, or its name= term. */
const char *hwt_reading_name(const struct hwt_reading *reading);

/** The event's place in the request, which all its readings share. */
size_t hwt_reading_index(const struct hwt_reading *reading);

/** The value's unit: "" for a plain count, "ns" for a clock. */
const char *hwt_reading_unit(const struct hwt_reading *reading);

enum hwt_status hwt_reading_status(const struct hwt_reading *reading);

/** Why the value is missing or to be read with care, and the remedy. NULL if all is well. */
const char *hwt_reading_reason(const struct hwt_reading *reading);

/** Gets the value. Fails with -ENODATA, and leaves @value alone, if there is none. */
int hwt_reading_value(const struct hwt_reading *reading, double *value);

/**
 * Gets the bounds of the value: the interval of an estimate, or the range of several measurements.
 * Fails with -ENODATA, and leaves both alone, if the reading has none.
 */
int hwt_reading_bounds(const struct hwt_reading *reading, double *low, double *high);

/**
 * Gets what the counter itself said, before any scaling, and for how long it was enabled and
 * running. Any of the three may be NULL. Fails with -ENODATA if no counter was read.
 */
int hwt_reading_raw(const struct hwt_reading *reading, uint64_t *count, uint64_t *enabled_ns,
		    uint64_t *running_ns);

/** Gets a label that is a number. Fails with -ENODATA if the reading has no such label. */
int hwt_reading_label_number(const struct hwt_reading *reading, enum hwt_label label,
			     int64_t *number);

/** A label that is a text, or NULL if the reading has no such label. */
const char *hwt_reading_label_text(const struct hwt_reading *reading, enum hwt_label label);

/*
 * Events
 */

/** A list of events, resolved for one machine. */
struct hwt_events;

/** What `hwtally stat` counts by default, after "task-clock", or "cpu-clock" for CPUs. */
#define HWT_DEFAULT_EVENTS \
	"context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses"

/** The privilege levels to count. */
enum hwt_level {
	HWT_LEVEL_ALL, /**< User and kernel mode, or user mode alone if no more is permitted. */
	HWT_LEVEL_USER,
	HWT_LEVEL_KERNEL,
};

enum hwt_events_flag {
	/** An event that cannot be resolved is no failure: its reading will say what is wrong. */
	HWT_EVENTS_KEEP_GOING = 1 << 0,
	/** The events that are added for a metric's sake get no readings of their own. */
	HWT_EVENTS_HIDE_INPUTS = 1 << 1,
	/** Uncore events, and metrics that need them, are not opened and get no readings. */
	HWT_EVENTS_NO_UNCORE = 1 << 2,
	/**
	 * Run a workload on a simulated CPU, which needs no PMU and counts "instructions",
	 * "branches", "loads" and "stores" in user mode. Readings are HWT_STATUS_ESTIMATED, their
	 * source is "simulated", and their frames have no times. A process is counted when it ends.
	 * The counters may be split by pid, tid or function. See docs/guides/simulate.md.
	 */
	HWT_EVENTS_SIMULATE = 1 << 3,
	/** Take every metric as if it had HWT_METRIC_UNGROUPED. */
	HWT_EVENTS_UNGROUPED_METRICS = 1 << 4,
};

struct hwt_events_options {
	size_t size;
	const char *sysfs; /**< Read this in place of /sys. */
	const char *procfs; /**< Read this in place of /proc. */
	enum hwt_level level; /**< For events whose modifiers name no level. */
	uint32_t flags; /**< Of enum hwt_events_flag. */
	/** Take the vendor's tables for this CPU: "GenuineIntel-6-8F-8", or an Arm core's MIDR. */
	const char *cpuid;
	/**
	 * On a hybrid chip, events and metrics that name no PMU count on this kind of core alone:
	 * "cpu_atom", or "atom". The event "cycles" is then called "cpu_atom/cycles/".
	 */
	const char *cputype;
};

/** Makes an empty list. */
int hwt_events_new(const struct hwt_events_options *options, struct hwt_events **events);

/**
 * Appends the events of @text, in perf's syntax: "task-clock,{cycles,instructions}:u".
 * On failure the list stays as it was. An event that is well spelt but cannot be counted here is
 * no failure: its readings will say why they have no value. Fails with -ENOENT if a name is
 * unknown, with -EINVAL if the syntax is wrong, and with -ERANGE if a number is too large.
 */
int hwt_events_add(struct hwt_events *events, const char *text);

/**
 * Appends the metrics and groups of metrics in @names, "ipc,TopdownL1", and after them the events
 * that they need and that the list lacks. A metric has an index and readings as an event has, but
 * no raw count. One whose input cannot be counted is no failure: its readings name that input.
 * On failure the list stays as it was; -ENOENT means that a name is unknown, and -EINVAL
 * that the list is malformed.
 */
int hwt_events_add_metrics(struct hwt_events *events, const char *names);

/**
 * Computes the metrics and groups in @names from the readings of @frame, which may be of any
 * origin: measured, read from a file, or summed. @events gives only the definitions, so it may be
 * empty. An event in an expression means the reading of that name, whatever this machine can count.
 *
 * @result has the readings of @frame and then the metrics', which replace any of the same name. A
 * metric whose input is missing has a reading that says so. @result is valid as long as @frame, and
 * until the next such call on @events. With a NULL @frame, the names are only checked. Fails with
 * -ENOENT if a name is unknown, and with -ELOOP if metrics form a cycle.
 */
int hwt_events_compute_metrics(struct hwt_events *events, const char *names,
			       const struct hwt_frame *frame, const struct hwt_frame **result);

enum hwt_metric_flag {
	/** Count the metric's events each on its own, and not as a group. */
	HWT_METRIC_UNGROUPED = 1 << 0,
};

struct hwt_metric_options {
	size_t size;
	const char *scale_unit; /**< A factor and a unit run together, as in perf: "100%". */
	const char *groups; /**< Its metric groups, with ";" between them. */
	const char *description;
	const char *pmu; /**< It applies only to this PMU, such as "cpu_atom". */
	uint64_t flags; /**< Of enum hwt_metric_flag. */
};

/**
 * Makes a metric known to hwt_events_add_metrics(), in place of any other of that name.
 * @expression is in the language of perf's MetricExpr: "instructions / cycles".
 */
int hwt_events_define_metric(struct hwt_events *events, const char *name, const char *expression,
			     const struct hwt_metric_options *options);

/** The number of events and metrics, which is also the index that the next one will get. */
size_t hwt_events_size(const struct hwt_events *events);

/**
 * Counts the event at @index only while a task of @cgroup runs. The name is relative to the
 * cgroup mount. Such an event needs CPUs as its target. For a metric, this binds its inputs.
 */
int hwt_events_set_cgroup(struct hwt_events *events, size_t index, const char *cgroup);

/**
 * Counts only those hits of the tracepoint at @index that match @filter, in the language of ftrace:
 * "fd == 1". Several filters must all match. Set them before adding metrics, which never use a
 * filtered event. If the kernel refuses the filter, the readings say so.
 */
int hwt_events_add_filter(struct hwt_events *events, size_t index, const char *filter);

void hwt_events_free(struct hwt_events *events);

/*
 * Workloads
 */

/** A child process that waits before its exec, so that counters can be opened on it. */
struct hwt_workload;

enum hwt_workload_flag {
	/**
	 * The command inherits the caller's signal mask and ignored signals. Otherwise it starts
	 * with an empty mask and the default actions, except that SIGHUP, SIGINT and SIGQUIT stay
	 * ignored if they are: nohup and a script's "&" mean that for all descendants.
	 */
	HWT_WORKLOAD_KEEP_SIGNALS = 1 << 0,
	/**
	 * Set this if your process has a lot of memory. The exec frees the child's copy of it,
	 * which would count as the command's work. So a second child holds that copy, until the
	 * workload is freed or for a second after the exec. It needs Linux 5.9, and a spawner does
	 * not need it.
	 */
	HWT_WORKLOAD_HOLD_MEMORY = 1 << 1,
};

/** What the fields point to is needed only during the call. */
struct hwt_workload_options {
	size_t size;
	/**
	 * Called in the child once the other options have taken effect, to set its signals, limits
	 * or descriptors. It may call only functions that are async-signal-safe, and may redirect
	 * or close the descriptors 0 to 9.
	 */
	void (*prepare)(void *data);
	void *prepare_data;
	uint64_t flags; /**< Of enum hwt_workload_flag. */
	/** Three descriptors, for its standard input, output and error. -1 inherits that one. */
	const int *stdio;
	/** Its whole environment, as "NAME=value" up to a NULL. Its PATH finds the program. */
	const char *const *environment;
	/** Its working directory. A relative path to the program starts from there. */
	const char *directory;
	/**
	 * A descriptor that ends hwt_workload_wait() while it is readable: a signalfd, an eventfd,
	 * or a pipe that a signal handler writes to. It is never read. Keep it open while you wait.
	 */
	const int *interrupt_fd;
};

/**
 * Forks a child for @argv, which ends with NULL. The program is looked for in $PATH. Until it is
 * started, the child has copies of the caller's close-on-exec descriptors. Fails with the errno of
 * a `directory` that cannot be entered, and with -EBADF if a descriptor is not open.
 */
int hwt_workload_new(const char *const *argv, const struct hwt_workload_options *options,
		     struct hwt_workload **workload);

/**
 * Forks a child that runs commands one after another, which is far cheaper than a workload each.
 * Open counters on it once. They count the commands alone, each from its exec, and their clock
 * stands still in between, so HWT_SPAN_INTERVAL after each hwt_workload_wait() gives one run. A
 * process that a command leaves behind counts towards later runs.
 *
 * Such counters cannot be stopped, split by task, take turns or count events of the whole machine:
 * hwt_counters_open() then fails with -EXDEV. The options hold for all the commands, and `prepare`
 * is called once. The spawner then closes its copies of the caller's close-on-exec descriptors.
 */
int hwt_workload_new_spawner(const struct hwt_workload_options *options,
			     struct hwt_workload **workload);

/**
 * Starts @argv in a spawner whose last command was waited for. You get a SIGCHLD when it ends. If
 * the exec fails, hwt_workload_wait() fails with its errno.
 */
int hwt_workload_spawn(struct hwt_workload *workload, const char *const *argv);

/** The child's process id. */
int hwt_workload_pid(const struct hwt_workload *workload);

/** Lets the child exec. Fails with the errno of the exec, such as -ENOENT. */
int hwt_workload_start(struct hwt_workload *workload);

/**
 * Sends @signal to the command and to all its descendants, including those that an earlier call
 * found and that have since been orphaned. Returns 1 if any of them was still there, else 0.
 */
int hwt_workload_signal(struct hwt_workload *workload, int signal);

/**
 * Waits up to @timeout_ms (-1: for ever) for the command to end, and gets its @status as a shell
 * gives it: the exit status, or 128+N after signal N. Fails with -ETIMEDOUT if it still runs.
 * A signal's handler does not end the wait, but `interrupt_fd` does, with -EINTR. The command then
 * runs on, and can be waited for again.
 */
int hwt_workload_wait(struct hwt_workload *workload, int timeout_ms, int *status);

/** Frees the handle. A command that has not ended is killed, with its descendants. */
void hwt_workload_free(struct hwt_workload *workload);

/**
 * Speeds up a series of workloads. The kernel takes some 15 ms to open a per-task event when no
 * other is open, and patches its own code for the first and last event of each type. So this keeps
 * up to 64 disabled events open until @events is freed. A failure costs only time, and is not
 * reported.
 */
void hwt_events_keep_alive(struct hwt_events *events);

/*
 * Counters
 */

/** Events that are being counted on a target. */
struct hwt_counters;

enum hwt_counters_flag {
	/** Open the counters stopped, until hwt_counters_start(). */
	HWT_COUNTERS_STOPPED = 1 << 0,
	/** Leave out the threads and processes that the target creates from now on. */
	HWT_COUNTERS_NO_INHERIT = 1 << 1,
	/** The target is every process, for hwt_counters_query() to choose from. */
	HWT_COUNTERS_ALL_PROGRAMS = 1 << 2,
	/** A workload's threads will be read while they run, which adds overhead to them. */
	HWT_COUNTERS_LIVE = 1 << 3,
	/**
	 * Keep the totals of each thread that has exited. Otherwise they are added to those of the
	 * others once an interval has shown them, so that memory stays flat.
	 */
	HWT_COUNTERS_KEEP_EXITED = 1 << 4,
	/** The library calls hwt_counters_service() for you, from a thread of its own. */
	HWT_COUNTERS_BACKGROUND = 1 << 5,
	/** Do not extrapolate. A count that covers a part of the time is HWT_STATUS_PARTIAL. */
	HWT_COUNTERS_NO_SCALE = 1 << 6,
	/** Open even if no event can be counted. The readings say why. */
	HWT_COUNTERS_KEEP_GOING = 1 << 7,
	/** As in perf, add up the cycles of Arm CMN meshes, although that gives no frequency. */
	HWT_COUNTERS_ADD_CLOCKS = 1 << 8,
	/**
	 * As in perf, "cycles" gives "cpu_core/cycles/" and "cpu_atom/cycles/". The flag has no
	 * effect if the events include a metric.
	 */
	HWT_COUNTERS_PER_CORE_KIND = 1 << 9,
};

/** What to do if there are more events than counters. */
enum hwt_sharing {
	/** The kernel multiplexes them. Where it cannot hold them all, they take turns. */
	HWT_SHARING_AUTO,
	/** They take turns, which hwt_counters_service() switches. The counts are scaled. */
	HWT_SHARING_TURNS,
	/** Each set that fits gets a run: see hwt_counters_next_run(). The counts are exact. */
	HWT_SHARING_RUNS,
};

/**
 * The target is the first of these that is set: programs; processes and threads; CPUs; the
 * workload. With none, it is the calling thread. An event of a PMU outside the cores, such as a
 * memory controller, is counted for the whole machine, or for the cores or packages of the CPUs.
 *
 * With HWT_LABEL_PID or HWT_LABEL_TID in `split`, each process or thread has readings of its own,
 * however late it starts. They add up to the whole: what no thread can be credited with has
 * readings without a tid.
 */
struct hwt_counters_options {
	size_t size;
	const int *pids; /**< Processes, each with all its threads. */
	size_t pid_count;
	const int *tids; /**< Single threads. */
	size_t tid_count;
	const char *cpus; /**< Whatever runs on these CPUs: "0,4-7", or "all". */
	struct hwt_workload *workload; /**< Not yet started. It must outlive the counters. */
	/** HWT_BY() of each label that gets readings of its own. The rest are added up. */
	uint64_t split;
	uint64_t flags; /**< Of enum hwt_counters_flag. */
	/** Is called with a line about each thing that is opened, and why. */
	void (*log)(void *data, const char *line);
	void *log_data;
	enum hwt_sharing sharing;
	uint32_t turn_events; /**< How many events a turn or run has. 0: as many as fit. */
	uint32_t turn_ms; /**< How long a turn lasts. 0: 10 ms, or less to suit `frame_ms`. */
	uint32_t frame_ms; /**< How long a frame will last, if that is known. */
	/** Every process of these programs, now or later. A path means its base name. */
	const char *const *programs;
	size_t program_count;
	uint64_t cache_level; /**< For HWT_LABEL_CACHE in `split`. 0: the last level. */
};

/**
 * Opens counters and starts them: a workload's at its exec, any others at once. @events must
 * outlive them, unchanged. An event that cannot be counted gets readings that say why. The call
 * fails if none can be counted: with -EACCES if the first is denied, else with -EOPNOTSUPP.
 */
int hwt_counters_open(struct hwt_events *events, const struct hwt_counters_options *options,
		      struct hwt_counters **counters);

/** Resumes counting. It does nothing to counters that are running. */
int hwt_counters_start(struct hwt_counters *counters);

/**
 * Pauses counting, and keeps the counts. Counters that other tasks inherit stay enabled in the
 * kernel, and keep their hardware counters, since a task that is being created could miss the next
 * start. If the target is the calling thread, they stay enabled only once a thread that it created
 * has been seen to create another. The library does not watch for that with more than 16 CPUs.
 */
int hwt_counters_stop(struct hwt_counters *counters);

/** Reads the counters. The frame is valid until they are next read, serviced or closed. */
int hwt_counters_read(struct hwt_counters *counters, enum hwt_span span,
		      const struct hwt_frame **frame);

/**
 * Reads the totals of the processes of @program, or with NULL of the whole target, while counting
 * goes on. @split holds some or all of the labels that the counters were opened with. If no such
 * process has run, each reading says so. Fails with -ESHUTDOWN while the counters are stopped.
 */
int hwt_counters_query(struct hwt_counters *counters, const char *program, uint64_t split,
		       const struct hwt_frame **frame);

/**
 * A descriptor to poll while counting goes on. When it is readable, call hwt_counters_service().
 * Otherwise the kernel may lose records, and readings are then marked partial. That affects all of
 * a command's counts, since a lost record could hide the exec of a setuid program. So a program
 * that blocks in hwt_workload_wait() should set HWT_COUNTERS_BACKGROUND.
 */
int hwt_counters_fd(const struct hwt_counters *counters);

/**
 * Does the work that is due, without blocking. Returns 1 once all the processes and threads named
 * in the options have ended, else 0.
 */
int hwt_counters_service(struct hwt_counters *counters);

/** How many more runs the events need after this one. Only HWT_SHARING_RUNS gives any. */
size_t hwt_counters_runs_left(const struct hwt_counters *counters);

/**
 * Keeps the counts of this run, and counts the next set of events as hwt_counters_open() would.
 * @workload takes the place of the last, which may be freed afterwards; it is NULL if there was
 * none. After the last run, a frame has the readings of them all. After a failure, the counters
 * can only be closed.
 */
int hwt_counters_next_run(struct hwt_counters *counters, struct hwt_workload *workload);

void hwt_counters_close(struct hwt_counters *counters);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#include <hwtally/accumulator.h>
#include <hwtally/bench.h>
#include <hwtally/catalogue.h>
#include <hwtally/compare.h>
#include <hwtally/freq.h>
#include <hwtally/instrument.h>
#include <hwtally/reader.h>
#include <hwtally/recorder.h>
#include <hwtally/topdown.h>
#include <hwtally/trace.h>
#include <hwtally/writer.h>

#endif /* HWTALLY_HWTALLY_H */
