/* SPDX-License-Identifier: MIT */
#include "format/listing.h"

#include "format/cell.h"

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

int listing_add(struct listing *listing, const struct field *row)
{
	size_t first = listing->fields.count;

	if (vec_reserve(&listing->fields, first + listing->column_count))
		return -ENOMEM;

	for (size_t i = 0; i < listing->column_count; i++) {
		struct field *field = &listing->fields.items[first + i];

		*field = row[i];
		if (field->type != FIELD_TEXT)
			continue;
		field->text = arena_strdup(&listing->texts, field->text);
		if (!field->text)
			return -ENOMEM;
	}
	listing->fields.count += listing->column_count;
	return 0;
}

void listing_free(struct listing *listing)
{
	vec_free(&listing->fields);
	arena_free(&listing->texts);
}
