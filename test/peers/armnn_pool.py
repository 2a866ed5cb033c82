"""Runs one Pooling2d layer on Arm NN's reference back end: JSON in, JSON out.

Debian's pyarmnn is built for Debian's Python and NumPy, so this runs as a process of its own.
"""

import json
import sys

import numpy as np
import pyarmnn as armnn


def tensor_info(description):
    data_type = getattr(armnn, f"DataType_{description['type']}")
    shape = armnn.TensorShape(tuple(description["shape"]))
    return armnn.TensorInfo(shape, data_type, description["scale"], description["zero_point"])


def pool(request):
    descriptor = armnn.Pooling2dDescriptor()
    for name, value in request["descriptor"].items():
        setattr(descriptor, f"m_{name}", getattr(armnn, value) if isinstance(value, str) else value)
    input_info, output_info = tensor_info(request["input"]), tensor_info(request["output"])

    network = armnn.INetwork()
    source, layer = network.AddInputLayer(0), network.AddPooling2dLayer(descriptor)
    source.GetOutputSlot(0).Connect(layer.GetInputSlot(0))
    source.GetOutputSlot(0).SetTensorInfo(input_info)
    layer.GetOutputSlot(0).Connect(network.AddOutputLayer(0).GetInputSlot(0))
    layer.GetOutputSlot(0).SetTensorInfo(output_info)

    # Optimize refuses an output shape that differs from the one Arm NN infers.
    runtime = armnn.IRuntime(armnn.CreationOptions())
    backends, options = [armnn.BackendId("CpuRef")], armnn.OptimizerOptions()
    optimized, _ = armnn.Optimize(network, backends, runtime.GetDeviceSpec(), options)
    loaded, _ = runtime.LoadNetwork(optimized)
    x = np.array(request["data"], request["dtype"])
    inputs = armnn.make_input_tensors([(0, input_info)], [x])
    outputs = armnn.make_output_tensors([(0, output_info)])
    runtime.EnqueueWorkload(loaded, inputs, outputs)
    return outputs[0][1].get_memory_area().tolist()


if __name__ == "__main__":
    print(json.dumps(pool(json.load(sys.stdin))))
