// SPDX-License-Identifier: MIT
// Rows that cost next to nothing, that crash, and that keep a core busy.

#include <tare/tare.hpp>

#include <csignal>

TARE_DATA_TEST("million", (int m, int n), tare::range("m", 0, 1000) * tare::range("n", 0, 1000)) {
    TARE_CHECK(m + n >= 0);
}

TARE_TEST("empty") {}

TARE_DATA_TEST("crash", (int), tare::range("row", 0, 1000)) { std::raise(SIGSEGV); }

TARE_DATA_TEST("busy", (unsigned row), tare::range("row", 0U, 200U)) {
    unsigned state = row + 1;
    for (unsigned i = 0; i < 1'000'000 * (1 + row % 5); ++i) {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
    }
    TARE_CHECK(state != 0);
}

TARE_MAIN()
