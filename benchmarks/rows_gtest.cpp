// SPDX-License-Identifier: MIT
// The million rows of rows_tare.cpp, in GoogleTest.

#include <gtest/gtest.h>

class million : public testing::TestWithParam<std::tuple<int, int>> {};

TEST_P(million, row) { EXPECT_GE(std::get<0>(GetParam()) + std::get<1>(GetParam()), 0); }

INSTANTIATE_TEST_SUITE_P(all, million,
                         testing::Combine(testing::Range(0, 1000), testing::Range(0, 1000)));
