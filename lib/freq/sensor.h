/* SPDX-License-Identifier: MIT */
/* A sensor adds its readings to each frame, after those of the CPUs. sensor.c lists them all. */
#pragma once

#include "freq/sensors/total.h"

enum {
	PLACE_WHOLE = -1 /* as a die or a core: the sensor covers them all */
};

struct rapl_domain {
	const char *label;
	const char *zone; /* its name in powercap */
	const char *event; /* of the power PMU */
};

/* One file, or one uncore event on one CPU, that a sensor reads. */
struct sensor_channel {
	const char *source;
	struct cpu_place place;
	const struct rapl_domain *domain; /* or NULL. A package's channels of one are added up */
	const char *name; /* of its reading, if that is not the sensor's */
	bool is_of_cpu; /* and not of its core */
	bool is_listed; /* it has a reading of its own, after the summary of its package */
	struct sensor_total total;
	double mhz; /* a clock that never changes */
	double scale; /* of a count */
	const char *note; /* the reason of a reading that has no other */

	struct kept_file *file;
	struct kept_file *second_file; /* where an energy counter wraps; whether a cap is enabled */
	uint64_t range; /* where it wraps; 0 while that is unknown */

	/* In place of a file */
	const struct pmu *pmu;
	const struct pmu_alias *alias;
	int cpu;
	size_t index; /* in the request */
	struct count count; /* since the sample before, if the caveat's status has a value */
	struct caveat caveat;
};

typedef VEC(struct sensor_channel) channel_vec;

struct open_sensor {
	const struct sensor *sensor;
	channel_vec channels; /* in the order of their readings */
	size_t count; /* of readings, in every frame: 0 if the machine has no such sensor */
	struct freq_counters perf; /* closed if no event is counted: each caveat says why */
	bool has_begun;

	/* Of a file that has a column for each CPU */
	struct text contents;
	VEC(struct sensor_channel *) columns;
};

/* How a package's channels of one name make up its reading. */
enum sensor_summary {
	SUMMARY_NONE,
	SUMMARY_SUM,
	SUMMARY_MEAN,
	SUMMARY_LEAST,
	SUMMARY_MOST,
};

struct sensor {
	enum sensor_id column; /* of its first reading, whose name it goes by */
	bool has_rate; /* each reading is followed by one of the next column */
	enum sensor_summary summary;
	bool is_of_frequency; /* HWT_FREQ_NO_SENSORS keeps it */
	enum hwt_freq_flag flag; /* that asks for it, if it costs too much for every sample */
	const char *absence_code; /* of the remark, if it was asked for in vain */
	const char *absence; /* why a machine has none */
	const char *remedy;

	/* Adds the channels, in any order. It fails only for lack of memory. */
	int (*find)(struct freq_context *context, struct open_sensor *open);

	/* Gets the count and the caveat of all channels at once, before poll(). May be NULL. */
	void (*poll_all)(struct freq_context *context, struct open_sensor *open);

	/*
	 * Adds a sample at context->now_ns to the total: right after find(), before each read(),
	 * and once a second if hwt_freq_service() is called. An event has its count. May be NULL.
	 */
	void (*poll)(struct freq_context *context, struct sensor_channel *channel);

	/* Sets the values of @readings, which have names and labels, for the @span up to poll(). */
	void (*read)(struct freq_context *context, struct sensor_channel *channel,
		     enum hwt_span span, struct hwt_reading *readings);
};

/* In the order of their readings. It ends with NULL. */
extern const struct sensor *const sensors[];

/* Fails only for lack of memory. Close it after a failure too. */
int sensor_open(struct open_sensor *open, const struct sensor *sensor,
		struct freq_context *context);
void sensor_poll(struct open_sensor *open, struct freq_context *context);

/* Writes all its @readings. After HWT_SPAN_INTERVAL, the next interval begins at the last poll. */
void sensor_read(struct open_sensor *open, struct freq_context *context, enum hwt_span span,
		 struct hwt_reading *readings);
void sensor_close(struct open_sensor *open);

struct caveat sensor_explain_absence(struct freq_context *context, const struct sensor *sensor);

/* For freq_try_each(). A sensor that the machine lacks is HWT_STATUS_UNSUPPORTED. */
freq_attempt sensor_try;

/* For find(): opens the channels' events. Those that differ only in their CPU are adjacent. */
int sensor_open_events(struct open_sensor *open, struct freq_context *context);

/* For find(): the channel of one CPU, with the labels of its clock. */
struct sensor_channel sensor_channel_of_cpu(const struct freq_context *context,
					    const struct freq_cpu *cpu);

/* A poll() for a CPU's file that holds a running count, and a read() for any plain count. */
void sensor_poll_count(struct freq_context *context, struct sensor_channel *channel);
void sensor_read_count(struct freq_context *context, struct sensor_channel *channel,
		       enum hwt_span span, struct hwt_reading *reading);

/* sensors/places.c: the packages, dies and cores that channels are matched with. */

typedef VEC(struct cpu_place) place_vec;

/* Appends each die of the machine, chosen or not, in the order of their first CPUs. */
int places_list_dies(struct freq_context *context, place_vec *dies);

/* Whether a package has several of the @dies. Only then is a die worth a label. */
bool places_share_a_package(const place_vec *dies);

/* Whether @place has one of the chosen CPUs. */
bool place_is_chosen(struct freq_context *context, const struct cpu_place *place);

/* Whether a sensor of @place gets a reading, given the choice of CPUs and the flags. */
bool place_is_wanted(struct freq_context *context, const struct cpu_place *place);

/* A package comes before its cores. */
int place_compare(const struct cpu_place *a, const struct cpu_place *b);

/* If *@cursor is at @prefix and a number, gets the number and moves past it. -1 is read as 0. */
bool place_scan_id(const char **cursor, const char *prefix, int *id);
