// SPDX-License-Identifier: MIT
// A benchmark and a comparison in a program with no runner.

#include <tare/tare.hpp>

int main(int argc, char**) {
    const auto seconds = [](double time) { return tare::self_timed([time] { return time; }); };
    const auto result = tare::bench("known", seconds(0.002), tare::items(500));
    const auto found = tare::compare("old", seconds(1), "new", seconds(0.5));
    std::printf("%g %g\n", result.median, found[1].ratio);
    if (argc > 1) tare::bench("wrong", [&] { TARE_CHECK(argc == 1); });
}
