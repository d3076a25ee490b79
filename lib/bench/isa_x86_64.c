/* SPDX-License-Identifier: MIT */
/* The harness on x86-64. Its reads use no instruction that changes a flag. */
#include <elf.h>
#include <string.h>
#include <sys/auxv.h>

#include "bench/codegen.h"
#include "kernel/cpuid.h"

enum reg {
	RAX,
	RCX,
	RDX,
	RBX,
	RSP,
	RBP,
	RSI,
	RDI,
	R8,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15
};

enum {
	LOAD = 0x8b,
	STORE = 0x89,
	ADDRESS = 0x8d,

	LONGEST_NOP = 15,
	/* More than any core's queue of decoded instructions holds. */
	DRAINING_NOPS = 192,

	CALL_READ = 0,
	CALL_PREAD = 17,
	CALL_ARCH_PRCTL = 158,
	SET_FS = 0x1002,
	HAS_FSGSBASE = 1 << 1, /* in AT_HWCAP2 */
};

#define EMIT(out, bytes) text_add_bytes(out, bytes, sizeof(bytes) - 1)
#define LFENCE "\x0f\xae\xe8"
#define VZEROUPPER "\xc5\xf8\x77"
#define SYSCALL "\x0f\x05"

/* What a read overwrites: the first three, or all if it calls the kernel. */
static const enum reg scratch[] = { RAX, RCX, RDX, RSI, RDI, R10, R11 };
static const enum reg callee_saved[] = { RBX, RBP, R12, R13, R14, R15 };

static void byte(struct text *out, unsigned int value)
{
	text_add_char(out, (char)value);
}

static void number(struct text *out, uint64_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		byte(out, (uint8_t)(value >> 8 * i));
}

/* Ends an instruction with the distance to offset @target. */
static void relative(struct text *out, size_t target)
{
	number(out, target - (out->length + 4), 4);
}

static void data_operand(struct text *out, unsigned int field, size_t offset)
{
	byte(out, (field & 7) << 3 | 5);
	relative(out, offset - DATA_DISTANCE);
}

static void with_data(struct text *out, unsigned int opcode, enum reg reg, size_t offset)
{
	byte(out, reg >= R8 ? 0x4c : 0x48);
	byte(out, opcode);
	data_operand(out, reg, offset);
}

static void move(struct text *out, enum reg to, enum reg from)
{
	byte(out, 0x48 | (from >> 3) << 2 | to >> 3);
	byte(out, STORE);
	byte(out, 0xc0 | (from & 7) << 3 | (to & 7));
}

static void set(struct text *out, enum reg reg, uint64_t value)
{
	const bool is_wide = value > UINT32_MAX;

	if (is_wide || reg >= R8)
		byte(out, (is_wide ? 0x48 : 0x40) | reg >> 3);
	byte(out, 0xb8 | (reg & 7));
	number(out, value, is_wide ? 8 : 4);
}

static void push_or_pop(struct text *out, unsigned int opcode, enum reg reg)
{
	if (reg >= R8)
		byte(out, 0x41);
	byte(out, opcode | (reg & 7));
}

/*
 * What the caller left in a vector register might be a denormal, and slow. They are loaded, and
 * not cleared: on Ice Lake, a register from xorps or vzeroall delays each instruction that reads
 * it. Loads of 128 bits leave the upper halves clean, so that SSE code pays no penalty.
 */
static void load_vector_registers(struct text *out)
{
	if (cpuid_has_avx())
		EMIT(out, VZEROUPPER);
	for (unsigned int i = 0; i < 16; i++) {
		if (i >= 8)
			byte(out, 0x44);
		EMIT(out, "\x0f\x10"); /* movups */
		data_operand(out, i, DATA_AT(zeros));
	}
	if (!cpuid_has_avx512())
		return;
	for (unsigned int i = 16; i < 32; i++) {
		byte(out, 0x62); /* vmovups, whose prefix has the register's upper bits, inverted */
		byte(out, i < 24 ? 0xe1 : 0x61);
		EMIT(out, "\x7c\x08\x10");
		data_operand(out, i, DATA_AT(zeros));
	}
	for (unsigned int i = 0; i < 8; i++) {
		EMIT(out, "\xc5\xf8\x90"); /* kmovw */
		data_operand(out, i, DATA_AT(zeros));
	}
}

/* The module may call a routine twice in a row. */
static void reset_data(struct emitter *emitter)
{
	struct text *out = &emitter->out;

	with_data(out, LOAD, RAX, DATA_AT(loops));
	with_data(out, STORE, RAX, DATA_AT(loops_left));
	set(out, RAX, 0);
	for (size_t i = 0; i < emitter->reads->count; i++)
		with_data(out, STORE, RAX, DATA_AT(sums) + 8 * i);
}

static void enter(struct emitter *emitter)
{
	static const enum reg pointers[AREA_COUNT] = { R14, RDI, RSI, RBP, RSP };
	static const enum reg others[] = { RAX, RCX, RDX, RBX, R8, R9, R10, R11, R12, R13, R15 };
	struct text *out = &emitter->out;

	EMIT(out, "\xf3\x0f\x1e\xfa"); /* endbr64 */
	for (size_t i = 0; i < ARRAY_SIZE(callee_saved); i++)
		push_or_pop(out, 0x50, callee_saved[i]);
	EMIT(out, "\x9c"); /* pushfq */
	with_data(out, STORE, RSP, DATA_AT(stack_pointer));
	if (emitter->is_in_ring_0) {
		reset_data(emitter);
	} else {
		/* mov rax, fs:0, where the ABI keeps the base */
		EMIT(out, "\x64\x48\x8b\x04\x25\0\0\0\0");
		with_data(out, STORE, RAX, DATA_AT(thread_pointer));
	}
	EMIT(out, "\x0f\xae"); /* stmxcsr */
	data_operand(out, 3, DATA_AT(float_control[0]));
	EMIT(out, "\xd9"); /* fnstcw */
	data_operand(out, 7, DATA_AT(float_control[1]));

	load_vector_registers(out);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		set(out, others[i], 0);
	for (size_t i = 0; i < AREA_COUNT; i++)
		set(out, pointers[i], emitter->areas[i]);
}

static void restore_thread_pointer(struct text *out)
{
	with_data(out, LOAD, RSI, DATA_AT(thread_pointer));
	if (getauxval(AT_HWCAP2) & HAS_FSGSBASE) {
		EMIT(out, "\xf3\x48\x0f\xae\xd6"); /* wrfsbase rsi */
	} else {
		set(out, RAX, CALL_ARCH_PRCTL);
		set(out, RDI, SET_FS);
		EMIT(out, SYSCALL);
	}
}

static void leave(struct emitter *emitter)
{
	struct text *out = &emitter->out;

	for (unsigned int i = 0; emitter->sums_in_registers && i < emitter->reads->count; i++)
		with_data(out, STORE, R8 + i, DATA_AT(sums) + 8UL * i);
	with_data(out, LOAD, RSP, DATA_AT(stack_pointer));
	EMIT(out, "\x9d"); /* popfq, for the direction and alignment flags */
	EMIT(out, "\xdb\xe3\xd9"); /* fninit; fldcw */
	data_operand(out, 5, DATA_AT(float_control[1]));
	EMIT(out, "\x0f\xae"); /* ldmxcsr */
	data_operand(out, 2, DATA_AT(float_control[0]));
	if (cpuid_has_avx())
		EMIT(out, VZEROUPPER);

	if (!emitter->is_in_ring_0)
		restore_thread_pointer(out);
	for (size_t i = ARRAY_SIZE(callee_saved); i--;)
		push_or_pop(out, 0x58, callee_saved[i]);
	EMIT(out, "\xc3");
}

static void clear_sums(struct emitter *emitter)
{
	for (unsigned int i = 0; i < emitter->reads->count; i++)
		set(&emitter->out, R8 + i, 0);
}

/* Leaves the counter's value in RAX. */
static void read_counter(struct text *out, const struct counter_read *read)
{
	if (read->kind >= READ_SYSCALL) {
		const bool is_msr = read->kind == READ_MSR;

		set(out, RAX, is_msr ? CALL_PREAD : CALL_READ);
		set(out, RDI, (uint32_t)read->fd);
		with_data(out, ADDRESS, RSI, DATA_AT(buffer));
		set(out, RDX, is_msr ? 8 : 24);
		if (is_msr)
			set(out, R10, read->number);
		EMIT(out, SYSCALL);
		with_data(out, LOAD, RAX, DATA_AT(buffer));
		return;
	}
	if (read->kind == READ_TICKS) {
		EMIT(out, LFENCE "\x0f\x31" LFENCE);
	} else {
		set(out, RCX, read->number);
		EMIT(out, LFENCE "\x0f");
		byte(out, read->kind == READ_RDMSR ? 0x32 : 0x33); /* or rdpmc */
		EMIT(out, LFENCE);
	}
	/* bswap edx; bswap rdx, which shift by 32; lea rax, [rax + rdx] */
	EMIT(out, "\x0f\xca\x48\x0f\xca\x48\x8d\x04\x10");
}

static void add_to_sum(struct emitter *emitter, unsigned int position, bool subtracts)
{
	struct text *out = &emitter->out;
	const size_t sum = DATA_AT(sums) + 8UL * position;

	if (subtracts)
		EMIT(out, "\x48\xf7\xd0\x48\x8d\x40\x01"); /* not rax; lea rax, [rax + 1] */
	if (emitter->sums_in_registers) {
		EMIT(out, "\x4e\x8d"); /* lea rN, [rax + rN] */
		byte(out, position << 3 | 4);
		byte(out, position << 3);
	} else {
		with_data(out, LOAD, RDX, sum);
		EMIT(out, "\x48\x8d\x04\x10"); /* lea rax, [rax + rdx] */
		with_data(out, STORE, RAX, sum);
	}
}

static void spill(struct emitter *emitter, bool restores)
{
	const size_t count = reads_call_kernel(emitter->reads) ? ARRAY_SIZE(scratch) : 3;

	for (unsigned int i = 0; i < count; i++) {
		if (!emitter->sums_in_registers)
			with_data(&emitter->out, restores ? LOAD : STORE, scratch[i],
				  DATA_AT(spilled) + 8UL * i);
		else if (restores)
			move(&emitter->out, scratch[i], R11 + i);
		else
			move(&emitter->out, R11 + i, scratch[i]);
	}
}

static void read_counters(struct emitter *emitter, bool starts)
{
	const unsigned int count = (unsigned int)emitter->reads->count;

	EMIT(&emitter->out, LFENCE);
	spill(emitter, false);
	for (unsigned int i = 0; i < count; i++) {
		const unsigned int position = starts ? count - 1 - i : i;
		const struct counter_read *read = &emitter->reads->items[position];

		if (emitter->is_in_ring_0 && read->kind == READ_SYSCALL)
			continue;
		read_counter(&emitter->out, read);
		add_to_sum(emitter, position, starts);
	}
	spill(emitter, true);
	EMIT(&emitter->out, LFENCE);
}

/* Loads or stores @reg in its place of the array at RAX. */
static void with_array(struct text *out, unsigned int opcode, enum reg reg)
{
	byte(out, reg >= R8 ? 0x4c : 0x48);
	byte(out, opcode);
	byte(out, 0x40 | (reg & 7) << 3);
	byte(out, 8 * reg);
}

static void load_registers(struct emitter *emitter, uint64_t address)
{
	set(&emitter->out, RAX, address);
	for (unsigned int reg = R15 + 1; reg--;)
		with_array(&emitter->out, LOAD, reg);
}

static void store_registers(struct emitter *emitter, uint64_t address)
{
	EMIT(&emitter->out, "\x48\xa3"); /* mov [address], rax */
	number(&emitter->out, address, 8);
	set(&emitter->out, RAX, address);
	for (unsigned int reg = RCX; reg <= R15; reg++)
		with_array(&emitter->out, STORE, reg);
}

static void set_loop(struct emitter *emitter, uint64_t loops)
{
	set(&emitter->out, R15, loops);
}

static void restore_rcx(struct text *out)
{
	move(out, RCX, R15);
	with_data(out, LOAD, R15, DATA_AT(spilled));
}

/*
 * Only jrcxz can end a loop and leave the flags as they are. A trip through memory would lengthen
 * a chain that runs through RCX, so R15 takes it, which snippets seldom use.
 */
static void close_transparent_loop(struct text *out, size_t top)
{
	with_data(out, STORE, R15, DATA_AT(spilled));
	move(out, R15, RCX);
	with_data(out, LOAD, RCX, DATA_AT(loops_left));
	EMIT(out, "\x48\x8d\x49\xff"); /* lea rcx, [rcx - 1] */
	with_data(out, STORE, RCX, DATA_AT(loops_left));
	EMIT(out, "\xe3\x0f"); /* jrcxz, past the jmp */
	restore_rcx(out);
	EMIT(out, "\xe9"); /* jmp */
	relative(out, top);
	restore_rcx(out);
}

static void close_loop(struct emitter *emitter, size_t top)
{
	if (emitter->counts_in_memory) {
		close_transparent_loop(&emitter->out, top);
	} else {
		EMIT(&emitter->out, "\x49\xff\xcf\x0f\x85"); /* dec r15; jnz */
		relative(&emitter->out, top);
	}
}

static void pad(struct text *out, size_t size)
{
	/* The forms that Intel and AMD recommend. Longer ones take prefixes. */
	static const char nops[][8] = {
		"\x90",
		"\x66\x90",
		"\x0f\x1f\x00",
		"\x0f\x1f\x40\x00",
		"\x0f\x1f\x44\x00\x00",
		"\x66\x0f\x1f\x44\x00\x00",
		"\x0f\x1f\x80\x00\x00\x00\x00",
		"\x0f\x1f\x84\x00\x00\x00\x00",
	};

	while (size) {
		const size_t length = size < LONGEST_NOP ? size : LONGEST_NOP;
		const size_t form = length < ARRAY_SIZE(nops) ? length : ARRAY_SIZE(nops);

		text_add_repeated(out, '\x66', length - form);
		text_add_bytes(out, nops[form - 1], form);
		size -= length;
	}
}

/* The queue fills while the fence waits. Long NOPs leave it faster than they can be decoded. */
static void drain(struct emitter *emitter)
{
	EMIT(&emitter->out, LFENCE);
	pad(&emitter->out, (size_t)DRAINING_NOPS * LONGEST_NOP);
}

static void patch_jump(struct text *out, size_t from, size_t to)
{
	const uint32_t distance = (uint32_t)(to - (from + 5));
	uint8_t jump[MARKER_SIZE] = { 0xe9, 0, 0, 0, 0, 0x0f, 0x1f, 0x00 };

	memcpy(jump + 1, &distance, sizeof(distance));
	if (!out->failed)
		memcpy(out->bytes + from, jump, sizeof(jump));
}

const struct isa isa_x86_64 = {
	.name = "x86-64",
	.ticks_name = "RDTSC",
	.area_registers = { "R14", "RDI", "RSI", "RBP", "RSP" },
	.prelude = ".intel_syntax noprefix",
	.comment = "#",
	.elf_machine = EM_X86_64,
	.unit = 1,
	.longest_routine = 1 << 30,
	.register_sums = 3, /* R8 to R10; R11 to R13 keep RAX, RCX and RDX during a read */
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
