"""Kernels as IREE's executables: a phase is a dispatch, and its tasks go to the workgroups."""

import dataclasses
import re

_DECLARATION = re.compile(
    r'"func\.func"\(\) <\{function_type = \((?P<operands>[^()]*)\) -> \(?(?P<results>[^()]*?)\)?, '
    r'sym_name = "(?P<name>\w+)", sym_visibility = "private"\}> \(\{\s*\}\) '
    r"\{pool\.phases = array<i64:?(?P<phases>[^>]*)>, "
    r"pool\.scratch_bytes = array<i64: (?P<shared>-?\d+), (?P<local>-?\d+)>\} : \(\) -> \(\)"
)
_ELF_MACHINE = slice(18, 20)
_ARCHITECTURES = {b"\x3e\x00": "x86_64", b"\xb7\x00": "arm_64"}
_MAX_WORKGROUPS_WITH_SCRATCH = 16
"""Each workgroup has local scratch of its own, so fewer of them touch less memory."""
_BYTES = "memref<?xi8, strided<[1], offset: ?>>"


@dataclasses.dataclass(frozen=True)
class _Value:
    name: str
    type: str

    @property
    def is_tensor(self) -> bool:
        return self.type.startswith("tensor<")

    @property
    def sizes(self) -> dict[str, int]:
        """The name and the dimension of each dynamic size."""
        shape = re.findall(r"([\d?]+)x", self.type)
        return {f"{self.name}_{dim}": dim for dim, size in enumerate(shape) if size == "?"}

    def shaped(self, spelling: str = "") -> str:
        """Its type in a dispatch, or `spelling` in its place, with the dynamic sizes."""
        return (spelling or self.type) + (f"{{{', '.join(self.sizes)}}}" if self.sizes else "")


def _indices(*names: str) -> list[_Value]:
    return [_Value(name, "index") for name in names]


class _Kernel:
    """The declaration of a kernel, and the text that replaces it."""

    def __init__(self, declaration: re.Match[str]) -> None:
        self.name = declaration["name"]
        if not declaration["results"]:
            raise ValueError(f"expected kernels on tensors, found {self.name} on memrefs")
        types = declaration["operands"].split(", ")
        self.operands = [_Value(f"%arg{number}", each) for number, each in enumerate(types)]
        count = len(declaration["results"].split(", "))
        self.inputs, self.results = self.operands[:-count], self.operands[-count:]
        self.sizes = _indices(*(size for operand in self.operands for size in operand.sizes))
        # An empty result needs no phase, but IREE must still get it from somewhere.
        self.phases = [int(tasks) for tasks in re.findall(r"\d+", declaration["phases"])] or [1]
        has_local = declaration["local"] != "0"
        self.workgroups = _MAX_WORKGROUPS_WITH_SCRATCH if has_local else max(self.phases)
        # One tensor holds the shared scratch, and then the local one of each workgroup.
        self.has_scratch = has_local or declaration["shared"] != "0"
        self.outputs = self.results + [_Value("%scratch", "tensor<?xi8>")] * self.has_scratch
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
            f"%shared, %local = func.call @{self.name}_scratch({_names(self.sizes)})"
            f" : ({_types(self.sizes)}) -> (index, index)",
            f"%workgroups = arith.constant {min(max(self.phases), self.workgroups)} : index",
            "%all_local = arith.muli %workgroups, %local : index",
            "%scratch_0 = arith.addi %shared, %all_local : index",
        ]
        held: list[str] = []
        for phase in range(len(self.phases)):
            operands = [value.name for value in self.passed] + held
            types = [value.shaped() for value in self.passed + self.outputs[: len(held)]]
            results = map(_Value.shaped, self.outputs, held or [""] * len(self.outputs))
            held = [f"{value.name}_after{phase}" for value in self.outputs]
            lines.append(
                f"{', '.join(held)} = flow.dispatch @{self.name}_code::@{self.name}_phase{phase}"
                f"({', '.join(operands)}) : ({', '.join(types)}) -> ({', '.join(results)})"
            )
        lines.append(f"return {', '.join(held[: len(self.results)])} : {_types(self.results)}")
        parameters = ", ".join(f"{value.name}: {value.type}" for value in self.operands)
        head = f"func.func private @{self.name}({parameters}) -> ({_types(self.results)}) {{"
        return "\n".join([head, *lines, "}"])


def _names(values: list[_Value]) -> str:
    return ", ".join(value.name for value in values)


def _types(values: list[_Value]) -> str:
    return ", ".join(value.type for value in values)


def element_types(host: str) -> set[str]:
    """The element types that the kernels of a host module take."""
    operands = " ".join(found["operands"] for found in _DECLARATION.finditer(host))
    return set(re.findall(r"(?:bf|f|i)\d+", operands))


def link_kernels(host: str, code: bytes) -> str:
    """Define the kernels that a host module declares, as dispatches into the object `code`."""
    architecture = _ARCHITECTURES.get(code[_ELF_MACHINE])
    if not code.startswith(b"\x7fELF") or not architecture:
        raise ValueError("expected an ELF object for x86-64 or AArch64, found another file")

    def define(declaration: re.Match[str]) -> str:
        kernel = _Kernel(declaration)
        return f"{kernel.executable()}\n{kernel.definition()}"

    linked, count = _DECLARATION.subn(define, host)
    if count != host.count("{pool.phases = array"):
        raise ValueError("expected a host module as pool-compile prints it, found another form")
    # The object goes into the text, so that IREE needs no other file.
    targets = ", ".join(
        f'#hal.executable.target<"llvm-cpu", "{kind}-elf-{architecture}"> = [#poolir_object]'
        for kind in ("embedded", "system")
    )
    return (
        '#poolir_object = #hal.executable.object<{path = "poolir.o", '
        f'data = dense<"0x{code.hex()}"> : vector<{len(code)}xi8>}}>\n'
        f"#poolir_objects = #hal.executable.objects<{{{targets}}}>\n"
    ) + linked
