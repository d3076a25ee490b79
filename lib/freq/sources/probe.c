/* SPDX-License-Identifier: MIT */
/*
 * Times a chain of multiplications on each CPU. Each CPU has a thread of its own, so that they all
 * work at once, a busy CPU holds up no other, and the caller's affinity is never touched.
 */
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

#include "count/calibrator.h"
#include "freq/source.h"
#include "kernel/affinity.h"

enum {
	STACK_SIZE = 256 << 10,
	/* Only a real-time task, or a stopped virtual CPU, keeps a thread waiting for so long. */
	LONGEST_WAIT_MS = 250,
};

struct probe_thread {
	struct clock_probe *probe;
	int cpu;
	struct caveat caveat; /* why it has no thread */
	pthread_t id;
	cpu_set_t *mask; /* of its CPU alone */
	sem_t go;
	bool is_asked; /* in this round */
	atomic_bool is_working; /* while it is set, the rest is the thread's */
	double hz; /* 0 if it could not get to its CPU */
};

struct clock_probe {
	sem_t done; /* a hint that some is_working has been cleared */
	atomic_bool is_closing;
	size_t mask_size;
	cpu_set_t *anywhere; /* the caller's affinity */
	size_t count;
	struct probe_thread threads[];
};

/* Hot-plug and cpusets take a thread off its CPU, and do not put it back. */
static bool pin(const struct probe_thread *thread, bool is_pinned)
{
	if (is_pinned && sched_getcpu() == thread->cpu)
		return true;
	return !sched_setaffinity(0, thread->probe->mask_size, thread->mask);
}

static void *work(void *data)
{
	struct probe_thread *thread = data;
	struct calibrator calibrator;
	bool is_calibrated = false;

	for (;;) {
		if (sem_wait(&thread->go))
			continue;
		if (thread->probe->is_closing)
			return NULL;
		thread->hz = 0;
		if (pin(thread, is_calibrated)) {
			if (!is_calibrated)
				calibrator_init(&calibrator);
			is_calibrated = true;
			thread->hz = calibrator_core_hz(&calibrator);
		}
		thread->is_working = false;
		sem_post(&thread->probe->done);
	}
}

/* The thread blocks all signals. */
static struct caveat start_thread(struct freq_context *context, struct probe_thread *thread)
{
	pthread_attr_t attributes;
	sigset_t all;
	sigset_t before;
	int code;

	sem_init(&thread->go, 0, 0);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	code = pthread_create(&thread->id, &attributes, work, thread);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attributes);
	if (!code)
		return (struct caveat){ 0 };
	return machine_caveat(&context->machine, HWT_STATUS_NOT_COUNTED,
			      "cannot start a thread to probe a CPU: %s; raise 'ulimit -u'",
			      error_text(code));
}

static int start_threads(struct freq_context *context, struct clock_probe *probe,
			 const struct cpuset *allowed, struct source_handle *handle)
{
	const struct caveat forbidden = { HWT_STATUS_DENIED,
					  "probe must run on a CPU to time it, and the affinity "
					  "mask leaves this one out; widen it with taskset" };

	probe->mask_size =
		CPU_ALLOC_SIZE(allowed->cpus.count ? (size_t)*vec_last(&allowed->cpus) + 1 : 1);
	probe->anywhere = arena_alloc(&context->machine.arena, probe->mask_size);
	if (!probe->anywhere)
		return -ENOMEM;
	vec_for_each(cpu, &allowed->cpus)
		CPU_SET_S((size_t)*cpu, probe->mask_size, probe->anywhere);

	for (; probe->count < context->cpus.count; probe->count++) {
		struct probe_thread *thread = &probe->threads[probe->count];

		thread->probe = probe;
		thread->cpu = context->cpus.items[probe->count].number;
		thread->mask = arena_alloc(&context->machine.arena, probe->mask_size);
		if (!thread->mask)
			return -ENOMEM;
		CPU_SET_S((size_t)thread->cpu, probe->mask_size, thread->mask);
		thread->caveat = cpuset_has(allowed, thread->cpu) ? start_thread(context, thread)
								  : forbidden;
		source_note_cpu(handle, probe->count, thread->caveat);
	}
	return 0;
}

static int open_probe(struct freq_context *context, struct source_handle *handle)
{
	struct clock_probe *probe = handle->state;
	struct cpuset allowed = { 0 };
	int err;

	sem_init(&probe->done, 0, 0);
	err = affinity_get(&allowed);
	if (err)
		handle->refusal =
			machine_caveat(&context->machine, HWT_STATUS_UNSUPPORTED,
				       "cannot get the affinity mask: %s", error_text(-err));
	else
		err = start_threads(context, probe, &allowed, handle);
	cpuset_free(&allowed);
	return handle->refusal.status ? 0 : err;
}

static void await_threads(struct clock_probe *probe)
{
	struct timespec deadline;
	uint64_t ns;

	clock_gettime(CLOCK_MONOTONIC, &deadline);
	ns = (uint64_t)deadline.tv_nsec + LONGEST_WAIT_MS * NS_PER_MS;
	deadline.tv_sec += (time_t)(ns / NS_PER_SECOND);
	deadline.tv_nsec = (long)(ns % NS_PER_SECOND);
	for (size_t i = 0; i < probe->count; i++) {
		while (probe->threads[i].is_asked && probe->threads[i].is_working) {
			if (sem_clockwait(&probe->done, CLOCK_MONOTONIC, &deadline) &&
			    errno != EINTR)
				return;
		}
	}
}

static struct caveat collect(const struct probe_thread *thread, struct cpu_sample *sample)
{
	if (!thread->is_asked || thread->is_working)
		return (struct caveat){
			HWT_STATUS_NOT_COUNTED,
			"the probe got no time on a CPU: a real-time task may hold it"
		};
	if (thread->hz == 0)
		return (struct caveat){
			HWT_STATUS_GONE,
			"the probe may no longer run on a CPU: it has gone offline, "
			"or left the cpuset"
		};
	sample->mhz = thread->hz / 1e6;
	return (struct caveat){ 0 };
}

static void sample_probe(struct freq_context *context UNUSED, void *state,
			 struct cpu_sample *samples)
{
	struct clock_probe *probe = state;

	while (!sem_trywait(&probe->done))
		continue;
	for (size_t i = 0; i < probe->count; i++) {
		struct probe_thread *thread = &probe->threads[i];

		if (!samples[i].caveat.status)
			samples[i].caveat = thread->caveat;
		/* One that is still late from an earlier round is not waited for again. */
		thread->is_asked = !samples[i].caveat.status && !thread->is_working;
		if (thread->is_asked) {
			thread->is_working = true;
			sem_post(&thread->go);
		}
	}
	await_threads(probe);
	for (size_t i = 0; i < probe->count; i++) {
		if (!samples[i].caveat.status)
			samples[i].caveat = collect(&probe->threads[i], &samples[i]);
	}
}

static void close_probe(void *state)
{
	struct clock_probe *probe = state;

	probe->is_closing = true;
	for (size_t i = 0; i < probe->count; i++) {
		struct probe_thread *thread = &probe->threads[i];

		if (thread->caveat.status)
			continue;
		/* A real-time task on its CPU could keep it from exiting. */
		pthread_setaffinity_np(thread->id, probe->mask_size, probe->anywhere);
		sem_post(&thread->go);
	}
	for (size_t i = 0; i < probe->count; i++) {
		if (!probe->threads[i].caveat.status)
			pthread_join(probe->threads[i].id, NULL);
	}
}

const struct freq_source source_probe = {
	.name = "probe",
	.method = METHOD_SPOT,
	.is_live = true,
	.state_size = sizeof(struct clock_probe),
	.cpu_size = sizeof(struct probe_thread),
	.open = open_probe,
	.sample = sample_probe,
	.close = close_probe,
};
