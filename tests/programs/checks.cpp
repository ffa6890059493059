// SPDX-License-Identifier: MIT
// Checks that must compile without a warning. Suite `pass` must pass, and suite `fail` must fail.

#include <tare/test.hpp>

#include <atomic>
#include <bitset>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace {

enum power { off, on };
enum class level : std::uint8_t { low = 7, high = 65 };

struct [[gnu::packed]] packed_record {
    power state : 1;
    unsigned small : 3;
    int whole;
};

struct constants {
    static const int undefined = 3;
};

struct compares_only_when_mutable {
    int calls = 0;
    bool operator==(int) { return ++calls > 0; }
};

struct immovable {
    immovable() = default;
    immovable(const immovable&) = delete;
    void operator&() const = delete;
    explicit operator bool() const { return true; }
    bool operator==(const immovable&) const { return true; }
};

struct takes_anything {
    template <class T>
    friend bool operator==(const T&, const takes_anything&) {
        return true;
    }
};

struct only_temporary {
    bool operator==(int) && { return true; }      // NOLINT(readability-make-member-function-const)
    explicit operator bool() && { return true; }  // NOLINT(readability-make-member-function-const)
    static std::optional<int> begin() { return {}; }
    static std::optional<int> end() { return {}; }
};

enum unsigned_one : unsigned { one = 1 };

struct point {
    int x, y;
    bool operator==(const point& other) const { return x == other.x && y == other.y; }
    friend void tare_print(tare::writer& out, const point& p) {
        out << "point " << p.x << '/' << p.y;
    }
};

template <int A, int B>
int sum() {
    return A + B;
}

}

TARE_SUITE(pass) {

TARE_TEST("integers compare by value") {
    TARE_CHECK(-1 < 1U);
    TARE_CHECK(-1 != 4294967295U);
    TARE_CHECK(1U > -1);
    TARE_CHECK(-1 < one);
    TARE_CHECK(std::atomic<int>{-1} < 1U);
    TARE_CHECK(std::numeric_limits<std::uint64_t>::max() != -1LL);
    TARE_CHECK(std::string("ab").size() == 2);
    TARE_CHECK(!TARE_CHECK(1 <= 1) == false);
}

TARE_TEST("what has no address") {
    const packed_record record{on, 5, 2};
    const volatile int changing = 4;
    TARE_CHECK(record.state == on);
    TARE_CHECK(record.small == 5U);
    TARE_CHECK(2 == record.whole);
    TARE_CHECK(record.small >> record.state == 2);
    TARE_CHECK(constants::undefined == 3);
    TARE_CHECK(changing == 4);
}

TARE_TEST("null pointer constants") {
    const int* none = nullptr;
    const auto some = std::make_unique<int>(1);
    TARE_CHECK(none == nullptr);
    TARE_CHECK(none == NULL);  // NOLINT(modernize-use-nullptr)
    TARE_CHECK(0 == none);     // NOLINT(modernize-use-nullptr)
    TARE_CHECK(some != 0);     // NOLINT(modernize-use-nullptr)
    TARE_CHECK(some);
    TARE_CHECK(&sum<1, 2> != nullptr);
}

TARE_TEST("every operator keeps its meaning") {
    const int a = 3;
    const int* none = nullptr;
    int steps = 0;
    TARE_CHECK(a & 1);
    TARE_CHECK(a | 4);
    TARE_CHECK(a ^ 1);
    TARE_CHECK(a << 2 == 12);
    TARE_CHECK(a >> 1 == 1);
    TARE_CHECK(a + 1 == 2 * 2);
    TARE_CHECK(a == 1 || a == 3);
    TARE_CHECK(none == nullptr || *none == 1);
    TARE_CHECK(a && a < 4);
    TARE_CHECK(a > 5 ? false : a == 3);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wparentheses"  // As an `if` would need.
    TARE_CHECK(a < 0 == false);                 // NOLINT(readability-simplify-boolean-expr)
    TARE_CHECK(a == 1 | a == 3);
#pragma GCC diagnostic pop
    TARE_CHECK((++steps, steps == 1));
    TARE_CHECK((steps = 7));
    TARE_CHECK(sum<1, 2>() == 3);
    TARE_CHECK([&] { return a; }() == 3);
    TARE_CHECK(0.5F < 1);
    TARE_CHECK(0.5);
#ifdef __cpp_impl_three_way_comparison
    // clang-format off
    TARE_CHECK(a <=> 4 < 0);
    // clang-format on
#endif
}

TARE_TEST("objects") {
    compares_only_when_mutable counter;
    const std::optional<int> five = 5;
    const volatile std::atomic<int> shared{2};
    std::istringstream text("42");
    int read = 0;
    TARE_CHECK(counter == 1);
    TARE_CHECK(counter.calls == 1);
    TARE_CHECK(immovable{} == immovable{});
    TARE_CHECK(immovable{});
    TARE_CHECK(1 == takes_anything{});
    TARE_CHECK(5 == five);
    TARE_CHECK(only_temporary{} == 1);
    TARE_CHECK(only_temporary{});
    TARE_CHECK(shared == 2);
    TARE_CHECK("ab" == std::string("a") + "b");
    TARE_CHECK(std::vector<bool>{true}[0]);
    TARE_CHECK(std::bitset<4>(1) << 1 == 2);
    TARE_CHECK(text >> read);
    TARE_CHECK(read == 42);
}

TARE_TEST("evaluated once") {
    int x = 0;
    TARE_CHECK(++x == 1);
    TARE_REQUIRE(++x);
    TARE_CONTEXT("never made: ", ++x);
    TARE_CHECK(x == 2);
}

#ifdef __cpp_exceptions
TARE_TEST("exceptions") {
    TARE_CHECK_THROWS_AS(std::logic_error, std::vector<int>{sum<1, 2>()}.at(1));
    TARE_REQUIRE_THROWS_AS(const int&, throw 1);
    TARE_CHECK_THROWS(throw 1);
    TARE_REQUIRE_THROWS(throw 1);
    TARE_CHECK_NOTHROW(sum<1, 2>());
    TARE_REQUIRE_NOTHROW(sum<1, 2>());
}
#endif

}

TARE_SUITE(fail) {

TARE_TEST("values") {
    const char first[] = "f32";
    const char* none = nullptr;
    TARE_CHECK(-1 == 4294967295U);
    TARE_CHECK(level::low == level::high);
    TARE_CHECK(std::uint8_t{55} == std::uint8_t{9});
    TARE_CHECK('a' > 'b');
    TARE_CHECK(1.0F == 1.0000001F);
    TARE_CHECK(0.1 + 0.2 <= 0.3);
    TARE_CHECK(std::string("a\"\n") == first);
    TARE_CHECK(none != nullptr);
    TARE_CHECK(point{1, 2} == point{1, 3});
    TARE_CHECK(std::map<int, std::string>{{1, "a"}} == std::map<int, std::string>{});
    TARE_CHECK(std::atomic<int>{3} == 4);
    TARE_CHECK(6 & 1);
    TARE_CHECK(none != nullptr && *none == 'x');
    TARE_CHECK(std::numeric_limits<double>::quiet_NaN() >= 0);
    TARE_CHECK(std::numeric_limits<std::int64_t>::min() > 0);
}

TARE_TEST("pointers to equal text") {
    const char a[] = "f32";
    const char b[] = "f32";
    const char* p = a;
    TARE_CHECK(p == &b[0]);
}

TARE_TEST("context") {
    TARE_CONTEXT("outer ", 1, ' ', 2.5);
    {
        TARE_CONTEXT(std::string("inner"));
        TARE_CHECK(false);
    }
    TARE_REQUIRE(false);
    TARE_FAIL("not reached");
}

TARE_TEST("context does not leak") { TARE_FAIL("only ", 1, " line"); }

TARE_TEST("four threads") {
    std::vector<std::thread> threads(4);
    for (std::thread& each : threads) {
        each = std::thread([] {
            for (int i = 0; i < 10000; ++i) TARE_CHECK(i != 5);
        });
    }
    for (std::thread& each : threads) each.join();
}

#ifdef __cpp_exceptions
TARE_TEST("exceptions") {
    const auto ends_the_case = [] { TARE_REQUIRE(1 == 2); };
    TARE_CHECK_THROWS_AS(std::range_error, throw std::logic_error("other"));
    TARE_CHECK_THROWS(sum<1, 2>());
    TARE_CHECK_NOTHROW(throw 7);
    TARE_CHECK_THROWS(ends_the_case());
    TARE_FAIL("not reached");
}
#endif

}
