/* SPDX-License-Identifier: MIT */
/* A source of frequency reads each CPU's counters, or its clock at this moment. */
#pragma once

#include "freq/scene.h"

/* Twice what any CPU has reached. More than this is a damaged counter. */
#define MOST_MHZ 20000.0

/* What a source can tell, and the fields of a sample that it fills. */
enum method {
	METHOD_APERF, /* time_ns, actual, reference and tsc */
	METHOD_CYCLES, /* time_ns and actual */
	METHOD_FEEDBACK, /* mhz and reference, both since the last good sample */
	METHOD_SPOT, /* mhz, at this moment */
};

/* What a source says of one CPU. */
struct sample {
	struct fault fault; /* the rest means nothing */
	struct fault gap; /* the counters are good, but do not go on from the last sample's */
	uint64_t time_ns; /* of the counters, by a clock of the source's choice */
	uint64_t actual; /* cycles */
	uint64_t reference; /* ticks while not idle */
	uint64_t tsc;
	double mhz;
	bool is_scaled; /* the counters were multiplexed since the last sample */
};

/* A source that is open. */
struct tap {
	const struct source *source; /* NULL if none works */
	void *state;
	enum method method;
	struct fault refusal; /* why it does not work at all */
};

struct source {
	const char *name;
	enum method method; /* open() may choose another */
	bool is_live; /* it measures the real machine, whatever tree is read */
	bool has_registers; /* its counters are APERF and MPERF themselves */
	unsigned int wrap_ms; /* it must be sampled this often, if that is not 0 */

	/* Fails only for lack of memory. The state lives in the machine's arena. */
	int (*open)(struct scene *scene, struct tap *tap);
	/* There is a sample for each CPU of the scene. Those of offline CPUs come with a fault. */
	void (*sample)(struct scene *scene, void *state, struct sample *samples);
	/* May be NULL. It is called if open() has set the state, whatever it returned. */
	void (*close)(void *state);
};

extern const struct source source_perf_msr;
extern const struct source source_msr;
extern const struct source source_amperf;
extern const struct source source_cppc;
extern const struct source source_cycles;
extern const struct source source_cpufreq;
extern const struct source source_probe;

#define CPU_FILE(name) "%s/devices/system/cpu/cpu%d/" name

#define FAULT_ABSURD \
	((struct fault){ HWT_STATUS_NOT_COUNTED, "a counter moved as no CPU's clock can" })
#define FAULT_FELL                                                                          \
	((struct fault){ HWT_STATUS_NOT_COUNTED, "a counter fell during this span: it was " \
						 "reset" })

/* Opens the source called @name, or with NULL or "auto" the best that works, if any does. */
int tap_open(struct scene *scene, const char *name, struct tap *tap);

void tap_close(struct tap *tap);

/* For open(): a source works if it does on any CPU. Else the first CPU's @fault is its refusal. */
void tap_note_cpu(struct tap *tap, size_t position, struct fault fault);

/* For open(): likewise for a @file that must be there and readable, whatever it holds just now. */
void tap_note_file(struct scene *scene, struct tap *tap, size_t position, struct kept_file *file,
		   const char *provider);
