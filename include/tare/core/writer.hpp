// SPDX-License-Identifier: MIT
#pragma once
// Buffered text output with no heap, stream or locale.

#include "compiler.hpp"
#include "text.hpp"

namespace tare {

/// Collects text in a buffer that it does not own. A full buffer goes to `spill`; without one,
/// further text is dropped and `overflowed()` says so.
class writer {
public:
    using spill_fn = void (*)(void* context, text_view bytes);

    TARE_DETAIL_INLINE writer(char* buffer, detail::size_t capacity, spill_fn spill = nullptr,
                              void* context = nullptr) noexcept
        : buffer_(buffer), capacity_(capacity), spill_(spill), context_(context) {}
    writer(const writer&) = delete;
    writer& operator=(const writer&) = delete;

    TARE_DETAIL_NOINLINE writer& operator<<(text_view text) {
        while (TARE_DETAIL_UNLIKELY(text.size > capacity_ - size_)) {
            const detail::size_t room = capacity_ - size_;
            __builtin_memcpy(buffer_ + size_, text.data, room);
            size_ = capacity_;
            overflowed_ = spill_ == nullptr;
            if (overflowed_) return *this;
            flush();
            text.data += room;
            text.size -= room;
        }
        if (text.size != 0) __builtin_memcpy(buffer_ + size_, text.data, text.size);
        size_ += text.size;
        return *this;
    }

    TARE_DETAIL_NOINLINE writer& operator<<(const char* text) { return *this << text_view(text); }

    TARE_DETAIL_NOINLINE writer& operator<<(char byte) {
        if (TARE_DETAIL_UNLIKELY(size_ == capacity_)) return *this << text_view(&byte, 1);
        buffer_[size_++] = byte;
        return *this;
    }

    template <class Integer, detail::only_if<detail::is_integer<Integer>> = 0>
    TARE_DETAIL_INLINE writer& operator<<(Integer value) {
        static_assert(sizeof value <= sizeof(detail::uint64), "use tare::print for wide integers");
        if constexpr (detail::is_signed<Integer>) {
            if (value < 0) return (*this << '-').digits(0 - static_cast<detail::uint64>(value));
        }
        return digits(static_cast<detail::uint64>(value));
    }

    /// Reals go through `tare::print`; here they would silently become a `char`.
    writer& operator<<(double) = delete;

    /// Writes `value` in `base` (up to 16), padded with zeros to `width` digits (up to 20).
    TARE_DETAIL_NOINLINE writer& digits(detail::uint64 value, unsigned base = 10, int width = 1) {
        char text[64];
        char* first = text + sizeof text;
        for (; value != 0 || width > 0; --width) {
            // Spelt out for base 10, where the compiler can replace the division.
            const detail::uint64 rest = base == 10 ? value / 10 : value / base;
            *--first = "0123456789abcdef"[value - rest * base];
            value = rest;
        }
        return *this << text_view(first, static_cast<detail::size_t>(text + sizeof text - first));
    }

    /// Hands what is buffered to `spill`, which must have been given.
    void flush() {
        const detail::size_t size = size_;
        size_ = 0;
        if (size != 0) spill_(context_, text_view(buffer_, size));
    }

    text_view buffered() const noexcept { return {buffer_, size_}; }
    bool overflowed() const noexcept { return overflowed_; }

private:
    char* buffer_;
    detail::size_t capacity_;
    spill_fn spill_;
    void* context_;
    detail::size_t size_ = 0;
    bool overflowed_ = false;
};

namespace detail {

/// A writer with its own buffer.
template <size_t Capacity>
class buffered_writer : public writer {
public:
    explicit buffered_writer(spill_fn spill = nullptr, void* context = nullptr) noexcept
        : writer(storage_, Capacity, spill, context) {}

private:
    char storage_[Capacity];
};

}
}
