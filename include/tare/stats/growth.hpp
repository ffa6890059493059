// SPDX-License-Identifier: MIT
#pragma once
// Which usual order of growth fits times best.

#include "intervals.hpp"

namespace tare::detail {

struct growth {
    const char* order;
    double coefficient;  ///< Seconds are about this times the order's function, with logarithms to
                         ///< base 2.
    double error;        ///< The root mean square of the relative misfit.
};

/// Fits the logarithms, so that a small size counts as much as a large one. Sizes must be above 1
/// and times above 0. `scratch` holds `count` values.
TARE_DETAIL_COLD inline growth fit_growth(const double* sizes, const double* seconds, size_t count,
                                          double* scratch) noexcept {
    static constexpr struct {
        const char* name;
        double power;
        double log_power;
    } orders[] = {{"1", 0, 0},       {"log n", 0, 1}, {"sqrt n", 0.5, 0}, {"n", 1, 0},
                  {"n log n", 1, 1}, {"n^2", 2, 0},   {"n^3", 3, 0}};
    growth best{"", 0, unbounded};
    for (const auto& order : orders) {
        for (size_t i = 0; i < count; ++i) {
            scratch[i] = __builtin_log(seconds[i]) - order.power * __builtin_log(sizes[i]) -
                         order.log_power * __builtin_log(__builtin_log2(sizes[i]));
        }
        const moments misfit(scratch, count);
        if (misfit.deviation < best.error)
            best = {order.name, __builtin_exp(misfit.mean), misfit.deviation};
    }
    return best;
}

}
