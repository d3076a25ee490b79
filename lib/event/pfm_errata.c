/* SPDX-License-Identifier: MIT */
#include "event/pfm_errata.h"

#include "base/macros.h"
#include "base/match.h"

#define EVENT_AND_UMASK UINT64_C(0xffff)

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

void pfm_correct(const char *full_name, struct perf_event_attr *attr)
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
