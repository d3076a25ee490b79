/* SPDX-License-Identifier: MIT */
/* Frame: a copy of one of the library's frames. It never changes, so it needs no lock. */
#pragma once

#include "module.h"

struct frame {
	PyObject ob_base;
	struct hwt_frame *copy;
	bool is_repeated; /* it is a total whose span other frames of its file cover too */
};

/* Makes a Frame that owns @copy, which is freed if that fails. It raises if @result is negative. */
PyObject *frame_take(int result, struct hwt_frame *copy);

/* Makes a Frame of a copy of @frame. It raises if @result is negative. */
PyObject *frame_copy(int result, const struct hwt_frame *frame);

/* NULL, with an exception, if @object is NULL or no Frame. */
struct frame *frame_cast(PyObject *object);

/* A list of Frames with all the results of @accumulator. */
PyObject *frame_list_sums(struct hwt_accumulator *accumulator);
