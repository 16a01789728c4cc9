#include <future>
#include <map>
#include <mutex>

#include "ptx/target.hpp"
#include "ptxdma/device.hpp"
#include "ptxdma/generator.hpp"

namespace ptxdma {
namespace {

using SharedModule = std::shared_ptr<const Module>;

SharedModule generate_and_load(std::string_view spec_json) {
  const int arch = current_arch();
  const GeneratedKernel kernel(spec_json, ptx::Target::for_device(arch / 10, arch % 10).arch);
  return std::make_shared<const Module>(kernel.ptx(), kernel.manifest());
}

}  // namespace

struct ModuleCache::State {
  std::mutex mutex;
  /// An entry exists from the moment that a thread starts on it.
  std::map<std::string, std::shared_future<SharedModule>, std::less<>> modules;
};

ModuleCache::ModuleCache() : state_(std::make_unique<State>()) {}

ModuleCache::~ModuleCache() = default;

SharedModule ModuleCache::get(std::string_view spec_json) {
  std::unique_lock lock(state_->mutex);
  if (const auto known = state_->modules.find(spec_json); known != state_->modules.end()) {
    const std::shared_future<SharedModule> module = known->second;
    lock.unlock();
    return module.get();
  }
  std::promise<SharedModule> promise;
  state_->modules.emplace(spec_json, promise.get_future());
  lock.unlock();

  try {
    SharedModule module = generate_and_load(spec_json);
    promise.set_value(module);
    return module;
  } catch (...) {
    promise.set_exception(std::current_exception());
    lock.lock();
    state_->modules.erase(std::string(spec_json));
    throw;
  }
}

size_t ModuleCache::size() const {
  const std::lock_guard lock(state_->mutex);
  return state_->modules.size();
}

void ModuleCache::clear() {
  decltype(state_->modules) modules;  // Unloading waits for the GPU, so it happens after the lock is gone.
  const std::lock_guard lock(state_->mutex);
  modules.swap(state_->modules);
}

}  // namespace ptxdma
