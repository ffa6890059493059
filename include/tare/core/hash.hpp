// SPDX-License-Identifier: MIT
#pragma once
// Hashes that are the same on every run and machine.

#include "text.hpp"

namespace tare::detail {

/// A bijection in which every input bit reaches every output bit (SplitMix64's finaliser).
constexpr uint64 scramble(uint64 x) noexcept {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebULL;
    return x ^ (x >> 31);
}

constexpr uint64 hash(uint64 so_far, uint64 number) noexcept {
    return scramble(so_far + 0x9e3779b97f4a7c15ULL) ^ number;
}

constexpr uint64 hash(uint64 so_far, text_view text) noexcept {
    uint64 state = so_far + text.size;
    for (size_t i = 0; i < text.size; ++i) {
        state = (state ^ static_cast<unsigned char>(text.data[i])) * 0x100000001b3ULL;
    }
    return scramble(state);
}

}
