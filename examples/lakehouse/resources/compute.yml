resources:
  clusters:
    shared:
      cluster_name: shared-etl
      spark_version: 10.4.x-scala2.12
      data_security_mode: NONE
      num_workers: 4
      init_scripts:
        - dbfs:
            destination: dbfs:/databricks/init/odbc.sh
