"""Parses the kernels and functions of a PTX module."""

import re
from typing import NamedTuple

HEADING = re.compile(r"\.(?:entry|func)\s*(?:\(([^)]*)\))?\s*(\w+)\s*\(([^)]*)\)[^{;]*(?=\{)")
STATEMENT = re.compile(r"\s*(?:(?P<brace>[{}])|(?P<label>[\w$]+):(?!:)|(?P<text>[^;]+);)")
INSTRUCTION = re.compile(r"(?:@(\S+)\s+)?(\S+)\s*(.*)", re.DOTALL)
OPERAND = re.compile(r"\{[^}]*\}|\([^)]*\)|[^,\s][^,]*")


class Instruction(NamedTuple):
    guard: str | None
    name: str
    modifiers: tuple
    # Words, or tuples of them for vectors and lists. A branch has its target's position, and a
    # call has its results, a Function and its arguments.
    operands: tuple


class Function(NamedTuple):
    results: tuple
    parameters: tuple
    instructions: tuple


def declared(text):
    return tuple(re.findall(r"([%\w]+)\s*(?:,|$)", text or ""))


def operand(word):
    word = re.sub(r"\s", "", word)
    return tuple(filter(None, word[1:-1].split(","))) if word[0] in "{(" else word


class Module:
    """Parses each function when it is first asked for: the device library has thousands."""

    def __init__(self, text):
        self.text = re.sub(r"//.*", "", text)
        self.headings = {heading[2]: heading for heading in HEADING.finditer(self.text)}
        self.parsed = {}

    def __getitem__(self, name):
        if name not in self.parsed:
            heading = self.headings[name]
            body = self.body(heading.end())
            self.parsed[name] = Function(declared(heading[1]), declared(heading[3]), body)
        return self.parsed[name]

    def instruction(self, text):
        guard, opcode, rest = INSTRUCTION.match(text).groups()
        name, *modifiers = opcode.split(".")
        operands = tuple(map(operand, OPERAND.findall(rest)))
        if name == "call":
            results, callee, arguments = ((), *operands)[-3:]
            operands = results, self[callee] if callee in self.headings else None, arguments
        return Instruction(guard, name, tuple(modifiers), operands)

    def body(self, position):
        instructions, branches, blocks = [], [], []
        while blocks or not instructions:
            statement = STATEMENT.match(self.text, position)
            position = statement.end()
            if statement["brace"] == "{":
                blocks.append({})
            elif statement["brace"]:
                blocks.pop()
            elif statement["label"]:
                blocks[-1][statement["label"]] = len(instructions)
            elif not statement["text"].startswith("."):
                instructions.append(self.instruction(statement["text"]))
                if instructions[-1].name == "bra":
                    branches.append((len(instructions) - 1, blocks[::-1]))

        # Inline assembly repeats its labels, and each belongs to the nearest block that has it.
        for at, enclosing in branches:
            (label,) = instructions[at].operands
            target = next(block[label] for block in enclosing if label in block)
            instructions[at] = instructions[at]._replace(operands=(target,))
        return tuple(instructions)
