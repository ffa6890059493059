// SPDX-License-Identifier: MIT
#pragma once
// Six kinds of kernel. Each does `1000 + extra` units of work in a call, so `extra` is a known
// slowdown in tenths of a percent, with the same code.

#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <map>
#include <random>
#include <string>
#include <vector>

struct kernels {
    std::uint64_t state = 1;
    std::vector<std::uint32_t> numbers;
    std::size_t at = 0;

    explicit kernels(const std::string& kind) {
        // More bits than a predictor can learn; more than the caches hold; about what they hold.
        const std::size_t count = kind == "branchy"   ? 1 << 17
                                  : kind == "memory"  ? 1 << 23
                                  : kind == "chasing" ? 1 << 21
                                                      : 0;
        numbers.resize(count);
        for (std::uint32_t& each : numbers) each = static_cast<std::uint32_t>(next() >> 32);
    }

    std::uint64_t next() { return state = state * 6364136223846793005ULL + 1442695040888963407ULL; }

    std::uint64_t compute(int units) {
        std::uint64_t x = state;
        for (int i = 0; i < units; ++i) x = (x ^ (x >> 7)) * 0x9e3779b97f4a7c15ULL + 1;
        return state = x;
    }

    std::uint64_t branchy(int units) {
        std::uint64_t sum = 0;
        std::size_t place = at;
        for (int i = 0; i < units; ++i) {
            const std::uint32_t number = numbers[place++ & (numbers.size() - 1)];
            if ((number & 16) != 0) {
                asm volatile("");  // Keeps the branch from becoming a conditional move.
                sum += number;
            }
        }
        at = place;
        return sum;
    }

    static std::size_t allocating(int units) {
        std::map<int, int> tree;
        for (int i = 0; i < units / 10; ++i) tree[i * 7919 % 1009] = i;
        return tree.size();
    }

    /// Reads a word from each cache line, in order.
    std::uint64_t memory(int units) {
        std::uint64_t sum = 0;
        std::size_t place = at;
        for (int i = 0; i < 4 * units; ++i) sum += numbers[(place += 16) & (numbers.size() - 1)];
        at = place;
        return sum;
    }

    /// Each load's address depends on the last load.
    std::uint64_t chasing(int units) {
        std::size_t place = at;
        for (int i = 0; i < units; ++i)
            place = numbers[(place + (next() >> 40)) & (numbers.size() - 1)];
        return at = place;
    }

    static long system_call(int units) {
        long sum = 0;
        for (int i = 0; i < units / 10; ++i) sum += getppid();
        return sum;
    }
};

/// Calls `use` with a generic function `(kernels&, units)` for the named kind.
template <class Use>
void with_kernel(const std::string& kind, Use use) {
    if (kind == "compute") use([](kernels& k, int units) { return k.compute(units); });
    if (kind == "branchy") use([](kernels& k, int units) { return k.branchy(units); });
    if (kind == "allocating") use([](kernels&, int units) { return kernels::allocating(units); });
    if (kind == "memory") use([](kernels& k, int units) { return k.memory(units); });
    if (kind == "chasing") use([](kernels& k, int units) { return k.chasing(units); });
    if (kind == "system_call") use([](kernels&, int units) { return kernels::system_call(units); });
}
