#include "ops/linalg/contraction_order.hpp"

#include <algorithm>
#include <bit>
#include <queue>
#include <tuple>

namespace argand {
namespace {

class Network {
 public:
  Network(std::vector<Dims> operands, const Dims& output, const std::vector<std::int64_t>& lengths)
      : tensors_(std::move(operands)), output_(output), lengths_(lengths), uses_(lengths.size()) {
    for (const Dims& labels : tensors_) count_uses(labels, 1);
    count_uses(output, 1);
  }

  /// Finds the cheapest way to contract each subset from those of its own subsets. Sets of labels
  /// are 64-bit masks.
  void contract_optimally() {
    const std::size_t all = (std::size_t{1} << tensors_.size()) - 1;
    std::vector<Subset> subsets(all + 1);
    for (std::size_t set = 1; set <= all; ++set) {
      subsets[set].labels = subsets[set & (set - 1)].labels | mask(tensors_[std::countr_zero(set)]);
    }
    const std::uint64_t wanted = mask(output_);
    const auto open_labels = [&](std::size_t set) {
      return subsets[set].labels & (wanted | subsets[all ^ set].labels);
    };
    for (std::size_t set = 1; set <= all; ++set) {
      Subset& best = subsets[set];
      for (std::size_t part = (set - 1) & set; part > (set ^ part); part = (part - 1) & set) {
        double cost = subsets[part].cost + subsets[set ^ part].cost;
        if (best.part != 0 && cost >= best.cost) continue;
        // Writing an element takes as long as several multiplications.
        cost += size(open_labels(part) | open_labels(set ^ part)) + 4 * size(open_labels(set));
        if (best.part == 0 || cost < best.cost) best = {best.labels, part, cost};
      }
    }
    contract_subset(subsets, all);
  }

  /// Keeps contracting the pair that shrinks the network most.
  void contract_greedily() {
    holders_.resize(lengths_.size());
    for (std::size_t i = 0; i < tensors_.size(); ++i) offer_pairs(i);
    while (!candidates_.empty()) {
      const Candidate best = candidates_.top();
      candidates_.pop();
      if (is_spent_[best.left] || is_spent_[best.right]) continue;
      is_spent_[best.left] = is_spent_[best.right] = true;
      offer_pairs(contract(best.left, best.right));
    }
    // What is left shares no label. Small tensors go first.
    for (std::size_t i = 0; i < tensors_.size(); ++i) {
      if (!is_spent_[i]) candidates_.push({size(tensors_[i]), i, i});
    }
    while (candidates_.size() > 1) {
      const std::size_t left = candidates_.top().left;
      candidates_.pop();
      const std::size_t made = contract(left, candidates_.top().left);
      candidates_.pop();
      candidates_.push({size(tensors_[made]), made, made});
    }
  }

  std::vector<ContractionStep> steps;

 private:
  struct Subset {
    std::uint64_t labels = 0;
    std::size_t part = 0;  ///< One side of its last contraction.
    double cost = 0;
  };
  struct Candidate {
    double cost;
    std::size_t left, right;
    double made = 0;  ///< The size of the result, which settles ties.
    bool operator<(const Candidate& other) const {
      return std::tie(cost, made, right) > std::tie(other.cost, other.made, other.right);
    }
  };

  static std::uint64_t mask(const Dims& labels) {
    std::uint64_t bits = 0;
    for (const std::int64_t label : labels) bits |= std::uint64_t{1} << label;
    return bits;
  }

  /// Sizes saturate, so that absurd ones still compare.
  double times_length(double size, std::int64_t label) const {
    return std::min(size * static_cast<double>(lengths_[label]), 1e200);
  }
  double size(std::uint64_t labels) const {
    double total = 1;
    for (; labels != 0; labels &= labels - 1) total = times_length(total, std::countr_zero(labels));
    return total;
  }
  double size(const Dims& labels) const {
    double total = 1;
    for (const std::int64_t label : labels) total = times_length(total, label);
    return total;
  }

  void count_uses(const Dims& labels, int change) {
    for (const std::int64_t label : labels) uses_[label] += change;
  }

  Dims labels_after(std::size_t left, std::size_t right) const {
    Dims labels;
    for (const std::int64_t label : tensors_[left]) {
      if (uses_[label] > 1 + tensors_[right].contains(label)) labels.push_back(label);
    }
    for (const std::int64_t label : tensors_[right]) {
      if (!tensors_[left].contains(label)) labels.push_back(label);
    }
    return labels;
  }

  std::size_t contract(std::size_t left, std::size_t right) {
    steps.push_back({left, right, labels_after(left, right)});
    count_uses(tensors_[left], -1);
    count_uses(tensors_[right], -1);
    count_uses(steps.back().labels, 1);
    tensors_.push_back(steps.back().labels);
    return tensors_.size() - 1;
  }

  std::size_t contract_subset(const std::vector<Subset>& subsets, std::size_t set) {
    if (std::has_single_bit(set)) return std::countr_zero(set);
    const std::size_t left = contract_subset(subsets, set ^ subsets[set].part);
    return contract(left, contract_subset(subsets, subsets[set].part));
  }

  /// Pairs a tensor with the latest few that share each label, which keeps the search linear.
  void offer_pairs(std::size_t tensor) {
    constexpr std::size_t most_per_label = 16;
    is_spent_.resize(tensors_.size());
    Dims offered;
    for (const std::int64_t label : tensors_[tensor]) {
      std::vector<std::size_t>& holders = holders_[label];
      std::erase_if(holders, [&](std::size_t other) { return is_spent_[other]; });
      for (const std::size_t other : holders) {
        if (offered.contains(static_cast<std::int64_t>(other))) continue;
        offered.push_back(static_cast<std::int64_t>(other));
        const double made = size(labels_after(other, tensor));
        candidates_.push(
            {made - size(tensors_[other]) - size(tensors_[tensor]), other, tensor, made});
      }
      if (holders.size() == most_per_label) holders.erase(holders.begin());
      holders.push_back(tensor);
    }
  }

  std::vector<Dims> tensors_;
  const Dims& output_;
  const std::vector<std::int64_t>& lengths_;
  std::vector<int> uses_;  ///< For each label, by the tensors that are left and by the output.
  std::vector<bool> is_spent_;
  std::vector<std::vector<std::size_t>> holders_;
  std::priority_queue<Candidate> candidates_;
};

}  // namespace

std::vector<ContractionStep> contraction_order(std::vector<Dims> operands, const Dims& output,
                                               const std::vector<std::int64_t>& lengths) {
  if (operands.size() == 2) return {{0, 1, output}};
  const bool is_small = operands.size() <= 9 && lengths.size() <= 64;
  Network network(std::move(operands), output, lengths);
  is_small ? network.contract_optimally() : network.contract_greedily();
  if (!network.steps.empty()) network.steps.back().labels = output;
  return std::move(network.steps);
}

}  // namespace argand
