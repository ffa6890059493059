// SPDX-License-Identifier: MIT
#pragma once
// Runs rows and turns what they do into events. A worker and an in-process run differ only in
// where the events go, and in what follows a case that cannot be unwound.

#include <csetjmp>

#include "../bench/runner_link.hpp"
#include "../cases/verdict.hpp"
#include "../instrument/scopes.hpp"
#include "board.hpp"
#include "death_test.hpp"
#include "iterations.hpp"
#include "plan.hpp"

namespace tare::detail {

/// Further failures of one case are counted, but not described.
inline constexpr uint64 most_described_failures = 100;

TARE_DETAIL_COLD inline std::string timeout_message(uint64 limit_microseconds) {
    return concat(
        {"timed out after ", to_string(static_cast<double>(limit_microseconds) / 1e6), " s"});
}

class executor {
public:
    executor(const executor&) = delete;
    executor& operator=(const executor&) = delete;

protected:
    /// The hooks are plain functions, so they find their executor here.
    static inline executor* current = nullptr;
    static inline bool is_forked_child = false;

    TARE_DETAIL_COLD executor(const run_options& options, worker_slot_state& slot)
        : options_(options),
          slot_(slot),
          plan_(options),
          iterations_(options.iterations, options.measures) {
        os::start_ticks();
        [[maybe_unused]] static const int watches_forks =
            ::pthread_atfork(nullptr, nullptr, [] { is_forked_child = true; });
        is_forked_child = false;
        current = this;
        hooks_.seed = options.seed;
        __atomic_store_n(&active_runner, &hooks_, __ATOMIC_RELEASE);
        earlier_terminate_ = std::set_terminate(on_terminate);
    }

    TARE_DETAIL_COLD virtual ~executor() { detach(); }

    /// From here on, checks behave as in a program with no runner.
    TARE_DETAIL_COLD void detach() noexcept {
        __atomic_store_n(&active_runner, nullptr, __ATOMIC_RELEASE);
        std::set_terminate(earlier_terminate_);
    }

    // All but `run_alone` are called with `lock_` held.
    virtual void deliver(text_view events) = 0;
    virtual bool claim(uint64& position) = 0;
    /// The row's last event is next.
    virtual void before_end() {}
    /// The row's last event is delivered.
    virtual void after_end(status) {}
    virtual void run_alone(bool) {}
    /// Ends the process, since its case cannot be unwound. The row is ended by now.
    virtual void leave() = 0;
    /// Whether a case built without exceptions ends by a jump, where otherwise it would `leave`.
    virtual bool jumps_out_of_cases() const = 0;

    /// Evaluates the datasets and selects the rows. Only one process need look for duplicate names.
    TARE_DETAIL_COLD problem make_plan(bool checks_names = true) {
        problem trouble = plan_.all.gather();
        for (size_t i = 0; i < plan_.all.cases.size() && trouble.empty(); ++i)
            trouble = open_case(plan_.all.cases[i]);
        if (!trouble.empty()) return trouble;
        slot_.activity.set([](writer& out) { out << "selecting rows"; });
        bool is_selected = false;
        trouble = run_preparation([&] {
            selection_trouble_ = plan_.select(checks_names);
            is_selected = true;
        });
        if (trouble.empty() && !is_selected)
            trouble =
                concat({"a predicate or a row cannot skip its case, as a dataset expression can: ",
                        reason_});
        is_planning_ = false;
        return trouble.empty() ? selection_trouble_ : trouble;
    }

    TARE_DETAIL_COLD void write_plan_event() {
        event(events_, "plan") << plan_.size() << options_.shard << options_.shards
                               << plan_.fingerprint();
        events_.flush();
    }

    TARE_DETAIL_NOINLINE void run_rows() {
        while (begin_row()) {
            run_guarded(
                [](void* self) {
                    const planned_row planned = static_cast<executor*>(self)->row_;
                    planned.from->opened->run(*planned.from->opened, planned.row);
                },
                this);
            if (is_forked_child) std::_Exit(0);  // A case's own child must not run the other rows.
            const os::held_lock held(lock_);
            end_row();
        }
    }

    /// With `lock_` held: reports rows until one is to be run, and returns whether there is one.
    TARE_DETAIL_NOINLINE bool begin_row_locked() {
        for (uint64 position = 0; claim(position);) {
            row_ = plan_[position];
            const marks row_marks = row_.from->marks_of(row_.row);
            if (owes_cool_down_ && !is_stopping_) cool_down();
            write_case_event(position, row_marks);
            const char* const disabled =
                options_.mode != run_mode::disabled ? row_marks.disabled : nullptr;
            if (disabled != nullptr) {
                write_end_event(status::disabled, 0, disabled);
            } else if (is_stopping_) {
                write_end_event(status::not_run, 0, "the run was stopped");
            } else if (row_.from->opened == nullptr) {
                end_row_without_dataset();
            } else {
                facts_.expects_failure = row_marks.expected_failure != nullptr;
                expected_because_ = row_marks.expected_failure;
                events_.flush();
                is_in_row_ = true;
                owes_cool_down_ = options_.cool_down_microseconds != 0;
                row_started_ = os::ticks();
                return true;
            }
        }
        return false;
    }

    /// With `lock_` held.
    TARE_DETAIL_NOINLINE void end_row() {
        const auto ticks = static_cast<int64>(os::ticks() - row_started_);
        const auto nanoseconds = static_cast<uint64>(ticks > 0 ? rate_.nanoseconds(ticks) : 0);
        before_end();
        if (slot_.failures_in_children.load(std::memory_order_relaxed) != 0)
            note_failures_in_children();
        // A row can also overrun by too little for anyone to have stopped it.
        if (timeout_ != 0 && nanoseconds / 1000 > timeout_ && !facts_.crashed && !facts_.timed_out)
            note_timeout();
        const status outcome = verdict_on(facts_);
        if (outcome == status::unexpected_pass) note_unexpected_pass();
        // The case's own thread may be adding to them, if another has come to end the case.
        if (is_on_own_thread()) iterations_.write_events(events_, rate_);
        const bool as_expected =
            outcome == status::expected_failure || outcome == status::unexpected_pass;
        write_end_event(outcome, nanoseconds,
                        as_expected                 ? expected_because_
                        : outcome == status::failed ? ""
                                                    : string_view(reason_));
    }

    /// With `lock_` held: records a crash or a timeout. The first line of `cause` is the reason.
    TARE_DETAIL_COLD void note_fault(bool case_facts::*fault, string_view cause) {
        facts_.*fault = true;
        write_failure_of_case(cause);
        reason_ = take_until(cause, '\n');
    }

    TARE_DETAIL_COLD void note_timeout() {
        note_fault(&case_facts::timed_out, timeout_message(timeout_));
    }

    TARE_DETAIL_COLD void write_error_event(exit_status exit, string_view message) {
        event(events_, "error") << static_cast<int>(exit) << message;
        events_.flush();
    }

    TARE_DETAIL_NOINLINE void write_end_event(status outcome, uint64 nanoseconds,
                                              string_view reason) {
        event(events_, "end") << name_of(outcome) << nanoseconds << facts_.failures
                              << (facts_.lacked_asset ? 1 : 0) << reason;
        events_.flush();
        is_in_row_ = false;
        is_stopping_ = is_stopping_ || (options_.stop_on_error && went_wrong(outcome));
        after_end(outcome);
    }

    /// Ends the row, if one is open, and then the process.
    [[noreturn]] TARE_DETAIL_COLD void abandon_case() {
        lock_.lock();
        if (is_in_row_) end_row();
        leave();
        std::abort();
    }

    bool is_on_own_thread() const noexcept {
        return ::pthread_equal(::pthread_self(), own_thread_) != 0;
    }

    const run_options& options_;
    worker_slot_state& slot_;
    plan plan_;
    os::mutex
        lock_;  ///< Guards the events and the row's state, which any thread's check may touch.
    buffered_writer<4096> events_{
        [](void* self, text_view bytes) { static_cast<executor*>(self)->deliver(bytes); }, this};
    os::tick_rate rate_;
    uint64 row_started_ = 0;
    uint64 timeout_ = 0;  ///< In microseconds.
    bool is_in_row_ = false;
    bool is_stopping_ = false;
    bool is_planning_ = true;

private:
    bool begin_row() {
        const os::held_lock held(lock_);
        return begin_row_locked();
    }

    TARE_DETAIL_COLD void cool_down() noexcept {
        owes_cool_down_ = false;
        os::sleep_for(options_.cool_down_microseconds);
    }

    void write_case_event(uint64 position, const marks& row_marks) {
        facts_ = {};
        reason_.clear();
        slot_.failures.store(0, std::memory_order_relaxed);
        iterations_.start_row();
        const bool has_own_limit = row_marks.timeout >= 0 && !options_.ignores_timeouts_of_cases;
        timeout_ = !has_own_limit            ? options_.timeout_microseconds
                   : row_marks.timeout < 1e9 ? static_cast<uint64>(row_marks.timeout * 1e6 + 0.999)
                                             : 0;
        const char* const mode_name = row_marks.run_in == mode::nightly     ? "nightly"
                                      : row_marks.run_in == mode::precommit ? "precommit"
                                                                            : "";
        const string_view name = plan_.name_of(row_);
        (event(events_, "case") << position << row_.id() << name << mode_name)
                .encoded(encoded_place())
            << timeout_;
    }

    /// The file and line are the same for all the rows of a case, so they are encoded once.
    text_view encoded_place() {
        if (placed_case_ != row_.from) encode_place();
        return place_;
    }

    TARE_DETAIL_COLD void encode_place() {
        placed_case_ = row_.from;
        place_.clear();
        string_writer out(place_);
        event::write_field(out, row_.from->source->file);
        out << row_.from->source->line << '|';
    }

    TARE_DETAIL_COLD void end_row_without_dataset() {
        facts_.lacked_asset = row_.from->lacks_asset;
        facts_.skipped = !(facts_.lacked_asset && options_.error_on_missing_assets);
        if (!facts_.skipped) write_failure_of_case(row_.from->skip_reason);
        write_end_event(verdict_on(facts_), 0, row_.from->skip_reason);
    }

    TARE_DETAIL_COLD void write_failure_of_case(string_view message) {
        ++facts_.failures;
        event(events_, "failure") << row_.from->source->file << row_.from->source->line << message;
    }

    TARE_DETAIL_COLD void note_unexpected_pass() {
        write_failure_of_case(
            concat({"the case passed, but is marked as an expected failure: ", expected_because_}));
    }

    TARE_DETAIL_COLD void note_failures_in_children() {
        write_failure_of_case(concat({slot_.failures_in_children.exchange(0),
                                      " check(s) failed in a child process, as its output shows"}));
    }

    TARE_DETAIL_COLD problem open_case(listed_case& each) {
        slot_.activity.set(
            [&](writer& out) { out << "evaluating the dataset of '" << each.name << '\''; });
        problem trouble = run_preparation([&] { each.opened = &each.source->open(); });
        each.lacks_asset = facts_.lacked_asset;
        if (each.opened == nullptr) each.skip_reason = plan_.all.texts.keep(reason_);
        return trouble;
    }

    /// Runs users' code that belongs to no row: a dataset, a predicate, a printer.
    template <class Step>
    problem run_preparation(Step step) {
        facts_ = {};
        run_guarded([](void* f) { (*static_cast<Step*>(f))(); }, &step);
        return planning_trouble_.empty()
                   ? problem()
                   : concat({"while ", slot_.activity.view(), ": ", planning_trouble_});
    }

    TARE_DETAIL_NOINLINE void run_guarded(void (*body)(void*), void* context) {
        const context_line* const outer_context = context_line::innermost;
        const probe* const outer_scope = open_scope;
        has_asked_to_end_ = false;
        case_ended::in_flight = 0;
        if (_setjmp(escape_) ==
            0) {  // NOLINT(cert-err52-cpp): the only way out without exceptions.
            const bool has_returned = os::call_catching(
                body, options_.throw_errors ? nullptr : on_stray_exception, context);
            if (!has_returned && !has_asked_to_end_)
                note_stray("an earlier case's fatal check or skip was kept and thrown again");
            return;
        }
        // The jump has skipped the destructors that would have done this.
        context_line::innermost = outer_context;
        while (open_scope != outer_scope && open_scope->parent != nullptr) close_scope(*open_scope);
    }

    TARE_DETAIL_COLD static void on_stray_exception(void*) {
        buffered_writer<2048> cause;
        os::describe_current_exception(cause << "uncaught exception ");
        current->note_stray(view_of(cause.buffered()));
    }

    TARE_DETAIL_COLD void note_stray(string_view cause) {
        if (is_forked_child) std::abort();
        const os::held_lock held(lock_);
        if (is_planning_) planning_trouble_ = cause;
        if (!is_planning_) note_fault(&case_facts::crashed, cause);
    }

    [[noreturn]] TARE_DETAIL_COLD static void on_terminate() {
        // A fatal check has met a destructor or a `noexcept` function on its way out.
        if (current->is_on_own_thread() && current->has_asked_to_end_ && os::is_stuck_ending_case())
            on_end_case(false);
        if (!is_forked_child && os::is_handling_exception()) {
            current->slot_.cause.set(
                [](writer& out) { os::describe_current_exception(out << "uncaught exception "); });
        } else if (!is_forked_child) {
            current->slot_.cause.set([](writer& out) { out << "std::terminate was called"; });
        } else if (current->earlier_terminate_ != nullptr) {
            current->earlier_terminate_();
        }
        std::abort();
    }

    TARE_DETAIL_COLD static void on_failure(const failure& what) {
        executor& self = *current;
        if (is_forked_child) {
            ++self.slot_.failures_in_children;
            return print_to_standard_error(what);
        }
        buffered_writer<16384> message;
        if (self.slot_.failures.load(std::memory_order_relaxed) < most_described_failures)
            what.write_message(message);
        self.record_failure(what, view_of(message.buffered()), message.overflowed());
    }

    TARE_DETAIL_COLD void record_failure(const failure& what, string_view message, bool is_cut) {
        const os::held_lock held(lock_);
        const bool is_described = slot_.failures++ < most_described_failures;
        if (is_planning_) {
            planning_trouble_ = concat({what.file, ":", what.line, ": ", message});
        } else if (!is_in_row_) {
            write_error_event(case_went_wrong, concat({"outside any case, ", what.file, ":",
                                                       what.line, ": ", message}));
        } else {
            ++facts_.failures;
            if (is_described)
                event(events_, "failure")
                    << what.file << what.line << concat({message, is_cut ? "..." : ""});
            events_.flush();
            if (!options_.throw_errors || facts_.expects_failure) return;
            end_row();
            leave();
        }
    }

    TARE_DETAIL_COLD static void on_skip(lazy_text why) {
        buffered_writer<2048> reason;
        why.write(reason, why.subject);
        current->note_skip(view_of(reason.buffered()), true, false);
    }

    TARE_DETAIL_COLD void note_skip(string_view reason, bool is_skipped, bool lacks_asset) {
        if (is_forked_child)
            fail_and_end(caller::here(), "a child process cannot skip its case: ", reason);
        const os::held_lock held(lock_);
        facts_.skipped = is_skipped;
        facts_.lacked_asset = lacks_asset;
        reason_ = reason;
    }

    [[noreturn]] TARE_DETAIL_COLD static void on_end_case(bool can_unwind) {
        executor& self = *current;
        if (is_forked_child) platform::exit_failing();
        if (self.is_on_own_thread()) {
            self.has_asked_to_end_ = true;
            if (can_unwind) os::throw_case_ended();
            if (self.is_planning_ || self.jumps_out_of_cases()) _longjmp(self.escape_, 1);
        }
        self.abandon_case();
    }

    TARE_DETAIL_COLD static const char* on_find_asset(text_view name, const char* file,
                                                      unsigned line, bool can_unwind) {
        executor& self = *current;
        const std::string& folder = self.assets_folder_;
        const std::string path = concat({folder, folder.back() == '/' ? "" : "/", name});
        if (os::exists(path.c_str())) {
            const os::held_lock held(self.lock_);
            return self.asset_paths_.keep(path).c_str();
        }
        const bool is_error = self.options_.error_on_missing_assets && !self.is_planning_;
        const std::string reason = concat({"missing asset ", path});
        self.note_skip(reason, !is_error, true);
        if (is_error) fail_and_end({file, line, can_unwind}, reason);
        on_end_case(can_unwind);
    }

    bench_hooks bench_hooks_{
        [] { return current->slot_.failures.load(std::memory_order_relaxed); },
        [](text_view name) {
            const os::held_lock held(current->lock_);
            return current->iterations_.unique_name(name);
        },
        [](text_view events) {
            const os::held_lock held(current->lock_);
            current->iterations_.add_events(events);
        },
        // Under --against, what counts is the timing that comes after this run.
        options_.against.empty() ? static_cast<double>(options_.budget_microseconds) / 1e6 : 0.02,
        static_cast<double>(options_.budget_microseconds) / 1e6,
        options_.runs_benchmarks_once || !options_.served.empty(), options_.runs_benchmarks_once,
        options_.served};
    runner_hooks hooks_{
        on_failure,
        on_skip,
        on_end_case,
        [] {
            return current->iterations_.next(
                current->slot_.failures.load(std::memory_order_relaxed) == 0);
        },
        os::describe_current_exception,
        [](void (*statement)(void*), void* context, text_view text, writer& instead) {
            return dies(statement, context, text, instead, current->slot_.failures_in_children);
        },
        on_find_asset,
        [](bool wanted) { current->run_alone(wanted); },
        &bench_hooks_,
        0};
    iterations iterations_;
    planned_row row_{};
    case_facts facts_;
    bool has_asked_to_end_ = false;
    bool owes_cool_down_ = false;
    std::string reason_;
    const char* expected_because_ = nullptr;
    const listed_case* placed_case_ = nullptr;
    std::string place_;
    /// Absolute, since a case may change the working folder.
    std::string assets_folder_ =
        os::absolute_path(options_.assets.empty() ? "." : options_.assets.c_str());
    text_pool asset_paths_;
    problem planning_trouble_;
    problem selection_trouble_;
    pthread_t own_thread_ = ::pthread_self();
    std::jmp_buf escape_{};
    std::terminate_handler earlier_terminate_ = nullptr;
};

}
