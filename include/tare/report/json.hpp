// SPDX-License-Identifier: MIT
#pragma once
// The `json` report. docs/reports.md describes its fields.

#include "../core/utf8.hpp"
#include "../stats/sort.hpp"
#include "results.hpp"

namespace tare::detail {

class json_reporter final : public reporter {
public:
    explicit json_reporter(writer& out) : out_(out) {}

    TARE_DETAIL_COLD void begin_run(const run_info& run) noexcept override {
        if (runs_++ == 0) return open_document(run);
        string_writer later(later_contexts_);
        write_context(later << (runs_ > 2 ? ",\n" : "\n"), run);
    }

    void add_case(const case_result& result) override {
        out_ << (has_cases_ ? ",\n{\"id\": " : "\n{\"id\": ") << result.id;
        has_cases_ = true;
        write_string(out_ << ", \"name\": ", result.name);
        out_ << ", \"status\": \"" << name_of(result.outcome);
        write_seconds(out_ << "\", \"seconds\": ", result.nanoseconds);
        write_string(out_ << ", \"file\": ", result.file) << ", \"line\": " << result.line;
        if (!result.mode.empty()) write_string(out_ << ", \"mode\": ", result.mode);
        if (!result.reason.empty()) write_string(out_ << ", \"reason\": ", result.reason);
        if (!result.output.empty()) write_string(out_ << ", \"output\": ", result.output);
        if (runs_ > 1) out_ << ", \"run\": " << runs_ - 1;
        if (result.failure_count != 0) out_ << ", \"failure_count\": " << result.failure_count;
        out_ << ", \"failures\": [";
        if (!result.failures.empty()) write_failures(result);
        out_ << "], \"measurements\": [";
        const bool wrote_scopes = !result.scopes.empty() && write_scopes(result);
        if (result.timing.samples != 0) write_timing(result.timing, wrote_scopes);
        out_ << "]}";
    }

    TARE_DETAIL_COLD void finish(const run_totals& totals) noexcept override {
        if (runs_ == 0) open_document({});
        out_ << "\n],\n";
        if (runs_ > 1) out_ << "\"later_runs\": [" << later_contexts_ << "\n],\n";
        out_ << "\"summary\": {\"cases\": " << totals.cases;
        for (size_t i = 0; i < status_count; ++i)
            out_ << ", \"" << status_names[i] << "\": " << totals.by_status[i];
        write_seconds(out_ << ", \"seconds\": ", totals.nanoseconds);
        out_ << ", \"exit_status\": " << static_cast<int>(totals.exit) << ", \"errors\": [";
        for (const std::string& error : totals.errors)
            write_string(out_ << (&error == totals.errors.begin() ? "" : ", "), error);
        out_ << "]}}\n";
    }

private:
    static const char* respell(char byte) {
        switch (byte) {
            case '"': return "\\\"";
            case '\\': return "\\\\";
            case '\n': return "\\n";
            case '\r': return "\\r";
            case '\t': return "\\t";
            default: return nullptr;
        }
    }

    TARE_DETAIL_NOINLINE static writer& write_string(writer& out, string_view text) noexcept {
        write_visible(out << '"', text, respell);
        return out << '"';
    }

    TARE_DETAIL_COLD static void write_context(writer& out, const run_info& run) noexcept {
        out << '{';
        for (size_t i = 0; i + 1 < run.context.size(); i += 2) {
            const string_view key = run.context[i];
            write_string(out << (i == 0 ? "" : ", "), key) << ": ";
            uint64 number = 0;
            const bool is_number =
                key == "seed" || key == "iterations" || key == "jobs" || key == "cores";
            is_number&& parse_integer(run.context[i + 1], number)
                ? out << number
                : write_string(out, run.context[i + 1]);
        }
        out << '}';
    }

    TARE_DETAIL_COLD void open_document(const run_info& run) noexcept {
        write_context(out_ << "{\"format\": 1,\n\"context\": ", run);
        out_ << ",\n\"cases\": [";
    }

    TARE_DETAIL_COLD void write_failures(const case_result& result) noexcept {
        for (const failure_result& each : result.failures) {
            write_string(
                out_ << (&each == result.failures.begin() ? "{\"file\": " : ", {\"file\": "),
                each.file);
            write_string(out_ << ", \"line\": " << each.line << ", \"message\": ", each.message)
                << '}';
        }
    }

    void write_timing(const timing_result& timing, bool follows_another) {
        out_ << (follows_another ? ", " : "")
             << "{\"name\": \"wall_clock_time\", \"instrument\": \"" << wall_clock_instrument;
        write_seconds(out_ << "\", \"unit\": \"s\", \"median\": ", timing.median)
            << ", \"samples\": " << timing.samples;
        if (timing.samples > 1) {
            write_seconds(out_ << ", \"min\": ", timing.min);
            write_seconds(out_ << ", \"max\": ", timing.max);
            write_seconds(out_ << ", \"mean\": ", timing.mean);
            write_seconds(out_ << ", \"deviation\": ", timing.deviation);
        }
        out_ << '}';
    }

    /// Returns whether it wrote any: a scope that only holds others has no measurement.
    TARE_DETAIL_COLD bool write_scopes(const case_result& result) noexcept {
        bool wrote = false;
        strings paths;
        for (const worker_line& line : result.scopes) {
            paths.shrink_to(line.depth);
            append(paths,
                   paths.empty() ? concat({line.name}) : concat({paths.back(), "/", line.name}));
            const summary<int64> all = line.summarise();
            if (all.workers == 0) continue;
            write_string(out_ << (wrote ? ", {\"name\": " : "{\"name\": "), paths.back());
            wrote = true;
            out_ << ", \"instrument\": \""
                 << (line.is_time ? wall_clock_instrument : count_instrument) << "\", \"unit\": \""
                 << (line.is_time ? "s" : "count");
            write_figure("\", \"median\": ", line,
                         line.value_count != 0 ? median_of(line) : all.average());
            out_ << ", \"workers\": [";
            const char* separator = "";
            line.for_each_worker([&](const int64* value) {
                value != nullptr ? write_value(separator, line, *value)
                                 : out_ << separator << "null";
                separator = ", ";
            });
            write_real("], \"imbalance\": ", all.imbalance());
            if (all.straggler < most_distinct_workers) out_ << ", \"straggler\": " << all.straggler;
            write_spread(line, all);
            if (line.is_time) out_ << ", \"calls\": " << line.calls;
            if (line.folded.workers != 0) {
                out_ << ", \"later_workers\": {\"count\": " << line.folded.workers;
                write_spread(line, line.folded);
                out_ << '}';
            }
            out_ << '}';
        }
        return wrote;
    }

    TARE_DETAIL_COLD void write_spread(const worker_line& line,
                                       const summary<int64>& values) noexcept {
        write_value(", \"min\": ", line, values.min);
        write_figure(", \"mean\": ", line, values.average());
        write_value(", \"max\": ", line, values.max);
        values.overflowed ? write_figure(", \"sum\": ", line, values.real_sum)
                          : write_value(", \"sum\": ", line, values.sum);
    }

    TARE_DETAIL_COLD static double median_of(const worker_line& line) noexcept {
        double values[most_distinct_workers];
        for (size_t i = 0; i < line.value_count; ++i)
            values[i] = static_cast<double>(line.values[i].value);
        return sort_for_median(values, line.value_count);
    }

    /// Counts stay integers, which a double could not hold exactly.
    TARE_DETAIL_COLD writer& write_value(const char* before, const worker_line& line,
                                         int64 value) noexcept {
        return line.is_time ? write_figure(before, line, static_cast<double>(value))
                            : out_ << before << value;
    }

    writer& write_figure(const char* before, const worker_line& line, double value) {
        return write_real(before, line.is_time ? value / 1e9 : value);
    }

    /// Every real here is finite: it is made from integers, with no division by zero.
    TARE_DETAIL_COLD writer& write_real(const char* before, double value) noexcept {
        char digits[32];
        const char* const end = std::to_chars(digits, digits + sizeof digits, value).ptr;
        return out_ << before << text_view(digits, static_cast<size_t>(end - digits));
    }

    writer& out_;
    std::string later_contexts_;
    uint64 runs_ = 0;
    bool has_cases_ = false;
};

}
