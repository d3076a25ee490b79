/* SPDX-License-Identifier: MIT */
/* Moved. */
#pragma once

#include "format/cell.h"
