// SPDX-License-Identifier: MIT
#pragma once
// Sorting and quantiles, with no heap or C library. Each `std::sort` would add 40 ms to a build.

#include "../core/compiler.hpp"
#include "../core/traits.hpp"

namespace tare::detail {

/// Heapsort. `Compare` gives a negative, zero or positive number.
template <class T, int (*Compare)(const T&, const T&)>
TARE_DETAIL_NOINLINE void sort(T* items, size_t count) noexcept {
    for (size_t unordered = count / 2; count > 1;) {
        const bool is_building = unordered != 0;
        const T sinking = items[is_building ? --unordered : --count];
        if (!is_building) items[count] = items[0];
        size_t hole = unordered;
        for (size_t child = 2 * hole + 1; child < count; child = 2 * hole + 1) {
            if (child + 1 < count && Compare(items[child], items[child + 1]) < 0) ++child;
            if (Compare(sinking, items[child]) >= 0) break;
            items[hole] = items[child];
            hole = child;
        }
        items[hole] = sinking;
    }
}

/// How many of the places from 0 to `count` hold, given that those which do come first.
template <class Holds>
size_t count_leading(size_t count, Holds holds) noexcept {
    size_t low = 0;
    while (low < count) {
        const size_t middle = low + (count - low) / 2;
        holds(middle) ? low = middle + 1 : count = middle;
    }
    return low;
}

template <class Number>
int compare_numbers(const Number& a, const Number& b) noexcept {
    return a < b ? -1 : b < a ? 1 : 0;
}

inline void sort(double* values, size_t count) noexcept {
    sort<double, compare_numbers<double>>(values, count);
}

/// Interpolated between the two nearest of `count` sorted values, of which there is at least one.
TARE_DETAIL_NOINLINE inline double quantile(const double* sorted, size_t count,
                                            double fraction) noexcept {
    const double place = fraction * static_cast<double>(count - 1);
    const auto below = static_cast<size_t>(place);
    if (below + 1 >= count) return sorted[count - 1];
    return sorted[below] +
           (place - static_cast<double>(below)) * (sorted[below + 1] - sorted[below]);
}

inline double sort_for_median(double* values, size_t count) noexcept {
    sort(values, count);
    return quantile(values, count, 0.5);
}

}
