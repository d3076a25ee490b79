/* SPDX-License-Identifier: MIT */
#include "event/pfm_models.h"

#include <stdio.h>
#include <string.h>

#include "base/match.h"
#include "machine/cpu_identity.h"

#define INTEL(model) "GenuineIntel-6-" model "-*"
#define AMD(family_and_model) "AuthenticAMD-" family_and_model "-*"
#define ARM(part) "0x00000000410f" part "0-"

/* Globs for an identity with a '-' after it. The first that matches holds. */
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
	char text[CPU_IDENTITY_SIZE + 1];

	snprintf(text, sizeof(text), "%s-", identity->text);
	for (size_t i = 0; i < ARRAY_SIZE(models); i++) {
		if (match_glob(models[i].identity, text))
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
