#include "cli/files.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <list>
#include <memory>

#include "ptxdma/errors.hpp"

namespace ptxdma::cli {
namespace {

namespace fs = std::filesystem;

struct Close {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Close>;

[[noreturn]] void cannot_write(const fs::path& path) {
  throw RunError(fmt::format("{}: cannot write it: {}", path.string(), std::strerror(errno)));
}

void write_all(std::FILE* file, std::span<const std::byte> bytes, const fs::path& name) {
  const bool written = file != nullptr && (bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, file) == 1);
  if (!written || std::fflush(file) != 0) cannot_write(name);
}

/// Unlike weakly_canonical alone, this follows a link to a file that does not exist yet.
fs::path resolve_links(fs::path path) {
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  return fs::weakly_canonical(fs::absolute(path));
}

/// A file's next contents, in a scratch folder beside it so that a rename can put them in place.
class Replacement {
 public:
  explicit Replacement(fs::path target) : target_(std::move(target)) {
    std::string name = target_.parent_path() / ".ptxdma-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) cannot_write(target_);
    scratch_ = name;
  }
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;

  /// Undoes `install`, unless `keep` followed.
  ~Replacement() {
    std::error_code ignored;
    if (must_undo_ && fs::exists(previous(), ignored)) {
      fs::rename(previous(), target_, ignored);
    } else if (must_undo_) {
      fs::remove(target_, ignored);
    }
    fs::remove_all(scratch_, ignored);
  }

  void stage(std::span<const std::byte> bytes) {
    write_all(File(std::fopen(next().c_str(), "wb")).get(), bytes, target_);
    if (!fs::exists(target_)) return;
    fs::permissions(next(), fs::status(target_).permissions());
    if (link(target_.c_str(), previous().c_str()) != 0) fs::copy_file(target_, previous());
  }

  void install() {
    if (std::rename(next().c_str(), target_.c_str()) != 0) cannot_write(target_);
    must_undo_ = true;
  }

  void keep() { must_undo_ = false; }

 private:
  fs::path next() const { return scratch_ / "next"; }
  fs::path previous() const { return scratch_ / "previous"; }

  fs::path target_;
  fs::path scratch_;
  bool must_undo_ = false;
};

}  // namespace

std::vector<std::byte> read_bytes(const fs::path& path, size_t wanted, bool whole) {
  const auto unreadable = [&] {
    return InputError(fmt::format("{}: cannot read it: {}; check the path", path.string(), std::strerror(errno)));
  };
  const File file(std::fopen(path.c_str(), "rb"));
  struct stat status{};
  if (!file || fstat(fileno(file.get()), &status) != 0) throw unreadable();
  // A device such as /dev/urandom has no end.
  const size_t limit = whole && !S_ISCHR(status.st_mode) ? SIZE_MAX : wanted;

  // Grown piece by piece, so that a short file is found short before `wanted` bytes are allocated.
  constexpr size_t kPiece = size_t{1} << 20;
  std::vector<std::byte> bytes;
  bytes.reserve(std::min(limit, static_cast<size_t>(status.st_size) + kPiece));
  while (bytes.size() < limit && std::feof(file.get()) == 0) {
    const size_t had = bytes.size();
    bytes.resize(had + std::min(kPiece, limit - had));
    bytes.resize(had + std::fread(bytes.data() + had, 1, bytes.size() - had, file.get()));
    if (std::ferror(file.get()) != 0) throw unreadable();
  }
  return bytes;
}

std::string read_text(const fs::path& path) {
  const std::vector<std::byte> bytes = read_bytes(path, 0, true);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

OutputFiles::Output OutputFiles::classify(const fs::path& path) {
  const auto refuse = [&](std::string_view reason) {
    return InputError(fmt::format("{}: cannot write it: {}; name another output", path.string(), reason));
  };
  struct stat status{};
  if (stat(path.c_str(), &status) == 0) {
    if (S_ISDIR(status.st_mode)) throw refuse("it is a directory");
    struct stat standard{};
    if (fstat(STDOUT_FILENO, &standard) == 0 && standard.st_dev == status.st_dev && standard.st_ino == status.st_ino) {
      return {path, Kind::standard_output};
    }
    if (access(path.c_str(), W_OK) != 0) throw refuse(std::strerror(errno));
    if (!S_ISREG(status.st_mode)) return {path, Kind::device};
  } else if (errno != ENOENT) {
    throw refuse(std::strerror(errno));
  }
  const fs::path target = resolve_links(path);
  if (access(target.parent_path().c_str(), W_OK | X_OK) != 0) throw refuse(std::strerror(errno));
  return {target, Kind::file};
}

OutputFiles::OutputFiles(const std::vector<fs::path>& paths) {
  for (const fs::path& path : paths) {
    Output output = classify(path);
    if (output.kind == Kind::file && std::ranges::contains(outputs_, output.path, &Output::path)) {
      throw InputError(fmt::format("{}: two outputs go to this file; give each its own", path.string()));
    }
    outputs_.push_back(std::move(output));
  }
}

bool OutputFiles::include_standard_output() const {
  return std::ranges::contains(outputs_, Kind::standard_output, &Output::kind);
}

void OutputFiles::write(const std::vector<std::span<const std::byte>>& contents) const {
  std::list<Replacement> replacements;
  for (size_t i = 0; i < outputs_.size(); ++i) {
    if (outputs_[i].kind == Kind::file) replacements.emplace_back(outputs_[i].path).stage(contents[i]);
  }
  for (size_t i = 0; i < outputs_.size(); ++i) {
    const auto& [path, kind] = outputs_[i];
    if (kind == Kind::standard_output) write_all(stdout, contents[i], path);
    if (kind == Kind::device) write_all(File(std::fopen(path.c_str(), "wb")).get(), contents[i], path);
  }
  for (Replacement& replacement : replacements) replacement.install();
  for (Replacement& replacement : replacements) replacement.keep();
}

void OutputFiles::write_text(const std::vector<std::string>& texts) const {
  std::vector<std::span<const std::byte>> contents;
  for (const std::string& text : texts) contents.push_back(std::as_bytes(std::span(text)));
  write(contents);
}

}  // namespace ptxdma::cli
