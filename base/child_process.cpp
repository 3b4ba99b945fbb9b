#include "base/child_process.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <system_error>

namespace tercel {
namespace {

// Sockets stand in for pipes because they can report a dead peer without raising SIGPIPE.
bool send_all(int socket, const void* data, size_t size) {
  return send(socket, data, size, MSG_NOSIGNAL) == static_cast<ssize_t>(size);
}

bool receive_all(int socket, void* data, size_t size) {
  return size == 0 || recv(socket, data, size, MSG_WAITALL) == static_cast<ssize_t>(size);
}

}  // namespace

bool send_message(int socket, const std::string& message) {
  const auto size = static_cast<uint32_t>(message.size());
  return send_all(socket, &size, sizeof size) && send_all(socket, message.data(), size);
}

std::optional<std::string> receive_message(int socket) {
  uint32_t size = 0;
  if (!receive_all(socket, &size, sizeof size)) return std::nullopt;
  std::string message(size, '\0');
  if (!receive_all(socket, message.data(), size)) return std::nullopt;
  return message;
}

std::string companion_path(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

void become_companion(const std::string& name, std::vector<std::string> arguments) {
  std::string path = companion_path(name);
  std::vector<char*> pointers{path.data()};
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  execv(path.c_str(), pointers.data());
  throw std::system_error(errno, std::generic_category(), "cannot start " + path);
}

ChildProcess::ChildProcess(std::string path) : path_(std::move(path)) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot connect to " + path_);
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  const std::array<char*, 2> arguments{path_.data(), nullptr};
  const int error = posix_spawn(&pid_, path_.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) {
    close(ends[0]);
    throw std::system_error(error, std::generic_category(), "cannot start " + path_);
  }
  socket_ = ends[0];
}

ChildProcess::~ChildProcess() {
  close(socket_);
  waitpid(pid_, nullptr, 0);
}

std::string ChildProcess::ask(const std::string& message) {
  if (send_message(socket_, message)) {
    if (auto answer = receive_message(socket_)) return *answer;
  }
  throw std::runtime_error(path_ + " ended without answering");
}

}  // namespace tercel
