/* SPDX-License-Identifier: MIT */
/* The files of this folder that the build embeds. */
#pragma once

extern const char asset_chart_css[];
extern const char asset_page_css[];
extern const char asset_page_js[];
