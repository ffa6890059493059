// SPDX-License-Identifier: MIT
#pragma once
// Times a loop on one and on two threads, with the standard clock and none of tare.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <thread>

/// Prints "NAME_THREADS NANOSECONDS": the best of several passes, on the slower thread.
template <class Body>
void time_loop(const char* name, int turns, Body body) {
    const auto best_pass = [&] {
        double best = 1e300;
        for (int pass = 0; pass < 7; ++pass) {
            const auto start = std::chrono::steady_clock::now();
            for (int i = 0; i < turns; ++i) {
                int value = i;
                asm volatile("" : "+r"(value) : : "memory");
                body(value, i);
            }
            const std::chrono::duration<double, std::nano> taken =
                std::chrono::steady_clock::now() - start;
            best = std::min(best, taken.count() / turns);
        }
        return best;
    };
    std::printf("%s_1 %.4f\n", name, best_pass());
    double other = 0;
    std::thread second([&] { other = best_pass(); });
    const double own = best_pass();
    second.join();
    std::printf("%s_2 %.4f\n", name, std::max(own, other));
}
