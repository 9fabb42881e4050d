#pragma once

#include "cpu/plan.hpp"

namespace argand::cpu {

/// Runs a program that reduces.
void run_reduction(const Job& job);

/// How many of the `boxes` behind each large box of results are combined in order, which saves
/// copying them. These leaves are then combined pairwise.
std::int64_t boxes_per_leaf(std::int64_t boxes);

/// Runs a sum whose terms are already leaves, of `terms` terms in all. Returns whether every result
/// is finite.
bool join_leaves(const Job& job, std::int64_t terms);

}  // namespace argand::cpu
