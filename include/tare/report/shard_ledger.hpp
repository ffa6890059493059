// SPDX-License-Identifier: MIT
#pragma once
// Keeps count of the shards in merged logs, to name the ones that are missing.

#include "../stats/sort.hpp"
#include "results.hpp"

namespace tare::detail {

class shard_ledger {
public:
    TARE_DETAIL_COLD void add(const run_info& run) noexcept {
        if (run.shards > 1) seen_.push_back({run.selection, run.shards, run.shard});
    }

    /// Adds an error for each sharded run that lacks some. Runs differ by their selection of rows.
    TARE_DETAIL_COLD void report_missing(reporter& to) noexcept {
        sort<shard, in_order>(seen_.begin(), seen_.size());
        for (size_t first = 0, end = 0; first < seen_.size(); first = end) {
            while (end < seen_.size() && compare_runs(seen_[first], seen_[end]) == 0) ++end;
            const std::string names = list_missing(first, end);
            if (names.empty()) continue;
            const bool has_other_runs = end - first != seen_.size();
            to.add_error(
                not_done_as_asked,
                concat(
                    {"missing shard ", names,
                     has_other_runs ? "; logs that selected other rows are of another run" : ""}));
        }
    }

private:
    struct shard {
        uint64 selection;
        uint64 count;
        uint64 index;
    };

    static int compare_runs(const shard& a, const shard& b) noexcept {
        return a.selection != b.selection ? compare_numbers(a.selection, b.selection)
                                          : compare_numbers(a.count, b.count);
    }

    static int in_order(const shard& a, const shard& b) noexcept {
        const int runs = compare_runs(a, b);
        return runs != 0 ? runs : compare_numbers(a.index, b.index);
    }

    /// The same shards may come from several machines: each must be there as often as any is.
    TARE_DETAIL_COLD std::string list_missing(size_t first, size_t end) const noexcept {
        constexpr int most_named = 20;
        size_t copies = 0;
        for (size_t at = first, from = first; at < end; ++at) {
            if (seen_[at].index != seen_[from].index) from = at;
            if (at - from + 1 > copies) copies = at - from + 1;
        }
        std::string names;
        int named = 0;
        size_t at = first;
        for (uint64 index = 1; index <= seen_[first].count; ++index) {
            size_t found = 0;
            for (; at < end && seen_[at].index == index; ++at) ++found;
            if (found == copies) continue;
            if (named++ == most_named) return concat({names, " and more"});
            names = concat({names, names.empty() ? "" : ", ", index, "/", seen_[first].count,
                            found != 0 ? " (another shard is there more often)" : ""});
        }
        return names;
    }

    list<shard> seen_;
};

}
