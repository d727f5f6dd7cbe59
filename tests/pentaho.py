"""Write Pentaho reports, laid out as Report Designer saves them."""

import io
import zipfile
from xml.sax.saxutils import escape

PASSWORD = "hunter2-of-pentaho"
JNDI = f"<d:jndi><d:path>Shop</d:path><d:password>{PASSWORD}</d:password></d:jndi>"


def jdbc(url):
    secret = f'<d:properties><d:property name="password">{PASSWORD}</d:property></d:properties>'
    return f"<d:connection><d:url>{escape(url)}</d:url>{secret}</d:connection>"


def source(kind, head="", **queries):
    listed = "".join(
        f'<d:query name="{name}"><d:static-query>{escape(text)}</d:static-query></d:query>'
        for name, text in queries.items()
    )
    body = f"{head}<d:query-definitions>{listed}</d:query-definitions>"
    return f'<d:{kind}-datasource xmlns:d="urn:data">{body}</d:{kind}-datasource>'


def part(data, *fields, query="main", layout="", definitions="", folder=""):
    """The members of the report, or of the sub-report in `folder`."""
    shown = "".join(f'<text-field core:field="{field}"/>' for field in fields)
    members = {
        "layout.xml": f'<layout xmlns:core="urn:core"><details>{shown}{layout}</details></layout>',
        "datadefinition.xml": f'<data-definition><data-source report-query="{query}"/>{definitions}</data-definition>',
    } | ({"datasources/ds.xml": data} if data else {})
    return {folder + name: text for name, text in members.items()}


def prpt(members, title=""):
    meta = f'<o:document-meta xmlns:o="urn:o" xmlns:dc="urn:dc"><o:meta><dc:title>{title}</dc:title></o:meta></o:document-meta>'
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in ({"meta.xml": meta} | members).items():
            archive.writestr(name, text)
    return data.getvalue()


def sql_report(sql, *fields, title="", connection=JNDI):
    return prpt(part(source("sql", connection, main=sql), *fields), title)
