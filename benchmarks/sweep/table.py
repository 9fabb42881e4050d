"""A call of every public function.

A line holds calls separated by `;`. A call is written for Argand, with the names of inputs.py.
Where a peer spells it differently, `| torch: ...` or `| numpy: ...` follows, with `-` for none.
`F` is `nn.functional`.
"""

from typing import NamedTuple


class Section(NamedTuple):
    cost: str  # Selects the inputs' sizes: see inputs.SHAPES.
    kinds: str  # R for real inputs and C for complex ones. I stands for calls that use neither.
    calls: str
    comparable: bool = True  # If not, as with random numbers, only the shapes must agree.


def each(template: str, names: str) -> str:
    return "".join(template.replace("@", name) + "\n" for name in names.split())


SECTIONS = [
    Section("cheap", "RC", each("@(x)", "abs negative square reciprocal isnan isinf isfinite")),
    Section("cheap", "RC", each("@(x, y)", "add subtract multiply divide not_equal")),
    Section("cheap", "R", each("@(x)", "ceil floor trunc round signbit deg2rad rad2deg")),
    Section("cheap", "R", each("@(x, y)", "maximum minimum copysign less less_equal greater")),
    Section("cheap", "I", each("@(m, m.T.T)", "logical_and logical_or logical_xor")),
    Section("cheap", "I", each("bitwise_@(k, 3)", "and or xor left_shift right_shift")),
    Section("costly", "RC", each("@(u)", "sin cos tan sinh cosh tanh asin acos atan asinh atanh")),
    Section("costly", "RC", each("@(p)", "exp exp2 expm1 log log2 log10 log1p sqrt acosh sinc")),
    Section("costly", "R", each("@(x, y)", "atan2 hypot logaddexp remainder nextafter")),
    Section("cheap", "RC", each("@(x); @(x, axis=0); @(x, axis=1)", "sum mean")),
    Section("cheap", "R", each("@(x); @(x, axis=0); @(x, axis=1)", "amax argmax")),
    Section("cheap", "RC", each("linalg.norm(x, @)", "None 1 inf axis=0 axis=1")),
    Section("cheap", "RC", """
        x * 2.5; x * x[0]; x * x[:, :1]; x ** 2; where(m, x, y); where(m, x, 0); nan_to_num(x)
        equal(x, y) | torch: eq(x, y)
        positive(x) | torch: clone(x)
        copy(x) | torch: clone(x)
        array(x) | torch: clone(x)
        ascontiguousarray(x.T) | torch: x.T.contiguous()
        astype(x, complex128) | torch: x.to(complex128, copy=True)
        astype(x, complex64) | torch: x.to(complex64, copy=True)
        abs2(x) | numpy: (x * x.conj()).real | torch: (x * x.conj()).real
        multiply_conj(x, y) | numpy: x * y.conj() | torch: x * y.conj()
        lerp(x, y, 0.25) | numpy: x + 0.25 * (y - x)
        array_equal(x, x) | torch: equal(x, x * 1)
        var(x) | torch: var(x, correction=0)
        var(x, axis=0) | torch: var(x, 0, correction=0)
        std(x, axis=1) | torch: std(x, 1, correction=0)
        prod(z, axis=0); prod(z, axis=1); count_nonzero(x); linalg.matrix_norm(x)
        linalg.vector_norm(v); linalg.vector_norm(v, ord=1); linalg.vector_norm(v, ord=inf)
        cumsum(x, axis=0); cumsum(x, axis=1); cumsum(v, axis=0); cumprod(z, axis=1)
        cumulative_sum(c, axis=1) | torch: cumsum(c, 1)
        cumulative_prod(z, axis=0) | torch: cumprod(z, 0)
        diff(x); diff(x, axis=0); tril(x); triu(x, 1); diag(s); trace(x); ravel(x.T)
        roll(x, 2, 0); roll(x, 2, 1); roll(x, (1, 2), (0, 1)); roll(v, 7)
        fft.fftshift(x); fft.ifftshift(c); fft.fftshift(c, (1, 2))
        pad(x, 2) | torch: nn.functional.pad(x, (2, 2, 2, 2))
        pad(x, 2, "reflect") | torch: nn.functional.pad(x[None], (2, 2, 2, 2), "reflect")[0]
        pad(x, 2, "wrap") | torch: nn.functional.pad(x[None], (2, 2, 2, 2), "circular")[0]
        pad(x, 2, "edge") | torch: nn.functional.pad(x[None], (2, 2, 2, 2), "replicate")[0]
        concat([x, y]); concat([x, y], axis=1); stack([x, y]); stack([x, y], axis=-1)
        vstack([x, y]); hstack([v, w]); column_stack([v, w]); tile(x, (1, 2))
        append(v, w) | torch: cat([v, w])
        repeat(x, 2, axis=0) | torch: repeat_interleave(x, 2, 0)
        repeat(v, 2) | torch: repeat_interleave(v, 2)
        take(v, i); x[r]; x[:, r]; x[m]
        take(x, r, axis=1) | torch: index_select(x, 1, r)
        take_along_axis(x, j, axis=1) | torch: gather(x, 1, j)
        gather(x, 1, j) | numpy: take_along_axis(x, j, 1)
        scatter_add(x, 1, j, y) | numpy: -
        index_add(copy(v), i, 1.0) | numpy: add.at(copy(v), i, 1.0)
        put_along_axis(copy(x), j, 1.0, 1) | torch: x.scatter(1, j, 1.0) is None or None
        outer(s, s); linalg.outer(s, s) | torch: -
        kron(q, q) | torch: kron(q.contiguous(), q.contiguous())
        vdot(v, w); dot(v, w); inner(v, w); linalg.vecdot(x, y)
        vecdot(x, y, axis=0) | torch: linalg.vecdot(x, y, dim=0)
        matmul(x, y[0]); linalg.matmul(y[:, 0], x); linalg.cross(e, e * e)
        einsum("ij,ij->i", x, y); einsum("ij,ij->j", x, y); einsum("ij,ij->", x, y)
        einsum("ij,ij->ij", x, y); einsum("ijk,jk->ik", c, c[0]); einsum("ijk->j", c)
        einsum("ab,ibk->iak", y[:2, :2], c[:, :2]); einsum("i,j->ij", s, s)
        zeros_like(x) + 1; ones_like(x); full_like(x, 2)
        zeros(x.shape, dtype=x.dtype) + 1; ones(x.shape, dtype=x.dtype)
        full(x.shape, 2, dtype=x.dtype); eye(len(s), dtype=x.dtype) + 1
    """),
    Section("cheap", "C", """
        conj(x) | torch: conj_physical(x)
        sign(x) | torch: sgn(x)
        x * y.real; x.real + x.imag
    """),
    Section("cheap", "R", """
        greater_equal(x, y); clip(x, -1, 1); sign(x); amin(x); argmin(x, axis=1)
        ptp(x) | torch: x.max() - x.min()
        complex(x, y) | numpy: x + 1j * y
        astype(x, int32) | torch: x.to(int32)
        arange(len(v), dtype=x.dtype); linspace(0, 1, len(v), dtype=x.dtype)
        fft.fftfreq(len(v)); fft.rfftfreq(len(v))
    """),
    Section("cheap", "I", """
        logical_not(m); bitwise_not(k); all(k < 1000); any(k > 1000, axis=0); sum(m); sum(k)
        k + k; k * k; k // 7; k % 7; argwhere(m)
        nonzero(m) | torch: nonzero(m, as_tuple=True)
        flatnonzero(m) | torch: nonzero(m.ravel())[:, 0]
    """),
    Section("costly", "RC", """
        pow(p, u); p ** 0.3; angle(x); isclose(x, y); allclose(x, x)
        sigmoid(x) | numpy: 1 / (1 + exp(-x))
        log_cosh(u) | numpy: log(cosh(u)) | torch: log(cosh(u))
        logsumexp(u, axis=1) | numpy: scipy.special.logsumexp(u, 1)
        convolve(v, w[:9]) | torch: -
        correlate(v, w[:63], "full") | torch: -
        signal.convolve(x, y[:3, :3], "same"); signal.correlate(v, w, "full")
        signal.fftconvolve(x, y); signal.oaconvolve(v, w[:200])
    """),
    Section("costly", "R", """
        floor_divide(x, p); argsort(x); argsort(v); unique(v); unwrap(x * 3)
        erf(x) | numpy: scipy.special.erf(x)
        cis(x) | numpy: exp(1j * x) | torch: exp(1j * x)
        polar(p, x) | numpy: p * exp(1j * x)
        sort(x) | torch: sort(x).values
        sort(x, axis=0) | torch: sort(x, 0).values
        sort(v) | torch: sort(v).values
        median(v) | torch: quantile(v, 0.5)
        median(x, axis=0) | torch: quantile(x, 0.5, 0)
        searchsorted(cumsum(abs(v) > 0, axis=0), i); signal.hilbert(x)
        logspace(0, 1, len(v), dtype=x.dtype)
    """),
    Section("costly", "I", """
        isin(k, i[:50]); unique_counts(k); unique_inverse(k); unique_all(k)
        sort(unique_values(k)) | torch: unique(k)
    """),
    Section("cheap", "RC", each("@(x); @(x, axis=0)", "nansum nanmean nanvar nanstd nancumsum")),
    Section("cheap", "R", each("@(x); @(x, axis=1)", "nanmax nanmin nanargmax nanargmin")),
    Section("cheap", "RC", """
        nanprod(z, axis=0); nancumprod(z, axis=1); average(x, axis=1, weights=y[0].real + 9)
        iscomplex(x); isreal(x); real_if_close(x); block([[x, y], [y, x]]); dstack([x, y])
        choose(m * 1, [x, y]); select([m], [x]); compress(m[0], x, axis=1); extract(m, x)
        copyto(copy(x), y, where=m); put(copy(v), i, 1.0); fill_diagonal(copy(x), 1.0)
        delete(x, 1, axis=1); insert(x, 1, 0.0, axis=0); resize(x, (len(x) + 1, x.shape[1]))
        diagflat(s); trim_zeros(v); trapezoid(x); polyval(s[:4], x)
        gradient(x, axis=0) | torch: gradient(x, dim=0)[0]
    """),
    Section("cheap", "R", "fmax(x, y); fmin(x, y); heaviside(x, y); isposinf(x); isneginf(x)"),
    Section("cheap", "I", """
        packbits(m); unpackbits(astype(k[: len(k) // 3], uint8)); bincount(i); tri(len(s))
        indices(k.shape); unravel_index(i, k.shape); ravel_multi_index((r, r), k.shape)
        tril_indices(len(s)); triu_indices(len(s)); tril_indices_from(k); triu_indices_from(k)
    """),
    Section("costly", "R", """
        cbrt(x); divmod(x, p); fmod(x, p); histogram(v, 20); histogram_bin_edges(v)
        histogram2d(v, w)[0]
        histogramdd(e)[0]; digitize(v, linspace(-3, 3, 50)); interp(v, sort(s), s)
        partition(v, 5)[5]; partition(x, 2)[:, 2]; v[argpartition(v, -5)[-5]]; lexsort([v, w])
        quantile(v, 0.3); percentile(x, 30, axis=1); nanquantile(v, 0.3); nanpercentile(v, 30)
        nanmedian(v) | torch: nanquantile(v, 0.5)
        union1d(v, w); intersect1d(v, w); setdiff1d(v, w); setxor1d(v, w)
    """),
    Section("costly", "RC", "cov(x); corrcoef(x); sort_complex(v); polyfit(v, w, 3)"),
    Section("view", "RC", """
        atleast_3d(x); hsplit(x, 2); vsplit(x, 3); dsplit(c, 3); rot90(x); ix_(r, r)
        diag_indices(3); diag_indices_from(x[:, :3]); apply_along_axis(sum, 0, x)
        fromfunction(add, (3, 6)); polyadd(s, s); polysub(s, s); polymul(s, s); polyint(s)
        polyder(s); vander(s); poly(s); sum(abs(roots(s))); geomspace(1, 9, 5)
    """),
    Section("transform", "RC", """
        fft.fft(x); fft.fft(x, axis=0); fft.ifft(v); fft.fft(c, axis=1); fft.fft(x[:, 1:])
        fft.fft2(x); fft.ifft2(c); fft.fftn(c); fft.ifftn(x); fft.fft(x, 2 * x.shape[1])
    """),
    Section("transform", "R", """
        fft.rfft(x); fft.rfft(x, axis=0); fft.rfft(v); fft.rfft(x[:, 1:]); fft.rfft2(x)
        fft.rfftn(c); fft.ihfft(x); fft.ihfft2(x); fft.ihfftn(c)
    """),
    Section("transform", "C", """
        fft.irfft(x, x.shape[1]); fft.irfft(x, len(x), axis=0); fft.irfft(v, len(v))
        fft.irfft2(x, x.shape); fft.irfftn(c, c.shape); fft.hfft(x); fft.hfft2(x); fft.hfftn(c)
    """),
    Section("costly", "RC", """
        stft(v, 8, 2, window=abs(w[:8]), return_complex=True) | numpy: -
        istft(fft.fft(x), len(x), 1, window=abs(w[: len(x)]), return_complex=True) | numpy: -
    """),
    Section("matrix", "RC", """
        matmul(a, b); tensordot(a, b, 1); einsum("ij,kj->ik", a, b); linalg.multi_dot([a, b, a])
        linalg.tensordot(a, b, axes=1)
        linalg.solve(a, b); linalg.solve(a, b[0]); linalg.inv(a); linalg.det(a); linalg.slogdet(a)
        linalg.cholesky(h); linalg.matrix_power(a, 5); linalg.eigvalsh(h); linalg.svdvals(a)
        linalg.pinv(t); linalg.matrix_rank(a); linalg.cond(a); linalg.norm(a, 2)
        linalg.tensorinv(a, 1); linalg.tensorsolve(a, b[0]); abs(linalg.qr(t)[1])
        linalg.eigh(h)[0]; linalg.svd(a)[1]; linalg.svd(t, full_matrices=False)[1]
        linalg.lstsq(t, t[:, :2])[0]; linalg.lstsq(a, b)[0]
        linalg.expm(a) | numpy: scipy.linalg.expm(a) | torch: linalg.matrix_exp(a)
        linalg.solve_triangular(a, b, upper=True) | numpy: scipy.linalg.solve_triangular(a, b)
    """),
    Section("eigenvalues", "RC", "sum(abs(linalg.eig(b)[0])); sum(abs(linalg.eigvals(b)))"),
    Section("view", "RC", """
        x[1]; x[1:, ::2]; x[1, 2]; x.T; real(x); reshape(v, (1, -1)); squeeze(x[None]); diagonal(x)
        swapaxes(x, 0, 1); moveaxis(c, 0, 2); broadcast_to(v, (2, len(v))); flipud(x); fliplr(x)
        atleast_1d(x); atleast_2d(v); asarray(x); diag(x); from_dlpack(x)
        flip(x); transpose(x); permute_dims(c, (2, 0, 1)); matrix_transpose(x); expand_dims(x, 0)
        broadcast_arrays(x, x[0]); unstack(x); array_split(v, 4); linalg.diagonal(x)
        split(x, 3) | torch: tensor_split(x, 3)
        linalg.matrix_transpose(x); linalg.trace(x)
        meshgrid(s, s, indexing="ij"); identity(3); asarray([1.5, 2.5, 3.5])
        asfortranarray(x); frombuffer(bytes(64), dtype=uint8); fromiter(range(9), float64)
    """),
    Section("view", "C", """
        imag(x); view_as_real(x); view_as_complex(view_as_real(x))
        view(x[:1, :1], x.real.dtype) | numpy: x[:1, :1].view(x.real.dtype) | torch: -
    """),
    Section("view", "R", "empty(x.shape); empty_like(x)", comparable=False),
    Section("costly", "I", each("@(n) | torch: -", "hanning hamming blackman bartlett")),
    Section("costly", "I", each("@_window(n)", "hann hamming blackman bartlett kaiser")),
    Section("costly", "I", each(
        "signal.windows.@(n) | torch: -",
        "blackmanharris boxcar cosine flattop nuttall triang tukey"
    )),
    Section("costly", "I", """
        kaiser(n, 8.0); signal.get_window("hann", n); signal.windows.gaussian(n, std=n / 4)
        signal.windows.exponential(n, tau=n / 4); signal.windows.general_hamming(n, alpha=0.6)
    """),
    Section("costly", "I", """
        random.random(n) | torch: rand(n, dtype=float64)
        random.standard_normal(n) | torch: randn(n, dtype=float64)
        random.integers(0, 1000, n) | torch: randint(1000, (n,))
        random.permutation(n) | torch: randperm(n)
        random.uniform(1, 2, n); random.normal(1, 2, n); random.choice(i, n)
        random.choice(i, len(i) // 2, replace=False); random.shuffle(copy(i))
        random.rand(n) | numpy: random.random(n)
        random.randn(n) | numpy: random.standard_normal(n)
    """, comparable=False),
    Section("cheap", "R", each("F.@(x)", "relu leaky_relu elu gelu silu softplus")),
    Section("cheap", "R", each("F.@(x, 0); F.@(x, 1)", "softmax log_softmax")),
    Section("cheap", "R", """
        F.gelu(x, approximate="tanh"); F.layer_norm(x, x.shape[1:]); F.rms_norm(x, x.shape[1:])
        F.mse_loss(x, y); F.nll_loss(x, r); F.cross_entropy(x, r); F.cross_entropy(x, p)
        F.cross_entropy(x, r, label_smoothing=0.1)
    """),
    Section("cheap", "RC", "F.l1_loss(x, y); F.embedding(r, x)"),
    Section("cheap", "C", """
        F.crelu(x) | torch: complex(relu(x.real), relu(x.imag))
        F.zrelu(x) | torch: x * ((x.real >= 0) & (x.imag >= 0))
        F.cardioid(x) | torch: x * (0.5 + 0.5 * sgn(x).real)
        F.modrelu(x, -0.5) | torch: sgn(x) * relu(abs(x) - 0.5)
    """),
    Section("matrix", "RC", "F.linear(a, b, b[0])"),
    Section("matrix", "R", "F.scaled_dot_product_attention(a[None], b[None], h[None])"),
    Section("layer", "RC", """
        F.conv1d(d, f[..., 0, 0]); F.conv2d(g, f[..., 0], padding=1); F.conv3d(o, f, padding=1)
        F.conv2d(g, f[..., 0], padding=2, dilation=2); F.conv2d(g, f[:, :2, 0], groups=4)
        F.conv_transpose1d(d, f[..., 0, 0], stride=2); F.conv_transpose2d(g, f[..., 0], stride=2)
        F.conv_transpose3d(o, f)
    """),
    Section("layer", "R", each("F.@1d(d, 2); F.@2d(g, 3); F.@3d(o, 2)", """
        avg_pool max_pool adaptive_avg_pool adaptive_max_pool
    """)),
    Section("layer", "R", """
        F.avg_pool2d(g, 3, 1, 1); F.max_pool2d(g, 3, 2, 1); F.adaptive_avg_pool2d(g, 1)
        F.group_norm(g, 4); F.batch_norm(g, None, None, training=True)
        F.batch_norm(g, f[0, :, 0, 0, 0] * 1, exp(f[1, :, 0, 0, 0]))
        F.interpolate(d, scale_factor=2, mode="linear"); F.interpolate(g, scale_factor=2)
        F.interpolate(g, scale_factor=2, mode="bicubic"); F.interpolate(g, 3, mode="area")
        F.interpolate(g, scale_factor=0.5, mode="bilinear", antialias=True)
        F.interpolate(o, scale_factor=2, mode="trilinear")
        F.grid_sample(g, moveaxis(g[:, :2], 1, 3) / 3, align_corners=False)
    """),
    Section("layer", "R", "F.dropout(g); F.dropout1d(d); F.dropout2d(g); F.dropout3d(o)", False),
]  # fmt: skip

# Why these calls' gradients have PyTorch's shapes but not its values.
OTHER_GRADIENTS = {
    "linalg.cholesky(h)": "it is the Hermitian part of PyTorch's",
    "linalg.lstsq(t, t[:, :2])[0]": "the result is constant, so it is only rounding error",
}

# Why the other public functions have no call here.
EXEMPT = {
    "looks at no elements": """
        available_isas broadcast_shapes can_cast default_generator devices empty_cache enable_grad
        is_complex is_grad_enabled isa iscomplexobj isdtype isscalar memory_stats ndim no_grad
        num_threads reset_peak_memory result_type set_cache_limit set_num_threads shape size
        synchronize errstate isrealobj issubdtype ndindex promote_types dtype ndenumerate
        fft.next_fast_len random.default_rng random.seed
    """,
    "runs a function of the caller's: see cases/gradients.py, chains.py and sense.py": """
        checkpoint custom_vjp fuse grad gradcheck hvp jacobian jvp value_and_grad vjp wirtinger
        linalg.cg
    """,
    "is in cases/files.py or nufft.py": "load open save fft.nufft fft.nufft_adjoint",
    "is, in two dimensions, in the Fourier neural operator of cases/training.py": """
        F.spectral_conv1d F.spectral_conv2d F.spectral_conv3d
    """,
    "has no peer": "quantize dequantize dequantize_rows show",
}
