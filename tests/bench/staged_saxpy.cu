// For whole tiles only, like its peer in pipelined_saxpy.cu.
#include "saxpy_rounds.cuh"
#include "staged_saxpy.cuh"

using namespace staged_saxpy_feeds;

__device__ void staged_saxpy_block(const Arguments& arguments) {
  Loop::run(arguments, [&](const Step& step) {
    saxpy_rounds<Loop::compute_threads, x_feed::extent(0)>(
        step.x_tile.cells, step.y_tile.cells, arguments.sum_ptr + step.x_tile.origin[0], arguments.rounds_size);
  });
}
