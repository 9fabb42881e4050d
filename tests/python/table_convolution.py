"""The derivatives of convolution, pooling and resampling."""

from derivative_table import add

for rank in (1, 2, 3):
    image, filters = (1, 2, *(4, 3, 2)[:rank]), (2, 2, *(2, 2, 1)[:rank])

    def named(*stems, rank=rank):
        return " ".join(f"nn.functional.{stem}{rank}d" for stem in stems)

    add(named("conv", "conv_transpose"), [image, filters, (2,)], kinds="CCC RRR")
    add(named("spectral_conv"), [image, filters], kinds="CC RC")
    pools = named("avg_pool", "max_pool", "adaptive_avg_pool", "adaptive_max_pool")
    add(pools, [image], lambda f, x: f(x, 2))

add("nn.functional.interpolate", [(1, 2, 3, 2)], lambda f, x: f(x, 4, mode="bilinear"))
add("nn.functional.grid_sample", [(1, 2, 3, 4), (1, 2, 2, 2)], kinds="CR RR")
