// SPDX-License-Identifier: MIT
#pragma once
// The `tap` report, in version 13, which both Meson and `prove` read.

#include "../core/utf8.hpp"
#include "changes.hpp"

namespace tare::detail {

class tap_reporter final : public reporter {
public:
    explicit tap_reporter(writer& out) : out_(out) {}

    void add_case(const case_result& result) override {
        const bool is_known_failure = result.outcome == status::expected_failure;
        write_point(!went_wrong(result.outcome) && !is_known_failure, result.name);
        // An unexpected pass is no "ok # TODO", which the readers would let through.
        if (is_known_failure) {
            write_text(out_ << " # TODO ", result.reason);
        } else if (result.outcome != status::passed && !went_wrong(result.outcome)) {
            write_text(out_ << " # SKIP " << name_of(result.outcome) << ": ", result.reason);
        }
        out_ << '\n';
        if (!result.failures.empty()) write_comment(failures_as_text(result));
        if (!result.output.empty()) write_comment(result.output);
    }

    TARE_DETAIL_COLD void add_error(exit_status, string_view message) noexcept override {
        write_point(false, "(run error)");
        out_ << '\n';
        write_comment(message);
    }

    TARE_DETAIL_COLD void add_change(const change_result& change) noexcept override {
        if (!change.is_bad()) return;
        write_point(false, concat({"(gate) ", measurement_name(change.case_name, change.name)}));
        out_ << '\n';
        write_comment(describe(change));
    }

    TARE_DETAIL_COLD void finish(const run_totals&) noexcept override {
        if (points_ == 0) out_ << version_line;
        out_ << "1.." << points_ << (points_ == 0 ? " # SKIP no case was selected\n" : "\n");
    }

private:
    static constexpr const char* version_line = "TAP version 13\n";

    /// Meson takes "\# SKIP" for a directive in spite of the backslash, so no '#' may remain.
    static void write_text(writer& out, string_view text) {
        write_visible(out, text, [](char byte) { return byte == '#' ? "\\x23" : nullptr; });
    }

    TARE_DETAIL_NOINLINE void write_point(bool ok, string_view name) noexcept {
        if (points_ == 0) out_ << version_line;
        write_text(out_ << (ok ? "ok " : "not ok ") << ++points_ << " - ", name);
    }

    TARE_DETAIL_COLD void write_comment(string_view text) noexcept {
        while (!text.empty()) {
            write_visible(out_ << "# ", take_until(text, '\n'));
            out_ << '\n';
        }
    }

    writer& out_;
    uint64 points_ = 0;
};

}
