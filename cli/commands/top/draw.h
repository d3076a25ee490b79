/* SPDX-License-Identifier: MIT */
/* Drawing a view. Each part keeps the view's scrolling within what there is to show. */
#pragma once

#include "commands/top/view.h"

int draw_screen(struct view *view);

/* The parts between the title and the foot get the lines from @top to before @bottom. */
int draw_table(struct view *view, int top, int bottom);
int draw_details(struct view *view, int top, int bottom);
void draw_help(struct view *view, int top, int bottom);
