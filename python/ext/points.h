/* SPDX-License-Identifier: MIT */
/* Points: a batch of a merged trace. NumPy takes it, through the buffer protocol, without a copy.
 */
#pragma once

#include "module.h"

struct points {
	PyObject ob_base;
	Py_ssize_t count;
	struct hwt_point *items;
};

/* An empty batch with room for @capacity points. */
struct points *points_new(size_t capacity);
