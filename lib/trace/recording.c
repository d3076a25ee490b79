/* SPDX-License-Identifier: MIT */
#include "trace/recording.h"

#include <string.h>

#include "kernel/perf.h"
#include "kernel/ticks.h"
#include "kernel/timer.h"
#include "machine/topology.h"

/* A Fletcher checksum over 64-bit words. The second sum makes it depend on their order. */
uint32_t recording_checksum(uint32_t type, const void *payload, size_t size)
{
	uint64_t sum = (uint64_t)type << 32 | size;
	uint64_t sum_of_sums = 0;

	for (size_t at = 0; at < size; at += sizeof(sum)) {
		uint64_t word;

		memcpy(&word, (const char *)payload + at, sizeof(word));
		sum += word;
		sum_of_sums += sum;
	}
	sum += sum_of_sums * UINT64_C(0x9e3779b97f4a7c16);
	return (uint32_t)(sum ^ sum >> 32);
}

const char *recording_explain_drop(int cause)
{
	switch (cause) {
	case EINVAL:
		return "the name of a series was NULL";
	case E2BIG:
		return "the name of a series was longer than 65535 bytes";
	case EDEADLK:
		return "too many calls were interrupted by signal handlers, and not resumed";
	case EFBIG:
		return "the limit on a file's size was reached; raise it with ulimit -f";
	case EMFILE:
		return "no descriptor was free; raise the limit with ulimit -n";
	case ELOOP:
		return "a symbolic link on the way loops, or is another user's; name another "
		       "directory";
	case ESTALE:
		return "the file was replaced while it was being written";
	default:
		return error_text(cause);
	}
}

void recording_add_header(struct text *out)
{
	struct recording_header header = { .version = RECORDING_VERSION, .size = sizeof(header) };

	memcpy(header.magic, RECORDING_MAGIC, sizeof(header.magic));
	text_add_bytes(out, (const char *)&header, sizeof(header));
}

/* Returns where the block starts. */
static size_t begin_block(struct text *out)
{
	const size_t start = out->length;

	text_add_repeated(out, '\0', sizeof(struct block_header));
	return start;
}

static void end_block(struct text *out, size_t start, enum block_type type)
{
	const size_t payload = start + sizeof(struct block_header);
	struct block_header header = { .marker = BLOCK_MARKER, .type = type };

	text_add_repeated(out, '\0', (payload - out->length) % BLOCK_ALIGNMENT);
	if (out->failed)
		return;
	header.size = (uint32_t)(out->length - payload);
	header.checksum = recording_checksum(type, out->bytes + payload, header.size);
	memcpy(out->bytes + start, &header, sizeof(header));
}

void recording_add_block(struct text *out, enum block_type type, const void *payload, size_t size)
{
	const size_t start = begin_block(out);

	if (size)
		text_add_bytes(out, payload, size);
	end_block(out, start, type);
}

void recording_add_entries(struct text *out, enum block_type type, const void *entries,
			   size_t count, size_t size)
{
	/* A block that is damaged or cut short is lost whole, so they are kept small. */
	const size_t most = (LARGEST_BLOCK / 16) / size;

	for (size_t done = 0; done < count; done += most)
		recording_add_block(out, type, (const char *)entries + done * size,
				    (count - done < most ? count - done : most) * size);
}

struct recorded_anchor recording_anchor_now(void)
{
	struct recorded_anchor anchor = { 0 };
	uint64_t narrowest = UINT64_MAX;

	/* Keeps the tightest of three tries, since an interrupt may come between the reads. */
	for (int try = 0; try < 3; try++) {
		const uint64_t before = ticks_now();
		const uint64_t ns = perf_now_ns();
		const uint64_t width = ticks_now() - before;

		if (width < narrowest)
			anchor =
				(struct recorded_anchor){ ns, before + width / 2, timer_unix_ns() };
		narrowest = width < narrowest ? width : narrowest;
	}
	return anchor;
}

void recording_add_anchor(struct text *out)
{
	const struct recorded_anchor anchor = recording_anchor_now();

	recording_add_block(out, BLOCK_ANCHOR, &anchor, sizeof(anchor));
}

static void add_string(struct text *out, const char *string)
{
	text_add_bytes(out, string, strnlen(string, LARGEST_BLOCK / 16));
	text_add_char(out, '\0');
}

void recording_add_about(struct text *out, const char *const *pairs)
{
	const size_t start = begin_block(out);

	for (; pairs[0]; pairs += 2) {
		if (pairs[1]) {
			add_string(out, pairs[0]);
			add_string(out, pairs[1]);
		}
	}
	end_block(out, start, BLOCK_ABOUT);
}

void recording_add_cpus(struct text *out, struct machine *machine)
{
	VEC(struct recorded_cpu) cpus = { 0 };
	const struct cpuset *online;

	if (topology_online(machine, &online))
		return;
	vec_for_each(cpu, &online->cpus) {
		struct cpu_place place;

		if (!topology_place(machine, *cpu, &place) &&
		    vec_push(&cpus, (struct recorded_cpu){ *cpu, place.core, place.die,
							   place.package, place.node, 0 }))
			out->failed = true;
	}
	recording_add_entries(out, BLOCK_CPUS, cpus.items, cpus.count, sizeof(*cpus.items));
	vec_free(&cpus);
}

void recording_add_series(struct text *out, uint32_t series, enum recorded_kind kind,
			  const char *name)
{
	const size_t start = begin_block(out);
	const struct recorded_series entry = { series, kind };

	text_add_bytes(out, (const char *)&entry, sizeof(entry));
	add_string(out, name);
	end_block(out, start, BLOCK_SERIES);
}
