// SPDX-License-Identifier: MIT
#pragma once
// A view of bytes that does not cost what <string_view> does.

#include "compiler.hpp"
#include "traits.hpp"

namespace tare {

/// Bytes owned by someone else. Converts from a C string, `std::string` or `std::string_view`.
struct text_view {
    const char* data = "";
    detail::size_t size = 0;

    constexpr text_view() noexcept = default;
    TARE_DETAIL_INLINE constexpr text_view(const char* first, detail::size_t length) noexcept
        : data(first), size(length) {}
    TARE_DETAIL_INLINE constexpr text_view(const char* c_string) noexcept
        : data(c_string), size(__builtin_strlen(c_string)) {}
    template <class String, class = typename String::traits_type>
    constexpr text_view(const String& string) noexcept : data(string.data()), size(string.size()) {}

    friend bool operator==(text_view a, text_view b) noexcept {
        return a.size == b.size && (a.size == 0 || __builtin_memcmp(a.data, b.data, a.size) == 0);
    }
};

}
