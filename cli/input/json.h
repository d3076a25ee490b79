/* SPDX-License-Identifier: MIT */
/* Reading JSON files. Nothing else sees json-c. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/vec.h"

enum {
	JSON_MOST_MIB = 64,
	JSON_MOST_DEPTH = 32,
	/* json-c takes about 800 bytes for "{}", so a limit on bytes is not enough. */
	JSON_MOST_CONTAINERS = 100000,
	JSON_MOST_VALUES = 1000000,
};

/* A value. NULL is JSON's null or an absent member, and every function takes it. */
struct json_object;

/* Reads the one value that a file holds. A syntax error is -EINVAL, with "PATH:LINE: ...". */
int json_read_file(const char *path, struct json_object **root);

void json_free(struct json_object *root);

bool json_is_array(const struct json_object *value);
bool json_is_object(const struct json_object *value);

/* 0 for anything but an array. */
size_t json_count(const struct json_object *array);
struct json_object *json_item(const struct json_object *array, size_t index);

struct json_object *json_member(const struct json_object *object, const char *name);

/* Appends the names of an object's members, in their order. They live as long as the root. */
int json_names(struct json_object *object, string_vec *names);

/*
 * A string, a number or a boolean, as text that lives as long as the root. NULL for anything else,
 * and for a string with a NUL in it.
 */
const char *json_string(struct json_object *value);

/* The same for a member. */
const char *json_text(const struct json_object *object, const char *name);

/* The line on which an item of the file's outermost array starts, for messages; else 0. */
size_t json_line(struct json_object *item);
