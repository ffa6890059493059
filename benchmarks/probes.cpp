// SPDX-License-Identifier: MIT
// A scope and a count, beside the least that each could cost.

#include <tare/scope.hpp>

#include "loop_timer.hpp"

thread_local long long total = 0;

#ifdef __x86_64__
static unsigned long long raw_counter() { return __builtin_ia32_rdtsc(); }
#else
static auto raw_counter() { return std::chrono::steady_clock::now().time_since_epoch().count(); }
#endif

int main() {
    time_loop("reads", 1'000'000, [](int, int) {
        const auto start = raw_counter();
        total += static_cast<long long>(raw_counter() - start);
    });
    time_loop("scope", 1'000'000, [](int, int) { TARE_SCOPE("scope"); });
    time_loop("add", 20'000'000, [](int amount, int) { total += amount; });
    time_loop("count", 20'000'000, [](int amount, int) { TARE_COUNT("count", amount); });
}
