"""Scan generated notebooks, beside parsing their Python and SQL alone."""

from timing import compare, forget, lineal, python

SETTINGS = """# Databricks notebook source
dbutils.widgets.text("catalog", "hive_metastore")
CATALOG = dbutils.widgets.get("catalog")
LANDING = "/mnt/landing"
"""
MODULE = """from delta.tables import DeltaTable


def upsert(spark, frame, name, keys):
    if not spark.catalog.tableExists(name):
        frame.write.saveAsTable(name)
        return
    same = " AND ".join(f"old.{key} = new.{key}" for key in keys)
    merge = DeltaTable.forName(spark, name).alias("old").merge(frame.alias("new"), same)
    merge.whenMatchedUpdateAll().whenNotMatchedInsertAll().execute()
"""
QUERY = """SELECT a.id, b.region_{n}, sum(a.amount * (1 - a.discount)) AS net, count(*) AS lines,
  max(CASE WHEN a.state = 'open' THEN a.opened_at END) AS last_open
FROM {first} AS a JOIN {second} AS b ON a.id = b.id AND b.is_current
WHERE a.opened_at > current_date() - {n}
GROUP BY a.id, b.region_{n}"""
NOTEBOOK = '''# Databricks notebook source
# MAGIC %md
# MAGIC # Load {n}

# COMMAND ----------

# MAGIC %run ../settings

# COMMAND ----------

from pyspark.sql import functions as F
from shared.tables import upsert

schema = f"{{CATALOG}}.area{area}"
for part in ("east", "west"):
    raw = spark.read.format("json").option("multiLine", "true").load(f"{{LANDING}}/f{n}/{{part}}")
    clean = (
        raw.where(F.col("id").isNotNull())
        .withColumn("amount", F.col("amount").cast("decimal(18, 2)"))
        .withColumn("state", F.when(F.col("closed"), "closed").otherwise("open"))
        .dropDuplicates(["id"])
    )
    upsert(spark, clean, f"{{schema}}.raw{n}", ["id"])

# COMMAND ----------

totals = spark.sql(f"""{inline}""")
rates = spark.table(f"{{schema}}.rates").select("id", F.col("rate").alias("rate{n}"))
joined = totals.join(F.broadcast(rates), "id", "left").withColumn("gross", F.col("net") * 1.2)
joined.write.mode("overwrite").saveAsTable(f"{{schema}}.totals{n}")

# COMMAND ----------

# MAGIC %sql
{cell}
'''
# The peer is handed the SQL with its names filled in, and is timed from its start, as Lineal is.
PARSE = """
import ast, pathlib, sqlglot
for path in pathlib.Path("estate").rglob("*.py"):
    ast.parse(path.read_text())
for line in pathlib.Path("statements").read_text().split(";"):
    sqlglot.parse(line, "databricks")
"""


def write_notebooks(folder, count):
    estate, statements = folder / "estate", []
    (estate / "shared").mkdir(parents=True)
    (estate / "settings.py").write_text(SETTINGS)
    (estate / "shared" / "tables.py").write_text(MODULE)
    for n in range(count):
        area, earlier = n // 50, max(n - 1 - n % 3, n // 50 * 50)
        inline = QUERY.format(n=n, first=f"{{schema}}.raw{n}", second=f"{{schema}}.raw{earlier}")
        named = f"${{catalog}}.area{area}"
        query = QUERY.format(n=n, first=f"{named}.totals{n}", second=f"{named}.totals{earlier}")
        create = f"CREATE OR REPLACE TABLE {named}.report{n} AS\n{query}"
        cell = "\n".join(f"# MAGIC {line}" for line in create.splitlines())
        (estate / f"area{area}").mkdir(exist_ok=True)
        text = NOTEBOOK.format(n=n, area=area, inline=inline, cell=cell)
        (estate / f"area{area}" / f"load{n}.py").write_text(text)
        statements += inline.replace("{schema}", "c.s"), create.replace("${catalog}", "c")
    (folder / "statements").write_text(";".join(statements))


def notebooks(folder, count):
    write_notebooks(folder, count)
    scan = lineal("scan", "--json", cwd=folder / "estate")
    peer = "`ast.parse` and `sqlglot.parse`", python(PARSE, cwd=folder)
    yield from compare(peer, {"`lineal scan`": scan}, forget(folder / "estate"))
    assert f"{count * 8:,} of {count * 8:,} reads and writes".encode() in scan.out, scan.out[:500]
