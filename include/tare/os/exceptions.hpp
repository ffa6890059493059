// SPDX-License-Identifier: MIT
#pragma once
// The engine's only use of exceptions. Each variant has its own namespace, so files built with
// and without them link into one program.

#include <cxxabi.h>

#include <exception>
#include <typeinfo>

#include "../check/throws.hpp"
#include "strings.hpp"

namespace tare::detail::os {

#ifdef __cpp_exceptions
inline namespace with_exceptions {

/// Calls `body`. A stray exception goes to `on_stray`, inside its handler; or on, if that is null.
inline void call_catching(void (*body)(void*), void (*on_stray)(void*), void* context) {
    try {
        if (on_stray == nullptr) return body(context);
        try {
            body(context);
        } catch (const case_ended&) {
        } catch (...) {
            on_stray(context);
        }
    } catch (const case_ended&) {
    }
}

/// Returns only if it cannot throw.
inline void throw_case_ended() { throw case_ended{}; }

TARE_DETAIL_COLD inline void write_exception_message(writer& out) {
    try {
        throw;
    } catch (const std::exception& error) {
        out << ": " << error.what();
    } catch (const std::string& text) {
        out << ": " << text;
    } catch (const char* text) {
        out << ": " << text_of(text);
    } catch (...) {
    }
}

}
#else
inline namespace without_exceptions {

inline void call_catching(void (*body)(void*), void (*)(void*), void* context) { body(context); }
inline void throw_case_ended() {}
inline void write_exception_message(writer&) {}

}
#endif

inline bool is_handling_exception() noexcept {
    return abi::__cxa_current_exception_type() != nullptr;
}

/// Writes the type and message of the exception that is being handled.
TARE_DETAIL_COLD inline void describe_current_exception(writer& out) {
    const std::type_info* const type = abi::__cxa_current_exception_type();
    const char* const mangled = type != nullptr ? type->name() : "a foreign exception";
    char* const name = abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr);
    out << (name != nullptr ? name : mangled);
    std::free(name);
    write_exception_message(out);
}

}
