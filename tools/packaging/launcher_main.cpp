// Each program in the archive's bin/ is a copy of this, linked statically. It starts its namesake in libexec/tercel on
// the loader and the libraries that are there. It sets no variable, so what Tercel starts uses the machine's libraries.

#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

int main(int argc, char** argv) {
  std::string self(PATH_MAX, '\0');
  const ssize_t length = readlink("/proc/self/exe", self.data(), self.size());
  if (length < 0) {
    std::perror("tercel: cannot tell where it is installed: /proc/self/exe");
    return 1;
  }
  self.resize(length);
  const size_t name = self.rfind('/');
  const std::string folder = self.substr(0, name) + "/../libexec/tercel";
  const std::string loader = folder + "/ld.so";
  const std::string program = folder + self.substr(name);

  // $ORIGIN is the program's folder. Written out, that would be split at any colon in it.
  std::vector<const char*> arguments{loader.c_str(), "--library-path", "$ORIGIN",
                                     "--argv0",      self.c_str(),     program.c_str()};
  for (int i = 1; i < argc; ++i) arguments.push_back(argv[i]);
  arguments.push_back(nullptr);
  execv(loader.c_str(), const_cast<char**>(arguments.data()));
  std::fprintf(stderr, "%s: cannot start %s: %s; move Tercel's folder as a whole, or link to the program in it\n",
               self.c_str(), loader.c_str(), std::strerror(errno));
  return 1;
}
