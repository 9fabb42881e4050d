#pragma once

#include "cpu/fold.hpp"
#include "cpu/plan.hpp"

namespace argand::cpu {

/// Runs a program that reduces.
void run_reduction(const Job& job);

/// Reduces a dense box of elements of `parts` scalars along the axes that have a bit in
/// `reduced_axes`. Returns where the results are: in `scratch`, which has room for the box, or
/// still in `terms`.
const std::byte* fold_axes(const FoldKernels& kernels, const Shape& extents,
                           std::uint64_t reduced_axes, int parts, const std::byte* terms,
                           std::byte* scratch);

/// How many of the `boxes` behind each large box of results are combined in order, which saves
/// copying them. These leaves are then combined pairwise.
std::int64_t boxes_per_leaf(std::int64_t boxes);

/// Runs a sum whose terms are already leaves, of `terms` terms in all. Returns whether every result
/// is finite.
bool join_leaves(const Job& job, std::int64_t terms);

}  // namespace argand::cpu
