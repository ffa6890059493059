// SPDX-License-Identifier: MIT
// "KIND EXTRA": compares a kernel with itself doing EXTRA tenths of a percent more work.

#include <tare/tare.hpp>

#include <chrono>

#include "kernels.hpp"

int main(int, char** argv) {
    kernels data(argv[1]);
    int units = 1000;
    int more_units = units + std::atoi(argv[2]);
    tare::keep(units);
    const auto start = std::chrono::steady_clock::now();
    with_kernel(argv[1], [&](auto kernel) {
        const auto found = tare::compare(
            "old", [&] { return kernel(data, units); }, "new",
            [&] { return kernel(data, more_units); });
        std::printf("verdict %d\n", static_cast<int>(found[1].verdict));
    });
    std::printf("seconds %.6f\n",
                std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}
