// SPDX-License-Identifier: MIT
#pragma once
// Checks on exceptions.

#include "check.hpp"

namespace tare::detail {

/// Ends a case. It is no `std::exception`, so that the code under test does not swallow it.
struct TARE_DETAIL_SHARED case_ended {
    /// How many are in flight on this thread: `std::terminate` tells a fatal check by it.
    static inline TARE_DETAIL_THREAD_LOCAL int in_flight = 0;

    case_ended() noexcept { ++in_flight; }
    case_ended(const case_ended&) noexcept { ++in_flight; }
    case_ended& operator=(const case_ended&) = delete;
    ~case_ended() { --in_flight; }
};

/// Stands for "no exception is wanted": nothing throws one.
struct no_exception {};
/// Stands for "any exception will do".
struct any_exception {};

/// Call this inside the handler if `thrown`, so that the exception can be described.
TARE_DETAIL_COLD inline void fail_throws(const char* file, const char* site, bool thrown) {
    fail_check(file, site, lazily([thrown](writer& out) {
                   const runner_hooks* const hooks = runner();
                   if (!thrown) {
                       out << "it threw nothing";
                   } else if (hooks != nullptr) {
                       hooks->describe_current_exception(out << "it threw ");
                   } else {
                       out << "it threw an unwanted exception";
                   }
               }));
}

}

#ifdef __cpp_exceptions

#define TARE_DETAIL_THROWS(then, Type, text, ...)                                    \
    do {                                                                             \
        try {                                                                        \
            static_cast<void>((__VA_ARGS__));                                        \
            if constexpr (!::tare::detail::is_same<::tare::detail::bare<Type>,       \
                                                   ::tare::detail::no_exception>) {  \
                ::tare::detail::fail_throws(TARE_DETAIL_SITE(then, text), false);    \
            }                                                                        \
        } catch (const ::tare::detail::case_ended&) {                                \
            throw;                                                                   \
        } catch (const ::tare::detail::bare<Type>&) {                                \
        } catch (...) {                                                              \
            if constexpr (!::tare::detail::is_same<::tare::detail::bare<Type>,       \
                                                   ::tare::detail::any_exception>) { \
                ::tare::detail::fail_throws(TARE_DETAIL_SITE(then, text), true);     \
            }                                                                        \
        }                                                                            \
    } while (false)

#else

#define TARE_DETAIL_THROWS(...)                                              \
    static_assert(false,                                                     \
                  "tare: this check needs exceptions; guard it with #ifdef " \
                  "__cpp_exceptions")

#endif

/// Checks that the expression throws a `Type`, or something derived from it.
#define TARE_CHECK_THROWS_AS(Type, ...) \
    TARE_DETAIL_THROWS(TARE_DETAIL_GO_ON, Type, #__VA_ARGS__ " throws " #Type, __VA_ARGS__)
#define TARE_REQUIRE_THROWS_AS(Type, ...) \
    TARE_DETAIL_THROWS(TARE_DETAIL_FATAL, Type, #__VA_ARGS__ " throws " #Type, __VA_ARGS__)

/// Checks that the expression throws anything.
#define TARE_CHECK_THROWS(...)                                                                   \
    TARE_DETAIL_THROWS(TARE_DETAIL_GO_ON, ::tare::detail::any_exception, #__VA_ARGS__ " throws", \
                       __VA_ARGS__)
#define TARE_REQUIRE_THROWS(...)                                                                 \
    TARE_DETAIL_THROWS(TARE_DETAIL_FATAL, ::tare::detail::any_exception, #__VA_ARGS__ " throws", \
                       __VA_ARGS__)

/// Checks that the expression does not throw.
#define TARE_CHECK_NOTHROW(...)                                         \
    TARE_DETAIL_THROWS(TARE_DETAIL_GO_ON, ::tare::detail::no_exception, \
                       #__VA_ARGS__ " does not throw", __VA_ARGS__)
#define TARE_REQUIRE_NOTHROW(...)                                       \
    TARE_DETAIL_THROWS(TARE_DETAIL_FATAL, ::tare::detail::no_exception, \
                       #__VA_ARGS__ " does not throw", __VA_ARGS__)
