"""`satom lower`, `satom table` and `satom library`, as a user types them."""

import json
import re
import shlex

import pytest
from support import matrix, toolchain

from compiler.lower import api, reference, tools

pytestmark = pytest.mark.usefixtures("flavour")


def attempt(line, **options):
    return toolchain.attempt(
        toolchain.built("bin/satom", toolchain.flavour), *shlex.split(line), **options
    )


def satom(line):
    result = attempt(line)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_the_defaults_are_seq_cst_device_generic_and_ptx():
    statements = reference.without_comments(satom("lower add f32 --arch sm_90 --space global"))
    assert statements.split("\n")[-3:] == [
        "fence.sc.gpu;",
        "atom.acquire.gpu.global.add.f32 %result, [%address], %value;",
        "",
    ]
    spelt_out = "--order seq_cst --scope device --space generic --emit ptx"
    assert satom("lower or u8 --arch 70") == satom(f"lower or u8 --arch 70 {spelt_out}")


@pytest.mark.parametrize(
    ("arch", "opcodes"),
    [
        ("sm_70", ["fence.acq_rel.cta", "atom.acq_rel.gpu.add.u32"]),
        ("sm_60", ["membar.gl", "atom.gpu.add.u32", "membar.gl"]),
    ],
)
def test_an_order_is_never_dropped(arch, opcodes):
    ptx = satom(f"lower add u32 --order acq_rel --arch {arch}")
    assert reference.memory_instructions(ptx) == opcodes


@pytest.mark.parametrize(
    ("request_", "verbs"),
    [
        ("mul u32 --space global", ["ld", "fence", "atom"]),
        ("mul u32 --space shared", ["fence", "ld", "atom"]),
        ("cas u8 --space global", ["fence", "ld", "atom"]),
    ],
)
def test_only_a_guess_outside_shared_memory_precedes_the_fence(request_, verbs):
    opcodes = reference.memory_instructions(satom(f"lower {request_} --arch 90"))
    assert [opcode.partition(".")[0] for opcode in opcodes] == verbs


def test_the_output_starts_with_the_plan():
    comments = re.findall("^// (.*)", satom("lower add f16 --arch sm_70 --no-result"), re.MULTILINE)
    assert comments[0] == "add f16 (seq_cst, device scope, generic, no result) on sm_70"
    assert comments[1].startswith("native: ")
    assert "4-byte word" in comments[2]
    assert comments[-1] == "needs PTX ISA 6.3 or later"


@pytest.mark.parametrize(
    "spelling",
    [
        "LOWER CAS U32 --arch SM_90 --order ACQ_REL --scope Block --ptx 8.3",
        "lower cas u32 --arch sm_90a --order acq-rel --scope block --ptx 83",
        "lower --arch=compute_90 --order acq_rel cas --scope block u32 --ptx +ptx83",
        "lower --arch 90 --order acq_rel --scope block --ptx 8.3 -- cas u32",
        "lower cas u32 --arch 9.0 --order acq_rel --failure acquire --scope block --ptx 8.3",
    ],
)
def test_spellings_of_one_request(spelling):
    plain = "lower cas u32 --arch sm_90 --order acq_rel --scope block --ptx 8.3"
    assert satom(spelling) == satom(plain)


@pytest.mark.parametrize(("arch", "known"), [("sm_130", 121), ("20.0", 121), ("sm_95", 90)])
def test_an_unknown_sm_stands_for_the_newest_known_below_it(arch, known):
    result = attempt(f"lower add u32 --arch {arch} --emit module")
    assert result.returncode == 0
    assert f".target sm_{known}\n" in result.stdout
    assert f"treated as sm_{known}" in result.stderr


def test_operands_take_the_callers_names():
    line = (
        "lower exchange u128 --arch 90 --address $0 --value '%rd1, %rd2' --result a,b --emit json"
    )
    ptx = json.loads(satom(line))["ptx"]
    assert re.search(r"\{%rd1, %rd2\}.*\[\$0\].*\{a, b\}", ptx, re.DOTALL)
    assert "@my_add(ptr %cell" in satom(
        "lower add u8 --arch 90 --emit llvm --name my_add --opaque-pointers"
    )


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("", 2, "usage: satom COMMAND"),
        ("lowr", 2, "unknown command 'lowr'; the commands are lower, table, library"),
        ("lower ad f32 --arch 90", 2, "unknown operation 'ad'; the operations are load, store, "),
        ("lower add float --arch 90", 2, "unknown type 'float'; the types are i8, u8, "),
        ("lower add f32 --arch 90 --order sc", 2, "relaxed, acquire, release, acq_rel, seq_cst"),
        ("lower add f32 --arch 90 --scope gpu", 2, "thread, block, cluster, device, system"),
        ("lower add f32 --arch 90 --space local", 2, "generic, global, shared"),
        ("lower add f32 --arch 90 --emit c", 2, "are ptx, module, cuda, llvm, json\n"),
        ("lower add f32 --arch 90 --emit header", 2, "are ptx, module, cuda, llvm, json\n"),
        ("lower add f32 --arch hopper", 2, "unknown architecture 'hopper'; write it like sm_90"),
        ("lower add f32 --arch 9", 2, "unknown architecture '9'"),
        ("lower add f32 --arch 99999999999999999999", 2, "unknown architecture"),
        ("lower add f32 --arch 90 --ptx 8", 2, "unknown PTX version '8'"),
        ("lower add f32 --arch 90 --ordr relaxed", 2, "The options are --arch, --ptx, --order"),
        ("lower add f32 --arch", 2, "requires an argument"),
        ("lower add f32", 2, "name a target"),
        ("lower add --arch 90", 2, "name a type"),
        ("lower --arch 90", 2, "name an operation"),
        ("lower fence u32 --arch 90", 2, "a fence has no type"),
        ("lower add f32 f32 --arch 90", 2, "unexpected argument 'f32'"),
        ("table", 2, "name a target"),
        ("library --emit ptx", 2, "PTX needs a target"),
        ("library --emit json", 2, "are ptx, llvm, header, libspirv\n"),
        ("library --emit c", 2, "are ptx, llvm, header, libspirv\n"),
        ("lower add f32 --arch sm_35", 1, "the oldest target is sm_50"),
        ("lower add f32 --arch 90 --ptx 7.0", 1, "7.0 is too old for sm_90, which needs 7.8"),
        ("table --arch 90 --ptx 7.9", 1, "there is no PTX ISA 7.9"),
        ("library --emit libspirv --ptx 5.0", 1, "a sub-group's barrier needs 6.0"),
        ("library --emit llvm --ptx 3.2", 1, "3.2 is too old"),
        ("lower and f32 --arch 90", 1, "there is no and of f32; it takes i8, "),
        ("lower load u32 --arch 90 --order release", 1, "a load cannot release"),
        ("lower store u32 --arch 90 --order acq_rel", 1, "a store cannot acquire"),
        ("lower add u32 --arch 90 --order acquire --no-result", 1, "it cannot acquire"),
        ("lower exchange u32 --arch 90 --no-result", 1, "only arithmetic has a form without"),
        ("lower cas u32 --arch 90 --failure release", 1, "a failed cas only reads"),
        ("lower add u32 --arch 90 --failure relaxed", 1, "only cas has a failure order"),
        ("lower add u32 --arch 52 --scope system", 1, "add u32 (seq_cst, system scope, generic)"),
        ("lower add f64 --arch 52 --native-only", 1, "allow emulation, or use sm_60 or later"),
        ("lower add u32 --arch 90 --value '%r1; trap'", 2, "operand name '%r1; trap' must be"),
        ("lower add u8 --arch 90 --result satom_old", 2, "reserved"),
        ("lower add u32 --arch 90 --emit cuda --name 'f()'", 2, "must be a C identifier"),
        ("lower add f32 --arch 90 --value 1.0", 2, "operand name '1.0' must be"),
        ("lower exchange u128 --arch 90 --value %a", 2, "value operand of u128 takes two"),
        ("lower add u32 --arch 90 --result %a,%b", 2, "result operand of u32 takes one"),
        ("lower add f32x2 --arch 90 --native-only", 1, "--space global"),
    ],
)
def test_errors_name_the_cause_and_print_no_code(line, status, message):
    result = attempt(line)
    assert (result.returncode, result.stdout) == (status, "")
    assert message in result.stderr


def test_a_full_disk_is_an_error():
    command = f"{shlex.quote(str(toolchain.built('bin/satom')))} table --arch 90 > /dev/full"
    result = toolchain.attempt("sh", "-c", command)
    assert result.returncode == 1
    assert "cannot write the output" in result.stderr


@pytest.mark.parametrize("command", ["", "lower", "table", "library"])
def test_the_examples_in_the_help_work(command):
    examples = re.findall(r"^  satom ([^|>\n]*)", satom(f"{command} --help"), re.MULTILINE)
    assert len(examples) >= 2
    for example in examples:
        assert tools.satom(*example.split())


def test_the_help_names_every_word():
    words = set(re.findall(r"\w+", satom("lower --help")))
    assert {*matrix.TYPES_OF, *matrix.TYPES_OF["load"], *matrix.ORDERS, *matrix.SCOPES} <= words


@pytest.mark.parametrize(("sm", "scope"), [(52, "system"), (60, "device"), (90, "cluster")])
def test_the_table_agrees_with_each_plan(sm, scope):
    heading, *rows = satom(f"table --arch sm_{sm} --scope {scope}").split("\n\n")[1].splitlines()
    marks = {op: dict(zip(heading.split(), row, strict=True)) for op, *row in map(str.split, rows)}
    assert set(marks) == {*matrix.TYPES_OF, "fence"}
    for op, types in matrix.TYPES_OF.items():
        for type_, mark in marks[op].items():
            case = matrix.Case(op, type_, "fetch", "seq_cst", "seq_cst", scope, "generic")
            if type_ not in types:
                assert mark == ".", case
            elif op == "cas" and type_ in ("i16", "u16", "f16", "bf16") and sm >= 70:
                # The table says what the target has, though an emulation is the faster.
                assert (mark, api.plan(case, sm)["kind"]) == ("N", "emulated"), case
                assert ".cas.b16" in api.render(case, sm, native_only=True), case
            else:
                assert mark == (api.plan(case, sm)["kind"][0].upper() if case.runs_on(sm) else "R")
