/* SPDX-License-Identifier: MIT */
/* The inputs of `bench`. Nothing is assembled or run. */
#include "bench/assembler.h"
#include "bench/config.h"
#include "event/event.h"
#include "fuzz.h"

static const struct isa *const isas[] = { &isa_x86_64, &isa_arm64 };

void fuzz_bench_configs(const struct input *input)
{
	struct event_config config = { 0 };

	if (accepted(config_parse(&config, input->text, "config"))) {
		struct hwt_events *events = new_events(input->size);

		vec_for_each(line, &config.lines) {
			const char *reason = NULL;
			uint64_t words[4];

			CHECK(*line->name);
			if (accepted(config_encode(line, &events->machine, NULL, words, &reason)))
				touch(reason);
		}
		hwt_events_free(events);
	}
	config_free(&config);
}

void fuzz_msr_configs(const struct input *input)
{
	struct msr_config config = { 0 };

	if (accepted(msr_config_parse(&config, input->text, "config"))) {
		vec_for_each(line, &config.lines)
			CHECK(*line->name && line->write_count <= MSR_MOST_WRITES);
	}
	msr_config_free(&config);
}

void fuzz_macros(const struct input *input)
{
	for (size_t i = 0; i < ARRAY_SIZE(isas); i++) {
		struct text out = { 0 };

		if (accepted(macros_expand(isas[i], input->text, &out)))
			CHECK(out.length <= MACROS_LONGEST);
		text_free(&out);
	}
}

void fuzz_elf(const struct input *input)
{
	const struct code file = { (const uint8_t *)input->bytes, input->size };

	for (size_t i = 0; i < ARRAY_SIZE(isas); i++) {
		const char *undefined;
		struct code code;

		if (accepted(object_find_code(isas[i], file, &code, &undefined)) && code.size)
			CHECK(code.bytes >= file.bytes && code.size <= file.size &&
			      (size_t)(code.bytes - file.bytes) <= file.size - code.size);
		touch(undefined);
	}
}
