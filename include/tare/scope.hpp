// SPDX-License-Identifier: MIT
#pragma once
// Scopes, counts and worker arrays, for any file of any program. It is quick to compile.

#include "instrument/scopes.hpp"
#include "stats/worker_array.hpp"
