// SPDX-License-Identifier: MIT
#pragma once
// The `gbench` report: benchmarks in the JSON that Google Benchmark's own tools read.

#include "changes.hpp"
#include "json_values.hpp"

namespace tare::detail {

class gbench_reporter final : public reporter {
public:
    explicit gbench_reporter(writer& out) : out_(out) {}

    TARE_DETAIL_COLD void begin_run(const run_info& run) noexcept override {
        if (has_begun_) return;
        has_begun_ = true;
        uint64 cores = 0;
        parse_integer(run["cores"], cores);
        write_string(out_ << "{\"context\": {\"date\": ", run["date"]);
        write_member(out_, "host_name", run["host"]);
        write_member(out_, "executable", run["program"]) << ", \"num_cpus\": " << cores;
        out_ << ", \"json_schema_version\": 1},\n\"benchmarks\": [";
    }

    void add_case(const case_result& result) override {
        if (!result.benchmarks.empty()) write_benchmarks(result);
    }

    TARE_DETAIL_COLD void finish(const run_totals&) noexcept override {
        begin_run({});
        out_ << "\n]}\n";
    }

private:
    /// One entry each: samples from one process are not the repetitions that its U test wants.
    TARE_DETAIL_COLD void write_benchmarks(const case_result& result) noexcept {
        for (const bench_record& each : result.benchmarks) {
            if (!each.has_timing()) continue;
            const bench_result& timed = each.result;
            const std::string name = measurement_name(result.name, each.name);
            write_string(out_ << (written_ == 0 ? "\n{\"name\": " : ",\n{\"name\": "), name);
            write_member(out_, "run_name", name)
                << ", \"family_index\": " << written_++
                << ", \"per_family_instance_index\": 0, \"run_type\": \"iteration\", "
                   "\"repetitions\": 1, \"repetition_index\": 0, \"threads\": "
                << (timed.workers.size() != 0 ? timed.workers.size() : 1)
                << ", \"iterations\": " << timed.samples * timed.calls_per_sample;
            write_member(out_, "real_time", timed.median * 1e9);
            write_member(out_, "cpu_time", timed.cpu * 1e9) << ", \"time_unit\": \"ns\"";
            for (const auto& rate : bench_rates) {
                if (timed.*rate.per_call > 0 && timed.median > 0)
                    write_member(out_, rate.name, timed.*rate.per_call / timed.median);
            }
            out_ << '}';
        }
    }

    writer& out_;
    uint64 written_ = 0;
    bool has_begun_ = false;
};

}
