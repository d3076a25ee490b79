/* SPDX-License-Identifier: MIT */
/* A plug-in with libhwtally.a inside it, which dlclose() really unloads. */
#include <hwtally/hwtally.h>

__attribute__((visibility("default"))) int work(void);

int work(void)
{
	return hwt_region_begin("plugin") || hwt_region_end("plugin");
}
