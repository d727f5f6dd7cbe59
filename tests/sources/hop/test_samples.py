"""Real projects, where LINEAL_SAMPLES names a folder of them."""

import os
from pathlib import Path

import pytest
from hop_files import Scanned


@pytest.fixture
def samples():
    if not os.environ.get("LINEAL_SAMPLES"):
        pytest.skip("LINEAL_SAMPLES names no folder of samples")
    return Path(os.environ["LINEAL_SAMPLES"], "hop")


def test_a_message_is_followed_from_json_to_its_node_and_the_link_to_its_transform(folder, samples):
    given = "{MM_URL: 'https://chat.example.com', NEO4J_DB_HOST: 10.0.0.5}"
    found = Scanned(folder, None, samples / "community-graph", vars=given)
    posts = "https://chat.example.com/api/v4/channels/{channel_id}/posts"
    assert found.columns()["POST.message"] == {f"{posts}.$.posts.*.message"}
    assert {"Post.message", "Issue.key"} <= found.columns("indirect")["POST_HAS_ISSUE"]
    link = "mattermost_jira_relations.hpl"
    writers = {source for source, target in found.edges("writes") if target == "POST_HAS_ISSUE"}
    assert writers == {link, f"{link}#:POST_HAS_ISSUE"}
    assert {("10.0.0.5", "lineage-graph"), ("lineage-graph", link)} <= found.edges("uses")
    assert "The labels POST and Post differ only in case" in found.messages


def test_all_are_read_with_no_unknown_transform(folder, samples):
    found = Scanned(folder, None, samples)
    assert len(found.of_kind("pipeline")) == len(list(samples.rglob("*.hpl")))
    assert "unknown" not in {code for code, _, _ in found.findings}
