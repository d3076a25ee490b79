/* SPDX-License-Identifier: MIT */
/* Moved. */
#pragma once

#include "format/destination.h"

struct bulk {
	union {
		struct destination destination;
		struct {
			char before_err[offsetof(struct destination, err)];
			int err;
		};
	};
};

#define bulk_open(bulk, ...) destination_open(&(bulk)->destination, __VA_ARGS__)
#define bulk_room(bulk, size) destination_reserve(&(bulk)->destination, size)
#define bulk_keep(bulk, end) destination_commit(&(bulk)->destination, end)
#define bulk_add(bulk, text) destination_add(&(bulk)->destination, text)
#define bulk_finish(bulk) destination_finish(&(bulk)->destination)
#define bulk_close(bulk) destination_close(&(bulk)->destination)
