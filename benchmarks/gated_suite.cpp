// SPDX-License-Identifier: MIT
// Each kernel as a case, for --against and --baseline. EXTRA is this build's slowdown, in tenths
// of a percent.

#include <tare/tare.hpp>

#include "kernels.hpp"

#ifndef EXTRA
#define EXTRA 0
#endif

TARE_DATA_TEST("kernel", (const char* kind),
               tare::values("kind", {"compute", "branchy", "allocating", "memory", "chasing",
                                     "system_call"})) {
    kernels data(kind);
    int units = 1000 + EXTRA;
    tare::keep(units);
    with_kernel(kind,
                [&](auto kernel) { tare::bench("kernel", [&] { return kernel(data, units); }); });
}

TARE_MAIN()
