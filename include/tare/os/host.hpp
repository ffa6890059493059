// SPDX-License-Identifier: MIT
#pragma once
// Facts about this machine and this process.

#include <sched.h>
#include <sys/utsname.h>

#include <cstdlib>
#include <ctime>

#include "files.hpp"

namespace tare::detail::os {

/// Empty if the variable is unset.
TARE_DETAIL_COLD inline string_view environment(const char* name) noexcept {
    const char* const value = std::getenv(name);
    return value != nullptr ? value : "";
}

/// The value on the first "key: value" line of a file under /proc.
TARE_DETAIL_COLD inline std::string proc_field(const char* path, string_view key) noexcept {
    const std::string text = head_of_file(path);
    for (string_view rest = text; !rest.empty();) {
        string_view line = take_until(rest, '\n');
        if (trimmed(take_until(line, ':')) == key) return concat({trimmed(line)});
    }
    return {};
}

inline bool has_only_one_thread() { return proc_field("/proc/self/status", "Threads") == "1"; }

/// A tracer that only watches, such as strace, is no debugger.
TARE_DETAIL_COLD inline bool is_being_debugged() noexcept {
    const std::string tracer = proc_field("/proc/self/status", "TracerPid");
    if (tracer.empty() || tracer == "0") return false;
    const std::string name = head_of_file(concat({"/proc/", tracer, "/comm"}).c_str());
    return !starts_with(name, "strace") && !starts_with(name, "ltrace");
}

inline bool is_under_valgrind() noexcept {
    return environment("LD_PRELOAD").find("vgpreload") != string_view::npos;
}

/// The cores that this process may use.
TARE_DETAIL_COLD inline size_t usable_cores() noexcept {
    cpu_set_t allowed{};
    if (::sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;
    return static_cast<size_t>(CPU_COUNT(&allowed));
}

inline std::string cpu_model() { return proc_field("/proc/cpuinfo", "model name"); }

TARE_DETAIL_COLD inline std::string system_name() noexcept {
    utsname names{};
    ::uname(&names);
    return concat({+names.sysname, " ", +names.release, " ", +names.machine});
}

TARE_DETAIL_COLD inline std::string host_name() noexcept {
    utsname names{};
    ::uname(&names);
    return concat({+names.nodename});
}

/// Such as 2027-01-02T12:00:00Z.
TARE_DETAIL_COLD inline std::string utc_time() noexcept {
    const std::time_t now = std::time(nullptr);
    std::tm parts{};
    char text[32];
    return {text, std::strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", ::gmtime_r(&now, &parts))};
}

}
