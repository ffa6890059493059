// SPDX-License-Identifier: MIT
#pragma once
// Finds rows by name, and proves that no two share one, mostly without naming every row.

#include "../cases/rows.hpp"
#include "../os/strings.hpp"
#include "id_set.hpp"

namespace tare::detail {

/// Names rows, one at a time, into memory that it reuses.
class row_namer {
public:
    TARE_DETAIL_NOINLINE string_view operator()(const shape& rows, size_t row,
                                                string_view prefix = "") {
        name_.clear();
        write_row_name(out_ << prefix, rows, row);
        out_.flush();
        return name_;
    }

private:
    std::string name_;
    string_writer out_{name_};
};

TARE_DETAIL_COLD inline void find_in_leaf(const shape& leaf, string_view name,
                                          list<uint64>& found) {
    row_namer name_of;
    size_t first = 0;
    size_t end = leaf.size;
    if (leaf.kind == shape::integers) {
        const string_view number = name.substr(name.rfind('=') + 1);
        int64 negative = 0;
        uint64 value = 0;
        if (!parse_integer(number, value) && parse_integer(number, negative))
            value = static_cast<uint64>(negative);
        const uint64 row = leaf.descends ? (leaf.first - value) / (0 - leaf.step)
                                         : (value - leaf.first) / leaf.step;
        if (row >= leaf.size) return;
        first = static_cast<size_t>(row);
        end = first + 1;
    } else if (leaf.column != nullptr) {
        const string_view any = name_of(leaf, 0);
        if (!starts_with(name, any.substr(0, any.find('=') + 1))) return;
    }
    for (size_t row = first; row < end; ++row) {
        if (name_of(leaf, row) == name) found.push_back(row);
    }
}

/// Adds each row of `node` with that name to `found`.
TARE_DETAIL_COLD inline void find_rows(const shape& node, string_view name, list<uint64>& found) {
    if (node.left == nullptr) return find_in_leaf(node, name, found);
    if (node.right == nullptr) return find_rows(*node.left, name, found);
    if (node.kind == shape::concatenation) {
        find_rows(*node.left, name, found);
        const size_t from_left = found.size();
        find_rows(*node.right, name, found);
        for (size_t i = from_left; i < found.size(); ++i) found[i] += node.left->size;
        return;
    }
    // A value may hold a ':' of its own, so each is tried as the border.
    for (size_t colon = name.find(':'); colon != string_view::npos;
         colon = name.find(':', colon + 1)) {
        list<uint64> lefts;
        list<uint64> rights;
        find_rows(*node.right, name.substr(colon + 1), rights);
        if (!rights.empty()) find_rows(*node.left, name.substr(0, colon), lefts);
        for (size_t l = 0, r = 0; l < lefts.size(); ++l) {
            if (node.kind == shape::product) {
                for (const uint64 right : rights)
                    found.push_back(lefts[l] * node.right->size + right);
                continue;
            }
            // Both lists rise, short of odd names, where starting over is still right.
            if (r == rights.size() || rights[r] > lefts[l]) r = 0;
            while (r < rights.size() && rights[r] != lefts[l]) ++r;
            if (r < rights.size()) found.push_back(lefts[l]);
        }
    }
}

/// Looks for two selected rows of one case that share a name.
class duplicate_finder {
public:
    /// The rows are those of `selected` from rank `first_rank` on, less `first_id`.
    TARE_DETAIL_COLD bool find(const shape& rows, const id_set& selected, uint64 first_rank,
                               uint64 first_id, std::string& name) {
        const uint64 count = selected.size() - first_rank;
        budget_ = count < 4096 ? 4096 : count;
        has_colon_ = false;
        if (is_distinct_by_parts(rows) && (!has_colon_ || rows.left == nullptr)) return false;
        const auto row_at = [&](uint64 i) {
            return static_cast<size_t>(selected[first_rank + i] - first_id);
        };
        return find_among(rows, count, row_at, name);
    }

private:
    /// False means only that it could not be shown cheaply.
    TARE_DETAIL_COLD bool is_distinct_by_parts(const shape& node) {
        if (node.kind == shape::integers) return true;
        if (node.kind == shape::marked) return is_distinct_by_parts(*node.left);
        if (node.kind == shape::product || node.kind == shape::zipped) {
            const bool left = is_distinct_by_parts(*node.left);
            const bool right = is_distinct_by_parts(*node.right);
            return node.kind == shape::product ? left && right : left || right;
        }
        std::string unused;
        if (node.size <= budget_)
            return !find_among(
                node, node.size, [](uint64 i) { return static_cast<size_t>(i); }, unused);
        has_colon_ = true;  // For all that is known.
        return false;
    }

    template <class RowAt>
    bool find_among(const shape& rows, uint64 count, const RowAt& row_at, std::string& name) {
        return find_among(
            rows, count, [](const void* f, uint64 i) { return (*static_cast<const RowAt*>(f))(i); },
            &row_at, name);
    }

    /// Keeps 32 bits of each name's hash, and looks back at the names only when those agree.
    TARE_DETAIL_NOINLINE bool find_among(const shape& rows, uint64 count,
                                         size_t (*row_at)(const void*, uint64), const void* context,
                                         std::string& name) {
        list<unsigned> table;
        table.grow_to(static_cast<size_t>(count + count / 2 + 1));
        row_namer name_of;
        row_namer earlier_name_of;
        for (uint64 i = 0; i < count; ++i) {
            const string_view text = name_of(rows, row_at(context, i));
            const uint64 code = hash(0, text);
            has_colon_ = has_colon_ || text.find(':') != string_view::npos;
            const auto tag = static_cast<unsigned>(code >> 32) | 1U;
            size_t slot = static_cast<unsigned>(code) % table.size();
            for (; table[slot] != 0; slot = slot + 1 == table.size() ? 0 : slot + 1) {
                for (uint64 earlier = 0; table[slot] == tag && earlier < i; ++earlier) {
                    if (earlier_name_of(rows, row_at(context, earlier)) != text) continue;
                    name = text;
                    return true;
                }
            }
            table[slot] = tag;
        }
        return false;
    }

    uint64 budget_ = 0;
    bool has_colon_ = false;
};

}
