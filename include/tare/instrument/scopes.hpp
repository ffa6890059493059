// SPDX-License-Identifier: MIT
#pragma once
// TARE_SCOPE, TARE_COUNT and `print_summary`.

#include "probes.hpp"

namespace tare {
namespace detail {

/// Whether the source text of a name is a string literal, and so the same at every hit.
template <size_t N>
constexpr bool is_literal(const char (&source)[N]) noexcept {
    for (size_t i = 1; i + 2 < N; ++i) {
        if (source[i] == '"') return false;
    }
    return source[0] == '"';
}

/// `last` is the probe that this site last used on this thread.
template <bool IsLiteral>
TARE_DETAIL_INLINE bool still_serves(const probe& last, const text_view& name) noexcept {
    return TARE_DETAIL_LIKELY(load_relaxed(last.armed_under) == open_scope) &&
           (IsLiteral || last.name() == name);
}

template <bool IsLiteral, class Integer>
TARE_DETAIL_INLINE void count(probe*& last, text_view name, Integer amount) noexcept {
    static_assert(is_integer<Integer> || __is_enum(Integer), "tare: a count is an integer");
    probe* found = last;
    if (!still_serves<IsLiteral>(*found, name)) last = found = &probes.find(name, false);
    store_relaxed(found->total, found->total + static_cast<uint64>(amount));
}

/// Null for a scope nested too deep, whose time stays with the scopes around it.
TARE_DETAIL_NOINLINE inline probe* find_scope(probe*& last, text_view name) noexcept {
    if (open_scope->depth < deepest_scope) return last = &probes.find(name, true);
    probe* unknown = &no_probe;
    count<true>(unknown, "(scopes nested too deep to show)", 1);
    return nullptr;
}

TARE_DETAIL_INLINE void close_scope(probe& scope) noexcept {
    store_relaxed(scope.total, scope.total + os::ticks() * 2 - 1);
    open_scope = scope.parent;
}

template <bool IsLiteral>
class timed_scope {
public:
    [[nodiscard]] TARE_DETAIL_INLINE timed_scope(probe*& last, text_view name) noexcept
        : probe_(last) {
        if (!still_serves<IsLiteral>(*probe_, name)) {
            probe_ = find_scope(last, name);
            if (probe_ == nullptr) return;
        }
        open_scope = probe_;
        store_relaxed(probe_->calls, probe_->calls + 1);
        const uint64 so_far = probe_->total + 1;
        store_relaxed(probe_->total, so_far - os::ticks() * 2);
    }
    TARE_DETAIL_INLINE ~timed_scope() {
        if (probe_ != nullptr) close_scope(*probe_);
    }
    timed_scope(const timed_scope&) = delete;
    timed_scope& operator=(const timed_scope&) = delete;

private:
    probe* probe_;
};

}

/// Writes the tree of scopes and counts so far, with those of ended and running threads. Inside a
/// case, "so far" is since the iteration began.
inline void print_summary(writer& out) {
    detail::snapshot now;
    detail::probes.collect(&now, false);
    if (now.root.first_child == nullptr) out << "tare: no scope or count has been reached\n";
    now.drain(
        [](void* to, const detail::worker_line& line) {
            detail::write_worker_line(*static_cast<writer*>(to), line, 0, false);
        },
        &out);
}

/// The same, to standard output.
inline void print_summary() {
    detail::buffered_writer<512> out(detail::platform::write_output);
    print_summary(out);
    out.flush();
}

}

/// Times the rest of the block, for this thread, under the scope that is open.
#define TARE_SCOPE(...) TARE_DETAIL_ALLOW_COUNTER TARE_DETAIL_SCOPE(TARE_DETAIL_NEW_ID, __VA_ARGS__)

/// Adds an integer to this thread's count of that name, under the scope that is open.
#define TARE_COUNT(name, ...)                                                              \
    do {                                                                                   \
        TARE_DETAIL_LAST_PROBE(tare_last);                                                 \
        ::tare::detail::count<TARE_DETAIL_IS_LITERAL(name)>(tare_last, name, __VA_ARGS__); \
    } while (false)

#define TARE_DETAIL_IS_LITERAL(...) ::tare::detail::is_literal(#__VA_ARGS__)
#define TARE_DETAIL_LAST_PROBE(id) \
    static TARE_DETAIL_THREAD_LOCAL ::tare::detail::probe* id = &::tare::detail::no_probe

#define TARE_DETAIL_SCOPE(id, ...)                                             \
    TARE_DETAIL_COUNTER_TAKEN                                                  \
    TARE_DETAIL_LAST_PROBE(TARE_DETAIL_PASTE(id, _last));                      \
    const ::tare::detail::timed_scope<TARE_DETAIL_IS_LITERAL(__VA_ARGS__)> id( \
        TARE_DETAIL_PASTE(id, _last), __VA_ARGS__)
