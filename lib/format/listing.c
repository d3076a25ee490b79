/* SPDX-License-Identifier: MIT */
#include "format/listing.h"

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
