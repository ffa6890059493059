// SPDX-License-Identifier: MIT
#pragma once
// The supervisor's view of one worker's events: whole cases, queued until it is their turn.

#include "../report/event_fields.hpp"
#include "../report/results.hpp"

namespace tare::detail {

/// Keeps the start and the end of any amount of text.
class bounded_text {
public:
    static constexpr size_t kept_at_each_end = size_t{1} << 18;

    bool empty() const noexcept { return text_.empty(); }

    TARE_DETAIL_COLD void add(string_view more) noexcept {
        text_.append(more);
        if (text_.size() > 4 * kept_at_each_end) trim();
    }

    TARE_DETAIL_COLD std::string take() noexcept {
        if (text_.size() > 2 * kept_at_each_end) trim();
        if (dropped_ != 0)
            text_.insert(kept_at_each_end,
                         concat({"\n[tare: ", dropped_, " bytes of output left out]\n"}));
        std::string taken = concat({text_});
        text_.clear();
        dropped_ = 0;
        return taken;
    }

private:
    void trim() {
        const size_t surplus = text_.size() - 2 * kept_at_each_end;
        text_.erase(kept_at_each_end, surplus);
        dropped_ += surplus;
    }

    std::string text_;
    uint64 dropped_ = 0;
};

class worker_feed {
public:
    std::string arrived;     ///< Bytes from the worker that `digest` has yet to look at.
    bounded_text output;     ///< Of the open case or, with none, since the last.
    std::string run_events;  ///< Whole lines that belong to no case.
    uint64 cases_begun = 0;

    bool is_in_case() const noexcept { return is_in_case_; }
    uint64 position() const noexcept { return header_at(open_at_).position; }
    size_t queued_bytes() const noexcept { return queue_.size() - front_; }

    /// The fields of the open case's `case` event, from its name on.
    TARE_DETAIL_COLD event_fields open_case() const noexcept {
        event_fields fields(string_view(queue_).substr(open_at_ + sizeof(header)));
        fields.number();
        fields.number();
        return fields;
    }

    TARE_DETAIL_NOINLINE void digest() noexcept {
        string_view rest = arrived;
        for (size_t end = rest.find('\n'); end != string_view::npos; end = rest.find('\n')) {
            take_line({rest.data(), end + 1});
            rest.remove_prefix(end + 1);
        }
        arrived.erase(0, arrived.size() - rest.size());
    }

    /// Ends the open case on behalf of a worker that cannot. `cause` is empty if it did not fail.
    TARE_DETAIL_COLD void end_case(status outcome, uint64 nanoseconds, uint64 failures,
                                   string_view reason, string_view cause) noexcept {
        event_fields fields = open_case();
        fields.encoded();
        fields.encoded();
        const std::string file = fields.text();
        const uint64 line = fields.number();
        arrived.clear();
        string_writer out(arrived);
        if (!cause.empty()) event(out, "failure") << file << line << cause;
        event(out, "end") << name_of(outcome) << nanoseconds << failures + (cause.empty() ? 0 : 1)
                          << 0 << reason;
        out.flush();
        digest();
    }

    /// Forgets the open case, so that it can be run afresh.
    TARE_DETAIL_COLD void drop_case() noexcept {
        queue_.resize(open_at_);
        output.take();
        is_in_case_ = false;
    }

    /// The position of the first whole case in the queue; the largest number if there is none.
    uint64 front_position() const noexcept {
        const bool has_whole_case = front_ != (is_in_case_ ? open_at_ : queue_.size());
        return has_whole_case ? header_at(front_).position : ~uint64{0};
    }

    /// Valid until this is next changed.
    string_view pop_front() noexcept {
        const string_view events(queue_.data() + front_ + sizeof(header), header_at(front_).size);
        front_ += sizeof(header) + events.size();
        return events;
    }

    /// Frees what was popped, once that is most of the queue.
    TARE_DETAIL_COLD void compact() noexcept {
        if (front_ <= queue_.size() / 2) return;
        queue_.erase(0, front_);
        open_at_ -= is_in_case_ ? front_ : 0;
        front_ = 0;
    }

private:
    struct header {
        uint64 position;
        size_t size;
    };

    header header_at(size_t offset) const noexcept {
        header found{};
        std::memcpy(&found, queue_.data() + offset, sizeof found);
        return found;
    }

    void take_line(string_view line) {
        if (!starts_with(line, view_of(event_marker))) return;
        event_fields fields(line);
        if (fields.kind() == "output") return take_output(fields);
        if (fields.kind() == "case" && !is_in_case_) begin_case(fields.number());
        if (fields.kind() == "end" && is_in_case_ && !output.empty()) write_output_to(queue_);
        (is_in_case_ ? queue_ : run_events).append(line);
        if (fields.kind() != "end" || !is_in_case_) return;
        is_in_case_ = false;
        const header whole{position(), queue_.size() - open_at_ - sizeof(header)};
        std::memcpy(queue_.data() + open_at_, &whole, sizeof whole);
    }

    void begin_case(uint64 at_position) {
        if (!output.empty()) write_output_to(run_events);
        const header begun{at_position, 0};
        open_at_ = queue_.size();
        queue_.append(reinterpret_cast<const char*>(&begun), sizeof begun);
        is_in_case_ = true;
        ++cases_begun;
    }

    TARE_DETAIL_COLD void take_output(event_fields& fields) noexcept { output.add(fields.text()); }

    TARE_DETAIL_COLD void write_output_to(std::string& events) noexcept {
        string_writer out(events);
        event(out, "output") << output.take();
    }

    std::string queue_;  ///< A header and the events of each case, in rising position.
    size_t front_ = 0;
    size_t open_at_ = 0;
    bool is_in_case_ = false;
};

}
