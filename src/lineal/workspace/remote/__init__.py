"""A server's workspace, for the commands. It is no part of the Python API."""

from lineal.workspace.remote.people import RemotePeople
from lineal.workspace.remote.questions import RemoteQuestions
from lineal.workspace.remote.running import RemoteRuns


class RemoteWorkspace(RemoteQuestions, RemoteRuns, RemotePeople):
    pass
