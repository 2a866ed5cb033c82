"""Our declarations of XLA's C interface have the layout of those in jaxlib's header."""

import subprocess
from pathlib import Path

import jax

NATIVE = Path(__file__).parents[2] / "python/native"

# Our struct, XLA's, and our members beside XLA's. `head` stands for XLA's first two.
STRUCTS = [
    ("Version", "Api_Version", "head majorNumber=major_version minorNumber=minor_version"),
    ("Text", "ByteSpan", "data=ptr size=len"),
    ("Buffer", "Buffer", "head elementType=dtype data rank sizes=dims"),
    ("Buffers", "Args", "head count=size types items=args"),
    ("Buffers", "Rets", "head count=size types items=rets"),
    ("Attributes", "Attrs", "head count=size types names items=attrs"),
    ("CallFrame", "CallFrame", "head api context=ctx stage arguments=args results=rets"),
    ("CallFrame", "CallFrame", "attributes=attrs"),
    ("Metadata", "Metadata", "size=struct_size version=api_version traits stateType=state_type_id"),
    ("MetadataExtension", "Metadata_Extension", "base=extension_base metadata"),
    ("MetadataExtension", "Metadata_Extension", "base.type=extension_base.type"),
    ("ErrorRequest", "Error_Create_Args", "head message code=errc"),
    ("TypeInfo", "TypeInfo", "head destroy=deleter"),
    ("TypeRequest", "Type_Register_Args", "head name type=type_id info=type_info"),
    ("StateRequest", "State_Set_Args", "head context=ctx stage type=type_id state"),
    ("StateRequest", "State_Get_Args", "head context=ctx stage type=type_id state"),
    ("Api", "Api", "head version=api_version createError=XLA_FFI_Error_Create"),
    ("Api", "Api", "registerType=XLA_FFI_Type_Register"),
    ("Api", "Api", "setState=XLA_FFI_State_Set getState=XLA_FFI_State_Get"),
]
CONSTANTS = {
    "kMajorVersion": "API_MAJOR",
    "ErrorCode::InvalidArgument": "Error_Code_INVALID_ARGUMENT",
    "ErrorCode::ResourceExhausted": "Error_Code_RESOURCE_EXHAUSTED",
    "ErrorCode::Internal": "Error_Code_INTERNAL",
    "Stage::Instantiate": "ExecutionStage_INSTANTIATE",
    "ExtensionType::Metadata": "Extension_Metadata",
    "AttributeType::String": "AttrType_STRING",
}


def conditions():
    yield "kMinorVersion <= XLA_FFI_API_MINOR"
    for ours, theirs in CONSTANTS.items():
        yield f"int({ours}) == XLA_FFI_{theirs}"
    for ours, theirs, members in STRUCTS:
        members = members.replace("head", "head.size=struct_size head.extensions=extension_start")
        for member in members.split():
            mine, other = member.split("=") if "=" in member else (member, member)
            yield f"offsetof({ours}, {mine}) == offsetof(XLA_FFI_{theirs}, {other})"
            yield f"sizeof({ours}{{}}.{mine}) == sizeof(XLA_FFI_{theirs}{{}}.{other})"
        if ours.endswith(("Request", "Info")):  # XLA refuses one that is too short.
            yield f"sizeof({ours}) >= XLA_FFI_{theirs}_STRUCT_SIZE"


def test_layouts_agree():
    lines = ['#include "xla/Ffi.h"', "#include <xla/ffi/api/c_api.h>"]
    lines += ["using namespace poolir::xla;", *(f"static_assert({c});" for c in conditions())]
    flags = ["-std=c++17", "-fsyntax-only", "-I", NATIVE, "-isystem", jax.ffi.include_dir()]
    compiler = subprocess.run(
        ["c++", *flags, "-xc++", "-"], input="\n".join(lines), text=True, capture_output=True
    )
    assert compiler.returncode == 0, compiler.stderr
