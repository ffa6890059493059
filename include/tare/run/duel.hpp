// SPDX-License-Identifier: MIT
#pragma once
// Times one benchmark in two programs, turn by turn, over as many pairs of processes as it takes.
//
// A process has a speed of its own, from where its pages and code happen to lie, which no number
// of samples averages out. So the pair is the unit: each gives one ratio, and the interval is over
// those.

#include "../bench/serving.hpp"
#include "../report/results.hpp"

namespace tare::detail {

/// One program, stopped inside one benchmark.
class served_benchmark {
public:
    uint64 calls = 1;

    /// `words` are flags that both programs are given.
    TARE_DETAIL_COLD served_benchmark(const std::string& program, const strings& words,
                                      uint64 patience_microseconds) noexcept
        : child_(program, words), patience_(patience_microseconds) {}
    TARE_DETAIL_COLD ~served_benchmark() { child_.finish(is_well_ ? 10'000'000 : 0); }

    bool is_well() const noexcept { return is_well_; }

    TARE_DETAIL_COLD bool await_start() noexcept {
        gate_message hello{};
        is_well_ = receive(hello) && hello.first == gate_protocol;
        calls = hello.second;
        return is_well_;
    }

    /// Seconds for one call; negative if it has none to give.
    TARE_DETAIL_COLD double turn(int core) noexcept {
        gate_message message{calls, static_cast<uint64>(core)};
        is_well_ =
            is_well_ && message.send(child_.socket()) && receive(message) && message.second == 0;
        return is_well_ && message.first != off_the_scale
                   ? larger(static_cast<double>(message.first), 1) / femtoseconds_per_second
                   : -1;
    }

    TARE_DETAIL_COLD std::string last_words() noexcept {
        child_.finish(1'000'000);
        return child_.describe();
    }

private:
    bool receive(gate_message& message) const noexcept {
        return child_.answers_within(patience_) && message.receive(child_.socket());
    }

    os::child_program child_;
    uint64 patience_;
    bool is_well_ = false;
};

struct duel_rules {
    std::string programs[2];  ///< Old, then new.
    strings words;
    double threshold;
    double risk;    ///< Of a false verdict on this one benchmark.
    double budget;  ///< Seconds.
    uint64 patience_microseconds;
};

/// A verdict needs the estimate past the threshold, and the interval clear of a quarter of it.
/// Asking the whole interval to be past it would take four times the pairs to see twice the
/// threshold.
constexpr verdict verdict_of_gate(const interval& change, double threshold) noexcept {
    if (change.estimate > threshold && change.low > threshold / 4) return verdict::slower;
    if (change.estimate < -threshold && change.high < -threshold / 4) return verdict::faster;
    return verdict_on(change, threshold);
}

/// Judges the logarithms of the pairs' ratios so far, at the given look. Reorders them.
TARE_DETAIL_COLD inline alternative judge_pairs(const list<double>& logs, double threshold,
                                                double risk, size_t look) noexcept {
    list<double> scratch;
    for (const double each : logs) scratch.push_back(each);
    // Trimmed, since now and then a process is far slower than its kind.
    const interval change = mean_interval(scratch.begin(), scratch.size(), risk_of_look(risk, look),
                                          scratch.size() >= 10 ? scratch.size() / 5 : 0);
    return {0,
            __builtin_exp(change.estimate),
            __builtin_exp(change.low),
            __builtin_exp(change.high),
            threshold,
            verdict_of_gate(change, __builtin_log1p(threshold)),
            logs.size()};
}

class duel {
public:
    explicit duel(const duel_rules& rules) noexcept : rules_(rules) {}
    TARE_DETAIL_COLD ~duel() {}  // NOLINT(modernize-use-equals-default): compiled once.

    /// Fills in the figures of `change`, or says there, with `note` as its text, what broke.
    TARE_DETAIL_COLD void run(change_result& change, std::string& note) noexcept {
        constexpr size_t fewest_pairs = 6;
        const wall_clock clock;
        for (size_t next_look = fewest_pairs, looks = 0; run_pair(note);) {
            // An even number, so that each program has started first as often as the other.
            const bool is_late =
                logs_.size() >= fewest_pairs && logs_.size() % 2 == 0 &&
                clock.elapsed() * (1 + 2 / static_cast<double>(logs_.size())) >= rules_.budget;
            if (logs_.size() != next_look && !is_late) continue;
            change.found = judge_pairs(logs_, rules_.threshold, rules_.risk, ++looks);
            next_look += next_look / 4 * 2 + 2;
            if (change.found.verdict == verdict::inconclusive && !is_late) continue;
            const double before = sort_for_median(old_seconds_.begin(), old_seconds_.size());
            change.set_seconds(before, before * change.found.ratio);
            return;
        }
        change.state = change_result::crashed;
        change.found = {};
    }

    /// The median in one new process of the new program; negative, with a note, if that broke.
    TARE_DETAIL_COLD double time_alone(std::string& note) const noexcept {
        served_benchmark alone(rules_.programs[1], rules_.words, rules_.patience_microseconds);
        list<double> seconds;
        const bool has_started = alone.await_start();
        for (const wall_clock clock; has_started && alone.is_well() && clock.elapsed() < 5e-3;)
            seconds.push_back(alone.turn(-1));
        if (!alone.is_well()) note = concat({"in the new program, ", alone.last_words()});
        return alone.is_well() ? sort_for_median(seconds.begin(), seconds.size()) : -1;
    }

private:
    TARE_DETAIL_COLD bool run_pair(std::string& note) noexcept {
        const size_t first = logs_.size() % 2;
        const wall_clock clock;
        served_benchmark started_first(rules_.programs[first], rules_.words,
                                       rules_.patience_microseconds);
        served_benchmark started_second(rules_.programs[1 - first], rules_.words,
                                        rules_.patience_microseconds);
        served_benchmark* const sides[2] = {first == 0 ? &started_first : &started_second,
                                            first == 0 ? &started_second : &started_first};
        const bool has_started[2] = {sides[0]->await_start(), sides[1]->await_start()};
        // Like speeds get like batches, so that what a batch costs in itself cancels.
        if (sides[0]->calls < 3 * sides[1]->calls && sides[1]->calls < 3 * sides[0]->calls)
            started_second.calls = started_first.calls;
        // Where starting is slow, it pays to learn more from each pair.
        if (has_started[0] && has_started[1] &&
            take_turns(sides, larger(2e-3, clock.elapsed() / 4)))
            return true;
        const size_t broken = sides[1]->is_well() ? 0 : 1;
        note = sides[broken]->is_well() ? std::string("it gave no usable time")
                                        : concat({"in the ", broken == 0 ? "old" : "new",
                                                  " program, ", sides[broken]->last_words()});
        return false;
    }

    TARE_DETAIL_COLD bool take_turns(served_benchmark* const (&sides)[2], double seconds) noexcept {
        const int core = os::current_core();
        const os::core_pin here(core);
        list<double> logs;
        double times[2] = {};
        const wall_clock clock;
        for (size_t turn = 0;
             turn == 0 || clock.elapsed() < seconds || (turn < 4 && clock.elapsed() < 10 * seconds);
             ++turn) {
            const size_t first = (turn + logs_.size() / 2) % 2;
            times[first] = sides[first]->turn(core);
            times[1 - first] = sides[1 - first]->turn(core);
            if (!sides[0]->is_well() || !sides[1]->is_well()) return false;
            // The first turn is taken before they have moved to this core.
            if (turn == 1) logs.clear();
            if (times[0] > 0 && times[1] > 0) logs.push_back(__builtin_log(times[1] / times[0]));
            if (times[0] > 0) old_seconds_.push_back(times[0]);
        }
        if (!logs.empty()) logs_.push_back(sort_for_median(logs.begin(), logs.size()));
        return !logs.empty();
    }

    const duel_rules& rules_;
    list<double> logs_;
    list<double> old_seconds_;
};

}
