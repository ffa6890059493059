// SPDX-License-Identifier: MIT
#pragma once
// One scope or count, with a value for each worker, and how a person is shown it.

#include "summary.hpp"

namespace tare::detail {

/// Threads stay distinct up to here; later ones are folded together.
inline constexpr size_t most_distinct_workers = 1024;
/// A details line longer than this is shown only on request.
inline constexpr size_t most_detailed_workers = 16;

struct worker_value {
    size_t worker;
    int64 value;
};

struct worker_line {
    size_t depth = 0;
    text_view name;
    bool is_time = false;  ///< Or else a count.
    uint64 calls = 0;
    size_t workers = 0;  ///< Distinct workers in the whole tree, whether or not they got here.
    const worker_value* values = nullptr;  ///< By rising worker.
    size_t value_count = 0;
    summary<int64> folded;
    double nanoseconds_per_unit = 1;

    summary<int64> summarise() const noexcept {
        summary<int64> all;
        for (size_t i = 0; i < value_count; ++i)
            all.add(summary<int64>::of(values[i].worker, values[i].value));
        summary<int64> rest = folded;
        rest.straggler = most_distinct_workers;
        all.add(rest);
        return all;
    }

    /// Calls `visit` with each worker's value, or null where it has none.
    template <class Visit>
    void for_each_worker(Visit visit) const {
        for (size_t worker = 0, next = 0; worker < workers; ++worker) {
            const bool is_set = next < value_count && values[next].worker == worker;
            visit(is_set ? &values[next++].value : nullptr);
        }
    }
};

struct time_unit {
    const char* name;
    number_style style;
};

/// The largest unit in which `nanoseconds` is at least 1.
inline time_unit unit_for(double nanoseconds) noexcept {
    if (nanoseconds >= 1e9) return {"s", {true, 1e-9, 2, 0}};
    if (nanoseconds >= 1e6) return {"ms", {true, 1e-6, 2, 0}};
    if (nanoseconds >= 1e3) return {"us", {true, 1e-3, 2, 0}};
    return {"ns", {true, 1, 0, 0}};
}

/// Writes whole lines, each indented by the line's depth and `margin`.
TARE_DETAIL_COLD inline void write_worker_line(writer& out, const worker_line& line, size_t margin,
                                               bool always_detail) {
    const summary<int64> all = line.summarise();
    const size_t indent = margin + 2 * line.depth;
    write_spaces(out, indent);
    out << line.name;
    if (all.workers == 0) {
        out << '\n';
        return;
    }
    time_unit unit = unit_for(static_cast<double>(all.max) * line.nanoseconds_per_unit);
    unit.style.scale *= line.nanoseconds_per_unit;
    if (line.nanoseconds_per_unit < 1) unit.style.decimals = 2;
    const number_style style = line.is_time ? unit.style : number_style{false, 1, 1, 0};
    if (line.is_time) out << " (" << unit.name << ')';
    pad_title(out << ':', indent - margin + line.name.size +
                              (line.is_time ? text_view(unit.name).size + 4 : 1));
    write_summary(out, all, style, true);
    if (all.workers > 1) {
        write_real(out << ", Imbalance: ", all.imbalance(), {true, 1, 2, 0});
        if (all.straggler == most_distinct_workers) {
            out << ", Straggler: a later worker";
        } else if (all.max != all.min) {
            out << ", Straggler: worker " << all.straggler;
        }
    }
    if (line.calls != 0) out << ", Calls: " << line.calls;
    out << '\n';
    if (line.workers > 1 && (always_detail || line.workers <= most_detailed_workers)) {
        write_spaces(out, margin + title_columns);
        out << " By worker:";
        line.for_each_worker([&](const int64* value) { write_detail(out, value, style); });
        out << '\n';
    }
    if (line.folded.workers != 0) {
        write_spaces(out, margin + title_columns);
        write_summary(out << " Workers after the first " << most_distinct_workers << ':',
                      line.folded, style, true);
        out << '\n';
    }
}

}
