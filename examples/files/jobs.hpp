// SPDX-License-Identifier: MIT
#pragma once
// Three jobs that split their input into blocks, which threads take in turn.

#include <tare/scope.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>
#include <thread>
#include <vector>

namespace jobs {

struct split {
    std::size_t block_size;
    int threads;
};

/// Gives `work(offset, block)` for every block, in order.
template <class Work>
auto map_blocks(std::string_view input, split how, Work work) {
    std::vector<decltype(work(0, input))> results((input.size() + how.block_size - 1) /
                                                  how.block_size);
    std::atomic<std::size_t> next{0};
    std::atomic<int> starting{how.threads};
    std::vector<std::thread> pool;
    pool.reserve(static_cast<std::size_t>(how.threads));
    for (int i = 0; i < how.threads; ++i) {
        pool.emplace_back([&] {
            // A common start, or the first thread would finish a small input by itself.
            for (--starting; starting != 0;) std::this_thread::yield();
            TARE_SCOPE("worker");
            for (std::size_t index = next++; index < results.size(); index = next++) {
                const std::size_t offset = index * how.block_size;
                const std::string_view block = input.substr(offset, how.block_size);
                TARE_SCOPE("block");
                TARE_COUNT("bytes", block.size());
                results[index] = work(offset, block);
            }
        });
    }
    for (std::thread& each : pool) each.join();
    return results;
}

/// Adler-32. The sums of two blocks combine, given the length of the second.
inline std::uint32_t checksum(std::string_view input, split how) {
    constexpr std::uint64_t modulus = 65521;
    struct sums {
        std::uint64_t low, high, length;
    };
    const auto parts = map_blocks(input, how, [](std::size_t, std::string_view block) {
        sums part{0, 0, block.size()};
        for (const char byte : block) {
            part.low += static_cast<unsigned char>(byte);
            part.high += part.low;
        }
        return part;
    });
    std::uint64_t low = 1;
    std::uint64_t high = 0;
    for (const sums& part : parts) {
        high = (high + part.high + low * part.length) % modulus;
        low = (low + part.low) % modulus;
    }
    return static_cast<std::uint32_t>(high << 16 | low);
}

using byte_counts = std::array<std::uint64_t, 256>;

inline byte_counts histogram(std::string_view input, split how) {
    const auto parts = map_blocks(input, how, [](std::size_t, std::string_view block) {
        std::array<std::uint32_t, 256> part{};
        for (const char byte : block) ++part[static_cast<unsigned char>(byte)];
        return part;
    });
    byte_counts total{};
    for (const auto& part : parts) {
        for (std::size_t byte = 0; byte < total.size(); ++byte) total[byte] += part[byte];
    }
    return total;
}

inline bool is_space(char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }

/// A word belongs to the block that it starts in. Only ASCII white space parts words.
inline std::size_t word_count(std::string_view input, split how) {
    const auto parts = map_blocks(input, how, [input](std::size_t offset, std::string_view block) {
        std::size_t words = 0;
        bool in_gap = offset == 0 || is_space(input[offset - 1]);
        for (const char byte : block) {
            words += in_gap && !is_space(byte) ? 1U : 0U;
            in_gap = is_space(byte);
        }
        return words;
    });
    std::size_t total = 0;
    for (const std::size_t part : parts) total += part;
    return total;
}

}
