#pragma once

#include <cstddef>
#include <functional>

namespace ptxdma::cli {

/// How many threads this process can run at once.
size_t usable_cores();

/// Calls `work` with each number below `count`, on up to a thread per core. Once all have ended, it rethrows one of the
/// exceptions, if there were any.
void in_parallel(size_t count, const std::function<void(size_t)>& work);

}  // namespace ptxdma::cli
