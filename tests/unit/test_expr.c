/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "frame/expr.h"

/* "absent" has no value, "shaky" is an extrapolated 4, "zero" is 0, and any other name is 2. */
static struct expr_value give(void *context UNUSED, const struct expr_node *leaf)
{
	if (!strcmp(leaf->name, "absent"))
		return (struct expr_value){ 0, HWT_STATUS_DENIED, "not for you", "absent" };
	if (!strcmp(leaf->name, "shaky"))
		return (struct expr_value){ 4, HWT_STATUS_SCALED, "multiplexed", "shaky" };
	if (!strcmp(leaf->name, "zero"))
		return (struct expr_value){ .input = "zero" };
	return (struct expr_value){ .number = 2 };
}

static struct expr_value evaluate(struct expr *expr)
{
	struct expr_value *values = calloc(expr->nodes.count, sizeof(*values));
	struct expr_value result =
		expr_evaluate(expr->nodes.items, expr->nodes.count, give, NULL, values);

	free(values);
	expr_free(expr);
	return result;
}

static struct expr_value value_of(const char *text)
{
	struct expr expr = { 0 };

	assert_ok(expr_parse(text, &expr));
	return evaluate(&expr);
}

static const char *complaint_about(const char *text)
{
	struct expr expr = { 0 };

	assert_int_equal(expr_parse(text, &expr), -EINVAL);
	expr_free(&expr);
	return error_message();
}

TEST(operators_and_functions_give_known_answers)
{
	static const struct {
		const char *text;
		double wanted;
	} cases[] = {
		{ "1 + 2 * 3", 7 },
		{ "8 - 2 - 1", 5 },
		{ "8 / 2 / 2", 2 },
		{ "-x * -(1 + 2)", 6 },
		{ "7.9 % 3.2", 1 },
		{ ".5 + 5. + 1e3 + 25e-2", 1005.75 },
		{ "1 + 1 < 3", 1 },
		{ "2 & 4", 1 },
		{ "2 ^ 4", 0 },
		{ "1 | 1 ^ 1", 1 },
		{ "1 ^ 1 & 0", 1 },
		{ "min(3, x) + max(3, x)", 5 },
		{ "d_ratio(3, x)", 1.5 },
		{ "d_ratio(3, zero)", 0 },
		{ "1 if 0 else 2 if 0 else 3", 3 },
		{ "max(1 if x else 9, 0)", 1 },
		{ "iffy + minimum + 4k_pages", 6 },
		{ "\t#smt_on\r\n* has_event(a\\-b)", 4 },
		{ "1 if x else absent", 1 },
		{ "1 / 0 if zero else 5", 5 },
		{ "absent & 0", 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct expr_value value = value_of(cases[i].text);

		if (value.status != HWT_STATUS_OK || value.number != cases[i].wanted)
			fail_msg("%s gave %g", cases[i].text, value.number);
	}
}

TEST(a_name_loses_its_escapes)
{
	struct expr expr = { 0 };

	assert_ok(expr_parse("cpu@a\\-b.c\\,cmask\\=0x1@k", &expr));
	assert_int_equal(expr.nodes.count, 1);
	assert_string_equal(expr.nodes.items[0].name, "cpu/a-b.c,cmask=0x1/k");
	expr_free(&expr);
}

TEST(a_result_is_as_doubtful_as_its_worst_operand)
{
	assert_int_equal(value_of("shaky / x").status, HWT_STATUS_SCALED);
	assert_int_equal(value_of("1 if shaky else 2").status, HWT_STATUS_SCALED);
	assert_string_equal(value_of("shaky + 0 * absent").input, "absent");
	assert_int_equal(value_of("d_ratio(absent, 0)").status, HWT_STATUS_DENIED);
	assert_int_equal(value_of("1 if absent else 1").status, HWT_STATUS_DENIED);
}

TEST(what_is_no_number_has_a_reason)
{
	assert_string_equal(value_of("x / zero").input, "zero");
	assert_contains(value_of("max(0 / (x - x), 1)").reason, "divides by zero");
	assert_contains(value_of("5 % 0.5").reason, "divides by zero");
	assert_contains(value_of("1e308 * 10 > 0").reason, "too large");
	assert_int_equal(value_of("NaN").status, HWT_STATUS_NOT_COUNTED);
}

TEST(a_fault_gets_a_caret)
{
	assert_string_equal(complaint_about("(a + b"), "(a + b\n      ^ expected ')'");
	assert_string_equal(complaint_about("a b"), "a b\n  ^ expected an operator");
	assert_contains(complaint_about(""), "expected a number");
	assert_contains(complaint_about("a if b"), "expected 'else'");
	assert_contains(complaint_about("sqrt(2)"), "unknown function");
	assert_contains(complaint_about("min(1)"), "expected ','");
	assert_contains(complaint_about("1e999"), "too large");
	assert_contains(complaint_about("cpu@event=1,umask=2@"), "cpu@event\\=1");
}

TEST(depth_and_size_are_limited)
{
	struct text text = { 0 };

	text_add_repeated(&text, '-', EXPR_DEEPEST);
	text_add(&text, "1");
	while (text.length + 2 <= EXPR_LONGEST)
		text_add(&text, "+1");
	assert_near(value_of(text_string(&text)).number, (EXPR_LONGEST - EXPR_DEEPEST) / 2.0, 0);
	text_add(&text, "+1");
	assert_contains(complaint_about(text_string(&text)), "over 65536 bytes");
	text_truncate(&text, 0);
	text_add_repeated(&text, '(', EXPR_LONGEST);
	assert_contains(complaint_about(text_string(&text)), "over 100 deep");
	text_free(&text);
}

TEST(random_sums_of_products_agree_with_c)
{
	struct text text = { 0 };
	uint64_t seed = 1;

	for (int round = 0; round < 500; round++) {
		double sum = 0;

		text_truncate(&text, 0);
		text_add(&text, "0");
		for (uint64_t terms = random_below(&seed, 6); terms--;) {
			const bool adds = random_below(&seed, 2);
			double product = (double)random_below(&seed, 100);

			text_printf(&text, "%c%g", adds ? '+' : '-', product);
			for (uint64_t factors = random_below(&seed, 4); factors--;) {
				const double factor = (double)random_below(&seed, 9) + 1;
				const bool divides = random_below(&seed, 2);

				text_printf(&text, " %c %g", divides ? '/' : '*', factor);
				product = divides ? product / factor : product * factor;
			}
			sum += adds ? product : -product;
		}
		assert_near(value_of(text_string(&text)).number, sum, 1e-9);
	}
	text_free(&text);
}

TEST(random_tokens_give_a_fault_a_finite_value_or_a_reason)
{
	static const char *const tokens[] = { "x",	"zero", "absent", "1e308", "(", ")",
					      "-",	"/",	"*",	  "%",	   "|", " if ",
					      " else ", "min(", ",",	  "\\" };
	struct text text = { 0 };
	uint64_t seed = 2;
	size_t parsed = 0;

	for (int round = 0; round < 20000; round++) {
		struct expr expr = { 0 };
		struct expr_value value;

		text_truncate(&text, 0);
		for (uint64_t count = random_below(&seed, 8); count--;)
			text_add(&text, tokens[random_below(&seed, ARRAY_SIZE(tokens))]);
		if (expr_parse(text_string(&text), &expr)) {
			assert_contains(error_message(), "^ ");
			expr_free(&expr);
			continue;
		}
		value = evaluate(&expr);
		assert_true(status_has_value(value.status) ? isfinite(value.number)
							   : !!value.reason);
		parsed++;
	}
	assert_true(parsed > 500);
	text_free(&text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(operators_and_functions_give_known_answers),
		cmocka_unit_test(a_name_loses_its_escapes),
		cmocka_unit_test(a_result_is_as_doubtful_as_its_worst_operand),
		cmocka_unit_test(what_is_no_number_has_a_reason),
		cmocka_unit_test(a_fault_gets_a_caret),
		cmocka_unit_test(depth_and_size_are_limited),
		cmocka_unit_test(random_sums_of_products_agree_with_c),
		cmocka_unit_test(random_tokens_give_a_fault_a_finite_value_or_a_reason),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
