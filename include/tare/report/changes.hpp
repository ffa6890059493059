// SPDX-License-Identifier: MIT
#pragma once
// How a change against an older build or a baseline is put into words.

#include "../bench/events.hpp"
#include "../bench/table.hpp"
#include "results.hpp"

namespace tare::detail {

/// A fixture's benchmark is named after its case, which need not be said twice.
TARE_DETAIL_COLD inline std::string measurement_name(string_view case_name,
                                                     string_view name) noexcept {
    const string_view base = case_name.substr(0, case_name.find('@'));
    const bool repeats = base.size() >= name.size() &&
                         base.substr(base.size() - name.size()) == name &&
                         (base.size() == name.size() || base[base.size() - name.size() - 1] == '/');
    return concat({case_name, repeats ? "" : "/", repeats ? "" : name});
}

TARE_DETAIL_COLD inline const char* outcome_of(const change_result& change) noexcept {
    if (change.state != change_result::judged) return change_state_names[change.state];
    if (change.is_count)
        return change.after > change.before   ? "more"
               : change.after < change.before ? "fewer"
                                              : "same";
    return verdict_names[static_cast<size_t>(change.found.verdict)];
}

TARE_DETAIL_COLD inline std::string describe(const change_result& change) noexcept {
    std::string text;
    string_writer out(text);
    if (change.state != change_result::judged) {
        out << outcome_of(change)
            << (change.state == change_result::added ? ": no baseline to compare with" : "");
    } else if (change.is_count) {
        out << outcome_of(change) << ": from " << change.before << " to " << change.after;
    } else {
        write_verdict(out, change.found);
        write_time(out << "; from ", static_cast<double>(change.before) / femtoseconds_per_second);
        write_time(out << " to ", static_cast<double>(change.after) / femtoseconds_per_second);
    }
    if (!change.note.empty()) out << "; " << change.note;
    write_doubts(out, change.found.doubts, "; warning: ", "");
    out.flush();
    return text;
}

TARE_DETAIL_COLD inline void write_growth(writer& out, const growth& fit) noexcept {
    write_time(out << "O(" << fit.order << "), about ", fit.coefficient) << " * " << fit.order;
    write_percent(out << ", off by ", fit.error);
}

}
