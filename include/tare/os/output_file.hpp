// SPDX-License-Identifier: MIT
#pragma once
// Where a report goes. A regular file is replaced only by a complete one; devices, pipes and
// links are written through.

#include <sys/ioctl.h>

#include "files.hpp"

namespace tare::detail::os {

/// Buffers writes to a descriptor, and remembers the first error.
class file_writer : public buffered_writer<32768> {
public:
    file_writer() noexcept : buffered_writer(write_through, this) {}

    descriptor file;
    int error = 0;

    /// Copies all that was written here, which must be to a scratch file, to `other`.
    TARE_DETAIL_COLD void copy_to(file_writer& other) noexcept {
        flush();
        if (error == 0) error = ::lseek(file.get(), 0, SEEK_SET) == 0 ? 0 : errno;
        const auto pass_on = [](void* to, text_view bytes) {
            *static_cast<file_writer*>(to) << bytes;
        };
        if (error == 0) error = read_all(file.get(), pass_on, &other);
        if (other.error == 0) other.error = error;
    }

private:
    static void write_through(void* context, text_view bytes) {
        auto& self = *static_cast<file_writer*>(context);
        if (self.error == 0) self.error = write_all(self.file.get(), bytes);
    }
};

class output_file : public file_writer {
public:
    output_file() = default;
    TARE_DETAIL_COLD ~output_file() { abandon(); }

    /// Whether `path` is, by any name, the file that `fd` is open on.
    TARE_DETAIL_COLD static bool names(const char* path, int fd) noexcept {
        struct stat named {};
        struct stat open {};
        return ::stat(path, &named) == 0 && ::fstat(fd, &open) == 0 &&
               named.st_dev == open.st_dev && named.st_ino == open.st_ino;
    }

    /// The same for two paths that lead to one file, which need not exist yet. Empty for a device.
    TARE_DETAIL_COLD static std::string identity(const std::string& path) noexcept {
        struct stat found {};
        if (::stat(path.c_str(), &found) == 0) {
            return S_ISCHR(found.st_mode) ? std::string()
                                          : concat({found.st_dev, ":", found.st_ino});
        }
        const size_t name_at = path.rfind('/') + 1;
        const std::string folder = concat({string_view(path.data(), name_at), "."});
        return concat({absolute_path(folder.c_str()), "/", path.c_str() + name_at});
    }

    TARE_DETAIL_COLD problem open_standard(int fd) noexcept {
        path_ = fd == STDOUT_FILENO ? "standard output" : "standard error";
        is_stream_ = true;
        return adopt(::fcntl(fd, F_DUPFD_CLOEXEC, 3));
    }

    TARE_DETAIL_COLD problem open(const std::string& given) noexcept {
        path_ = given;
        // A socket cannot be opened by this name, and a file would be opened anew, at its start.
        uint64 inherited = 0;
        is_stream_ = starts_with(given, "/dev/fd/") &&
                     parse_integer(given.c_str() + 8, inherited) && inherited < INT_MAX;
        if (is_stream_) return adopt(::fcntl(static_cast<int>(inherited), F_DUPFD_CLOEXEC, 3));
        // Absolute, since a case may change the working folder.
        const std::string& path = full_path_ =
            given[0] == '/' ? given : concat({absolute_path("."), "/", given});
        struct stat entry {};
        struct stat target {};
        const bool has_entry = ::lstat(path.c_str(), &entry) == 0;
        const bool has_target = ::stat(path.c_str(), &target) == 0;
        if (has_entry) {
            const int fd =
                ::open(path.c_str(), O_WRONLY | O_CLOEXEC | (has_target ? 0 : O_CREAT), 0666);
            is_stream_ = has_target && !S_ISREG(target.st_mode);
            if (fd < 0 || is_stream_) return adopt(fd);
            link_target_.reset(fd);
            if (S_ISLNK(entry.st_mode) || entry.st_nlink > 1) return adopt(scratch_file());
            link_target_.reset();
        }
        // Beside the file, so that one rename replaces it; short, so that any valid name has room.
        static unsigned made = 0;
        draft_path_ = concat(
            {string_view(path.data(), path.rfind('/') + 1), ".tare-", ::getpid(), "-", ++made});
        ::unlink(draft_path_.c_str());
        const int fd = ::open(draft_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (fd >= 0 && has_entry) ::fchmod(fd, entry.st_mode & 0777);
        return adopt(fd);
    }

    /// Whether someone may be reading as it is written.
    bool is_stream() const noexcept { return is_stream_; }

    /// 0 if this is no terminal.
    TARE_DETAIL_COLD size_t terminal_width() const noexcept {
        winsize size{};
        if (::ioctl(file.get(), TIOCGWINSZ, &size) != 0) return 0;
        return size.ws_col != 0 ? size.ws_col : 80;
    }

    TARE_DETAIL_COLD problem commit() noexcept {
        flush();
        if (link_target_.is_open() && error == 0) error = write_to_link_target();
        if (!file.reset() && error == 0) error = errno;
        if (error == 0 && !draft_path_.empty() &&
            std::rename(draft_path_.c_str(), full_path_.c_str()) != 0)
            error = errno;
        abandon();
        return error == 0 ? problem() : describe_error();
    }

    /// Leaves the old file as it was.
    TARE_DETAIL_COLD void abandon() noexcept {
        if (!draft_path_.empty()) ::unlink(draft_path_.c_str());
        disown();
    }

    /// For a forked child, which must neither hold the file open nor remove the draft.
    TARE_DETAIL_COLD void disown() noexcept {
        draft_path_.clear();
        file.reset();
        link_target_.reset();
    }

    TARE_DETAIL_COLD problem describe_error() const noexcept {
        return concat({"cannot write ", path_, ": ", error_text(error)});
    }

private:
    TARE_DETAIL_COLD problem adopt(int fd) noexcept {
        error = fd < 0 ? errno : 0;
        file.reset(fd);
        return error == 0 ? problem() : describe_error();
    }

    TARE_DETAIL_COLD int write_to_link_target() noexcept {
        const int fd = link_target_.get();
        const off_t size = ::lseek(file.get(), 0, SEEK_END);
        // Claim the space first: on a full disk the old content then survives.
        if (::fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, size) != 0 && errno == ENOSPC) return ENOSPC;
        file_writer target;
        target.file.reset(::dup(fd));
        copy_to(target);
        target.flush();
        return target.error != 0 ? target.error : ::ftruncate(fd, size) != 0 ? errno : 0;
    }

    std::string path_;
    std::string full_path_;
    std::string draft_path_;
    descriptor link_target_;
    bool is_stream_ = false;
};

}
