#include "tools/cli/workers.h"

#include <fmt/core.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <list>
#include <numeric>

#include "base/child_process.h"
#include "base/text.h"
#include "tools/cli/terminal.h"

namespace tercel {
namespace {

[[noreturn]] void fail(const char* what) { throw std::system_error(errno, std::generic_category(), what); }

class Worker {
 public:
  explicit Worker(const std::function<std::string(size_t)>& work) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail("cannot connect to a worker");
    const pid_t parent = getpid();
    pid_ = fork();
    if (pid_ < 0) fail("cannot start a worker");
    close(ends[pid_ == 0 ? 0 : 1]);
    socket_ = ends[pid_ == 0 ? 1 : 0];
    if (pid_ == 0) serve(parent, work);
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
    close(socket_);
  }

  void give(size_t task) { send_message(socket_, std::to_string(task_ = task)); }
  [[nodiscard]] size_t task() const { return task_; }
  [[nodiscard]] int socket() const { return socket_; }

 private:
  [[noreturn]] void serve(pid_t parent, const std::function<std::string(size_t)>& work) const noexcept {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    std::signal(SIGINT, SIG_IGN);
    // The parent may have died before that took hold.
    while (getppid() == parent) {
      const auto task = receive_message(socket_);
      if (!task || !send_message(socket_, work(std::strtoul(task->c_str(), nullptr, 10)))) break;
    }
    _exit(0);
  }

  pid_t pid_;
  int socket_;
  size_t task_ = 0;
};

std::list<Worker>::iterator wait_for_one(std::list<Worker>& workers) {
  std::vector<pollfd> sockets;
  for (const Worker& worker : workers) sockets.push_back({worker.socket(), POLLIN, 0});
  while (poll(sockets.data(), sockets.size(), -1) < 0) {
    if (errno != EINTR) fail("cannot wait for the workers");
  }
  return std::next(workers.begin(), std::ranges::find_if(sockets, &pollfd::revents) - sockets.begin());
}

}  // namespace

Workers::Workers(size_t count) : count_(count) {
  cpu_set_t usable;
  if (count == 0) count_ = sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : 1;
}

void Workers::run(const Batch& batch) {
  std::vector<size_t> tasks(batch.places.size());
  std::iota(tasks.begin(), tasks.end(), 0);
  run_part(batch, tasks, false);
}

void Workers::run_part(const Batch& batch, const std::vector<size_t>& tasks, bool is_shared) const {
  ProgressBar bar(fmt::format("{}: {}", batch.label, counted(static_cast<double>(tasks.size()), "replay")),
                  tasks.size());
  std::list<Worker> workers;
  for (size_t next = 0; next < tasks.size() || !workers.empty(); bar.advance()) {
    while (workers.size() < count_ && next < tasks.size()) workers.emplace_back(batch.work).give(tasks[next++]);
    const auto worker = wait_for_one(workers);
    const size_t task = worker->task();
    const std::optional<std::string> answer = receive_message(worker->socket());
    if (answer && next < tasks.size()) {
      worker->give(tasks[next++]);
      workers.splice(workers.end(), workers, worker);
    } else {
      workers.erase(worker);
    }
    batch.done(task, answer, is_shared);
  }
}

void Workers::warn(const std::string& text) {
  fmt::print(stderr, "{}{}\n", isatty(STDERR_FILENO) != 0 ? "\r\033[K" : "", printable(text));
}

}  // namespace tercel
