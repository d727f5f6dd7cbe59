"""One box, as one caller runs it: its settings, its rows, and what it adds to the graph."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from lineal.files.xml import Element
from lineal.model.assets import Asset, ColumnEdge, Finding, Origin, weakest
from lineal.model.names import Ref
from lineal.model.secrets import scrub_by_form
from lineal.sources.hop.calls import Call, Outcome, Reader
from lineal.sources.hop.connections import Connection, from_kettle, from_metadata
from lineal.sources.hop.diagrams import Box, Diagram, elements, is_on
from lineal.sources.hop.drawing import box_ref
from lineal.sources.hop.rows import (
    Field,
    Row,
    Source,
    Sources,
    extended,
    indirect,
    noted,
    sources_of,
    told,
)
from lineal.sources.hop.variables import PLACEHOLDER, Variables, is_secret, unset_in


@dataclass(slots=True)
class Visit:
    """Every `paths` is paths of tags with spaces between, below the box or else below `item`."""

    reader: Reader
    diagram: Diagram
    box: Box
    call: Call
    outcome: Outcome
    variables: Variables
    # The rows from each box before it; and those that leave it, which start as all of them.
    inputs: dict[str, Row] = field(default_factory=dict)
    row: Row = field(default_factory=Row)
    # Other rows for some of the boxes after it, by name.
    sent: dict[str, Row] = field(default_factory=dict)
    # Values that take the place of its settings, by path.
    injected: Mapping[str, str] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return box_ref(self.diagram, self.box).id

    @property
    def origin(self) -> Origin:
        return Origin(self.diagram.file, self.box.element.line)

    def each(self, paths: str) -> list[Element]:
        """With no paths, the box itself."""
        return elements(self.box.element, paths) if paths else [self.box.element]

    def texts(self, paths: str, item: Element | None = None) -> list[str]:
        """Those that are not blank, with variables resolved. `/path` is always below the box."""
        found: list[str] = []
        for path in paths.split():
            parent = self.box.element if item is None or path[0] == "/" else item
            if parent is self.box.element and path in self.injected:
                found.append(self.injected[path])
            else:
                found += (one.text.strip() for one in parent.all(path.lstrip("/")))
        return [text for text in map(self.variables.resolve, found) if text]

    def text(self, paths: str, item: Element | None = None) -> str:
        return next(iter(self.texts(paths, item)), "")

    def is_on(self, paths: str, item: Element | None = None) -> bool:
        return is_on(item or self.box.element, paths)

    def field(self, name: str, row: Row | None = None) -> Field:
        """One that nothing is known to make may come from anywhere."""
        row = row or self.row
        if found := row.fields.get(name.lower()):
            return found
        if len(row.open) == 1:
            return Field(name, {Source(id, name): trail for id, trail in row.open.items()})
        self.row.doubt(row.open or row.datasets)
        return Field(name)

    def fields(self, paths: str, item: Element | None = None) -> list[Field]:
        return [self.field(name) for name in self.texts(paths, item)]

    def value_of(self, name: str) -> str:
        """A field's text, or a placeholder."""
        known = self.row.fields.get(name.lower())
        text = None if known is None or is_secret(name) else known.text
        return f"{{{name or '…'}}}" if text is None else text

    def make(self, name: str, of: Iterable[Field], note: str, text: str | None = None) -> None:
        self.row.put(Field(name, noted(sources_of(of), self.box, note), text))

    def shape(self, by: Iterable[Field], note: str) -> None:
        self.row.shapers = indirect(noted(sources_of(by), self.box, note)) | self.row.shapers

    def column(self, dataset: str, column: str, name: str = "", note: str = "") -> Field:
        """A column of a dataset that the box reads, as the field `name`."""
        self.reader.drawing.add_column(dataset, column)
        return Field(name or column, {Source(dataset, column): ((self.box, note),)})

    def read(
        self, asset: Asset, connection: Connection | None = None, *, feeds_rows: bool = True
    ) -> str:
        """Gives the dataset's id."""
        id, drawing = self.mention(asset, connection, is_written=False), self.reader.drawing
        drawing.join(id, self.id, "reads", self.origin, traced="columns")
        drawing.join(id, self.diagram.id, "reads", self.origin)
        if feeds_rows:
            self.row.datasets.setdefault(id, "columns")
        return id

    def write(
        self,
        asset: Asset,
        columns: Iterable[tuple[str, Field]] | None,
        connection: Connection | None = None,
    ) -> str:
        """With no `columns`, each field goes to the column of its name. Gives the dataset's id."""
        id, drawing, row = (
            self.mention(asset, connection, is_written=True),
            self.reader.drawing,
            self.row,
        )
        for code in (self.id, self.diagram.id):
            drawing.join(code, id, "writes", self.origin)
        pairs = [(one.name, one) for one in row.fields.values()] if columns is None else columns
        for name, one in pairs:
            drawing.add_column(id, name)
            note = f"{one.name} as {name}" if one.name and one.name != name else ""
            self._join_columns(one.sources, id, name, note)
        self._join_columns(row.shapers, id, None, "")
        for source, traced in row.datasets.items():
            known = weakest(traced, "star") if columns is None and source in row.open else traced
            drawing.join(source, id, "feeds", self.origin, self.diagram.id, known)
        return id

    def connection(self, kind: str = "rdbms", paths: str = "connection") -> Connection:
        """`kind` is the folder of such connections in a project's metadata."""
        name, project, resolve = self.text(paths), self.call.project, self.variables.resolve
        inline = [(one, self.diagram.file) for one in self.diagram.root.all("connection")]
        # As in Kettle, a shared connection takes the place of a file's own.
        kettles = [pair for pair in (*project.shared, *inline) if pair[0].value("name") == name]
        if kettles and kind == "rdbms":
            found = from_kettle(*kettles[0], project.jndi, resolve)
        elif metadata := project.metadata(kind, name):
            found = from_metadata(kind, name, metadata, resolve)
        else:
            if self.is_named(name, "connection"):
                message = f"uses the connection {name}, which the project does not have."
                self.tell("dangling", f"{message} Add it, or scan the folder that holds it.")
            return Connection(name or "none", "connection")
        asset, drawing = found.asset, self.reader.drawing
        drawing.assets.setdefault(asset.id, asset)
        drawing.add_host(found.host, [asset.id], found.origin)
        for code in (self.id, self.diagram.id):
            drawing.join(asset.id, code, "uses", self.origin)
        self.tell_unset(f"{found.place} {found.schema}", found.origin, asset.id)
        return found

    def use_host(self, address: str, *datasets: str) -> None:
        self.tell_unset(address)
        self.reader.drawing.add_host(address, (self.id, self.diagram.id, *datasets), self.origin)

    def is_named(self, text: str, what: str) -> bool:
        """Whether a name is known in full. If it is not, that is a finding."""
        self.tell_unset(text)
        if not text:
            is_filled = self.box.name in self.call.injected
            hint = "Metadata injection may give it one." if is_filled else "Give it one."
            self.tell("unresolved", f"names no {what}. {hint}")
        elif PLACEHOLDER.search(text):
            message = f"takes the name of its {what} from its rows, so only a run knows it: {text}."
            self.tell("unresolved", message)
        return bool(text) and "${" not in text and not PLACEHOLDER.search(text)

    def tell(self, code: str, predicate: str, *, of_columns: bool = False) -> None:
        message = f"The {self.diagram.box_kind} {self.box.name} {predicate}"
        self.reader.drawing.tell(Finding(code, message, self.id, self.origin, of_columns))

    def tell_unset(self, text: str, origin: Origin | None = None, asset: str = "") -> None:
        origin = origin or self.origin
        for name in unset_in(text):
            option = f"--vars '{{{name}: VALUE}}'"
            if is_secret(name):
                why, hint = "is taken for a credential", "If it is none, give it another name."
            elif self.variables.is_set_by_run(name):
                why, hint = "gets its value in a run", f"If that is always one, give {option}."
            else:
                why, hint = "is not set", f"Set it in an environment file, or with {option}."
            message = f"${{{name}}} {why}, so what it names is not known. {hint}"
            finding = Finding("unresolved", message, asset or self.diagram.id, origin)
            self.reader.drawing.tell(finding, (origin.file, name))

    def mention(
        self, asset: Asset, connection: Connection | None, *, is_written: bool = False
    ) -> str:
        """Add a dataset with no edge to the box, and give its id."""
        own = asset.name if asset.ref.parts[-1] else ""
        for part in (connection.database, connection.schema) if connection else ():
            own = own.replace(part, "", 1) if "${" in part else own
        # An endpoint with a placeholder in its path is still one endpoint.
        if asset.kind == "endpoint" and own[:1] not in ("", "{"):
            self.tell_unset(own)
        else:
            self.is_named(own, "file" if asset.kind == "path" else asset.kind)
        if not own:
            asset = replace(asset, name=f"{{unnamed {asset.kind}}}")
        if not own or PLACEHOLDER.match(asset.ref.parts[-1]):
            # Two boxes that each take a name from a field called `file` need not share a file.
            ref = Ref("computed", (f"{self.id}#{asset.name}",), exact=True)
            asset = replace(asset, ref=ref, aliases=(Ref("computed", (asset.name,), True),))
        drawing = self.reader.drawing
        drawing.add_dataset(replace(asset, origin=self.origin), is_written=is_written)
        if connection and connection.origin.file:
            drawing.join(connection.asset.id, asset.id, "uses", self.origin, traced="columns")
        return asset.id

    def _join_columns(self, sources: Sources, target: str, column: str | None, note: str) -> None:
        for source, trail in sources.items():
            self.reader.drawing.join_columns(
                ColumnEdge(
                    source.dataset,
                    source.column,
                    target,
                    column,
                    "direct" if source.is_direct else "indirect",
                    scrub_by_form(told(extended(trail, self.box, note))),
                    self.origin,
                )
            )
