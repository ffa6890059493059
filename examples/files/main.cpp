// SPDX-License-Identifier: MIT
// Validates and measures three threaded jobs over the files of a folder: --assets, or tare's own.

#include <tare/tare.hpp>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "jobs.hpp"

namespace {

namespace fs = std::filesystem;

/// The files of the folder end to end, up to 256 MiB, without hidden and build folders.
std::string read_files(const fs::path& folder) {
    constexpr std::size_t most_bytes = std::size_t{256} << 20;
    std::vector<fs::path> paths;
    for (fs::recursive_directory_iterator at(folder, fs::directory_options::skip_permission_denied),
         end;
         at != end; ++at) {
        const std::string name = at->path().filename().string();
        if (name[0] == '.' || name == "build") at.disable_recursion_pending();
        if (at->is_regular_file()) paths.push_back(at->path());
    }
    std::sort(paths.begin(), paths.end());
    std::string bytes;
    std::vector<char> piece(1 << 16);
    for (const fs::path& path : paths) {
        std::ifstream file(path, std::ios::binary);
        while (bytes.size() < most_bytes && file.read(piece.data(), 1 << 16).gcount() != 0) {
            bytes.append(piece.data(), static_cast<std::size_t>(file.gcount()));
        }
    }
    return bytes;
}

/// The constructor sets a row up; only the body of a case is measured.
struct files {
    files(std::size_t block_size, int threads) : how{block_size, threads} {
        static const std::string all = read_files(tare::asset("."));
        if (all.empty()) TARE_FAIL("there is nothing to read in ", tare::asset("."));
        input = all;
    }

    std::string_view input;
    jobs::split how;
};

auto splits() {
    const auto block_sizes = tare::values<std::size_t>("block", {4096}) +
                             tare::values<std::size_t>("block", {1000, 1 << 20}).in(tare::nightly);
    return block_sizes *
           (tare::values("threads", {1, 4}) + tare::values("threads", {2, 16}).in(tare::nightly));
}

struct checksummed_files : files {
    checksummed_files(std::size_t block_size, int threads) : files(block_size, threads) {
        std::uint32_t low = 1;
        std::uint32_t high = 0;
        for (const char byte : input) {
            low = (low + static_cast<unsigned char>(byte)) % 65521;
            high = (high + low) % 65521;
        }
        expected = high << 16 | low;
    }

    std::uint32_t expected;
};

struct tallied_files : files {
    tallied_files(std::size_t block_size, int threads) : files(block_size, threads) {
        for (const char byte : input) ++expected[static_cast<unsigned char>(byte)];
    }

    jobs::byte_counts expected{};
};

struct counted_files : files {
    counted_files(std::size_t block_size, int threads) : files(block_size, threads) {
        std::istringstream text{std::string(input)};
        for (std::string word; text >> word;) ++expected;
    }

    std::size_t expected = 0;
};

}

TARE_SUITE(checksum) {

TARE_FIXTURE_DATA_TEST("files", checksummed_files, splits()) {
    TARE_CHECK(jobs::checksum(input, how) == expected);
}

}

TARE_SUITE(histogram) {

TARE_FIXTURE_DATA_TEST("files", tallied_files, splits()) {
    const jobs::byte_counts counts = jobs::histogram(input, how);
    for (std::size_t byte = 0; byte < counts.size(); ++byte) {
        TARE_CONTEXT("byte ", byte);
        TARE_REQUIRE(counts[byte] == expected[byte]);
    }
}

}

TARE_SUITE(words) {

TARE_FIXTURE_DATA_TEST("files", counted_files, splits()) {
    TARE_CHECK(jobs::word_count(input, how) == expected);
}

TARE_TEST("em space", tare::expected_failure("only ASCII white space parts words")) {
    TARE_CHECK(jobs::word_count("tare\u2003weight", {4096, 1}) == 2);
}

}

int main(int argc, char** argv) {
    const fs::path repository = fs::path(__FILE__).parent_path() / ".." / "..";
    return tare::run(argc, argv, {"--assets=" + repository.lexically_normal().string()});
}
