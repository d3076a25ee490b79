/* SPDX-License-Identifier: MIT */
#include "bench/routine.h"

#include <string.h>
#include <sys/mman.h>

#include "base/error.h"
#include "bench/crash.h"
#include "bench/generate.h"
#include "bench/stage.h"

static int install(struct routine *routine, const struct text *code)
{
	uint8_t *data = mmap(NULL, DATA_DISTANCE + code->length, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *text;

	if (data == MAP_FAILED)
		return error_from_errno("cannot get memory for the snippet's code");
	routine->text = data + DATA_DISTANCE;
	routine->size = code->length;
	text = memcpy(routine->text, code->bytes, code->length);
	__builtin___clear_cache(text, text + code->length);
	/* Or else 1000 copies of a fork would make 2^1000 processes. */
	madvise(text, code->length, MADV_DONTFORK);
	if (mprotect(text, code->length, PROT_READ | PROT_EXEC))
		return error_from_errno("cannot make the snippet's code executable");
	return 0;
}

int routine_build(struct routine *routine, struct stage *stage, const struct routine_shape *shape,
		  const struct probes *probes)
{
	static const struct probes ticks = { .items = { { .kind = PROBE_TICKS } }, .count = 1 };
	struct text code;
	int err = generate(ISA_NATIVE, shape, probes ? probes : &ticks, stage->areas, &code);

	*routine = (struct routine){ .stage = stage, .loops = shape->loops };
	if (!err)
		err = install(routine, &code);
	if (err)
		routine_free(routine);
	text_free(&code);
	return err;
}

const uint64_t *routine_run(const struct routine *routine)
{
	struct routine_data *data = (void *)(routine->text - DATA_DISTANCE);
	void (*run)(void);

	memcpy(&run, &routine->text, sizeof(run));
	memset(data->sums, 0, sizeof(data->sums));
	data->loops_left = routine->loops;
	routine->stage->running = routine;
	run();
	routine->stage->running = NULL;
	if (!data->has_run)
		crash_if_forked();
	data->has_run = true;
	return data->sums;
}

uint64_t routine_ticks(const struct routine *routine)
{
	return routine_run(routine)[0];
}

void routine_free(struct routine *routine)
{
	if (routine->text)
		munmap(routine->text - DATA_DISTANCE, DATA_DISTANCE + routine->size);
	routine->text = NULL;
}
