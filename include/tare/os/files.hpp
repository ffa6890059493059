// SPDX-License-Identifier: MIT
#pragma once
// Reading and writing files by descriptor.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <clocale>
#include <cstdlib>
#include <cstring>

#include "strings.hpp"

namespace tare::detail::os {

/// The C library's text for an `errno` value, in English whatever the locale.
TARE_DETAIL_COLD inline const char* error_text(int error) noexcept {
    static const locale_t english = newlocale(LC_ALL_MASK, "C", locale_t{});
    return strerror_l(error, english);
}

/// Owns a descriptor; negative is none.
class descriptor {
public:
    descriptor() = default;
    explicit descriptor(int fd) noexcept : fd_(fd) {}
    ~descriptor() { reset(); }
    descriptor(const descriptor&) = delete;
    descriptor& operator=(const descriptor&) = delete;

    int get() const noexcept { return fd_; }
    bool is_open() const noexcept { return fd_ >= 0; }

    /// Returns false if closing failed, which is when some file systems report a full disk.
    TARE_DETAIL_COLD bool reset(int fd = -1) noexcept {
        const bool closed = fd_ < 0 || ::close(fd_) == 0;
        fd_ = fd;
        return closed;
    }

private:
    int fd_ = -1;
};

/// Returns 0, or `errno`.
TARE_DETAIL_COLD inline int write_all(int fd, text_view bytes) noexcept {
    while (bytes.size != 0) {
        const ssize_t written = ::write(fd, bytes.data, bytes.size);
        if (written > 0) {
            bytes = {bytes.data + written, bytes.size - static_cast<size_t>(written)};
        } else if (errno == EAGAIN) {
            ::usleep(1000);  // Whoever shares this pipe has made it non-blocking.
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

/// Hands `consume` the file in pieces, to its end, to `most` bytes or, if it is non-blocking, until
/// it has no more for now. Returns 0, or `errno`.
TARE_DETAIL_NOINLINE inline int read_all(int fd, writer::spill_fn consume, void* context,
                                         uint64 most = ~uint64{0}) noexcept {
    char buffer[16384];
    for (uint64 total = 0; total < most;) {
        const ssize_t got = ::read(fd, buffer, sizeof buffer);
        if (got == 0 || (got < 0 && errno == EAGAIN)) break;
        if (got < 0 && errno != EINTR) return errno;
        if (got < 0) continue;
        consume(context, {buffer, static_cast<size_t>(got)});
        total += static_cast<uint64>(got);
    }
    return 0;
}

TARE_DETAIL_COLD inline int read_file(const char* path, writer::spill_fn consume, void* context,
                                      uint64 most = ~uint64{0}) noexcept {
    const descriptor file(::open(path, O_RDONLY | O_CLOEXEC));
    return file.is_open() ? read_all(file.get(), consume, context, most) : errno;
}

/// The start of a file; empty if it cannot be read.
TARE_DETAIL_COLD inline std::string head_of_file(const char* path, uint64 bytes = 1) noexcept {
    std::string text;
    read_file(path, append_to_string, &text, bytes);
    return text;
}

/// A file with no name, which goes when it is closed. Negative on failure.
TARE_DETAIL_COLD inline int scratch_file() noexcept {
    const char* const folder = std::getenv("TMPDIR");
    std::string path =
        concat({folder != nullptr && *folder != '\0' ? folder : "/tmp", "/tare-XXXXXX"});
    const int fd = ::mkostemp(path.data(), O_CLOEXEC);
    if (fd >= 0) ::unlink(path.c_str());
    return fd;
}

inline bool exists(const char* path) noexcept { return ::access(path, F_OK) == 0; }

inline bool is_folder(const char* path) noexcept {
    struct stat found {};
    return ::stat(path, &found) == 0 && S_ISDIR(found.st_mode);
}

/// With links followed; `path` itself if it does not exist.
TARE_DETAIL_COLD inline std::string absolute_path(const char* path) noexcept {
    char resolved[PATH_MAX];
    return concat({::realpath(path, resolved) != nullptr ? resolved : path});
}

/// Otherwise a report could be opened as descriptor 1 or 2, and be written to as that. These are
/// read-only, so writing to a closed standard output still fails.
inline void fill_closed_standard_descriptors() noexcept {
    for (int fd = 0; fd <= STDERR_FILENO; ++fd) {
        if (::fcntl(fd, F_GETFD) < 0) ::open("/dev/null", O_RDONLY);
    }
}

/// Creates the file if it is missing.
TARE_DETAIL_COLD inline bool touch(const char* path) noexcept {
    return descriptor(::open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666)).is_open();
}

}
