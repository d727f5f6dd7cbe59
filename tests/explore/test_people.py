from repositories import Repository


def test_impact_puts_the_most_severe_first_and_names_each_person_once(folder, lineal):
    folder.write(
        {
            "a.sql": "create table a as select x from raw.t",
            "b.sql": "create table b as select x from a",
            "aside.sql": "create table aside as select 1 as y",
            "look.py": "spark.table('a').show()",
            "lineal.toml": """
                [assets.b]
                owner = "DEV2@example.com"
                [assets.board]
                kind = "dashboard"
                needs = ["b"]
                [assets.payroll]
                kind = "table"
                needs = ["b"]
                tags = ["critical"]
            """,
        }
    )
    repo = Repository(folder.root)
    repo.commit("Start")
    for file, by in (("b.sql", "dev2"), ("aside.sql", "dev3"), ("a.sql", "tidy[bot]")):
        folder.edit(file, "select", "select ")
        repo.commit("Edit", by, 1)
    folder.workspace.scan()
    found = lineal(folder, "impact", "raw.t", "--json").json
    assert [(one["name"], one["severity"]) for one in found["assets"]] == [
        ("payroll", "critical"),
        ("board", "high"),
        ("a", "medium"),
        ("b", "medium"),
        ("look.py", "low"),
    ]
    assert [(one["name"], one["roles"], one["changed"]) for one in found["people"]] == [
        ("dev2", ["owner", "developer"], ["b"]),
        ("dev1", ["developer"], ["a", "b", "look.py"]),
    ]
    only = lineal(folder, "impact", "raw.t", "--kind", "dashboard", "--json").json
    assert [one["name"] for one in only["assets"]] == ["board"]
