#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/pseudonyms.h"

namespace tercel {

/// What a command said when it failed.
class CommandError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Runs one of Slurm's commands, with times that carry their offset from UTC. Throws CommandError.
void read_slurm(const std::string& command, const std::function<void(std::string_view)>& on_line);

/// Replaces the users and accounts in the lines of a table of `sacct` or `sacctmgr`, of which the first is its header.
class TableAnonymiser {
 public:
  /// Without pseudonyms it changes nothing.
  explicit TableAnonymiser(const Pseudonyms* pseudonyms) : pseudonyms_(pseudonyms) {}
  std::string operator()(std::string_view line);

 private:
  const Pseudonyms* pseudonyms_;
  std::vector<std::string> headings_;
};

/// A line of `scontrol`'s with its accounts and groups replaced, and without any remarks that people typed.
std::string anonymised_scontrol(std::string_view line, const Pseudonyms& pseudonyms);

}  // namespace tercel
