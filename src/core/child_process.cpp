#include "core/child_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <utility>

#include "core/refuse.h"
#include "core/text.h"

namespace mscred {

ChildProcess::ChildProcess(std::vector<std::string> command, std::FILE* input) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category());
  output_.reset(fdopen(ends[0], "rb"));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (input != nullptr) {
    posix_spawn_file_actions_adddup2(&actions, fileno(input), STDIN_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  }
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  std::vector<char*> words(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();
  const int fault =
      posix_spawnp(&id_, command.at(0).c_str(), &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (fault != 0)
    refuse("cannot run {}: {}.", quote(command[0]), std::generic_category().message(fault));
}

ChildProcess::~ChildProcess() {
  if (id_ == 0) return;
  kill(id_, SIGKILL);
  succeeds();
}

std::string ChildProcess::read(std::size_t bytes) {
  std::string text(bytes, '\0');
  text.resize(std::fread(text.data(), 1, bytes, output_.get()));
  return text;
}

std::string ChildProcess::read_line() {
  std::string line;
  for (int byte = 0; !line.ends_with('\n') && (byte = getc_unlocked(output_.get())) != EOF;)
    line += static_cast<char>(byte);
  return line;
}

bool ChildProcess::succeeds() {
  const pid_t id = std::exchange(id_, 0);
  int status = -1;
  while (waitpid(id, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0;
}

}  // namespace mscred
