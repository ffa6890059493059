// SPDX-License-Identifier: MIT
#pragma once
// Another program, run as a child with a socket to talk over and its output kept for messages.

#include <sys/socket.h>

#include "process.hpp"

namespace tare::detail::os {

class child_program {
public:
    /// The descriptor that the child finds its end of the socket on.
    static constexpr int socket_number = 99;

    /// `words` are the whole command line, from the program's name on.
    TARE_DETAIL_COLD child_program(const std::string& path, const strings& words) noexcept
        : output_(scratch_file()) {
        list<char*> arguments;
        for (std::string& each : words) arguments.push_back(each.data());
        arguments.push_back(nullptr);
        int ends[2];
        if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return;
        socket_.reset(ends[0]);
        const descriptor far_end(ends[1]);
        const pid_t parent = ::getpid();
        pid_ = fork_cleanly();
        if (pid_ != 0) return;
        become_worker_of(parent);
        send_output_to(output_.get());
        ::dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        ::fcntl(::dup2(far_end.get(), socket_number), F_SETFD, 0);
        ::execv(path.c_str(), arguments.begin());
        write_all(STDERR_FILENO, errno == ENOEXEC ? "it is not a program for this machine"
                                                  : "it cannot be started");
        std::_Exit(127);
    }
    TARE_DETAIL_COLD ~child_program() { finish(0); }
    child_program(const child_program&) = delete;
    child_program& operator=(const child_program&) = delete;

    int socket() const noexcept { return socket_.get(); }

    /// Whether it has sent something or hung up; false after `microseconds` (0 is never), or
    /// Ctrl-C.
    TARE_DETAIL_COLD bool answers_within(uint64 microseconds) const noexcept {
        for (uint64 waited = 0; pid_ > 0 && wake_ups::interrupt_count() == 0; waited += 50'000) {
            pollfd watched{socket(), POLLIN, 0};
            if (::poll(&watched, 1, 50) > 0) return true;
            if (microseconds != 0 && waited >= microseconds) break;
        }
        return false;
    }

    /// Hangs up, gives it a while to end by itself, and then ends it with all that it started.
    TARE_DETAIL_COLD void finish(uint64 microseconds) noexcept {
        if (pid_ <= 0) return;
        ::shutdown(socket(), SHUT_WR);
        char rest = 0;
        has_ended_itself_ =
            microseconds != 0 && answers_within(microseconds) && ::read(socket(), &rest, 1) <= 0;
        ::kill(-pid_, SIGKILL);
        ::kill(pid_, SIGKILL);
        status_ = wait_for(pid_);
        pid_ = 0;
    }

    /// After `finish`: how it ended, and the start of what it printed.
    TARE_DETAIL_COLD std::string describe() const noexcept {
        std::string printed;
        ::lseek(output_.get(), 0, SEEK_SET);
        read_all(output_.get(), append_to_string, &printed, 1);
        const string_view start = trimmed(printed).substr(0, 2000);
        return concat({pid_ < 0            ? "it could not be started"
                       : has_ended_itself_ ? concat({"it ", describe_end(status_)})
                                           : "it did not answer",
                       start.empty() ? "" : ", and printed:\n", start});
    }

private:
    descriptor output_;
    descriptor socket_;
    pid_t pid_ = -1;
    int status_ = 0;
    bool has_ended_itself_ = false;
};

}
