// SPDX-License-Identifier: MIT
#pragma once
// How a case can end.

#include "traits.hpp"

namespace tare::detail {

enum class status : unsigned char {
    passed,
    failed,
    crashed,
    timed_out,
    expected_failure,
    unexpected_pass,
    skipped,
    disabled,
    not_run,
};

/// As spelt in logs and JSON, in the order of the enumeration.
inline constexpr const char* status_names[] = {"passed",    "failed",           "crashed",
                                               "timed_out", "expected_failure", "unexpected_pass",
                                               "skipped",   "disabled",         "not_run"};
inline constexpr size_t status_count = sizeof status_names / sizeof *status_names;

constexpr const char* name_of(status outcome) noexcept {
    return status_names[static_cast<size_t>(outcome)];
}

/// Whether a case that ends this way makes the run fail.
constexpr bool went_wrong(status outcome) noexcept {
    return outcome == status::failed || outcome == status::crashed ||
           outcome == status::timed_out || outcome == status::unexpected_pass;
}

/// Exit statuses, in rising order of precedence.
enum exit_status : int { all_is_well = 0, case_went_wrong = 1, not_done_as_asked = 2 };

}
