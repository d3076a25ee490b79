/* SPDX-License-Identifier: MIT */
#include "format/field.h"

#include "format/digits.h"

enum {
	NUMBER_DIGITS = 15,
	RATIO_DIGITS = 10
};

void field_add_literal(struct text *text, const struct field *field)
{
	switch (field->type) {
	case FIELD_WHOLE:
		text_add_u64(text, field->whole);
		break;
	case FIELD_SIGNED:
		text_add_i64(text, field->integer);
		break;
	case FIELD_NUMBER:
		digits_add_number(text, field->number, NUMBER_DIGITS);
		break;
	case FIELD_RATIO:
		digits_add_number(text, field->number, RATIO_DIGITS);
		break;
	case FIELD_SECONDS:
		digits_add_seconds(text, field->whole, 9);
		break;
	case FIELD_BOOLEAN:
		text_add(text, field->boolean ? "true" : "false");
		break;
	case FIELD_ABSENT:
	case FIELD_NULL:
	case FIELD_TEXT:
		break;
	}
}
