// SPDX-License-Identifier: MIT
// Suites, modes, datasets, marks, fixtures and assets.

#include <tare/test.hpp>

#include <unistd.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <set>
#include <string>
#include <vector>

namespace {

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

struct squares {
    static std::size_t size() { return 3; }
    int operator[](std::size_t i) const { return static_cast<int>(i * i); }
};

struct diagonal {
    static std::size_t size() { return 2; }
    tare::row<std::size_t, std::string> operator[](std::size_t i) const {
        return {i, std::string(i, 'x')};
    }
    static void name(tare::writer& out, std::size_t i) { out << "side=" << i; }
};

struct opaque {
    explicit opaque(int held) : value(held) {}
    int value;
};

struct traced {
    explicit traced(int row = 0) : number(row) { std::printf("set up %d;", number); }
    ~traced() { std::puts("tear down"); }
    int number;

protected:
    static void sync() { std::printf("sync;"); }
};

}

TARE_TEST("top") { TARE_CHECK(tare::seed() != 13); }

TARE_SUITE(modes) {
TARE_TEST("unmarked") {}
TARE_TEST("quick", tare::precommit) {}
TARE_TEST("slow", tare::nightly, tare::timeout(30)) {}
TARE_TEST("off", tare::disabled("being replaced")) {}
TARE_TEST("slow and off", tare::nightly, tare::disabled("too slow")) {}
TARE_DATA_TEST("rows", (int, int),
               (tare::values("m", {1}).in(tare::precommit) + tare::values("m", {2}) +
                tare::values("m", {3}).in(tare::nightly)) *
                   tare::range("n", 0, 2),
               tare::nightly.when([](int m, int n) { return m == 1 && n == 1; }),
               tare::disabled("flaky").when([](int m, int n) { return m == 2 && n == 1; })) {}
}

TARE_SUITE(data) {
TARE_DATA_TEST("steps", (int n), tare::range("n", 0, 10, 3) + tare::range("n", -1, -6, -2)) {
    std::printf("%d", n);
}
TARE_DATA_TEST("extremes", (long long n), tare::range("n", LLONG_MIN, LLONG_MAX, LLONG_MAX)) {
    std::printf("%lld", n);
}
TARE_DATA_TEST("unsigned", (std::size_t n), tare::range("n", std::size_t{5}, 0, -3)) {
    std::printf("%zu", n);
}
TARE_DATA_TEST("reals", (double x), tare::range("x", 0, 1, 0.25)) { std::printf("%g", x); }
TARE_DATA_TEST("zip", (int a, const std::string& b, bool c),
               tare::zip(tare::range("a", 1, 3), tare::values("b", {"x:c=true", "y"}),
                         tare::values("c", std::vector<bool>{true, false}))) {
    std::printf("%d %s %d", a, b.c_str(), c ? 1 : 0);
}
TARE_SUITE(own) {
TARE_DATA_TEST("plain", (int square), squares{}) { std::printf("%d", square); }
TARE_DATA_TEST("named", (std::size_t side, const std::string& text, char c),
               diagonal{} * tare::values("c", std::set<char>{'b', 'a'})) {
    std::printf("%zu%s%c", side, text.c_str(), c);
}
}
}

TARE_SUITE(data) {
TARE_DATA_TEST("unprintable", (opaque thing, std::array<int, 2> size),
               tare::values("thing", {opaque(5), opaque(6)}) *
                   tare::values("size", {std::array<int, 2>{2, 3}})) {
    std::printf("%d", thing.value * size[1]);
}
}

TARE_DATA_TEST("gemm", (int m, int n), tare::values("m", {1, 7, 64}) * tare::values("n", {1, 3}),
               tare::expected_failure("tail loop").when([](int m, int n) {
                   return m == 7 && n == 3;
               })) {
    if (!is_set("FIXED")) TARE_CHECK(m * n != 21);
    if (is_set("BROKEN")) TARE_CHECK(m * n != 64);
}

TARE_SUITE(life) {
TARE_FIXTURE_TEST("plain", traced) { std::printf("run;"); }
TARE_FIXTURE_DATA_TEST("row", traced, tare::values("n", {4})) { std::printf("run %d;", number); }
TARE_FIXTURE_TEST("fatal", traced, tare::expected_failure("on purpose")) {
    TARE_REQUIRE(number == 1);
}
TARE_FIXTURE_TEST("skips", traced) { TARE_SKIP("no ", 2, "nd device"); }
}

TARE_SUITE(assets) {
TARE_TEST("moves away", tare::nightly) { TARE_CHECK(chdir("/") == 0); }
TARE_TEST("present") { std::printf("%s", tare::asset("here.txt")); }
TARE_TEST("absent") { tare::asset("gone.txt"); }
TARE_TEST("known", tare::expected_failure("another fault")) { tare::asset("gone.txt"); }
TARE_DATA_TEST("rows", (const char*), tare::values("file", {tare::asset("gone.txt")})) {}
}
