/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include <string.h>

#include "kernel/ring.h"

enum {
	WORDS = 32
};

static struct perf_event_mmap_page control;
static uint64_t data[WORDS];

static void put(uint64_t word)
{
	data[control.data_head / 8 % WORDS] = word;
	control.data_head += 8;
}

static void put_rename(uint64_t time_ns, size_t name_words)
{
	struct perf_event_header header = { PERF_RECORD_COMM, 0, (uint16_t)(8 * (4 + name_words)) };
	uint64_t word;

	memcpy(&word, &header, sizeof(word));
	put(word);
	put(UINT64_C(12) << 32 | 11);
	for (size_t i = 1; i <= name_words; i++)
		put(i < name_words ? UINT64_C(0x6161616161616161) : 'z');
	put(UINT64_C(99) << 32 | 99);
	put(time_ns);
}

TEST(records_read_the_same_wherever_they_wrap)
{
	struct ring ring = { &control, (const uint8_t *)data, sizeof(data), 0, 0 };
	uint64_t spare[WORDS];
	uint64_t seed = 3;

	for (uint64_t time_ns = 1; time_ns < 1000; time_ns++) {
		size_t name_words = 1 + random_below(&seed, 20);
		struct task_record record;

		put_rename(time_ns, name_words);
		assert_int_equal(ring_begin(&ring), 8 * (WORDS - 4 - name_words));
		assert_int_equal(record_peek_time(&ring), time_ns);

		record_decode(ring_take(&ring, spare), &record);
		assert_int_equal(record.kind, RECORD_RENAME);
		assert_int_equal(record.time_ns, time_ns);
		assert_int_equal(record.pid, 11);
		assert_int_equal(record.tid, 12);
		assert_int_equal(strspn(record.name, "a"), 8 * (name_words - 1));
		assert_string_equal(record.name + 8 * (name_words - 1), "z");

		ring_end(&ring);
		assert_true(ring_is_empty(&ring));
		assert_int_equal(control.data_tail, control.data_head);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(records_read_the_same_wherever_they_wrap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
