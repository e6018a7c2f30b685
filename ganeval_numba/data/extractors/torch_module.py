"""A user's own PyTorch module as the extractor."""

import hashlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from traceback import walk_tb
from typing import Any, TypeGuard

import numpy as np

from ganeval_numba.base.checks import as_choice
from ganeval_numba.base.errors import InputError
from ganeval_numba.data.drawing import is_module
from ganeval_numba.data.extractors.extraction import Extractor, stacks_of_one_size
from ganeval_numba.data.extractors.features import Extracted, as_extracted
from ganeval_numba.data.extractors.networks import first_line, own_precision
from ganeval_numba.data.images.pixels import Pixels, ValueRange, as_value_range

#: Follows a module's name on a card, and is followed by what the module was given.
MODULE_MARK = " (PyTorch module, "
# Pillow's weights of red, green and blue, in thousandths so that a grey image keeps its values.
_LUMA = np.array([[299], [587], [114]], np.float32)
# Rounding, even to bfloat16, moves features by a far smaller share of their length.
_MOST_CHANGE = 0.1


def module_extractor(
    module: Any, name: str | None, input_range: ValueRange, channels: int | None
) -> Extractor:
    """Return the extractor of a module with the weights that it has now."""
    borrowed = _Borrowed(module, name or type(module).__name__, input_range, channels)
    return Extractor(
        f"{borrowed.label}{MODULE_MARK}{borrowed.given})",
        borrowed.fingerprint,
        None,
        borrowed.forward,
        # The weights say nothing of the code in forward(), so a name must vouch for that.
        _cacheable=name is not None,
        _verify=borrowed.verify,
    )


def is_module_class(candidate: Any) -> TypeGuard[type]:
    """Whether ``candidate`` is the class of a PyTorch module, and not a module."""
    torch = sys.modules.get("torch")
    return bool(torch and isinstance(candidate, type) and issubclass(candidate, torch.nn.Module))


@contextmanager
def explaining_tensors(label: str) -> Iterator[None]:
    """Explain the failure of a function that hands its NumPy array on to PyTorch."""
    try:
        yield
    except (TypeError, AttributeError) as error:
        callers = (frame.f_locals.get("self") for frame, _ in walk_tb(error.__traceback__))
        is_pytorch = "Tensor" in str(error) or any(map(is_module, callers))
        if not is_pytorch or "ndarray" not in str(error):
            raise
        raise InputError(
            f"The extractor {label} wants a tensor, but a function or a method gets NumPy bytes of "
            "shape (n, height, width, 3). Only a PyTorch module gets tensors, so pass the module "
            "itself, or a small module whose forward makes this call."
        ) from error


class _Borrowed:
    """A module that its owner goes on using, and may move to another device or train further."""

    def __init__(
        self, module: Any, label: str, input_range: ValueRange, channels: int | None
    ) -> None:
        self._torch, self._module, self.label = sys.modules["torch"], module, label
        self._range: tuple[float, float] = as_value_range(input_range) or (0, 1)
        channels = _first_layer_channels(module) if channels is None else channels
        self._channels = as_choice(channels, "channels", (1, 3))
        colours = "grey" if self._channels == 1 else "RGB"
        self.given = f"{colours} from {self._range[0]:g} to {self._range[1]:g}"
        if any(self._torch.nn.parameter.is_lazy(t) or t.is_meta for t in self._tensors().values()):
            raise InputError(
                f"The module {label} has weights without values. Load them, or run it once, first."
            )
        self._is_repeatable = False
        self.fingerprint, self._known_checksums = self._digest(), self._checksums()

    def verify(self, thoroughly: bool) -> None:
        """Refuse to go on if the weights have changed. Checksums spare most calls the hashing."""
        checksums = self._checksums()
        is_in_doubt = thoroughly or checksums != self._known_checksums
        if is_in_doubt and self._digest() != self.fingerprint:
            raise InputError(
                f"The weights of {self.label} have changed since it became the extractor, so its "
                "features would not compare with earlier ones. Give a copy that is not trained, "
                "copy.deepcopy(module), or start again from the module as it is now."
            )
        self._known_checksums = checksums

    def forward(self, batch: list[Any]) -> list[Extracted]:
        """Return the features of a list of images or of texts."""
        tensors = list(chain(self._module.parameters(), self._module.buffers()))
        floats = (tensor for tensor in tensors if tensor.is_floating_point())
        like = next(floats, None)
        like = self._torch.empty(0) if like is None else like
        stacks = [batch] if isinstance(batch[0], str) else stacks_of_one_size(batch)
        # Under inference_mode, a tensor that the module keeps would break its later training.
        with _evaluating(self._module), self._torch.no_grad(), own_precision(like.device.type):
            return [self._checked_pass(stack, like) for stack in stacks]

    def _checked_pass(self, stack: Any, like: Any) -> Extracted:
        """Run the first two samples again on their own, once, to see that nothing else counts."""
        if self._is_repeatable or len(stack) < 2:
            return self._one_pass(stack, like)
        buffers = [(buffer, buffer.clone()) for buffer in self._module.buffers()]
        output, again = self._one_pass(stack, like), self._one_pass(stack[:2], like)
        if not output.is_table and _differ(output.features[:2], again.features):
            for buffer, before in buffers:  # a module traced in training mode updates them
                buffer.copy_(before)
            raise InputError(
                f"The module {self.label} gave two different outputs for one sample, so they "
                "depend on chance or on the rest of the batch. Look for sampling, for dropout or "
                "BatchNorm that ignores evaluation mode, or for a trace made in training mode."
            )
        self._is_repeatable = True
        return output

    def _one_pass(self, stack: Any, like: Any) -> Extracted:
        given: Any = stack if isinstance(stack, list) else self._as_tensor(stack, like)
        try:
            output = self._module(given)
        except (RuntimeError, ValueError, TypeError, AssertionError) as error:
            what = (
                "a list of texts"
                if given is stack
                else f"a tensor of shape {tuple(given.shape)}, {self.given}"
            )
            raise InputError(
                f"The module {self.label} failed on {what}: {first_line(error)} Set channels in "
                "load_extractor, or wrap it in a module that prepares its input. If it takes "
                "NumPy bytes, pass module.forward."
            ) from error
        is_several = isinstance(output, tuple) or (
            isinstance(output, list) and any(map(self._torch.is_tensor, output))
        )
        parts = [self._as_array(part) for part in (output if is_several else [output])]
        if len(parts) > 2 or any(isinstance(part, dict) for part in parts):
            raise InputError(
                f"The module {self.label} returned a {type(output).__name__} of several things. "
                "Wrap it in a module that returns the features, or them and class probabilities."
            )
        found = as_extracted(tuple(parts) if len(parts) == 2 else parts[0], len(stack), self.label)
        if found.probabilities is not None and not _are_probabilities(found.probabilities):
            raise InputError(
                f"The module {self.label} returned a pair whose second part is not class "
                "probabilities. Wrap it in a module that returns the features alone, or the "
                "features and then a softmax."
            )
        return found

    def _as_tensor(self, stack: Pixels, like: Any) -> Any:
        values = stack @ _LUMA / 1000 if self._channels == 1 else stack
        exact = self._torch.promote_types(like.dtype, self._torch.float32)
        images = self._torch.from_numpy(values).to(like.device).permute(0, 3, 1, 2).to(exact) / 255
        black, white = self._range
        return (black + (white - black) * images).to(like.dtype).contiguous()

    def _as_array(self, part: Any) -> Any:
        if not self._torch.is_tensor(part):
            return part
        wide = self._torch.promote_types(part.dtype, self._torch.float32)  # NumPy has no bfloat16
        return part.detach().to("cpu", wide, copy=True).numpy()

    def _tensors(self) -> dict[str, Any]:
        state = self._module.state_dict(keep_vars=True)
        return {key: value for key, value in state.items() if self._torch.is_tensor(value)}

    def _values(self) -> Iterator[Any]:
        for tensor in self._tensors().values():
            values = tensor.dequantize() if tensor.is_quantized else tensor.detach().to_dense()
            yield values.contiguous().reshape(-1)

    def _digest(self) -> str:
        layout = [(key, t.dtype, tuple(t.shape)) for key, t in self._tensors().items()]
        layers = [type(layer).__name__ for layer in self._module.modules()]
        digest = hashlib.sha256(f"{self.label} {self.given} {layers} {layout}".encode())
        for values in self._values():
            digest.update(values.cpu().view(self._torch.uint8).numpy())
        return digest.hexdigest()[:16]

    def _checksums(self) -> list[Any]:
        """Sum each tensor's bits on its device, since an edit through ``.data`` leaves no trace."""
        torch = self._torch
        whole = {1: torch.uint8, 2: torch.int16}
        sums = [v.view(whole.get(v.element_size(), torch.int32)).sum() for v in self._values()]
        edits = [t._version for t in self._tensors().values() if not t.is_inference()]
        return [*map(int, sums), *edits]


def _differ(first: Any, second: Any) -> bool:
    if first.shape != second.shape:
        return True
    return bool(np.linalg.norm(first - second) > _MOST_CHANGE * np.linalg.norm(first))


def _are_probabilities(rows: Any) -> bool:
    return bool(rows.min() >= 0) and np.allclose(rows.sum(axis=1), 1, atol=0.02)


def _first_layer_channels(module: Any) -> int:
    counts = (getattr(layer, "in_channels", None) for layer in module.modules())
    return 1 if next(filter(None, counts), 3) == 1 else 3


@contextmanager
def _evaluating(module: Any) -> Iterator[None]:
    """Set each layer's mode and put it back. ``train()`` may be overridden to do more than that."""
    training = [layer for layer in module.modules() if getattr(layer, "training", False)]
    try:
        for layer in training:
            layer.training = False
        yield
    finally:
        for layer in training:
            layer.training = True
