/* SPDX-License-Identifier: MIT */
#include "frame/expr.h"

#include <math.h>
#include <string.h>

#include "base/number.h"

/* Parsing is by recursive descent. Each rule leaves its result as the last node. */

#define DIGITS "0123456789"
#define WORD_CHARACTERS DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_."

struct expr_parser {
	const char *text;
	const char *at; /* never at a blank */
	unsigned int depth;
	struct expr *expr;
};

#define syntax_error(parser, ...) \
	error_at(EINVAL, (parser)->text, (size_t)((parser)->at - (parser)->text), __VA_ARGS__)

static const struct infix {
	char sign;
	unsigned int strength;
	enum expr_op op;
} operators[] = {
	{ '|', 1, EXPR_OR },	    { '^', 2, EXPR_XOR },      { '&', 3, EXPR_AND },
	{ '<', 4, EXPR_LESS },	    { '>', 4, EXPR_GREATER },  { '+', 5, EXPR_ADD },
	{ '-', 5, EXPR_SUBTRACT },  { '*', 6, EXPR_MULTIPLY }, { '/', 6, EXPR_DIVIDE },
	{ '%', 6, EXPR_REMAINDER },
};

static const struct {
	const char *name;
	enum expr_op op;
} functions[] = {
	{ "min", EXPR_MIN },
	{ "max", EXPR_MAX },
	{ "d_ratio", EXPR_RATIO },
	{ "source_count", EXPR_SOURCE_COUNT },
	{ "has_event", EXPR_HAS_EVENT },
	{ "strcmp_cpuid_str", EXPR_CPUID_IS },
};

/* Tokens */

static void advance(struct expr_parser *parser, size_t length)
{
	parser->at += length;
	parser->at += strspn(parser->at, " \t\r\n");
}

static size_t name_length(const char *text)
{
	size_t length = 0;

	for (;; length += 2) {
		length += strspn(text + length, WORD_CHARACTERS ":@?");
		/* Among an event's terms, Linux's tables also write "=" with no backslash. */
		while (text[length] == '=' && memchr(text, '@', length))
			length += 1 + strspn(text + length + 1, WORD_CHARACTERS ":@?");
		if (text[length] != '\\' || !text[length + 1] || !strchr("-,=", text[length + 1]))
			return length;
	}
}

static size_t number_length(const char *text)
{
	size_t length = strspn(text, DIGITS);
	size_t digits = length;
	size_t exponent;

	if (text[length] == '.') {
		digits += strspn(text + length + 1, DIGITS);
		length = digits + 1;
	}
	if (!digits || (text[length] != 'e' && text[length] != 'E'))
		return digits ? length : 0;
	exponent = length + 1 + (text[length + 1] == '-' || text[length + 1] == '+');
	digits = strspn(text + exponent, DIGITS);
	return digits ? exponent + digits : length;
}

static bool is_at_word(const struct expr_parser *parser, const char *word)
{
	return !strncmp(parser->at, word, strlen(word)) && name_length(parser->at) == strlen(word);
}

static bool take_word(struct expr_parser *parser, const char *word)
{
	if (!is_at_word(parser, word))
		return false;
	advance(parser, strlen(word));
	return true;
}

static int expect(struct expr_parser *parser, char sign)
{
	if (*parser->at != sign)
		return syntax_error(parser, "expected '%c'", sign);
	advance(parser, 1);
	return 0;
}

/* Nodes */

static unsigned int last_node(const struct expr_parser *parser)
{
	return (unsigned int)parser->expr->nodes.count - 1;
}

static int add_node(struct expr_parser *parser, struct expr_node node)
{
	return vec_push(&parser->expr->nodes, node);
}

static int add_leaf(struct expr_parser *parser, enum expr_op op, size_t length)
{
	char *name = arena_alloc(&parser->expr->names, length + 1);
	char *end = name;

	if (!name)
		return -ENOMEM;
	for (size_t i = 0; i < length; i++) {
		if (parser->at[i] != '\\')
			*end++ = (char)(parser->at[i] == '@' ? '/' : parser->at[i]);
	}
	advance(parser, length);
	return add_node(parser, (struct expr_node){ .op = op, .name = name });
}

/* Rules */

/* NOLINTBEGIN(misc-no-recursion): descend() bounds it. */
static int parse_choice(struct expr_parser *parser);

static int descend(struct expr_parser *parser, int (*rule)(struct expr_parser *parser))
{
	int err;

	if (parser->depth == EXPR_DEEPEST)
		return syntax_error(parser,
				    "this is nested over %d deep; make a part of it a metric",
				    EXPR_DEEPEST);
	parser->depth++;
	err = rule(parser);
	parser->depth--;
	return err;
}

static int parse_up_to(struct expr_parser *parser, char end)
{
	int err = descend(parser, parse_choice);

	return err ? err : expect(parser, end);
}

static int parse_call(struct expr_parser *parser, enum expr_op op)
{
	struct expr_node call = { .op = op };
	int err = expect(parser, '(');

	if (err)
		return err;
	if (!expr_operand_count(op)) {
		if (!name_length(parser->at))
			return syntax_error(parser, "expected a name");
		err = add_leaf(parser, op, name_length(parser->at));
		return err ? err : expect(parser, ')');
	}
	err = parse_up_to(parser, ',');
	call.operands[0] = last_node(parser);
	if (!err)
		err = parse_up_to(parser, ')');
	call.operands[1] = last_node(parser);
	return err ? err : add_node(parser, call);
}

static int parse_number(struct expr_parser *parser)
{
	struct expr_node node = { .op = EXPR_NUMBER };

	if (number_scan_double(&parser->at, &node.number))
		return syntax_error(parser, "this number is too large");
	advance(parser, 0);
	return add_node(parser, node);
}

static int parse_word(struct expr_parser *parser)
{
	const size_t length = name_length(parser->at);

	if (number_length(parser->at) && number_length(parser->at) >= length)
		return parse_number(parser);
	if (!length || is_at_word(parser, "if") || is_at_word(parser, "else"))
		return syntax_error(parser, "expected a number, an event, a metric or '('");
	if (take_word(parser, "NaN"))
		return add_node(parser,
				expr_missing(NULL, HWT_STATUS_NOT_COUNTED, "the formula says NaN"));
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		if (take_word(parser, functions[i].name))
			return parse_call(parser, functions[i].op);
	}
	if (parser->at[length] == '(')
		return syntax_error(parser,
				    "unknown function; there are min, max, d_ratio, source_count, "
				    "has_event and strcmp_cpuid_str");
	return add_leaf(parser, EXPR_NAME, length);
}

static int parse_operand(struct expr_parser *parser)
{
	size_t length;
	int err;

	switch (*parser->at) {
	case '(':
		advance(parser, 1);
		return parse_up_to(parser, ')');
	case '-':
		advance(parser, 1);
		err = descend(parser, parse_operand);
		return err ? err
			   : add_node(parser,
				      (struct expr_node){ .op = EXPR_NEGATE,
							  .operands = { last_node(parser) } });
	case '#':
		length = strspn(++parser->at, WORD_CHARACTERS);
		return length ? add_leaf(parser, EXPR_LITERAL, length)
			      : syntax_error(parser, "expected a literal's name, as in #num_cpus");
	default:
		return parse_word(parser);
	}
}

static const struct infix *find_operator(char sign)
{
	for (size_t i = 0; i < ARRAY_SIZE(operators); i++) {
		if (operators[i].sign == sign)
			return &operators[i];
	}
	return NULL;
}

/* Operands that are joined by operators which bind more strongly than @weaker. */
static int parse_chain(struct expr_parser *parser, unsigned int weaker)
{
	int err = parse_operand(parser);

	while (!err) {
		const struct infix *next = find_operator(*parser->at);
		struct expr_node node = { .operands = { last_node(parser) } };

		if (!next || next->strength <= weaker)
			break;
		advance(parser, 1);
		err = parse_chain(parser, next->strength);
		node.op = next->op;
		node.operands[1] = last_node(parser);
		if (!err)
			err = add_node(parser, node);
	}
	return err;
}

/* "a", or "a if condition else b" */
static int parse_choice(struct expr_parser *parser)
{
	struct expr_node choice = { .op = EXPR_IF };
	int err = parse_chain(parser, 0);

	if (err || !take_word(parser, "if"))
		return err;
	choice.operands[1] = last_node(parser);
	err = parse_chain(parser, 0);
	if (err)
		return err;
	choice.operands[0] = last_node(parser);
	if (!take_word(parser, "else"))
		return syntax_error(parser, "expected 'else', as in 'a if condition else b'");
	err = descend(parser, parse_choice);
	choice.operands[2] = last_node(parser);
	return err ? err : add_node(parser, choice);
}
/* NOLINTEND(misc-no-recursion) */

int expr_parse(const char *text, struct expr *expr)
{
	struct expr_parser parser = { .text = text, .at = text, .expr = expr };
	int err;

	if (strnlen(text, EXPR_LONGEST + 1) > EXPR_LONGEST)
		return error_set(EINVAL,
				 "the expression is over %d bytes long; make a part of it a metric",
				 EXPR_LONGEST);
	advance(&parser, 0);
	err = parse_choice(&parser);
	if (err || !*parser.at)
		return err;
	if (*parser.at == ')')
		return syntax_error(&parser, "this ')' closes nothing");
	if (strchr(",=\\", *parser.at))
		return syntax_error(&parser, "expected an operator; write an event's terms as in "
					     "cpu@event\\=1\\,umask\\=2@");
	return syntax_error(&parser, "expected an operator");
}

void expr_free(struct expr *expr)
{
	vec_free(&expr->nodes);
	arena_free(&expr->names);
}

/* Evaluation: one pass over the nodes, with no recursion and no allocation */

unsigned int expr_operand_count(enum expr_op op)
{
	if (op < EXPR_NEGATE)
		return 0;
	if (op == EXPR_NEGATE)
		return 1;
	return op == EXPR_IF ? 3 : 2;
}

static struct expr_value no_value(const char *reason, const char *input)
{
	return (struct expr_value){ 0, HWT_STATUS_NOT_COUNTED, reason, input };
}

/* @number, with the status and reason of the worse of two values. */
static struct expr_value with_caveat(double number, const struct expr_value *a,
				     const struct expr_value *b)
{
	const bool is_second =
		status_is_worse(b->status, a->status) || (b->status == a->status && !a->reason);
	const struct expr_value *worse = is_second ? b : a;

	return (struct expr_value){ number, worse->status, worse->reason,
				    worse->reason ? worse->input : NULL };
}

/* As in perf, the operands are truncated to integers. */
static double remainder_of(double a, double b)
{
	if (fabs(a) >= 0x1p63 || fabs(b) >= 0x1p63)
		return NAN;
	return (double)((int64_t)a % (int64_t)b);
}

static double calculate(enum expr_op op, double a, double b)
{
	switch (op) {
	case EXPR_NEGATE:
		return -a;
	case EXPR_OR:
		return a != 0 || b != 0;
	case EXPR_XOR:
		return (a != 0) != (b != 0);
	case EXPR_AND:
		return a != 0 && b != 0;
	case EXPR_LESS:
		return a < b;
	case EXPR_GREATER:
		return a > b;
	case EXPR_ADD:
		return a + b;
	case EXPR_SUBTRACT:
		return a - b;
	case EXPR_MULTIPLY:
		return a * b;
	case EXPR_REMAINDER:
		return remainder_of(a, b);
	case EXPR_MIN:
		return a < b ? a : b;
	case EXPR_MAX:
		return a > b ? a : b;
	default:
		return b == 0 ? 0 : a / b;
	}
}

/* Whether @operand gives the result whatever the other one is. */
static bool decides(enum expr_op op, const struct expr_value *operand)
{
	return status_has_value(operand->status) &&
	       op == (operand->number != 0 ? EXPR_OR : EXPR_AND);
}

static struct expr_value combine(enum expr_op op, const struct expr_value *a,
				 const struct expr_value *b)
{
	struct expr_value result = with_caveat(0, a, b);

	if (decides(op, a))
		return with_caveat(op == EXPR_OR, a, a);
	if (decides(op, b))
		return with_caveat(op == EXPR_OR, b, b);
	if (!status_has_value(result.status))
		return result;

	if ((op == EXPR_DIVIDE && b->number == 0) ||
	    (op == EXPR_REMAINDER && fabs(b->number) < 1)) {
		if (b->input && !b->reason && b->number == 0)
			return no_value("it is zero, and the formula divides by it", b->input);
		return no_value("the formula divides by zero", NULL);
	}
	/* Adding 0 turns -0 into 0. */
	result.number = calculate(op, a->number, b->number) + 0.0;
	if (!isfinite(result.number))
		return no_value(EXPR_TOO_LARGE, NULL);
	return result;
}

static struct expr_value choose(const struct expr_node *node, const struct expr_value *values)
{
	const struct expr_value *condition = &values[node->operands[0]];
	const struct expr_value *branch = &values[node->operands[condition->number != 0 ? 1 : 2]];

	if (!status_has_value(condition->status))
		return *condition;
	return with_caveat(branch->number, branch, condition);
}

struct expr_value expr_evaluate(const struct expr_node *nodes, size_t count,
				expr_leaf_function *leaf, void *context, struct expr_value *values)
{
	for (size_t i = 0; i < count; i++) {
		const struct expr_node *node = &nodes[i];

		if (node->op == EXPR_NUMBER || node->op == EXPR_NO_VALUE)
			values[i] = (struct expr_value){ node->number, node->status, node->reason,
							 node->reason ? node->name : NULL };
		else if (node->op < EXPR_NEGATE)
			values[i] = leaf(context, node);
		else if (node->op == EXPR_IF)
			values[i] = choose(node, values);
		else
			values[i] = combine(node->op, &values[node->operands[0]],
					    &values[node->operands[node->op != EXPR_NEGATE]]);
	}
	return values[count - 1];
}
