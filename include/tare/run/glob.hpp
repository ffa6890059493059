// SPDX-License-Identifier: MIT
#pragma once
// Patterns for names: `*` is any text, `?` is one character, and all else is itself.

#include "../os/strings.hpp"

namespace tare::detail {

/// With `text_goes_on`, says whether some text that starts with `text` could match.
TARE_DETAIL_NOINLINE inline bool glob_matches(string_view pattern, string_view text,
                                              bool text_goes_on = false) noexcept {
    const auto after_character = [&](size_t at) {
        while (++at < text.size() && (text[at] & 0xc0) == 0x80) {
        }
        return at;
    };
    // Only the latest star is ever reconsidered, which keeps the time quadratic at worst.
    size_t after_star = string_view::npos;
    size_t star_reach = 0;
    size_t at = 0;
    for (size_t read = 0; read < text.size();) {
        const bool has_more = at < pattern.size();
        if (has_more && pattern[at] == '*') {
            after_star = ++at;
            star_reach = read;
            if (text_goes_on || at == pattern.size()) return true;
        } else if (has_more && (pattern[at] == '?' || pattern[at] == text[read])) {
            read = pattern[at++] == '?' ? after_character(read) : read + 1;
        } else if (after_star != string_view::npos) {
            at = after_star;
            read = star_reach = after_character(star_reach);
        } else {
            return false;
        }
    }
    return text_goes_on || pattern.find_first_not_of('*', at) == string_view::npos;
}

}
