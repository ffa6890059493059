// SPDX-License-Identifier: MIT
#pragma once
// The cheapest sound clock: the cycle counter where the kernel trusts it, else the monotonic clock.

#include "../core/platform.hpp"

#ifdef TARE_BARE_METAL

// The firmware defines these; the hosted versions below state their contracts.
namespace tare::detail::os {
inline void start_ticks() noexcept {}
uint64 ticks() noexcept;
class tick_rate {
public:
    int64 nanoseconds(int64 ticks) noexcept;
};
}

#else

#include <ctime>

namespace tare::detail::os {

inline uint64 nanoseconds_on(clockid_t clock) noexcept {
    timespec now{};
    clock_gettime(clock, &now);
    return static_cast<uint64>(now.tv_sec) * 1'000'000'000 + static_cast<uint64>(now.tv_nsec);
}

inline uint64 monotonic_nanoseconds() noexcept { return nanoseconds_on(CLOCK_MONOTONIC); }

#if defined(__x86_64__) && defined(__linux__)

TARE_DETAIL_INLINE void finish_instructions() noexcept { asm volatile("lfence" : : : "memory"); }
inline uint64 cycle_counter() noexcept { return __builtin_ia32_rdtsc(); }

/// Linux offers "tsc" as a clock source only while it is steady and agrees between cores.
inline bool cycle_counter_is_sound() noexcept {
    std::FILE* const file =
        std::fopen("/sys/devices/system/clocksource/clocksource0/available_clocksource", "re");
    if (file == nullptr) return false;
    bool offered = false;
    for (char source[32]; !offered && std::fscanf(file, "%31s", source) == 1;) {
        offered = text_view(source) == "tsc";
    }
    std::fclose(file);
    return offered;
}

#else

TARE_DETAIL_INLINE void finish_instructions() noexcept { asm volatile("" : : : "memory"); }
inline uint64 cycle_counter() noexcept { return 0; }
inline bool cycle_counter_is_sound() noexcept { return false; }

#endif

struct clock_pair {
    uint64 cycles;
    uint64 nanoseconds;

    /// Both clocks at one moment: the tightest of a few tries, in case one is interrupted.
    TARE_DETAIL_NOINLINE static clock_pair read() noexcept {
        clock_pair best{};
        uint64 tightest = ~uint64{0};
        for (int attempt = 0; attempt < 4; ++attempt) {
            const uint64 before = cycle_counter();
            const uint64 now = monotonic_nanoseconds();
            const uint64 width = cycle_counter() - before;
            if (width >= tightest) continue;
            tightest = width;
            best = {before + width / 2, now};
        }
        return best;
    }
};

TARE_DETAIL_SHARED inline bool ticks_are_cycles = false;
TARE_DETAIL_SHARED inline clock_pair ticks_origin{};

/// Chooses the clock. A thread must call this before its first `ticks()`.
TARE_DETAIL_SHARED TARE_DETAIL_COLD inline void start_ticks() noexcept {
    [[maybe_unused]] static const bool started = [] {
        ticks_are_cycles = cycle_counter_is_sound();
        ticks_origin = clock_pair::read();
        return true;
    }();
}

inline uint64 ticks() noexcept {
    return TARE_DETAIL_LIKELY(ticks_are_cycles) ? cycle_counter() : monotonic_nanoseconds();
}

/// Read after all earlier instructions have finished, and before any later one starts.
TARE_DETAIL_INLINE uint64 fenced_ticks() noexcept {
    finish_instructions();
    const uint64 now = ticks();
    finish_instructions();
    return now;
}

/// Converts ticks by the rate seen since `start_ticks`. That span is at least half of any interval
/// converted, so the error is tens of nanoseconds an interval and no calibrating sleep is needed.
class tick_rate {
public:
    int64 nanoseconds(int64 interval) noexcept {
        if (!ticks_are_cycles || interval == 0) return interval;
        if (static_cast<uint64>(interval) / 2 >= span_) measure();
        return static_cast<int64>(static_cast<double>(interval) * nanoseconds_per_tick_);
    }

    /// Gives the nanoseconds in a tick.
    TARE_DETAIL_COLD double measure() noexcept {
        if (!ticks_are_cycles) return 1;
        const clock_pair now = clock_pair::read();
        span_ = now.cycles - ticks_origin.cycles;
        nanoseconds_per_tick_ = static_cast<double>(now.nanoseconds - ticks_origin.nanoseconds) /
                                static_cast<double>(span_ != 0 ? span_ : 1);
        return nanoseconds_per_tick_;
    }

private:
    uint64 span_ = 0;
    double nanoseconds_per_tick_ = 0;
};

}

#endif
