// SPDX-License-Identifier: MIT
#pragma once
// Compares bodies by short samples taken side by side, in random order.
//
// Two identical bodies do not take the same time: where their code lies biases each by an amount
// that no number of samples removes. So every body runs as several copies of itself, and a
// difference counts only if it is larger than those copies show among themselves.

#include "../core/hash.hpp"
#include "sampler.hpp"

namespace tare::detail {

/// The chance of a false verdict from noise alone, over all looks and alternatives.
inline constexpr double comparison_risk = 0.005;

/// Logarithms of times: a row for each turn, a column for each alternative. Turn t ran copy t % 4.
class paired_samples {
public:
    explicit paired_samples(size_t alternatives) noexcept : width_(alternatives) {}

    size_t turns() const noexcept { return logs_.size() / width_; }
    void add(double seconds) noexcept { logs_.push_back(__builtin_log(larger(seconds, 1e-15))); }

    /// Judges alternative `which` against the first.
    TARE_DETAIL_COLD alternative judge(size_t which, double least_threshold, double risk) noexcept {
        alternative found;
        found.samples = turns();
        scratch_.grow_to(turns());
        for (size_t turn = 0; turn < turns(); ++turn) scratch_[turn] = at(turn, which);
        found.median = __builtin_exp(sort_for_median(scratch_.begin(), turns()));
        found.threshold = least_threshold;
        if (which == 0) return found;

        for (size_t turn = 0; turn < turns(); ++turn)
            scratch_[turn] = at(turn, which) - at(turn, 0);
        sort(scratch_.begin(), turns());
        const interval change = median_interval(scratch_.begin(), turns(), risk);
        found.ratio = __builtin_exp(change.estimate);
        found.low = __builtin_exp(change.low);
        found.high = __builtin_exp(change.high);

        bias seen;
        add_bias_of(0, seen);
        add_bias_of(which, seen);
        // Noise swells the bias that is seen. A difference must beat all of it, but "the same"
        // may lean only on the part that is sure.
        const double least = __builtin_log1p(least_threshold);
        double threshold = larger(least, bias_margin * seen.likely);
        found.verdict = verdict_on(change, threshold);
        const double sure_threshold = larger(least, bias_margin * seen.sure);
        if (found.verdict == verdict::same)
            found.verdict = verdict_on(change, sure_threshold) == verdict::same
                                ? verdict::same
                                : verdict::inconclusive;
        if (found.verdict == verdict::same) threshold = sure_threshold;
        if (threshold > least) found.threshold = __builtin_expm1(threshold);
        return found;
    }

private:
    /// Four copies understate how far a fifth may lie.
    static constexpr double bias_margin = 1.5;

    struct bias {
        double likely = 0;
        double sure = 0;
    };

    double at(size_t turn, size_t which) const noexcept { return logs_[turn * width_ + which]; }

    /// The largest difference between two copies of one body.
    TARE_DETAIL_COLD void add_bias_of(size_t which, bias& seen) noexcept {
        const size_t rounds = turns() / body_copies;
        for (size_t pair = 0; rounds != 0 && pair < body_copies * body_copies; ++pair) {
            const size_t a = pair / body_copies;
            const size_t b = pair % body_copies;
            if (a >= b) continue;
            for (size_t round = 0; round < rounds; ++round) {
                scratch_[round] =
                    at(round * body_copies + a, which) - at(round * body_copies + b, which);
            }
            sort(scratch_.begin(), rounds);
            const interval gap = median_interval(scratch_.begin(), rounds, 0.01);
            seen.likely = larger(seen.likely, __builtin_fabs(gap.estimate));
            seen.sure = larger(seen.sure, larger(gap.low, -gap.high));
        }
    }

    size_t width_;
    list<double> logs_;
    list<double> scratch_;
};

/// Takes one sample of each alternative, in an order that `random` picks.
TARE_DETAIL_NOINLINE inline void take_turn(sampler* timed, size_t count, uint64 random,
                                           buffer<double, 0>& seconds, paired_samples& into) {
    const size_t copy = into.turns() % body_copies;
    for (size_t i = 0; i < count; ++i) seconds[i] = -infinity;
    bool is_usable = true;
    for (size_t left = count; left != 0; --left) {
        random = scramble(random + left);
        size_t next = 0;
        for (uint64 skipped = random % left; seconds[next] > -infinity || skipped-- != 0;) ++next;
        seconds[next] = timed[next].sample(copy);
        is_usable = is_usable && seconds[next] >= 0;
    }
    for (size_t i = 0; is_usable && i < count; ++i) into.add(seconds[i]);
}

/// Each body's first call is already made. Returns false if they gave no usable samples.
TARE_DETAIL_COLD inline bool compare_bodies(sampler* timed, size_t count, bench_rig& rig,
                                            alternative* results) {
    constexpr double first_look = 6e-3;
    constexpr size_t fewest_turns = 3 * body_copies;
    const double budget = budget_or(rig.settings.budget, &bench_hooks::comparison_budget, 1.5);
    const double least_threshold = rig.settings.threshold > 0 ? rig.settings.threshold : 0.005;
    const os::load_watch load;
    const wall_clock clock;
    for (size_t i = 0; i < count; ++i) {
        timed[i].warm_up(smaller(0.3e-3, budget / 8));
        // Like bodies get like batches, so that what a batch costs in itself cancels.
        if (timed[i].calls < 3 * timed[0].calls && timed[0].calls < 3 * timed[i].calls &&
            timed[0].calls <= timed[i].traits().most_calls)
            timed[i].calls = timed[0].calls;
    }
    rig.calibrate();
    paired_samples samples(count);
    buffer<double, 0> seconds(count);
    uint64 random = os::ticks();
    size_t looks = 0;
    for (double next_look = first_look; !rig.has_failed();) {
        take_turn(timed, count, random = scramble(random + 1), seconds, samples);
        const double now = clock.elapsed();
        const bool is_due = now >= next_look && samples.turns() >= fewest_turns &&
                            samples.turns() % body_copies == 0;
        if (now < budget && !is_due) continue;
        if (samples.turns() == 0) return false;
        const double risk = risk_of_look(comparison_risk / static_cast<double>(count - 1), ++looks);
        bool is_settled = true;
        for (size_t i = 0; i < count; ++i) {
            results[i] = samples.judge(i, least_threshold, risk);
            is_settled = is_settled && results[i].verdict != verdict::inconclusive;
        }
        if (is_settled || now >= budget) break;
        next_look = 1.5 * now;
    }
    const bool was_busy = load.was_busy();
    for (size_t i = 0; i < count; ++i)
        results[i].doubts = doubts_about(timed[i], results[i].median, rig, was_busy);
    return true;
}

}
