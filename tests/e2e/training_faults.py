"""Faults for the training stage. Copied to sitecustomize.py, it plants those named in $FAULTS."""

import os
import sys


def no_reduction(torch):
    torch.distributed.all_reduce = lambda *args, **options: None


def summed(torch):
    real = torch.distributed.all_reduce

    def all_reduce(tensor, group):
        real(tensor, group=group)
        tensor *= group.size()

    torch.distributed.all_reduce = all_reduce


def no_optimizer_state(torch):
    real = torch.optim.Optimizer.state_dict
    torch.optim.Optimizer.state_dict = lambda self: real(self) | {"state": {}}


def wrong_backward(torch):
    """SiLU's derivative lacks its second term."""
    real = torch.nn.functional.silu

    def silu(x):
        return real(x).detach() + (x - x.detach()) * x.detach().sigmoid()

    torch.nn.functional.silu = silu


def sees_ahead(torch):
    real = torch.nn.functional.scaled_dot_product_attention
    torch.nn.functional.scaled_dot_product_attention = lambda *args, is_causal: real(*args)


def on_call(torch, number, act):
    real, calls = torch.nn.functional.cross_entropy, iter(range(1, 10**9))

    def cross_entropy(*args, **options):
        loss = real(*args, **options)
        return act(loss) if next(calls) == number and os.environ["RANK"] == "1" else loss

    torch.nn.functional.cross_entropy = cross_entropy


def nan_loss(torch):
    on_call(torch, 5, lambda loss: loss * float("nan"))


def rank_dies(torch):
    on_call(torch, 5, lambda loss: os._exit(3))


# The launcher needs none of this.
if sys.argv[:1] == ["-c"] and os.environ.get("FAULTS"):
    import torch

    for name in os.environ["FAULTS"].split():
        globals()[name](torch)
