#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <string>
#include <utility>

namespace argand {

/// The most axes that a tensor may have.
inline constexpr int max_rank = 64;

/// One integer per axis. Up to six are held without allocating.
class Dims {
 public:
  using value_type = std::int64_t;

  Dims() = default;
  Dims(std::initializer_list<value_type> values) : Dims(values.begin(), values.end()) {}
  template <std::input_iterator Iterator>
  Dims(Iterator first, Iterator last) {
    for (; first != last; ++first) push_back(static_cast<value_type>(*first));
  }
  Dims(const Dims& other) : local_(other.local_), size_(other.size_) {
    if (other.heap_ != nullptr) [[unlikely]]
      copy_heap(other);
  }
  Dims(Dims&& other) noexcept
      : local_(other.local_),
        heap_(std::exchange(other.heap_, nullptr)),
        size_(std::exchange(other.size_, 0)),
        capacity_(std::exchange(other.capacity_, local_capacity)) {}
  Dims& operator=(const Dims& other) {
    if (heap_ == nullptr && other.heap_ == nullptr) {
      local_ = other.local_;
      size_ = other.size_;
    } else {
      Dims(other).swap(*this);
    }
    return *this;
  }
  Dims& operator=(Dims&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Dims() { delete[] heap_; }

  /// `count` copies of `value`.
  static Dims filled(int count, value_type value) {
    Dims dims;
    for (int i = 0; i < count; ++i) dims.push_back(value);
    return dims;
  }

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  value_type* data() { return heap_ != nullptr ? heap_ : local_.data(); }
  const value_type* data() const { return heap_ != nullptr ? heap_ : local_.data(); }
  value_type* begin() { return data(); }
  value_type* end() { return data() + size_; }
  const value_type* begin() const { return data(); }
  const value_type* end() const { return data() + size_; }
  value_type& operator[](std::ptrdiff_t i) { return data()[i]; }
  value_type operator[](std::ptrdiff_t i) const { return data()[i]; }
  value_type& back() { return data()[size_ - 1]; }
  value_type back() const { return data()[size_ - 1]; }

  void push_back(value_type value) {
    if (size_ == capacity_) grow();
    data()[size_++] = value;
  }
  void pop_back() { --size_; }
  void insert(std::ptrdiff_t position, value_type value) {
    push_back(value);
    std::rotate(begin() + position, end() - 1, end());
  }
  void erase(std::ptrdiff_t position) {
    std::copy(begin() + position + 1, end(), begin() + position);
    pop_back();
  }
  bool contains(value_type value) const { return std::find(begin(), end(), value) != end(); }

  /// The product of all entries: a shape's number of elements.
  value_type product() const {
    value_type result = 1;
    for (const value_type value : *this) result *= value;
    return result;
  }

  friend bool operator==(const Dims& a, const Dims& b) {
    if (a.size_ != b.size_) return false;
    for (int i = 0; i < a.size_; ++i) {
      if (a[i] != b[i]) return false;
    }
    return true;
  }

 private:
  static constexpr int local_capacity = 6;

  void grow();
  void copy_heap(const Dims& other);
  void swap(Dims& other) noexcept {
    std::swap(local_, other.local_);
    std::swap(heap_, other.heap_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  std::array<value_type, local_capacity> local_{};
  value_type* heap_ = nullptr;
  int size_ = 0;
  int capacity_ = local_capacity;
};

using Shape = Dims;
/// Steps between neighbours along each axis, in elements. They may be negative or zero.
using Strides = Dims;
/// Axis numbers. Negative ones count from the last axis.
using Axes = Dims;

/// Writes `dims` as Python writes a tuple: `(2, 3)`.
std::string to_string(const Dims& dims);

}  // namespace argand
