"""What LLVM cannot compile is an error, and the compiler needs no stack of its caller's."""

import subprocess
import sys

import poolir
import pytest
from commands import BIN, run


def through_memory(kind, op, before=""):
    return f"""{before} func.func @f(%address: i64) {{
      %p = llvm.inttoptr %address : i64 to !llvm.ptr
      %a = llvm.load %p : !llvm.ptr -> {kind}
      %b = {op.replace("TYPE", kind)}
      llvm.store %b, %p : {kind}, !llvm.ptr
      return
    }}"""


def assembly(kind, code, constraints):
    return through_memory(kind, f'llvm.inline_asm "{code}", "{constraints}" %a : (TYPE) -> TYPE')


REFUSED = {
    "Cannot select": through_memory(
        "f32", 'llvm.call_intrinsic "llvm.amdgcn.rcp"(%a) : (TYPE) -> TYPE'
    ),
    "library call": through_memory("!llvm.ppc_fp128", "llvm.fadd %a, %a : TYPE"),
    "generate code for": through_memory("vector<70000xf32>", "llvm.fadd %a, %a : TYPE"),
    "mnemonic": assembly("i32", "nonsense", "=r,r"),
    "fits its constraints": assembly("i32", "nop", ""),
    "fit a register": assembly("vector<64xf32>", "nop", "=r,r"),
    "valid LLVM IR": through_memory(
        "i64",
        "llvm.call x86_intrcc @g(%a) : (TYPE) -> TYPE",
        "llvm.func x86_intrcc @g(i64) -> i64",
    ),
    "operand type mismatch": through_memory(
        "f32", "math.erf %a : TYPE", "func.func private @erff(i8)"
    ),
}
EMPTY = "func.func @f() { return }"


def refusal(text, *flags):
    command = [BIN / "pool-compile", *flags]
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    assert done.returncode == 1, done.stderr
    return done.stderr


@pytest.mark.parametrize("cause", REFUSED)
def test_a_module_that_llvm_cannot_compile(cause):
    assert cause in refusal(REFUSED[cause], "--target=aarch64")
    with pytest.raises(ValueError, match=cause):
        poolir.compile(REFUSED[cause])
    assert "f" in poolir.compile(EMPTY)


def test_a_missing_routine():
    call = "func.call @nowhere(%a) : (TYPE) -> TYPE"
    with pytest.raises(ValueError, match="nowhere"):
        poolir.compile(through_memory("i32", call, "func.func private @nowhere(i32) -> i32"))


def test_a_declaration_that_takes_the_name_of_malloc():
    text = """func.func private @malloc(memref<4xf32>)
      func.func @f() {
        %room = memref.alloc() : memref<4xf32>
        call @malloc(%room) : (memref<4xf32>) -> ()
        return
      }"""
    with pytest.raises(ValueError, match="malloc"):
        poolir.compile(text)


def test_a_target_that_llvm_cannot_serve():
    assert "ELF, Mach-O or COFF" in refusal(EMPTY, "--target=x86_64-unknown-linux-wasm")
    assert "COFF" in refusal(EMPTY, "--target=aarch64-unknown-linux-coff")
    with pytest.raises(ValueError, match="soft-float"):
        poolir.compile(EMPTY, options="features=+soft-float")


SMALL_STACK = """
import os, threading, numpy as np, poolir

def work(kernel):
    deep = "func.func @f() attributes {a = " + "[" * 900 + "]" * 900 + "} { return }"
    poolir.compile(deep + " " * kernel)
    print(poolir.pool2d(np.ones((1, 8, 9, 9), np.float32), "max", kernel).max(), flush=True)

threading.stack_size(max(64 << 10, os.sysconf("SC_THREAD_STACK_MIN")))
for kernel in 3, 5:
    thread = threading.Thread(target=work, args=[kernel])
    thread.start()
    thread.join()
    if kernel == 3 and os.fork():
        raise SystemExit(os.wait()[1] != 0)
"""


def test_a_small_stack_before_and_after_a_fork():
    assert run(sys.executable, "-c", SMALL_STACK).split() == ["1.0", "1.0"]
