"""Go through each pipeline and workflow as it would run, with what its callers hand to it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from lineal.model.assets import Asset, Finding, Origin, Schema
from lineal.sources.hop.actions import ACTIONS
from lineal.sources.hop.calls import Call, Outcome
from lineal.sources.hop.children import check_child, file_of, named_file
from lineal.sources.hop.diagrams import SUFFIXES, Box, Diagram, elements
from lineal.sources.hop.drawing import Drawing
from lineal.sources.hop.projects import Projects
from lineal.sources.hop.rows import Field, Row, union
from lineal.sources.hop.rules import Rule, opaque
from lineal.sources.hop.shelf import Shelf
from lineal.sources.hop.transforms import TRANSFORMS
from lineal.sources.hop.transforms.nested import INJECTED
from lineal.sources.hop.variables import Values, Variables, internal_variables
from lineal.sources.hop.visit import Visit

MOST_CALLS, DEEPEST = 500, 40
_ERROR_FIELDS = "nr_valuename descriptions_valuename fields_valuename codes_valuename"


class DiagramReader:
    def __init__(
        self, shelf: Shelf, drawing: Drawing, projects: Projects, schema: Callable[[Asset], Schema]
    ) -> None:
        self.shelf, self.drawing, self._projects, self.schema = shelf, drawing, projects, schema
        self._diagrams: list[Diagram] = []
        self._stack: list[Diagram] = []
        self._calls = Counter[Diagram]()
        self._outcomes: dict[object, Outcome] = {}

    def read(self, files: Sequence[str], progress: Callable[[int], None]) -> None:
        """A file that another runs is read only with the parameters that it is run with."""
        for file in files:
            if diagram := self.shelf.diagram(file):
                self._diagrams.append(diagram)
            else:
                self.drawing.add_unread(file)
        called = {file for diagram in self._diagrams for file in self._children(diagram)}
        order = sorted(self._diagrams, key=lambda one: (one.file in called, one.kind != "workflow"))
        for done, diagram in enumerate(order):
            if not self._calls[diagram]:
                self.run(diagram, self._alone(diagram))
            progress(done + 1)

    def declared_as(self, kind: str, name: str) -> list[Diagram]:
        return [one for one in self._diagrams if (one.kind, one.name) == (kind, name)]

    def run(self, diagram: Diagram, call: Call) -> Outcome:
        variables = self._variables(diagram, call)
        is_fed = call.result or call.inputs or call.injected
        key = diagram, call.project, frozenset(variables.own.items())
        if not is_fed and key in self._outcomes:
            return self._outcomes[key]
        if not self._calls[diagram]:
            self.drawing.add_diagram(diagram, _descriptions(diagram))
        if diagram in self._stack:
            return Outcome()
        self._calls[diagram] += 1
        if self._calls[diagram] > MOST_CALLS or len(self._stack) > DEEPEST:
            message = (
                f"It is run in over {MOST_CALLS} ways, or over {DEEPEST} files deep. "
                "Those beyond were not followed."
            )
            self.drawing.tell(Finding("unresolved", message, diagram.id, Origin(diagram.file)))
            return Outcome()
        self._stack.append(diagram)
        through = self._pipeline if diagram.kind == "pipeline" else self._workflow
        outcome = through(diagram, call, variables)
        self._stack.pop()
        self._check_idle(diagram, call, variables)
        if not is_fed:
            self._outcomes[key] = outcome
        return outcome

    def _check_idle(self, diagram: Diagram, call: Call, variables: Variables) -> None:
        """A box that no hop reaches moves nothing, but what is wrong with it is still said."""
        running = set(diagram.running())
        for box in (box for box in diagram.boxes.values() if box not in running):
            visit = Visit(self, diagram, box, call, Outcome(), variables)
            if _unknown in _rule(diagram, box).effects:
                _unknown(visit)
            else:
                check_child(visit)

    def _alone(self, diagram: Diagram) -> Call:
        project = self._projects.of(diagram.file)
        return Call(project, Variables(project.values))

    def _children(self, diagram: Diagram) -> list[str]:
        call = self._alone(diagram)
        variables, found = self._variables(diagram, call), []
        for box in diagram.running():
            path = named_file(visit := Visit(self, diagram, box, call, Outcome(), variables))
            found += [file_of(visit, path)] if path.lower().endswith(SUFFIXES) else []
        return [file for file in found if file and file != diagram.file]

    def _variables(self, diagram: Diagram, call: Call) -> Variables:
        own, given = dict(call.inherited.own), self._projects.given
        for name, default in diagram.parameters.items():
            if default and not (call.passes_all and name in own):
                # `${A}` as the default of A means the project's A.
                value = call.inherited.resolve(default) if f"${{{name}}}" in default else default
                own[name] = given.get(name, value)
        internal: Values = internal_variables(diagram.file, diagram.kind, diagram.name)
        internal = {**call.inherited.internal, **internal}
        return Variables(call.project.values, own | dict(call.passed), internal, given)

    def _pipeline(self, diagram: Diagram, call: Call, variables: Variables) -> Outcome:
        outcome, sent = Outcome(), dict[tuple[str, str], Row]()
        errors = elements(diagram.root, "transform_error_handling/error step_error_handling/error")
        for box in diagram.running():
            came = {n: sent.get((n, box.name)) or outcome.rows.get(n) for n in box.before}
            inputs = {name: row for name, row in came.items() if row}
            if box.type != "MappingInput" and box.name in call.inputs:
                inputs[""] = call.inputs[box.name]
            visit = Visit(
                self, diagram, box, call, outcome, variables, inputs, union(inputs.values())
            )
            self._visit(visit)
            for error in errors:
                if error.value("source_transform", "source_step") == box.name:
                    refused = union(inputs.values() or [visit.row])
                    for name in visit.texts(_ERROR_FIELDS, error):
                        refused.put(Field(name))
                    if visit.is_on("is_enabled", error):
                        visit.sent[error.value("target_transform", "target_step")] = refused
            sent |= {(box.name, name): row.through(box) for name, row in visit.sent.items()}
            outcome.rows[box.name] = visit.row.through(box)
        return outcome

    def _workflow(self, diagram: Diagram, call: Call, variables: Variables) -> Outcome:
        after: dict[str, Outcome] = {}
        for box in diagram.running():
            earlier = [after[name] for name in box.before if name in after]
            outcome = _either(earlier) if earlier else Outcome(result=call.result)
            given, known = replace(call, result=outcome.result), variables.plus(outcome.variables)
            self._visit(Visit(self, diagram, box, given, outcome, known))
            after[box.name] = outcome
        ends = [after[name] for name in after if not diagram.boxes[name].after]
        last = _either(ends or list(after.values())[-1:])
        return Outcome(
            {k: v for k, v in last.variables.items() if k not in last.local}, last.result
        )

    def _visit(self, visit: Visit) -> None:
        injected = visit.call.injected.get(visit.box.name, {})
        visit.injected = {
            path: injected[key]
            for keys, paths in INJECTED.items()
            for key in injected.keys() & keys.split()
            for path in paths.split()
        }
        has_other = bool(injected.keys() - {key for keys in INJECTED for key in keys.split()})
        if has_other:
            opaque(visit)
        for effect in _rule(visit.diagram, visit.box).effects:
            effect(visit)
        if has_other:
            opaque(visit)


def _unknown(visit: Visit) -> None:
    opaque(visit)
    passing = " Its rows are taken to pass through." * (visit.diagram.kind == "pipeline")
    message = f"is of the unknown type {visit.box.type}, so what it reads or writes is missing."
    visit.tell("unknown", message + passing)


def _rule(diagram: Diagram, box: Box) -> Rule:
    rules = TRANSFORMS if diagram.kind == "pipeline" else ACTIONS
    return rules.get(box.type.lower()) or Rule("is not known", (_unknown,))


def _descriptions(diagram: Diagram) -> dict[str, str]:
    running = set(diagram.running())
    return {
        box.name: f"{box.type}: {_rule(diagram, box).does}"
        + " (it never runs: no enabled hop reaches it)" * (box not in running)
        for box in diagram.boxes.values()
    }


def _either(outcomes: list[Outcome]) -> Outcome:
    """Where branches meet, a variable that they set differently is known only to a run."""
    values: dict[str, str | None] = {}
    for one in outcomes:
        values |= {k: v if values.get(k, v) == v else None for k, v in one.variables.items()}
    results = [one.result for one in outcomes if one.result]
    local = {name for one in outcomes for name in one.local}
    return Outcome(values, union(results) if results else None, local=local)
