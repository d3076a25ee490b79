/* SPDX-License-Identifier: MIT */
/* A source of frequency reads each CPU's counters, or its clock at this moment. */
#pragma once

#include "freq/context.h"

/* Twice what any CPU has reached. More than this is a damaged counter. */
#define MOST_MHZ 20000.0

/* What a source measures, and the fields of a sample that it fills. */
enum freq_method {
	METHOD_APERF, /* time_ns, actual, reference and tsc */
	METHOD_CYCLES, /* time_ns and actual */
	METHOD_FEEDBACK, /* mhz and reference, both since the last good sample */
	METHOD_SPOT, /* mhz, at this moment */
};

/* One read of one CPU. */
struct cpu_sample {
	struct caveat caveat; /* if it is set, the read failed and the rest is invalid */
	struct caveat gap; /* the values are valid, but the last sample must not be subtracted */
	uint64_t time_ns; /* of the counters, by a clock of the source's choice */
	uint64_t actual; /* cycles */
	uint64_t reference; /* ticks while not idle */
	uint64_t tsc;
	double mhz;
	bool is_scaled; /* the counters were multiplexed since the last sample */
};

/* A source that is open. */
struct source_handle {
	const struct freq_source *source; /* NULL if none works */
	void *state;
	enum freq_method method;
	struct caveat refusal; /* why it does not work at all */
};

struct freq_source {
	const char *name;
	enum freq_method method; /* open() may choose another */
	bool is_live; /* it measures the real machine, whatever tree is read */
	bool has_registers; /* its counters are APERF and MPERF themselves */
	unsigned int wrap_ms; /* it must be sampled this often, if that is not 0 */
	size_t state_size; /* the handle's state starts out as this many zeros, */
	size_t cpu_size; /* and this many more for each chosen CPU */

	/* Fails only for lack of memory. */
	int (*open)(struct freq_context *context, struct source_handle *handle);
	/* There is a sample for each chosen CPU. That of an offline one has its caveat already. */
	void (*sample)(struct freq_context *context, void *state, struct cpu_sample *samples);
	/* May be NULL. It is called even if open() failed, or was not called. */
	void (*close)(void *state);
};

#define CPU_FILE(name) "%s/devices/system/cpu/cpu%d/" name

#define CAVEAT_ABSURD \
	((struct caveat){ HWT_STATUS_NOT_COUNTED, "a counter moved as no CPU's clock can" })
#define CAVEAT_FELL                                                                          \
	((struct caveat){ HWT_STATUS_NOT_COUNTED, "a counter fell during this span: it was " \
						  "reset" })

/* Opens the source called @name, or with NULL or "auto" the best that works, if any does. */
int source_open(struct freq_context *context, const char *name, struct source_handle *handle);

void source_close(struct source_handle *handle);

/* For open(): a source works if it does on any CPU. If on none, the first CPU's reason is given. */
void source_note_cpu(struct source_handle *handle, size_t position, struct caveat caveat);

/*
 * For open(): adds the CPU's file @name, and likewise notes whether it is there and readable.
 * @provider says what makes it, or is NULL for an optional one. NULL if memory runs out.
 */
struct kept_file *source_add_file(struct freq_context *context, struct source_handle *handle,
				  size_t position, const char *name, const char *provider);

/* The sources' names, best first. NULL past the last. */
const char *freq_source_name(size_t position);

bool freq_source_gives_estimates(const char *name);

/* For freq_try_each(). */
freq_attempt source_try;

/* The time stamp counter, at whose rate MPERF and ref-cycles tick. It is always the real CPU's. */
struct tsc {
	double ns_per_tick;
	uint64_t origin;
};

/* Returns why there is none. */
struct caveat tsc_init(struct tsc *tsc);

/* Sets the sample's `tsc` and `time_ns` to now. */
void tsc_stamp(const struct tsc *tsc, struct cpu_sample *sample);
