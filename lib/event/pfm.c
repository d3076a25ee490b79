/* SPDX-License-Identifier: MIT */
#include "event/pfm.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "event/pfm_errata.h"
#include "event/pfm_models.h"

#if defined(__GLIBC__) && !defined(HWTALLY_FULLY_STATIC)

#define LIBRARY_NAME "libpfm.so.4"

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
