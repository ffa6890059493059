// SPDX-License-Identifier: MIT
#pragma once
// Threads that sleep until they are given a job, and then start it at the same moment.

#include <sched.h>

#include "../check/failure.hpp"
#include "../stats/buffer.hpp"
#include "threads.hpp"

namespace tare::detail::os {

class team {
public:
    using job = void (*)(void* context, size_t member);

    TARE_DETAIL_COLD explicit team(size_t size) : members_(size) {
        const auto parties = static_cast<unsigned>(size + 1);
        ::pthread_barrier_init(&gate_, nullptr, parties);
        for (size_t i = 0; i < size; ++i) {
            members_[i].of = this;
            members_[i].index = i;
            // Those already started could never be woken, so there is no unwinding from this.
            if (::pthread_create(&members_[i].thread, nullptr, serve, &members_[i]) != 0) {
                fail_and_end({__FILE__, __LINE__, false}, "cannot start ", size, " threads");
            }
        }
    }

    TARE_DETAIL_COLD ~team() {
        job_ = nullptr;
        ::pthread_barrier_wait(&gate_);
        for (size_t i = 0; i < members_.size(); ++i) ::pthread_join(members_[i].thread, nullptr);
        ::pthread_barrier_destroy(&gate_);
    }
    team(const team&) = delete;
    team& operator=(const team&) = delete;

    /// Returns when every member has finished.
    TARE_DETAIL_COLD void run(job work, void* context) noexcept {
        job_ = work;
        context_ = context;
        absent_ = members_.size();
        ::pthread_barrier_wait(&gate_);
        ::pthread_barrier_wait(&gate_);
    }

private:
    struct member {
        team* of;
        size_t index;
        pthread_t thread;
    };

    static void* serve(void* argument) {
        const auto& self = *static_cast<const member*>(argument);
        team& all = *self.of;
        for (::pthread_barrier_wait(&all.gate_); all.job_ != nullptr;
             ::pthread_barrier_wait(&all.gate_)) {
            // Threads wake tens of microseconds apart, so they meet again, spinning.
            __atomic_fetch_sub(&all.absent_, 1, __ATOMIC_RELAXED);
            for (unsigned spins = 1; load_relaxed(all.absent_) != 0; ++spins) {
                if (spins % 65536 == 0) ::sched_yield();
            }
            all.job_(all.context_, self.index);
            ::pthread_barrier_wait(&all.gate_);
        }
        return nullptr;
    }

    buffer<member, 0> members_;
    pthread_barrier_t gate_{};
    job job_ = nullptr;
    void* context_ = nullptr;
    size_t absent_ = 0;
};

}
