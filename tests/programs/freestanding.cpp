// SPDX-License-Identifier: MIT
// Uses each freestanding layer, for a compiler with no heap, exceptions, RTTI or operating system.

#include <tare/cases/rows.hpp>
#include <tare/cases/verdict.hpp>
#include <tare/core/event.hpp>
#include <tare/scope.hpp>
#include <tare/test.hpp>

TARE_SUITE(board) {

TARE_DATA_TEST("sum", (int m, int n), tare::values("m", {1, 7}) * tare::range("n", 1, 4),
               tare::nightly) {
    TARE_SCOPE("add");
    TARE_COUNT("cells", n);
    TARE_CONTEXT("m is ", m);
    tare::worker_array<int, 2> cells("cells", 2);
    cells.add(0, m + n);
    TARE_REQUIRE(cells.sum() > 0);
    tare::print_summary();
}

}
