#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/units.h"

namespace tercel {

/// Sends one message, preceded by its length, on a socket. False if the other end has gone.
bool send_message(int socket, const std::string& message);
/// Reads what `send_message` sent; none if the other end has gone, is too slow or sends nonsense, as `errno` tells.
std::optional<std::string> receive_message(int socket);

/// The path by which the running program can be started again.
std::filesystem::path own_path();
/// The path of a program that is installed beside the running one.
std::string companion_path(const std::string& name);

/// Replaces this process by a companion. It returns only by throwing.
[[noreturn]] void become_companion(const std::string& name, std::vector<std::string> arguments);

/// What a child did wrong, in words that follow its name.
class ChildError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A program that answers messages on its standard input and output. It should end when they close, and is killed, with
/// all that it started, if it does not.
class ChildProcess {
 public:
  /// `patience` bounds the wait for each message.
  explicit ChildProcess(std::vector<std::string> arguments, const std::string& folder = {},
                        Duration patience = kForever);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  /// These throw ChildError.
  void tell(const std::string& message);
  std::string ask(const std::string& message);

 private:
  /// A process that kills the child, and all that it started, once the lifeline closes. That is what happens if this
  /// one is killed, when the kernel alone would end only the child itself.
  void start_watchdog();
  [[noreturn]] void fail(int error);
  /// Its status, or -1 if it had to be killed after that long.
  int reap(Duration grace);

  Duration patience_;
  pid_t pid_ = 0;
  int socket_ = -1;
  pid_t watchdog_ = 0;
  int lifeline_ = -1;
};

/// In single quotes, for a shell.
std::string shell_word(std::string_view text);
/// What a shell command printed, with its errors; and whether it succeeded.
std::pair<std::string, bool> output_of(const std::string& command);

}  // namespace tercel
