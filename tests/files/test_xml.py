import pytest

from lineal.files.xml import BadXmlError, parse_xml


def test_elements_have_their_lines_and_no_prefixes():
    text = '\n<?xml version="1.0" encoding="UTF-16"?>\n<a:top xmlns:a="u">\n<b a:k="v"><c> é &amp; </c></b></a:top>'
    top = parse_xml(text, "x.xml")
    assert [(one.tag, one.line) for one in (top, *top.descendants())] == [
        ("top", 3),
        ("b", 4),
        ("c", 4),
    ]
    assert (top.value("b/none", "b/c"), top.first("b").attributes) == ("é &", {"k": "v"})


@pytest.mark.parametrize(
    ("text", "code", "line", "said"),
    [
        ('<!DOCTYPE a [\n<!ENTITY e "xx">]><a>&e;</a>', "unparsed", 2, "not expanded"),
        ('<!DOCTYPE a [<!ENTITY e SYSTEM "secret.txt">]><a>&e;</a>', "unparsed", 1, "not expanded"),
        ('<!DOCTYPE a SYSTEM "a.dtd"><a>&e;</a>', "unparsed", 1, "not expanded"),
        ("<a>\n<<<<<<< HEAD\n<b/>\n=======\n<c/>\n>>>>>>> mine\n</a>", "conflict", 2, "merge"),
        ("<a>\n<b></a>", "unparsed", 2, "mismatched tag"),
        ("<a>" * 300, "unparsed", 1, "nested"),
        ("", "unparsed", 1, "no element"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_line(text, code, line, said):
    with pytest.raises(BadXmlError, match=said) as caught:
        parse_xml(text, "x.xml")
    assert (caught.value.code, caught.value.line) == (code, line)
