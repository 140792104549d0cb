import pytest
import torch

from spallbench.errors import InputError
from spallbench.runs import hardware
from spallbench.runs.hardware import choose_hardware
from support import settings_for


@pytest.fixture
def choose(monkeypatch):
    def on(*overrides, cpu_bf16=False, gpu=None):
        monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": cpu_bf16})
        monkeypatch.setattr(torch.ops.mkldnn, "_is_mkldnn_bf16_supported", lambda: True, False)
        monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
        monkeypatch.setattr(torch.mps, "is_available", lambda: gpu == "apple")
        monkeypatch.setattr(torch.cuda, "is_available", lambda: gpu in ("old", "new"))
        monkeypatch.setattr(
            torch.cuda,
            "is_bf16_supported",
            lambda including_emulation=True: including_emulation or gpu == "new",
        )
        return choose_hardware(settings_for(*overrides).trainer)

    return on


def test_bf16_is_used_only_where_the_hardware_has_it(choose):
    assert choose() == ("cpu", "32-true")
    assert choose(cpu_bf16=True) == ("cpu", "bf16-mixed")
    assert choose(cpu_bf16=True, gpu="old") == ("cuda", "32-true")
    assert choose(cpu_bf16=True, gpu="apple") == ("mps", "32-true")
    assert choose(gpu="new") == ("cuda", "bf16-mixed")


def test_the_user_can_choose_what_exists(choose):
    assert choose("trainer.accelerator=cpu", gpu="new") == ("cpu", "32-true")
    assert choose("trainer.precision=32-true", gpu="new") == ("cuda", "32-true")
    with pytest.raises(InputError, match="no such GPU"):
        choose("trainer.accelerator=gpu")
    with pytest.raises(InputError, match="no bf16"):
        choose("trainer.precision=bf16-mixed")


def test_simultaneous_jobs_take_the_gpus_in_turn(tmp_path, monkeypatch):
    chosen, settings = [], settings_for(f"output_dir={tmp_path}")
    monkeypatch.setattr(hardware, "hardware_for", lambda _: hardware.Hardware("cuda", "32-true"))
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "set_device", chosen.append)
    with hardware.own_share(settings):
        with hardware.own_share(settings), hardware.own_share(settings):
            pass
        with hardware.own_share(settings):
            pass
    assert chosen == [0, 1, 0, 1]
