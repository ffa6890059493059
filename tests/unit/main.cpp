// SPDX-License-Identifier: MIT
// doctest judges tare's units, so that no fault in tare can hide itself.

#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>
