"""Kernels as IREE's executables: a phase is a dispatch, and its tasks go to the workgroups."""

import dataclasses

from poolir.iree._manifest import Kernel, Operand, read_manifest, spell

_ELF_MACHINE = slice(18, 20)
_ARCHITECTURES = {b"\x3e\x00": "x86_64", b"\xb7\x00": "arm_64"}
_MAX_WORKGROUPS_WITH_SCRATCH = 16
"""Each workgroup has local scratch of its own, so fewer of them touch less memory."""
_BYTES = "memref<?xi8, strided<[1], offset: ?>>"


@dataclasses.dataclass(frozen=True)
class _Value:
    name: str
    operand: Operand

    @property
    def type(self) -> str:
        return spell(self.operand)

    @property
    def is_tensor(self) -> bool:
        return self.operand["shape"] is not None

    @property
    def sizes(self) -> dict[str, int]:
        """The name and the dimension of each dynamic size."""
        shape = self.operand["shape"] or []
        return {f"{self.name}_{dim}": dim for dim, size in enumerate(shape) if size < 0}

    def shaped(self, spelling: str = "") -> str:
        """Its type in a dispatch, or `spelling` in its place, with the dynamic sizes."""
        return (spelling or self.type) + (f"{{{', '.join(self.sizes)}}}" if self.sizes else "")


def _indices(*names: str) -> list[_Value]:
    return [_Value(name, Operand(element="index", shape=None)) for name in names]


class _Kernel:
    """The declaration of a kernel, and the text that replaces it."""

    def __init__(self, kernel: Kernel) -> None:
        self.name, count = kernel["name"], kernel["results"]
        if not count:
            raise ValueError(f"expected kernels on tensors, found {self.name} on memrefs")
        self.operands = [_Value(f"%arg{n}", each) for n, each in enumerate(kernel["operands"])]
        self.inputs, self.results = self.operands[:-count], self.operands[-count:]
        self.sizes = _indices(*(size for operand in self.operands for size in operand.sizes))
        # An empty result needs no phase, but IREE must still get it from somewhere.
        self.phases = kernel["phases"] or [1]
        has_shared, has_local = map(bool, kernel["scratch_bytes"])
        self.workgroups = _MAX_WORKGROUPS_WITH_SCRATCH if has_local else max(self.phases)
        # One tensor holds the shared scratch, and then the local one of each workgroup.
        self.has_scratch = has_local or has_shared
        scratch = _Value("%scratch", Operand(element="i8", shape=[-1]))
        self.outputs = self.results + [scratch] * self.has_scratch
        self.passed = self.inputs + self.sizes + _indices("%shared", "%local")

    def entry_point(self, phase: int) -> str:
        """The function that one workgroup runs. Addresses are passed as integers."""
        tasks = self.phases[phase]
        parameters, lines = [], []
        for value in self.passed + self.outputs:
            name = value.name
            if not value.is_tensor:
                parameters.append(f"{name}: {value.type}")
                continue
            parameters.append(f"{name}_binding: !stream.binding")
            lines += [
                f"{name}_bytes = stream.binding.subspan {name}_binding[%zero]"
                f" : !stream.binding -> {_BYTES}{{%one}}",
                f"{name}_view:4 = memref.extract_strided_metadata {name}_bytes"
                f" : {_BYTES} -> memref<i8>, index, index, index",
                f"{name}_base = memref.extract_aligned_pointer_as_index {name}_view#0"
                " : memref<i8> -> index",
                f"{name} = arith.addi {name}_base, {name}_view#1 : index",
            ]
        scratch = "%scratch" if self.has_scratch else "%zero"
        share = f"affine_map<()[s0] -> (s0 * {tasks} floordiv {min(tasks, self.workgroups)})>"
        arguments = self.operands + _indices(scratch, "%own", "%phase", "%begin", "%end")
        return f"""
        func.func @{self.name}_phase{phase}({", ".join(parameters)}) {{
          %zero = arith.constant 0 : index
          %one = arith.constant 1 : index
          %phase = arith.constant {phase} : index
          {" ".join(lines)}
          %id = stream.dispatch.workgroup.id[0] : index
          %next = arith.addi %id, %one : index
          %begin = affine.apply {share}()[%id]
          %end = affine.apply {share}()[%next]
          %skipped = arith.muli %id, %local : index
          %offset = arith.addi %shared, %skipped : index
          %own = arith.addi {scratch}, %offset : index
          %status = func.call @{self.name}({_names(arguments + self.sizes)}) : {self.c_type()}
          return
        }}"""

    def c_type(self) -> str:
        types = ["index" if each.is_tensor else each.type for each in self.operands]
        return f"({', '.join(types + ['index'] * (5 + len(self.sizes)))}) -> i32"

    def type_guard(self) -> str:
        """A declaration that stops IREE from replacing the kernel's types.

        A flag such as --iree-input-demote-f64-to-f32 would have the kernel run on buffers of
        another type. IREE refuses to do that to an external function, and quotes its location.
        """
        elements = sorted({value.operand["element"] for value in self.operands})
        advice = (
            f"{self.name} needs {' and '.join(elements)} as they are: turn off IREE's demotion or "
            "promotion, or name the type in pool-compile --host-retypes"
        )
        return f'util.func private @{self.name}_types({", ".join(elements)}) loc("{advice}":0:0)'

    def executable(self) -> str:
        exports = "".join(
            f"""
      stream.executable.export public @{self.name}_phase{phase}
          workgroups() -> (index, index, index) {{
        %count = arith.constant {min(tasks, self.workgroups)} : index
        %one = arith.constant 1 : index
        stream.return %count, %one, %one : index, index, index
      }}"""
            for phase, tasks in enumerate(self.phases)
        )
        return f"""stream.executable private @{self.name}_code
        attributes {{hal.executable.objects = #poolir_objects}} {{{exports}
      builtin.module {{
        func.func private @{self.name}{self.c_type()} attributes {{hal.import.static}}
        {"".join(map(self.entry_point, range(len(self.phases))))}
      }}
    }}"""

    def definition(self) -> str:
        """The first phase creates the outputs, and the others work on them in place."""
        lines = [
            f"{size}_dim = arith.constant {dim} : index\n"
            f"{size} = tensor.dim {operand.name}, {size}_dim : {operand.type}"
            for operand in self.operands
            for size, dim in operand.sizes.items()
        ]
        lines += [
            f"%known, %local = func.call @{self.name}_scratch({_names(self.sizes)})"
            f" : ({_types(self.sizes)}) -> (index, index)",
            # IREE would run a dispatch of constants on the build machine, whose CPU may differ.
            "%shared = util.optimization_barrier %known : index",
            f"%workgroups = arith.constant {min(max(self.phases), self.workgroups)} : index",
            "%all_local = arith.muli %workgroups, %local : index",
            "%scratch_0 = arith.addi %known, %all_local : index",
        ]
        held: list[str] = []
        for phase in range(len(self.phases)):
            operands = [value.name for value in self.passed] + held
            types = [value.shaped() for value in self.passed + self.outputs[: len(held)]]
            results = map(_Value.shaped, self.outputs, held or [""] * len(self.outputs))
            held = [f"{value.name}_after{phase}" for value in self.outputs]
            lines.append(
                f"{', '.join(held)} = flow.dispatch @{self.name}_code::@{self.name}_phase{phase}"
                f"({', '.join(operands)}) {{types = @{self.name}_types}}"
                f" : ({', '.join(types)}) -> ({', '.join(results)})"
            )
        lines.append(f"return {', '.join(held[: len(self.results)])} : {_types(self.results)}")
        parameters = ", ".join(f"{value.name}: {value.type}" for value in self.operands)
        head = f"func.func private @{self.name}({parameters}) -> ({_types(self.results)}) {{"
        return "\n".join([head, *lines, "}"])


def _names(values: list[_Value]) -> str:
    return ", ".join(value.name for value in values)


def _types(values: list[_Value]) -> str:
    return ", ".join(value.type for value in values)


def link_kernels(host: str, code: bytes) -> str:
    """Define the kernels that a host module declares, as dispatches into the object `code`."""
    architecture = _ARCHITECTURES.get(code[_ELF_MACHINE])
    if not code.startswith(b"\x7fELF") or not architecture:
        raise ValueError("expected an ELF object for x86-64 or AArch64, found another file")

    manifest = read_manifest(code)
    if not manifest["freestanding"]:
        raise ValueError("expected an object from --kernels=freestanding, found one from --kernels")
    for each in manifest["kernels"]:
        if each["declaration"] not in host:
            raise ValueError(
                "expected the host module that pool-compile wrote with this object, "
                f"found one without the same {each['name']}"
            )
        kernel = _Kernel(each)
        parts = [kernel.type_guard(), kernel.executable(), kernel.definition()]
        host = host.replace(each["declaration"], "\n".join(parts))
    # The object goes into the text, so that IREE needs no other file.
    targets = ", ".join(
        f'#hal.executable.target<"llvm-cpu", "{kind}-elf-{architecture}"> = [#poolir_object]'
        for kind in ("embedded", "system")
    )
    return (
        '#poolir_object = #hal.executable.object<{path = "poolir.o", '
        f'data = dense<"0x{code.hex()}"> : vector<{len(code)}xi8>}}>\n'
        f"#poolir_objects = #hal.executable.objects<{{{targets}}}>\n"
    ) + host
