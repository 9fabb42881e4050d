#pragma once

#include <numbers>
#include <numeric>

#include "cpu/kernels/fft/vector.hpp"

// Forward DFTs of one radix. Each asks for the `Term` `input(j)` once for every j, as late as it
// can, and only then calls `output(k, value)` for every k, as early as it can, so that few values
// wait in registers.

namespace argand::cpu::ARGAND_TARGET::fft {

/// The cosine and sine of k / N turns, for each k.
template <class T, int N>
struct UnitCircle {
  T cos[N];
  T sin[N];

  constexpr UnitCircle() : cos(), sin() {
    for (int k = 0; k < N; ++k) {
      const long double angle = 2 * std::numbers::pi_v<long double> * (2 * k > N ? k - N : k) / N;
      long double sums[2] = {};
      long double term = 1;
      for (int power = 0; power < 40; ++power) {
        sums[power % 2] += power % 4 < 2 ? term : -term;
        term *= angle / (power + 1);
      }
      cos[k] = static_cast<T>(sums[0]);
      sin[k] = static_cast<T>(sums[1]);
    }
  }
};
template <class T, int N>
inline constexpr UnitCircle<T, N> unit_circle;

/// a - ib and a + ib.
template <class T>
ARGAND_FFT_INLINE Packet<T> minus_i(const Packet<T>& a, const Packet<T>& b) {
  return {a.re + b.im, a.im - b.re};
}
template <class T>
ARGAND_FFT_INLINE Packet<T> plus_i(const Packet<T>& a, const Packet<T>& b) {
  return {a.re - b.im, a.im + b.re};
}

template <class T>
ARGAND_FFT_INLINE Packet<T> accumulate(const Packet<T>& sum, const Packet<T>& x, T weight) {
  const Vector<T> factor = broadcast(weight);
  return {multiply_add(x.re, factor, sum.re), multiply_add(x.im, factor, sum.im)};
}

/// An input that may still have to be multiplied by a twiddle. Whether it does is known once the
/// loops are unrolled.
template <class T>
struct Term {
  Packet<T> value;
  Packet<T> twiddle = {};
  bool twiddled = false;

  ARGAND_FFT_INLINE Packet<T> product() const { return twiddled ? value * twiddle : get(value); }
};

/// x turned clockwise by k / N turns.
template <int N, class T>
ARGAND_FFT_INLINE Term<T> rotated(const Packet<T>& x, int k) {
  if (k == 0) return {get(x)};
  if (4 * k == N) return {{x.im, -x.re}};
  return {
      get(x), {broadcast(unit_circle<T, N>.cos[k]), broadcast(-unit_circle<T, N>.sin[k])}, true};
}

template <class T>
struct SumAndDifference {
  Packet<T> sum;
  Packet<T> difference;
};

/// With multiply-adds, the second term's twiddle costs two operations and not four. If the first
/// has one too, the chain grows so long that plain products are quicker.
template <class T>
ARGAND_FFT_INLINE SumAndDifference<T> combine(const Term<T>& first, const Term<T>& second) {
  const Packet<T> a = first.product();
  if (first.twiddled || !second.twiddled || !has_multiply_add) {
    const Packet<T> b = second.product();
    return {a + b, a - b};
  }
  const Packet<T>& b = second.value;
  const Packet<T>& w = second.twiddle;
  const Vector<T> re = multiply_add(b.re, w.re, multiply_add(-b.im, w.im, a.re));
  const Vector<T> im = multiply_add(b.im, w.re, multiply_add(b.re, w.im, a.im));
  const Vector<T> two = broadcast<T>(2);
  return {{re, im}, {multiply_add(two, a.re, -re), multiply_add(two, a.im, -im)}};
}

/// The radix of the first of two stages, or N if there is only one.
constexpr int first_stage(int n) {
  if (n % 4 == 0) return 4;
  if (n % 2 == 0) return 2;
  if (n % 5 == 0) return 5;
  return n % 3 == 0 ? 3 : n;
}

template <int N, class T, class Input, class Output>
ARGAND_FFT_INLINE void dft(const Input& input, const Output& output);

/// Cooley and Tukey's two stages or, if A and B are coprime, Good's, which need no twiddles.
template <int A, int B, class T, class Input, class Output>
ARGAND_FFT_INLINE void two_stage_dft(const Input& input, const Output& output) {
  constexpr int n = A * B;
  constexpr bool coprime = std::gcd(A, B) == 1;
  // The multiple of B that is 1 modulo A.
  constexpr int unit = [] {
    int multiple = 0;
    while (coprime && multiple % A != 1) multiple += B;
    return multiple;
  }();
  Packet<T> middle[A][B];
  ARGAND_FFT_UNROLL
  for (int b = 0; b < B; ++b) {
    dft<A, T>([&](int a) ARGAND_FFT_LAMBDA { return input((a * B + b * (coprime ? A : 1)) % n); },
              [&](int k, const Packet<T>& value) ARGAND_FFT_LAMBDA { put(middle[k][b], value); });
  }
  ARGAND_FFT_UNROLL
  for (int a = 0; a < A; ++a) {
    dft<B, T>([&](int b)
                  ARGAND_FFT_LAMBDA { return rotated<n>(middle[a][b], coprime ? 0 : a * b); },
              [&](int k, const Packet<T>& value) ARGAND_FFT_LAMBDA {
                output(coprime ? (a * unit + k * (n + 1 - unit)) % n : a + A * k, value);
              });
  }
}

/// For j and k from 1 to N / 2, the sums over j of `term(j - 1)` times the cosine or the sine of
/// jk / N turns. All the sums advance together, so that none waits for its last multiply-add.
template <int N, bool Sines, class V, class Terms>
ARGAND_FFT_INLINE void circle_sums(const V* weights, V start, const Terms& term, V* sums) {
  ARGAND_FFT_UNROLL
  for (int j = 1; j <= N / 2; ++j) {
    const V x = N > 7 ? in_register(term(j - 1)) : term(j - 1);
    ARGAND_FFT_UNROLL
    for (int k = 1; k <= N / 2; ++k) {
      const int turn = j * k % N;
      const V weight = weights[(turn <= N / 2 ? turn : N - turn) - 1];
      const V sum = Sines && j == 1 ? x * weight
                                    : multiply_add(Sines && turn > N / 2 ? -x : x, weight,
                                                   j == 1 ? start : sums[k - 1]);
      sums[k - 1] = N > 7 ? in_register(sum) : sum;
    }
  }
}

/// Real parts and then imaginary ones, so that the weights stay in registers beside the sums.
template <int N, bool Sines, class T>
ARGAND_FFT_INLINE void circle_sums(const Packet<T>& start, const Packet<T>* terms,
                                   Packet<T>* sums) {
  Vector<T> weights[N / 2];
  ARGAND_FFT_UNROLL
  for (int k = 1; k <= N / 2; ++k) {
    weights[k - 1] =
        in_register(broadcast(Sines ? unit_circle<T, N>.sin[k] : unit_circle<T, N>.cos[k]));
  }
  Vector<T> re[N / 2];
  Vector<T> im[N / 2];
  circle_sums<N, Sines>(
      weights, start.re, [&](int j) ARGAND_FFT_LAMBDA { return terms[j].re; }, re);
  circle_sums<N, Sines>(
      weights, start.im, [&](int j) ARGAND_FFT_LAMBDA { return terms[j].im; }, im);
  ARGAND_FFT_UNROLL
  for (int k = 0; k < N / 2; ++k) put(sums[k], {re[k], im[k]});
}

/// Outputs k and N - k share their products with the sums and differences of inputs j and N - j.
template <int N, class T, class Input, class Output>
ARGAND_FFT_INLINE void odd_dft(const Input& input, const Output& output) {
  constexpr int pairs = N / 2;
  const Packet<T> first = input(0).product();
  Packet<T> total = get(first);
  Packet<T> sums[pairs];
  Packet<T> differences[pairs];
  ARGAND_FFT_UNROLL
  for (int j = 0; j < pairs; ++j) {
    const auto pair = combine(input(j + 1), input(N - 1 - j));
    put(sums[j], pair.sum);
    put(differences[j], pair.difference);
    put(total, total + pair.sum);
  }
  output(0, total);
  Packet<T> even[pairs];
  Packet<T> odd[pairs];
  circle_sums<N, false>(first, sums, even);
  circle_sums<N, true>(first, differences, odd);
  ARGAND_FFT_UNROLL
  for (int k = 0; k < pairs; ++k) {
    output(k + 1, minus_i(even[k], odd[k]));
    output(N - 1 - k, plus_i(even[k], odd[k]));
  }
}

template <int N, class T, class Input, class Output>
ARGAND_FFT_INLINE void dft(const Input& input, const Output& output) {
  if constexpr (N == 2) {
    const auto pair = combine(input(0), input(1));
    output(0, pair.sum);
    output(1, pair.difference);
  } else if constexpr (N == 4) {
    const auto even = combine(input(0), input(2));
    const auto odd = combine(input(1), input(3));
    output(0, even.sum + odd.sum);
    output(2, even.sum - odd.sum);
    output(1, minus_i(even.difference, odd.difference));
    output(3, plus_i(even.difference, odd.difference));
  } else if constexpr (first_stage(N) == N) {
    odd_dft<N, T>(input, output);
  } else {
    two_stage_dft<first_stage(N), N / first_stage(N), T>(input, output);
  }
}

/// results[k] = the sum over j of terms[j] * weights[j][k], for `Outputs` values of k.
template <int Outputs, class T>
[[gnu::noinline]] void weighted_sums(const Packet<T>* terms, int count, const T* weights,
                                     Packet<T>* results) {
  // A long sum goes in runs, as one running total would gather too much rounding error.
  constexpr int run = 7;
  for (int j = 0; j < count;) {
    const bool is_first = j == 0;
    const int end = count - j < 2 * run - 2 ? count : j + run;
    Packet<T> sums[Outputs];
    ARGAND_FFT_UNROLL
    for (int k = 0; k < Outputs; ++k) put(sums[k], terms[j] * broadcast(weights[k]));
    for (++j, weights += Outputs; j < end; ++j, weights += Outputs) {
      const Packet<T> term = get(terms[j]);
      ARGAND_FFT_UNROLL
      for (int k = 0; k < Outputs; ++k) put(sums[k], accumulate(sums[k], term, weights[k]));
    }
    ARGAND_FFT_UNROLL
    for (int k = 0; k < Outputs; ++k)
      put(results[k], is_first ? get(sums[k]) : results[k] + sums[k]);
  }
}

/// `odd_dft` for a radix too large to unroll. `roots` is `Step::roots`.
template <class T, class Input, class Output>
ARGAND_FFT_INLINE void looped_dft(int radix, const T* roots, const Input& input,
                                  const Output& output) {
  const int pairs = radix / 2;
  const Packet<T> first = input(0).product();
  Packet<T> total = get(first);
  Packet<T> sums[largest_radix / 2];
  Packet<T> differences[largest_radix / 2];
  for (int j = 0; j < pairs; ++j) {
    const auto pair = combine(input(j + 1), input(radix - 1 - j));
    put(sums[j], pair.sum);
    put(differences[j], pair.difference);
    put(total, total + pair.sum);
  }
  output(0, total);
  for (int done = 0; done < pairs;) {
    const int sweep = outputs_per_sweep(pairs - done);
    const auto sum = sweep == 4   ? weighted_sums<4, T>
                     : sweep == 5 ? weighted_sums<5, T>
                                  : weighted_sums<6, T>;
    Packet<T> even[6];
    Packet<T> odd[6];
    sum(sums, pairs, roots, even);
    sum(differences, pairs, roots + pairs * sweep, odd);
    roots += 2 * pairs * sweep;
    for (int k = 0; k < sweep; ++k) {
      const Packet<T> cosines = first + even[k];
      const Packet<T> sines = get(odd[k]);
      ++done;
      output(done, minus_i(cosines, sines));
      output(radix - done, plus_i(cosines, sines));
    }
  }
}

}  // namespace argand::cpu::ARGAND_TARGET::fft
