// SPDX-License-Identifier: MIT
// One benchmark or one comparison of a kernel, with no runner: "bench KIND" or "compare KIND
// EXTRA".

#include <tare/tare.hpp>

#include <chrono>

#include "kernels.hpp"

int main(int argc, char** argv) {
    const std::string what = argv[1];
    kernels data(argv[2]);
    const int units = 1000 + (argc > 9 ? 1 : 0);  // Not a constant to the compiler.
    const int more_units = units + (argc > 3 ? std::atoi(argv[3]) : 0);
    const auto start = std::chrono::steady_clock::now();
    with_kernel(argv[2], [&](auto kernel) {
        if (what == "bench") {
            std::printf("value %.4f\n",
                        tare::bench("kernel", [&] { return kernel(data, units); }).median * 1e9);
        } else {
            const auto found = tare::compare(
                "old", [&] { return kernel(data, units); }, "new",
                [&] { return kernel(data, more_units); });
            std::printf("verdict %d\n", static_cast<int>(found[1].verdict));
        }
    });
    std::printf("seconds %.6f\n",
                std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}
