#pragma once

#include <stdexcept>

namespace ptxdma {

/// The user's mistake: a bad spec, manifest, argument or file. The message names the remedy.
class InputError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A failure while running: the driver, the device, or an index out of range.
class RunError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A bug in ptxdma.
class InternalError : public std::logic_error {
  using std::logic_error::logic_error;
};

}  // namespace ptxdma
