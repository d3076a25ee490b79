/* SPDX-License-Identifier: MIT */
#pragma once

#include "../process.h"
