/* SPDX-License-Identifier: MIT */
/* The harness on arm64. It uses no instruction that changes a flag. */
#include <elf.h>
#include <string.h>

#include "bench/codegen.h"

enum {
	FIRST_SUM = 8,
	VALUE = 13, /* of a read that keeps its sums in registers */
	LOOP = 15,
	BASE = 16, /* the address of the data, until restore_scratch() */
	SPARE = 17,

	CYCLE_COUNTER = 31,
	INSTRUCTION_COUNTER = 32,
	CALL_READ = 63,
	CALL_PREAD = 67,
};

#define NOP 0xd503201fU
#define ISB 0xd5033fdfU
#define SVC 0xd4000001U
#define RET 0xd65f03c0U
#define LOAD 0xf9400000U
#define STORE 0xf9000000U
#define ADD 0x8b000000U
#define SUB 0xcb000000U
#define ADD_NUMBER 0x91000000U
#define SUB_NUMBER 0xd1000000U
#define SP 31U

/* System registers whose op0 and op1 are 3. */
#define SYSTEM(crn, crm, op2) ((crn) << 12 | (crm) << 8 | (op2) << 5)
#define MRS 0xd53b0000U
#define MSR 0xd51b0000U
#define FPCR SYSTEM(4U, 4U, 0U)
#define PMICNTR SYSTEM(9U, 4U, 0U)
#define PMCCNTR SYSTEM(9U, 13U, 0U)
#define TPIDR SYSTEM(13U, 0U, 2U)
#define CNTVCT SYSTEM(14U, 0U, 2U)
#define PMEVCNTR(n) SYSTEM(14U, 8U | (n) >> 3, (n) % 8)

/* What a system call overwrites. The two slots before them are for BASE and SPARE. */
static const uint32_t call_registers[] = { 0, 1, 2, 3, 8 };

static void emit(struct text *out, uint32_t instruction)
{
	text_add_bytes(out, (const char *)&instruction, sizeof(instruction));
}

static void set(struct text *out, uint32_t reg, uint64_t value)
{
	emit(out, 0xd2800000U | (uint32_t)(value & 0xffff) << 5 | reg); /* movz */
	for (uint32_t part = 1; part < 4; part++) {
		const uint32_t bits = value >> 16 * part & 0xffff;

		if (bits)
			emit(out, 0xf2800000U | part << 21 | bits << 5 | reg); /* movk */
	}
}

static void with_data(struct text *out, uint32_t opcode, uint32_t reg, size_t offset)
{
	emit(out, opcode | (uint32_t)(offset / 8) << 10 | BASE << 5 | reg);
}

static void find_data(struct text *out)
{
	const uint32_t pages = (uint32_t) - ((out->length + DATA_DISTANCE) >> 12);

	emit(out, 0x90000000U | (pages & 3) << 29 | (pages >> 2 & 0x7ffff) << 5 | BASE); /* adrp */
}

static uint32_t branch(size_t from, size_t to)
{
	return 0x14000000U | ((uint32_t)((to - from) >> 2) & 0x3ffffff);
}

/* Frees BASE and SPARE. A store needs a base register, so TPIDR_EL0 holds BASE meanwhile. */
static void save_scratch(struct text *out)
{
	emit(out, MSR | TPIDR | BASE);
	find_data(out);
	with_data(out, STORE, SPARE, DATA_AT(spilled[1]));
	emit(out, MRS | TPIDR | SPARE);
	with_data(out, STORE, SPARE, DATA_AT(spilled[0]));
	with_data(out, LOAD, SPARE, DATA_AT(thread_pointer));
	emit(out, MSR | TPIDR | SPARE);
}

static void restore_scratch(struct text *out)
{
	_Static_assert(DATA_AT(spilled) == 0, "the pair is loaded without an offset");
	emit(out, 0xa9400000U | SPARE << 10 | BASE << 5 | BASE); /* ldp */
}

static void enter(struct emitter *emitter)
{
	struct text *out = &emitter->out;

	for (uint32_t reg = 19; reg < 31; reg += 2)
		emit(out, 0xa9bf03e0U | (reg + 1) << 10 | reg); /* stp xN, xM, [sp, -16]! */
	for (uint32_t reg = 8; reg < 16; reg += 2)
		emit(out, 0x6dbf03e0U | (reg + 1) << 10 | reg); /* stp dN, dM, [sp, -16]! */
	find_data(out);
	emit(out, ADD_NUMBER | SP << 5 | SPARE);
	with_data(out, STORE, SPARE, DATA_AT(stack_pointer));
	emit(out, MRS | TPIDR | SPARE);
	with_data(out, STORE, SPARE, DATA_AT(thread_pointer));
	emit(out, MRS | FPCR | SPARE);
	with_data(out, STORE, SPARE, DATA_AT(float_control));

	set(out, SPARE, emitter->areas[4]);
	emit(out, ADD_NUMBER | SPARE << 5 | SP);
	for (uint32_t reg = 0; reg < 32; reg++)
		emit(out, 0x6f00e400U | reg); /* movi vN.2d, 0 */
	for (uint32_t reg = 2; reg < 31; reg++) {
		if (reg != 14 && reg != 29)
			set(out, reg, 0);
	}
	set(out, 14, emitter->areas[0]);
	set(out, 0, emitter->areas[1]);
	set(out, 1, emitter->areas[2]);
	set(out, 29, emitter->areas[3]);
}

static void leave(struct emitter *emitter)
{
	struct text *out = &emitter->out;

	find_data(out);
	for (uint32_t i = 0; emitter->sums_in_registers && i < emitter->reads->count; i++)
		with_data(out, STORE, FIRST_SUM + i, DATA_AT(sums) + 8UL * i);
	with_data(out, LOAD, SPARE, DATA_AT(stack_pointer));
	emit(out, ADD_NUMBER | SPARE << 5 | SP);
	with_data(out, LOAD, SPARE, DATA_AT(thread_pointer));
	emit(out, MSR | TPIDR | SPARE);
	with_data(out, LOAD, SPARE, DATA_AT(float_control));
	emit(out, MSR | FPCR | SPARE);
	for (uint32_t reg = 14; reg >= 8; reg -= 2)
		emit(out, 0x6cc103e0U | (reg + 1) << 10 | reg); /* ldp dN, dM, [sp], 16 */
	for (uint32_t reg = 29; reg >= 19; reg -= 2)
		emit(out, 0xa8c103e0U | (reg + 1) << 10 | reg); /* ldp xN, xM, [sp], 16 */
	emit(out, RET);
}

static void clear_sums(struct emitter *emitter)
{
	for (uint32_t i = 0; i < emitter->reads->count; i++)
		set(&emitter->out, FIRST_SUM + i, 0);
}

static uint32_t system_register(const struct counter_read *read)
{
	if (read->kind == READ_TICKS)
		return CNTVCT;
	if (read->number == CYCLE_COUNTER)
		return PMCCNTR;
	return read->number == INSTRUCTION_COUNTER ? PMICNTR : PMEVCNTR(read->number);
}

static void read_counter(struct text *out, const struct counter_read *read, uint32_t reg)
{
	const bool is_msr = read->kind == READ_MSR;

	if (read->kind < READ_SYSCALL) {
		emit(out, MRS | system_register(read) | reg);
		emit(out, ISB);
		return;
	}
	set(out, 8, is_msr ? CALL_PREAD : CALL_READ);
	set(out, 0, (uint32_t)read->fd);
	emit(out, ADD_NUMBER | (uint32_t)DATA_AT(buffer) << 10 | BASE << 5 | 1);
	set(out, 2, is_msr ? 8 : 24);
	if (is_msr)
		set(out, 3, read->number);
	emit(out, SVC);
	with_data(out, LOAD, reg, DATA_AT(buffer));
}

static void spill(struct emitter *emitter, uint32_t opcode)
{
	const size_t count = reads_call_kernel(emitter->reads) ? ARRAY_SIZE(call_registers) : 1;

	for (size_t i = 0; i < count; i++)
		with_data(&emitter->out, opcode, call_registers[i], DATA_AT(spilled[2]) + 8 * i);
}

static void read_counters(struct emitter *emitter, bool starts)
{
	const uint32_t count = (uint32_t)emitter->reads->count;
	const uint32_t operation = starts ? SUB : ADD;
	struct text *out = &emitter->out;

	emit(out, ISB);
	if (!emitter->sums_in_registers) {
		save_scratch(out);
		spill(emitter, STORE);
	}
	for (uint32_t i = 0; i < count; i++) {
		const uint32_t position = starts ? count - 1 - i : i;
		const uint32_t sum = FIRST_SUM + position;

		if (emitter->sums_in_registers) {
			read_counter(out, &emitter->reads->items[position], VALUE);
			emit(out, operation | VALUE << 16 | sum << 5 | sum);
			continue;
		}
		read_counter(out, &emitter->reads->items[position], SPARE);
		with_data(out, LOAD, 0, DATA_AT(sums) + 8UL * position);
		emit(out, operation | SPARE << 16);
		with_data(out, STORE, 0, DATA_AT(sums) + 8UL * position);
	}
	if (!emitter->sums_in_registers) {
		spill(emitter, LOAD);
		restore_scratch(out);
	}
	emit(out, ISB);
}

static void load_registers(struct emitter *emitter, uint64_t address)
{
	struct text *out = &emitter->out;

	set(out, BASE, address);
	with_data(out, LOAD, SPARE, 8UL * SP);
	emit(out, ADD_NUMBER | SPARE << 5 | SP);
	for (uint32_t reg = 0; reg < SP; reg++) {
		if (reg != BASE)
			with_data(out, LOAD, reg, 8UL * reg);
	}
	with_data(out, LOAD, BASE, 8UL * BASE);
}

/* TPIDR_EL0 holds BASE meanwhile, and leave() restores it. */
static void store_registers(struct emitter *emitter, uint64_t address)
{
	struct text *out = &emitter->out;

	emit(out, MSR | TPIDR | BASE);
	set(out, BASE, address);
	for (uint32_t reg = 0; reg < SP; reg++)
		with_data(out, STORE, reg, 8UL * reg);
	emit(out, MRS | TPIDR | SPARE);
	with_data(out, STORE, SPARE, 8UL * BASE);
	emit(out, ADD_NUMBER | SP << 5 | SPARE);
	with_data(out, STORE, SPARE, 8UL * SP);
}

static void set_loop(struct emitter *emitter, uint64_t loops)
{
	set(&emitter->out, LOOP, loops);
}

/* A conditional branch reaches only 1 MiB, so it skips a plain one. */
static void close_loop(struct emitter *emitter, size_t top)
{
	const uint32_t cbz = 0xb4000000U;
	struct text *out = &emitter->out;

	if (!emitter->counts_in_memory) {
		emit(out, SUB_NUMBER | 1 << 10 | LOOP << 5 | LOOP);
		emit(out, cbz | 2 << 5 | LOOP);
		emit(out, branch(out->length, top));
		return;
	}
	save_scratch(out);
	with_data(out, LOAD, SPARE, DATA_AT(loops_left));
	emit(out, SUB_NUMBER | 1 << 10 | SPARE << 5 | SPARE);
	with_data(out, STORE, SPARE, DATA_AT(loops_left));
	emit(out, cbz | 3 << 5 | SPARE);
	restore_scratch(out);
	emit(out, branch(out->length, top));
	restore_scratch(out);
}

static void drain(struct emitter *emitter)
{
	emit(&emitter->out, ISB);
}

static void pad(struct text *out, size_t size)
{
	for (size_t i = 0; i < size / 4; i++)
		emit(out, NOP);
}

static void patch_jump(struct text *out, size_t from, size_t to)
{
	const uint32_t jump[] = { branch(from, to), NOP };

	if (!out->failed)
		memcpy(out->bytes + from, jump, sizeof(jump));
}

const struct isa isa_arm64 = {
	.name = "arm64",
	.ticks_name = "CNTVCT",
	.area_registers = { "X14", "X0", "X1", "X29", "SP" },
	.prelude = ".arch armv8.4-a+crypto+sve",
	.comment = "//",
	.elf_machine = EM_AARCH64,
	.unit = 4,
	.longest_routine = 1 << 27,
	.register_sums = 5, /* X8 to X12 */
	.enter = enter,
	.leave = leave,
	.clear_sums = clear_sums,
	.read = read_counters,
	.load_registers = load_registers,
	.store_registers = store_registers,
	.set_loop = set_loop,
	.close_loop = close_loop,
	.drain = drain,
	.pad = pad,
	.patch_jump = patch_jump,
};
