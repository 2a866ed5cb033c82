"""A model apart from its large tensors.

onnx serializes a model to check it or to infer its types, which fails past 2 GB and is slow long
before. Neither needs the weights.
"""

import contextlib
import math
from typing import Any

import numpy as np
import onnx
from onnx import external_data_helper

from poolir._arrays import Array

_MOST_ELEMENTS = 1024
"""Of a tensor that stays in the model. Axes, shapes and scales are far smaller."""
_TYPES = set(onnx.helper.get_all_tensor_dtypes())


def _text(value: Any) -> Any:
    """protobuf reads a string that is not UTF-8 as bytes, and refuses to write it."""
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else value


class LightModel:
    """`model` is a copy in which each large tensor only refers to the original's data.

    With a `folder`, the small tensors that the original keeps in files there are read.
    """

    def __init__(self, original: onnx.ModelProto, folder: str | None = None) -> None:
        self._weights: dict[str, onnx.TensorProto] = {}
        self._folder = folder
        self.model = onnx.ModelProto()
        self._copy_fields(original, self.model)

    def _copy_fields(self, source: Any, copy: Any) -> None:
        copy.SetInParent()
        for field, value in source.ListFields():
            place = getattr(copy, field.name)
            is_text = field.type == field.TYPE_STRING
            if isinstance(value, str | bytes | int | float):
                setattr(copy, field.name, _text(value) if is_text else value)
            elif field.message_type is None:
                place.extend(map(_text, value) if is_text else value)
            elif hasattr(value, "ListFields"):
                self._copy(value, place)
            else:
                for item in value:
                    self._copy(item, place.add())

    def _copy(self, source: Any, copy: Any) -> None:
        if isinstance(source, onnx.TensorProto):
            self._copy_tensor(source, copy)
        elif isinstance(source, onnx.SparseTensorProto):
            copy.CopyFrom(source)  # onnx's checker reads its indices.
        else:
            self._copy_fields(source, copy)

    def _copy_tensor(self, source: onnx.TensorProto, copy: onnx.TensorProto) -> None:
        if math.prod(source.dims) > _MOST_ELEMENTS:
            # To onnx, a location that starts with # is in memory.
            location = f"#weight{len(self._weights)}"
            self._weights[location] = source
            copy.name, copy.data_type = _text(source.name), source.data_type
            copy.dims.extend(source.dims)
            copy.data_location = onnx.TensorProto.EXTERNAL
            copy.external_data.add(key="location", value=location)
            return
        self._copy_fields(source, copy)
        if self._folder is not None and external_data_helper.uses_external_data(copy):
            # A tensor that cannot be read stays external, which matters only if it is needed.
            with contextlib.suppress(OSError, ValueError, onnx.checker.ValidationError):
                external_data_helper.load_external_data_for_tensor(copy, self._folder)
                copy.data_location = onnx.TensorProto.DEFAULT

    def to_array(self, tensor: onnx.TensorProto | onnx.SparseTensorProto) -> Array:
        """The value of one of the copy's tensors."""
        if isinstance(tensor, onnx.SparseTensorProto):
            values, places = self.to_array(tensor.values), self.to_array(tensor.indices)
            dense = np.zeros(tensor.dims, values.dtype)
            if places.ndim == 1:
                places = np.transpose(np.unravel_index(places, dense.shape))
            dense.put(np.ravel_multi_index(tuple(places.T), dense.shape), values)
            return dense
        if tensor.external_data:
            tensor = self._weights.get(tensor.external_data[0].value, tensor)
        if external_data_helper.uses_external_data(tensor):
            raise ValueError(
                f"expected the constant {tensor.name!r} in the model, found it external"
            )
        if tensor.data_type not in _TYPES:
            raise ValueError(f"expected a known type for {tensor.name!r}, found {tensor.data_type}")
        return np.asarray(onnx.numpy_helper.to_array(tensor))
