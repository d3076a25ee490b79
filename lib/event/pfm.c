/* SPDX-License-Identifier: MIT */
#include "event/pfm.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/match.h"
#include "machine/cpu_identity.h"

#define INTEL(model) "GenuineIntel-6-" model "-*"
#define AMD(family_and_model) "AuthenticAMD-" family_and_model "-*"
#define ARM(part) "0x00000000410f" part "0-"

/* Globs for cpu_identity_matches(). The first that matches is used. */
static const struct {
	const char *identity;
	const char *model;
} models[] = {
	{ INTEL("2A"), "snb" },
	{ INTEL("2D"), "snb_ep" },
	{ INTEL("3A"), "ivb" },
	{ INTEL("3E"), "ivb_ep" },
	{ INTEL("3C"), "hsw" },
	{ INTEL("4[56]"), "hsw" },
	{ INTEL("3F"), "hsw_ep" },
	{ INTEL("3D"), "bdw" },
	{ INTEL("47"), "bdw" },
	{ INTEL("4F"), "bdw_ep" },
	{ INTEL("56"), "bdw_ep" },
	{ INTEL("[4589]E"), "skl" },
	{ INTEL("A[56]"), "skl" },
	{ INTEL("55-[5-9A-F]"), "clx" },
	{ INTEL("55"), "skx" },
	{ INTEL("7[DE]"), "icl" },
	{ INTEL("8[CD]"), "icl" },
	{ INTEL("A7"), "icl" },
	{ INTEL("6[AC]"), "icx" },
	{ INTEL("8F"), "spr" },
	{ INTEL("37"), "slm" },
	{ INTEL("4[CD]"), "slm" },
	{ INTEL("5[CF]"), "glm" },
	{ INTEL("86"), "tmt" },
	{ INTEL("57"), "knl" },
	{ INTEL("85"), "knm" },
	{ AMD("23-[0-9A-F]"), "amd64_fam17h_zen1" },
	{ AMD("23-[12][0-9A-F]"), "amd64_fam17h_zen1" },
	{ AMD("23"), "amd64_fam17h_zen2" },
	{ AMD("25-[0-9A-F]"), "amd64_fam19h_zen3" },
	{ AMD("25-[2-5][0-9A-F]"), "amd64_fam19h_zen3" },
	{ AMD("25-[167A][0-9A-F]"), "amd64_fam19h_zen4" },
	{ ARM("d03"), "arm_ac53" },
	{ ARM("d07"), "arm_ac57" },
	{ ARM("d0c"), "arm_n1" },
	{ ARM("d40"), "arm_v1" },
	{ ARM("d49"), "arm_n2" },
	{ ARM("d4f"), "arm_v2" },
};

static const char *model_of(const struct cpu_identity *identity)
{
	for (size_t i = 0; i < ARRAY_SIZE(models); i++) {
		if (cpu_identity_matches(identity, models[i].identity))
			return models[i].model;
	}
	return NULL;
}

static bool is_own_cpu(const struct machine *machine, const struct cpu_identity *identity)
{
	/* An arm64 CPU's identity comes from sysfs. */
	return !machine->cpuid && !strcmp(machine->procfs, "/proc") &&
	       (!strcmp(machine->sysfs, "/sys") || !match_has_prefix(identity->text, "0x"));
}

int pfm_choose_model(struct machine *machine, const char **model)
{
	cpu_identity_vec identities = { 0 };
	pmu_vec cores = { 0 };
	int err = pmu_hybrid_cores(machine, &cores);

	*model = NULL;
	/* libpfm4 would give one kind of core's encoding for all. */
	if (!err && !cores.count)
		err = cpu_identities(machine, &identities);
	if (!err && identities.count)
		*model = is_own_cpu(machine, identities.items) ? "" : model_of(identities.items);
	vec_free(&identities);
	vec_free(&cores);
	return err;
}

#if defined(__GLIBC__) && !defined(HWTALLY_FULLY_STATIC)

#define LIBRARY_NAME "libpfm.so.4"
#define EVENT_AND_UMASK UINT64_C(0xffff)

/* Encodings in which libpfm4 4.13 differs from Intel's tables, and would count something else. */
static const struct erratum {
	const char *name;
	uint16_t wrong; /* the event and umask */
	uint32_t config;
	uint32_t config1;
} errata[] = {
	{ "spr::ARITH:IDIV_ACTIVE:", 0x08b0, 0x10008b0, 0 },
	{ "spr::CPU_CLK_UNHALTED:THREAD:", 0x0200, 0x003c, 0 },
	{ "spr::EXE:AMX_BUSY:", 0x02b7, 0x02b7, 0 },
	{ "spr::INST_RETIRED:ANY:", 0x01c0, 0x00c0, 0 },
	{ "spr::INT_MISC:UNKNOWN_BRANCH_CYCLES:", 0x07ad, 0x40ad, 0x7 },
	{ "spr::MEM_TRANS_RETIRED:STORE_SAMPLE:", 0x03cd, 0x02cd, 0 },
	{ "spr::TOPDOWN:BACKEND_BOUND_SLOTS:", 0x0200, 0x02a4, 0 },
	{ "spr::TOPDOWN:BAD_SPEC_SLOTS:", 0x0400, 0x04a4, 0 },
	{ "spr::TOPDOWN:BR_MISPREDICT_SLOTS:", 0x0800, 0x08a4, 0 },
	{ "spr::TOPDOWN:MEMORY_BOUND_SLOTS:", 0x1000, 0x10a4, 0 },
	{ "spr::UOPS_RETIRED:MS:", 0x08c2, 0x04c2, 0x8 },
};

/* @full_name is as libpfm4 spells it: "spr::INST_RETIRED:ANY:e=0:...". */
static void pfm_correct(const char *full_name, struct perf_event_attr *attr)
{
	for (size_t i = 0; i < ARRAY_SIZE(errata); i++) {
		const struct erratum *erratum = &errata[i];

		if ((attr->config & EVENT_AND_UMASK) == erratum->wrong &&
		    match_has_prefix(full_name, erratum->name)) {
			attr->config = (attr->config & ~EVENT_AND_UMASK) | erratum->config;
			attr->config1 = erratum->config1;
		}
	}
}

/* The part of libpfm4's ABI that is used, so that the build needs none of its headers. */
enum {
	PFM_KERNEL_AND_USER = 0x01 | 0x08,
	PFM_OS_PERF_EVENT = 1,
};

struct pfm_request {
	struct perf_event_attr *attr;
	char **full_name;
	size_t size;
	int index;
	int cpu;
	int flags;
	int padding;
};

/*
 * libpfm4 serves one CPU model for each process, is not thread-safe, and takes another model only
 * from the environment. So it gets a link-map namespace of its own, with a libc whose `environ` is
 * not the program's. A program that uses libpfm4 itself, as through PAPI, is left undisturbed too.
 */
static struct {
	pthread_mutex_t lock;
	const char *model; /* for which it was last loaded, or failed to load */
	void *handle;
	int (*encode)(const char *name, int levels, int os, struct pfm_request *request);
	void (*free)(void *memory); /* of its own libc */
	char setting[64];
	char *environment[3];
} library = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* The two pseudo-PMUs would take names that are no vendor's, such as r0x1a8, and scan tracefs. */
static bool set_environment(const char *model)
{
	static char without_pseudo_pmus[] = "LIBPFM_DISABLED_PMUS=perf,perf_raw";
	char ***environment = dlsym(library.handle, "environ");

	if (!*model)
		model = secure_getenv("LIBPFM_FORCE_PMU");
	snprintf(library.setting, sizeof(library.setting), "LIBPFM_FORCE_PMU=%s",
		 model ? model : "");
	library.environment[0] = without_pseudo_pmus;
	library.environment[1] = model ? library.setting : NULL;
	if (environment)
		*environment = library.environment;
	return environment != NULL;
}

static void load(const char *model)
{
	int (*initialize)(void);

	if (library.handle)
		dlclose(library.handle);
	library.model = model;
	library.encode = NULL;
	library.handle = dlmopen(LM_ID_NEWLM, LIBRARY_NAME, RTLD_LAZY);
	if (!library.handle || !set_environment(model))
		return;
	*(void **)&initialize = dlsym(library.handle, "pfm_initialize");
	*(void **)&library.free = dlsym(library.handle, "free");
	if (initialize && library.free && !initialize())
		*(void **)&library.encode = dlsym(library.handle, "pfm_get_os_event_encoding");
}

static bool encode(const char *model, const char *name, struct perf_event_attr *attr)
{
	char *full_name = NULL;
	struct pfm_request request = { .attr = attr,
				       .full_name = &full_name,
				       .size = sizeof(request) };
	bool is_known;

	pthread_mutex_lock(&library.lock);
	if (!library.model || strcmp(library.model, model) != 0)
		load(model);
	is_known = library.encode &&
		   !library.encode(name, PFM_KERNEL_AND_USER, PFM_OS_PERF_EVENT, &request);
	if (is_known && full_name) {
		pfm_correct(full_name, attr);
		library.free(full_name);
	}
	pthread_mutex_unlock(&library.lock);
	return is_known;
}

const char *pfm_find_obstacle(void)
{
	void *handle = dlopen(LIBRARY_NAME, RTLD_LAZY);

	if (!handle)
		return "not installed";
	dlclose(handle);
	return NULL;
}

#else

const char *pfm_find_obstacle(void)
{
	return "this build of hwtally cannot load it";
}

static bool encode(UNUSED const char *model, UNUSED const char *name,
		   UNUSED struct perf_event_attr *attr)
{
	return false;
}

#endif

int pfm_find(struct hwt_events *events, const char *name, struct pfm_event *event)
{
	union perf_attr wide = { 0 };
	struct perf_event_attr *attr = &wide.attr;
	int err = 0;

	if (!events->knows_pfm_model)
		err = pfm_choose_model(&events->machine, &events->pfm_model);
	events->knows_pfm_model = !err;
	if (err || !events->pfm_model || !encode(events->pfm_model, name, attr))
		return err;
	*event =
		(struct pfm_event){ .type = attr->type, .config = { attr->config, attr->config1 } };
	if (attr->exclude_user != attr->exclude_kernel)
		event->levels = attr->exclude_user ? LEVEL_KERNEL : LEVEL_USER;
	return 1;
}
