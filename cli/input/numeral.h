/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/number.h"
#include "base/numeral.h"
#include "frame/reading.h"

static inline bool numeral_whole(const struct numeral *numeral, uint64_t *whole)
{
	return !number_parse_u64(numeral->plain, 10, whole);
}

static inline bool numeral_set_value(const struct numeral *numeral, struct hwt_reading *reading)
{
	uint64_t whole;
	double number;

	if (numeral_whole(numeral, &whole))
		reading_set_whole(reading, whole);
	else if (!number_parse_double(numeral->plain, &number))
		reading_set_value(reading, number);
	else
		return false;
	return true;
}
