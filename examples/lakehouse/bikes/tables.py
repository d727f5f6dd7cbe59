def replace_table(frame, schema, name):
    frame.write.mode("overwrite").saveAsTable(f"{schema}.{name}")
