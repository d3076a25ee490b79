/* SPDX-License-Identifier: MIT */
#pragma once

#include "command.h"
