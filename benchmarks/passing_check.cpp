// SPDX-License-Identifier: MIT
// The same passing check in tare, GoogleTest and doctest.

#include "loop_timer.hpp"

#if defined(WITH_GTEST)

#include <gtest/gtest.h>

TEST(check, passing) {
    time_loop("gtest", 10'000'000, [](int a, int b) { EXPECT_EQ(a, b); });
}

#elif defined(WITH_DOCTEST)

#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

TEST_CASE("passing") {
    time_loop("doctest", 1'000'000, [](int a, int b) { CHECK(a == b); });
}

#else

#include <tare/tare.hpp>

TARE_TEST("passing") {
    time_loop("tare", 10'000'000, [](int a, int b) { TARE_CHECK(a == b); });
}

TARE_MAIN()

#endif
