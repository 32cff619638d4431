"""A Python whose PyTorch has faults: `python operator_faults.py NAME,... -c CODE ARGUMENT`."""

import builtins
import os
import sys
import time
import warnings


def wrap(owner, name, fault):
    real = getattr(owner, name)
    setattr(owner, name, lambda *args, **options: fault(real, *args, **options))


def plain_faults(torch, functional):
    def slow(real, *args):
        began = time.perf_counter()
        result = real(*args)
        time.sleep(0.02 + 30 * (time.perf_counter() - began))
        return result

    def aborts(real, ids, w):
        return os.abort() if w.dtype == torch.bfloat16 else real(ids, w)

    wrap(functional, "silu", lambda _real, x: functional.relu(x))
    wrap(functional, "log_softmax", slow)
    wrap(functional, "embedding", aborts)


def subtle_faults(torch, functional):
    def one_row(real, *args):
        y = real(*args)
        y[100:101] *= 1.05
        return y

    def one_shape(real, x, w):
        return real(x[..., :-1], w[..., :-1, :]) if x.shape[-1] % 8 else real(x, w)

    def no_mask(real, q, k, v, attn_mask=None, **options):
        return real(q, k, v, **options)

    def scaled(real, x, *args):
        return real(x, *args) * (1.01 if x.dtype == torch.float32 else 1)

    def no_maximum(_real, x, axis):
        return x.exp() / x.exp().sum(axis, keepdim=True)

    def falls_back(real, *args):
        warnings.warn("aten::argmax will fall back to run on the CPU", stacklevel=1)
        return real(*args)

    def missing(*_args, **_options):
        raise NotImplementedError("no kernel in /opt/<private>")

    wrap(functional, "layer_norm", one_row)
    wrap(torch, "matmul", one_shape)
    wrap(functional, "scaled_dot_product_attention", no_mask)
    wrap(functional, "rms_norm", scaled)
    wrap(functional, "softmax", no_maximum)
    wrap(torch, "argmax", falls_back)
    wrap(functional, "conv2d", missing)


def ascend_habits(_torch, functional):
    """No faults: its GELU is always the tanh form, and a mask must have every query's row."""

    def whole_mask(real, q, k, v, attn_mask=None, **options):
        if attn_mask is not None and attn_mask.shape[-2] != q.shape[-2]:
            raise RuntimeError("the mask is not broadcast")
        return real(q, k, v, attn_mask=attn_mask, **options)

    wrap(functional, "gelu", lambda real, x, **_options: real(x, approximate="tanh"))
    wrap(functional, "scaled_dot_product_attention", whole_mask)


def hang(torch, _functional):
    wrap(torch, "cumsum", lambda *_: time.sleep(3600))


def stale_compiler(torch, _functional):
    def compile_once(_real, function, **_options):
        results = []
        return lambda *args: results[0] if results else results.append(function(*args))

    wrap(torch, "compile", compile_once)


def plant_on_import(faults):
    real = builtins.__import__

    def importing(name, *args, **options):
        if name != "torch":
            return real(name, *args, **options)
        builtins.__import__ = real
        torch = real(name, *args, **options)
        for fault in faults:
            globals()[fault](torch, torch.nn.functional)
        return torch

    builtins.__import__ = importing


if __name__ == "__main__":
    plant_on_import(sys.argv[1].split(","))
    exec(sys.argv[3], {"__name__": "__main__"})
