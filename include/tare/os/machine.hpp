// SPDX-License-Identifier: MIT
#pragma once
// What a benchmark needs of the machine: its load, cold caches, and a say in which core it is on.

#include <sys/resource.h>

#include "../stats/buffer.hpp"
#include "host.hpp"
#include "ticks.hpp"

namespace tare::detail::os {

/// Watches how the scheduler treats this thread, from construction on.
class load_watch {
public:
    /// The share of the time that this thread was running.
    TARE_DETAIL_COLD double cpu_share() const noexcept {
        const reading now = read();
        const double share = static_cast<double>(now.cpu - start_.cpu) /
                             static_cast<double>(now.wall - start_.wall + 1);
        return share < 1 ? share : 1;
    }

    /// Whether this thread lost its core for a tenth of the time, without having given it up; or
    /// whether more threads want to run than there are cores.
    TARE_DETAIL_COLD bool was_busy() const noexcept {
        const reading now = read();
        if (now.preempted - start_.preempted > now.waited - start_.waited && cpu_share() < 0.9)
            return true;
        return start_was_crowded_ && is_crowded();
    }

private:
    struct reading {
        uint64 wall;
        uint64 cpu;
        long preempted;
        long waited;
    };

    TARE_DETAIL_COLD static reading read() noexcept {
        rusage usage{};
        ::getrusage(RUSAGE_THREAD, &usage);
        return {monotonic_nanoseconds(), nanoseconds_on(CLOCK_THREAD_CPUTIME_ID), usage.ru_nivcsw,
                usage.ru_nvcsw};
    }

    TARE_DETAIL_COLD static bool is_crowded() noexcept {
        const std::string load = head_of_file("/proc/loadavg");
        string_view rest = load;
        for (int average = 0; average < 3; ++average) take_until(rest, ' ');
        uint64 runnable = 0;
        // One more is allowed for: a supervisor that has just woken.
        return parse_integer(take_until(rest, '/'), runnable) &&
               runnable > static_cast<uint64>(::sysconf(_SC_NPROCESSORS_ONLN)) + 1;
    }

    bool start_was_crowded_ = is_crowded();
    reading start_ = read();
};

/// Pushes everything out of the data caches, by writing to three times their size.
class cache_evictor {
public:
    TARE_DETAIL_NOINLINE void evict() noexcept {
        if (bytes_.size() == 0) bytes_ = buffer<char, 0>(3 * largest_cache());
        for (size_t at = 0; at < bytes_.size(); at += 64) ++bytes_[at];
        asm volatile("" : : "r"(&bytes_[0]) : "memory");
    }

private:
    TARE_DETAIL_COLD static size_t largest_cache() noexcept {
        uint64 largest = 0;
        for (int index = 0; index < 8; ++index) {
            const std::string text = head_of_file(
                concat({"/sys/devices/system/cpu/cpu0/cache/index", index, "/size"}).c_str());
            string_view rest = text;
            uint64 kilobytes = 0;
            if (parse_integer(take_until(rest, 'K'), kilobytes) && kilobytes > largest)
                largest = kilobytes;
        }
        return static_cast<size_t>(largest != 0 ? largest : 65536) * 1024;
    }

    buffer<char, 0> bytes_;
};

inline int current_core() noexcept { return ::sched_getcpu(); }

/// Holds this thread on one core for as long as it lives.
class core_pin {
public:
    TARE_DETAIL_COLD explicit core_pin(int core) noexcept {
        ::sched_getaffinity(0, sizeof allowed_, &allowed_);
        cpu_set_t only{};
        if (core >= 0) CPU_SET(static_cast<size_t>(core), &only);
        ::sched_setaffinity(0, sizeof only, &only);
    }
    TARE_DETAIL_COLD ~core_pin() { ::sched_setaffinity(0, sizeof allowed_, &allowed_); }
    core_pin(const core_pin&) = delete;
    core_pin& operator=(const core_pin&) = delete;

private:
    cpu_set_t allowed_{};
};

}
