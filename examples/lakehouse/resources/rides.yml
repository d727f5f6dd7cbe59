resources:
  jobs:
    rides:
      name: rides_nightly
      run_as:
        user_name: rides@example.com
      parameters:
        - name: schema
          default: ${var.schema}
      tasks:
        - task_key: ingest
          existing_cluster_id: ${resources.clusters.shared.id}
          notebook_task:
            notebook_path: ../notebooks/rides/ingest.py
        - task_key: clean
          depends_on:
            - task_key: ingest
          existing_cluster_id: ${resources.clusters.shared.id}
          notebook_task:
            notebook_path: ../notebooks/rides/clean.py
        - task_key: usage
          depends_on:
            - task_key: clean
          existing_cluster_id: ${resources.clusters.shared.id}
          notebook_task:
            notebook_path: ../notebooks/rides/station_usage.sql
