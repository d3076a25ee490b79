/* SPDX-License-Identifier: MIT */
#pragma once

#include "module.h"

/*
 * Opens a writer, has @fill write to it, and closes it. Returns the text as bytes, which are empty
 * if the options have a path. @fill runs without the GIL.
 */
PyObject *write_with(struct hwt_writer_options options,
		     int (*fill)(void *data, struct hwt_writer *writer), void *data);
