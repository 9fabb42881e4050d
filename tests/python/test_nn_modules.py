"""Modules: what they hold, how it starts, and how it is converted, saved and loaded."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import argand as ag
from argand import nn
from layouts import assert_same_bits


def network(dtype="complex64"):
    return nn.Sequential(
        nn.Linear(3, 4, dtype=dtype),
        nn.BatchNorm1d(4, dtype=dtype),
        nn.ModReLU(4, -0.1),
        nn.Dropout(0.25),
        nn.Linear(4, 2, bias=False, dtype=dtype),
    )


def batch(dtype="complex64", shape=(8, 3)):
    return ag.random.standard_normal(shape, dtype)


def dtypes(module):
    return {name: tensor.dtype.name for name, tensor in module.state_dict().items()}


def assert_same_state(a, b):
    assert list(a) == list(b)
    for name in a:
        assert_same_bits(a[name], b[name])


@pytest.fixture(autouse=True)
def seeded():
    ag.random.seed(0)


class SelfAttention(nn.MultiheadAttention):
    def forward(self, x):
        return super().forward(x, x, x, attn_mask=ag.eye(5) > 0)


LAYERS = [
    *(lambda d, c=c: c(4, 4, dtype=d) for c in (nn.Linear, nn.GroupNorm)),
    *(lambda d, c=c: c(4, dtype=d) for c in (nn.LayerNorm, nn.RMSNorm, nn.BatchNorm1d)),
    lambda d: nn.BatchNorm1d(4, dtype=d).eval(),
    lambda d: nn.ModReLU(4, -0.5, dtype=d),
    lambda d: SelfAttention(4, 2, dtype=d),
    *(lambda d, c=c: c() for c in (nn.CReLU, nn.ZReLU, nn.Cardioid, nn.LogCosh, nn.Flatten)),
    *(lambda d, c=c: c() for c in (nn.Tanh, nn.Sigmoid, nn.Softplus, nn.Softmax, nn.LogSoftmax)),
]


@pytest.mark.parametrize("make", LAYERS)
@pytest.mark.parametrize("weights", ["float64", "complex128"])
@pytest.mark.parametrize("values", ["float64", "complex128"])
def test_every_layer_passes_gradcheck(make, weights, values):
    layer = make(weights)
    names = [name for name, _ in layer.named_parameters()]

    def call(x, *parameters):
        for name, parameter in zip(names, parameters):
            owner, _, own = name.rpartition(".")
            vars(layer.get_submodule(owner))[own] = parameter
        return layer(x)

    parameters = [p.data + 0.1 * batch(p.dtype, p.shape) for p in layer.parameters()]
    assert ag.gradcheck(call, batch(values, (5, 4, 4)), *parameters)


def test_parts_are_found_in_order_and_shared_ones_once():
    model = nn.Module()
    model.first = nn.Linear(2, 2)
    model.rest = nn.ModuleDict({"again": model.first, "list": nn.ParameterList([ag.ones(1)])})
    model.gain = nn.Parameter(2j)
    model.register_buffer("scratch", ag.ones(1), persistent=False)
    model.constant = ag.ones(1)
    names = ["gain", "first.weight", "first.bias", "rest.list.0"]
    assert [name for name, _ in model.named_parameters()] == names
    assert [name for name, _ in model.named_modules()] == ["", "first", "rest", "rest.list"]
    assert [name for name, _ in model.named_buffers()] == ["scratch"]
    assert set(model.state_dict()) == {*names, "rest.again.weight", "rest.again.bias"}
    assert not model.eval().rest["again"].training
    with pytest.raises(TypeError, match="'gain' is a Parameter"):
        model.gain = 2 * model.gain


def test_a_list_of_modules():
    a, b, c = nn.ReLU(), nn.Tanh(), nn.Identity()
    model = nn.Sequential(a, c).insert(1, b).append(a)
    assert list(model) == [a, b, c, a] and list(model[1:3]) == [b, c] and model[-1] is a
    del model[0]
    model[1] = b
    assert list(model) == [b, b, a]
    assert_allclose(model(ag.asarray(1.0)), np.tanh(np.tanh(1)))
    assert repr(nn.Sequential({"last": a})) == "Sequential(\n  (last): ReLU(inplace=False)\n)"
    with pytest.raises(TypeError, match="must be a Module"):
        model.append(ag.tanh)


def test_a_slice_keeps_its_names_and_growing_it_overwrites_nothing():
    tail = network()[3:]
    assert list(tail.state_dict()) == ["4.weight"]
    tail += [nn.ReLU(), nn.Tanh()]
    assert [type(layer) for layer in tail] == [nn.Dropout, nn.Linear, nn.ReLU, nn.Tanh]


def test_new_values_keep_a_parameters_gradient():
    layer, x = nn.Linear(2, 1, False), ag.asarray([1, 2], "float32")
    loss = layer(x).sum()
    layer.to(x.device)
    layer.weight.data = ag.ones((1, 2), "float32")
    loss.backward()
    layer.weight.data *= 3
    ag.optim.SGD(layer.parameters(), 1).step()
    assert layer.weight.tolist() == [[2, 1]]
    layer.weight.data = ag.ones((3, 2), "float32")
    assert layer.weight.grad is None and layer.weight.requires_grad


def test_hooks_see_and_replace_values():
    model, x, seen = nn.Sequential(nn.ReLU(), nn.ReLU()), ag.asarray([-1.0, 2]), []
    once = model[0].register_forward_hook(lambda *call: seen.append(call) or once.remove())
    with model[0].register_forward_pre_hook(lambda module, args: -args[0]):
        model[1].register_forward_hook(lambda module, args, output: 3 * output)
        assert model(x).tolist() == [3, 0]
    assert model(x).tolist() == copy.deepcopy(model)(x).tolist() == [0, 6]
    ((module, (given,), output),) = seen
    assert module is model[0] and given.tolist() == [1, -2] and output.tolist() == [1, 0]


def test_a_checkpoint_repeats_its_dropout():
    def run(wrap):
        ag.random.seed(1)
        noise, x = ag.Generator(2), batch("complex128", 100).requires_grad_()
        inner = wrap(nn.Dropout())
        outer = wrap(lambda z: inner(ag.sin(inner(z))) * noise.random(100))
        loss = ag.abs2(outer(x) + outer(x)).sum()
        between = ag.random.random(1)
        loss.backward(retain_graph=True)
        loss.backward()
        return ag.concat([x.grad, between, ag.random.random(1), noise.random(1)])

    assert_allclose(run(ag.checkpoint), run(lambda function: function), 1e-13)


def test_batch_norm_can_stop_tracking():
    layer = nn.BatchNorm1d(3, bias=False)
    before, layer.track_running_stats = copy.deepcopy(layer.state_dict()), False
    assert_allclose(layer(batch() + 5).detach().mean(0), 0, 0, 1e-5)
    assert_same_state(layer.state_dict(), before)
    assert layer.bias is None


def test_a_running_variance_that_overflowed_is_refused():
    layer, x = nn.BatchNorm1d(3).half(), 3000 * batch("float16")
    layer(x)
    with pytest.raises(ValueError, match="running_var has overflowed float16"):
        layer.eval()(x)


def test_a_change_of_precision_keeps_complex_complex_and_real_real():
    model = network()
    optimizer, weight = ag.optim.Adam(model.parameters()), model[0].weight
    for convert, real, complex in [
        (model.float, "float32", "complex64"),
        (model.double, "float64", "complex128"),
        (model.half, "float16", "complex32"),
        (lambda: model.to(ag.complex128), "float64", "complex128"),
        (lambda: model.to(weight.device, "float32"), "float32", "complex64"),
    ]:
        found = dtypes(convert())
        assert {found[name] for name in ("0.weight", "1.bias", "1.running_mean")} == {complex}
        assert {found[name] for name in ("1.weight", "1.running_var", "2.bias")} == {real}
        assert found["1.num_batches_tracked"] == "int64" and model[0].weight is weight
        before = weight.data.copy()
        ag.abs2(model(batch(complex))).mean().backward()
        optimizer.step()
        assert (weight != before).any()
    assert nn.Linear(2, 2).to("complex64").weight.dtype == ag.complex64
    with pytest.raises(TypeError, match="not int32"):
        model.to("int32")


def test_copies_are_independent_and_still_train():
    model = network().eval()
    x = batch()
    for other in (copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert_same_bits(other(x).detach(), model(x).detach())
        nn.init.zeros_(other[0].weight)
        assert model[0].weight.any() and all(p.requires_grad for p in other.parameters())


def test_loading_names_every_fault_and_changes_nothing():
    model = network()
    before, state = copy.deepcopy(model.state_dict()), network().state_dict()
    del state["0.bias"]
    state["extra"] = ag.ones(1)
    with pytest.raises(ValueError, match="'0.bias' is missing; 'extra' is unexpected"):
        model.load_state_dict(state)
    faulty = state | {"2.bias": ag.ones(4, "complex64"), "4.weight": ag.ones(3)}
    with pytest.raises(ValueError, match=r"'2.bias' is complex64.*'4.weight' has shape \(3,\)"):
        model.load_state_dict(faulty, strict=False)
    assert_same_state(model.state_dict(), before)
    assert model.load_state_dict(state, strict=False) == (["0.bias"], ["extra"])
    assert_same_bits(model[0].weight.data, state["0.weight"])


@pytest.mark.parametrize(("dtype", "power"), [("float32", 2), ("complex64", 1)])
def test_batch_norm_learns_complex_statistics_and_loads_them(dtype, power):
    layer = nn.BatchNorm1d(3, momentum=None, dtype=dtype)
    x = batch(shape=(4, 500, 3))
    x = 2 * x + x.real + 3j
    for part in x:
        layer(part)
    loaded = nn.BatchNorm1d(3, dtype=dtype).eval()
    loaded.load_state_dict(layer.state_dict())
    y = np.asarray(loaded(x.reshape(-1, 3)).detach())
    assert_allclose([y.mean(0), (y**2).mean(0), np.mean(abs(y) ** 2, 0) - power], 0, 0, 0.02)


def lbfgs(parameters):
    return ag.optim.LBFGS(parameters, 0.1, max_iter=3, history_size=4)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@pytest.mark.parametrize(
    "make", [ag.optim.AdamW, lambda parameters: ag.optim.SGD(parameters, 0.1, 0.9, 0.1), lbfgs]
)
def test_a_resumed_run_continues_bit_for_bit(tmp_path, make, dtype):
    def start():
        model = network(dtype)
        optimizer = make(model.parameters())
        schedule = ag.optim.lr_scheduler.CosineAnnealingLR(optimizer, 9)
        return dict(model=model, optimizer=optimizer, schedule=schedule, data=ag.Generator())

    def train(model, optimizer, schedule, data):
        def closure():
            optimizer.zero_grad()
            x = data.standard_normal((8, 3), dtype)
            loss = nn.MSELoss()(model(x), x[:, :2])
            loss.backward()
            return loss

        for _ in range(3):
            optimizer.step(closure)
            schedule.step()
        return model.state_dict() | optimizer.state_dict()

    first = start()
    first["data"].state = (1, 0)
    train(**first)
    nn.utils.save_checkpoint(tmp_path / "run.safetensors", **first)
    expected = train(**first)
    second = start()
    nn.utils.load_checkpoint(tmp_path / "run.safetensors", **second)
    assert_same_state(train(**second), expected)
    with pytest.raises(ValueError, match=r"run.safetensors: in 'other': .*'bias' is missing"):
        nn.utils.load_checkpoint(tmp_path / "run.safetensors", other=nn.Linear(1, 1))


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
@pytest.mark.parametrize(
    ("initialise", "variance"),
    [
        (nn.init.kaiming_uniform_, 2 / 300),
        (nn.init.kaiming_normal_, 2 / 300),
        (lambda w: nn.init.kaiming_normal_(w, mode="fan_out", nonlinearity="linear"), 1 / 600),
        (nn.init.xavier_uniform_, 2 / 900),
        (lambda w: nn.init.xavier_normal_(w, 2), 8 / 900),
        (nn.init.default_, 1 / 900),
    ],
)
def test_initial_variances(initialise, variance, dtype):
    w = np.asarray(initialise(nn.Parameter(ag.empty((200, 100, 3), dtype))).data)
    assert_allclose(np.mean(abs(w) ** 2), variance, 0.02)
    assert abs(w.mean()) < 0.02 * variance**0.5
    assert dtype == "float32" or abs(np.mean(w**2)) < 0.02 * variance


@pytest.mark.parametrize("name", ["relu", "crelu", "zrelu", "cardioid"])
def test_a_gain_restores_the_variance(name):
    y = getattr(nn.functional, name)(batch(shape=100_000))
    assert_allclose(ag.abs2(y).mean() * nn.init.calculate_gain(name) ** 2, 1, 0.03)


@pytest.mark.parametrize("shape", [(4, 4), (6, 3), (2, 3, 2)])
def test_unitary_weights(shape):
    w = np.asarray(nn.init.unitary_(ag.empty(shape, "complex128"), 2)).reshape(shape[0], -1)
    assert_allclose(np.linalg.svd(w).S, 2)
    corners = [nn.init.unitary_(ag.empty(shape, "complex64")).ravel()[0].item() for _ in range(300)]
    assert abs(np.mean(corners)) < 0.1
