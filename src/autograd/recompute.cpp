#include "autograd/recompute.hpp"

#include <algorithm>
#include <mutex>

#include "argand/autograd.hpp"
#include "argand/cast.hpp"
#include "autograd/graph.hpp"
#include "core/fail.hpp"

namespace argand::autograd {
namespace {

/// Fewer values than this are cheaper to store than to keep notes on.
constexpr std::int64_t min_recomputed_size = 4096;
/// The most ops that one value is recomputed with.
constexpr int max_steps = 8;

View layout_of(const View& view) {
  return {nullptr, view.offset, view.dtype, view.shape, view.strides};
}

/// Grows whenever the values may have changed.
std::uint64_t changes_of(const Storage& storage) { return storage.version + storage.exposures; }

}  // namespace

/// A tensor's values at one time: where they were, and perhaps how they were computed.
struct Origin {
  explicit Origin(const Tensor& tensor)
      : layout(layout_of(view_of(tensor))), changes(changes_of(*view_of(tensor).storage)) {
    const TensorImpl& impl = tensor.impl();
    if (!impl.view.storage->is_exposed()) storage = impl.view.storage;
    const Edge& edge = (impl.base != nullptr ? impl.base->history : impl.history).edge;
    is_argument = !edge || edge.node->is_leaf();
  }

  /// Null if it is gone or has changed.
  std::shared_ptr<Storage> intact_storage() const {
    std::shared_ptr<Storage> held = storage.lock();
    return held != nullptr && changes_of(*held) == changes ? held : nullptr;
  }

  std::shared_ptr<Kept> kept() {
    const std::lock_guard guard(lock);
    return kept_as.lock();
  }

  std::shared_ptr<Kept> remember(std::shared_ptr<Kept> values) {
    const std::lock_guard guard(lock);
    kept_as = values;
    return values;
  }

  std::weak_ptr<Storage> storage;
  View layout;
  std::uint64_t changes;
  /// Whether it is a parameter or a constant, which outlives the graph if anything still holds it.
  bool is_argument;
  Formula<Origin> formula;
  int steps = 0;
  SpinLock lock;
  std::weak_ptr<Kept> kept_as;
};

namespace {

/// The tensor's note, if it still describes the values.
std::shared_ptr<Origin> origin_of(const Tensor& tensor) {
  const std::shared_ptr<Origin>& origin = tensor.impl().history.origin;
  return origin != nullptr && origin->intact_storage() != nullptr ? origin : nullptr;
}

std::shared_ptr<Kept> keep_term(Origin& origin, std::int64_t& spare_bytes);

/// Null if the operands cannot be had for `spare_bytes` more than is held already.
std::shared_ptr<Kept> keep_formula(Origin& origin, std::int64_t& spare_bytes) {
  if (origin.steps == 0) return nullptr;
  const Formula<Origin>& noted = origin.formula;
  Formula<Kept> formula{noted.apply, noted.op, {}, noted.numbers};
  std::int64_t left = spare_bytes;
  for (int i = 0; i < engine::max_arity; ++i) {
    if (noted.terms[i] == nullptr) continue;
    formula.terms[i] = keep_term(*noted.terms[i], left);
    if (formula.terms[i] == nullptr) return nullptr;
  }
  spare_bytes = left;
  return origin.remember(std::make_shared<Kept>(std::move(formula)));
}

std::shared_ptr<Kept> keep_term(Origin& origin, std::int64_t& spare_bytes) {
  const std::shared_ptr<Storage> storage = origin.intact_storage();
  const bool is_held = storage != nullptr && (storage->watcher() != nullptr ||
                                              (origin.is_argument && storage->tensors > 0));
  if (!is_held) {
    if (auto kept = origin.kept()) return kept;
    if (auto kept = keep_formula(origin, spare_bytes)) return kept;
    const bool is_in_memory =
        storage != nullptr && storage->queued_writes == 0 && storage->data() != nullptr;
    if (!is_in_memory || storage->bytes() > spare_bytes) return nullptr;
    spare_bytes -= storage->bytes();
  }
  return std::make_shared<Kept>(Pin::of(storage), origin.layout);
}

std::shared_ptr<Kept> store(const Tensor& tensor) {
  const View& view = view_of(tensor);
  const bool is_exposed = view.storage->is_exposed();
  if (is_exposed && 2 * tensor.nbytes() <= view.storage->bytes())
    return store(astype(tensor.detach(), view.dtype));
  return std::make_shared<Kept>(is_exposed ? Pin::on_copy_of(view.storage) : Pin::of(view.storage),
                                layout_of(view));
}

}  // namespace

Kept::Kept(Formula<Kept> formula) : formula_(std::make_unique<Formula<Kept>>(std::move(formula))) {
  for (const std::shared_ptr<Kept>& term : formula_->terms) {
    if (term != nullptr && term->is_stored()) term->pin_->survive_writes();
  }
}

void Kept::require_unchanged(std::string_view op) const {
  if (is_stored() && (pin_->overwritten() || pin_->storage() == nullptr)) {
    fail<Error>("backward", "a ", layout_.dtype, " tensor of shape ", layout_.shape, " that ", op,
                " saved for its derivative was changed in place afterwards; change a copy, or "
                "write x = x + y for x += y");
  }
}

Tensor Kept::get(const std::shared_ptr<Kept>& kept, bool share) {
  if (kept->is_stored()) {
    View view = kept->layout_;
    view.storage = kept->pin_->storage();
    if (view.storage == nullptr) kept->require_unchanged("an elementwise op");
    return make_tensor(std::move(view), false);
  }
  std::unique_lock lock(kept->lock_);
  if (kept->recomputed_.defined()) return kept->recomputed_;
  lock.unlock();
  Tensor values = make_tensor(view_of(kept->recompute(share)), false);
  lock.lock();
  if (share && kept.use_count() > 1 && !kept->recomputed_.defined()) kept->recomputed_ = values;
  return values;
}

Tensor Kept::recompute(bool share) const {
  const Formula<Kept>& formula = *formula_;
  std::array<Tensor, engine::max_arity> tensors;
  std::array<Operand, engine::max_arity> operands{0, 0, 0};
  const int arity = info(formula.op).arity;
  for (int i = 0; i < arity; ++i) {
    if (formula.terms[i] != nullptr) tensors[i] = get(formula.terms[i], share);
    operands[i] = tensors[i].defined() ? Operand(tensors[i]) : Operand(formula.numbers[i]);
  }
  return formula.apply(formula.op, std::span(operands).first(arity));
}

void note_origin(const Tensor& result, Formula<Origin>::Apply apply, engine::Op op,
                 std::span<const Operand> operands) {
  if (result.size() < min_recomputed_size) return;
  auto origin = std::make_shared<Origin>(result);
  origin->is_argument = false;
  origin->formula.apply = apply;
  origin->formula.op = op;
  origin->steps = 1;
  for (int i = 0; i < std::ssize(operands); ++i) {
    if (!operands[i].is_tensor()) {
      origin->formula.numbers[i] = operands[i].scalar();
      continue;
    }
    const Tensor& operand = operands[i].tensor();
    std::shared_ptr<Origin> term = origin_of(operand);
    const bool is_stored = view_of(operand).storage->watcher() != nullptr;
    if (term == nullptr || is_stored || origin->steps + term->steps > max_steps)
      term = std::make_shared<Origin>(operand);
    origin->steps += term->steps;
    origin->formula.terms[i] = std::move(term);
  }
  result.impl().history.origin = std::move(origin);
}

std::shared_ptr<Kept> keep(const Tensor& tensor) {
  const std::shared_ptr<Origin> origin = origin_of(tensor);
  if (origin != nullptr && view_of(tensor).storage->watcher() == nullptr) {
    if (auto kept = origin->kept()) return kept;
    std::int64_t spare_bytes = tensor.nbytes();
    if (auto kept = keep_formula(*origin, spare_bytes)) return kept;
  }
  return store(tensor);
}

}  // namespace argand::autograd
