// SPDX-License-Identifier: MIT
#pragma once
// Starting, stopping and ending processes.

#include <dirent.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <iostream>

#include "host.hpp"
#include "signals.hpp"

// Present only in programs that are built for coverage or leak checking.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
__attribute__((weak)) void __gcov_exit();
__attribute__((weak)) void __gcov_dump();
__attribute__((weak)) int __llvm_profile_write_file();
__attribute__((weak)) int __lsan_do_recoverable_leak_check();
}
// NOLINTEND(bugprone-reserved-identifier)

namespace tare::detail::os {

/// A signal that is handled cuts it short.
inline void sleep_for(uint64 microseconds) noexcept {
    const timespec span{static_cast<time_t>(microseconds / 1'000'000),
                        static_cast<long>(microseconds % 1'000'000 * 1000)};
    ::nanosleep(&span, nullptr);
}

/// Sleeps ever longer, from 50 microseconds to 2 milliseconds.
class patient_wait {
public:
    void pause() noexcept {
        ::usleep(microseconds_);
        if (microseconds_ < 2000) microseconds_ += microseconds_ / 4;
    }

private:
    useconds_t microseconds_ = 50;
};

/// Unless another thread, which may never let go, holds it. `cout` may have a buffer of its own.
inline void flush_output_if_free() noexcept {
    if (::ftrylockfile(stdout) != 0) return;
    if (std::cout.rdbuf() != nullptr) std::cout.rdbuf()->pubsync();
    ::fflush_unlocked(stdout);
    ::funlockfile(stdout);
}

/// `fork`, without the child repeating what the parent has buffered.
inline pid_t fork_cleanly() noexcept {
    flush_output_if_free();
    std::fflush(nullptr);
    return ::fork();
}

inline bool ended_well(int wait_status) noexcept {
    return WIFEXITED(wait_status) && WEXITSTATUS(wait_status) == 0;
}

TARE_DETAIL_COLD inline std::string describe_end(int wait_status) noexcept {
    if (WIFSIGNALED(wait_status)) return concat({"ended by ", signal_name(WTERMSIG(wait_status))});
    return concat({"exited with status ", WEXITSTATUS(wait_status)});
}

inline int wait_for(pid_t child) noexcept {
    int status = 0;
    while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    return status;
}

inline void send_output_to(int fd) noexcept {
    ::dup2(fd, STDOUT_FILENO);
    ::dup2(fd, STDERR_FILENO);
}

/// In a new child: leads its own process group, so that it can be killed with its children and
/// Ctrl-C reaches only the parent, and dies if the parent does.
TARE_DETAIL_COLD inline void become_worker_of(pid_t parent) noexcept {
    ::setpgid(0, 0);
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (::getppid() != parent) std::_Exit(1);
    // Outside the terminal's foreground group, reading from it would stop the process.
    if (::isatty(STDIN_FILENO) != 0)
        ::dup2(descriptor(::open("/dev/null", O_RDONLY)).get(), STDIN_FILENO);
}

/// This program's own command line and environment, ready to run again.
class restart {
public:
    TARE_DETAIL_COLD explicit restart(const std::string& extra_variable) noexcept
        : command_line_(head_of_file("/proc/self/cmdline", ~uint64{0})) {
        for (string_view rest = command_line_; !rest.empty();) add(take_until(rest, '\0').data());
        add(nullptr);
        first_variable_ = words_.size();
        add(extra_variable.c_str());
        for (char** variable = environ; *variable != nullptr; ++variable) add(*variable);
        add(nullptr);
    }

    /// Safe between `fork` and `exec` in a process with threads. Returns only on failure.
    void execute() const noexcept {
        ::execve("/proc/self/exe", words_.begin(), &words_[first_variable_]);
    }

private:
    TARE_DETAIL_COLD void add(const char* word) noexcept {
        words_.push_back(const_cast<char*>(word));
    }

    std::string command_line_;
    list<char*> words_;
    size_t first_variable_ = 0;
};

/// Kills what `parent` has started, at any depth, even outside its process group.
TARE_DETAIL_COLD inline void kill_descendants(pid_t parent) noexcept {
    DIR* const processes = ::opendir("/proc");
    if (processes == nullptr) return;
    while (const dirent* const entry = ::readdir(processes)) {
        uint64 pid = 0;
        if (!parse_integer(+entry->d_name, pid)) continue;
        if (proc_field(concat({"/proc/", pid, "/status"}).c_str(), "PPid") != concat({parent}))
            continue;
        // Stopped first, so that it neither starts more nor orphans the ones it has.
        ::kill(static_cast<pid_t>(pid), SIGSTOP);
        kill_descendants(static_cast<pid_t>(pid));
        ::kill(static_cast<pid_t>(pid), SIGKILL);
    }
    ::closedir(processes);
}

/// Becomes the parent of whatever a child leaves behind, even in a session of its own.
class orphanage {
public:
    TARE_DETAIL_COLD orphanage() noexcept : before_(concat({" ", children()})) {
        ::prctl(PR_SET_CHILD_SUBREAPER, 1);
    }
    ~orphanage() { ::prctl(PR_SET_CHILD_SUBREAPER, 0); }
    orphanage(const orphanage&) = delete;
    orphanage& operator=(const orphanage&) = delete;

    /// Ends this thread's children, but for those that it had at first.
    TARE_DETAIL_COLD void clear() const noexcept {
        for (bool has_killed = true; has_killed;) {
            has_killed = false;
            const std::string all = children();
            uint64 pid = 0;
            for (string_view rest = all; parse_integer(take_until(rest, ' '), pid);) {
                if (before_.find(concat({" ", pid, " "})) != std::string::npos ||
                    ::kill(static_cast<pid_t>(pid), SIGKILL) != 0)
                    continue;
                wait_for(static_cast<pid_t>(pid));
                has_killed = true;
            }
        }
    }

private:
    static std::string children() noexcept {
        return head_of_file("/proc/thread-self/children", ~uint64{0});
    }

    std::string before_;
};

/// Keeps the coverage of the cases so far, for a process that will not reach `exit`.
TARE_DETAIL_COLD inline void save_coverage() noexcept {
    if (__gcov_dump != nullptr) __gcov_dump();
    if (__gcov_exit != nullptr) __gcov_exit();
    if (__llvm_profile_write_file != nullptr) __llvm_profile_write_file();
}

/// Ends the process while other threads may be running, so with no static destructors.
[[noreturn]] TARE_DETAIL_COLD inline void exit_abruptly(int status) noexcept {
    save_coverage();
    const bool leaked =
        __lsan_do_recoverable_leak_check != nullptr && __lsan_do_recoverable_leak_check() != 0;
    std::_Exit(leaked && status == 0 ? 1 : status);
}

}
