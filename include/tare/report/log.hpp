// SPDX-License-Identifier: MIT
#pragma once
// The `log` report: the event stream itself.

#include "results.hpp"

namespace tare::detail {

class log_reporter final : public reporter {
public:
    explicit log_reporter(writer& out) : out_(out) {}

    void add_event(string_view line) override { out_ << line << '\n'; }

private:
    writer& out_;
};

}
