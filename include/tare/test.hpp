// SPDX-License-Identifier: MIT
#pragma once
// Cases, datasets and checks, for files that hold no `main`. It is quick to compile.

#include "cases/case.hpp"
#include "cases/range.hpp"
#include "cases/services.hpp"
#include "cases/values.hpp"
#include "check/check.hpp"
#include "check/dies.hpp"
#include "check/throws.hpp"
