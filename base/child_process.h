#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace tercel {

/// Sends one message, preceded by its length, on a socket. False if the other end has gone.
bool send_message(int socket, const std::string& message);
/// Reads what `send_message` sent; none if the other end has gone.
std::optional<std::string> receive_message(int socket);

/// The path of a program that is installed beside the running one.
std::string companion_path(const std::string& name);

/// Replaces this process by a companion. It returns only by throwing.
[[noreturn]] void become_companion(const std::string& name, std::vector<std::string> arguments);

/// A program that answers messages on its standard input and output, and ends when they close.
class ChildProcess {
 public:
  explicit ChildProcess(std::string path);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  /// Throws std::runtime_error if the program ends without answering.
  std::string ask(const std::string& message);

 private:
  std::string path_;
  pid_t pid_ = 0;
  int socket_ = -1;
};

}  // namespace tercel
