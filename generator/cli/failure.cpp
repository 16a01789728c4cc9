#include <cstdio>
#include <new>

#include "cli/commands.hpp"
#include "ptxdma/errors.hpp"

namespace ptxdma::cli {

Failure current_failure() {
  try {
    throw;
  } catch (const InputError& error) {
    return {error.what(), kExitBadInput};
  } catch (const std::bad_alloc&) {
    return {"out of memory; use smaller sizes"};
  } catch (const std::logic_error& error) {
    return {std::string("a bug in ptxdma; please report it with the spec: ") + error.what()};
  } catch (const std::exception& error) {
    return {error.what()};
  }
}

void complain(const std::string& message) {
  std::fflush(stdout);  // Keeps the order when both go to one place.
  std::fprintf(stderr, "ptxdma: %s\n", message.c_str());
}

}  // namespace ptxdma::cli
