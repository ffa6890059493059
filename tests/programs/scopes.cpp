// SPDX-License-Identifier: MIT
// Scopes and counts inside cases.

#include <tare/scope.hpp>
#include <tare/test.hpp>

#include <chrono>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

namespace {

/// Sleeps, and prints how long that really took.
void timed_nap(int milliseconds) {
    const auto start = std::chrono::steady_clock::now();
    std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
    std::printf("%lld\n",
                static_cast<long long>((std::chrono::steady_clock::now() - start).count()));
}

void helper() {
    TARE_SCOPE("helper");
    TARE_COUNT("hits", 1);
}

void recurse(int depth) {
    TARE_SCOPE("r");
    if (depth > 1) recurse(depth - 1);
}

struct counts_in_set_up {
    counts_in_set_up() { TARE_COUNT("set-up", 1); }
    int iteration = 0;
};

}

TARE_TEST("unfair") {
    for (const int milliseconds : {10, 90}) {
        std::thread([=] {
            TARE_SCOPE("work");
            TARE_COUNT("items", milliseconds);
            timed_nap(milliseconds);
        }).join();
    }
    TARE_COUNT("on the main thread", -2);
}

TARE_TEST("nested") {
    for (int i = 0; i < 3; ++i) {
        {
            TARE_SCOPE("a");
            helper();
        }
        TARE_SCOPE("b");
        helper();
        helper();
    }
    for (const char* name : {"x", "y", "x"}) TARE_COUNT(std::string(name), 1);
    TARE_COUNT("exact", 9007199254740993LL);
}

TARE_TEST("nothing") {}

TARE_FIXTURE_TEST("iterations", counts_in_set_up) {
    TARE_COUNT("per iteration", ++iteration == 1 ? 1000 : 7);
    if (iteration == 1) std::this_thread::sleep_for(std::chrono::milliseconds(400));
    std::vector<std::thread> threads(3);
    for (std::thread& each : threads) each = std::thread(helper);
    for (std::thread& each : threads) each.join();
}

TARE_TEST("deep") { recurse(300); }

TARE_TEST("many threads") {
    for (int i = 0; i < 1100; ++i) std::thread([=] { TARE_COUNT("index", i); }).join();
}

TARE_TEST("left open", tare::expected_failure("on purpose")) {
    TARE_SCOPE("open");
    TARE_REQUIRE(false);
}

TARE_TEST("after") { helper(); }

TARE_TEST("bad index", tare::expected_failure("on purpose")) {
    tare::worker_array<int> array("Cards", 3);
    array.set(3, 1);
    std::puts("not reached");
}
