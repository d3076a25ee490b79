/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include "base/idmap.h"

TEST(an_empty_map_has_nothing)
{
	struct idmap map = IDMAP_OF(int);
	size_t cursor = 0;

	assert_null(idmap_find(&map, 0));
	assert_null(idmap_next(&map, &cursor));
	idmap_remove(&map, 7);
	assert_int_equal(map.count, 0);
}

TEST(random_changes_agree_with_an_array)
{
	enum {
		IDS = 300
	};
	struct idmap map = IDMAP_OF(uint64_t);
	uint64_t expected[IDS] = { 0 };
	uint64_t seed = 1;

	for (uint64_t step = 1; step < 50000; step++) {
		int64_t id = (int64_t)random_below(&seed, IDS);
		uint64_t *record = idmap_find(&map, id);

		assert_int_equal(record ? *record : 0, expected[id]);
		if (random_below(&seed, 2)) {
			record = idmap_add(&map, id);
			assert_int_equal(*record, expected[id]);
			*record = expected[id] = step;
		} else {
			idmap_remove(&map, id);
			expected[id] = 0;
		}
	}

	uint64_t difference = 0;
	size_t cursor = 0;

	for (size_t id = 0; id < IDS; id++)
		difference += expected[id];
	for (uint64_t *record; (record = idmap_next(&map, &cursor));)
		difference -= *record;
	assert_int_equal(difference, 0);
	idmap_free(&map);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_empty_map_has_nothing),
		cmocka_unit_test(random_changes_agree_with_an_array),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
