// What the kernels of launch.hpp do, one row after another.
#pragma once

#include <sptc/sweeps/launch.hpp>

namespace sptc::detail::sweeps {

void run_on_host(const Levelling& task);
void run_on_host(const Substitution& task);
void run_on_host(const PencilSubstitution& task);
void run_on_host(const Elimination& task);

}  // namespace sptc::detail::sweeps
