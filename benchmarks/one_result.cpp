// SPDX-License-Identifier: MIT
// "tare KIND" or "gbench KIND": one kernel's time, with default settings. Both tools call the very
// same code, since where it lies can change its time by more than they differ.

#include <benchmark/benchmark.h>

#include <tare/tare.hpp>

#include <chrono>
#include <functional>

#include "kernels.hpp"

namespace {

struct value_printer : benchmark::BenchmarkReporter {
    bool ReportContext(const Context&) override { return true; }
    void ReportRuns(const std::vector<Run>& runs) override {
        std::printf("value %.4f\n", runs[0].GetAdjustedRealTime());
    }
};

std::function<void()> body;

void in_google_benchmark(benchmark::State& state) {
    while (state.KeepRunning()) body();
}

BENCHMARK(in_google_benchmark);

}

int main(int, char** argv) {
    kernels data(argv[2]);
    int units = 1000;
    tare::keep(units);
    with_kernel(argv[2],
                [&](auto kernel) { body = [&, kernel] { tare::keep(kernel(data, units)); }; });
    value_printer printer;
    const auto start = std::chrono::steady_clock::now();
    if (std::string(argv[1]) == "tare") {
        std::printf("value %.4f\n", tare::bench("kernel", body).median * 1e9);
    } else {
        benchmark::RunSpecifiedBenchmarks(&printer);
    }
    std::printf("seconds %.6f\n",
                std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}
