/* SPDX-License-Identifier: MIT */
/* The letters after an event or a group: "u", "kpp". */
#pragma once

#include "event/event.h"

#define MODIFIER_LETTERS "ukhIGHpPSDWebR"

enum {
	/* Each letter once, and p three times. */
	MODIFIERS_SIZE = sizeof(MODIFIER_LETTERS) + 2
};

/* Checks the @length letters at @text + @at. */
int modifiers_check(const char *text, size_t at, size_t length);

/* Gets the letters of @group that @own lacks. */
void modifiers_inherit(const char *own, const char *group, char added[static MODIFIERS_SIZE]);

/* Adds what the checked @letters ask for. */
void modifiers_apply(const char *letters, struct event_modifiers *modifiers);
