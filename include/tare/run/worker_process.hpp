// SPDX-License-Identifier: MIT
#pragma once
// The supervisor's handle on one worker process: starts it, reads it, stops it, says how it died.

#include "run_stream.hpp"
#include "worker.hpp"
#include "worker_feed.hpp"

namespace tare::detail {

class worker_process {
public:
    /// Why the supervisor has killed it.
    enum class killed_for { nothing, timeout, interrupt };

    worker_feed feed;
    killed_for killed = killed_for::nothing;
    bool has_planned = false;

    bool is_alive() const noexcept { return pid_ > 0; }
    int output() const noexcept { return output_.get(); }
    worker_slot_state& slot() const noexcept { return *slot_; }

    /// Like `fork`: 0 in the new process, by then printing into its pipe, and negative on failure.
    /// With an invitation, that process runs this program anew.
    TARE_DETAIL_COLD pid_t start(board& shared, size_t index,
                                 worker_invitation* invitation) noexcept {
        slot_ = &shared.slot(index);
        reset();
        int ends[2];
        if (::pipe2(ends, O_CLOEXEC) != 0) return -1;
        const os::descriptor read_end(ends[0]);
        const os::descriptor write_end(ends[1]);
        // Out of the way of a case that closes or reuses the low descriptors.
        const int high = ::fcntl(ends[0], F_DUPFD_CLOEXEC, 200);
        output_.reset(high >= 0 ? high : ::fcntl(ends[0], F_DUPFD_CLOEXEC, 3));
        ::fcntl(output(), F_SETFL, O_NONBLOCK);
        if (invitation != nullptr) invitation->index = index;
        if (invitation != nullptr) invitation->output = static_cast<uint64>(output());
        const std::string variable =
            invitation != nullptr ? invitation->as_variable() : std::string();
        const os::restart again(variable);
        pid_ = os::fork_cleanly();
        if (pid_ > 0) ::setpgid(pid_, pid_);
        if (pid_ != 0) return pid_;
        os::become_worker_of(shared.supervisor);
        os::send_output_to(write_end.get());
        if (invitation == nullptr) return 0;
        for (const int kept : {output(), static_cast<int>(invitation->memory)})
            ::fcntl(kept, F_SETFD, 0);
        again.execute();
        shared.exec_error = errno;
        std::_Exit(127);
    }

    /// Takes in what it has sent and printed.
    TARE_DETAIL_COLD void read() noexcept {
        std::string printed;
        // Whoever printed these bytes cannot end its row until this flag is clear. So, once the
        // events are read too, they belong to the row that is open.
        const bool may_read =
            !is_alive() || !slot_->is_reading_output.exchange(true, std::memory_order_acquire);
        const bool had_attached = slot_->has_attached;
        if (may_read) os::read_all(output(), append_to_string, &printed, uint64{1} << 20);
        slot_->events.read(feed.arrived);
        if (may_read) slot_->is_reading_output.store(false, std::memory_order_release);
        if (had_attached && !saw_attach_) feed.output.take();
        saw_attach_ = had_attached;
        const uint64 begun = feed.cases_begun;
        const bool was_in_case = feed.is_in_case();
        feed.digest();
        feed.output.add(printed);
        if (begun == feed.cases_begun && was_in_case == feed.is_in_case()) return;
        patience_.restart();
        row_seen_ = os::monotonic_nanoseconds();
    }

    /// Kills it if it has outrun its row's limit or, outside a row, `other_limit`.
    TARE_DETAIL_COLD void enforce_time_limit(uint64 other_limit) noexcept {
        limit_ = other_limit;
        if (feed.is_in_case()) {
            event_fields fields = feed.open_case();
            for (int skipped = 0; skipped < 4; ++skipped) fields.encoded();
            limit_ = fields.number();
        }
        if (killed == killed_for::nothing && patience_.is_over(limit_, slot_->is_busy))
            kill(killed_for::timeout);
    }

    TARE_DETAIL_COLD void kill(killed_for reason) noexcept {
        killed = reason;
        begun_when_killed_ = feed.cases_begun;
        ::kill(pid_, SIGSTOP);
        os::kill_descendants(pid_);
        if (reason == killed_for::timeout) {
            ::kill(pid_, os::stack_request);
            ::kill(pid_, SIGCONT);
            for (int waited = 0; waited < 100 && !has_ended(); ++waited) ::usleep(1000);
        }
        ::kill(pid_, SIGKILL);
    }

    /// True, once, when it has ended. What it left running ends with it.
    TARE_DETAIL_COLD bool reap() noexcept {
        if (!has_ended()) return false;
        ::kill(-pid_, SIGKILL);
        status_ = os::wait_for(pid_);
        pid_ = 0;
        return true;
    }

    bool ended_well() const noexcept { return os::ended_well(status_); }
    bool began_a_row() const noexcept { return feed.cases_begun != begun_at_start_; }

    /// How it ended, on the first line, and then its stack.
    TARE_DETAIL_COLD std::string describe_end(os::stack_namer& namer) const noexcept {
        const int signal = slot_->signal;
        // The first signal is the cause; the handler may have met another.
        const std::string how = killed == killed_for::timeout ? timeout_message(limit_)
                                : signal != 0 ? concat({"ended by ", os::signal_name(signal)})
                                              : os::describe_end(status_);
        const string_view cause = slot_->cause.view();
        return concat({cause, cause.empty() ? "" : "; ", how, namer.describe(slot_->stack.view())});
    }

    /// For a worker that died with a case open. Returns how the case ended.
    TARE_DETAIL_COLD status end_open_case(os::stack_namer& namer) noexcept {
        if (killed == killed_for::timeout && begun_when_killed_ != feed.cases_begun) {
            feed.drop_case();  // The slow row ended just in time; its successor gets another go.
            return status::not_run;
        }
        const uint64 nanoseconds = os::monotonic_nanoseconds() - row_seen_;
        const uint64 failures = slot_->failures;
        slot_->held = 0;
        if (killed == killed_for::interrupt) {
            const status outcome = verdict_on_interrupted(failures);
            feed.end_case(outcome, nanoseconds, failures, interrupted_reason, "");
            return outcome;
        }
        const status outcome = killed == killed_for::timeout ? status::timed_out : status::crashed;
        const std::string cause = describe_end(namer);
        string_view lines = cause;
        feed.end_case(outcome, nanoseconds, failures, take_until(lines, '\n'), cause);
        return outcome;
    }

    /// In a forked sibling.
    void disown() noexcept { output_.reset(); }

private:
    TARE_DETAIL_COLD void reset() noexcept {
        slot_->has_attached = slot_->is_leaving = slot_->is_reading_output = false;
        slot_->is_busy = true;
        slot_->signal = 0;
        slot_->failures_in_children = 0;
        slot_->activity.set([](writer& out) { out << "starting"; });
        slot_->cause.clear();
        slot_->stack.clear();
        feed.arrived.clear();
        killed = killed_for::nothing;
        has_planned = saw_attach_ = false;
        begun_at_start_ = feed.cases_begun;
        patience_.restart();
    }

    bool has_ended() const noexcept {
        siginfo_t ended{};
        return ::waitid(P_PID, static_cast<id_t>(pid_), &ended, WEXITED | WNOHANG | WNOWAIT) != 0 ||
               ended.si_pid != 0;
    }

    worker_slot_state* slot_ = nullptr;
    pid_t pid_ = 0;
    int status_ = 0;
    os::descriptor output_;
    patience patience_;
    uint64 limit_ = 0;
    uint64 row_seen_ = 0;
    uint64 begun_at_start_ = 0;
    uint64 begun_when_killed_ = 0;
    bool saw_attach_ = false;
};

}
