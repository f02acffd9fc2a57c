#include "cli/s3_stage.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "cli/interrupt.h"
#include "core/path_name.h"
#include "core/refuse.h"
#include "core/text.h"

namespace mscred::cli {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_absent(const S3Url& url) {
  refuse("{} does not exist.", printable(url.text(), 1000));
}

S3Url parse_object(const fs::path& path) {
  S3Url url = S3Url::parse(path.native());
  if (!url.is_prefix()) return url;
  refuse("{} is a prefix, but one object is needed. Add its name.", printable(url.text()));
}

/// Moves a result to where the stage's removal spares it, and says so.
std::string keep_result(const fs::path& copy) {
  const fs::path kept = ScratchFolder().keep() / copy.filename();
  fs::rename(copy, kept);
  return fmt::format("\n{} is kept as {}.", printable(path_name(copy)), printable(kept.string()));
}

void upload_or_keep(std::span<const fs::path> copies, StopRequest stop) {
  try {
    // A new client, as a role's credentials may have expired during the work.
    S3Client client(stop);
    for (; !copies.empty(); copies = copies.subspan(1))
      client.upload(copies[0], S3Url::parse(path_name(copies[0])));
  } catch (const Error& error) {
    std::string message = error.what();
    for (const fs::path& copy : copies) message += keep_result(copy);
    throw Error(message);
  }
}

}  // namespace

void S3Stage::fetch_file(fs::path& path) {
  if (!is_s3_url(path.native())) return;
  const S3Url url = parse_object(path);
  if (!fetch_object(url)) refuse_absent(url);
  path = copy_of(url);
}

void S3Stage::fetch_data(fs::path& path, Filter wanted) {
  if (!is_s3_url(path.native())) return;
  const S3Url url = S3Url::parse(path.native());
  path = copy_of(url);
  const bool found = !url.is_prefix() && fetch_object(url);
  // Some servers and tools let an empty object stand for a folder.
  if (found && !fs::is_empty(path)) return;
  const S3Url prefix{url.bucket, url.is_prefix() ? url.key : url.key + "/"};
  const std::vector<S3Url> objects = client().list(prefix);
  if (objects.empty()) {
    if (!found) refuse_absent(url);
    return;
  }
  if (found) fs::remove(path);
  fetch_listed(prefix, objects, wanted);
}

void S3Stage::expect(fs::path& output) {
  if (!is_s3_url(output.native())) return;
  const S3Url url = parse_object(output);
  client().probe(url);
  output = outputs_.emplace_back(place_for(url));
}

void S3Stage::publish() {
  if (!outputs_.empty()) upload_or_keep(outputs_, catch_interrupts());
}

void S3Stage::rescue(const fs::path& copy) {
  // The stop has been asked for already, and must not end this too.
  if (fs::exists(copy)) upload_or_keep({&copy, 1}, {});
}

bool S3Stage::discard(const fs::path& copy) {
  try {
    return S3Client().remove(S3Url::parse(path_name(copy)));
  } catch (const Error&) {
    return false;
  }
}

S3Client& S3Stage::client() {
  // Ctrl-C must not leave the copies behind.
  if (!client_) client_.emplace(catch_interrupts());
  return *client_;
}

fs::path S3Stage::copy_of(const S3Url& url) {
  if (!folder_) folder_.emplace();
  return folder_->path() / url.text();
}

fs::path S3Stage::place_for(const S3Url& object) {
  const fs::path copy = copy_of(object);
  const std::string name = printable(object.text(), 1000);
  // Keys are more than paths: a//b and a/b differ, and a may lie beside a/b.
  const std::string& owner = urls_.try_emplace(copy.lexically_normal(), name).first->second;
  if (owner != name) refuse("{} and {} differ only in slashes. Rename one.", owner, name);
  std::error_code fault;
  fs::create_directories(copy.parent_path(), fault);
  if (!fault) return copy;
  refuse("{} cannot be a file's path: {}.", name, fault.message());
}

bool S3Stage::fetch_object(const S3Url& object) {
  S3Client& store = client();
  return store.download(object, place_for(object));
}

void S3Stage::fetch_listed(const S3Url& prefix, const std::vector<S3Url>& objects, Filter wanted) {
  fs::create_directories(copy_of(prefix));
  std::vector<fs::path> others;
  for (const S3Url& object : objects) {
    const fs::path below = object.key.substr(prefix.key.size());
    // As in a folder. This skips .. too, so no key leads out of the stage.
    const auto hidden = [](const fs::path& part) { return is_litter(part.string()); };
    if (object.is_prefix() || std::ranges::any_of(below, hidden)) continue;
    if (!wanted(below)) {
      others.push_back(copy_of(object));
    } else if (!fetch_object(object)) {
      throw Error(fmt::format("{} was listed, but is gone.", printable(object.text(), 1000)));
    }
  }
  // The reader only names these in a note, so empty files stand for them.
  for (const fs::path& other : others) {
    std::error_code ignored;
    fs::create_directories(other.parent_path(), ignored);
    std::ofstream(other, std::ios::app).close();
  }
}

}  // namespace mscred::cli
