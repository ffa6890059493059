// SPDX-License-Identifier: MIT
#pragma once
// Each thread's own tree of scopes and counts, and the list of those trees.
//
// A site remembers, for each thread, the probe it last used. If that probe is armed under the open
// scope, a hit is a compare and an add. Otherwise it is looked up, still without a lock. Only
// arming takes the lock: once for a probe, and again after each reset. A reset disarms, so its cost
// and a snapshot's follow the probes used since the last one, and neither writes another thread's
// totals.

#include "tally.hpp"

namespace tare::detail {

inline constexpr unsigned deepest_scope = 256;

struct probe_totals {
    const void* armed_under;  ///< The parent while armed, else null.
    /// A count's sum. For a scope, ticks times two; while it is open, less twice its start, plus
    /// one. One word thus gives another thread the time so far, with no torn read.
    uint64 total;
    uint64 calls;
};

struct probe : probe_totals, name_tree<probe> {
    probe* next_armed;
    probe* next_owned;
};

struct thread_probes {
    probe root;
    probe* first_armed;
    probe* last_armed;
    probe* owned;
    thread_probes* earlier;
    thread_probes* later;
    bool has_ended;
};

/// Where every site and thread starts: it is never armed.
TARE_DETAIL_SHARED inline probe no_probe{};
TARE_DETAIL_SHARED inline TARE_DETAIL_THREAD_LOCAL probe* open_scope = &no_probe;
TARE_DETAIL_SHARED inline TARE_DETAIL_THREAD_LOCAL thread_probes* own_probes = nullptr;
TARE_DETAIL_SHARED inline TARE_DETAIL_THREAD_LOCAL bool own_probes_retired = false;

class probe_registry {
public:
    /// The armed probe for a name under the open scope of this thread.
    TARE_DETAIL_NOINLINE probe& find(text_view name, bool is_scope) noexcept {
        if (TARE_DETAIL_UNLIKELY(own_probes == nullptr)) enrol_this_thread();
        probe*& link = open_scope->link_to(name, is_scope);
        if (link == nullptr || load_relaxed(link->armed_under) == nullptr)
            arm(link, name, is_scope);
        return *link;
    }

    bool any_armed() const noexcept { return load_relaxed(any_armed_); }

    /// Adds to `into`, if given, what was recorded since the last reset; then resets, if asked.
    TARE_DETAIL_COLD void collect(snapshot* into, bool reset) noexcept {
        const os::held_lock held(lock_);
        for (thread_probes *thread = first_, *later = nullptr; thread != nullptr; thread = later) {
            later = thread->later;
            if (into != nullptr && thread->first_armed != nullptr)
                add_to(into->root, *thread, into->workers++);
            if (!reset) continue;
            disarm(*thread);
            if (thread->has_ended) discard(*thread);
        }
        if (into != nullptr) into->root.add_folded(folded_);
        if (!reset) return;
        folded_.release_children();
        ended_ = 0;
        store_relaxed(any_armed_, false);
    }

private:
    TARE_DETAIL_COLD void enrol_this_thread() noexcept {
        os::start_ticks();
        thread_probes* const thread = own_probes = new_zeroed<thread_probes>();
        open_scope = &thread->root;
        os::call_at_thread_exit<retire_this_thread>(this);
        const os::held_lock held(lock_);
        thread->earlier = last_;
        (last_ != nullptr ? last_->later : first_) = thread;
        last_ = thread;
    }

    /// An ended thread still counts: whole up to the cap, and folded in after that.
    TARE_DETAIL_COLD static void retire_this_thread(void* registry) noexcept {
        auto& self = *static_cast<probe_registry*>(registry);
        thread_probes& thread = *own_probes;
        own_probes = nullptr;
        own_probes_retired = true;
        open_scope = &no_probe;
        const os::held_lock held(self.lock_);
        if (thread.first_armed != nullptr && self.ended_ < most_distinct_workers) {
            thread.has_ended = true;
            ++self.ended_;
            return;
        }
        add_to(self.folded_, thread, most_distinct_workers);
        disarm(thread);
        self.discard(thread);
    }

    TARE_DETAIL_COLD void arm(probe*& link, text_view name, bool is_scope) noexcept {
        thread_probes& thread = *own_probes;
        const os::held_lock held(lock_);
        if (link == nullptr) {
            // A retired thread's sites still point at spare probes, so it must not be given one.
            if (spare_ == nullptr || own_probes_retired) {
                link = new_zeroed<probe>();
            } else {
                link = spare_;
                spare_ = link->next_owned;
            }
            link->become_child(*open_scope, name, is_scope);
            link->next_owned = thread.owned;
            thread.owned = link;
        }
        link->total = link->calls = 0;
        link->next_armed = nullptr;
        (thread.last_armed != nullptr ? thread.last_armed->next_armed : thread.first_armed) = link;
        thread.last_armed = link;
        store_relaxed<const void*>(link->armed_under, open_scope);
        store_relaxed(any_armed_, true);
    }

    TARE_DETAIL_COLD static void add_to(tally& root, const thread_probes& thread,
                                        size_t worker) noexcept {
        for (const probe* each = thread.first_armed; each != nullptr; each = each->next_armed) {
            uint64 total = load_relaxed(each->total);
            if (each->is_scope && total % 2 != 0) total += os::ticks() * 2 - 1;
            const auto value = static_cast<int64>(total);
            tally& merged = root.twin_of(*each);
            // Two cores' counters may differ by a few ticks.
            merged.add(worker, !each->is_scope ? value : value > 0 ? value / 2 : 0);
            merged.calls += load_relaxed(each->calls);
        }
    }

    static void disarm(thread_probes& thread) noexcept {
        for (probe* each = thread.first_armed; each != nullptr; each = each->next_armed) {
            store_relaxed<const void*>(each->armed_under, nullptr);
        }
        thread.first_armed = thread.last_armed = nullptr;
    }

    /// Probes are kept for reuse and never freed: a thread that is ending may still read one.
    TARE_DETAIL_COLD void discard(thread_probes& thread) noexcept {
        (thread.earlier != nullptr ? thread.earlier->later : first_) = thread.later;
        (thread.later != nullptr ? thread.later->earlier : last_) = thread.earlier;
        while (probe* const each = thread.owned) {
            thread.owned = each->next_owned;
            os::release(each->name_bytes);
            static_cast<name_tree<probe>&>(*each) = {};
            each->next_owned = spare_;
            spare_ = each;
        }
        os::release(&thread);
    }

    os::mutex lock_;
    thread_probes* first_ = nullptr;
    thread_probes* last_ = nullptr;
    probe* spare_ = nullptr;
    tally folded_{};
    size_t ended_ = 0;
    bool any_armed_ = false;
};

TARE_DETAIL_SHARED inline probe_registry probes;

}
