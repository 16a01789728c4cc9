#include "plan/engines.hpp"

#include <fmt/format.h>

#include "ptxdma/errors.hpp"

namespace ptxdma::plan {

std::string_view name_of(Engine engine) {
  return engine == Engine::ldg ? "ldg" : engine == Engine::cp_async ? "cp.async" : "bulk";
}

void require_engine(Engine engine, ptx::Target target) {
  const int first_arch = engine == Engine::bulk ? 90 : engine == Engine::cp_async ? 80 : 0;
  if (target.arch >= first_arch) return;
  throw InputError(
      fmt::format(R"($.schedule.engine: "{}" needs sm_{} or newer, not sm_{}; choose a newer --arch, or "ldg")",
                  name_of(engine), first_arch, target.arch));
}

void require_engine(Engine engine, const BoxPlan& plan) {
  if (plan.load.engine == engine) return;
  throw InputError(fmt::format(
      R"($.schedule.engine: "{}" cannot shift bytes, so it needs source rows that lie a multiple of {} bytes apart, )"
      R"(and those of $.transfers[{}] do not; pad the rows, or use "ldg")",
      name_of(engine), engine == Engine::bulk ? kVector : 4, plan.box->transfer_number));
}

}  // namespace ptxdma::plan
