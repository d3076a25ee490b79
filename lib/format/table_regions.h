/* SPDX-License-Identifier: MIT */
/* Moved: the table prunes its regions itself. */
#pragma once

#define region_table_prune(frame) ((void)(frame))
