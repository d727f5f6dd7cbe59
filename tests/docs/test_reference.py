import re
import shlex
from dataclasses import fields
from urllib.parse import unquote

import reference
import surface
from manual import DOCS, PAGES, commands

from lineal.config import SECTIONS

COMMANDS = dict(surface.commands())


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.S | re.M)


def test_the_generated_pages_are_as_the_code_has_them():
    for page, text in reference.pages():
        assert page.read_text() == text, "Run scripts/reference.py."


def test_every_command_has_its_json_described():
    rows = re.findall(r"^\| (`lineal .*?) \| ", (DOCS / "commands.md").read_text(), re.M)
    named = {name.strip() for row in rows for name in re.findall(r"`(lineal[ a-z]*)", row)}
    assert named == {words for words, one in COMMANDS.items() if not hasattr(one, "commands")}


def test_every_configuration_key_is_documented():
    pages = "configuration", "http", "datahub", "access", "temporal"
    text = "".join((DOCS / f"{page}.md").read_text() for page in pages)
    keys = {key.name for kind in SECTIONS.values() for key in fields(kind)}
    assert {key for key in keys if f"`{key}`" not in text and f"{key} = " not in text} == set()


def test_every_command_and_option_that_a_page_names_is_there():
    for page in PAGES:
        for line in (*commands(page), *re.findall(r"`(lineal [^`]*)`", prose(page))):
            words = shlex.split(line, comments=True)
            if words[1] in ("-C", "--server", "COMMAND"):
                continue
            known = [COMMANDS.get(" ".join(words[:length])) for length in (2, 3)]
            command = known[1] or known[0] or (words[1][0] == "-" and COMMANDS["lineal"])
            assert command, (page.name, line)
            options = {"--help", *(flag for one in command.params for flag in one.opts)}
            assert {word for word in words if re.match(r"--?[a-z]", word)} <= options, (
                page.name,
                line,
            )


def test_every_link_leads_to_a_file_and_a_heading():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", prose(page), re.M)
        return {re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings}

    for page in PAGES:
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
            file, _, anchor = unquote(link).partition("#")
            target = page.parent / file if file else page
            assert target.exists(), (page.name, link)
            assert not anchor or anchor in anchors(target), (page.name, link)


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/([\w-]+\.md)\)", PAGES[0].read_text()))
    assert listed == {page.name for page in DOCS.glob("*.md")}
