// SPDX-License-Identifier: MIT
#pragma once
// Saved logs: merging them into reports, and finding in one what to run again.

#include "gate.hpp"

namespace tare::detail {

TARE_DETAIL_COLD inline int replay(const run_options& options, report_set& reports,
                                   gate& judge) noexcept {
    for (const std::string& path : options.replays) {
        const problem trouble = read_log(path, reports);
        if (trouble.empty()) continue;
        reports.abandon();
        complain(trouble);
        return not_done_as_asked;
    }
    reports.shards().report_missing(reports);
    log_reader findings(reports, "the gate's findings");
    findings.start_between_runs();
    buffered_writer<1024> out(feed_log_reader, &findings);
    judge.judge(out);
    return reports.commit();
}

/// Turns `--rerun-failed` into a `--case` for each row that went wrong or did not run.
class rerun_picker final : public reporter {
public:
    TARE_DETAIL_COLD static problem pick(run_options& options) noexcept {
        rerun_picker picker(options);
        problem trouble = read_log(options.rerun_log, picker);
        if (trouble.empty()) trouble = picker.trouble_;
        if (!trouble.empty() || picker.has_picked_) return trouble;
        if (options.allow_empty) return apply_flag("exclude", "*", options);
        return concat({"no case is selected: none went wrong in ", options.rerun_log});
    }

private:
    explicit rerun_picker(run_options& options) : options_(options) {}

    /// The same seed gives the same rows and the same random values.
    TARE_DETAIL_COLD void begin_run(const run_info& run) noexcept override {
        if (!options_.seed_is_given) apply_flag("seed", run["seed"], options_);
        if (!options_.mode_is_given && run["mode"] == "disabled")
            apply_flag("mode", "disabled", options_);
    }

    TARE_DETAIL_COLD void add_case(const case_result& result) noexcept override {
        if (!went_wrong(result.outcome) && result.outcome != status::not_run) return;
        apply_flag("case", result.name, options_);
        has_picked_ = true;
    }

    /// Such a log cannot say which cases are left to run.
    TARE_DETAIL_COLD void add_gap(string_view message) noexcept override { trouble_ = message; }

    run_options& options_;
    problem trouble_;
    bool has_picked_ = false;
};

}
