// SPDX-License-Identifier: MIT
// Each function's work is visible only through `tare::keep`. Tests read the generated code.

#include <tare/bench/keep.hpp>

#include <memory>

namespace {

struct constant {
    const double value;
};

struct wide {
    int words[40];
};

enum class colour : int {};

}

extern "C" {

void stores(int seed) {
    auto* const block = new int[4096];
    for (int i = 0; i < 4096; ++i) tare::keep(block[i] = i * seed + 90001);
    delete[] block;
}

void integer(int x) { tare::keep(x * 90001); }
void enumeration(int x) { tare::keep(static_cast<colour>(x * 90001)); }
void pointer(const char* p) { tare::keep(p + 90001); }
void real(int x) { tare::keep(static_cast<double>(x * 90001)); }
void long_real(int x) { tare::keep(static_cast<long double>(x * 90001)); }
void constant_member(int x) { tare::keep(constant{static_cast<double>(x * 90001)}); }
void move_only(int x) { tare::keep(std::make_unique<int>(x * 90001)); }

void large(int x) {
    wide value{};
    value.words[37] = x * 90001;
    tare::keep(value);
}

void constant_array(int x) {
    const int values[] = {0, x * 90001};
    tare::keep(values);
}

void changing(int x) {
    volatile int value = x * 90001;
    tare::keep(value);
    tare::keep(integer);
    tare::keep(nullptr);
}

/// The compiler must forget the value, and so multiply at run time.
int forgotten() {
    int value = 2;
    tare::keep(value);
    return value * 90001;
}

void unkept(int x) { static_cast<void>(x * 90001); }
}
