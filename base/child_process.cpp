#include "base/child_process.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <system_error>
#include <thread>
#include <utility>

namespace tercel {
namespace {

constexpr uint32_t kLongestMessage = 1 << 27;

bool receive_all(int socket, char* data, size_t size) {
  while (size > 0) {
    errno = 0;
    const ssize_t count = recv(socket, data, size, 0);
    if (count <= 0 && errno != EINTR) return false;
    data += std::max<ssize_t>(count, 0);
    size -= std::max<ssize_t>(count, 0);
  }
  return true;
}

std::vector<char*> pointers_to(std::vector<std::string>& arguments) {
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

// Sockets stand in for pipes because they can report a dead peer without raising SIGPIPE.
bool send_message(int socket, const std::string& message) {
  const auto size = static_cast<uint32_t>(message.size());
  const std::string frame = std::string(reinterpret_cast<const char*>(&size), sizeof size) + message;
  for (std::string_view rest = frame; !rest.empty();) {
    const ssize_t count = send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    rest.remove_prefix(std::max<ssize_t>(count, 0));
  }
  return true;
}

std::optional<std::string> receive_message(int socket) {
  uint32_t size = 0;
  if (!receive_all(socket, reinterpret_cast<char*>(&size), sizeof size)) return std::nullopt;
  if (size > kLongestMessage) {
    errno = EMSGSIZE;
    return std::nullopt;
  }
  std::string message(size, '\0');
  if (!receive_all(socket, message.data(), size)) return std::nullopt;
  return message;
}

std::filesystem::path own_path() {
  // Without an interpreter, the kernel started the loader itself. The archive's launchers do that, and give their own
  // path as the program's name.
  if (getauxval(AT_BASE) == 0 && program_invocation_name[0] == '/') return program_invocation_name;
  return std::filesystem::read_symlink("/proc/self/exe");
}

std::string companion_path(const std::string& name) {
  // In a user's own program, this code is in the library, and the companions are installed with that.
  if (Dl_info self{}; dladdr(&kLongestMessage, &self) != 0 && std::strstr(self.dli_fname, "libtercel.so") != nullptr)
    return std::filesystem::canonical(self.dli_fname).parent_path().parent_path() / "bin" / name;
  return own_path().replace_filename(name);
}

void become_companion(const std::string& name, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), companion_path(name));
  execv(arguments[0].c_str(), pointers_to(arguments).data());
  throw std::system_error(errno, std::generic_category(), "cannot start " + arguments[0]);
}

ChildProcess::ChildProcess(std::vector<std::string> arguments, const std::string& folder, Duration patience)
    : patience_(patience) {
  const auto require = [&](bool holds) {
    if (!holds) throw std::system_error(errno, std::generic_category(), "cannot start " + arguments.back());
  };
  std::array<int, 2> ends{};
  require(access(arguments[0].c_str(), X_OK) == 0 && (folder.empty() || access(folder.c_str(), X_OK) == 0));
  require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
  const std::vector<char*> pointers = pointers_to(arguments);
  require((pid_ = fork()) >= 0);
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // A session of its own can be killed whole, and may still write to the terminal.
    setsid();
    if (dup2(ends[1], STDIN_FILENO) >= 0 && dup2(ends[1], STDOUT_FILENO) >= 0 &&
        (folder.empty() || chdir(folder.c_str()) == 0))
      execv(pointers[0], pointers.data());
    _exit(127);
  }
  close(ends[1]);
  socket_ = ends[0];
  start_watchdog();
  if (patience == kForever) return;
  const timeval limit{patience.count() / 1000, patience.count() % 1000 * 1000};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) setsockopt(socket_, SOL_SOCKET, option, &limit, sizeof limit);
}

void ChildProcess::start_watchdog() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return;
  const std::string script = fmt::format("read -r _; kill -s KILL -- -{}", pid_);
  if ((watchdog_ = fork()) == 0) {
    // Out of the terminal's reach, and holding none of its streams.
    setsid();
    dup2(ends[0], STDIN_FILENO);
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    execl("/bin/sh", "sh", "-c", script.c_str(), nullptr);
    _exit(127);
  }
  close(ends[0]);
  lifeline_ = ends[1];
}

ChildProcess::~ChildProcess() {
  if (pid_ > 0) reap(std::min<Duration>(patience_, std::chrono::hours(1)));
}

int ChildProcess::reap(Duration grace) {
  close(std::exchange(socket_, -1));
  const pid_t pid = std::exchange(pid_, 0);
  siginfo_t ended{};
  for (int tries = 0;
       tries < grace.count() && waitid(P_PID, pid, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid == 0;
       ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  kill(-pid, SIGKILL);
  kill(pid, SIGKILL);
  if (watchdog_ > 0) {
    kill(watchdog_, SIGKILL);
    waitpid(watchdog_, nullptr, 0);
  }
  close(lifeline_);
  int status = 0;
  waitpid(pid, &status, 0);
  return ended.si_pid == 0 ? -1 : status;
}

void ChildProcess::fail(int error) {
  const int status = pid_ > 0 ? reap(std::chrono::seconds(1)) : -1;
  if (error == EAGAIN) throw ChildError("was silent for " + readable_seconds(in_seconds(patience_)));
  if (error == EMSGSIZE) throw ChildError("wrote something that is no message; text belongs on standard error");
  if (status < 0) throw ChildError("closed its output without answering");
  throw ChildError(WIFSIGNALED(status) ? fmt::format("ended without answering: {}", strsignal(WTERMSIG(status)))
                                       : fmt::format("ended without answering, with status {}", WEXITSTATUS(status)));
}

void ChildProcess::tell(const std::string& message) {
  if (!send_message(socket_, message)) fail(errno);
}

std::string ChildProcess::ask(const std::string& message) {
  tell(message);
  std::optional<std::string> answer = receive_message(socket_);
  if (!answer) fail(errno);
  return std::move(*answer);
}

std::string shell_word(std::string_view text) {
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

std::pair<std::string, bool> output_of(const std::string& command) {
  std::FILE* const pipe = popen((command + " 2>&1 </dev/null").c_str(), "re");
  if (pipe == nullptr) throw std::system_error(errno, std::generic_category(), "cannot run " + command);
  std::string output;
  std::array<char, 4096> chunk{};
  while (const size_t count = std::fread(chunk.data(), 1, chunk.size(), pipe)) output.append(chunk.data(), count);
  return {output, pclose(pipe) == 0};
}

}  // namespace tercel
