#pragma once

#include "plan/plan.hpp"
#include "ptx/printer.hpp"
#include "ptx/program.hpp"
#include "ptxdma/manifest.hpp"
#include "spec/spec.hpp"

namespace ptxdma {

struct Kernel {
  ptx::Program program;
  Manifest manifest;
};

/// Plans and lowers a spec. Throws InputError for a schedule that the target cannot run.
Kernel compile(const Spec& spec, ptx::Target target);
/// The two halves of that. The plan points into the spec.
plan::Plan plan_for(const Spec& spec, ptx::Target target);
Kernel compile(const Spec& spec, const plan::Plan& plan, ptx::Target target);

}  // namespace ptxdma
