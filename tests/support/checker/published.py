"""Reads the litmus files of the Dartagnan project, and decides their final conditions."""

import itertools
import operator
import re
from typing import NamedTuple

from .axioms import Operation, Place, Thread
from .search import is_allowed

ARITHMETIC = {"add": operator.add, "sub": operator.sub, "exch": lambda old, new: new}


class Run(NamedTuple):
    """One way for a thread to reach its end."""

    operations: tuple
    registers: dict


def uses_barriers(text):
    return "bar.cta." in text


def register_name(word):
    """P1:r0, which is also written 1:r0."""
    return re.sub(r"^(?=\d+:)", "P", word.replace(" ", ""))


class Litmus:
    def __init__(self, text):
        text = re.sub(r'"[^"]*"', "", text)
        setup, table, self.quantifier, condition = re.search(
            r"\{(.*?)\}(.*?)(~exists|exists|forall)(.*)", text, re.DOTALL
        ).groups()
        settings = re.findall(r"([\w:]+)\s*=\s*(\d+)", setup)
        self.initial = {register_name(name): int(value) for name, value in settings}
        rows = [row.split("|") for row in table.split(";") if row.strip()]
        self.places, self.code = [], []
        for heading, *cells in zip(*rows, strict=True):
            cta, gpu = map(int, re.search(r"cta (\d+), ?gpu (\d+)", heading).groups())
            self.places.append(Place(gpu, cta, cta))
            self.code.append([cell.replace(",", " ").split() for cell in cells if cell.strip()])
        self.condition = re.findall(r"P?\d+: ?\w+|\w+|/\\|\\/|[!=]?=|[()]", condition)

    def runs(self, thread, values):
        """Follows every branch forwards. A jump back is a spin, and only its last turn counts."""
        code = self.code[thread]

        def step(line, done, registers, control):
            if line == len(code):
                yield Run(done, {name: value for name, (value, _) in registers.items()})
                return
            (name, *modifiers), arguments = code[line][0].split("."), code[line][1:]

            def value(word):
                start = int(word) if word.isdigit() else self.initial.get(f"P{thread}:{word}", 0)
                return registers.get(word, (start, frozenset()))[0]

            def sources(words):
                return frozenset().union(*(registers[w][1] for w in words if w in registers))

            def onward(*operation, **changed):
                return step(line + 1, done + operation, registers | changed, control)

            if name.endswith(":"):
                yield from onward()
            elif name in ("goto", "beq", "bne"):
                *compared, label = arguments
                taken = not compared or (len(set(map(value, compared))) == 1) == (name == "beq")
                target = code.index([f"{label}:"]) if taken else line + 1
                if target > line:
                    yield from step(target, done, registers, control | sources(compared))
            elif not modifiers:
                target, *inputs = arguments
                result = value(*inputs) if name == "ld" else ARITHMETIC[name](*map(value, inputs))
                yield from onward(**{target: (result, sources(inputs))})
            elif name == "fence":
                yield from onward(Operation(name, *modifiers))
            else:
                target = arguments.pop(0) if name in ("ld", "atom") else "unused"
                location, *inputs = arguments
                order, scope, update = [*modifiers, None, None][:3]
                operands, depends_on = list(map(value, inputs)), control | sources(inputs)
                for old in [None] if name == "st" else values(location):
                    new = written(name, update, old, operands)
                    operation = Operation(name, order, scope, location, old, new, depends_on)
                    yield from onward(operation, **{target: (old, frozenset([len(done)]))})

        return list(step(0, (), {}, frozenset()))

    def all_runs(self):
        """Every thread's runs, and the values that each location can hold.

        Reads may also guess the condition's numbers, which only No Thin Air can then rule out.
        """
        guesses = {int(word) for word in self.condition if word.isdigit()}
        stored = {}

        def values(location):
            return stored.setdefault(location, {self.initial.get(location, 0)} | guesses)

        # A value passes through each instruction once at most.
        updates = sum(line[0].startswith(("atom", "red", "add")) for c in self.code for line in c)
        for _ in range(updates + 2):
            runs = [self.runs(thread, values) for thread in range(len(self.code))]
            for op in (op for thread in runs for run in thread for op in run.operations):
                if op.is_write:
                    values(op.location).add(op.written)
        return runs, stored

    def satisfied(self, state):
        """The condition's value in a final state, where whatever was never set is 0."""
        words = list(self.condition)

        def term():
            word = words.pop(0)
            return int(word) if word.isdigit() else state.get(register_name(word), 0)

        def comparison():
            if words[0] != "(":
                left, sign, right = term(), words.pop(0), term()
                return (left == right) == (sign != "!=")
            words.pop(0)
            result = disjunction()
            words.pop(0)
            return result

        def joined(sign, part):
            parts = [part()]
            while words and words[0] == sign:
                words.pop(0)
                parts.append(part())
            return parts

        def disjunction():
            return any(joined("\\/", lambda: all(joined("/\\", comparison))))

        return disjunction()

    def can_end(self, wanted):
        """Whether an allowed execution ends with the condition's value being `wanted`."""
        all_runs, stored = self.all_runs()
        initial = {location: self.initial.get(location, 0) for location in stored}
        watched = [location for location in stored if location in self.condition]
        for runs in itertools.product(*all_runs):
            if not reads_have_writes(runs, initial):
                continue
            threads = [Thread(p, run.operations) for p, run in zip(self.places, runs, strict=True)]
            registers = self.initial | {
                f"P{thread}:{name}": value
                for thread, run in enumerate(runs)
                for name, value in run.registers.items()
            }
            for values in itertools.product(*(stored[location] for location in watched)):
                final = dict(zip(watched, values, strict=True))
                state = registers | final
                if self.satisfied(state) == wanted and is_allowed(threads, initial, final):
                    return True
        return False

    def condition_holds(self):
        found = self.can_end(wanted=self.quantifier != "forall")
        return found == (self.quantifier == "exists")


def written(instruction, update, old, operands):
    if instruction == "ld":
        return None
    if update == "cas":
        return operands[1] if old == operands[0] else None
    return operands[0] if instruction == "st" else ARITHMETIC[update](old, operands[0])


def reads_have_writes(runs, initial):
    ops = [op for run in runs for op in run.operations]
    offered = {(op.location, op.written) for op in ops} | set(initial.items())
    return all((op.location, op.read) in offered for op in ops if op.takes_a_value)
