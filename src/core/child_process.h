#pragma once

#include <sys/types.h>

#include <cstdio>
#include <memory>
#include <string>
#include <vector>

namespace mscred {

using OpenFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// Runs a program, with no shell, and reads what it prints. It is killed if it outlives this.
class ChildProcess {
 public:
  /// With `input`, it reads that file and leaves the terminal alone. Throws `InputError` if it
  /// cannot be started.
  explicit ChildProcess(std::vector<std::string> command, std::FILE* input = nullptr);
  ~ChildProcess();
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  /// Less than is asked for only at the end.
  std::string read(std::size_t bytes);
  /// With its line end, if it has one.
  std::string read_line();
  /// Waits for its end. Once only.
  bool succeeds();

 private:
  pid_t id_ = 0;
  OpenFile output_{nullptr, std::fclose};
};

}  // namespace mscred
