/* SPDX-License-Identifier: MIT */
#pragma once

#include <hwtally/hwtally.h>

#include "../process.h"
