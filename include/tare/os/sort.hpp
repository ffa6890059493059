// SPDX-License-Identifier: MIT
#pragma once
// Sorting through the C library, since each use of `std::sort` adds 40 ms to the engine's build.

#include <cstdlib>

#include "../core/compiler.hpp"
#include "../core/traits.hpp"

namespace tare::detail {

/// `Compare` gives a negative, zero or positive number. `T` must be plain data.
template <class T, int (*Compare)(const T&, const T&)>
void sort(T* items, size_t count) noexcept {
    if (count < 2) return;
    std::qsort(items, count, sizeof(T), [](const void* a, const void* b) {
        return Compare(*static_cast<const T*>(a), *static_cast<const T*>(b));
    });
}

template <class Number>
int compare_numbers(const Number& a, const Number& b) noexcept {
    return a < b ? -1 : b < a ? 1 : 0;
}

/// Sorts `values`, of which there is at least one, and gives the mean of the middle one or two.
TARE_DETAIL_COLD inline double sort_for_median(int64* values, size_t count) noexcept {
    sort<int64, compare_numbers<int64>>(values, count);
    const int64 lower = values[(count - 1) / 2];
    const int64 upper = values[count / 2];
    return (static_cast<double>(lower) + static_cast<double>(upper)) / 2;
}

}
