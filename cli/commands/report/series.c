/* SPDX-License-Identifier: MIT */
#include "commands/report/series.h"

#include "commands/report/settings.h"
#include "input/pool.h"

#define BY_PLACE (BY(CPU) | BY(CORE) | BY(DIE) | BY(PACKAGE) | BY(NODE) | BY(TID) | BY(COMM))

static int renumber(struct series_list *list, struct hwt_reading *reading)
{
	size_t *link = idmap_add(&list->firsts, (int64_t)(uintptr_t)reading->name);
	struct saved_series *series = NULL;

	if (!link || vec_reserve(&list->all, list->all.count + 1))
		return error_no_memory();
	for (; *link; link = &series->next) {
		series = &list->all.items[*link - 1];
		/* An event that a host could not count has no unit there. */
		if (series->unit && reading_has_value(reading) && series->unit != reading->unit)
			continue;
		if (series->frame_number != list->frame_number ||
		    series->saved_index == reading->index)
			break;
	}
	if (!*link) {
		*link = ++list->all.count;
		*vec_last(&list->all) = (struct saved_series){ 0 };
	}
	series = &list->all.items[*link - 1];
	series->unit = reading_has_value(reading) ? reading->unit : series->unit;
	series->saved_index = reading->index;
	series->frame_number = list->frame_number;
	reading->index = *link - 1;
	return 0;
}

int series_renumber(struct series_list *list, struct hwt_frame *frame)
{
	list->firsts.record_size = sizeof(size_t);
	list->frame_number++;
	vec_for_each(reading, &frame->readings) {
		if (renumber(list, reading))
			return -ENOMEM;
	}
	return 0;
}

static bool may_be_double(const struct hwt_reading *reading)
{
	return reading->role == ROLE_SENSOR || labels_have(&reading->labels, HWT_LABEL_REGION);
}

/* Higher is better: first the wanted labels that it has, then the others that it lacks. */
static int merit(const struct hwt_reading *reading, label_set wanted)
{
	const label_set place = reading->labels.present & BY_PLACE;

	return (__builtin_popcountll(place & wanted) + 1) * LABEL_COUNT -
	       __builtin_popcountll(place & ~wanted);
}

/* Each domain of a sensor is a series of its own. */
static int64_t key_of(const struct hwt_reading *reading)
{
	struct labels domain = reading->labels;

	domain.present &= BY(DOMAIN);
	return pool_hash(reading->index, &domain);
}

int series_drop_doubles(struct hwt_frame *frame, label_set wanted)
{
	struct idmap best = IDMAP_OF(int);
	size_t kept = 0;

	vec_for_each(reading, &frame->readings) {
		int *most = may_be_double(reading) ? idmap_add(&best, key_of(reading)) : NULL;

		if (!most && may_be_double(reading)) {
			idmap_free(&best);
			return error_no_memory();
		}
		if (most && merit(reading, wanted) > *most)
			*most = merit(reading, wanted);
	}
	if (!best.count)
		return 0;
	vec_for_each(reading, &frame->readings) {
		const int *most =
			may_be_double(reading) ? idmap_find(&best, key_of(reading)) : NULL;

		if (!most || *most == merit(reading, wanted))
			frame->readings.items[kept++] = *reading;
	}
	frame->readings.count = kept;
	idmap_free(&best);
	return 0;
}

void series_free(struct series_list *list)
{
	vec_free(&list->all);
	idmap_free(&list->firsts);
}
