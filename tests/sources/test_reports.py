import pytest
from pentaho import JNDI, PASSWORD, jdbc, part, prpt, source, sql_report

from lineal.sources.reports.connections import place_at

SCHEMA = """<?xml version="1.0"?>
<!-- <Other> -->
<Schema name="Shop">
  <Dimension name="Product">
    <Hierarchy primaryKey="id" primaryKeyTable="products">
      <Join leftKey="family_id" rightKey="id"><Table name="products"/><Table name="families" alias="f"/></Join>
      <Level name="Family" table="f" column="label"/>
      <Level name="Item" table="products" column="id" nameColumn="title" ordinalColumn="rank"/>
    </Hierarchy>
  </Dimension>
  <Cube name="Sales">
    <Table name="sales" schema="mart"/>
    <DimensionUsage name="Item" source="Product" foreignKey="product_id"/>
    <Dimension name="Channel"><Hierarchy><Level name="Channel" column="channel"/></Hierarchy></Dimension>
    <Measure name="Revenue" column="amount" aggregator="sum"/>
    <Measure name="Cost" aggregator="sum"><MeasureExpression>
      <SQL dialect="mysql">`sales`.`units` * unit_cost</SQL></MeasureExpression></Measure>
    <CalculatedMember name="Margin" dimension="Measures" formula="[Measures].[Profit] / [Revenue]"/>
    <CalculatedMember name="Profit" dimension="Measures"><Formula>Measures.Revenue - [Measures].[Cost]</Formula></CalculatedMember>
  </Cube>
  <Cube name="Stock">
    <View alias="s"><SQL dialect="generic">select n as held from stock where live</SQL></View>
    <DimensionUsage name="Lost" source="Absent"/>
    <Measure name="Held" column="held" aggregator="sum"/>
  </Cube>
  <VirtualCube name="Both">
    <VirtualCubeDimension name="Item"/>
    <VirtualCubeMeasure cubeName="Sales" name="[Measures].[Revenue]"/>
    <VirtualCubeMeasure cubeName="Stock" name="[Measures].[Held]"/>
  </VirtualCube>
</Schema>
"""
FOUR = """<Schema name="Four" metamodelVersion="4.0">
  <PhysicalSchema>
    <Table name="sales"/><Table name="towns" keyColumn="id"/>
    <Table name="people"><ColumnDefs><CalculatedColumnDef name="whole"><ExpressionView>
      <SQL dialect="generic"><Column name="first"/> || <Column name="last"/></SQL>
    </ExpressionView></CalculatedColumnDef></ColumnDefs></Table>
    <Link source="towns" target="people" foreignKeyColumn="town_id"/>
  </PhysicalSchema>
  <Dimension name="Buyer" table="people" key="Person"><Attributes>
    <Attribute name="Person" keyColumn="id" nameColumn="whole"/>
    <Attribute name="Town" table="towns"><Key><Column name="name"/></Key></Attribute>
  </Attributes></Dimension>
  <Cube name="Sales"><Dimensions><Dimension source="Buyer"/></Dimensions>
    <MeasureGroups><MeasureGroup table="sales">
      <Measures><Measure name="Revenue" column="amount" aggregator="sum"/></Measures>
      <DimensionLinks><ForeignKeyLink dimension="Buyer" foreignKeyColumn="person_id"/></DimensionLinks>
    </MeasureGroup></MeasureGroups></Cube>
</Schema>"""


def reached(folder, start):
    return {one.asset.name: set(one.columns) for one in folder.workspace.impact(start).assets}


def test_columns_reach_the_fields_that_show_them(folder):
    sql = "select o.id, o.net, o.tax, o.note, o.day from orders o where o.region in (${region})"
    data = source(
        "sql",
        jdbc(f"jdbc:postgresql://db/shop?password={PASSWORD}"),
        main=sql,
        lines="select sku from sales.lines",
    )
    functions = """<expression name="Gross" formula="=[net] + [TAX] &amp; &quot;[note]&quot;"/>
        <expression name="Total"><properties><property name="field">Gross</property></properties></expression>"""
    message = "<message><core:value>On $(day, date) for $(region)</core:value></message>"
    members = part(data, "ID", "Total", layout=message, definitions=functions)
    members |= part("", "sku", query="lines", folder="subreport/")
    folder.write({"bi/daily/sales.prpt": prpt(members, "Sales by day")})

    assert folder.workspace.scan("bi").findings == ()
    direct, indirect = folder.column_lineage()
    assert direct == {
        "daily/sales.prpt.id": {"shop.public.orders.id"},
        "daily/sales.prpt.total": {"shop.public.orders.net", "shop.public.orders.tax"},
        "daily/sales.prpt.day": {"shop.public.orders.day"},
        "daily/sales.prpt.sku": {"shop.sales.lines.sku"},
    }
    assert indirect == {
        "daily/sales.prpt": {"shop.public.orders.region", "shop.public.orders.note"}
    }
    assert reached(folder, "orders.tax") == {"daily/sales.prpt": {"Total"}}
    assert reached(folder, "orders.other") == {}
    assert "daily/sales.prpt" in reached(folder, "db")
    for typed in ("Sales by day", "sales.prpt", "daily/sales.prpt", "bi/daily/sales.prpt"):
        assert folder.workspace.show(typed).asset.origin.file == "bi/daily/sales.prpt"
    assert PASSWORD not in repr(folder.workspace.export())


def test_a_report_reads_the_tables_that_other_sources_know(folder):
    folder.sql("create table people (id int, name text)")
    folder.write(
        {
            "a.sql": "create table mart.orders as select id, person, net from raw.orders",
            "r.prpt": sql_report(
                "select name, net from mart.orders join people p on p.id = person", "name", "net"
            ),
        }
    )
    folder.database.rename(folder.root / "shop.data")
    folder.workspace.scan("duckdb:///shop.data")
    assert folder.workspace.scan().findings == ()
    assert reached(folder, "raw.orders.net")["r.prpt"] == {"net"}
    assert reached(folder, "shop.main.people.name") == {"r.prpt": {"name"}}


@pytest.mark.parametrize(
    ("url", "namespace", "database"),
    [
        ("jdbc:mysql://me:pw@DB/shop?useSSL=false", "mysql://db:3306", "shop"),
        ("jdbc:sqlserver://db\\one:1444;databaseName=shop;password=x", "mssql://db:1444", "shop"),
        ("jdbc:jtds:sqlserver://db/shop;user=me", "mssql://db:1433", "shop"),
        ("jdbc:oracle:thin:me/pw@db:1522:shop", "oracle://db:1522", "shop"),
        ("jdbc:postgresql://me:p/w@db/shop", "postgres://db:5432", "shop"),
        ("jdbc:hsqldb:mem:shop", "", ""),
    ],
)
def test_a_jdbc_url_gives_a_place(url, namespace, database):
    assert (place_at(url).namespace, place_at(url).database) == (namespace, database)


def test_a_cube_has_its_measures_and_levels(folder):
    folder.write({"shop.xml": SCHEMA, "other.xml": '<Schema xmlns="urn:other"><Cube/></Schema>'})
    report = folder.workspace.scan()
    assert [(f.message, f.origin.line) for f in report.findings] == [
        ("There is no shared dimension called Absent.", 23)
    ]
    direct, indirect = folder.column_lineage()
    cost = {"mart.sales.units", "mart.sales.unit_cost"}
    assert direct["shop.sales.margin"] == {"mart.sales.amount", *cost}
    assert direct["shop.sales.item.item"] == {"products.id", "products.title"}
    assert direct["shop.sales.channel.channel"] == {"mart.sales.channel"}
    keys = {"mart.sales.product_id", "products.id", "products.family_id", "families.id"}
    assert indirect["shop.sales.item.family"] == keys
    assert reached(folder, "stock.live") == {"Shop.Stock": {"Held"}, "Shop.Both": {"Held"}}
    assert reached(folder, "families.label")["Shop.Both"] == {"Item.Family"}


def test_mondrian_4_has_one_physical_schema(folder):
    folder.write({"four.xml": FOUR.encode("utf-16")})
    assert folder.workspace.scan().findings == ()
    direct, indirect = folder.column_lineage()
    assert direct == {
        "four.sales.revenue": {"sales.amount"},
        "four.sales.buyer.person": {"people.id", "people.first", "people.last"},
        "four.sales.buyer.town": {"towns.name"},
    }
    keys = {"sales.person_id", "people.id", "people.town_id", "towns.id"}
    assert indirect["four.sales.buyer.town"] == keys


def test_mdx_joins_a_report_to_the_parts_of_its_cube(folder):
    head = "<d:connection><d:cube-file><d:cube-filename>../olap/shop.xml</d:cube-filename></d:cube-file></d:connection>"
    mdx = (
        "select {[Measures].[Profit]} on 0, [Item].[Family].Members on 1 /* from x */ from [Sales]"
    )
    members = part(source("banded-mdx", head, main=mdx), "[Measures].[Profit]", "[Item].[Family]")
    folder.write({"olap/shop.xml": SCHEMA, "bi/r.prpt": prpt(members)})
    folder.workspace.scan("bi")
    assert reached(folder, "sales.units")["r.prpt"] == {"[Measures].[Profit]"}
    assert reached(folder, "families.label")["r.prpt"] == {"[Item].[Family]"}
    assert "r.prpt" not in reached(folder, "products.title")


def test_a_kettle_step_stands_for_the_tables_before_it(folder):
    steps = "".join(
        f"<step><name>{name}</name><type>TableInput</type><sql>select a from {name}</sql></step>"
        for name in ("near", "apart")
    )
    ktr = f"<transformation><order><hop><from>near</from><to>out</to></hop></order>{steps}<step><name>out</name></step></transformation>"
    query = f'<d:query-file name="main" filename="load.ktr" step="out" password="{PASSWORD}"/>'
    folder.write({"load.ktr": ktr, "r.prpt": prpt(part(source("kettle", query), "a"))})
    folder.workspace.scan(type="reports")
    assert folder.feeds() == {("near", "r.prpt")}
    assert "r.prpt" in reached(folder, "load.ktr")


def test_what_cannot_be_read_is_a_finding(lineal, folder):
    good = part(source("sql", JNDI, main="select a from t"), "a")
    entity = '<!DOCTYPE l [<!ENTITY e "x">]><layout>&e;</layout>'
    files = {
        "good.prpt": (prpt(good), None),
        "cut.prpt": (prpt(good)[:200], "not a zip archive"),
        "packed.prpt": (prpt(good | {"styles.xml": " " * 5_000_000}), "200 times"),
        "many.prpt": (prpt(good | {f"{n}": "" for n in range(5_001)}), "5,000 members"),
        "entity.prpt": (prpt(good | {"layout.xml": entity}), "entities are not expanded"),
        "sql.prpt": (sql_report("select from where ("), "was not read"),
        "unset.prpt": (sql_report("select a from ${schema}.t"), "known only when it runs"),
        "metadata.prpt": (prpt(part(source("pmd", main="<mql/>"))), "kind pmd"),
        "cube.prpt": (prpt(part(source("banded-mdx", main="select from [X]"))), "cube X"),
        "merge.xml": (SCHEMA.replace("  <Cube", "<<<<<<< a\n>>>>>>> b\n<Cube"), "merge conflict"),
    }
    folder.write({name: data for name, (data, _) in files.items()})
    found = {one.origin.file: one.message for one in folder.workspace.scan().findings}
    assert found.keys() == files.keys() - {"good.prpt"}
    assert [name for name, message in found.items() if files[name][1] not in message] == []
    assert folder.feeds() == {("t", "good.prpt")}
    folder.workspace.forget(".")
    assert lineal(folder, "scan", "cut.prpt").status == 2


def test_a_schema_that_begins_with_a_conflict_is_a_finding(folder):
    sides = '<<<<<<< HEAD\n<Schema name="A">\n=======\n<Schema name="B">\n>>>>>>> other\n'
    folder.write({"cubes.xml": f'{sides}<Cube name="C"/></Schema>'})
    assert [finding.code for finding in folder.workspace.scan().findings] == ["conflict"]
