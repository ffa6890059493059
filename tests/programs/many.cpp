// SPDX-License-Identifier: MIT
// Many rows, for order, shards, jobs and memory.

#include <tare/test.hpp>

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

namespace {

long long now() { return std::chrono::steady_clock::now().time_since_epoch().count(); }

void nap(int milliseconds) { std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds)); }

void nap_and_tell() {
    const long long start = now();
    nap(15);
    std::printf("%d %lld %lld", getpid(), start, now());
}

}

TARE_DATA_TEST("prints", (int n), tare::range("n", 0, 2000)) {
    if (n % 3 == 0) std::printf("out %d\n", n);
    if (n % 5 == 0) std::fprintf(stderr, "err %d\n", n);
    if (n % 7 == 0) std::printf("unfinished %d", n);
}

TARE_DATA_TEST("mixed", (int n), tare::range("n", 0, 30)) {
    if (n == 10) std::abort();
    TARE_CHECK(n != 5);
    TARE_CHECK(n != 20);
}

TARE_DATA_TEST("naps", (int n), tare::range("n", 0, 24)) {
    if (n % 6 != 3) return nap_and_tell();
    const tare::exclusive alone;
    nap_and_tell();
    if (n == 9) std::abort();
}

TARE_DATA_TEST("crashes", (int), tare::range("n", 0, 1000)) { std::abort(); }

TARE_DATA_TEST("million", (int n), tare::range("n", 0, 1'000'000),
               tare::nightly.when([](int n) { return n % 2 == 0; })) {
    if (n == 1) nap(300);
}
