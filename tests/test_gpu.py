"""The GPU path: all that a CPU can check of it, and then the tests that need a GPU."""

import copy
import gc
import sys
import warnings
import weakref
from unittest import mock

import numpy as np
import pytest
import stand_ins
import tiny
import torch
from torch.testing import assert_close

from ansp_lib import train
from ansp_lib.core.errors import InputError
from ansp_lib.lab.runs import placement
from ansp_lib.models.neural import NETWORKS
from ansp_lib.models.pan.networks import TweetRNN, WordCNN
from ansp_lib.models.twitter.propagation import ThreadGRU
from ansp_lib.train import devices
from ansp_lib.train.graphs import graphed

LENGTHS = [5, 1, 3, 2, 9, 4, 1, 7] * 4
ROWS = np.arange(len(LENGTHS))
ANSP_VARIANTS = {
    "ansp": {},
    "sighted": {"policy": "sighted"},
    "no policy": {"policy": "none"},
    "cooperative": {"cooperative": True},
    "tuned vectors": {"tune_vectors": True},
}
AUTHOR_NETWORKS = {"pan rnn": TweetRNN, "pan cnn": WordCNN}
NAMES = list(dict.fromkeys([*NETWORKS, *ANSP_VARIANTS, *AUTHOR_NETWORKS, "released", "thread gru"]))
every_network = pytest.mark.parametrize("name", NAMES)
NO_KERNEL = "CUDA error: no kernel image is available for execution on the device\nFor debugging..."


@pytest.fixture(autouse=True)
def float32(monkeypatch):
    monkeypatch.setattr(train, "uses_bfloat16", lambda device: False)


def trainer_of(name, device):
    """A small network with dropout, and rows of the kind that it reads."""
    settings, random = tiny.settings(keep=0.6, epochs=3), np.random.default_rng(0)
    torch.manual_seed(0)
    if name in AUTHOR_NETWORKS:
        model = AUTHOR_NETWORKS[name](torch.randn(tiny.WORDS, tiny.SIZE).numpy(), settings)
        sizes = random.integers(1, 5, (len(ROWS), 3)) * [1, 1, 0]
        tokens = random.integers(1, tiny.WORDS, (*sizes.shape, 4)) * (range(4) < sizes[..., None])
        arrays = {"tokens": tokens, "sizes": sizes, "labels": ROWS % 2}
    elif name == "thread gru":
        model = ThreadGRU(tiny.WORDS, 2, settings)
        tfidf = random.random((len(ROWS), 4, tiny.WORDS), np.float32)
        arrays = {"tfidf": tfidf, "steps": 1 + ROWS % 4, "labels": ROWS % 2}
    elif name == "released":
        model, arrays = tiny.network(keep=0.6, design=name), tiny.arrays(LENGTHS)
    elif name in ANSP_VARIANTS:
        model, arrays = tiny.opinionated(keep=0.6, **ANSP_VARIANTS[name]), tiny.arrays(LENGTHS)
    else:
        model, arrays = tiny.network(name, keep=0.6), tiny.arrays(LENGTHS)
    return train.Trainer(model, arrays, settings, device)


@pytest.fixture
def cards(monkeypatch):
    """Pretend that there are GPUs: one for each of the errors that its first kernel raises."""
    ones = torch.ones

    def install(*errors):
        def first_kernel(size, device):
            if error := errors[torch.device(device).index]:
                raise RuntimeError(error)
            return ones(size)

        monkeypatch.setattr(torch, "ones", first_kernel)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(errors))
        monkeypatch.setattr(torch.cuda, "is_initialized", lambda: False)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(errors))

    return install


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("errors", "expected"), [((), "cpu"), ((None,), "cuda")])
def test_auto_takes_a_working_gpu_or_else_the_cpu(cards, errors, expected):
    cards(*errors)
    assert devices.choose_device("auto") == expected


def test_a_card_that_cannot_run_a_kernel_is_passed_over_or_refused(cards):
    cards(NO_KERNEL)
    with pytest.warns(UserWarning, match=r"GPU 0 .*no kernel .*device\), so the device is cpu"):
        assert devices.choose_device("auto") == "cpu"
    for device in ("cuda", "cuda:0"):
        with pytest.raises(InputError, match="no kernel image .* choose cpu"):
            devices.choose_device(device)


def test_a_sweep_leaves_out_a_card_that_cannot_run(cards):
    cards(None, NO_KERNEL, None)
    assert placement("auto", 4) == ["cuda:0", "cuda:2"] * 2


@pytest.mark.parametrize("device", ["cuda:1", "gpu", "cuda:01", "cuda:999", "CPU", ""])
def test_a_device_that_is_not_there_is_refused(cards, device):
    cards(None)
    with pytest.raises(InputError, match=repr(device)):
        devices.choose_device(device)


@pytest.mark.parametrize(
    "slip",
    [
        lambda x: x[0].item(),
        lambda x: x[x > 0],
        lambda x: x.tolist(),
        lambda x: x.index_put((x > 0,), x),
        lambda x: x * torch.ones(()),
        lambda x: x[torch.arange(2)],
        lambda x: x.new_tensor([1.0]),
    ],
)
def test_host_traffic_is_noticed(slip):
    assert stand_ins.host_traffic(lambda: slip(torch.ones(2, device="meta")))


@every_network
def test_a_step_has_no_stray_cpu_tensor_and_never_waits(name, monkeypatch):
    monkeypatch.setattr(train, "choose_device", lambda device: device)
    # Fused Adam has a meta kernel, but meta is not on its list of devices.
    monkeypatch.setattr(
        sys.modules["torch.optim.adam"], "_device_dtype_check_for_fused", mock.Mock()
    )
    trainer = trainer_of(name, "meta")
    rows, length = trainer.batches(ROWS[:2], 2)[0]
    for losses in [trainer.model.pretraining_losses] * trainer.model.pretrains + [None]:
        assert stand_ins.host_traffic(lambda: trainer.step(rows, length, losses)) == []  # noqa: B023
    assert trainer.totals["loss"].is_meta


def test_no_autograd_graph_outlives_its_step_though_adam_holds_the_frames(monkeypatch):
    trainer, frames, seen, adam = trainer_of("ansp", "cpu"), [], [], torch.optim.Adam

    def leaky(*args, **kwargs):
        frames.append(sys._getframe())
        return adam(*args, **kwargs)

    def losses(batch):
        parts = trainer.model.losses(batch)
        parts["loss"].register_hook(hook := lambda gradient: None)  # lives as long as the graph
        seen.append(weakref.ref(hook))
        return parts

    monkeypatch.setattr(torch.optim, "Adam", leaky)
    gc.disable()
    try:
        trainer.step(torch.tensor(ROWS), max(LENGTHS), losses)
        assert frames
        assert seen[0]() is None
    finally:
        gc.enable()


def test_adam_is_told_exactly_when_it_is_being_recorded():
    """Otherwise it refuses to be recorded, or warns at every warm-up."""
    trainer = trainer_of("cnn", "cpu")
    trainer.on_gpu, trainer.optimiser.step = True, mock.Mock()
    for capturing in (False, True, False):
        with mock.patch("torch.cuda.is_current_stream_capturing", return_value=capturing):
            trainer.step(torch.tensor(ROWS), max(LENGTHS))
        assert trainer.optimiser.param_groups[0]["capturable"] is capturing


def test_each_shape_is_warmed_up_once_recorded_once_and_then_replayed():
    total, ran = torch.zeros(()), []

    def step(rows, length):
        ran.append((len(rows), length))
        total.mul_(10).add_(rows.sum() * length)

    batches = [([1], 1), ([1, 1], 1), ([3], 1), ([2], 2), ([5], 1), ([2, 4], 1), ([7], 1)]
    with stand_ins.cuda_graphs() as recorded:
        run = graphed(step)
        for rows, length in batches:
            run(torch.tensor(rows), length)
    assert total == 1234567
    assert ran == [(1, 1), (2, 1), (1, 1), (1, 2), (2, 1)]
    (first, pool, stream), (second, *shared) = recorded
    assert (first.replays, second.replays) == (3, 1)
    assert pool is not None
    assert shared == [pool, stream]


def history(trainer, step):
    """Four epochs warm up, record and replay each shape, with dropout and sampled actions."""
    return [trainer.epoch(ROWS[:-3], step) for _ in range(4)], trainer.predict(ROWS)


@pytest.mark.parametrize("name", ["ansp", "hybrid-cnn", "thread gru"])
def test_replays_of_a_stand_in_graph_equal_eager_steps(name):
    eager = trainer_of(name, "cpu")
    expected, trainer = history(eager, eager.step), trainer_of(name, "cpu")
    with stand_ins.cuda_graphs() as recorded:
        assert_close(history(trainer, graphed(trainer.step)), expected)
    assert sum(graph.replays for graph, _, _ in recorded) > len(recorded)


@pytest.fixture
def gpu():
    """A GPU with float32 in cuDNN, which would otherwise multiply in TF32."""
    if not (device := next(devices.working_gpus(), None)):
        pytest.skip("PyTorch finds no GPU")
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        yield device


@every_network
def test_gpu_predictions_equal_the_cpus(name, gpu):
    on_gpu, on_cpu = (trainer_of(name, device).predict(ROWS) for device in (gpu, "cpu"))
    assert_close(on_gpu, on_cpu, atol=1e-4, rtol=0)


def test_gpu_gradients_of_ansp_equal_the_cpus(gpu):
    model, batch = tiny.opinionated().eval(), tiny.batch(LENGTHS)
    twin, moved = copy.deepcopy(model).to(gpu), {k: v.to(gpu) for k, v in batch.items()}
    found = tiny.gradients(twin.losses(moved)["loss"], twin)
    expected = tiny.gradients(model.losses(batch)["loss"], model)
    assert_close(found, expected, atol=1e-3, rtol=1e-3, check_device=False)


@every_network
def test_graphed_steps_on_a_gpu_equal_eager_steps(name, gpu):
    eager = trainer_of(name, gpu)
    expected, trainer = history(eager, eager.step), trainer_of(name, gpu)
    assert_close(history(trainer, graphed(trainer.step, gpu)), expected, atol=1e-3, rtol=1e-3)


def test_a_gpu_fit_needs_no_garbage_collection_and_gives_no_warning(gpu):
    trainer = trainer_of("ansp", gpu)
    before = torch.cuda.get_rng_state(gpu)
    gc.disable()
    try:
        with warnings.catch_warnings(), devices.seeded(0, gpu):
            warnings.filterwarnings("error", ".*(capturable|stream).*")
            assert len(trainer.fit(ROWS[:24], ROWS[24:])) == 3
    finally:
        gc.enable()
    assert torch.equal(torch.cuda.get_rng_state(gpu), before)
