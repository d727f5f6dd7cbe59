"""Write what Hop leaves behind after a run: execution information, a log, or lineage events."""

import json
import uuid
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path, PurePosixPath

PRODUCER = "https://github.com/apache/hop/tree/main/plugins/tech/openlineage"


@dataclass
class HopRun:
    """`file` is the path from the project's home, and `started` has a time zone.

    `status` is `complete`, `failed`, `aborted` or `running`. `name` is what the file calls itself.
    A log has no host, user or id, so a run that is written both as a log and as a record is two.
    """

    file: str
    started: datetime
    status: str = "complete"
    host: str = "etl-1"
    rows: int = 100
    seconds: int = 60
    address: str = "127.0.1.1"
    user: str = "hop"
    name: str = ""
    error: str = "Unexpected error"
    home: str = "/opt/hop/projects/main"
    parent: str | None = None
    id: str = field(default_factory=lambda: str(uuid.uuid4()))

    def __post_init__(self):
        self.name = self.name or PurePosixPath(self.file).stem
        self.is_pipeline = not self.file.endswith(".hwf")
        self.ended = self.started + timedelta(seconds=self.seconds)
        self.errors = int(self.status == "failed")
        self.written = 0 if self.errors else self.rows

    def write_record(self, folder: Path, *, caching=False) -> Path:
        """As a file location does, or a caching file location. Gives the folder or the file."""
        execution, state = self._execution(), self._state()
        path = folder / (f"{self.id}.json" if caching else self.id)
        (folder if caching else path).mkdir(parents=True, exist_ok=True)
        if caching:
            entry = {"id": self.id, "name": self.name, "creationDate": _millis(self.started)}
            entry |= {"execution": execution, "executionState": state, "childExecutions": {}}
            path.write_text(json.dumps(entry))
        else:
            (path / "execution.json").write_text(json.dumps(execution, indent=2))
            (path / "state.json").write_text(json.dumps(state, indent=2))
            (path / "state.log").write_text(self.log())
        return path

    def write_log(self, path: Path) -> Path:
        """Adds to the file, as `hop-run.sh >> FILE` would."""
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            file.write(self.log())
        return path

    def log(self) -> str:
        """In this machine's time zone."""
        name, kind = self.name, "pipeline" if self.is_pipeline else "workflow"
        first = [f"HopRun - Starting {kind}: {self.home}/{self.file}"]
        if self.is_pipeline:
            first += [f"{name} - Execution started for pipeline [{name}]"]
            last = [f"Write.0 - ERROR: {self.error}"] * self.errors + [
                f"Read.0 - Finished processing (I={self.rows}, O=0, R=0, W={self.rows}, U=0, E=0)",
                f"Write.0 - Finished processing (I=0, O={self.written}, R={self.rows}, W=0, U=0, E={self.errors})",
                f"{name} - Pipeline duration : {self.seconds}.0 seconds",
            ]
        else:
            first += [f"{name} - Start of workflow execution", f"{name} - Starting action [Load]"]
            last = [f"Load - ERROR: {self.error}"] * self.errors + [
                f"{name} - Finished action [Load] (result=[{str(not self.errors).lower()}])",
                f"{name} - Workflow execution finished",
            ]
        timed = [(self.started, line) for line in first]
        timed += [(self.ended, line) for line in last if self.status != "running"]
        return "".join(f"{time.astimezone():%Y/%m/%d %H:%M:%S} - {line}\n" for time, line in timed)

    def events(self, inputs=(), outputs=(), namespace="hop") -> list[dict]:
        """As Hop's OpenLineage sink sends them. A dataset is a dictionary."""

        def event(type, time, **datasets):
            nominal = {"_producer": PRODUCER, "nominalStartTime": time.isoformat()}
            return {
                "eventType": type,
                "eventTime": time.isoformat(),
                "producer": PRODUCER,
                "run": {"runId": self.id, "facets": {"nominalTime": nominal}},
                "job": {"namespace": namespace, "name": self.name},
                **datasets,
            }

        return [
            event("START", self.started),
            *(event("OTHER", self.started, inputs=[one]) for one in inputs),
            *(event("OTHER", self.ended, outputs=[one]) for one in outputs),
            event("FAIL" if self.errors else "COMPLETE", self.ended),
        ]

    def _execution(self):
        return {
            "name": self.name,
            "filename": f"{self.home}/{self.file}",
            "id": self.id,
            "parentId": self.parent,
            "executionType": "Pipeline" if self.is_pipeline else "Workflow",
            "executorXml": "<pipeline/>",
            "metadataJson": json.dumps({"rdbms": [{"password": "Encrypted 2be98afc86aa7f2e4"}]}),
            "runConfigurationName": "local",
            "logLevel": "BASIC",
            "environmentDetails": {
                "HostName": self.host,
                "HostAddress": self.address,
                "JavaUser": self.user,
            },
            "registrationDate": _millis(self.started),
            "executionStartDate": _millis(self.started),
            "copyNr": None,
        }

    def _state(self):
        metrics = {
            "Read": {"Input": self.rows, "Written": self.rows, "Output": 0, "Errors": 0},
            "Write": {"Input": 0, "Read": self.rows, "Output": self.written, "Errors": self.errors},
        }
        described = {"complete": "Finished", "failed": "Finished (with errors)"}
        described |= {"aborted": "Stopped", "running": "Running"}
        return {
            "executionType": "Pipeline" if self.is_pipeline else "Workflow",
            "parentId": self.parent,
            "id": self.id,
            "name": self.name,
            "loggingText": self.log(),
            "metrics": [
                {"componentName": name, "componentCopy": "0", "metrics": counts}
                for name, counts in metrics.items()
                if self.is_pipeline
            ],
            "statusDescription": described[self.status],
            "updateTime": _millis(self.ended),
            "failed": bool(self.errors),
            "executionEndDate": None if self.status == "running" else _millis(self.ended),
        }


def _millis(time):
    return round(time.timestamp() * 1000)
