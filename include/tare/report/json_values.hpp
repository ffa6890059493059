// SPDX-License-Identifier: MIT
#pragma once
// Strings and numbers as JSON has them.

#include "../core/utf8.hpp"
#include "../os/strings.hpp"
#include "../stats/intervals.hpp"

namespace tare::detail {

inline const char* respell_for_json(char byte) noexcept {
    switch (byte) {
        case '"': return "\\\"";
        case '\\': return "\\\\";
        case '\n': return "\\n";
        case '\r': return "\\r";
        case '\t': return "\\t";
        default: return nullptr;
    }
}

TARE_DETAIL_NOINLINE inline writer& write_string(writer& out, string_view text) noexcept {
    write_visible(out << '"', text, respell_for_json);
    return out << '"';
}

/// What is not finite is `null`, since strict parsers take nothing else.
TARE_DETAIL_COLD inline writer& write_number(writer& out, double value) noexcept {
    char digits[32];
    const char* const end = std::to_chars(digits, digits + sizeof digits, value).ptr;
    return end[-1] <= '9' && value < unbounded
               ? out << text_view(digits, static_cast<size_t>(end - digits))
               : out << "null";
}

/// A member that follows another.
TARE_DETAIL_COLD inline writer& write_member(writer& out, const char* key, double value) noexcept {
    return write_number(out << ", \"" << key << "\": ", value);
}

TARE_DETAIL_COLD inline writer& write_member(writer& out, const char* key,
                                             string_view text) noexcept {
    return write_string(out << ", \"" << key << "\": ", text);
}

}
