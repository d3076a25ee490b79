/* SPDX-License-Identifier: MIT */
#include "bench/codegen.h"

#include <string.h>

#include "base/error.h"

#define PAUSE_WORD UINT64_C(0xf0b513b1c2813f04)
#define RESUME_WORD UINT64_C(0xe0b513b1c2813f04)

enum {
	LONGEST_FRAME = 1 << 14, /* all that is in a routine once: entry, reads, drains, exit */
};

struct generator {
	const struct isa *isa;
	struct emitter emitter;
	struct routine_map map;
	bool has_begun; /* the first read has been emitted */
	bool is_counting;
};

/* Moves *@at to the next marker, if there is one. */
static bool find_marker(const struct isa *isa, struct code code, size_t *at, bool *resumes)
{
	for (; *at + MARKER_SIZE <= code.size; *at += isa->unit) {
		uint64_t word;

		memcpy(&word, code.bytes + *at, sizeof(word));
		if (word == PAUSE_WORD || word == RESUME_WORD) {
			*resumes = word == RESUME_WORD;
			return true;
		}
	}
	return false;
}

size_t generate_count_markers(const struct isa *isa, struct code code)
{
	size_t count = 0;
	bool resumes;

	for (size_t at = 0; find_marker(isa, code, &at, &resumes); at += MARKER_SIZE)
		count++;
	return count;
}

static double size_bound(const struct isa *isa, struct code code)
{
	return (double)code.size + (double)generate_count_markers(isa, code) * LONGEST_READ;
}

double generate_size_bound(const struct isa *isa, const struct routine_shape *shape)
{
	const double markers = (double)generate_count_markers(isa, shape->code);

	return LONGEST_FRAME + (double)shape->alignment_offset + (double)shape->code_offset +
	       size_bound(isa, shape->one_time_init) + size_bound(isa, shape->init) +
	       size_bound(isa, shape->late_init) +
	       size_bound(isa, shape->code) * (double)shape->copies +
	       markers * LONGEST_READ * (double)shape->marker_only_copies;
}

static void set_counting(struct generator *generator, bool counts)
{
	if (generator->has_begun && generator->is_counting != counts) {
		generator->isa->read(&generator->emitter, counts);
		generator->is_counting = counts;
	}
}

static size_t reserve_jump(struct generator *generator)
{
	const size_t at = generator->emitter.out.length;

	generator->isa->pad(&generator->emitter.out, MARKER_SIZE);
	return at;
}

/*
 * Each marker becomes a jump to a read after the piece, so that the piece's own jumps keep their
 * distances. With @is_marker_only, the rest of the code is left out.
 */
static void add_piece(struct generator *generator, struct code code, bool is_marker_only)
{
	const struct isa *isa = generator->isa;
	const size_t markers = generate_count_markers(isa, code);
	struct text *out = &generator->emitter.out;
	const size_t start = out->length;
	size_t skip;
	bool resumes;

	if (is_marker_only)
		isa->pad(out, markers * MARKER_SIZE);
	else if (code.size)
		text_add_bytes(out, (const char *)code.bytes, code.size);
	if (!markers)
		return;

	skip = reserve_jump(generator);
	for (size_t at = 0, i = 0; find_marker(isa, code, &at, &resumes); at += MARKER_SIZE, i++) {
		const size_t marker = start + (is_marker_only ? i * MARKER_SIZE : at);

		isa->patch_jump(out, marker, out->length);
		set_counting(generator, resumes);
		isa->patch_jump(out, reserve_jump(generator), marker + MARKER_SIZE);
	}
	isa->patch_jump(out, skip, out->length);
}

static void add_mapped(struct generator *generator, enum hwt_bench_piece piece, struct code code,
		       uint64_t copies)
{
	struct piece_span *span = &generator->map.pieces[piece];
	const struct text *out = &generator->emitter.out;

	*span = (struct piece_span){ .start = out->length, .size = code.size };
	for (uint64_t i = 0; code.size && i < copies; i++) {
		const size_t before = out->length;

		add_piece(generator, code, false);
		span->stride = out->length - before;
		if (!i)
			span->second = out->length;
	}
	span->end = out->length;
}

/* Moves all that follows by exactly @size bytes, which are not run if a jump fits them. */
static void skip_bytes(struct generator *generator, size_t size)
{
	struct text *out = &generator->emitter.out;
	const bool jumps = size >= MARKER_SIZE;
	const size_t jump = jumps ? reserve_jump(generator) : 0;

	generator->isa->pad(out, jumps ? size - MARKER_SIZE : size);
	if (jumps)
		generator->isa->patch_jump(out, jump, out->length);
}

static void add_copies(struct generator *generator, const struct routine_shape *shape)
{
	const struct isa *isa = generator->isa;
	const bool has_markers = generate_count_markers(isa, shape->code);
	struct text *out = &generator->emitter.out;
	bool counts_at_end = generator->is_counting;
	size_t top;

	if (shape->loops) {
		/* Each iteration must begin as the one before it has ended. */
		for (size_t at = 0; find_marker(isa, shape->code, &at, &counts_at_end);)
			at += MARKER_SIZE;
		set_counting(generator, counts_at_end);
		/* A count in memory is set before each run. */
		if (!shape->counts_in_memory)
			isa->set_loop(&generator->emitter, shape->loops);
	}
	isa->pad(out, -out->length % CACHE_LINE + shape->alignment_offset);
	top = out->length;
	add_mapped(generator, HWT_BENCH_CODE, shape->code, shape->copies);
	for (uint64_t i = 0; has_markers && i < shape->marker_only_copies; i++)
		add_piece(generator, shape->code, true);
	if (shape->loops)
		isa->close_loop(&generator->emitter, top);
}

static void drain(struct generator *generator, const struct routine_shape *shape)
{
	if (shape->drains_front_end)
		generator->isa->drain(&generator->emitter);
}

int generate(const struct isa *isa, const struct routine_shape *shape,
	     const struct counter_reads *reads, const uint64_t areas[AREA_COUNT], struct text *out,
	     struct routine_map *map)
{
	const uint64_t kept = areas[AREA_COUNT - 1] + KEPT_REGISTERS_AT;
	struct generator generator = { .isa = isa };
	struct emitter *emitter = &generator.emitter;

	*out = (struct text){ 0 };
	if (generate_size_bound(isa, shape) > (double)isa->longest_routine)
		return error_set(E2BIG, "the copies need over %zu MiB of code; unroll less",
				 isa->longest_routine >> 20);
	*emitter = (struct emitter){
		.reads = reads,
		.areas = areas,
		.sums_in_registers = shape->no_mem && !reads_call_kernel(reads),
		.counts_in_memory = shape->counts_in_memory,
		.is_in_ring_0 = shape->is_in_ring_0,
	};
	isa->enter(emitter);
	skip_bytes(&generator, shape->code_offset);
	add_mapped(&generator, HWT_BENCH_ONE_TIME_INIT, shape->one_time_init, 1);
	add_mapped(&generator, HWT_BENCH_INIT, shape->init, 1);
	drain(&generator, shape);

	if (emitter->sums_in_registers)
		isa->clear_sums(emitter);
	generator.has_begun = true;
	set_counting(&generator, true);
	add_mapped(&generator, HWT_BENCH_LATE_INIT, shape->late_init, 1);
	if (shape->loads_registers)
		isa->load_registers(emitter, kept);
	drain(&generator, shape);
	add_copies(&generator, shape);
	drain(&generator, shape);
	set_counting(&generator, false);
	if (shape->stores_registers)
		isa->store_registers(emitter, kept);
	isa->leave(emitter);

	*map = generator.map;
	*out = emitter->out;
	return text_check(out);
}
