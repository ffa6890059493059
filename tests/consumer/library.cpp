// SPDX-License-Identifier: MIT
// A case that nothing refers to. It fails by a fatal check, which must cross to the runner.

#include <tare/scope.hpp>
#include <tare/test.hpp>

#ifndef KIND
#define KIND "library"
#endif

TARE_TEST(KIND) {
    TARE_CONTEXT("in ", KIND);
    TARE_COUNT("hits", 1);
    TARE_REQUIRE(tare::seed() == 5);
}
