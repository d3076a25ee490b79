/* SPDX-License-Identifier: MIT */
/*
 * The part of the model that lives in QEMU's translator.
 *
 * Each CPU counts for itself in generated code, so counts are exact with any number of CPUs.
 * An instruction is counted before it runs, because a jump never comes back to be counted.
 * One that faults is taken back by pmu_take_back().
 */

static void pmu_emit_add(DisasContext *s, int kind, int amount)
{
	size_t place = offsetof(CPUX86State, tally.retired[CPL(s) != 0][kind]);
	TCGv_i64 count = tcg_temp_new_i64();

	tcg_gen_ld_i64(count, cpu_env, place);
	tcg_gen_addi_i64(count, count, amount);
	tcg_gen_st_i64(count, cpu_env, place);
	tcg_temp_free_i64(count);
	tcg_gen_st_i32(tcg_constant_i32(kind == PMU_BRANCHES), cpu_env,
		       offsetof(CPUX86State, tally.in_branch));
}

/* Near branches only. The translator numbers the opcodes after 0F from 0x100. */
static bool pmu_is_branch(CPUX86State *env, DisasContext *s, int opcode)
{
	if (opcode == 0xff) {
		int operation = x86_ldub_code(env, s) >> 3 & 7;

		s->pc--; /* only a peek */
		return operation == 2 || operation == 4;
	}
	return opcode >> 4 == 0x7 || opcode >> 4 == 0x18 || /* jcc */
	       opcode >> 2 == 0xe0 >> 2 || /* loop, jrcxz */
	       opcode == 0xc2 || opcode == 0xc3 || opcode == 0xe8 || opcode == 0xe9 ||
	       opcode == 0xeb;
}

/* Sees each opcode first. Returns true if it has translated the whole instruction. */
static bool pmu_emit_opcode(CPUX86State *env, DisasContext *s, int opcode)
{
	enum {
		WRMSR = 0x130,
		RDMSR = 0x132,
		RDPMC = 0x133
	};

	if (pmu_is_branch(env, s, opcode)) {
		pmu_emit_add(s, PMU_BRANCHES, 1);
	} else if (opcode == RDMSR || opcode == WRMSR) {
		/* Energy needs the clock, which only the last instruction of a block may read. */
		gen_io_start();
		s->base.is_jmp = DISAS_TOO_MANY;
	} else if (opcode == RDPMC) {
		gen_helper_pmu_rdpmc(cpu_env);
	}
	return opcode == RDPMC;
}
