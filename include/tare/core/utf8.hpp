// SPDX-License-Identifier: MIT
#pragma once
// Any bytes as text that a terminal, XML 1.0 and JSON all accept.

#include "writer.hpp"

namespace tare::detail {

/// The length of the printable UTF-8 character that `text` starts with, or 0 if there is none.
inline size_t printable_length(text_view text) noexcept {
    const auto lead = static_cast<unsigned char>(text.data[0]);
    if (lead < 0x80) return lead >= ' ' && lead != 0x7f ? 1 : 0;
    const size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc0 || lead > 0xf4 || text.size < length) return 0;
    unsigned long code = lead & (0x7fU >> length);
    for (size_t i = 1; i < length; ++i) {
        const auto next = static_cast<unsigned char>(text.data[i]);
        if ((next & 0xc0) != 0x80) return 0;
        code = code << 6 | (next & 0x3fU);
    }
    // Overlong forms, and the C1 controls with them.
    const unsigned long least = length == 2 ? 0xa0 : length == 3 ? 0x800 : 0x10000;
    const bool surrogate = code >= 0xd800 && code <= 0xdfff;
    const bool banned_in_xml = code == 0xfffe || code == 0xffff;
    return code < least || code > 0x10ffff || surrogate || banned_in_xml ? 0 : length;
}

/// How a format spells one ASCII byte, or null for "as it is, if it is printable".
using respell_fn = const char* (*)(char byte);

/// Writes `text` with each byte that is not printable UTF-8 as the visible text `\xNN`.
TARE_DETAIL_NOINLINE inline void write_visible(writer& out, text_view text,
                                               respell_fn respell = nullptr) {
    size_t clean_from = 0;
    for (size_t at = 0; at < text.size;) {
        const char byte = text.data[at];
        // No format respells a letter or a digit.
        if ((byte >= 'a' && byte <= 'z') || (byte >= '0' && byte <= '9')) {
            ++at;
            continue;
        }
        const char* spelling = respell != nullptr ? respell(byte) : nullptr;
        const size_t length = printable_length({text.data + at, text.size - at});
        if (spelling == nullptr && length != 0) {
            at += length;
            continue;
        }
        out << text_view(text.data + clean_from, at - clean_from);
        if (spelling != nullptr) {
            out << spelling;
        } else {
            const char* backslash = respell != nullptr ? respell('\\') : nullptr;
            out << (backslash != nullptr ? backslash : "\\") << 'x';
            out.digits(static_cast<unsigned char>(byte), 16, 2);
        }
        clean_from = ++at;
    }
    out << text_view(text.data + clean_from, text.size - clean_from);
}

}
