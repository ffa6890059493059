// SPDX-License-Identifier: MIT
#pragma once
// What a benchmark needs from the runner, if there is one.

#include "../check/failure.hpp"

namespace tare::detail {

struct bench_hooks {
    uint64 (*failures)();  ///< Of the running case.
    /// Makes a name printable, and numbers it if the case has used it before. Valid to the case's
    /// end.
    text_view (*unique_name)(text_view);
    void (*record)(text_view events);
    double benchmark_budget;  ///< In place of the default; 0 if none is given.
    double comparison_budget;
    bool runs_benchmarks_once;
    bool runs_comparisons_once;
    text_view served;  ///< The benchmark that another process wants samples of; empty for none.
};

inline const bench_hooks* benchmark_runner() noexcept {
    const runner_hooks* const hooks = runner();
    return hooks != nullptr ? hooks->benchmarks : nullptr;
}

inline uint64 failures_so_far() noexcept {
    const bench_hooks* const hooks = benchmark_runner();
    return hooks != nullptr ? hooks->failures() : load_relaxed(failures_without_runner);
}

/// The body's own budget wins over the run's.
inline double budget_or(double own, double bench_hooks::*of_run, double fallback) noexcept {
    const bench_hooks* const hooks = benchmark_runner();
    return own > 0 ? own : hooks != nullptr && hooks->*of_run > 0 ? hooks->*of_run : fallback;
}

}
