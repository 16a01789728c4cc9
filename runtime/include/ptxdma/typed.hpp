#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "ptxdma/runtime.hpp"

/// The types of the fields in a generated header's `Arguments`. None has a default, so none can be left out.
namespace ptxdma {

// NOLINTBEGIN(google-explicit-constructor): callers pass their pointers and integers as they are

/// A buffer that the kernel writes: any DevicePointer but a pointer to const.
struct WrittenPointer : DevicePointer {
  template <std::convertible_to<DevicePointer> Pointer>
    requires(!std::is_const_v<std::remove_pointer_t<Pointer>>)
  WrittenPointer(Pointer pointer) : DevicePointer(pointer) {}
};

struct SizeArgument {
  template <std::integral Integer>
  SizeArgument(Integer size) : value(static_cast<int64_t>(size)) {}

  int64_t value;
};

// NOLINTEND(google-explicit-constructor)

/// The first field, which no argument fits, so that a list without the fields' names does not compile.
class NameEachField {
  [[maybe_unused]] bool not_an_aggregate_ = true;
};

}  // namespace ptxdma
