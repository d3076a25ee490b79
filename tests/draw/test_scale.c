/* SPDX-License-Identifier: MIT */
#include "draw/label.h"
#include "draw/scale.h"
#include "format/escape.h"
#include "unit.h"

static struct scale scale_of(double low, double high, bool log)
{
	struct scale scale = scale_empty(log);

	scale_include(&scale, low);
	scale_include(&scale, high);
	scale_ensure_extent(&scale);
	return scale;
}

static void assert_text(struct text *text, const char *wanted)
{
	assert_string_equal(text_string(text), wanted);
	text_free(text);
}

static void assert_ticks(struct scale scale, size_t most, const char *wanted)
{
	struct text labels = { 0 };
	struct axis_ticks ticks;

	scale_ticks(&scale, most, &ticks);
	for (size_t i = 0; i < ticks.count; i++)
		text_printf(&labels, "%s%s", i ? " " : "", ticks.at[i].label);
	assert_text(&labels, wanted);
}

TEST(ticks_are_round)
{
	assert_ticks(scale_of(0, 97, false), 6, "0 20 40 60 80");
	assert_ticks(scale_of(-0.3, 0.3, false), 7, "-0.3 -0.2 -0.1 0 0.1 0.2 0.3");
	assert_ticks(scale_of(0, 2, false), 11, "0 1 2");
	assert_ticks(scale_of(0, 1.5e6, false), 4, "0 0.5M 1M 1.5M");
	assert_ticks(scale_of(1, 1e6, true), 7, "1 10 100 1,000 10k 100k 1M");
	assert_ticks(scale_of(3, 60, true), 7, "5 10 20 50");
	assert_ticks(scale_of(NAN, INFINITY, false), 5, "0 1");
}

TEST(any_range_has_ticks_that_differ)
{
	uint64_t seed = 1;

	for (int i = 0; i < 5000; i++) {
		double low = pow(10, (double)random_below(&seed, 6000) / 10 - 300);
		double high = low * (1 + pow(10, (double)random_below(&seed, 120) / 10 - 9));
		struct scale scale = scale_of(i % 3 ? low : -low, high, i % 2);
		struct axis_ticks ticks;

		scale_round(&scale, 6);
		scale_ticks(&scale, 7, &ticks);
		assert_in_range(ticks.count, 2, 7);
		for (size_t j = 1; j < ticks.count; j++) {
			assert_true(ticks.at[j].place > ticks.at[j - 1].place);
			assert_string_not_equal(ticks.at[j].label, ticks.at[j - 1].label);
		}
	}
}

TEST(a_log_scale_agrees_with_libm)
{
	struct scale scale = scale_of(1, 1e12, true);

	for (int i = 0; i < 50; i++)
		assert_near(scale_place(&scale, pow(1.7, i)), i * log10(1.7) / 12, 1e-13);
}

TEST(labels_are_cut_between_characters)
{
	struct text text = { 0 };

	assert_int_equal(label_add(&text, "abcdef", 6), 6);
	assert_text(&text, "abcdef");
	assert_int_equal(label_add(&text, "日本語の名前", 8), 7);
	assert_text(&text, "日本...");
	label_add(&text, "a\033[2J\xff", 20);
	assert_text(&text, "a\\x1b[2J\\xff");
}

TEST(the_ends_of_a_span_differ)
{
	struct text text = { 0 };

	label_add_span(&text, 0.1 + 0.2, 0.4, "s");
	assert_text(&text, "0.3 to 0.4 s");
	label_add_span(&text, 86400.001, 86400.002, NULL);
	assert_text(&text, "86,400.001 to 86,400.002");
}

TEST(a_short_axis_still_has_two_ticks)
{
	const struct scale scale = { .low = 2994.1, .high = 2999.6, .has_fractions = true };
	struct axis_ticks ticks;

	scale_ticks_across(&scale, 15, &ticks);
	assert_int_equal(ticks.count, 2);
	assert_string_equal(ticks.at[0].label, "2,994");
	assert_string_equal(ticks.at[1].label, "3,000");
}

TEST(markup_is_escaped)
{
	struct text text = { 0 };

	escape_markup(&text, "<a b='\"'>&\n\xef\xbf\xbf\xef\xbc\xa1\xef");
	assert_text(&text, "&lt;a b=&#39;&quot;&#39;&gt;&amp;\\n&#xfffd;\xef\xbc\xa1\\xef");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ticks_are_round),
		cmocka_unit_test(any_range_has_ticks_that_differ),
		cmocka_unit_test(a_log_scale_agrees_with_libm),
		cmocka_unit_test(labels_are_cut_between_characters),
		cmocka_unit_test(the_ends_of_a_span_differ),
		cmocka_unit_test(a_short_axis_still_has_two_ticks),
		cmocka_unit_test(markup_is_escaped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
